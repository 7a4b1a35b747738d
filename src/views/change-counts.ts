import type { ApplyOutcome, OperationOutcome } from "../core/plan/outcome.ts";
import { type Change, deletes, isReplace } from "../core/plan/plan.ts";
import type { ChangeCounts } from "../formats/run-stream.ts";

export function countPlanned(
  changes: readonly Pick<Change, "action" | "address" | "importing" | "keepsOld">[],
): ChangeCounts {
  const managed = changes.filter(({ address }) => address.block.mode === "managed");
  const add = managed.filter(({ action }) => action === "create" || isReplace(action)).length;
  const change = managed.filter(({ action }) => action === "update").length;
  const imports = managed.filter(({ importing }) => importing).length;
  const kept = managed.filter(({ keepsOld }) => keepsOld).length;
  return { add, change, import: imports, remove: managed.filter(deletes).length - kept };
}

export function countApplied({ operations, imported }: ApplyOutcome): ChangeCounts {
  const done = operations.filter(({ status, address }) => status === "done" && address.block.mode === "managed");
  const count = (wanted: OperationOutcome["kind"]): number => done.filter(({ kind }) => kind === wanted).length;
  return { add: count("create"), change: count("update"), import: imported, remove: count("delete") };
}

/** What follows "Plan:". */
export const plannedCountsText = ({ add, change, import: imports, remove }: ChangeCounts): string =>
  `${imports > 0 ? `${imports} to import, ` : ""}${add} to add, ${change} to change, ${remove} to destroy.`;

export type ApplyCommand = "apply" | "destroy";

export function appliedLine({ add, change, import: imports, remove }: ChangeCounts, command: ApplyCommand): string {
  if (command === "destroy") return `Destroy complete! Resources: ${remove} destroyed.`;
  const imported = imports > 0 ? `${imports} imported, ` : "";
  return `Apply complete! Resources: ${imported}${add} added, ${change} changed, ${remove} destroyed.`;
}
