import { getOrCreate } from "../base/maps.ts";
import { FormatError } from "../formats/format-error.ts";
import {
  type Address,
  addressOf,
  type Block,
  blockOf,
  compareKeys,
  type Key,
  resourceId,
} from "../language/addresses/address.ts";
import { blockSet } from "../language/addresses/block-set.ts";
import { parseModuleInstance } from "../language/addresses/parse.ts";
import { formatProviderRef, type ProviderRef, parseProviderRef } from "../language/addresses/provider.ts";
import { RawJsonText, type WritableJson } from "../language/values/json.ts";
import { compareText, sortedByKey } from "../language/values/text.ts";
import { type Fields, unknownMembers } from "./fields.ts";
import { copiesJson, keyOf, pathsJson, readCopies, readPaths } from "./paths-json.ts";
import { noObjects, type StoredInstance, type StoredObject } from "./state.ts";

// The "resources" of a state file. The journal spells instances the same way.

function memoized<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => getOrCreate(known, text, () => compute(text));
}

/** Most objects repeat another's module and provider, so each distinct text is parsed once. */
const makeParsers = () => ({
  module: memoized(parseModuleInstance),
  provider: memoized(parseProviderRef),
  /** The instances of a module share their blocks, whose ids are looked up many times. */
  blocks: new Map<string, Block>(),
});

type Parsers = ReturnType<typeof makeParsers>;

function readObject(fields: Fields, { id }: Address): StoredObject {
  const nested = fields.raw("attributes");
  const flat = fields.raw("attributes_flat");
  const attributes = nested ?? flat ?? "{}";
  if (!attributes.startsWith("{")) throw new FormatError(`the attributes of ${id} are not an object`);
  const identity = fields.raw("identity");
  const version = fields.count("identity_schema_version", 0);
  const base64 = fields.text("private", "");
  if (base64 && !/^[A-Za-z0-9+/]*={0,2}$/.test(base64))
    throw new FormatError(`the private data of ${id} is not base64`);
  return {
    attributes,
    isFlat: (nested === undefined && flat !== undefined) || undefined,
    schemaVersion: fields.count("schema_version", 0),
    identity: identity === undefined ? undefined : { version, json: identity },
    private: base64 ? Buffer.from(base64, "base64") : undefined,
    tainted: fields.oneOf("status", ["", "tainted"], "") === "tainted",
    sensitive: readPaths(fields, "sensitive_attributes"),
    copies: readCopies(fields),
    dependencies: blockSet(fields.texts("dependencies")),
    createBeforeDestroy: fields.flag("create_before_destroy"),
    skipDestroy: fields.flag("skip_destroy") || undefined,
    unknownFields: fields.rest(),
  };
}

function readResource(resource: Fields, into: Map<string, StoredInstance>, parsers: Parsers): void {
  const module = parsers.module(resource.text("module", ""));
  const mode = resource.oneOf("mode", ["managed", "data"]);
  const named = blockOf(module.path, mode, resource.text("type"), resource.text("name"));
  const block = getOrCreate(parsers.blocks, named.id, () => named);
  const sharedProvider = resource.text("provider", "");
  // Old releases wrote this, and the keys say the same.
  resource.take("each");
  const objects = resource.objects("instances");
  const unknownFields = resource.rest();

  for (const fields of objects) {
    const key = keyOf(fields.take("index_key"));
    if (key === undefined) throw new FormatError(`an "index_key" of ${block.id} is neither a string nor an index`);
    const address = addressOf(block, module, key);
    const provider = parsers.provider(fields.text("provider", sharedProvider));
    const deposedKey = fields.text("deposed", "");
    // A provider that failed may have left a null, which Terraform takes to mean that there is no object.
    if (fields.isNull("attributes") && !fields.has("attributes_flat")) continue;
    const object = readObject(fields, address);
    const { current, deposed } = into.get(address.id) ?? noObjects;
    if (deposedKey ? deposed.has(deposedKey) : current) throw new FormatError(`${address.id} is listed twice`);
    into.set(address.id, {
      address,
      provider,
      current: deposedKey ? current : object,
      deposed: deposedKey ? new Map([...deposed, [deposedKey, object]]) : deposed,
      unknownFields,
    });
  }
}

export function readResources(resources: Iterable<Fields>): Map<string, StoredInstance> {
  const instances = new Map<string, StoredInstance>();
  const parsers = makeParsers();
  for (const resource of resources) readResource(resource, instances, parsers);
  return instances;
}

const objectJson = (
  key: Key,
  deposed: string | undefined,
  provider: string | undefined,
  object: StoredObject,
): WritableJson => ({
  index_key: key ?? undefined,
  status: object.tainted ? "tainted" : undefined,
  deposed,
  provider,
  schema_version: object.schemaVersion,
  attributes: object.isFlat ? undefined : new RawJsonText(object.attributes),
  attributes_flat: object.isFlat ? new RawJsonText(object.attributes) : undefined,
  sensitive_attributes: pathsJson(object.sensitive),
  identity_schema_version: object.identity?.version ?? 0,
  identity: object.identity && new RawJsonText(object.identity.json),
  private: object.private?.length ? Buffer.from(object.private).toString("base64") : undefined,
  dependencies: object.dependencies.ids.length > 0 ? object.dependencies.ids : undefined,
  create_before_destroy: object.createBeforeDestroy || undefined,
  skip_destroy: object.skipDestroy,
  ...(object.copies && copiesJson(object.copies)),
  ...unknownMembers(object.unknownFields),
});

type Resource = { readonly instances: StoredInstance[]; latest: StoredInstance };

const isKeyed = ({ key }: ProviderRef): boolean => (key ?? null) !== null;

/** The format has one provider for a resource, so the instance that was stored last decides. */
function resourceJson({ instances, latest }: Resource): WritableJson {
  const { block, module } = latest.address;
  // OpenTofu's form for instances of a provider block that has for_each.
  const perInstance = instances.some(({ provider }) => isKeyed(provider));
  const objects: WritableJson[] = [];
  for (const { address, provider, current, deposed } of instances.sort((a, b) =>
    compareKeys(a.address.key, b.address.key),
  )) {
    const own = perInstance ? formatProviderRef(provider) : undefined;
    if (current) objects.push(objectJson(address.key, undefined, own, current));
    if (deposed.size === 0) continue;
    for (const [key, object] of sortedByKey(deposed)) objects.push(objectJson(address.key, key, own, object));
  }
  return {
    module: module.id || undefined,
    mode: block.mode,
    type: block.type,
    name: block.name,
    provider: perInstance ? undefined : formatProviderRef(latest.provider),
    instances: objects,
    ...unknownMembers(instances.find(({ unknownFields }) => unknownFields)?.unknownFields),
  };
}

/** A state file orders modules by their text, so `module.a[10]` comes before `module.a[2]`. */
const compareResources = ({ latest: { address: a } }: Resource, { latest: { address: b } }: Resource): number =>
  compareText(a.module.id, b.module.id) ||
  compareText(a.block.mode, b.block.mode) ||
  compareText(a.block.type, b.block.type) ||
  compareText(a.block.name, b.block.name);

export function resourcesJson(instances: Iterable<StoredInstance>): WritableJson[] {
  const resources = new Map<string, Resource>();
  for (const instance of instances) {
    const id = resourceId(instance.address.block, instance.address.module);
    const resource = resources.get(id) ?? { instances: [], latest: instance };
    resource.instances.push(instance);
    resource.latest = instance;
    resources.set(id, resource);
  }
  return [...resources.values()].sort(compareResources).map(resourceJson);
}
