// The JSON that the commands print, as types. Later releases may add fields.

export type JsonValue = null | boolean | number | string | readonly JsonValue[] | JsonObject;
export type JsonObject = { readonly [key: string]: JsonValue };

type ResourceName = {
  readonly address: string;
  readonly mode: "managed" | "data";
  readonly type: string;
  readonly name: string;
  readonly index?: string | number;
  readonly provider_name: string;
};

type ModuleValues = {
  readonly address?: string;
  readonly resources?: readonly (ResourceName & {
    readonly schema_version: number;
    readonly values?: JsonObject;
    readonly sensitive_values: JsonValue;
    readonly depends_on?: readonly string[];
    readonly tainted?: boolean;
    readonly deposed_key?: string;
  })[];
  readonly child_modules?: readonly ModuleValues[];
};

type Values = {
  readonly outputs?: {
    readonly [name: string]: { readonly sensitive: boolean; readonly value?: JsonValue; readonly type?: JsonValue };
  };
  readonly root_module: ModuleValues;
};

/** As `plumb show -json` prints it, which is Terraform's format. It holds sensitive values in clear. */
export type StateJson = {
  readonly format_version: string;
  readonly terraform_version?: string;
  /** Absent if the state is empty. */
  readonly values?: Values;
  readonly checks?: readonly JsonObject[];
};

type Change<Side> = {
  /** A replacement is `["delete", "create"]` or `["create", "delete"]`. */
  readonly actions: readonly ("no-op" | "create" | "read" | "update" | "delete" | "forget")[];
  readonly before: Side;
  readonly after?: Side;
  readonly after_unknown: JsonValue;
  readonly before_sensitive: JsonValue;
  readonly after_sensitive: JsonValue;
  readonly replace_paths?: readonly (readonly (string | number)[])[];
  readonly importing?: { readonly id?: string; readonly identity?: JsonValue };
};

type ResourceChange = ResourceName & {
  readonly previous_address?: string;
  readonly module_address?: string;
  readonly deposed?: string;
  readonly change: Change<JsonObject | null>;
  readonly action_reason?: string;
};

/** As `plumb show -json PLAN` prints it, which is Terraform's format. It holds sensitive values in clear. */
export type PlanJson = {
  readonly format_version: string;
  readonly terraform_version: string;
  readonly variables?: { readonly [name: string]: { readonly value: JsonValue } };
  readonly resource_changes?: readonly ResourceChange[];
  readonly resource_drift?: readonly ResourceChange[];
  readonly output_changes?: { readonly [name: string]: Change<JsonValue> };
  readonly planned_values: Values;
  readonly prior_state?: StateJson;
  readonly configuration: JsonObject;
  readonly relevant_attributes?: readonly JsonObject[];
  readonly checks?: readonly JsonObject[];
  readonly timestamp: string;
  readonly applyable: boolean;
  readonly complete: boolean;
  readonly errored: boolean;
  /** The selection, the imports and the order of the operations. */
  readonly plumb: JsonObject;
};

/** As `plumb guard -format=json` prints it. */
export type GuardReport = {
  readonly format_version: string;
  readonly passed: boolean;
  /** Failures first. */
  readonly findings: readonly {
    readonly rule: string;
    readonly level: "fail" | "warn";
    readonly address: string | null;
    readonly message: string;
    readonly file: string | null;
    readonly line: number | null;
  }[];
  /** The rules that lacked the evidence to decide. */
  readonly not_checked: readonly { readonly rule: string; readonly reason: string }[];
};

type Location = { readonly region: string | null; readonly account: string | null };

/** As `plumb drift -format=json` prints it. */
export type DriftReport = {
  readonly format_version: string;
  readonly objects: readonly ({ readonly address: string; readonly place: string | null } & (
    | {
        readonly status: "changed";
        readonly attributes: readonly {
          readonly path: string;
          /** If so, the three values are null. */
          readonly sensitive: boolean;
          readonly configured: JsonValue;
          readonly recorded: JsonValue;
          readonly real: JsonValue;
          readonly next_apply: "reverts" | "changes" | "leaves" | "ignores" | "destroys" | "unknown";
        }[];
      }
    | {
        readonly status: "missing";
        readonly next_apply: "creates" | "forgets" | "unknown";
        readonly provider: string;
        readonly recorded_in: Location;
        readonly provider_set_to: Location;
      }
  ))[];
  /** Providers that lost so many objects that wrong credentials or a wrong region are the likelier cause. */
  readonly vanished_at_once: readonly { readonly provider: string; readonly missing: number; readonly total: number }[];
};
