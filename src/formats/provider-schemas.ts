// What `plumb providers schema -json` prints, in Terraform's format. Whatever is false, zero or empty is left out.
import type { JsonRecord, JsonValue } from "./json.ts";

type NestingJson = "single" | "group" | "list" | "set" | "map";

export type DocumentationJson = {
  readonly description?: string;
  readonly description_kind: "markdown" | "plain";
  readonly deprecated?: boolean;
  readonly deprecation_message?: string;
};

/** It has either a `type` or a `nested_type`. */
export type AttributeSchemaJson = DocumentationJson & {
  readonly type?: JsonValue;
  readonly nested_type?: { readonly attributes?: JsonRecord<AttributeSchemaJson>; readonly nesting_mode: NestingJson };
  readonly required?: boolean;
  readonly optional?: boolean;
  readonly computed?: boolean;
  readonly sensitive?: boolean;
  readonly write_only?: boolean;
};

export type BlockSchemaJson = DocumentationJson & {
  readonly attributes?: JsonRecord<AttributeSchemaJson>;
  readonly block_types?: JsonRecord<{
    readonly nesting_mode: NestingJson;
    readonly block: BlockSchemaJson;
    readonly min_items?: number;
    readonly max_items?: number;
  }>;
};

export type ResourceSchemaJson = { readonly version: number; readonly block: BlockSchemaJson };

export type IdentitySchemaJson = {
  readonly version: number;
  readonly attributes?: JsonRecord<{
    readonly type: JsonValue;
    readonly description?: string;
    readonly required_for_import?: boolean;
    readonly optional_for_import?: boolean;
  }>;
};

export type ParameterJson = {
  readonly name: string;
  readonly description?: string;
  readonly is_nullable?: boolean;
  readonly type: JsonValue;
};

export type FunctionJson = {
  readonly description?: string;
  readonly summary?: string;
  readonly deprecation_message?: string;
  readonly return_type: JsonValue;
  readonly parameters?: readonly ParameterJson[];
  readonly variadic_parameter?: ParameterJson;
};

export type ProviderJson = {
  readonly provider: ResourceSchemaJson;
  readonly resource_schemas?: JsonRecord<ResourceSchemaJson>;
  readonly data_source_schemas?: JsonRecord<ResourceSchemaJson>;
  readonly ephemeral_resource_schemas?: JsonRecord<ResourceSchemaJson>;
  readonly list_resource_schemas?: JsonRecord<ResourceSchemaJson>;
  readonly functions?: JsonRecord<FunctionJson>;
  readonly resource_identity_schemas?: JsonRecord<IdentitySchemaJson>;
  readonly action_schemas?: JsonRecord<{ readonly block: BlockSchemaJson }>;
};

export type ProviderSchemasJson = {
  readonly format_version: string;
  /** By the provider's full address. */
  readonly provider_schemas?: JsonRecord<ProviderJson>;
};
