import { getOrCreate } from "../../base/maps.ts";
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
import { isJsonArray, isJsonObject, type Json, JsonNumber, parseJson, quoted, writeJson } from "./json.ts";
import { type PlainJson, parseUnordered } from "./json-plain.ts";
import { formatNumber, isInfinite, parseNumber } from "./number.ts";
import { compareText, normalizeText } from "./text.ts";
import {
  boolType,
  collectionType,
  dynamicType,
  numberType,
  objectType,
  stringType,
  type Type,
  tupleType,
  withoutOptional,
} from "./type.ts";
import { boolValue, nullValue, numberValue, type Revealed, reveal, stringValue, type Value } from "./value.ts";

export function typeToJson(type: Type): Json {
  switch (type.kind) {
    case "list":
    case "set":
    case "map":
      return [type.kind, typeToJson(type.element)];
    case "tuple":
      return [type.kind, type.elements.map(typeToJson)];
    case "object": {
      const attributes = new Map(Array.from(type.attributes, ([name, part]) => [name, typeToJson(part)]));
      if (type.optional.size === 0) return [type.kind, attributes];
      return [type.kind, attributes, [...type.optional].sort(compareText)];
    }
    default:
      return type.kind;
  }
}

type Decodable = Json | PlainJson;
type Members = Readonly<Record<string, Decodable>>;

const isList = (json: Decodable): json is readonly Json[] | readonly PlainJson[] => Array.isArray(json);

function membersOf(json: Decodable): Members | undefined {
  if (json instanceof Map) return Object.fromEntries(json);
  return typeof json !== "object" || !json || isList(json) || json instanceof JsonNumber
    ? undefined
    : (json as Members);
}

const NAMED_TYPES = new Map<Decodable, Type>([stringType, numberType, boolType, dynamicType].map((t) => [t.kind, t]));

/** Throws a `CodecError` for anything that is not a type. */
export function typeFromJson(json: Decodable): Type {
  const named = NAMED_TYPES.get(json);
  if (named) return named;
  const [kind, inner = null, optional = []] = isList(json) ? json : [];
  if (kind === "list" || kind === "set" || kind === "map") return collectionType(kind, typeFromJson(inner));
  if (kind === "tuple" && isList(inner)) return tupleType(inner.map(typeFromJson));
  const attributes = membersOf(inner);
  if (kind === "object" && attributes && isList(optional)) {
    return objectType(
      Object.entries(attributes).map(([name, part]) => [normalizeText(name), typeFromJson(part)]),
      new Set(optional.filter((name) => typeof name === "string")),
    );
  }
  throw new CodecError("the type is not valid");
}

/** The type that JSON suggests with no schema: objects, tuples and primitives. */
export function impliedType(json: Json): Type {
  if (json === null) return dynamicType;
  if (typeof json === "string") return stringType;
  if (typeof json === "boolean") return boolType;
  if (isJsonArray(json)) return tupleType(json.map(impliedType));
  if (!isJsonObject(json)) return numberType;
  return objectType(Array.from(json, ([name, part]) => [normalizeText(name), impliedType(part)]));
}

/** Where `type` is dynamic, the value's own type is written beside it. An unknown or an infinity is a `CodecError`. */
export const valueToJson = (value: Revealed, type: Type): Json => encode(conforming(value, type), type);

function encode(value: Value, type: Type): Json {
  if (type.kind === "dynamic" && value.type.kind !== "dynamic") {
    return new Map([
      ["value", encode(value, value.type)],
      ["type", typeToJson(value.type)],
    ]);
  }
  switch (value.kind) {
    case "unknown":
      throw new CodecError("the value is not known yet");
    case "null":
      return null;
    case "string":
    case "bool":
      return value.value;
    case "number":
      if (isInfinite(value.value)) throw new CodecError("JSON cannot hold an infinity");
      return typeof value.value === "number" && value.value !== 0 ? value.value : numberJson(formatNumber(value.value));
    case "sequence":
      return value.items.map((item, key) => {
        try {
          return encode(item, typeOfItem(type, key));
        } catch (caught) {
          throw inside({ key }, caught);
        }
      });
    case "mapping": {
      const object = new Map<string, Json>();
      for (const [key, item] of value.entries) {
        try {
          object.set(key, encode(item, typeOfEntry(type, key)));
        } catch (caught) {
          throw inside(stepInto(type, key), caught);
        }
      }
      return object;
    }
  }
}

