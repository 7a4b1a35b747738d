import type { Num } from "./number.ts";
import { FULL_PRECISION, INTEGER_PRECISION } from "./number.ts";
import { orderSetItems } from "./set-order.ts";
import { normalizeText, sortedByKey } from "./text.ts";
import {
  boolType,
  dynamicType,
  listType,
  mapType,
  numberType,
  objectType,
  setType,
  stringType,
  type Type,
  tupleType,
} from "./type.ts";

/** A set of the bits below. */
export type Marks = number;
export const SENSITIVE: Marks = 1;
export const EPHEMERAL: Marks = 2;
/** Stands for an instance that a partial plan left out and that has no object yet. */
export const SKIPPED: Marks = 4;
/**
 * A secret that a provider has copied to another attribute, or a value worked out from one. It is hidden as a
 * sensitive value is, but Terraform has no such mark, so it refuses nothing and appears in no documented JSON.
 */
export const COPIED: Marks = 8;
/** What is printed as "(sensitive value)". */
export const HIDDEN: Marks = SENSITIVE | COPIED;
export const SECRET: Marks = HIDDEN | EPHEMERAL;

export type Bound = { readonly value: Num; readonly inclusive: boolean };

/** What is certain about a value that is not known yet. */
export type Refinement = {
  readonly notNull?: boolean;
  readonly prefix?: string;
  readonly lower?: Bound;
  readonly upper?: Bound;
  readonly minLength?: number;
  readonly maxLength?: number;
};

/** Values share their parts, so one that costs little to build can be too large to print or store. */
type Extent = {
  /** The parts at every depth, each counted as often as it appears. */
  readonly size: number;
  readonly depth: number;
};

/** Immutable. The summaries are set when a value is built, so that no check has to walk it. */
export type Value = {
  readonly type: Type;
  readonly marks: Marks;
  /** The marks of this value and of everything inside it. */
  readonly deepMarks: Marks;
  readonly whollyKnown: boolean;
} & (
  | { readonly kind: "null" }
  | { readonly kind: "unknown"; readonly refinement: Refinement | undefined }
  | { readonly kind: "string"; readonly value: string }
  /** `precision` is that of a plain number that has less than the full one. It shows in the fractions made from it. */
  | { readonly kind: "number"; readonly value: Num; readonly precision?: number }
  | { readonly kind: "bool"; readonly value: boolean }
  /** A list, set or tuple. A set's items are distinct, unmarked and in set order. */
  | ({ readonly kind: "sequence"; readonly items: readonly Value[] } & Extent)
  /** A map or object, in key order. */
  | ({ readonly kind: "mapping"; readonly entries: ReadonlyMap<string, Value> } & Extent)
);

export type ValueOf<Kind extends Value["kind"]> = Extract<Value, { kind: Kind }>;

/** One null for each type, by the type's id, since most attributes of most objects are null. */
const nulls: Value[] = [];

export function nullValue(type: Type = dynamicType): Value {
  const value = nulls[type.id] ?? { kind: "null", type, marks: 0, deepMarks: 0, whollyKnown: true };
  nulls[type.id] = value;
  return value;
}

export const unknownValue = (type: Type = dynamicType, refinement?: Refinement): Value => ({
  kind: "unknown",
  type,
  marks: 0,
  deepMarks: 0,
  whollyKnown: false,
  refinement,
});

export const stringValue = (text: string): Value => ({
  kind: "string",
  type: stringType,
  marks: 0,
  deepMarks: 0,
  whollyKnown: true,
  value: normalizeText(text),
});

export const numberValue = (value: Num): ValueOf<"number"> => ({
  kind: "number",
  type: numberType,
  marks: 0,
  deepMarks: 0,
  whollyKnown: true,
  value,
});

export const withPrecision = (value: Num, precision: number): ValueOf<"number"> =>
  typeof value === "number" && precision < FULL_PRECISION
    ? { kind: "number", type: numberType, marks: 0, deepMarks: 0, whollyKnown: true, value, precision }
    : numberValue(value);

/** A length or a position. As in Terraform, one divided by another has only some 20 digits. */
export const countValue = (count: number): ValueOf<"number"> => withPrecision(count, INTEGER_PRECISION);

const TRUE: Value = { kind: "bool", type: boolType, marks: 0, deepMarks: 0, whollyKnown: true, value: true };
const FALSE: Value = { ...TRUE, value: false };
export const boolValue = (value: boolean): Value => (value ? TRUE : FALSE);

function summarize(parts: Iterable<Value>): Extent & Pick<Value, "deepMarks" | "whollyKnown"> {
  let deepMarks = 0;
  let whollyKnown = true;
  let size = 0;
  let depth = 0;
  for (const part of parts) {
    deepMarks |= part.deepMarks;
    whollyKnown &&= part.whollyKnown;
    size++;
    if (part.kind !== "sequence" && part.kind !== "mapping") continue;
    size += part.size;
    depth = Math.max(depth, part.depth);
  }
  return { deepMarks, whollyKnown, size, depth: depth + 1 };
}

