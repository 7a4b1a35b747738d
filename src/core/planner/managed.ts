import { type Diagnostic, diagnosticsOf, present } from "../../base/diagnostic.ts";
import { blockSet } from "../../language/addresses/block-set.ts";
import { matchesAddress } from "../../language/addresses/match.ts";
import type { Value } from "../../language/values/value.ts";
import { planObject } from "../../providers/lifecycle/plan.ts";
import { absent, type LiveObject, markedAsSuccessor, withValue } from "../../providers/lifecycle/stored.ts";
import type { StoredObject } from "../../state/state.ts";
import type { Change, Reason } from "../plan/plan.ts";
import { type Instance, ignoredBy, testPostconditions, testPreconditions, validConfig } from "../scope/instance.ts";
import { alreadyReported } from "../scope/scope.ts";
import { unknownObject } from "../scope/stored-values.ts";
import type { PlanContext } from "./context.ts";
import { importKeyOf } from "./imports.ts";
import { importObject, type ObjectHandle, refreshStored, storeInPrior, upgrade } from "./refresh.ts";
import { planRemoval, requireDestroyable } from "./removal.ts";
import { hasTriggers, isTriggered } from "./triggers.ts";

type Decision = Pick<Change, "action" | "reason" | "replacePaths"> & { readonly planned: LiveObject };

const requestedReplacement = ({ request }: PlanContext, { address }: Instance): Reason | undefined =>
  request.replace.some((one) => matchesAddress(one.pattern, address, "none")) ? "replace_by_request" : undefined;

/** Every replacement that deletes is `delete-then-create` here. Ordering turns round those that are late. */
async function decide(
  planning: PlanContext,
  instance: Instance,
  handle: ObjectHandle,
  prior: LiveObject,
  tainted: boolean,
): Promise<Decision> {
  const { client } = handle;
  const config = await validConfig(planning.scope, instance, client);
  const triggered = hasTriggers(instance.node) && (await isTriggered(planning, instance));
  const forced = triggered ? "replace_by_triggers" : requestedReplacement(planning, instance);
  const create = async (from = absent(client.schema)): Promise<LiveObject> =>
    (await planObject(client, from, config, [])).planned;
  const replace = instance.node.resource.lifecycle.skipDestroy ? "create-then-forget" : "delete-then-create";
  if (prior.value.kind === "null") return { action: "create", planned: await create() };
  if (tainted) return { action: replace, reason: "replace_because_tainted", planned: await create() };

  const { planned, replacePaths, differs } = await planObject(client, prior, config, ignoredBy(instance.node));
  if (!forced && replacePaths.length === 0) {
    return differs === "nothing" ? { action: "no-op", planned } : { action: "update", planned };
  }
  const successor = await create({ ...absent(client.schema), private: planned.private });
  return {
    action: replace,
    reason: forced ?? "replace_because_cannot_update",
    replacePaths,
    planned: successor,
  };
}

/** For `-minimal-refresh`: the no-op of an object that need not be read. Undefined if it must be. */
async function decideUnread(
  planning: PlanContext,
  instance: Instance,
  handle: ObjectHandle,
  stored: StoredObject,
): Promise<Decision | undefined> {
  const { builder, blockDependencies, request } = planning;
  const { address } = instance;
  if (request.rereads.has(address.id) || builder.hasAnyPending(blockDependencies.uses(address.block.id), address))
    return undefined;
  // If the object is read after all, it is planned again, and gives its warnings and errors then.
  const warnings: Diagnostic[] = [];
  const { client } = handle;
  const diagnosticContext = { ...client.diagnosticContext, warn: (one: Diagnostic) => void warnings.push(one) };
  const quiet = { ...handle, client: { ...client, diagnosticContext } };
  const decision = await upgrade(planning, quiet, stored)
    .then((prior) => decide(planning, instance, quiet, prior, stored.tainted))
    .catch((caught) => void diagnosticsOf(caught));
  if (decision?.action !== "no-op") return undefined;
  warnings.forEach(client.diagnosticContext.warn);
  return decision;
}

