import { Failure } from "../../base/diagnostic.ts";
import type { ProviderSource } from "../../language/addresses/provider.ts";
import { valueFromStoredJson } from "../../language/values/json-codec.ts";
import { formatPath, markPaths } from "../../language/values/path.ts";
import {
  COPIED,
  nullValue,
  type Revealed,
  reveal,
  stringValue,
  type Value,
  withMarks,
} from "../../language/values/value.ts";
import type { StoredObject } from "../../state/state.ts";
import { untypedValue } from "../../state/untyped.ts";
import type { ProviderReply, StoredAttributes } from "../provider.ts";
import { normalizeLegacy, withoutWriteOnly, writeOnlyPaths } from "../rules/objects.ts";
import { withoutRetiredAttributes } from "../rules/retired-attributes.ts";
import { checkReply, type DiagnosticContext, errorAtBlock, providerFault, withSecrets } from "./problems.ts";
import type { ResourceClient } from "./resource-client.ts";
import { absent, type LiveObject, marked, markedAsStored, markedLike, remote, withValue } from "./stored.ts";

/** Checks that an object can be stored: it must be wholly known, and hold no write-only value. */
function requireStorable({ schema, diagnosticContext }: ResourceClient, value: Value, identity?: Value): void {
  const violations = writeOnlyPaths(schema.block, value).map(
    (path) => `${formatPath(path)} is write-only, but has a value`,
  );
  if (identity?.whollyKnown === false) violations.unshift("Its identity has unknown values");
  if (!value.whollyKnown) violations.unshift("The object has unknown values");
  if (violations.length > 0)
    throw new Failure([providerFault("provider-produced-invalid-object", violations, diagnosticContext)]);
}

/** Like `checkReply`. The stored object is parsed for secrets only if the reply has problems to redact. */
const checkReplyAboutStored = <Answer extends ProviderReply>(
  reply: Answer,
  diagnosticContext: DiagnosticContext,
  stored: StoredObject,
): Answer =>
  reply.problems.length > 0 ? checkReply(reply, withSecrets(diagnosticContext, untypedValue(stored))) : reply;

const attributesOf = ({ schemaVersion, isFlat }: StoredObject, json: string): StoredAttributes => ({
  version: schemaVersion,
  json,
  isFlat,
});

async function upgradeIdentity(
  client: ResourceClient,
  identity: NonNullable<StoredObject["identity"]>,
): Promise<Revealed | undefined> {
  const { provider, type, schema, diagnosticContext } = client;
  if (!schema.identity) return undefined;
  if (identity.version !== schema.identity.version)
    return checkReply(await provider.upgradeIdentity(type, identity), diagnosticContext).value;
  return valueFromStoredJson(identity.json, schema.identity.block.type);
}

/** A stored object under the provider's present schema. The provider is asked even when the version is current. */
export async function upgradeObject(client: ResourceClient, stored: StoredObject): Promise<LiveObject> {
  const { provider, type, schema, diagnosticContext } = client;
  if (
    stored.schemaVersion > schema.version ||
    (stored.identity?.version ?? 0) > (schema.identity?.version ?? Infinity)
  ) {
    const detail = `A newer version of its provider wrote ${diagnosticContext.address}. Upgrade the provider to work with it.`;
    throw new Failure([errorAtBlock("resource-instance-managed-by-newer-provider-version", detail, diagnosticContext)]);
  }
  const isCurrent = stored.schemaVersion === schema.version && !stored.isFlat;
  const json = isCurrent ? withoutRetiredAttributes(stored.attributes, schema.block.type) : stored.attributes;
  const reply = await provider.upgrade(type, attributesOf(stored, json));
  const value = withoutWriteOnly(schema.block, checkReplyAboutStored(reply, diagnosticContext, stored).value);
  requireStorable(client, value);
  const identity = stored.identity && (await upgradeIdentity(client, stored.identity));
  return { value: markedAsStored(schema.block, value, stored), private: stored.private, identity };
}

/** A stored object of another resource type, as this one. */
export async function moveObject(
  client: ResourceClient,
  stored: StoredObject,
  from: { readonly provider: ProviderSource; readonly type: string },
): Promise<LiveObject> {
  const { provider, type, schema, diagnosticContext } = client;
  const attributes = attributesOf(stored, stored.attributes);
  const reply = await provider.move({ from, type, attributes, private: stored.private, identity: stored.identity });
  const { object } = checkReplyAboutStored(reply, diagnosticContext, stored);
  if (object.value.kind === "null") {
    throw new Failure([
      providerFault("provider-produced-invalid-object", ["The moved object is null"], diagnosticContext),
    ]);
  }
  requireStorable(client, object.value, object.identity);
  // The new type may keep a secret under another name.
  const moved = marked(schema.block, object.value, stored.sensitive);
  return withValue(object, markedLike(schema.block, moved, nullValue(), [untypedValue(stored)]));
}

/** The object as it is now. Its value is null if it is gone. */
export async function refreshObject(client: ResourceClient, prior: LiveObject): Promise<LiveObject> {
  const { provider, type, schema, meta, diagnosticContext } = client;
  const { object } = checkReply(
    await provider.read(type, remote(prior), meta),
    withSecrets(diagnosticContext, prior.value),
  );
  if (object.value.kind === "null") return absent(schema);
  requireStorable(client, object.value, object.identity);
  return withValue(object, markedLike(schema.block, normalizeLegacy(schema.block, object.value), prior.value));
}

export type ImportKey = { readonly id: string; readonly isSecret?: true } | { readonly identity: Value };

/** The provider's answer is only a stub, which has to be refreshed. */
export async function importStub(
  { provider, type, schema, diagnosticContext }: ResourceClient,
  key: ImportKey,
): Promise<LiveObject> {
  const given = "id" in key ? withMarks(stringValue(key.id), key.isSecret ? COPIED : 0) : key.identity;
  const { objects } = checkReply(
    await provider.import(type, "id" in key ? { id: key.id } : { identity: reveal(key.identity) }),
    withSecrets(diagnosticContext, given),
  );
  const [object] = objects;
  if (object && objects.length === 1 && object.type === type && object.value.kind !== "null") {
    return withValue(object, markedLike(schema.block, object.value, nullValue(), [given]));
  }
  const [summary, found] =
    objects.length > 1
      ? ["multiple-import-states-not-supported" as const, `${objects.length} objects`]
      : ["import-returned-no-resources" as const, `no ${type}`];
  const detail = `The provider found ${found} for this import, and ${diagnosticContext.address} needs exactly one.`;
  throw new Failure([errorAtBlock(summary, detail, diagnosticContext)]);
}

export async function readDataObject(client: ResourceClient, config: Value): Promise<Value> {
  const { provider, type, schema, meta } = client;
  const reply = await provider.readData(type, reveal(config), meta);
  const { value, secretPaths = [] } = checkReply(reply, withSecrets(client.diagnosticContext, config));
  if (value.kind === "null") {
    throw new Failure([
      providerFault("provider-produced-null-object", ["The data source is null"], client.diagnosticContext),
    ]);
  }
  requireStorable(client, value);
  return markPaths(markedLike(schema.block, value, config), secretPaths, COPIED);
}
