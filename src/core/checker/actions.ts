// Each action follows from its causes. A taint, `-replace`, a trigger that fires or a path that the provider names
// makes a replacement, and nothing else does. A no-op changes no value, and an update changes one.

import { removalOf } from "../../config/removed.ts";
import { type Address, formatKey, resourceId, within } from "../../language/addresses/address.ts";
import { matchesAddress } from "../../language/addresses/match.ts";
import { providerBlockId } from "../../language/addresses/provider.ts";
import { parseSelector } from "../../language/addresses/selector.ts";
import { identical } from "../../language/values/equality.ts";
import { formatPath, markedPaths, partAt } from "../../language/values/path.ts";
import { nullValue, SENSITIVE, type Value } from "../../language/values/value.ts";
import { type Change, isReplace, type Reason } from "../plan/plan.ts";
import { type CheckContext, objectAt, objectId } from "./context.ts";
import type { Trigger } from "./evaluation.ts";

const partOf = (whole: Value, path: Trigger["path"]): Value =>
  path.reduce((value, step) => (value.kind === "unknown" ? value : (partAt(value, step) ?? nullValue())), whole);

/** Tests whether any trigger of an instance fires. The answer is undefined if its triggers could not be evaluated. */
export function triggerTest(
  { plan, changes, evaluation, configuration }: CheckContext,
  triggers = evaluation.triggers,
) {
  const lastValues = new Map(
    plan.drift.flatMap(({ address, action, before }) => (action === "delete" ? [[address.id, before]] : [])),
  );
  // An object that is updated, replaced, or created again after it vanished can fire a trigger. A new one cannot.
  const firing = new Map<string, { before: Value; after: Value }>();
  const firingResources = new Set<string>();
  for (const { address, action, before, after } of changes.values()) {
    const { id } = address;
    const old = action === "update" || isReplace(action) ? before : action === "create" && lastValues.get(id);
    if (!old) continue;
    firing.set(id, { before: old, after });
    firingResources.add(resourceId(address.block, address.module));
  }
  const fires = (module: string, { resource, key, path }: Trigger): boolean => {
    if (key === null && path.length === 0) return firingResources.has(within(module, resource));
    const change = firing.get(within(module, resource) + formatKey(key));
    if (!change || path.length === 0) return change !== undefined;
    const [before, after] = [partOf(change.before, path), partOf(change.after, path)];
    return !identical(before, after) && (before.kind !== "null" || after.kind !== "null");
  };
  return ({ id, block, module }: Address): boolean | undefined => {
    if (!configuration.graph.resources.get(block.id)?.resource.lifecycle.replaceTriggeredBy.length) return false;
    return triggers.get(id)?.some((trigger) => fires(module.id, trigger));
  };
}

const spellMarks = (value: Value): string => markedPaths(value, SENSITIVE).map(formatPath).join("\n");

const isUnchanged = ({ before, after }: Change): boolean =>
  before === after || (after.whollyKnown && identical(before, after) && spellMarks(before) === spellMarks(after));

function declaredFaults(change: Change, cause: Reason | undefined): string[] {
  const faults: string[] = [];
  const { address, action, reason, before, after } = change;
  const { id } = address;
  if (after.kind === "null") faults.push(`${id} is to ${action}, but has no planned value`);
  if ((action === "create") !== (before.kind === "null")) {
    faults.push(
      action === "create" ? `${id} is to be created, but it has an object already` : `${id} has no object to ${action}`,
    );
  } else if (isReplace(action) !== (cause !== undefined)) {
    faults.push(cause ? `${id} must be replaced (${cause})` : `${id} would be replaced without a cause`);
  } else if (reason !== cause) faults.push(`${id} gives the wrong reason for its change`);
  if (action === "no-op" && !isUnchanged(change)) faults.push(`${id} is called a no-op, but its value changes`);
  if (action === "update" && isUnchanged(change)) faults.push(`${id} is to be updated, but nothing about it changes`);
  return faults;
}

/** A data source is not read during the plan while a resource that it refers to directly has a change pending. */
function* readFaults({ plan, changes, configuration, selected }: CheckContext): Generator<string> {
  const pending = new Set<string>();
  for (const { address, action } of changes.values()) {
    if (action !== "no-op" && address.block.mode === "managed") pending.add(resourceId(address.block, address.module));
  }
  for (const { address } of plan.prior.instances.values()) {
    const { id } = address;
    const node = address.block.mode === "data" ? configuration.graph.resources.get(address.block.id) : undefined;
    if (!node || !selected.has(address)) continue;
    const isEarly = node.edges.some(
      ({ to }) => to.kind === "resource" && to.tree === node.tree && pending.has(resourceId(to.block, address.module)),
    );
    if (isEarly) yield `${id} was read before the change of a resource that it uses`;
    if (changes.has(id) !== (node.resource.check !== undefined)) yield `${id} is not read when it should be`;
  }
}

