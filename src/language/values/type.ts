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
      /** The same as two lists, which are quicker to go through. */
      readonly names: readonly string[];
      readonly parts: readonly Type[];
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
  return intern(key, (id) => {
    const [names, parts] = [[...attributes.keys()], [...attributes.values()]];
    return { id, hasDynamic, kind: "object", attributes, names, parts, optional };
  });
}

export const isPrimitive = (type: Type): boolean =>
  type.kind === "string" || type.kind === "number" || type.kind === "bool";

export type TypeOf<Kind extends Type["kind"]> = Type & { readonly kind: Kind };

export const isCollection = (type: Type): type is TypeOf<"list" | "set" | "map"> =>
  type.kind === "list" || type.kind === "set" || type.kind === "map";

/** The types of the parts: one for a collection, none for a primitive. */
export function partTypes(type: Type): readonly Type[] {
  if (type.kind === "tuple") return type.elements;
  if (type.kind === "object") return type.parts;
  return isCollection(type) ? [type.element] : [];
}

const plainTypes = new Map<Type, Type>();

/** The type of the values that fit a constraint: the same, with no attribute optional. */
export function withoutOptional(type: Type): Type {
  let plain = plainTypes.get(type);
  if (plain) return plain;
  if (isCollection(type)) plain = collectionType(type.kind, withoutOptional(type.element));
  else if (type.kind === "tuple") plain = tupleType(type.elements.map(withoutOptional));
  else if (type.kind !== "object") plain = type;
  else plain = objectType(Array.from(type.attributes, ([name, part]) => [name, withoutOptional(part)]));
  plainTypes.set(type, plain);
  return plain;
}

/** Whether a type is the wanted one, where `any` in the wanted type stands for whatever is there. */
export function conformsTo(type: Type, wanted: Type): boolean {
  if (type === wanted || wanted.kind === "dynamic") return true;
  if (type.kind !== wanted.kind || !wanted.hasDynamic) return false;
  if (type.kind === "object" && wanted.kind === "object" && type.names.some((name, at) => name !== wanted.names[at]))
    return false;
  const parts = partTypes(type);
  const wantedParts = partTypes(wanted);
  return parts.length === wantedParts.length && parts.every((part, at) => conformsTo(part, wantedParts[at] ?? part));
}

export const isSequence = (type: Type): boolean => type.kind === "list" || type.kind === "set" || type.kind === "tuple";

export const isMapping = (type: Type): boolean => type.kind === "map" || type.kind === "object";
