import type { ProviderSource } from "../../addresses/provider.ts";
import { Failure } from "../../diagnostics/diagnostic.ts";
import type { StoredObject } from "../../state/state.ts";
import { valueFromStoredJson } from "../../values/json-codec.ts";
import { formatPath } from "../../values/path.ts";
import { type Revealed, reveal, type Value } from "../../values/value.ts";
import { normalizeLegacy, withoutWriteOnly, writeOnlyPaths } from "../rules/objects.ts";
import type { Channel } from "./channel.ts";
import { accept, blamed, providerFault, withSecrets } from "./problems.ts";
import { absent, type LiveObject, marked, markedLike, remote, withValue } from "./stored.ts";

/** An object that exists is wholly known, and holds no write-only value. */
function requireSettled({ schema, blame }: Channel, value: Value, identity?: Value): void {
  const violations = [
    ...(value.whollyKnown ? [] : ["The object has unknown values"]),
    ...(identity?.whollyKnown === false ? ["Its identity has unknown values"] : []),
    ...writeOnlyPaths(schema.block, value).map((path) => `${formatPath(path)} is write-only, but has a value`),
  ];
  if (violations.length > 0) throw new Failure([providerFault("Provider produced invalid object", violations, blame)]);
}

async function upgradeIdentity(channel: Channel, { identity }: StoredObject): Promise<Revealed | undefined> {
  const { provider, type, schema, blame } = channel;
  if (!identity || !schema.identity) return undefined;
  if (identity.version !== schema.identity.version)
    return accept(await provider.upgradeIdentity(type, identity), blame).value;
  return valueFromStoredJson(identity.json, schema.identity.block.type);
}

/** A stored object under the provider's present schema. The provider is asked even when the version is current. */
export async function upgradeObject(channel: Channel, stored: StoredObject): Promise<LiveObject> {
  const { provider, type, schema, blame } = channel;
  if (
    stored.schemaVersion > schema.version ||
    (stored.identity?.version ?? 0) > (schema.identity?.version ?? Infinity)
  ) {
    const detail = `A newer version of its provider wrote ${blame.address}. Upgrade the provider to work with it.`;
    throw new Failure([blamed("Resource instance managed by newer provider version", detail, blame)]);
  }
  const reply = await provider.upgrade(type, { version: stored.schemaVersion, json: stored.attributes });
  const value = withoutWriteOnly(schema.block, accept(reply, blame).value);
  requireSettled(channel, value);
  const identity = await upgradeIdentity(channel, stored);
  return { value: marked(schema.block, value, stored.sensitive), private: stored.private, identity };
}

/** A stored object of another resource type, as this one. */
export async function moveObject(
  channel: Channel,
  stored: StoredObject,
  from: { readonly provider: ProviderSource; readonly type: string },
): Promise<LiveObject> {
  const { provider, type, schema, blame } = channel;
  const attributes = { version: stored.schemaVersion, json: stored.attributes };
  const reply = await provider.move({ from, type, attributes, private: stored.private, identity: stored.identity });
  const { object } = accept(reply, blame);
  if (object.value.kind === "null") {
    throw new Failure([providerFault("Provider produced invalid object", ["The moved object is null"], blame)]);
  }
  requireSettled(channel, object.value, object.identity);
  return withValue(object, marked(schema.block, object.value, stored.sensitive));
}

/** The object as it is now. Its value is null if it is gone. */
export async function refreshObject(channel: Channel, prior: LiveObject): Promise<LiveObject> {
  const { provider, type, schema, meta, blame } = channel;
  const { object } = accept(await provider.read(type, remote(prior), meta), withSecrets(blame, prior.value));
  if (object.value.kind === "null") return absent(schema);
  requireSettled(channel, object.value, object.identity);
  return withValue(object, markedLike(schema.block, normalizeLegacy(schema.block, object.value), prior.value));
}

export type ImportKey = { readonly id: string } | { readonly identity: Value };

/** The provider's answer is only a stub, which has to be refreshed. */
export async function importStub({ provider, type, schema, blame }: Channel, key: ImportKey): Promise<LiveObject> {
  const { objects } = accept(
    await provider.import(type, "id" in key ? key : { identity: reveal(key.identity) }),
    blame,
  );
  const [object] = objects;
  if (object && objects.length === 1 && object.type === type && object.value.kind !== "null") {
    return withValue(object, marked(schema.block, object.value));
  }
  const [summary, found] =
    objects.length > 1
      ? ["Multiple import states not supported", `${objects.length} objects`]
      : ["Import returned no resources", `no ${type}`];
  const detail = `The provider found ${found} for this import, and ${blame.address} needs exactly one.`;
  throw new Failure([blamed(summary, detail, blame)]);
}

export async function readDataObject(channel: Channel, config: Value): Promise<Value> {
  const { provider, type, schema, meta } = channel;
  const { value } = accept(await provider.readData(type, reveal(config), meta), withSecrets(channel.blame, config));
  if (value.kind === "null") {
    throw new Failure([providerFault("Provider produced null object", ["The data source is null"], channel.blame)]);
  }
  requireSettled(channel, value);
  return markedLike(schema.block, value, config);
}
