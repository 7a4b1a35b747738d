import { append } from "../../base/maps.ts";
import { formatNumber } from "./number.ts";
import {
  listValue,
  type Marks,
  mappingValue,
  mapValue,
  nullValue,
  objectValue,
  setValue,
  tupleValue,
  type Value,
  withMarks,
} from "./value.ts";

/** An object's attribute, or the key of an element: a string in a map, a number in a list or tuple. */
export type PathStep = { readonly attribute: string } | { readonly key: string | number };
export type Path = readonly PathStep[];

export const stepKey = (step: PathStep): string | number => ("attribute" in step ? step.attribute : step.key);

/** Such as `.tags["Name"]`. */
export const formatPath = (path: Path): string =>
  path.map((step) => ("attribute" in step ? `.${step.attribute}` : `[${JSON.stringify(step.key)}]`)).join("");

/** The part that a key names. Attributes and map keys are interchangeable here, as they are in the language. */
export function partAt(value: Value, key: string | number): Value | undefined {
  if (value.kind === "mapping") return value.entries.get(typeof key === "number" ? formatNumber(key) : key);
  if (value.kind === "sequence" && value.type.kind !== "set" && typeof key === "number") return value.items[key];
  return undefined;
}

export function valueAt(value: Value, path: Path): Value | undefined {
  let part: Value | undefined = value;
  for (const step of path) part = part && partAt(part, stepKey(step));
  return part;
}

/** A collection or structure with each part replaced. Its kind and own marks stay; its type follows the parts. */
export function mapParts(value: Value, change: (part: Value, step: PathStep) => Value): Value {
  const { type } = value;
  if (value.kind === "sequence" && value.items.length > 0) {
    const items = value.items.map((item, key) => change(item, { key }));
    if (type.kind !== "list" && type.kind !== "set") return withMarks(tupleValue(items), value.marks);
    const element = items.find((item) => item.type.kind !== "dynamic")?.type ?? type.element;
    return withMarks((type.kind === "list" ? listValue : setValue)(element, items), value.marks);
  }
  if (value.kind === "mapping" && value.entries.size > 0) {
    const entries = new Map<string, Value>();
    let sameTypes = true;
    value.entries.forEach((part, key) => {
      const changed = change(part, type.kind === "map" ? { key } : { attribute: key });
      sameTypes &&= changed.type === part.type;
      entries.set(key, changed);
    });
    if (sameTypes) return withMarks(mappingValue(type, entries), value.marks);
    if (type.kind !== "map") return withMarks(objectValue(entries), value.marks);
    const element = [...entries.values()].find((item) => item.type.kind !== "dynamic")?.type ?? type.element;
    return withMarks(mapValue(element, entries), value.marks);
  }
  return value;
}

/** The paths of all parts that carry one of the marks, outermost first. */
export const markedPaths = (value: Value, marks: Marks): Path[] =>
  value.deepMarks & marks ? pathsToMarks(value, marks) : [];

function pathsToMarks(value: Value, marks: Marks): Path[] {
  const paths: Path[] = [];
  const visit = (part: Value, path: Path): void => {
    if (part.marks & marks) paths.push(path);
    if (part.kind === "sequence") {
      part.items.forEach((item, key) => {
        if (item.deepMarks & marks) visit(item, [...path, { key }]);
      });
    } else if (part.kind === "mapping") {
      for (const [key, item] of part.entries) {
        if (item.deepMarks & marks) visit(item, [...path, part.type.kind === "map" ? { key } : { attribute: key }]);
      }
    }
  };
  visit(value, []);
  return paths;
}

/** Marks the parts at these paths. A path that leads nowhere is passed over. */
export function markPaths(value: Value, paths: readonly Path[], marks: Marks, depth = 0): Value {
  if (paths.length === 0) return value;
  const byKey = new Map<string | number, Path[]>();
  let own: Marks = 0;
  for (const path of paths) {
    const step = path[depth];
    if (!step) own = marks;
    else append(byKey, stepKey(step), path);
  }
  if (byKey.size === 0) return withMarks(value, own);
  const marked = mapParts(value, (part, step) => markPaths(part, byKey.get(stepKey(step)) ?? [], marks, depth + 1));
  return withMarks(marked, own);
}

/** With null in place of each part that has a mark. */
export const withoutSecrets = (value: Value): Value =>
  value.marks ? nullValue(value.type) : value.deepMarks ? mapParts(value, withoutSecrets) : value;
