import { PLUMB_VERSION } from "../../addresses/release.ts";
import type { WritableJson } from "../../values/json.ts";
import type { Group, Operation, Plan, Selection } from "../plan.ts";

const groupJson = ({ phase, block, under }: Group): WritableJson => ({ phase, block, module: under || undefined });

function operationJson(operation: Operation, id: number, { changes }: Plan): WritableJson {
  const { kind, after } = operation;
  if ("group" in operation) return { id, kind, group: groupJson(operation.group), after };
  const deleting = operation.kind === "delete" ? { deposed: operation.deposed, late: operation.late } : {};
  return { id, kind, address: changes[operation.change]?.address.id, ...deleting, after };
}

const selectionJson = ({ targets, excludes, matched, pulledIn, leftOut, leftBehind }: Selection): WritableJson => ({
  targets,
  excludes,
  matched,
  included: Array.from(pulledIn, ([address, links]) => ({
    address,
    because: links.map(({ from, uses, place }) => ({ from, uses, place })),
  })),
  left_out: leftOut.map(({ id, differs }) => ({ address: id, has_changes: differs })),
  left_behind: leftBehind.map(({ id, uses, replaced }) => ({ address: id, uses, replaced })),
});

/** What Terraform's format has no place for. It goes under the key `plumb`, which docs/commands.md describes. */
export const contractJson = (plan: Plan): WritableJson => ({
  format_version: "1.0",
  version: PLUMB_VERSION,
  mode: plan.mode,
  selection: plan.selection ? selectionJson(plan.selection) : null,
  replace: plan.replace,
  unmatched: plan.unmatched,
  imports: plan.imports.map(({ to, outcome, place }) => ({ address: to.id, outcome, place })),
  inherited_create_before_destroy: plan.changes.flatMap(({ address, lateBecauseOf }) =>
    lateBecauseOf ? { address: address.id, from: lateBecauseOf } : [],
  ),
  operations: plan.operations.map((operation, id) => operationJson(operation, id, plan)),
  waivers: plan.waivers.map(({ rule, first, second, opposing }) => ({
    rule,
    first: groupJson(first),
    second: groupJson(second),
    opposing,
  })),
});
