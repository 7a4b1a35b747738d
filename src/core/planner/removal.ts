import { forEachConcurrently } from "../../base/concurrency.ts";
import { failure } from "../../base/diagnostic.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { NodeOf } from "../../config/node.ts";
import { removalOf } from "../../config/removed.ts";
import { type Address, resourceId } from "../../language/addresses/address.ts";
import { type ProviderRef, providerBlockId } from "../../language/addresses/provider.ts";
import { nullValue } from "../../language/values/value.ts";
import { planDelete } from "../../providers/lifecycle/plan.ts";
import { absent, type LiveObject } from "../../providers/lifecycle/stored.ts";
import type { StoredInstance, StoredObject } from "../../state/state.ts";
import type { ObjectAddress, Reason } from "../plan/plan.ts";
import type { PlanContext } from "./context.ts";
import { type ObjectHandle, refreshStored, storeInPrior } from "./refresh.ts";

type Fate = "delete" | "forget";

export function requireDestroyable(node: NodeOf<"resource"> | undefined, id: string): void {
  if (!node?.resource.lifecycle.preventDestroy) return;
  throw failure(
    "instance-cannot-be-destroyed",
    `Resource ${id} has lifecycle.prevent_destroy set, but this plan would destroy it. ` +
      "Remove that setting, or leave the resource out of the plan.",
    node.at,
  );
}

/**
 * What becomes of an object that no declared instance stands for. Any `destroy = false` keeps it, even one that only
 * the state remembers. Only a `removed` block that names the resource itself can take that back.
 */
export function fateOf(configuration: Configuration, { block }: Address, stored: StoredObject | undefined): Fate {
  const removed = removalOf(configuration, block)?.removed;
  if (removed?.from.resource) return removed.destroy ? "delete" : "forget";
  const declared = configuration.graph.resources.get(block.id)?.resource;
  return removed?.destroy === false || declared?.lifecycle.skipDestroy || stored?.skipDestroy ? "forget" : "delete";
}

/** Plans the delete or the forgetting of an object that still exists. */
export async function planRemoval(
  planning: PlanContext,
  handle: ObjectHandle,
  object: LiveObject,
  action: Fate,
  reason?: Reason,
): Promise<void> {
  const { scope, builder } = planning;
  const { address, deposed, ref, client } = handle;
  const asks = action === "delete" && scope.run.providers.provider(ref.source).plansDestroy;
  builder.addChange({
    address,
    deposed,
    movedFrom: planning.request.mode === "destroy" ? undefined : builder.origins.get(address.id),
    provider: ref,
    action,
    reason,
    before: object.value,
    after: absent(client.schema).value,
    beforeIdentity: object.identity,
    private: asks ? await planDelete(client, object) : object.private,
  });
  const node = scope.run.configuration.graph.resources.get(address.block.id);
  if (action === "delete" && deposed === undefined) requireDestroyable(node, address.id);
}

const KEY_KINDS = { count: "number", for_each: "string" } as const;

function whyUndeclared({ scope, builder }: PlanContext, address: Address): Reason {
  const { block, module, key } = address;
  const node = scope.run.configuration.graph.resources.get(block.id);
  if (!node)
    return builder.origins.has(address.id) ? "delete_because_no_move_target" : "delete_because_no_resource_config";
  if (!scope.expansions.has(resourceId(block, module))) return "delete_because_no_module";
  const kind = node.resource.repetition?.kind;
  if (kind === undefined || kind === "enabled")
    return key === null ? "delete_because_enabled_false" : "delete_because_wrong_repetition";
  if (typeof key !== KEY_KINDS[kind]) return "delete_because_wrong_repetition";
  return kind === "count" ? "delete_because_count_index" : "delete_because_each_key";
}

/** The provider of an orphan: the one that its block names, if it still has a block and no provider key is involved. */
export function providerFor({ scope }: PlanContext, { address, provider }: StoredInstance): ProviderRef {
  const declared = scope.run.configuration.graph.resources.get(address.block.id)?.provider;
  if (!declared || declared.key || provider.key !== undefined) return provider;
  return { ...declared.ref, source: scope.run.providers.sourceAsStored(declared.ref.source) };
}

async function planOrphanOrDeposed(
  planning: PlanContext,
  instance: StoredInstance,
  slot: ObjectAddress,
  stored: StoredObject,
): Promise<void> {
  const { scope, configuredProviders, request, builder } = planning;
  const { address, deposed } = slot;
  const ref = builder.changeAt(address)?.provider ?? providerFor(planning, instance);
  const fate = fateOf(scope.run.configuration, address, stored);
  const plan = async (handle: ObjectHandle): Promise<void> => {
    const reads = request.refresh && (request.mode === "refresh-only" || fate === "delete");
    const object = await refreshStored(planning, handle, stored, reads);
    storeInPrior(planning, handle, object, stored);
    if (request.mode === "refresh-only" || object.value.kind === "null") return;
    const explains = deposed === undefined && request.mode === "normal";
    await planRemoval(planning, handle, object, fate, explains ? whyUndeclared(planning, address) : undefined);
  };
  const withProvider = async (): Promise<void> => {
    const client = await configuredProviders.clientFor(address, ref);
    const reading = deposed === undefined ? await planning.earlyReads.take(address) : undefined;
    await scope.limited(address, () => plan({ ...slot, ref, client, reading }));
  };
  // Other blocks may have used the value of a declared instance by now, so it is too late to defer that.
  if (!request.allowDeferral || builder.declared.has(address.id)) return withProvider();
  const provider = scope.run.configuration.graph.providers.get(providerBlockId(ref));
  return planning.deferrals.attempt(address, provider?.id ?? address.block.id, withProvider);
}

/** A data source has nothing to delete. A destroy keeps it until the end, as a provider's configuration may read it. */
function dropData({ builder, request }: PlanContext, { address, provider }: StoredInstance): void {
  if (request.mode === "destroy")
    builder.addChange({ address, provider, action: "delete", before: nullValue(), after: nullValue() });
  else if (!builder.declared.has(address.id)) builder.store({ address }, provider, undefined);
}

/** Plans the selected objects that no declared instance stands for: orphans, and deposed objects. */
export async function planOrphansAndDeposed(planning: PlanContext): Promise<void> {
  const { scope, builder, filter, deferrals } = planning;
  const selected = [...builder.prior.values()].filter(({ address }) => filter.has(address) && !deferrals.has(address));
  for (const instance of selected) if (instance.address.block.mode !== "managed") dropData(planning, instance);
  const hasLeftovers = ({ address, deposed }: StoredInstance): boolean =>
    address.block.mode === "managed" && (deposed.size > 0 || !builder.declared.has(address.id));
  const leftovers = selected.filter(hasLeftovers).flatMap((instance) => {
    const { address, current, deposed } = instance;
    const orphan = current && !builder.declared.has(address.id) ? [[undefined, current] as const] : [];
    return [...orphan, ...deposed].map(([key, object]) => ({ instance, key, object }));
  });
  await forEachConcurrently(scope.run.parallelism, leftovers, ({ instance, key, object }) => {
    const { address } = instance;
    const at = scope.run.configuration.graph.resources.get(address.block.id)?.at;
    return scope.attempt(() => planOrphanOrDeposed(planning, instance, { address, deposed: key }, object), {
      address: address.id,
      at,
    });
  });
}
