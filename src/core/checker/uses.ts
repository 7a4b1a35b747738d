import { type BlockDepths, DepthCollector } from "../../config/block-depths.ts";
import type { GraphNode, ReferenceGraph } from "../../config/node.ts";
import { type ProviderRef, providerBlockId } from "../../language/addresses/provider.ts";

/** The resource blocks that something reaches, each beside the depth of the module that the references stay inside. */
export type Used = BlockDepths;

export type Uses = { ofNode(node: GraphNode): Used; ofBlock(id: string): Used; ofProvider(ref: ProviderRef): Used };

/** Searches forwards from one node. The planner gets the same answer another way, by summing up from the leaves. */
function search(start: GraphNode | undefined, leadsToResource: ReadonlySet<GraphNode>, used: DepthCollector): Used {
  const best = new Map<GraphNode, number>();
  const stack = start ? [{ node: start, depth: Infinity }] : [];
  for (let top = stack.pop(); top; top = stack.pop()) {
    for (const { to, sharedDepth } of top.node.edges) {
      const depth = Math.min(top.depth, sharedDepth);
      if (!leadsToResource.has(to) || depth >= (best.get(to) ?? Infinity)) continue;
      best.set(to, depth);
      if (to.kind === "resource") used.add(to.id, depth);
      stack.push({ node: to, depth });
    }
  }
  return used.take();
}

export function usesOf({ nodes, resources, providers }: ReferenceGraph): Uses {
  // No search enters the locals and variables that rest on no resource, however many blocks share them.
  const leadsToResource = new Set<GraphNode>();
  for (const node of nodes) {
    if (node.kind === "resource" || node.edges.some(({ to }) => leadsToResource.has(to))) leadsToResource.add(node);
  }
  const collector = new DepthCollector(resources.keys());
  const known = new Map<GraphNode | undefined, Used>();
  const from = (node: GraphNode | undefined): Used => {
    const used = known.get(node) ?? search(node, leadsToResource, collector);
    known.set(node, used);
    return used;
  };
  return {
    ofNode: from,
    ofBlock: (id) => from(resources.get(id)),
    ofProvider: (ref) => from(providers.get(providerBlockId(ref))),
  };
}