const typeTexts = new Map<Type, string>();

export const typeToJsonText = (type: Type): string => getOrCreate(typeTexts, type, () => writeJson(typeToJson(type)));

/** What `writeJson` makes of `valueToJson`, without building the tree, since every stored object needs it. */
export function valueToJsonText(value: Revealed, type: Type): string {
  try {
    return textOf(conforming(value, type), type);
  } catch {
    // This says where the flaw is.
    return writeJson(valueToJson(value, type));
  }
}

function textOf(value: Value, type: Type): string {
  if (type.kind === "dynamic" && value.type.kind !== "dynamic")
    return `{"value":${textOf(value, value.type)},"type":${typeToJsonText(value.type)}}`;
  if (value.kind === "null") return "null";
  if (value.kind === "string") return quoted(value.value);
  if (value.kind === "sequence") return itemsText(value.items, type);
  return value.kind === "mapping" ? entriesText(value.entries, type) : writeJson(encode(value, type));
}

const itemsText = (items: readonly Value[], type: Type): string =>
  `[${items.map((item, at) => textOf(item, typeOfItem(type, at))).join()}]`;

function entriesText(entries: ReadonlyMap<string, Value>, type: Type): string {
  const members: string[] = [];
  entries.forEach((part, key) => {
    members.push(`${quoted(key)}:${textOf(part, typeOfEntry(type, key))}`);
  });
  return `{${members.join()}}`;
}

const numberJson = (text: string): Json => (text === "0" ? 0 : new JsonNumber(text));

/** Missing attributes are null, and primitives convert where they can. Any other misfit is a `CodecError`. */
export const valueFromJson = (json: Json, type: Type): Revealed => reveal(decode(json, withoutOptional(type)));

/** The same for text that has been read as JSON before, such as the attributes of a stored object. */
export const valueFromStoredJson = (text: string, type: Type): Revealed =>
  reveal(decode(parseUnordered(text) ?? parseJson(text), withoutOptional(type)));

function decode(json: Decodable, type: Type): Value {
  if (json === null) return nullValue(type);
  if (typeof json !== "object") return decodePrimitive(String(json), type);
  if (json instanceof JsonNumber) return decodePrimitive(json.text, type);
  if (isList(json)) {
    if (type.kind !== "list" && type.kind !== "set" && type.kind !== "tuple") throw typeMismatch(type);
    const items = json.map((item, key) => {
      try {
        return decode(item, typeOfItem(type, key));
      } catch (caught) {
        throw inside({ key }, caught);
      }
    });
    return assembleSequence(type, items);
  }
  const members = membersOf(json) ?? {};
  const names = Object.keys(members);
  if (type.kind === "dynamic") {
    const { value, type: ownType } = members;
    if (value === undefined || ownType === undefined || names.length > 2) throw typeMismatch(type);
    return decode(value, withoutOptional(typeFromJson(ownType)));
  }
  if (type.kind !== "map" && type.kind !== "object") throw typeMismatch(type);
  const entries = new Map<string, Value>();
  for (const written of names) {
    const key = normalizeText(written);
    try {
      entries.set(key, decode(members[written] ?? null, typeOfEntry(type, key)));
    } catch (caught) {
      throw inside(stepInto(type, key), caught);
    }
  }
  return assembleMapping(type, entries);
}

function decodePrimitive(text: string, type: Type): Value {
  if (type.kind === "string") return stringValue(text);
  if (type.kind === "bool" && (text === "true" || text === "false")) return boolValue(text === "true");
  const number = type.kind === "number" ? parseNumber(text) : undefined;
  if (number === undefined) throw typeMismatch(type);
  return numberValue(number);
}

const typeMismatch = (type: Type): CodecError =>
  new CodecError(`${type.kind === "dynamic" ? 'an object with "value" and "type"' : aType(type)} is required`);
