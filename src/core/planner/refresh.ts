import { failure } from "../../base/diagnostic.ts";
import type { ProviderRef } from "../../language/addresses/provider.ts";
import { identical } from "../../language/values/equality.ts";
import {
  type ImportKey,
  importStub,
  moveObject,
  refreshObject,
  upgradeObject,
} from "../../providers/lifecycle/read.ts";
import type { ResourceClient } from "../../providers/lifecycle/resource-client.ts";
import { encodeStored, type LiveObject, type ObjectMetadata } from "../../providers/lifecycle/stored.ts";
import type { StoredObject } from "../../state/state.ts";
import type { ObjectAddress } from "../plan/plan.ts";
import { importLabel, type Progress } from "../plan/progress.ts";
import type { PlanContext } from "./context.ts";
import { isMovedByName } from "./move-statements.ts";

/** One object that is being planned, and the way to its provider. */
export type ObjectHandle = ObjectAddress & {
  readonly ref: ProviderRef;
  readonly client: ResourceClient;
  /** Set if it was read before the walk came to it. */
  readonly reading?: Reading | undefined;
};

export function upgrade(
  { builder, scope }: PlanContext,
  { address, ref, client }: ObjectHandle,
  stored: StoredObject,
): Promise<LiveObject> {
  const origin = builder.origins.get(address.id);
  const provider = builder.stored.get(address.id)?.provider.source ?? ref.source;
  const changesProvider = provider.id !== ref.source.id && isMovedByName(scope.run.configuration, address.block);
  if (!origin || (origin.block.type === address.block.type && !changesProvider)) return upgradeObject(client, stored);
  if (scope.run.providers.provider(ref.source).movesState)
    return moveObject(client, stored, { provider, type: origin.block.type });
  const detail = `The provider cannot turn ${origin.id} into ${address.id}. Remove the object and import it instead.`;
  throw failure("unsupported-moved-across-resource-types", detail);
}

/** Puts an object in the prior state, or takes it out if its value is null. */
export function storeInPrior(
  { builder }: PlanContext,
  handle: ObjectHandle,
  object: LiveObject,
  metadata: ObjectMetadata,
): void {
  const stored = object.value.kind === "null" ? undefined : encodeStored(object, handle.client.schema, metadata);
  builder.store(handle, handle.ref, stored);
}

/** A stored object under the present schema, and as it is now. */
export type Reading = { readonly before: LiveObject; readonly after: LiveObject };

export async function readStored(planning: PlanContext, handle: ObjectHandle, stored: StoredObject): Promise<Reading> {
  const { address, deposed, client } = handle;
  const before = await upgrade(planning, handle, stored);
  const tracked = { address, deposed, value: before.value, result: ({ value }: LiveObject) => value };
  return { before, after: await planning.progress.track(tracked, "refresh", () => refreshObject(client, before)) };
}

/** Upgrades and refreshes a stored object, and notes how it has drifted. Its value is null if it is gone. */
export async function refreshStored(
  planning: PlanContext,
  handle: ObjectHandle,
  stored: StoredObject,
  reads = planning.request.refresh,
): Promise<LiveObject> {
  const { builder } = planning;
  const { address, deposed, ref } = handle;
  const reading = handle.reading ?? (reads ? await readStored(planning, handle, stored) : undefined);
  const before = reading?.before ?? (await upgrade(planning, handle, stored));
  const after = reading?.after ?? before;
  if (after.value.kind === "null") builder.addVanished(handle, before.value);
  if (deposed !== undefined) return after;
  if (!reads) builder.unread.set(address.id, address);

  const movedFrom = builder.origins.get(address.id);
  const action = after.value.kind === "null" ? "delete" : identical(before.value, after.value) ? "no-op" : "update";
  if (action !== "no-op" || movedFrom) {
    builder.addDrift({ address, movedFrom, provider: ref, action, before: before.value, after: after.value });
  }
  return after;
}

/** The key comes back as the provider completed it. */
export async function importObject(
  progress: Progress,
  { address, client }: ObjectHandle,
  key: ImportKey,
): Promise<{ object: LiveObject; key: ImportKey }> {
  const label = importLabel(key);
  const stub = await progress.track({ address, label }, "import", () => importStub(client, key));
  const tracked = { address, value: stub.value, result: ({ value }: LiveObject) => value };
  const object = await progress.track(tracked, "refresh", () => refreshObject(client, stub));
  if (object.value.kind !== "null")
    return { object, key: "id" in key ? key : { identity: object.identity ?? key.identity } };
  throw failure(
    "cannot-import-non-existent-remote-object",
    `The provider found no object for ${address.id}. Check the ${"id" in key ? "id" : "identity"}, and the provider's region or endpoint.`,
  );
}
