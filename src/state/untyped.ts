import { isJsonObject, type Json, parseJson } from "../values/json.ts";
import { impliedType, valueFromJson } from "../values/json-codec.ts";
import { markPaths } from "../values/path.ts";
import { SENSITIVE, type Value } from "../values/value.ts";
import type { StoredObject } from "./state.ts";

/** An attribute of no fixed type is stored beside its type, and sensitive paths do not count that step. */
const unwrapped = (json: Json): Json =>
  isJsonObject(json) && json.size === 2 && json.has("type") ? (json.get("value") ?? json) : json;

/** An object as far as it can be read without its provider: lists and sets are tuples, and maps are objects. */
export function untypedValue({ attributes, sensitive }: StoredObject): Value {
  const stored = parseJson(attributes);
  const json = isJsonObject(stored) ? new Map(Array.from(stored, ([name, part]) => [name, unwrapped(part)])) : stored;
  return markPaths(valueFromJson(json, impliedType(json)), sensitive, SENSITIVE);
}
