import type { Action, Change, Operation, Plan } from "../plan/plan.ts";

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
  const [create, deletion] = [steps.find(({ kind }) => kind === "create"), steps.find(({ kind }) => kind === "delete")];
  const deposeAs = create?.kind === "create" ? create.deposeAs : undefined;
  const stored = prior.instances.get(address.id);
  if ((deposeAs !== undefined) !== (action === "create-then-delete")) yield `${address.id} deposes against its action`;
  if (deposeAs !== undefined && stored?.deposed.has(deposeAs)) yield `${address.id} would overwrite a deposed object`;
  if (deletion?.kind === "delete" && deletion.deposed !== (deposeAs ?? deposed))
    yield `${address.id} would delete the wrong object`;
  const object = deposed === undefined ? stored?.current : stored?.deposed.get(deposed);
  if (!object && action !== "create" && action !== "read") yield `${address.id} has no object to ${action}`;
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
    if (found === due) yield* deposingFaults(plan, change, steps);
    else yield `${change.address.id} is shown as ${change.action}, but its operations are [${found}]`;
  }
}
