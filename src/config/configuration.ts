import type { LoadedModules } from "./load.ts";
import type { Node, ReferenceGraph } from "./node.ts";
import { type Reach, reachOfAll } from "./reach.ts";
import { buildReferenceGraph } from "./reference-graph.ts";

export type Configuration = LoadedModules & {
  readonly graph: ReferenceGraph;
  readonly reach: ReadonlyMap<Node, Reach>;
};

export function configurationOf(modules: LoadedModules, { keepsMistakes = false } = {}): Configuration {
  const graph = buildReferenceGraph(modules, { keepsMistakes });
  return { ...modules, graph, reach: reachOfAll(graph) };
}
