// Encodes and decodes values as msgpack, the form in which the plugin protocol carries them. Both sides know the type
// from the schema, so the bytes hold it only where the schema allows any type:
//
//   type                    value         msgpack
//   object({id = string})   {id = "a"}    {"id": "a"}
//   set(number)             [1, 2]        [1, 2]
//   dynamic                 "a"           [the type's JSON as bytes, "a"]
//   string                  unknown       extension 0
//   string                  "web-${...}"  extension 12, holding {1: false, 2: "web-"}: not null, and its prefix
//
// A number that fits neither a 64-bit integer nor a double is written as a decimal string, so that no digit is lost.
// msgpack-wire.ts reads and writes the bytes.

import {
  assembleMapping,
  assembleSequence,
  CodecError,
  conforming,
  inside,
  stepInto,
  typeOfEntry,
  typeOfItem,
} from "./codec.ts";
import { aType } from "./describe.ts";
import { JsonError, parseJson } from "./json.ts";
import { typeFromJson, typeToJsonText } from "./json-codec.ts";
import { MAX_JSON_DEPTH } from "./json-plain.ts";
import { MsgpackReader, type MsgpackToken, MsgpackWriter } from "./msgpack-wire.ts";
import {
  exactDouble,
  formatNumber,
  fromBigInt,
  fromDouble,
  isInfinite,
  type Num,
  parseNumber,
  toBigInt,
} from "./number.ts";
import { normalizeText } from "./text.ts";
import { isCollection, numberType, type Type, withoutOptional } from "./type.ts";
import {
  type Bound,
  boolValue,
  nullValue,
  numberValue,
  type Refinement,
  type Revealed,
  reveal,
  stringValue,
  unknownValue,
  type Value,
} from "./value.ts";

const PLAIN_UNKNOWN = 0;
const REFINED_UNKNOWN = 12;
const KEYS = { isNull: 1, prefix: 2, lower: 3, upper: 4, minLength: 5, maxLength: 6 } as const;

/** A provider may refuse a long refinement. Dropping one is safe, since it only narrows an unknown. */
const MAX_REFINEMENT_BYTES = 1024;
const PREFIX_START = /^.{0,128}/su;

/** Throws a `CodecError` if the value does not fit the type. */
export function encodeMsgpack(value: Revealed, type: Type): Uint8Array {
  const writer = new MsgpackWriter();
  write(writer, conforming(value, type), type);
  return writer.finish();
}

function write(writer: MsgpackWriter, value: Value, type: Type): void {
  if (type.kind === "dynamic" && value.type.kind !== "dynamic") {
    writer.array(2);
    writer.binary(Buffer.from(typeToJsonText(value.type)));
    write(writer, value, value.type);
  } else if (value.kind === "null") writer.nil();
  else if (value.kind === "unknown") writeUnknown(writer, value.refinement, type);
  else if (value.kind === "string") writer.string(value.value);
  else if (value.kind === "bool") writer.bool(value.value);
  else if (value.kind === "number") writeNumber(writer, value.value);
  else if (value.kind === "sequence") {
    writer.array(value.items.length);
    for (const [index, item] of value.items.entries()) write(writer, item, typeOfItem(type, index));
  } else {
    writer.map(value.entries.size);
    for (const [key, item] of value.entries) {
      writer.string(key);
      write(writer, item, typeOfEntry(type, key));
    }
  }
}

function writeNumber(writer: MsgpackWriter, number: Num): void {
  if (typeof number === "number") {
    if (isInfinite(number)) writer.double(number);
    else writer.integer(number);
    return;
  }
  const whole = toBigInt(number);
  const double = whole === undefined ? exactDouble(number) : undefined;
  if (whole !== undefined && BigInt.asIntN(64, whole) === whole) writer.integer(whole);
  else if (double !== undefined) writer.double(double);
  else writer.string(formatNumber(number));
}

function writeUnknown(writer: MsgpackWriter, refinement: Refinement | undefined, type: Type): void {
  const bytes = refinement && type.kind !== "dynamic" ? encodeRefinement(refinement, type) : undefined;
  if (bytes && bytes.length > 1 && bytes.length <= MAX_REFINEMENT_BYTES) writer.extension(REFINED_UNKNOWN, bytes);
  else writer.extension(PLAIN_UNKNOWN, Uint8Array.of(0));
}

function encodeRefinement({ notNull, prefix, lower, upper, minLength, maxLength }: Refinement, type: Type): Uint8Array {
  const facts = new Map<number, boolean | string | number | Bound>();
  if (notNull) facts.set(KEYS.isNull, false);
  if (prefix && type.kind === "string") facts.set(KEYS.prefix, PREFIX_START.exec(prefix)?.[0] ?? "");
  if (lower && type.kind === "number") facts.set(KEYS.lower, lower);
  if (upper && type.kind === "number") facts.set(KEYS.upper, upper);
  if (minLength && isCollection(type)) facts.set(KEYS.minLength, minLength);
  if (maxLength !== undefined && maxLength < Infinity && isCollection(type)) facts.set(KEYS.maxLength, maxLength);
  const writer = new MsgpackWriter();
  writer.map(facts.size);
  for (const [key, fact] of facts) {
    writer.integer(key);
    if (typeof fact === "boolean") writer.bool(fact);
    else if (typeof fact === "string") writer.string(fact);
    else if (typeof fact === "number") writer.integer(fact);
    else {
      writer.array(2);
      writeNumber(writer, fact.value);
      writer.bool(fact.inclusive);
    }
  }
  return writer.finish();
}