/** `keepsOld`: the object may have no declared instance, and then stays with its stored provider unless its block names one. */
function isRightProvider(
  { configuration, stored }: CheckContext,
  { address, provider }: Pick<Change, "address" | "provider">,
  keepsOld: boolean,
): boolean {
  const declared = configuration.graph.resources.get(address.block.id)?.provider;
  const old = stored.get(address.id)?.provider;
  const isOpen = !declared || declared.key || old?.key !== undefined || address.block.mode === "data";
  const id = providerBlockId(provider);
  if (declared && providerBlockId(declared.ref) === id) return true;
  return keepsOld && Boolean(isOpen) && old !== undefined && providerBlockId(old) === id;
}

function* providerFaults(context: CheckContext): Generator<string> {
  const { plan, selected, changes } = context;
  for (const change of plan.changes) {
    const isRemoved = change.action === "delete" || change.action === "forget";
    if (!isRightProvider(context, change, isRemoved)) yield `${objectId(change)} would go to the wrong provider`;
  }
  for (const one of [...plan.prior.instances.values(), ...plan.drift]) {
    const { address, provider } = one;
    if (!selected.has(address) || changes.get(address.id)?.provider === provider) continue;
    if (!isRightProvider(context, one, true)) yield `${address.id} would be kept with the wrong provider`;
  }
}

/** No later plan can see that a trigger fired, so this one must say so of each object that it omits. */
function* missedTriggerFaults(context: CheckContext): Generator<string> {
  const isTriggered = triggerTest(context, context.evaluation.omittedTriggers);
  for (const one of context.plan.omissions) {
    if (one.kind !== "instance") continue;
    const fires = context.stored.get(one.address.id)?.current ? isTriggered(one.address) : false;
    if (fires !== undefined && fires !== (one.triggered ?? false))
      yield `the plan is wrong about whether the trigger of ${one.address.id} fires`;
  }
}

/** Whether a `destroy = false` covers an object that goes: in a `removed` block, in its own, or in the prior state. */
function isSpared({ configuration, plan }: CheckContext, change: Change): boolean {
  const { block } = change.address;
  const removed = removalOf(configuration, block)?.removed;
  if (removed && (removed.from.resource || !removed.destroy)) return !removed.destroy;
  if (configuration.graph.resources.get(block.id)?.resource.lifecycle.skipDestroy) return true;
  return objectAt(plan.prior.instances, change)?.skipDestroy ?? false;
}

export function* actionFaults(context: CheckContext): Generator<string> {
  const { plan, configuration, stored } = context;
  const isTriggered = triggerTest(context);
  const requested = plan.replace.map(parseSelector);
  const causeOfReplacement = ({ address, before, reason, replacePaths }: Change): Reason | undefined => {
    if (before.kind === "null") return undefined;
    if (stored.get(address.id)?.current?.tainted) return "replace_because_tainted";
    if (isTriggered(address) ?? reason === "replace_by_triggers") return "replace_by_triggers";
    if (requested.some((selector) => matchesAddress(selector.pattern, address, "none"))) return "replace_by_request";
    return replacePaths?.length ? "replace_because_cannot_update" : undefined;
  };

  for (const change of plan.changes) {
    const { address, action } = change;
    if (address.block.mode !== "managed") {
      if (action !== (plan.mode === "destroy" ? "delete" : "read")) yield `${address.id} is no resource to ${action}`;
      if (change.before.kind !== "null" || (change.after.kind === "null") !== (action === "delete")) {
        yield `the values of ${address.id} do not fit its ${action}`;
      }
      continue;
    }
    if (action === "delete" || action === "forget") {
      const due = isSpared(context, change) ? "forget" : "delete";
      if (action !== due) yield `the plan would ${action} ${objectId(change)}, but must ${due} it`;
      if (change.after.kind !== "null") yield `${objectId(change)} is to be removed, but has a planned value`;
    } else if (action === "read") yield `${address.id} is no data source to read`;
    else for (const fault of declaredFaults(change, causeOfReplacement(change))) yield fault;
    const spares = configuration.graph.resources.get(address.block.id)?.resource.lifecycle.skipDestroy;
    if (isReplace(action) && spares !== (action === "create-then-forget"))
      yield `the old object of ${address.id} must be ${spares ? "forgotten" : "deleted"}`;
  }
  yield* providerFaults(context);
  if (plan.mode !== "normal") return;
  yield* readFaults(context);
  yield* missedTriggerFaults(context);
}
