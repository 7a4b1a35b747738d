// A provider may drop an attribute without raising its schema's version. It then has no upgrade to run, and may not be
// able to read the objects that still hold the attribute.
import { isJsonArray, isJsonObject, type Json, parseJson, writeJson } from "../../language/values/json.ts";
import type { PlainJson } from "../../language/values/json-plain.ts";
import { dynamicType, type Type } from "../../language/values/type.ts";

/** Undefined for an attribute that the type lacks. What is under a dynamic type brings its own. */
function typeOfPart(type: Type, key: string): Type | undefined {
  if (type.kind === "object") return type.attributes.get(key);
  return type.kind === "list" || type.kind === "set" || type.kind === "map" ? type.element : dynamicType;
}

function hasRetired(json: PlainJson, type: Type): boolean {
  if (typeof json !== "object" || json === null || type.kind === "dynamic") return false;
  for (const key in json) {
    const partType = typeOfPart(type, key);
    if (!partType || hasRetired((json as Record<string, PlainJson>)[key] ?? null, partType)) return true;
  }
  return false;
}

function pruned(json: Json, type: Type): Json {
  if (isJsonArray(json)) return json.map((item, at) => pruned(item, typeOfPart(type, String(at)) ?? dynamicType));
  if (!isJsonObject(json)) return json;
  const kept = new Map<string, Json>();
  for (const [key, part] of json) {
    const partType = typeOfPart(type, key);
    if (partType) kept.set(key, pruned(part, partType));
  }
  return kept;
}

/** The JSON of a stored object, less the attributes that `type` lacks. Only then does it need the slow, exact parser. */
export const withoutRetiredAttributes = (text: string, type: Type): string =>
  hasRetired(JSON.parse(text), type) ? writeJson(pruned(parseJson(text), type)) : text;