/** The caller vouches that the items fit the type and, for a set, are already in its form. */
export function sequenceValue(type: Type, items: readonly Value[]): Value {
  const { deepMarks, whollyKnown, size, depth } = summarize(items);
  return { kind: "sequence", type, marks: 0, deepMarks, whollyKnown, items, size, depth };
}

/** The caller vouches that the entries fit the type and are in key order. */
export function mappingValue(type: Type, entries: ReadonlyMap<string, Value>): Value {
  const { deepMarks, whollyKnown, size, depth } = summarize(entries.values());
  return { kind: "mapping", type, marks: 0, deepMarks, whollyKnown, entries, size, depth };
}

export const listValue = (element: Type, items: readonly Value[]): Value => sequenceValue(listType(element), items);

export const tupleValue = (items: readonly Value[]): Value =>
  sequenceValue(tupleType(items.map((item) => item.type)), items);

/** An element of a set has no path of its own, so its marks move to the set. */
export function setValue(element: Type, items: readonly Value[]): Value {
  const marks = items.reduce((all, item) => all | item.deepMarks, 0);
  const plain = marks ? items.map((item) => withoutMarksDeep(item)) : items;
  return withMarks(sequenceValue(setType(element), orderSetItems(plain)), marks);
}

export const mapValue = (element: Type, entries: Iterable<readonly [string, Value]>): Value =>
  mappingValue(mapType(element), sortedByKey(entries));

/** Whether these are the attributes of a type, in its order. */
export function describes(type: Type, entries: ReadonlyMap<string, Value>): boolean {
  if (type.kind !== "object" || type.attributes.size !== entries.size) return false;
  const { names, parts } = type;
  let at = 0;
  entries.forEach((part, name) => {
    if (names[at] === name && parts[at] === part.type) at++;
  });
  return at === names.length;
}

/**
 * Recent object types, by their first attribute. The instances of a block repeat a few types, and interning is slow.
 */
const recentObjectTypes = new Map<string | undefined, Type[]>();
const MOST_RECENT = 4;

export const recentTypeOf = (fields: ReadonlyMap<string, Value>): Type | undefined =>
  recentObjectTypes.get(fields.keys().next().value)?.find((type) => describes(type, fields));

/** The map may become part of the value. It is fastest if it is in key order. */
export function objectOfFields(fields: ReadonlyMap<string, Value>): Value {
  const known = recentTypeOf(fields);
  if (known) return mappingValue(known, fields);
  const sorted = sortedByKey(fields);
  const type = objectType(Array.from(sorted, ([name, item]) => [name, item.type]));
  const first = sorted.keys().next().value;
  const others = recentObjectTypes.get(first)?.filter((other) => other !== type) ?? [];
  recentObjectTypes.set(first, [type, ...others.slice(0, MOST_RECENT - 1)]);
  return mappingValue(type, sorted);
}

export const objectValue = (entries: Iterable<readonly [string, Value]>): Value => objectOfFields(new Map(entries));

export const withMarks = (value: Value, marks: Marks): Value =>
  (value.marks | marks) === value.marks
    ? value
    : { ...value, marks: value.marks | marks, deepMarks: value.deepMarks | marks };

/** Takes marks off the value itself, and leaves those on its parts. */
export function withoutMarks(value: Value, marks: Marks = ~0): Value {
  if (!(value.marks & marks)) return value;
  const kept = value.marks & ~marks;
  if (value.kind === "sequence") return withMarks(sequenceValue(value.type, value.items), kept);
  if (value.kind === "mapping") return withMarks(mappingValue(value.type, value.entries), kept);
  return { ...value, marks: kept, deepMarks: kept };
}

export const withoutMarksDeep = (value: Value, marks: Marks = ~0): Value =>
  value.deepMarks & marks ? stripped(value, marks) : value;

function stripped(value: Value, marks: Marks): Value {
  const strip = (part: Value): Value => withoutMarksDeep(part, marks);
  const kept = value.marks & ~marks;
  if (value.kind === "sequence") return withMarks(sequenceValue(value.type, value.items.map(strip)), kept);
  if (value.kind !== "mapping") return withoutMarks(value, marks);
  const entries = new Map(Array.from(value.entries, ([key, part]) => [key, strip(part)]));
  return withMarks(mappingValue(value.type, entries), kept);
}

declare const revealed: unique symbol;

/** A value without marks. Providers and codecs take only these, so that nobody drops a mark by accident. */
export type Revealed = Value & { readonly [revealed]: true };

export const reveal = (value: Value): Revealed => withoutMarksDeep(value) as Revealed;
