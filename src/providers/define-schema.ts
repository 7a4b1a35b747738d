import { sortedByKey } from "../language/values/text.ts";
import { collectionType, dynamicType, objectType, type Type, withoutOptional } from "../language/values/type.ts";
import type { AttributeSchema, BlockSchema, Documented, NestedBlockSchema, Nesting } from "./schema.ts";

type ByName<T> = ReadonlyMap<string, T> | { readonly [name: string]: T };
type AttributeFlags = Partial<Pick<AttributeSchema, "required" | "optional" | "computed" | "sensitive" | "writeOnly">>;

export type AttributeDefinition = Partial<Documented> &
  AttributeFlags &
  ({ readonly type: Type } | { readonly nested: { readonly nesting: Nesting; readonly schema: BlockSchema } });

export type NestedBlockDefinition = Pick<NestedBlockSchema, "nesting" | "schema"> &
  Partial<Pick<NestedBlockSchema, "minItems" | "maxItems">>;

export type BlockDefinition = Partial<Documented> & {
  readonly attributes?: ByName<AttributeSchema>;
  readonly blocks?: ByName<NestedBlockSchema>;
};

const documented = ({
  description = "",
  markdown = false,
  deprecated = false,
  deprecation = "",
}: Partial<Documented>): Documented => ({
  description,
  markdown,
  deprecated,
  deprecation,
});

const inKeyOrder = <T>(named: ByName<T> = {}): ReadonlyMap<string, T> =>
  sortedByKey<T>(named instanceof Map ? named : Object.entries(named));

const nest = (nesting: Nesting, object: Type): Type =>
  nesting === "single" || nesting === "group" ? object : collectionType(nesting, object);

function constraintOf({ attributes }: BlockSchema): Type {
  const optional = [...attributes].filter(([, { required }]) => !required).map(([name]) => name);
  return objectType(
    Array.from(attributes, ([name, { constraint }]) => [name, constraint]),
    new Set(optional),
  );
}

export function attributeSchema(definition: AttributeDefinition): AttributeSchema {
  const { required = false, optional = false, computed = false, sensitive = false, writeOnly = false } = definition;
  const constraint =
    "nested" in definition ? nest(definition.nested.nesting, constraintOf(definition.nested.schema)) : definition.type;
  const { description, markdown, deprecated, deprecation } = documented(definition);
  return {
    description,
    markdown,
    deprecated,
    deprecation,
    type: withoutOptional(constraint),
    constraint,
    nested: "nested" in definition ? definition.nested : undefined,
    required,
    optional,
    computed,
    sensitive,
    writeOnly,
  };
}

export function nestedBlock({ nesting, schema, minItems = 0, maxItems = 0 }: NestedBlockDefinition): NestedBlockSchema {
  // Blocks that hold a dynamic type may each have another type, so they form a tuple or an object.
  const varies = schema.type.hasDynamic && (nesting === "list" || nesting === "map");
  return { type: varies ? dynamicType : nest(nesting, schema.type), nesting, schema, minItems, maxItems };
}

export function blockSchema(definition: BlockDefinition): BlockSchema {
  const attributes = inKeyOrder(definition.attributes);
  const blocks = inKeyOrder(definition.blocks);
  const own = [...attributes.values()];
  const inner = [...own.flatMap(({ nested }) => nested ?? []), ...blocks.values()].map(({ schema }) => schema);
  return {
    ...documented(definition),
    type: objectType([...attributes, ...blocks].map(([name, { type }]) => [name, type])),
    attributes,
    blocks,
    hasSensitive: own.some(({ sensitive }) => sensitive) || inner.some(({ hasSensitive }) => hasSensitive),
    hasWriteOnly: own.some(({ writeOnly }) => writeOnly) || inner.some(({ hasWriteOnly }) => hasWriteOnly),
  };
}
