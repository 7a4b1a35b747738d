import type { ApplyOutcome, OperationOutcome } from "../plan/outcome.ts";
import { type Action, type Change, isReplace } from "../plan/plan.ts";

/** The numbers of the summary lines. They count managed objects, and a replacement both adds and removes. */
export type Tally = { readonly add: number; readonly change: number; readonly import: number; readonly remove: number };

export function tallyOfChanges(changes: readonly Pick<Change, "action" | "address" | "importing">[]): Tally {
  const managed = changes.filter(({ address }) => address.block.mode === "managed");
  const count = (wanted: Action): number =>
    managed.filter(({ action }) => action === wanted || (wanted !== "update" && isReplace(action))).length;
  const imports = managed.filter(({ importing }) => importing).length;
  return { add: count("create"), change: count("update"), import: imports, remove: count("delete") };
}

export function tallyOfOutcome({ operations, imported }: ApplyOutcome): Tally {
  const done = operations.filter(({ status, address }) => status === "done" && address.block.mode === "managed");
  const count = (wanted: OperationOutcome["kind"]): number => done.filter(({ kind }) => kind === wanted).length;
  return { add: count("create"), change: count("update"), import: imported, remove: count("delete") };
}

/** What follows "Plan:". */
export const plannedCounts = ({ add, change, import: imports, remove }: Tally): string =>
  `${imports > 0 ? `${imports} to import, ` : ""}${add} to add, ${change} to change, ${remove} to destroy.`;

export type ApplyCommand = "apply" | "destroy";

export function appliedLine({ add, change, import: imports, remove }: Tally, command: ApplyCommand): string {
  if (command === "destroy") return `Destroy complete! Resources: ${remove} destroyed.`;
  const imported = imports > 0 ? `${imports} imported, ` : "";
  return `Apply complete! Resources: ${imported}${add} added, ${change} changed, ${remove} destroyed.`;
}