/** Throws a `CodecError` for data that is damaged or does not fit the type. */
export function decodeMsgpack(bytes: Uint8Array, type: Type): Revealed {
  const reader = new MsgpackReader(bytes);
  const value = read(reader, withoutOptional(type), 0);
  if (!reader.done) throw new CodecError("there is data after the value");
  return reveal(value);
}

const typeMismatch = (type: Type): CodecError => new CodecError(`${aType(type)} is required`);

function read(reader: MsgpackReader, type: Type, depth: number): Value {
  if (depth > MAX_JSON_DEPTH) throw new CodecError(`nesting is deeper than ${MAX_JSON_DEPTH}`);
  const token = reader.next();
  if (token === null) return nullValue(type);
  if (typeof token !== "object") {
    if (type.kind === "string" && typeof token === "string") return stringValue(token);
    if (type.kind === "bool" && typeof token === "boolean") return boolValue(token);
    if (type.kind === "number") return numberValue(numberOf(token));
  } else if (token.kind === "extension") {
    const refined = token.code === REFINED_UNKNOWN && type.kind !== "dynamic";
    return refined ? readRefined(new MsgpackReader(token.bytes), type) : unknownValue(type);
  } else if (token.kind === "array") {
    if (type.kind === "dynamic" && token.length === 2) return read(reader, readType(reader.next()), depth + 1);
    if (type.kind === "list" || type.kind === "set" || type.kind === "tuple") {
      return readSequence(reader, token.length, type, depth + 1);
    }
  } else if (token.kind === "map" && (type.kind === "map" || type.kind === "object")) {
    return readMapping(reader, token.length, type, depth + 1);
  }
  throw typeMismatch(type);
}

function readSequence(reader: MsgpackReader, length: number, type: Type, depth: number): Value {
  const items: Value[] = [];
  try {
    while (items.length < length) items.push(read(reader, typeOfItem(type, items.length), depth));
  } catch (caught) {
    throw inside({ key: items.length }, caught);
  }
  return assembleSequence(type, items);
}

function readMapping(reader: MsgpackReader, length: number, type: Type, depth: number): Value {
  const entries = new Map<string, Value>();
  for (let left = length; left > 0; left--) {
    const written = reader.next();
    if (typeof written !== "string") throw new CodecError("a key must be a string");
    const key = normalizeText(written);
    try {
      entries.set(key, read(reader, typeOfEntry(type, key), depth));
    } catch (caught) {
      throw inside(stepInto(type, key), caught);
    }
  }
  if (type.kind === "object" && entries.size < type.attributes.size) throw new CodecError("an attribute is missing");
  return assembleMapping(type, entries);
}

function numberOf(token: MsgpackToken): Num {
  if (typeof token === "number" && !Number.isNaN(token)) return fromDouble(token);
  if (typeof token === "bigint") return fromBigInt(token);
  const parsed = typeof token === "string" ? parseNumber(token) : undefined;
  if (parsed === undefined) throw typeMismatch(numberType);
  return parsed;
}

function readType(token: MsgpackToken): Type {
  const text = typeof token === "object" && token?.kind === "binary" ? token.bytes.toString() : token;
  try {
    return withoutOptional(typeFromJson(typeof text === "string" ? parseJson(text) : null));
  } catch (caught) {
    throw caught instanceof JsonError ? new CodecError("the type is not valid") : caught;
  }
}

function readRefined(reader: MsgpackReader, type: Type): Value {
  const invalid = (): CodecError => new CodecError("the refinement of an unknown value is not valid");
  const lengthOf = (kind: "array" | "map"): number => {
    const token = reader.next();
    if (typeof token !== "object" || token?.kind !== kind) throw invalid();
    return token.length;
  };
  const bound = (): Bound => {
    if (lengthOf("array") !== 2) throw invalid();
    return { value: numberOf(reader.next()), inclusive: reader.next() === true };
  };
  const count = (): number => {
    const token = reader.next();
    if (typeof token !== "number" && typeof token !== "bigint") throw invalid();
    return Number(token);
  };
  const refinement: { -readonly [Key in keyof Refinement]: Refinement[Key] } = {};
  for (let left = lengthOf("map"); left > 0; left--) {
    const key = count();
    if (key === KEYS.isNull) {
      if (reader.next() === true) return nullValue(type);
      refinement.notNull = true;
    } else if (key === KEYS.prefix) {
      const prefix = reader.next();
      if (typeof prefix !== "string") throw invalid();
      refinement.prefix = prefix;
    } else if (key === KEYS.lower) refinement.lower = bound();
    else if (key === KEYS.upper) refinement.upper = bound();
    else if (key === KEYS.minLength) refinement.minLength = count();
    else if (key === KEYS.maxLength) refinement.maxLength = count();
    else reader.skip();
  }
  return unknownValue(type, refinement);
}
