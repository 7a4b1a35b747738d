import { failure } from "../../base/diagnostic.ts";
import { CodecError } from "../../language/values/codec.ts";
import { valueFromStoredJson, valueToJsonText } from "../../language/values/json-codec.ts";
import { markedPaths, markPaths, type Path, partAt } from "../../language/values/path.ts";
import type { Type } from "../../language/values/type.ts";
import {
  COPIED,
  HIDDEN,
  nullValue,
  type Revealed,
  reveal,
  SENSITIVE,
  type Value,
} from "../../language/values/value.ts";
import { copiedPaths, guessCopies, markCopies } from "../../secrets/copies.ts";
import type { StoredObject } from "../../state/state.ts";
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

/**
 * Marks a provider's reply. Providers see no marks, so the reply takes those of the value sent, and copied secrets are
 * marked too.
 */
export function markedLike(schema: BlockSchema, value: Value, sent: Value, earlier: readonly Value[] = []): Value {
  return markCopies(marked(schema, value, markedPaths(sent, SENSITIVE)), sent, earlier, {
    isComputed(name) {
      const { computed = false, optional } = schema.attributes.get(name) ?? {};
      return computed && (!optional || partAt(sent, name)?.kind !== partAt(value, name)?.kind);
    },
    isUntyped: (name) => schema.attributes.get(name)?.type.kind === "dynamic",
  });
}

/**
 * Marks the prior value wherever the planned one holds a copied secret, since an older state may not have recorded the
 * copy.
 */
export function markedAsSuccessor(schema: BlockSchema, prior: Value, successor: Value): Value {
  if (!(successor.deepMarks & COPIED)) return prior;
  const value = markPaths(prior, copiedPaths(successor), COPIED);
  return markedLike(schema, value, value);
}

/** Gives a value the marks that the state records for its object. */
export function markedAsStored(schema: BlockSchema, value: Value, { sensitive, copies }: StoredObject): Value {
  const withSensitive = marked(schema, value, sensitive);
  return copies ? markPaths(withSensitive, copies, COPIED) : guessCopies(withSensitive);
}

/**
 * The paths of copied secrets, for the state. An object with any secret gets a list, even an empty one, so that later
 * runs need not guess.
 */
export const copiesOf = (value: Value): Path[] | undefined =>
  value.deepMarks & HIDDEN ? copiedPaths(value) : undefined;

/** For an object that was stored under this schema. One from an older schema needs its provider to upgrade it. */
export function decodeStored(object: StoredObject, schema: ResourceSchema): LiveObject {
  try {
    if (object.isFlat) throw new CodecError("its attributes are in the form of Terraform 0.11");
    const value = valueFromStoredJson(object.attributes, schema.block.type);
    const identity =
      object.identity && object.identity.version === schema.identity?.version
        ? valueFromStoredJson(object.identity.json, schema.identity.block.type)
        : undefined;
    return { value: markedAsStored(schema.block, value, object), private: object.private, identity };
  } catch (caught) {
    if (!(caught instanceof CodecError)) throw caught;
    throw failure(
      "stored-object-does-not-fit-the-provider-s-schema",
      `Another version of the provider wrote it (${caught.message}). Run "plumb apply -refresh-only" to upgrade it.`,
    );
  }
}

/** The planner stores an object, and the checker then compares the same value with what is stored. */
const storedTexts = new WeakMap<Value, { readonly type: Type; readonly text: string }>();

export function storedJson(value: Value, type: Type): string {
  const known = storedTexts.get(value);
  if (known?.type === type) return known.text;
  const text = valueToJsonText(unknownsToNull(reveal(value)), type);
  storedTexts.set(value, { type, text });
  return text;
}

const isPresent = (identity: Revealed | undefined): identity is Revealed => !!identity && identity.kind !== "null";

/** What the state records of an object besides its value. */
export type ObjectMetadata = Pick<
  StoredObject,
  "tainted" | "dependencies" | "createBeforeDestroy" | "skipDestroy" | "unknownFields"
>;

export const encodeStored = (object: LiveObject, schema: ResourceSchema, metadata: ObjectMetadata): StoredObject => ({
  tainted: metadata.tainted,
  dependencies: metadata.dependencies,
  createBeforeDestroy: metadata.createBeforeDestroy,
  skipDestroy: metadata.skipDestroy,
  unknownFields: metadata.unknownFields,
  attributes: storedJson(object.value, schema.block.type),
  schemaVersion: schema.version,
  identity:
    schema.identity && isPresent(object.identity)
      ? { version: schema.identity.version, json: storedJson(object.identity, schema.identity.block.type) }
      : undefined,
  private: object.private?.length ? object.private : undefined,
  sensitive: markedPaths(object.value, SENSITIVE),
  copies: copiesOf(object.value),
});
