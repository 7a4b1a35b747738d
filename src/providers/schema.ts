import type { Mode } from "../language/addresses/address.ts";
import type { ProviderParameter } from "../language/evaluation/context.ts";
import type { Type } from "../language/values/type.ts";

export type Nesting = "single" | "group" | "list" | "set" | "map";

export type Documented = {
  readonly description: string;
  readonly markdown: boolean;
  readonly deprecated: boolean;
  /** What to use instead, if the provider says. */
  readonly deprecation: string;
};

export type AttributeSchema = Documented & {
  /** The type of its value, also when it is `nested`. */
  readonly type: Type;
  /** What configuration is converted to: `type`, with the nested attributes that are not required made optional. */
  readonly constraint: Type;
  readonly nested: { readonly nesting: Nesting; readonly schema: BlockSchema } | undefined;
  readonly required: boolean;
  readonly optional: boolean;
  readonly computed: boolean;
  readonly sensitive: boolean;
  readonly writeOnly: boolean;
};

export type NestedBlockSchema = {
  /** The type of all these blocks together. It is dynamic for a list or map of blocks that hold a dynamic type. */
  readonly type: Type;
  readonly nesting: Nesting;
  readonly schema: BlockSchema;
  readonly minItems: number;
  readonly maxItems: number;
};

/** The maps are in key order. The summaries cover every depth, so that most walks can be skipped. */
export type BlockSchema = Documented & {
  readonly type: Type;
  readonly attributes: ReadonlyMap<string, AttributeSchema>;
  readonly blocks: ReadonlyMap<string, NestedBlockSchema>;
  readonly hasSensitive: boolean;
  readonly hasWriteOnly: boolean;
};

/** An identity attribute is `required` or `optional` as it is for an import. */
export type IdentitySchema = { readonly version: number; readonly block: BlockSchema };

export type ResourceSchema = {
  readonly version: number;
  readonly block: BlockSchema;
  readonly identity: IdentitySchema | undefined;
};

export type ParameterSchema = ProviderParameter & { readonly description: string };

export type FunctionSchema = {
  readonly parameters: readonly ParameterSchema[];
  readonly variadic: ParameterSchema | undefined;
  readonly returns: Type;
  readonly summary: string;
  readonly description: string;
  readonly deprecation: string;
};

/** Each schema is decoded on first use. */
export type ProviderSchemas = {
  readonly configuration: BlockSchema;
  readonly meta: BlockSchema | undefined;
  /** Set if they come from an earlier run, and the provider has not been asked. */
  readonly areRecalled?: true;
  readonly plansDestroy: boolean;
  readonly movesState: boolean;
  resource(mode: Mode, type: string): ResourceSchema | undefined;
  resourceTypes(mode: Mode): readonly string[];
  function(name: string): FunctionSchema | undefined;
  functionNames(): readonly string[];
};
