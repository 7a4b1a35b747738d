import type { ApplyOutcome, OperationOutcome } from "../core/plan/outcome.ts";
import { type Change, deletes, isReplace } from "../core/plan/plan.ts";
import type { ChangeCounts } from "../formats/run-stream.ts";

const invoking = ({ length }: readonly unknown[]) => (length > 0 ? { action_invocation: length } : {});

export function countPlanned(
  changes: readonly Pick<Change, "action" | "address" | "importing" | "keepsOld">[],
  invocations: readonly unknown[] = [],
): ChangeCounts {
  const managed = changes.filter(({ address }) => address.block.mode === "managed");
  const add = managed.filter(({ action }) => action === "create" || isReplace(action)).length;
  const change = managed.filter(({ action }) => action === "update").length;
  const imports = managed.filter(({ importing }) => importing).length;
  const kept = managed.filter(({ keepsOld }) => keepsOld).length;
  return { add, change, import: imports, remove: managed.filter(deletes).length - kept, ...invoking(invocations) };
}

export function countApplied({ operations, imported }: ApplyOutcome): ChangeCounts {
  const done = operations.filter(({ status, address }) => status === "done" && address.block.mode === "managed");
  const invoked = operations.filter(({ status, kind }) => status === "done" && kind === "invoke");
  const count = (wanted: OperationOutcome["kind"]): number => done.filter(({ kind }) => kind === wanted).length;
  return {
    add: count("create"),
    change: count("update"),
    import: imported,
    remove: count("delete"),
    ...invoking(invoked),
  };
}

/** What follows "Plan:". */
export const plannedCountsText = ({
  add,
  change,
  import: imports,
  remove,
  action_invocation: invoked,
}: ChangeCounts): string =>
  `${imports > 0 ? `${imports} to import, ` : ""}${add} to add, ${change} to change, ${remove} to destroy.${invoked ? ` Actions: ${invoked} to invoke.` : ""}`;

export type ApplyCommand = "apply" | "destroy";

export function appliedLine(counts: ChangeCounts, command: ApplyCommand): string {
  const { add, change, import: imports, remove, action_invocation: invoked } = counts;
  if (command === "destroy") return `Destroy complete! Resources: ${remove} destroyed.`;
  const imported = imports > 0 ? `${imports} imported, ` : "";
  return `Apply complete! Resources: ${imported}${add} added, ${change} changed, ${remove} destroyed.${invoked ? ` Actions: ${invoked} invoked.` : ""}`;
}
