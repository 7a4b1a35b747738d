import { type ProviderRef, providerBlockId } from "../addresses/provider.ts";
import type { Node, ReferenceGraph } from "../config/node.ts";

/** The resource blocks that something reaches, each beside the depth of the module that the references stay inside. */
export type Used = ReadonlyMap<string, number>;

export type Uses = { ofBlock(id: string): Used; ofProvider(ref: ProviderRef): Used };

/** Searches from the node itself, where the planner sums up from the leaves. */
function search(start: Node | undefined): Used {
  const used = new Map<string, number>();
  const best = new Map<Node, number>();
  const stack = start ? [{ node: start, depth: Infinity }] : [];
  for (let top = stack.pop(); top; top = stack.pop()) {
    for (const { to, shared } of top.node.edges) {
      const depth = Math.min(top.depth, shared);
      if (depth >= (best.get(to) ?? Infinity)) continue;
      best.set(to, depth);
      if (to.kind === "resource") used.set(to.id, depth);
      stack.push({ node: to, depth });
    }
  }
  return used;
}

export function usesOf({ resources, providers }: ReferenceGraph): Uses {
  const known = new Map<Node | undefined, Used>();
  const from = (node: Node | undefined): Used => {
    const used = known.get(node) ?? search(node);
    known.set(node, used);
    return used;
  };
  return { ofBlock: (id) => from(resources.get(id)), ofProvider: (ref) => from(providers.get(providerBlockId(ref))) };
}
