import { present } from "../../../base/diagnostic.ts";
import { PLUMB_VERSION } from "../../../base/release.ts";
import type {
  OperationGroupJson,
  OperationJson,
  PlanExtensionJson,
  SelectionJson,
} from "../../../formats/plan-extension.ts";
import type { Writable } from "../../../formats/writable.ts";
import { addressesFor, type Group, invokedBy, type Operation, omittedId, type Plan } from "../plan.ts";
import { actionsOf } from "./actions.ts";
import { deferredJson } from "./deferred.ts";

const groupJson = ({ phase, block, under }: Group): Writable<OperationGroupJson> => ({
  phase,
  block,
  module: under || undefined,
});

function operationJson(operation: Operation, id: number, { changes, invocations }: Plan): Writable<OperationJson> {
  const { after } = operation;
  if ("group" in operation) return { id, kind: operation.kind, group: groupJson(operation.group), after };
  if (operation.kind === "invoke") {
    const { address, trigger } = present(invocations?.[operation.invocation], "the invocation of an operation");
    return { id, kind: operation.kind, address: address.id, triggered_by: trigger?.resource.id, after };
  }
  const deleting = operation.kind === "delete" ? { deposed: operation.deposed, late: operation.late } : {};
  const { address } = present(changes[operation.change], "the change of an operation");
  return { id, kind: operation.kind, address: address.id, ...deleting, after };
}

function selectionJson({ selection, omissions }: Plan): Writable<SelectionJson | null> {
  if (selection.kind !== "partial") return null;
  return {
    targets: addressesFor(selection, "target"),
    excludes: addressesFor(selection, "exclude"),
    only: addressesFor(selection, "only"),
    dependents: selection.dependents ?? null,
    matched: new Map(selection.criteria.map(({ address, matched }) => [address, matched])),
    included: Array.from(selection.pulledIn, ([address, links]) => ({
      address,
      because: links.map(({ from, uses, place }) => ({ from, uses, place })),
    })),
    left_out: omissions
      .filter(({ reason }) => reason !== "deferred")
      .map((omission) => ({
        address: omittedId(omission),
        has_changes: omission.kind === "instance" ? (omission.differs ?? null) : null,
        actions: omission.kind === "instance" && omission.action ? actionsOf(omission.action) : undefined,
      })),
    left_behind: omissions.flatMap((omission) =>
      omission.kind === "instance" && omission.loses
        ? { address: omission.address.id, uses: omission.loses.id, replaced: omission.loses.replaced }
        : [],
    ),
  };
}

export const alsoMovedJson = ({ omissions }: Pick<Plan, "omissions">) =>
  omissions.flatMap((one) =>
    one.kind === "instance" && one.movedFrom ? { address: one.address.id, previous_address: one.movedFrom.id } : [],
  );

/** What core/explain works out about a plan, which takes its configuration and schemas. */
export type ExplanationsJson = Pick<
  PlanExtensionJson,
  "causes" | "possible_moves" | "destroy_provisioners" | "reverted_hotfixes"
>;

const UNEXPLAINED: ExplanationsJson = {
  causes: [],
  possible_moves: [],
  destroy_provisioners: [],
  reverted_hotfixes: [],
};

/** The `plumb` key of a plan's JSON. */
export const planExtensionJson = (plan: Plan, explanations = UNEXPLAINED): Writable<PlanExtensionJson> => ({
  format_version: "1.0",
  version: PLUMB_VERSION,
  mode: plan.mode,
  selection: selectionJson(plan),
  deferred: plan.deferrals && deferredJson(plan),
  not_read: plan.unread && { refresh: plan.unread.refresh, addresses: plan.unread.addresses.map(({ id }) => id) },
  also_moved: alsoMovedJson(plan).length > 0 ? alsoMovedJson(plan) : undefined,
  incident: plan.incident,
  invoke: invokedBy(plan.selection),
  replace: plan.replace,
  unmatched: plan.unmatched,
  imports: plan.imports.map(({ to, outcome, place }) => ({ address: to.id, outcome, place })),
  inherited_create_before_destroy: plan.changes.flatMap(({ address, lateBecauseOf }) =>
    lateBecauseOf ? { address: address.id, from: lateBecauseOf } : [],
  ),
  ...explanations,
  operations: plan.operations.map((operation, id) => operationJson(operation, id, plan)),
  waivers: plan.waivers.map(({ rule, first, second, opposing }) => ({
    rule,
    first: groupJson(first),
    second: groupJson(second),
    opposing,
  })),
});
