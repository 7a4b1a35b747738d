import { sortedByKey } from "./text.ts";

/** Types are interned, so `===` compares them. */
export type Type = { readonly id: number; readonly hasDynamic: boolean } & (
  | { readonly kind: "string" | "number" | "bool" | "dynamic" }
  | { readonly kind: "list" | "set" | "map"; readonly element: Type }
  | { readonly kind: "tuple"; readonly elements: readonly Type[] }
  | {
      readonly kind: "object";
      /** In key order. */
      readonly attributes: ReadonlyMap<string, Type>;
      /** Only a type constraint has optional attributes; the type of a value never does. */
      readonly optional: ReadonlySet<string>;
    }
);

export const stringType: Type = { id: 0, hasDynamic: false, kind: "string" };
export const numberType: Type = { id: 1, hasDynamic: false, kind: "number" };
export const boolType: Type = { id: 2, hasDynamic: false, kind: "bool" };
/** `any` in a constraint; "not yet known" as the type of a null or unknown value. */
export const dynamicType: Type = { id: 3, hasDynamic: true, kind: "dynamic" };

const interned = new Map<string, Type>();

function intern(key: string, make: (id: number) => Type): Type {
  let type = interned.get(key);
  if (!type) {
    type = make(dynamicType.id + 1 + interned.size);
    interned.set(key, type);
  }
  return type;
}

export const collectionType = (kind: "list" | "set" | "map", element: Type): Type =>
  intern(kind + element.id, (id) => ({ id, hasDynamic: element.hasDynamic, kind, element }));

export const listType = (element: Type): Type => collectionType("list", element);
export const setType = (element: Type): Type => collectionType("set", element);
export const mapType = (element: Type): Type => collectionType("map", element);

export const tupleType = (elements: readonly Type[]): Type =>
  intern(`[${elements.map((element) => element.id).join()}`, (id) => ({
    id,
    hasDynamic: elements.some((element) => element.hasDynamic),
    kind: "tuple",
    elements,
  }));

const NONE_OPTIONAL: ReadonlySet<string> = new Set();

export function objectType(
  entries: Iterable<readonly [string, Type]>,
  optional: ReadonlySet<string> = NONE_OPTIONAL,
): Type {
  const attributes = sortedByKey(entries);
  let key = "{";
  let hasDynamic = false;
  for (const [name, type] of attributes) {
    key += `${name.length}:${name}${optional.has(name) ? "?" : "="}${type.id},`;
    hasDynamic ||= type.hasDynamic;
  }
  return intern(key, (id) => ({ id, hasDynamic, kind: "object", attributes, optional }));
}

export const isPrimitive = (type: Type): boolean =>
  type.kind === "string" || type.kind === "number" || type.kind === "bool";
