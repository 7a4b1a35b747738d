// Everything that is declared or stored is accounted for exactly once, and nothing else is in the plan.
//
//   declared and selected     a change that keeps it; for a data source, a read now or at apply
//   stored and selected       a change; a delete or a forget exactly if it is not declared
//   not selected              no change, and an omission
//
// With `count = 2`, a stored `a[2]` and `-exclude=a[0]`, the plan must hold a[1], delete a[2] and omit a[0].
import type { GraphNode } from "../../config/node.ts";
import {
  type Address,
  addressOf,
  type Key,
  type ModuleInstance,
  resourceId,
  within,
} from "../../language/addresses/address.ts";
import { addressesFor, omittedId } from "../plan/plan.ts";
import { type CheckContext, objectId, objectsOf } from "./context.ts";
import { nodesBehind } from "./deferrals.ts";
import { moduleInstances } from "./module-instances.ts";

const keysAt = ({ plan, evaluation }: CheckContext, id: string): readonly Key[] | undefined =>
  evaluation.expansions.get(id) ?? plan.expansions.get(id);

/** `isExpanded`: the plan itself lists the keys of its block. */
type Declared = { readonly address: Address; readonly isExpanded: boolean };

/** Whether all the resources in a module call are deferred, in one instance of its caller. */
function isDeferredWhole(
  { configuration, isDeferred }: CheckContext,
  call: GraphNode | undefined,
  caller: ModuleInstance,
): boolean {
  if (call?.kind !== "module") return true;
  const inside = [...configuration.graph.resources.values()].filter(({ id }) => id.startsWith(`${call.id}.`));
  return inside.every(({ block }) => block.mode === "ephemeral" || isDeferred(addressOf(block, caller, null)));
}

function* expansionFaults(context: CheckContext, declared: Map<string, Declared>): Generator<string> {
  const { plan, configuration, selected, isDeferred } = context;
  const behind = nodesBehind(plan, configuration.graph);
  for (const { tree, instance } of moduleInstances(configuration.root, (id) => keysAt(context, id))) {
    const calls = [...tree.children.keys()].map((name) => `module.${name}`);
    for (const name of [...tree.module.resources.keys(), ...calls]) {
      const id = within(instance.id, name);
      const keys = keysAt(context, id) ?? [];
      const planned = plan.expansions.get(id);
      if (planned && (planned.length !== keys.length || planned.some((key, at) => key !== keys[at]))) {
        yield `${id} has other instances than the plan gives it`;
      }
      const node = configuration.graph.named.get(tree)?.get(name);
      const addresses = node?.kind === "resource" ? keys.map((key) => addressOf(node.block, instance, key)) : [];
      const mayWait = (): boolean =>
        node?.kind === "resource" && node.block.mode !== "ephemeral"
          ? isDeferred(addressOf(node.block, instance, null))
          : behind.some((ids) => ids.has(node?.id ?? "")) && isDeferredWhole(context, node, instance);
      const isDue = (): boolean =>
        plan.selection.kind === "everything"
          ? !mayWait()
          : addresses.some((one) =>
              one.block.mode !== "ephemeral" || behind.length === 0 ? selected.has(one) : false,
            );
      if (!planned && isDue()) yield `${id} was never expanded`;
      for (const address of addresses) {
        if (address.block.mode !== "ephemeral")
          declared.set(address.id, { address, isExpanded: planned !== undefined });
      }
    }
  }
}

function* declarationFaults(context: CheckContext, omitted: ReadonlySet<string>): Generator<string> {
  const { plan, changes, selected } = context;
  const declared = new Map<string, Declared>();
  yield* expansionFaults(context, declared);
  for (const { address, isExpanded } of declared.values()) {
    const { id } = address;
    const isData = address.block.mode === "data";
    const action = changes.get(id)?.action;
    if (action === "delete" || action === "forget") yield `${id} is declared, but is to be removed`;
    if (!selected.has(address)) {
      // What the plan did not expand may rest on files that it did not pin, so its keys may have changed since.
      if (isExpanded && !isData && !omitted.has(id)) yield `the declared instance ${id} is left out in silence`;
    } else if (!action && !(isData && plan.prior.instances.has(id))) yield `the declared instance ${id} has no change`;
  }
  for (const { address, action, deposed } of plan.changes) {
    const stays = action !== "delete" && action !== "forget";
    if (stays && (deposed !== undefined || !declared.has(address.id)))
      yield `${address.id} is planned, but not declared`;
  }
  for (const { address } of plan.prior.instances.values()) {
    if (address.block.mode === "data" && selected.has(address) && !declared.has(address.id)) {
      yield `${address.id} is kept in the state, but not declared`;
    }
  }
}

