import type { Entry, Kind } from "../content.ts";
import type { Operation, Order } from "./order.ts";

export const MOST_COLUMNS = 30;
const MOST_ROWS = 8;

/** How a box stands to the chosen resource. With none chosen, all are `related`. */
export type Standing = "chosen" | "related" | "unrelated";

/** The operations of one block, kind and wave. With no `kind`, all that did not fit in the column. */
export type Box = {
  readonly kind: Kind | undefined;
  readonly standing: Standing;
  readonly operations: readonly Operation[];
  readonly column: number;
  readonly row: number;
  /** The boxes that it waits for, without those that a longer path implies. */
  readonly needs: readonly Box[];
};

type Group = Pick<Box, "kind" | "standing" | "operations">;

const RANKS: Readonly<Record<Standing, number>> = { chosen: 0, related: 1, unrelated: 2 };

function standings(order: Order, chosen: number | undefined): (operation: Operation) => Standing {
  if (chosen === undefined) return () => "related";
  const own = order.of(chosen);
  const related = new Set([...order.all(own, "before"), ...order.all(own, "after")]);
  return (operation) => (operation.entry === chosen ? "chosen" : related.has(operation) ? "related" : "unrelated");
}

/** What bears on the chosen resource is the last to be folded away. */
function fitted(groups: readonly Group[]): readonly Group[] {
  if (groups.length <= MOST_ROWS) return groups;
  const ranked = groups.toSorted((a, b) => RANKS[a.standing] - RANKS[b.standing]);
  const rest = ranked.slice(MOST_ROWS - 1);
  const operations = rest.flatMap((group) => group.operations);
  return [...ranked.slice(0, MOST_ROWS - 1), { kind: undefined, standing: rest[0]?.standing ?? "related", operations }];
}

/** Lays out the waves from `first` on, one in each column. */
export function layOut(order: Order, entries: readonly Entry[], chosen: number | undefined, first: number): Box[] {
  const standingOf = standings(order, chosen);
  const length = Math.min(order.waves - first, MOST_COLUMNS);
  const columns = Array.from({ length }, () => new Map<string, Group & { operations: Operation[] }>());
  for (const operation of order.operations) {
    const { kind, entry, wave } = operation;
    const standing = standingOf(operation);
    const key = `${kind} ${standing} ${entries[entry]?.block}`;
    const groups = columns[wave - first];
    if (!groups?.get(key)?.operations.push(operation)) groups?.set(key, { kind, standing, operations: [operation] });
  }

  const boxes: Box[] = [];
  const boxOf = new Map<Operation, Box>();
  const ancestors = new Map<Box, ReadonlySet<Box>>();
  columns.forEach((groups, column) => {
    const linked = fitted([...groups.values()]).map((group) => {
      const direct = [...new Set(order.next(group.operations, "before").flatMap((one) => boxOf.get(one) ?? []))];
      const implied = new Set(direct.flatMap((box) => [...(ancestors.get(box) ?? [])]));
      const needs = direct.filter((box) => !implied.has(box));
      // Beside what it waits for, a box's arrows cross few others.
      const level = group.kind ? needs.reduce((sum, { row }) => sum + row / needs.length, 0) : MOST_ROWS;
      return { group, needs, level, earlier: new Set([...direct, ...implied]) };
    });
    linked.sort((a, b) => a.level - b.level);
    linked.forEach(({ group, needs, earlier }, row) => {
      const box = { ...group, needs, column, row };
      boxes.push(box);
      // A folded box mixes unrelated operations, so a path through it implies nothing.
      ancestors.set(box, group.kind ? earlier : new Set());
      for (const operation of group.operations) boxOf.set(operation, box);
    });
  });
  return boxes;
}
