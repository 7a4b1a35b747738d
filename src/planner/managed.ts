import { blockSet } from "../addresses/block-set.ts";
import { selects } from "../addresses/selector.ts";
import { present } from "../diagnostics/diagnostic.ts";
import type { Change, Reason } from "../plan/plan.ts";
import { planObject } from "../providers/lifecycle/plan.ts";
import { absent, type LiveObject, withValue } from "../providers/lifecycle/stored.ts";
import { type Instance, ignoredBy, testPostconditions, testPreconditions, validConfig } from "../scope/instance.ts";
import { unknownObject } from "../scope/stored-values.ts";
import type { Value } from "../values/value.ts";
import { importKeyOf } from "./imports.ts";
import type { Planning } from "./planning.ts";
import { importObject, keep, refreshStored, type Subject } from "./refresh.ts";
import { planRemoval, requireDestroyable } from "./removal.ts";
import { isTriggered, triggersOf } from "./triggers.ts";

type Decision = Pick<Change, "action" | "reason" | "replacePaths"> & { readonly planned: LiveObject };

async function forcedBy(planning: Planning, instance: Instance): Promise<Reason | undefined> {
  if (triggersOf(instance.node).length > 0 && (await isTriggered(planning, instance))) return "replace_by_triggers";
  return planning.request.replace.some((one) => selects(one, instance.address, true))
    ? "replace_by_request"
    : undefined;
}

/** Every replacement is `delete-then-create` here. Ordering turns round those that are late. */
async function decide(
  planning: Planning,
  instance: Instance,
  subject: Subject,
  prior: LiveObject,
  tainted: boolean,
): Promise<Decision> {
  const { channel } = subject;
  const config = await validConfig(planning.scope, instance, channel);
  const forced = await forcedBy(planning, instance);
  const create = async (from = absent(channel.schema)): Promise<LiveObject> =>
    (await planObject(channel, from, config, [])).planned;
  if (prior.value.kind === "null") return { action: "create", planned: await create() };
  if (tainted) return { action: "delete-then-create", reason: "replace_because_tainted", planned: await create() };

  const { planned, replacePaths, differs } = await planObject(channel, prior, config, ignoredBy(instance.node));
  if (!forced && replacePaths.length === 0) {
    return differs === "nothing"
      ? { action: "no-op", planned: withValue(planned, prior.value) }
      : { action: "update", planned };
  }
  const successor = await create({ ...absent(channel.schema), private: planned.private });
  return {
    action: "delete-then-create",
    reason: forced ?? "replace_because_cannot_update",
    replacePaths,
    planned: successor,
  };
}

async function planChange(planning: Planning, instance: Instance, subject: Subject): Promise<Value> {
  const { scope, book, imports, facts, progress } = planning;
  const { address, node } = instance;
  const { ref, channel } = subject;
  const stored = book.stored.get(address.id)?.current;
  const wanted = imports.settle(address, stored ? "already-managed" : "imported");
  const key = wanted && !stored ? importKeyOf(wanted, channel.schema) : undefined;
  const imported = key && (await importObject(progress, subject, key));
  const prior = stored ? await refreshStored(planning, subject, stored) : (imported?.object ?? absent(channel.schema));

  const verdicts = await testPreconditions(scope, instance);
  const tainted = stored?.tainted ?? false;
  const { planned, action, reason, replacePaths } = await decide(planning, instance, subject, prior, tainted);

  // An object that changes keeps the dependencies that it has, since they order its delete.
  const { dependencies: used, createBeforeDestroy } = facts.of(node);
  const dependencies = stored && action !== "no-op" ? stored.dependencies : used;
  keep(planning, subject, prior, { dependencies, createBeforeDestroy, tainted, unknownFields: stored?.unknownFields });
  book.addChange({
    action,
    reason,
    replacePaths,
    address,
    movedFrom: book.origins.get(address.id),
    provider: ref,
    before: prior.value,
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
async function observe(planning: Planning, instance: Instance, subject: Subject): Promise<Value> {
  const { scope, book, facts, request } = planning;
  const stored = present(book.stored.get(instance.address.id)?.current, "the stored object");
  const object = await refreshStored(planning, subject, stored);
  const { dependencies, createBeforeDestroy } = facts.of(instance.node);
  const both = (): string[] => [...stored.dependencies.ids, ...dependencies.ids];
  const merged =
    request.mode === "destroy" || dependencies === stored.dependencies ? stored.dependencies : blockSet(both());
  keep(planning, subject, object, { ...stored, dependencies: merged, createBeforeDestroy });
  if (object.value.kind === "null") return unknownObject(scope.run, instance);
  if (request.mode === "destroy") await planRemoval(planning, subject, object, undefined);
  await testPostconditions(scope, instance, object.value, await testPreconditions(scope, instance));
  return object.value;
}

export async function planManaged(planning: Planning, instance: Instance): Promise<Value> {
  const { scope, connections, request, book } = planning;
  const { address, node, frame } = instance;
  if (request.mode !== "normal" && !book.stored.get(address.id)?.current) return unknownObject(scope.run, instance);
  const ref = await connections.refFor(node, instance);
  const subject = { address, ref, channel: await connections.channel(address, ref, frame) };
  return scope.limited(address, () => (request.mode === "normal" ? planChange : observe)(planning, instance, subject));
}
