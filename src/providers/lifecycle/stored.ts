import { failure } from "../../diagnostics/diagnostic.ts";
import type { StoredObject } from "../../state/state.ts";
import { CodecError } from "../../values/codec.ts";
import { writeJson } from "../../values/json.ts";
import { valueFromStoredJson, valueToJson } from "../../values/json-codec.ts";
import { markedPaths, markPaths, type Path } from "../../values/path.ts";
import type { Type } from "../../values/type.ts";
import { nullValue, type Revealed, reveal, SENSITIVE, type Value } from "../../values/value.ts";
import type { RemoteObject } from "../provider.ts";
import { sensitivePaths, unknownsToNull } from "../rules/objects.ts";
import type { BlockSchema, ResourceSchema } from "../schema.ts";

/** An object as the engine holds it: a `RemoteObject` whose value has its marks. */
export type LiveObject = Omit<RemoteObject, "value"> & { readonly value: Value };

export const absent = ({ block }: ResourceSchema): LiveObject => ({
  value: nullValue(block.type),
  private: undefined,
  identity: undefined,
});

export const withValue = <Held extends Value>({ private: data, identity }: LiveObject, value: Held) => ({
  value,
  private: data,
  identity,
});

export const remote = (object: LiveObject): RemoteObject => withValue(object, reveal(object.value));

/** Marks what the schema calls sensitive, and these paths too. */
export const marked = (schema: BlockSchema, value: Value, paths: readonly Path[] = []): Value =>
  markPaths(value, schema.hasSensitive ? [...paths, ...sensitivePaths(schema, value)] : paths, SENSITIVE);

/** Marks never travel to a provider, so its answer takes those of what it was sent. */
export const markedLike = (schema: BlockSchema, value: Value, sent: Value): Value =>
  marked(schema, value, markedPaths(sent, SENSITIVE));

/** For an object that was stored under this schema. One from an older schema needs its provider to upgrade it. */
export function decodeStored(object: StoredObject, schema: ResourceSchema): LiveObject {
  try {
    const value = valueFromStoredJson(object.attributes, schema.block.type);
    const identity =
      object.identity && object.identity.version === schema.identity?.version
        ? valueFromStoredJson(object.identity.json, schema.identity.block.type)
        : undefined;
    return { value: marked(schema.block, value, object.sensitive), private: object.private, identity };
  } catch (caught) {
    if (!(caught instanceof CodecError)) throw caught;
    throw failure(
      "Stored object does not fit the provider's schema",
      `Another version of the provider wrote it (${caught.message}). Run "plumb apply -refresh-only" to upgrade it.`,
    );
  }
}

export const storedJson = (value: Value, type: Type): string =>
  writeJson(valueToJson(unknownsToNull(reveal(value)), type));

const isPresent = (identity: Revealed | undefined): identity is Revealed => !!identity && identity.kind !== "null";

/** What the state records of an object besides its value. */
export type Standing = Pick<StoredObject, "tainted" | "dependencies" | "createBeforeDestroy" | "unknownFields">;

export const encodeStored = (object: LiveObject, schema: ResourceSchema, standing: Standing): StoredObject => ({
  tainted: standing.tainted,
  dependencies: standing.dependencies,
  createBeforeDestroy: standing.createBeforeDestroy,
  unknownFields: standing.unknownFields,
  attributes: storedJson(object.value, schema.block.type),
  schemaVersion: schema.version,
  identity:
    schema.identity && isPresent(object.identity)
      ? { version: schema.identity.version, json: storedJson(object.identity, schema.identity.block.type) }
      : undefined,
  private: object.private?.length ? object.private : undefined,
  sensitive: markedPaths(object.value, SENSITIVE),
});
