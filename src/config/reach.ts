import { BlockDepths, DepthCollector } from "./block-depths.ts";
import type { Edge, GraphNode, ReferenceGraph } from "./node.ts";

/**
 * The ids of the resource blocks that a node reaches. Beside each is the depth of the outermost module that the
 * references pass through: only instances under the same instance of that module are meant.
 */
export type Reach = BlockDepths;

function reachWith(collector: DepthCollector, edges: readonly Edge[], known: ReadonlyMap<GraphNode, Reach>): Reach {
  const leading = edges.filter(({ to }) => to.kind === "resource" || known.get(to)?.size);
  const [only] = leading;
  // All the blocks of a module that has `depends_on` share one answer.
  if (only && leading.length === 1 && only.to.kind !== "resource") {
    const further = known.get(only.to);
    if (further?.isWithin(only.sharedDepth)) return further;
  }
  const followed = new Map<GraphNode, number>();
  for (const { to, sharedDepth } of leading) {
    if (followed.get(to) === sharedDepth) continue;
    followed.set(to, sharedDepth);
    if (to.kind === "resource") collector.add(to.block.id, sharedDepth);
    collector.addAll(known.get(to) ?? BlockDepths.none, sharedDepth);
  }
  return collector.take();
}

const collectors = new WeakMap<ReferenceGraph, DepthCollector>();

/** What is reached through some edges, given what their ends reach. */
export function reachThrough(
  graph: ReferenceGraph,
  edges: readonly Edge[],
  known: ReadonlyMap<GraphNode, Reach>,
): Reach {
  const collector = collectors.get(graph) ?? new DepthCollector(graph.resources.keys());
  collectors.set(graph, collector);
  return reachWith(collector, edges, known);
}

export function reachOfAll(graph: ReferenceGraph): ReadonlyMap<GraphNode, Reach> {
  const known = new Map<GraphNode, Reach>();
  for (const node of graph.nodes) known.set(node, reachThrough(graph, node.edges, known));
  return known;
}
