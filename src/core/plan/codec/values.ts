import { parseJson } from "../../../language/values/json.ts";
import { typeFromJson, typeToJsonText } from "../../../language/values/json-codec.ts";
import { type BigFloat, type Num, toDouble } from "../../../language/values/number.ts";
import type { Path, PathStep } from "../../../language/values/path.ts";
import type { Type } from "../../../language/values/type.ts";
import {
  type Bound,
  boolValue,
  COPIED,
  describes,
  EPHEMERAL,
  type Marks,
  mappingValue,
  nullValue,
  numberValue,
  type Refinement,
  SENSITIVE,
  SKIPPED,
  sequenceValue,
  stringValue,
  unknownValue,
  type Value,
  withMarks,
} from "../../../language/values/value.ts";
import {
  type Codec,
  flag,
  integer,
  itemsOf,
  list,
  malformed,
  oneOf,
  optional,
  record,
  shared,
  text,
  via,
} from "./codec.ts";

/** For text that may be long, and the same in many places. */
export const sharedText = shared(text);

const type: Codec<Type> = shared(via(text, typeToJsonText, (json) => typeFromJson(parseJson(json))));

const bigFloat = record<BigFloat>({
  mantissa: via(text, (whole: bigint) => String(whole), BigInt),
  exponent: integer,
  precision: integer,
});

/** The plain numbers that JSON cannot hold. */
const SPELLED = new Set<unknown>(["-0", "Infinity", "-Infinity"]);

const number: Codec<Num> = {
  write(value, writer) {
    if (typeof value !== "number") return bigFloat.write(value, writer);
    return Object.is(value, -0) ? "-0" : Number.isFinite(value) ? value : String(value);
  },
  read(data, reader) {
    if (Array.isArray(data)) return bigFloat.read(data, reader);
    return SPELLED.has(data) ? Number(data) : integer.read(data, reader);
  },
};

const length = optional(via(number, (count: number) => count, toDouble));

const bound = optional(record<Bound>({ value: number, inclusive: flag }));

const refinement = optional(
  record<Refinement>({
    notNull: optional(flag),
    prefix: optional(text),
    lower: bound,
    upper: bound,
    minLength: length,
    maxLength: length,
  }),
);

/** In the order of their bits in the file. */
const MARKS: readonly Marks[] = [SENSITIVE, EPHEMERAL, SKIPPED, COPIED];

function bitsOf(all: Marks): number {
  if (MARKS.reduce((rest, mark) => rest & ~mark, all))
    throw new Error("a plan holds a mark that its file has no bit for");
  return MARKS.reduce((bits, mark, at) => (all & mark ? bits | (1 << at) : bits), 0);
}

function marksOf(bits: number): Marks {
  if (bits >> MARKS.length) malformed("a known mark");
  return MARKS.reduce((all, mark, at) => (bits & (1 << at) ? all | mark : all), 0);
}

const kind = oneOf<Value["kind"]>({ null: 0, unknown: 1, string: 2, number: 3, bool: 4, sequence: 5, mapping: 6 });

/** The keys of a mapping whose type does not give them. The instances of a block often have the same ones. */
const keyList = shared(list(text), (keys) => JSON.stringify(keys));

/** A row is the kind, the marks, and what that kind needs. */
const valueRow: Codec<Value> = {
  write(one, writer) {
    const [tag, bits] = [kind.write(one.kind, writer), one.marks && bitsOf(one.marks)];
    switch (one.kind) {
      case "null":
        return [tag, bits, type.write(one.type, writer)];
      case "unknown":
        return [tag, bits, type.write(one.type, writer), refinement.write(one.refinement, writer)];
      case "string":
      case "bool":
        return [tag, bits, one.value];
      case "number":
        return [tag, bits, number.write(one.value, writer)];
      case "sequence":
        return [tag, bits, type.write(one.type, writer), values.write(one.items, writer)];
      case "mapping": {
        const keys = describes(one.type, one.entries) ? null : keyList.write([...one.entries.keys()], writer);
        return [tag, bits, type.write(one.type, writer), values.write([...one.entries.values()], writer), keys];
      }
    }
  },
  read(data, reader) {
    const [tag, bits, first, second, third] = itemsOf(data);
    const unmarked = (): Value => {
      switch (kind.read(tag, reader)) {
        case "null":
          return nullValue(type.read(first, reader));
        case "unknown":
          return unknownValue(type.read(first, reader), refinement.read(second, reader));
        case "string":
          return stringValue(text.read(first, reader));
        case "bool":
          return boolValue(flag.read(first, reader));
        case "number":
          return numberValue(number.read(first, reader));
        case "sequence":
          return sequenceValue(type.read(first, reader), values.read(second, reader));
        case "mapping": {
          const [whole, parts] = [type.read(first, reader), values.read(second, reader)];
          const keys =
            third === null && whole.kind === "object" ? [...whole.attributes.keys()] : keyList.read(third, reader);
          if (keys.length !== parts.length) malformed("a key for each part");
          return mappingValue(whole, new Map(parts.map((part, at) => [keys[at] ?? "", part])));
        }
      }
    };
    return withMarks(unmarked(), bits === 0 ? 0 : marksOf(integer.read(bits, reader)));
  },
};

/** Equal strings are written once, even if they are different values in memory. */
export const value: Codec<Value> = shared(valueRow, (one) => (one.kind === "string" && !one.marks ? one.value : one));

const values = list(value);

/** An attribute is its name, and a key is a list that holds it. */
const step: Codec<PathStep> = {
  write: (one) => ("attribute" in one ? one.attribute : [one.key]),
  read(data) {
    if (typeof data === "string") return { attribute: data };
    const [key] = itemsOf(data);
    return typeof key === "string" || typeof key === "number" ? { key } : malformed("a key");
  },
};

export const path: Codec<Path> = list(step);
