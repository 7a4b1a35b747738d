// The `configuration` key of a plan's JSON: the blocks as they are written, before any is evaluated.
import type { JsonRecord, JsonValue } from "./json.ts";

export type ExpressionJson = { readonly constant_value?: JsonValue; readonly references?: readonly string[] };

/** An argument is an expression. A nested block is a body, or a list or map of bodies. */
export type BodyMemberJson = ExpressionJson | BodyJson | readonly BodyJson[];
export type BodyJson = { readonly [name: string]: BodyMemberJson };

export type RepetitionJson = {
  readonly count_expression?: ExpressionJson;
  readonly for_each_expression?: ExpressionJson;
  readonly enabled_expression?: ExpressionJson;
};

export type ResourceConfigJson = RepetitionJson & {
  readonly address: string;
  readonly mode: "managed" | "data";
  readonly type: string;
  readonly name: string;
  /** A key of `provider_config`. */
  readonly provider_config_key: string;
  readonly provisioners?: readonly { readonly type: string; readonly expressions?: JsonRecord<ExpressionJson> }[];
  readonly expressions?: BodyJson;
  readonly schema_version: number;
  readonly depends_on?: readonly string[];
};

export type ActionConfigJson = RepetitionJson &
  Pick<ResourceConfigJson, "address" | "type" | "name" | "provider_config_key">;

export type OutputConfigJson = {
  readonly sensitive?: boolean;
  readonly deprecated?: string;
  readonly expression: ExpressionJson;
  readonly depends_on?: readonly string[];
  readonly description?: string;
};

export type VariableConfigJson = {
  /** This, `required` and `ephemeral` come only from `show -config` and `show -module`. */
  readonly type?: JsonValue;
  readonly required?: boolean;
  readonly ephemeral?: boolean;
  readonly default?: JsonValue;
  readonly description?: string;
  readonly sensitive?: boolean;
  readonly deprecated?: string;
};

export type ModuleCallJson = RepetitionJson & {
  readonly source: string;
  readonly expressions?: JsonRecord<ExpressionJson>;
  readonly module: ModuleConfigJson;
  readonly version_constraint?: string;
  readonly depends_on?: readonly string[];
};

export type ModuleConfigJson = {
  readonly outputs?: JsonRecord<OutputConfigJson>;
  readonly resources?: readonly ResourceConfigJson[];
  readonly module_calls?: JsonRecord<ModuleCallJson>;
  readonly variables?: JsonRecord<VariableConfigJson>;
  readonly actions?: readonly ActionConfigJson[];
};

export type ProviderConfigJson = {
  readonly name: string;
  readonly full_name: string;
  readonly alias?: string;
  readonly version_constraint?: string;
  readonly module_address?: string;
  readonly expressions?: BodyJson;
};

export type ConfigurationJson = {
  readonly provider_config?: JsonRecord<ProviderConfigJson>;
  readonly root_module: ModuleConfigJson;
};
