// Meets the demands of rules O3 to O6 in few edges. An edge for each pair of blocks would make N * N of them, to destroy
// a chain of N blocks, or a module of N blocks that depends on another. So one barrier stands for a whole list of groups,
// and builds on the barrier of the longest list inside its own. If d knows a, b and c, and e knows those and d:
//
//   delete d --> barrier --> delete a, delete b, delete c
//                   ^
//   delete e --> barrier --> delete d
//
// That gives the same order as the pairs. But one pair cannot be waived, so a plan with a cycle does without it.
import { getOrCreate } from "../../base/maps.ts";
import type { Demand, Relation } from "./delete-rules.ts";
import { endOf, type GroupIndex, MOST_UNSHARED, type OperationGroup, type Site, startOf } from "./operation-groups.ts";
import type { Vertex } from "./operations.ts";

/** To be on one side of all `sites`, it is enough to be on that side of the `vertices`. */
type Span = { readonly sites: readonly Site[]; readonly vertices: readonly Vertex[] };

/** What `outer` has besides `inner`, if it has all of that. Both are in the order of their blocks. */
function beyond(outer: readonly Site[], inner: readonly Site[]): Site[] | undefined {
  const rest: Site[] = [];
  let met = 0;
  for (const site of outer) {
    if (site === inner[met]) met++;
    else rest.push(site);
  }
  return met === inner.length ? rest : undefined;
}

/** Gives cohorts one relation to their sites. Those with the fewest must come first. */
function linker({ side, phase }: Relation, groups: GroupIndex) {
  const byList = new Map<readonly Site[], Span>();
  const byOwner = new Map<Site | undefined, Span>();
  const link = (vertex: Vertex, other: Vertex): unknown =>
    side === "before" ? other.after.add(vertex) : vertex.after.add(other);
  const verticesOf = (sites: readonly Site[]): Vertex[] =>
    sites
      .map((site) => site[phase])
      .filter((group) => group !== undefined)
      .map(side === "before" ? startOf : endOf);

  const spanOf = (sites: readonly Site[], { group }: OperationGroup): Span => {
    let inner: Span = { sites: [], vertices: [] };
    for (const site of sites) {
      const span = byOwner.get(site);
      if (span && span.sites.length > inner.sites.length) inner = span;
    }
    const rest = beyond(sites, inner.sites);
    const vertices = rest ? [...inner.vertices, ...verticesOf(rest)] : verticesOf(sites);
    if (vertices.length <= MOST_UNSHARED) return { sites, vertices };
    const barrier: Vertex = { operation: { kind: side === "before" ? "end" : "start", group }, after: new Set() };
    for (const vertex of vertices) link(barrier, vertex);
    return { sites, vertices: [barrier] };
  };
  return ({ cohort, sites }: Demand): void => {
    const span = getOrCreate(byList, sites, () => spanOf(sites, cohort));
    byOwner.set(groups.get(cohort.group.block)?.get(cohort.group.under), span);
    for (const member of cohort.members) for (const vertex of span.vertices) link(member, vertex);
  };
}

export function meetThroughBarriers(demands: readonly Demand[], groups: GroupIndex): void {
  const linkers = new Map<string, ReturnType<typeof linker>>();
  for (const demand of demands.toSorted((a, b) => a.sites.length - b.sites.length)) {
    for (const relation of demand.relations)
      getOrCreate(linkers, `${relation.side} ${relation.phase}`, () => linker(relation, groups))(demand);
  }
}