async function planChange(planning: PlanContext, instance: Instance, handle: ObjectHandle): Promise<Value> {
  const { scope, builder, imports, blockDependencies, progress, request } = planning;
  const { address, node } = instance;
  const { ref, client } = handle;
  const stored = builder.stored.get(address.id)?.current;
  const requested = imports.settle(address, stored ? "already-managed" : "imported");
  if (requested && !stored && !requested.by.whollyKnown && request.allowDeferral)
    throw planning.deferrals.defer("import", node.id, address.id, requested.node.import.by.expression.range); // D3
  const key = requested && !stored ? importKeyOf(requested, client.schema) : undefined;
  if (key && planning.rehearsal) throw alreadyReported();
  const settled = planning.rehearsal?.settled(address);
  if (settled) {
    builder.addChange(settled);
    return settled.after;
  }
  const imported = key && (await importObject(progress, handle, key));
  const unread = stored && request.minimalRefresh ? await decideUnread(planning, instance, handle, stored) : undefined;
  const prior = stored
    ? await refreshStored(planning, handle, stored, request.refresh && !unread)
    : (imported?.object ?? absent(client.schema));

  const verdicts = await testPreconditions(scope, instance);
  const tainted = stored?.tainted ?? false;
  const { planned, action, reason, replacePaths } =
    unread ?? (await decide(planning, instance, handle, prior, tainted));

  // An object that changes keeps the dependencies that it has, since they order its delete.
  const { dependencies: used, createBeforeDestroy, skipDestroy } = blockDependencies.of(node);
  const dependencies = stored && action !== "no-op" ? stored.dependencies : used;
  // The configuration has just settled which parts of an unchanged object are copied secrets.
  const kept = action === "no-op" ? withValue(prior, planned.value) : prior;
  const metadata = { dependencies, createBeforeDestroy, skipDestroy, tainted, unknownFields: stored?.unknownFields };
  if (!planning.rehearsal) storeInPrior(planning, handle, kept, metadata);
  builder.addChange({
    action,
    reason,
    replacePaths,
    address,
    movedFrom: builder.origins.get(address.id),
    provider: ref,
    before: action === "no-op" ? planned.value : markedAsSuccessor(client.schema.block, prior.value, planned.value),
    after: planned.value,
    beforeIdentity: prior.identity,
    afterIdentity: planned.identity,
    private: planned.private,
    importing: imported?.key,
  });
  if (action === "delete-then-create") requireDestroyable(node, address.id);
  await testPostconditions(scope, instance, planned.value, verdicts);
  return planned.value;
}

/** In a refresh-only or a destroy plan, a declared instance is whatever exists, and unknown if nothing does. */
async function refreshDeclared(planning: PlanContext, instance: Instance, handle: ObjectHandle): Promise<Value> {
  const { scope, builder, blockDependencies, request } = planning;
  const stored = present(builder.stored.get(instance.address.id)?.current, "the stored object");
  const object = await refreshStored(planning, handle, stored);
  const { dependencies, ...flags } = blockDependencies.of(instance.node);
  const both = (): string[] => [...stored.dependencies.ids, ...dependencies.ids];
  const merged =
    request.mode === "destroy" || dependencies === stored.dependencies ? stored.dependencies : blockSet(both());
  storeInPrior(planning, handle, object, { ...stored, dependencies: merged, ...flags });
  if (object.value.kind === "null") return unknownObject(scope.run, instance);
  if (request.mode === "destroy") await planRemoval(planning, handle, object, flags.skipDestroy ? "forget" : "delete");
  await testPostconditions(scope, instance, object.value, await testPreconditions(scope, instance));
  return object.value;
}

export async function planManaged(planning: PlanContext, instance: Instance): Promise<Value> {
  const { scope, configuredProviders, request, builder } = planning;
  const { address, node } = instance;
  if (request.mode !== "normal" && !builder.stored.get(address.id)?.current) return unknownObject(scope.run, instance);
  const ref = await configuredProviders.refFor(node, instance);
  const client = await configuredProviders.clientFor(address, ref);
  const early = planning.earlyReads.take(address);
  const handle = { address, ref, client, reading: early && (await early) };
  return scope.limited(address, () =>
    (request.mode === "normal" ? planChange : refreshDeclared)(planning, instance, handle),
  );
}
