import { type Address, resourceId } from "../addresses/address.ts";
import type { ProviderRef } from "../addresses/provider.ts";
import type { NodeOf } from "../config/node.ts";
import { removalOf } from "../config/removed.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import { eachWithin } from "../graph/concurrency.ts";
import type { Reason } from "../plan/plan.ts";
import { planDelete } from "../providers/lifecycle/plan.ts";
import { absent, type LiveObject } from "../providers/lifecycle/stored.ts";
import type { StoredInstance, StoredObject } from "../state/state.ts";
import { nullValue } from "../values/value.ts";
import type { Slot } from "./book.ts";
import type { Planning } from "./planning.ts";
import { keep, refreshStored, type Subject } from "./refresh.ts";

export function requireDestroyable(node: NodeOf<"resource"> | undefined, id: string): void {
  if (!node?.resource.lifecycle.preventDestroy) return;
  throw failure(
    "Instance cannot be destroyed",
    `Resource ${id} has lifecycle.prevent_destroy set, but this plan would destroy it. ` +
      "Remove that setting, or leave the resource out of the plan.",
    node.at,
  );
}

const isForgotten = ({ scope }: Planning, { block }: Address): boolean =>
  removalOf(scope.run.configuration, block)?.removed.destroy === false;

/** Plans the end of an object that still exists. */
export async function planRemoval(
  planning: Planning,
  subject: Subject,
  object: LiveObject,
  reason: Reason | undefined,
): Promise<void> {
  const { scope, book } = planning;
  const { address, deposed, ref, channel } = subject;
  const forgets = isForgotten(planning, address);
  const asks = !forgets && scope.run.providers.provider(ref.source).plansDestroy;
  book.addChange({
    address,
    deposed,
    movedFrom: planning.request.mode === "destroy" ? undefined : book.origins.get(address.id),
    provider: ref,
    action: forgets ? "forget" : "delete",
    reason,
    before: object.value,
    after: absent(channel.schema).value,
    beforeIdentity: object.identity,
    private: asks ? await planDelete(channel, object) : object.private,
  });
  const node = scope.run.configuration.graph.resources.get(address.block.id);
  if (deposed === undefined) requireDestroyable(node, address.id);
}

const KEY_KINDS = { count: "number", for_each: "string" } as const;

function whyUndeclared({ scope, book }: Planning, address: Address): Reason {
  const { block, module, key } = address;
  const node = scope.run.configuration.graph.resources.get(block.id);
  if (!node)
    return book.origins.has(address.id) ? "delete_because_no_move_target" : "delete_because_no_resource_config";
  if (!scope.expansions.has(resourceId(block, module))) return "delete_because_no_module";
  const kind = node.resource.repetition?.kind;
  if (kind === undefined || kind === "enabled")
    return key === null ? "delete_because_enabled_false" : "delete_because_wrong_repetition";
  if (typeof key !== KEY_KINDS[kind]) return "delete_because_wrong_repetition";
  return kind === "count" ? "delete_because_count_index" : "delete_because_each_key";
}

/** A block that is still declared says which provider has its objects, except which instance of it. */
function providerFor({ scope }: Planning, { address, provider }: StoredInstance): ProviderRef {
  const declared = scope.run.configuration.graph.resources.get(address.block.id)?.provider;
  if (!declared || declared.key || provider.key !== undefined) return provider;
  return { ...declared.ref, source: scope.run.providers.spelling(declared.ref.source) };
}

async function planLeftover(
  planning: Planning,
  instance: StoredInstance,
  slot: Slot,
  stored: StoredObject,
): Promise<void> {
  const { scope, connections, request, book } = planning;
  const { address, deposed } = slot;
  const ref = book.changeAt(address)?.provider ?? providerFor(planning, instance);
  const subject = { ...slot, ref, channel: await connections.channel(address, ref) };
  await scope.limited(address, async () => {
    const reads = request.refresh && (request.mode === "refresh-only" || !isForgotten(planning, address));
    const object = await refreshStored(planning, subject, stored, reads);
    keep(planning, subject, object, stored);
    if (request.mode === "refresh-only" || object.value.kind === "null") return;
    const explains = deposed === undefined && request.mode === "normal";
    await planRemoval(planning, subject, object, explains ? whyUndeclared(planning, address) : undefined);
  });
}

/** A data source has nothing to delete. A destroy keeps it until the end, as a provider's configuration may read it. */
function dropData({ book, request }: Planning, { address, provider }: StoredInstance): void {
  if (request.mode === "destroy")
    book.addChange({ address, provider, action: "delete", before: nullValue(), after: nullValue() });
  else if (!book.declared.has(address.id)) book.store({ address }, provider, undefined);
}

/** Plans the selected objects that no declared instance stands for: orphans, and deposed objects. */
export async function planLeftovers(planning: Planning): Promise<void> {
  const { scope, book, choice } = planning;
  const selected = [...book.prior.values()].filter(({ address }) => choice.has(address));
  for (const instance of selected) if (instance.address.block.mode !== "managed") dropData(planning, instance);
  const managed = selected.filter(({ address }) => address.block.mode === "managed");
  const leftovers = managed.flatMap((instance) => {
    const { address, current, deposed } = instance;
    const orphan = current && !book.declared.has(address.id) ? [[undefined, current] as const] : [];
    return orphan.length + deposed.size === 0
      ? []
      : [...orphan, ...deposed].map(([key, object]) => ({ instance, key, object }));
  });
  await eachWithin(scope.run.parallelism, leftovers, ({ instance, key, object }) => {
    const { address } = instance;
    const at = scope.run.configuration.graph.resources.get(address.block.id)?.at;
    return scope.attempt(() => planLeftover(planning, instance, { address, deposed: key }, object), {
      address: address.id,
      at,
    });
  });
}
