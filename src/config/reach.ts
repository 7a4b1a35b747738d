import type { Edge, Node, ReferenceGraph } from "./node.ts";

/**
 * The ids of the resource blocks that a node reaches. Beside each is the depth of the outermost module that the
 * references pass through: only instances under the same instance of that module are meant.
 */
export type Reach = ReadonlyMap<string, number>;

const NOTHING: Reach = new Map();

/** What is reached through some edges of a node at `depth`, given what their ends reach. */
export function reachThrough(edges: readonly Edge[], depth: number, known: ReadonlyMap<Node, Reach>): Reach {
  const reach = new Map<string, number>();
  const add = (id: string, shared: number): void => {
    if (shared < (reach.get(id) ?? Number.POSITIVE_INFINITY)) reach.set(id, shared);
  };
  for (const to of new Set(edges.map((edge) => edge.to))) {
    const shared = Math.min(depth, to.tree.path.length);
    if (to.kind === "resource") add(to.block.id, shared);
    for (const [id, further] of known.get(to) ?? NOTHING) add(id, Math.min(shared, further));
  }
  return reach.size > 0 ? reach : NOTHING;
}

export function reachOfAll({ nodes }: ReferenceGraph): ReadonlyMap<Node, Reach> {
  const known = new Map<Node, Reach>();
  for (const node of nodes) known.set(node, reachThrough(node.edges, node.tree.path.length, known));
  return known;
}
