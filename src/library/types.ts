// What callers of the library see. Nothing here may name a type of the engine.
import type { DriftReport, GuardReport, JsonValue, PlanJson, StateJson } from "./formats.ts";

/** Lines and columns count from 1, and columns count characters. */
type Place = { readonly file: string; readonly line: number; readonly column: number };

export type Diagnostic = Partial<Place> & {
  readonly severity: "error" | "warning";
  /** For programs to match, such as `saved-plan-is-stale`. */
  readonly code: string;
  readonly summary: string;
  readonly detail: string;
  /** The object that was being worked on. */
  readonly address?: string;
};

type Activity = {
  readonly activity: "refresh" | "import" | "read" | "create" | "update" | "delete" | "open" | "renew" | "close";
  readonly address: string;
  /** The key of an object that a replacement has set aside. */
  readonly deposed?: string;
};

/** Later releases may add types of event. */
export type RunEvent =
  | { readonly type: "warning"; readonly diagnostic: Diagnostic }
  | (Activity & { readonly type: "started" })
  | (Activity & { readonly type: "finished"; readonly failed: boolean })
  /** A plan counts refreshed objects, and an apply its operations. A partial plan has no total. */
  | { readonly type: "progress"; readonly stage: "plan" | "apply"; readonly done: number; readonly total?: number }
  /** For people to read: a step of `init`, or a line that the provisioner of `address` printed. */
  | { readonly type: "log"; readonly message: string; readonly address?: string };

export type WorkspaceOptions = {
  /** The whole environment of the run, its providers and its provisioners. Defaults to a copy of `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
};

type CallOptions = {
  /** Once aborted, nothing more starts. What is running finishes and is saved, and then the call rejects. */
  readonly signal?: AbortSignal | undefined;
  /** If it throws, the call stops as if aborted, and rejects with what was thrown. */
  readonly onEvent?: ((event: RunEvent) => void) | undefined;
};

export type VariableOptions = CallOptions & {
  /** These outrank `varFiles`, which outrank `terraform.tfvars` and `TF_VAR_name`. */
  readonly variables?: { readonly [name: string]: JsonValue | undefined } | undefined;
  /** Relative to the workspace's directory. */
  readonly varFiles?: readonly string[] | undefined;
};

type RunOptions = VariableOptions & {
  /** The most operations at once. Defaults to 10. */
  readonly parallelism?: number | undefined;
};

type LockOptions = {
  readonly lock?: boolean | undefined;
  /** How long to wait for the state's lock. By default a held lock is an error at once. */
  readonly lockTimeoutMs?: number | undefined;
};

/** An empty list of targets is an error, since the plan would cover everything. */
type SelectionOptions = {
  readonly targets?: readonly string[] | undefined;
  readonly excludes?: readonly string[] | undefined;
};

export type GuardOptions = CallOptions & {
  /** Why a partial plan is called for. Guard then lets it pass. */
  readonly incident?: string | undefined;
};

export type InitOptions = VariableOptions & {
  /** Take the newest allowed modules and providers, whatever is locked. */
  readonly upgrade?: boolean | undefined;
  /** False leaves the backend as it is. */
  readonly backend?: boolean | undefined;
  /** As for `-backend-config`: each is `NAME=VALUE` or the name of a file. */
  readonly backendConfig?: readonly string[] | undefined;
  /** Use the backend as it is now configured, and move no state. */
  readonly reconfigure?: boolean | undefined;
};

export type PlanOptions = RunOptions &
  LockOptions &
  SelectionOptions & {
    readonly mode?: "normal" | "destroy" | "refresh-only" | undefined;
    readonly refresh?: boolean | undefined;
    readonly replace?: readonly string[] | undefined;
  };

/** The plan carries its variables, so only ephemeral ones are given again. */
export type ApplyOptions = RunOptions & LockOptions & GuardOptions;

export type DriftOptions = RunOptions & SelectionOptions;

/** Counts of managed objects. A replacement both adds and removes. */
type Summary = { readonly add: number; readonly change: number; readonly import: number; readonly remove: number };

/** Made by `Workspace.plan` or `Workspace.loadPlan`. */
export type Plan = {
  readonly hasChanges: boolean;
  readonly summary: Summary;
  /** Holds sensitive values in clear. */
  json(): PlanJson;
  /** What `plumb plan -no-color` prints. Sensitive values are hidden. */
  text(): string;
  /** The content of a plan file, for `loadPlan` or `plumb apply FILE`. It holds sensitive values. */
  bytes(): Uint8Array;
};

export type ApplyResult = {
  /** What was done. */
  readonly summary: Summary;
  /** Every operation of the plan. */
  readonly operations: readonly {
    readonly action: "create" | "update" | "read" | "check" | "forget" | "delete";
    readonly address: string;
    readonly deposed?: string;
    /** `blocked`: it never started. `empty`: an update turned out to have nothing to change. */
    readonly status: "done" | "failed" | "blocked" | "empty";
  }[];
  /** Sensitive values are in clear. */
  readonly outputs: { readonly [name: string]: { readonly value: JsonValue; readonly sensitive: boolean } };
};

/** One root module and its state. It holds nothing open between calls, which fail with a `PlumbError`. */
export type Workspace = {
  /** Absolute. */
  readonly directory: string;
  /** Sets up the backend, and installs modules and providers. */
  init(options?: InitOptions): Promise<void>;
  /** Gives the errors and warnings of the configuration. */
  validate(): Promise<readonly Diagnostic[]>;
  plan(options?: PlanOptions): Promise<Plan>;
  loadPlan(bytes: Uint8Array): Promise<Plan>;
  /** Judges a plan of plumb's, or the text that any engine's `show -json` printed for one. */
  guard(plan: Plan | string, options?: GuardOptions): Promise<GuardReport>;
  /** Does exactly what the plan says. The guard and the audit log of plumb.hcl apply, as they do to `plumb apply`. */
  apply(plan: Plan, options?: ApplyOptions): Promise<ApplyResult>;
  /** Takes no lock, and never writes the state. */
  drift(options?: DriftOptions): Promise<DriftReport>;
  state(options?: VariableOptions): Promise<StateJson>;
};

/** A file, or the inside of a block. Both lists are in source order. */
export type Body = {
  readonly attributes: readonly (Place & {
    readonly name: string;
    /** The expression as it is written. */
    readonly source: string;
    /** Present if the expression needs no variable and no function. */
    readonly value?: JsonValue;
    /** Such as `var.size` or `aws_subnet.zone[0].id`. */
    readonly references: readonly string[];
  })[];
  readonly blocks: readonly (Place & Body & { readonly type: string; readonly labels: readonly string[] })[];
};
