// What `init`, `plan` and `apply` print with `-json`: one message a line, in Terraform's machine-readable UI format.

import type { JsonRecord, JsonValue } from "./json.ts";
import type { TriggerEventJson } from "./plan.ts";
import type { OperationKindJson, OperationStatusJson } from "./plan-extension.ts";
import type { DiagnosticJson } from "./validation.ts";

/** Every message has these, then the fields of its type, and last `type` itself. */
export type MessageHeader = {
  readonly "@level": "info" | "warn" | "error";
  readonly "@message": string;
  readonly "@module": string;
  readonly "@timestamp": string;
};

export type StreamResource = {
  readonly addr: string;
  readonly module: string;
  readonly resource: string;
  readonly implied_provider: string;
  readonly resource_type: string;
  readonly resource_name: string;
  readonly resource_key: string | number | null;
};

export type StreamChange = {
  readonly resource: StreamResource;
  readonly previous_resource?: StreamResource;
  readonly action: "noop" | "create" | "read" | "update" | "replace" | "delete" | "remove" | "move" | "import";
  readonly reason?: string;
  readonly importing?: { readonly id?: string };
  readonly generated_config?: string;
};

/** A plan gives the action. An apply gives the type and, unless it is sensitive, the value. */
export type StreamOutput = {
  readonly sensitive: boolean;
  readonly action?: string;
  readonly type?: JsonValue;
  readonly value?: JsonValue;
};

/** The attribute that identifies an object, if it has one yet. */
export type StreamId = { readonly id_key?: string; readonly id_value?: string };

/** Counts of managed objects. A replacement both adds and removes. */
export type ChangeCounts = {
  readonly add: number;
  readonly change: number;
  readonly import: number;
  readonly remove: number;
  /** The library leaves it out if no action is invoked. */
  readonly action_invocation?: number;
};

export type StreamAction = {
  readonly addr: string;
  readonly module: string;
  readonly action: string;
  readonly implied_provider: string;
  readonly action_type: string;
  readonly action_name: string;
  readonly action_key: string | number | null;
};

/** It has either `lifecycle` or `invoke`. */
export type StreamActionHook = {
  readonly action: StreamAction;
  readonly lifecycle?: {
    readonly resource: StreamResource;
    readonly trigger_index: number;
    readonly actions_index: number;
    readonly trigger_event: TriggerEventJson;
  };
  readonly invoke?: Record<never, never>;
};

type Hook<Fields> = { readonly hook: { readonly resource: StreamResource } & Fields };
type StartHook = Hook<StreamId & { readonly action: string }>;
type TimedHook = Hook<StreamId & { readonly action: string; readonly elapsed_seconds: number }>;
type ProvisionerHook = Hook<{ readonly provisioner: string }>;

/** The fields of each type of message. */
export type RunMessages = {
  readonly version: { readonly terraform: string; readonly plumb: string; readonly ui: string };
  readonly log: Record<never, never>;
  /** A stage of `init`. */
  readonly init_output: { readonly message_code: string };
  readonly diagnostic: { readonly diagnostic: DiagnosticJson };
  readonly resource_drift: { readonly change: StreamChange };
  readonly planned_change: { readonly change: StreamChange };
  readonly planned_action_invocation: {
    readonly invocation: {
      readonly action_addr: StreamAction;
      readonly lifecycle_trigger?: {
        readonly triggering_resource: StreamResource;
        readonly triggering_event: TriggerEventJson;
        readonly action_trigger_block_index: number;
        readonly actions_list_index: number;
      };
      readonly action_trigger?: Record<never, never>;
    };
  };
  readonly action_start: { readonly hook: StreamActionHook };
  readonly action_progress: { readonly hook: StreamActionHook & { readonly message: string } };
  readonly action_complete: { readonly hook: StreamActionHook };
  readonly action_errored: { readonly hook: StreamActionHook & { readonly error: string } };
  readonly change_summary: { readonly changes: ChangeCounts & { readonly operation: "plan" | "apply" | "destroy" } };
  readonly outputs: { readonly outputs: JsonRecord<StreamOutput> };
  readonly refresh_start: Hook<StreamId>;
  readonly refresh_complete: Hook<StreamId>;
  readonly apply_start: StartHook;
  readonly apply_progress: TimedHook;
  readonly apply_complete: TimedHook;
  readonly apply_errored: TimedHook;
  readonly ephemeral_op_start: StartHook;
  readonly ephemeral_op_progress: TimedHook;
  readonly ephemeral_op_complete: TimedHook;
  readonly ephemeral_op_errored: TimedHook;
  readonly provision_start: ProvisionerHook;
  readonly provision_progress: Hook<{ readonly provisioner: string; readonly output: string }>;
  readonly provision_complete: ProvisionerHook;
  readonly provision_errored: ProvisionerHook;
  /** Only plumb has this type. It lists the planned operations that were not carried out. */
  readonly apply_account: {
    readonly operations: readonly {
      readonly resource: StreamResource;
      readonly deposed?: string;
      readonly action: OperationKindJson;
      readonly status: OperationStatusJson;
    }[];
  };
};
