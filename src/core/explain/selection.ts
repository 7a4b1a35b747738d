// Explains a partial plan: why it holds what no target names.

import { append, groupBy } from "../../base/maps.ts";
import { breadthFirstSearch } from "../../base/search.ts";
import { placeOf, textOf } from "../../base/source.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { Edge, GraphNode } from "../../config/node.ts";
import { modulePathId, within } from "../../language/addresses/address.ts";
import type { State } from "../../state/state.ts";
import type { Change, Link } from "../plan/plan.ts";
import type { PlanRequest } from "../plan/request.ts";
import { referentsOf } from "./references.ts";

/** What the planner has worked out about a partial plan. Blocks are named by their ids. */
type SelectionFacts = {
  readonly configuration: Configuration;
  readonly request: PlanRequest;
  readonly prior: State["instances"];
  /** The blocks that a target matched. */
  readonly matched: ReadonlySet<string>;
  /** Whether some instance of a block may be selected. */
  mayHave(block: string): boolean;
};

/** The link for a path from one resource to another, with none between. It names the reference in the outermost module. */
function linkAlong(path: readonly GraphNode[], nameOf: (block: string) => string): Link {
  let outermost: { readonly edge: Edge; readonly node: GraphNode } | undefined;
  for (const [index, node] of path.entries()) {
    const edge = node.edges.find((one) => one.to === path[index + 1] && one.traversal);
    if (edge && edge.sharedDepth <= (outermost?.edge.sharedDepth ?? Infinity)) outermost = { edge, node };
  }
  const range = outermost?.edge.traversal?.range;
  const module = modulePathId(outermost?.node.tree.path.slice(0, outermost.edge.sharedDepth) ?? []);
  return {
    from: nameOf(path[0]?.id ?? ""),
    uses: range ? within(module, textOf(range)) : (path.at(-1)?.id ?? ""),
    place: range ? placeOf(range) : "",
  };
}

/** For each block that has changes and that no target names, the references that lead from a target to it. */
export function pulledIn(
  { configuration, request, prior, matched, mayHave }: SelectionFacts,
  changes: readonly Change[],
): Map<string, Link[]> {
  const { graph } = configuration;
  const byBlock = groupBy(changes, ({ address }) => address.block.id);
  const nameOf = (block: string): string => byBlock.get(block)?.[0]?.address.id ?? block;
  const users = new Map<GraphNode, GraphNode[]>();
  const destroying = request.mode === "destroy";
  if (destroying) for (const node of graph.nodes) for (const { to } of node.edges) append(users, to, node);
  const starts = [...matched].flatMap((block): GraphNode | [] => graph.resources.get(block) ?? []);
  const reachedFrom = breadthFirstSearch(starts, (node) =>
    destroying ? (users.get(node) ?? []) : [...referentsOf(node), ...(graph.triggers.get(node.id) ?? [])],
  );

  // Each way is one that the search found earlier, and one more link.
  const ways = new Map<GraphNode | undefined, Link[]>(starts.map((start) => [start, []]));
  for (const node of reachedFrom.keys()) {
    if (node.kind !== "resource" || ways.has(node)) continue;
    const back: GraphNode[] = [node];
    for (let at = reachedFrom.get(node); at && !ways.has(back.at(-1)); at = reachedFrom.get(at)) back.push(at);
    const before = ways.get(back.at(-1)) ?? [];
    const last = linkAlong(destroying ? back : back.reverse(), nameOf);
    ways.set(node, destroying ? [last].concat(before) : before.concat(last));
  }

  const linksTo = (block: string): Link[] => {
    const node = graph.resources.get(block);
    const way = ways.get(node);
    if (way) return way;
    const objects = (byBlock.get(block) ?? []).flatMap(({ address, deposed }) => {
      const stored = prior.get(address.id);
      return (deposed === undefined ? stored?.current : stored?.deposed.get(deposed)) ?? [];
    });
    const known = [
      ...objects.flatMap(({ dependencies }) => dependencies.ids),
      ...((node && configuration.reach.get(node)?.keys()) ?? []),
    ];
    const uses = known.find((other) => other !== block && mayHave(other));
    return uses === undefined ? [] : [{ from: nameOf(block), uses, place: "in the state" }];
  };
  const untargeted = [...byBlock.keys()].filter((block) => request.targets.length > 0 && !matched.has(block));
  return new Map(untargeted.map((block) => [block, linksTo(block)]));
}
