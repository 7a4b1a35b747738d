import { createHash } from "node:crypto";
import { failure } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/source.ts";
import { mapFields, mapObjects, nestedAt } from "../../providers/rules/walk.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import { ConversionError, convert } from "../../values/convert.ts";
import { mapParts, partAt, stepKey } from "../../values/path.ts";
import type { Type } from "../../values/type.ts";
import {
  boolValue,
  mappingValue,
  nullValue,
  numberValue,
  objectValue,
  sequenceValue,
  stringValue,
  tupleValue,
  type Value,
} from "../../values/value.ts";

/** `seed` decides the strings, so that a plan and its apply agree. `at` is where the given values are written. */
export type Filling = { readonly seed: string; readonly at: Range | undefined };

const ALPHABET = "abcdefghijklmnopqrstuvwxyz0123456789";

const stringFor = (seed: string): string =>
  Array.from(createHash("sha256").update(seed).digest().subarray(0, 8), (byte) => ALPHABET[byte % 36]).join("");

/** `given`, with whatever attributes it lacks made up. Absent, it is zero, false, empty or eight characters. */
function completed(type: Type, given: Value | undefined, seed: string): Value {
  if (type.kind === "object" && (!given || given.kind === "mapping")) {
    const part = (name: string, inner: Type): Value =>
      completed(inner, given && partAt(given, name), `${seed}.${name}`);
    return objectValue(Array.from(type.attributes, ([name, inner]) => [name, part(name, inner)]));
  }
  const isCollection = type.kind === "list" || type.kind === "set" || type.kind === "map";
  if (given) {
    if (!isCollection || (given.kind !== "sequence" && given.kind !== "mapping")) return given;
    const parts = given.kind === "sequence" ? tupleValue(given.items) : objectValue(given.entries);
    return mapParts(parts, (part, step) => completed(type.element, part, `${seed}.${stepKey(step)}`));
  }
  if (isCollection) return type.kind === "map" ? mappingValue(type, new Map()) : sequenceValue(type, []);
  if (type.kind === "tuple")
    return tupleValue(type.elements.map((one, at) => completed(one, undefined, `${seed}.${at}`)));
  if (type.kind === "string") return stringValue(stringFor(seed));
  return type.kind === "number" ? numberValue(0) : type.kind === "bool" ? boolValue(false) : nullValue(type);
}

function attributeValue(name: string, type: Type, given: Value | undefined, { seed, at }: Filling): Value {
  try {
    return convert(completed(type, given, seed), type);
  } catch (caught) {
    if (!(caught instanceof ConversionError)) throw caught;
    throw failure("Failed to compute attribute", `The value for "${name}" does not fit: ${caught.message}.`, at);
  }
}

/**
 * Fills the computed attributes that are `open`: those that are null before a read, or unknown in a plan.
 * One given object serves every nested block of its name.
 */
export function filled(
  schema: BlockSchema,
  object: Value,
  open: "null" | "unknown",
  given: Value | undefined,
  { seed, at }: Filling,
): Value {
  return mapFields(object, (field, name) => {
    const [attribute, nested] = [schema.attributes.get(name), nestedAt(schema, name)];
    const part = given && partAt(given, name);
    if (attribute?.computed && field.kind === open) {
      return attributeValue(name, attribute.type, part, { seed: `${seed}.${name}`, at });
    }
    if (!nested) return field;
    let index = 0;
    return mapObjects(nested, field, (inner) => {
      const own = part?.kind === "sequence" ? part.items[index] : part;
      return filled(nested.schema, inner, open, own, { seed: `${seed}.${name}.${index++}`, at });
    });
  });
}
