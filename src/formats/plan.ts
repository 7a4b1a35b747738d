import type { JsonRecord, JsonValue } from "./json.ts";
import type { ConfigurationJson } from "./plan-configuration.ts";
import type { PlanExtensionJson } from "./plan-extension.ts";
import type { CheckJson, ResourceNameJson, StateJson, ValuesJson } from "./state.ts";

export type ActionJson = "no-op" | "create" | "read" | "update" | "delete" | "forget";

type PathJson = readonly (string | number)[];

export type ChangeJson<Side> = {
  /** A replacement is `["delete", "create"]` or `["create", "delete"]`. */
  readonly actions: readonly ActionJson[];
  readonly before: Side;
  readonly after?: Side;
  /** These three have the shape of their value, with `true` for each part that is unknown or sensitive. */
  readonly after_unknown: JsonValue;
  readonly before_sensitive: JsonValue;
  readonly after_sensitive: JsonValue;
  readonly replace_paths?: readonly PathJson[];
  readonly importing?: { readonly id?: string; readonly identity?: JsonValue };
  readonly generated_config?: string;
  readonly before_identity?: JsonValue;
  readonly after_identity?: JsonValue;
};

export type ResourceChangeJson = ResourceNameJson & {
  readonly previous_address?: string;
  readonly module_address?: string;
  readonly deposed?: string;
  readonly change: ChangeJson<JsonRecord<JsonValue> | null>;
  readonly action_reason?: string;
};

/** A block, an instance or a deposed object that waits for a later round. `plumb.deferred` says what for. */
export type DeferredChangeJson = {
  readonly reason:
    | "instance_count_unknown"
    | "provider_config_unknown"
    | "resource_config_unknown"
    | "absent_prereq"
    | "deferred_prereq";
  readonly resource_change: Omit<ResourceChangeJson, "change" | "provider_name">;
};

export type TriggerEventJson = "BeforeCreate" | "AfterCreate" | "BeforeUpdate" | "AfterUpdate";

/** It has one of the two kinds of trigger. */
export type ActionInvocationJson = {
  readonly address: string;
  readonly type: string;
  readonly name: string;
  readonly config_values?: JsonRecord<JsonValue>;
  readonly config_sensitive?: JsonValue;
  readonly config_unknown?: JsonValue;
  readonly provider_name: string;
  readonly lifecycle_action_trigger?: {
    readonly triggering_resource_address: string;
    readonly action_trigger_event: TriggerEventJson;
    readonly action_trigger_block_index: number;
    readonly actions_list_index: number;
  };
  readonly invoke_action_trigger?: Record<never, never>;
};

/** What `plumb show -json PLAN` prints, in Terraform's format. It holds sensitive values in clear. */
export type PlanJson = {
  readonly format_version: string;
  readonly terraform_version: string;
  readonly variables?: JsonRecord<{ readonly value: JsonValue }>;
  readonly resource_changes?: readonly ResourceChangeJson[];
  readonly resource_drift?: readonly ResourceChangeJson[];
  readonly deferred_changes?: readonly DeferredChangeJson[];
  readonly output_changes?: JsonRecord<ChangeJson<JsonValue>>;
  readonly action_invocations?: readonly ActionInvocationJson[];
  readonly planned_values: ValuesJson;
  readonly prior_state?: StateJson;
  readonly configuration: ConfigurationJson;
  readonly relevant_attributes?: readonly { readonly resource: string; readonly attribute: PathJson }[];
  readonly checks?: readonly CheckJson[];
  readonly timestamp: string;
  readonly applyable: boolean;
  readonly complete: boolean;
  readonly errored: boolean;
  /** The selection, the imports and the order of the operations. */
  readonly plumb: PlanExtensionJson;
};
