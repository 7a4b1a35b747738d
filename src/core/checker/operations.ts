import type { Action, Change, Operation, Plan } from "../plan/plan.ts";
import { objectAt } from "./context.ts";

type ChangeOperation = Extract<Operation, { change: number }>;

/** The operations that each action needs, in the order in which they must run. */
const OPERATIONS_FOR: Readonly<Record<Action, string>> = {
  "no-op": "",
  create: "create",
  read: "read",
  update: "update",
  delete: "delete",
  forget: "forget",
  "delete-then-create": "delete create",
  "create-then-delete": "create delete",
  "create-then-forget": "create",
};

function* deposingFaults(
  { prior }: Plan,
  { address, action, deposed }: Change,
  steps: readonly ChangeOperation[],
): Generator<string> {
  const create = steps.find(({ kind }) => kind === "create");
  const deletion = steps.find(({ kind }) => kind === "delete");
  const deposeAs = create?.kind === "create" ? create.deposeAs : undefined;
  const stored = prior.instances.get(address.id);
  if ((deposeAs !== undefined) !== (action === "create-then-delete")) yield `${address.id} deposes against its action`;
  if (deposeAs !== undefined && stored?.deposed.has(deposeAs)) yield `${address.id} would overwrite a deposed object`;
  if (deletion?.kind === "delete" && deletion.deposed !== (deposeAs ?? deposed))
    yield `${address.id} would delete the wrong object`;
}

/** Changes and operations correspond one to one, with two for a replacement in the order shown. */
export function* operationFaults(plan: Plan): Generator<string> {
  const undecided = new Set(
    plan.checks
      .flatMap(({ kind, objects }) => (kind === "resource" ? objects : []))
      .flatMap(({ id, status }) => (status === "unknown" ? id : [])),
  );
  const stepsOf = plan.changes.map((): ChangeOperation[] => []);
  for (const [index, operation] of plan.operations.entries()) {
    if (operation.after.some((earlier) => !(earlier >= 0 && earlier < index)))
      yield `operation ${index} waits for a later one`;
    if ("change" in operation && !stepsOf[operation.change]?.push(operation)) yield `operation ${index} has no change`;
  }
  for (const [index, change] of plan.changes.entries()) {
    const steps = stepsOf[index] ?? [];
    const found = steps.map(({ kind }) => kind).join(" ");
    // An unchanged object has an operation exactly if the plan could not decide its conditions.
    const due =
      change.action === "no-op" && undecided.has(change.address.id)
        ? "check"
        : change.keepsOld
          ? "create"
          : OPERATIONS_FOR[change.action];
    const { address, action } = change;
    if (found !== due) yield `${address.id} is shown as ${action}, but its operations are [${found}]`;
    else if (steps.length > 0) yield* deposingFaults(plan, change, steps);
    if (action !== "create" && action !== "read" && !objectAt(plan.prior.instances, change))
      yield `${address.id} has no object to ${action}`;
  }
}
