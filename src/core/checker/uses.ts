import { getOrCreate } from "../../base/maps.ts";
import { BlockDepths, DepthCollector } from "../../config/block-depths.ts";
import type { GraphNode, ReferenceGraph } from "../../config/node.ts";
import { type ProviderRef, providerBlockId } from "../../language/addresses/provider.ts";

/** The resource blocks that something reaches, each beside the depth of the module that the references stay inside. */
export type Used = BlockDepths;

export type Uses = { ofNode(node: GraphNode): Used; ofBlock(id: string): Used; ofProvider(ref: ProviderRef): Used };

/** A node that rests on a resource or is one. `best` is the least depth at which the last search came to it. */
type Vertex = {
  readonly number: number;
  readonly block: string | undefined;
  readonly arcs: Arc[];
  seenFrom: Vertex | undefined;
  best: number;
};
type Arc = { readonly to: Vertex; readonly depth: number };

/** No search enters the locals and variables that rest on no resource, however many blocks share them. */
function verticesOf(nodes: readonly GraphNode[]): Map<GraphNode | undefined, Vertex> {
  const vertices = new Map<GraphNode | undefined, Vertex>();
  const arcsOf = ({ edges }: GraphNode): Arc[] =>
    edges.flatMap(({ to, sharedDepth: depth }) => {
      const vertex = vertices.get(to);
      return vertex ? { to: vertex, depth } : [];
    });
  for (const node of nodes) {
    const [arcs, block] = [arcsOf(node), node.kind === "resource" ? node.id : undefined];
    if (block || arcs.length > 0)
      vertices.set(node, { number: vertices.size, block, arcs, seenFrom: undefined, best: 0 });
  }
  return vertices;
}

/** Searches forwards from one node. The planner gets the same answer another way, by summing up from the leaves. */
function search(start: Vertex, used: DepthCollector): Used {
  start.best = Infinity;
  const stack = [start];
  for (let top = stack.pop(); top; top = stack.pop()) {
    for (const { to, depth: shared } of top.arcs) {
      const depth = Math.min(top.best, shared);
      if (to.seenFrom === start && depth >= to.best) continue;
      to.seenFrom = start;
      to.best = depth;
      if (to.block) used.add(to.block, depth);
      stack.push(to);
    }
  }
  return used.take();
}

export function usesOf({ nodes, resources, providers }: ReferenceGraph): Uses {
  const vertices = verticesOf(nodes);
  const collector = new DepthCollector(resources.keys());
  const known = new Map<Vertex, Used>();
  // All the blocks of a module that has `depends_on` may have the same arcs, and then share one answer.
  const byArcs = new Map<string, Used>();
  const searchOnce = (vertex: Vertex): Used => {
    const arcs = vertex.arcs.map(({ to, depth }) => `${to.number} ${depth}`).join();
    return getOrCreate(byArcs, arcs, () => search(vertex, collector));
  };
  const from = (node: GraphNode | undefined): Used => {
    const vertex = vertices.get(node);
    return vertex ? getOrCreate(known, vertex, () => searchOnce(vertex)) : BlockDepths.none;
  };
  return {
    ofNode: from,
    ofBlock: (id) => from(resources.get(id)),
    ofProvider: (ref) => from(providers.get(providerBlockId(ref))),
  };
}
