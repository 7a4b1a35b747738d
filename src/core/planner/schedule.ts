// Puts operations in an order in which each waits only for earlier ones. An edge that may be waived is added unless it
// would close a cycle. If a's delete should precede b's by the state (O4), and follow it by the configuration (O6), the
// lower rule wins, and the other becomes a waiver that records the opposing path.
import { stronglyConnectedComponents } from "../../base/components.ts";
import { present } from "../../base/diagnostic.ts";
import { groupBy } from "../../base/maps.ts";
import { breadthFirstSearch, pathTo } from "../../base/search.ts";
import type { Operation, Waiver } from "../plan/plan.ts";
import type { Vertex } from "./operations.ts";

/** An order that is kept unless it would close a cycle: `to` waits for `from`. */
export type WaivableEdge = Omit<Waiver, "opposing"> & { readonly from: Vertex; readonly to: Vertex };

type Waived = WaivableEdge & { readonly opposing: readonly Vertex[] };

/** Adds each edge that closes no cycle, and gives the others. Only those inside a strongly connected component can. */
function addWaivableEdges(all: readonly Vertex[], waivable: readonly WaivableEdge[]): Waived[] {
  const waivableByEnd = groupBy(waivable, ({ to }) => to);
  const waitsFor = (vertex: Vertex): Vertex[] => [
    ...vertex.after,
    ...(waivableByEnd.get(vertex) ?? []).map(({ from }) => from),
  ];
  const componentOf = new Map<Vertex, Vertex[]>();
  for (const component of stronglyConnectedComponents(all, waitsFor))
    if (component.length > 1) for (const member of component) componentOf.set(member, component);

  const contested: WaivableEdge[] = [];
  for (const edge of waivable) {
    const { from, to } = edge;
    if (componentOf.has(from) && componentOf.get(from) === componentOf.get(to)) contested.push(edge);
    else to.after.add(from);
  }
  // The sort is stable, so within a rule they stay in address order.
  contested.sort((a, b) => a.rule.localeCompare(b.rule));
  return contested.flatMap((edge) => {
    const { from, to } = edge;
    const withinComponent = (vertex: Vertex): Vertex[] =>
      [...vertex.after].filter((other) => componentOf.get(other) === componentOf.get(to));
    const way = pathTo(breadthFirstSearch([from], withinComponent), to);
    if (!way) to.after.add(from);
    return way ? [{ ...edge, opposing: way.reverse() }] : [];
  });
}

/** Numbers the operations so that each waits only for earlier ones. Undefined if they form a cycle. */
function numbered(all: readonly Vertex[]) {
  const components = stronglyConnectedComponents(all, ({ after }) => [...after]);
  if (components.some(({ length }) => length > 1)) return undefined;
  const ordered = components.flat();
  const indexes = new Map(ordered.map((vertex, index) => [vertex, index]));
  const indexOf = (vertex: Vertex): number => present(indexes.get(vertex), "an operation");
  const operations = ordered.map(({ operation, after }) =>
    Object.assign(operation, { after: [...after].map(indexOf) }),
  );
  return { operations, indexOf };
}

export const scheduleUnlessCyclic = (all: readonly Vertex[]): Operation[] | undefined => numbered(all)?.operations;

export function scheduleWithWaivers(
  all: readonly Vertex[],
  waivable: readonly WaivableEdge[],
): { operations: Operation[]; waivers: Waiver[] } {
  const waived = addWaivableEdges(all, waivable);
  const scheduled = numbered([...all, ...waived.flatMap(({ opposing }) => opposing)]);
  if (!scheduled) throw new Error("the rules that cannot be waived form a cycle");
  return {
    operations: scheduled.operations,
    waivers: waived.map(({ rule, first, second, opposing }) => ({
      rule,
      first,
      second,
      opposing: opposing.map(scheduled.indexOf),
    })),
  };
}
