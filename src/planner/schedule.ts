import { present } from "../diagnostics/diagnostic.ts";
import { components } from "../graph/components.ts";
import { groupBy } from "../graph/maps.ts";
import { explore, pathTo } from "../graph/search.ts";
import type { Operation, Waiver } from "../plan/plan.ts";
import type { Vertex } from "./operations.ts";

/** An order that is kept unless it would close a cycle: `to` waits for `from`. */
export type Preference = Omit<Waiver, "opposing"> & { readonly from: Vertex; readonly to: Vertex };

type Waived = Preference & { readonly opposing: readonly Vertex[] };

/** Adds every preference that can be kept. Only inside a would-be cycle is there anything to choose. */
function reconcile(all: readonly Vertex[], preferences: readonly Preference[]): Waived[] {
  if (preferences.length === 0) return [];
  const wished = groupBy(preferences, ({ to }) => to);
  const waitsFor = (vertex: Vertex): Vertex[] => [
    ...vertex.after,
    ...(wished.get(vertex) ?? []).map(({ from }) => from),
  ];
  const knotOf = new Map<Vertex, Vertex[]>();
  for (const knot of components(all, waitsFor))
    if (knot.length > 1) for (const member of knot) knotOf.set(member, knot);

  const contested: Preference[] = [];
  for (const preference of preferences) {
    const { from, to } = preference;
    if (knotOf.has(from) && knotOf.get(from) === knotOf.get(to)) contested.push(preference);
    else to.after.add(from);
  }
  // The sort is stable, so within a rule they stay in address order.
  contested.sort((a, b) => a.rule.localeCompare(b.rule));
  return contested.flatMap((preference) => {
    const { from, to } = preference;
    const inKnot = (vertex: Vertex): Vertex[] =>
      [...vertex.after].filter((other) => knotOf.get(other) === knotOf.get(to));
    const way = pathTo(explore([from], inKnot), to);
    if (!way) to.after.add(from);
    return way ? [{ ...preference, opposing: way.reverse() }] : [];
  });
}

/** Numbers the operations so that each waits only for earlier ones. */
export function schedule(
  all: readonly Vertex[],
  preferences: readonly Preference[],
): { operations: Operation[]; waivers: Waiver[] } {
  const waived = reconcile(all, preferences);
  const ends = waived.flatMap(({ opposing }) => opposing);
  const ordered = components([...all, ...ends], ({ after }) => [...after]).map(([vertex, other]) => {
    if (other) throw new Error("the rules that cannot be waived form a cycle");
    return present(vertex, "a vertex");
  });
  const indexes = new Map(ordered.map((vertex, index) => [vertex, index]));
  const indexOf = (vertex: Vertex): number => present(indexes.get(vertex), "an operation");
  return {
    operations: ordered.map(({ operation, after }) => ({ ...operation, after: Array.from(after, indexOf) })),
    waivers: waived.map(({ rule, first, second, opposing }) => ({
      rule,
      first,
      second,
      opposing: opposing.map(indexOf),
    })),
  };
}