function* omissionFaults(
  { plan, stored, selected, isDeferred }: CheckContext,
  omitted: ReadonlySet<string>,
): Generator<string> {
  const hasOnly = addressesFor(plan.selection, "only").length > 0;
  const unasked = hasOnly || addressesFor(plan.selection, "target").length > 0 ? "not-targeted" : "excluded";
  for (const omission of plan.omissions) {
    if (omission.kind === "instance" && omission.movedFrom?.id !== stored.get(omission.address.id)?.movedFrom?.id)
      yield `the move of ${omission.address.id} is misreported`;
    if (omission.kind === "instance" && isDeferred(omission.address) !== (omission.reason === "deferred"))
      yield `${omission.address.id} is left out for the wrong reason`;
    if (omission.reason === "deferred") continue;
    const isSelected =
      omission.kind === "block" ? plan.selection.kind === "everything" : selected.has(omission.address);
    if (isSelected) yield `${omittedId(omission)} is selected, but left out`;
    const reason = omission.kind !== "block" && selected.isExcluded(omission.address) ? "excluded" : unasked;
    if (omission.reason !== reason) yield `${omittedId(omission)} is left out for the wrong reason`;
  }
  for (const { address, movedFrom } of stored.values()) {
    const { id } = address;
    if (address.block.mode !== "managed" || plan.selection.kind === "action") continue;
    if (!selected.has(address) && !omitted.has(id)) yield `the stored instance ${id} is left out in silence`;
    if (movedFrom && !hasOnly && !(selected.isAskedFor(movedFrom) && selected.isAskedFor(address))) {
      yield `the selection does not cover the move of ${movedFrom.id} to ${id}`;
    }
  }
}

/** Under `-only`, nothing is created before a resource that its `depends_on` lists has all its objects. */
function* prematureFaults({ plan, configuration, stored, selected }: CheckContext): Generator<string> {
  if (addressesFor(plan.selection, "only").length === 0) return;
  for (const { action, address } of plan.changes) {
    const edges = action === "create" ? configuration.graph.resources.get(address.block.id)?.edges : undefined;
    for (const { kind, to } of edges ?? []) {
      if (kind !== "depends_on" || to.kind !== "resource" || to.block.mode !== "managed") continue;
      const listed = (plan.expansions.get(resourceId(to.block, address.module)) ?? []).map((key) =>
        addressOf(to.block, address.module, key),
      );
      const absent = listed.find((one) => !selected.has(one) && !stored.get(one.id)?.current);
      if (absent) yield `${address.id} would be created before ${absent.id}`;
    }
  }
}

export function* coverageFaults(context: CheckContext): Generator<string> {
  const { plan, selected } = context;
  const planned = new Set<string>();
  for (const change of plan.changes) {
    const id = objectId(change);
    if (planned.has(id)) yield `${id} has two changes`;
    if (!selected.has(change.address)) yield `${id} is planned, but is not selected`;
    planned.add(id);
  }
  for (const one of plan.omissions) {
    if (one.kind !== "deposed") continue;
    if (planned.has(objectId(one))) yield `${objectId(one)} is both planned and deferred`;
    planned.add(objectId(one));
  }
  const omitted = new Set(plan.omissions.filter((one) => one.kind === "instance").map(({ address }) => address.id));
  yield* omissionFaults(context, omitted);
  yield* prematureFaults(context);
  if (plan.mode === "refresh-only") return;

  for (const instance of plan.prior.instances.values()) {
    const { address } = instance;
    if (!selected.has(address) || (address.block.mode === "data" && plan.mode !== "destroy")) continue;
    for (const one of objectsOf(instance)) {
      if (!planned.has(objectId(one))) yield `the stored object ${objectId(one)} has no change`;
    }
  }
  if (plan.mode === "normal") yield* declarationFaults(context, omitted);
}
