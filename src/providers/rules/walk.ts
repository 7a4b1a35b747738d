import { mapParts, type Path, type PathStep, partAt, stepKey } from "../../language/values/path.ts";
import { nullValue, type Value } from "../../language/values/value.ts";
import type { AttributeSchema, BlockSchema, Nesting } from "../schema.ts";

/** Nested blocks and nested attributes hold their objects alike, so most rules treat them as one. */
export type Nested = { readonly nesting: Nesting; readonly schema: BlockSchema };

export const nestedAt = (schema: BlockSchema, name: string): Nested | undefined =>
  schema.blocks.get(name) ?? schema.attributes.get(name)?.nested;

export const holdsOne = ({ nesting }: Nested): boolean => nesting === "single" || nesting === "group";

/** Null where there is no such part. */
export const partOf = (value: Value, key: string | number): Value => partAt(value, key) ?? nullValue();

export function partsOf(value: Value): (readonly [PathStep, Value])[] {
  if (value.kind === "sequence") return value.items.map((item, key) => [{ key }, item]);
  return value.kind === "mapping" ? Array.from(value.entries, ([key, part]) => [{ key }, part]) : [];
}

export const mapFields = (object: Value, change: (field: Value, name: string) => Value): Value =>
  mapParts(object, (field, step) => change(field, String(stepKey(step))));

export const mapObjects = (nested: Nested, value: Value, change: (object: Value) => Value): Value =>
  holdsOne(nested) ? change(value) : mapParts(value, change);

/** Replaces attributes at any depth. Where `change` gives undefined, the attribute's own attributes are visited. */
export function mapAttributes(
  schema: BlockSchema,
  object: Value,
  change: (attribute: AttributeSchema, value: Value) => Value | undefined,
): Value {
  return mapFields(object, (field, name) => {
    const attribute = schema.attributes.get(name);
    const nested = nestedAt(schema, name);
    const changed = attribute && change(attribute, field);
    if (changed || !nested) return changed ?? field;
    return mapObjects(nested, field, (inner) => mapAttributes(nested.schema, inner, change));
  });
}

/** The outermost attributes that match. An element of a set has no path, so the set stands for what is in it. */
export function findAttributes(
  schema: BlockSchema,
  object: Value,
  matches: (attribute: AttributeSchema, value: Value) => boolean,
): Path[] {
  if (object.kind !== "mapping") return [];
  const paths: Path[] = [];
  object.entries.forEach((field, name) => {
    const attribute = schema.attributes.get(name);
    const nested = nestedAt(schema, name);
    if (attribute && matches(attribute, field)) paths.push([{ attribute: name }]);
    else if (nested) {
      const within = (inner: Value): Path[] => findAttributes(nested.schema, inner, matches);
      const found = holdsOne(nested)
        ? within(field)
        : partsOf(field).flatMap(([step, inner]) => within(inner).map((path) => [step, ...path]));
      if (nested.nesting === "set" && found.length > 0) paths.push([{ attribute: name }]);
      else for (const path of found) paths.push([{ attribute: name }, ...path]);
    }
  });
  return paths;
}
