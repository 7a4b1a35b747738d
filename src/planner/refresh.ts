import type { ProviderRef } from "../addresses/provider.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Progress } from "../plan/progress.ts";
import type { Channel } from "../providers/lifecycle/channel.ts";
import { type ImportKey, importStub, moveObject, refreshObject, upgradeObject } from "../providers/lifecycle/read.ts";
import { encodeStored, type LiveObject, type Standing } from "../providers/lifecycle/stored.ts";
import type { StoredObject } from "../state/state.ts";
import { identical } from "../values/equality.ts";
import type { Slot } from "./book.ts";
import type { Planning } from "./planning.ts";

/** One object that is being planned, and the way to its provider. */
export type Subject = Slot & { readonly ref: ProviderRef; readonly channel: Channel };

function upgrade(
  { book, scope }: Planning,
  { address, ref, channel }: Subject,
  stored: StoredObject,
): Promise<LiveObject> {
  const origin = book.origins.get(address.id);
  const provider = book.stored.get(address.id)?.provider.source ?? ref.source;
  if (!origin || origin.block.type === address.block.type) return upgradeObject(channel, stored);
  if (scope.run.providers.provider(ref.source).movesState)
    return moveObject(channel, stored, { provider, type: origin.block.type });
  const detail = `The provider cannot turn ${origin.id} into ${address.id}. Remove the object and import it instead.`;
  throw failure("Unsupported `moved` across resource types", detail);
}

export function keep({ book }: Planning, subject: Subject, object: LiveObject, standing: Standing): void {
  const stored = object.value.kind === "null" ? undefined : encodeStored(object, subject.channel.schema, standing);
  book.store(subject, subject.ref, stored);
}

/** Upgrades and refreshes a stored object, and notes how it has drifted. Its value is null if it is gone. */
export async function refreshStored(
  planning: Planning,
  subject: Subject,
  stored: StoredObject,
  reads = planning.request.refresh,
): Promise<LiveObject> {
  const { book, progress } = planning;
  const { address, deposed, ref, channel } = subject;
  const before = await upgrade(planning, subject, stored);
  const tracked = { address, deposed, value: before.value };
  const after = reads ? await progress.track(tracked, "refresh", () => refreshObject(channel, before)) : before;
  if (deposed !== undefined) return after;

  const movedFrom = book.origins.get(address.id);
  const action = after.value.kind === "null" ? "delete" : identical(before.value, after.value) ? "no-op" : "update";
  if (action === "delete") book.vanished.set(address.id, before.value);
  if (action !== "no-op" || movedFrom) {
    book.addDrift({ address, movedFrom, provider: ref, action, before: before.value, after: after.value });
  }
  return after;
}

/** The key comes back as the provider completed it. */
export async function importObject(
  progress: Progress,
  { address, channel }: Subject,
  key: ImportKey,
): Promise<{ object: LiveObject; key: ImportKey }> {
  const label = "id" in key ? { name: "id", value: key.id } : undefined;
  const stub = await progress.track({ address, label }, "import", () => importStub(channel, key));
  const object = await progress.track({ address, value: stub.value }, "refresh", () => refreshObject(channel, stub));
  if (object.value.kind !== "null")
    return { object, key: "id" in key ? key : { identity: object.identity ?? key.identity } };
  throw failure(
    "Cannot import non-existent remote object",
    `The provider found no object for ${address.id}. Check the ${"id" in key ? "id" : "identity"}, and the provider's region or endpoint.`,
  );
}
