// What callers of the library see. Nothing here may name a type of the engine.

import type { WhyJson } from "../formats/causes.ts";
import type { DriftJson } from "../formats/drift.ts";
import type { GuardJson } from "../formats/guard.ts";
import type { JsonValue } from "../formats/json.ts";
import type { PlanJson } from "../formats/plan.ts";
import type { OperationKindJson, OperationStatusJson } from "../formats/plan-extension.ts";
import type { FoundObjectJson } from "../formats/query.ts";
import type { ChangeCounts } from "../formats/run-stream.ts";
import type { TestStatusJson } from "../formats/test-stream.ts";
import type { NamedWorkspaceMethods, StateMethods } from "./state-types.ts";

/** Lines and columns count from 1, and columns count characters. */
type SourcePosition = { readonly file: string; readonly line: number; readonly column: number };

export type Diagnostic = Partial<SourcePosition> & {
  readonly severity: "error" | "warning";
  /** For programs to match, such as `saved-plan-is-stale`. */
  readonly code: string;
  readonly summary: string;
  readonly detail: string;
  /** The object that was being worked on. */
  readonly address?: string;
};

type ActivityFields = {
  readonly activity:
    | "refresh"
    | "import"
    | "read"
    | "create"
    | "update"
    | "delete"
    | "open"
    | "renew"
    | "close"
    | "invoke";
  readonly address: string;
  /** The key of an object that a replacement has set aside. */
  readonly deposed?: string;
};

/** Later releases may add types of event. */
export type RunEvent =
  | { readonly type: "warning"; readonly diagnostic: Diagnostic }
  | (ActivityFields & { readonly type: "started" })
  | (ActivityFields & { readonly type: "finished"; readonly failed: boolean })
  /** A plan counts refreshed objects, and an apply its operations. A partial plan has no total. */
  | { readonly type: "progress"; readonly stage: "plan" | "apply"; readonly done: number; readonly total?: number }
  /** For people to read: a step of `init`, or what the provisioner or action at `address` printed. */
  | { readonly type: "log"; readonly message: string; readonly address?: string };

export type WorkspaceOptions = {
  /** The whole environment of the run, its providers and its provisioners. Defaults to a copy of `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
};

type CallOptions = {
  /** Once aborted, nothing more starts. What is running finishes and is saved, and then the call rejects. */
  readonly signal?: AbortSignal | undefined;
  /** Like `signal`, but what is running is stopped too. What providers then return is saved. */
  readonly stopSignal?: AbortSignal | undefined;
  /** If it throws, the call stops as if aborted, and rejects with what was thrown. */
  readonly onEvent?: ((event: RunEvent) => void) | undefined;
};

export type VariableOptions = CallOptions & {
  /** These outrank `varFiles`, which outrank `terraform.tfvars` and `TF_VAR_name`. */
  readonly variables?: { readonly [name: string]: JsonValue | undefined } | undefined;
  /** Relative to the workspace's directory. */
  readonly varFiles?: readonly string[] | undefined;
};

export type RunOptions = VariableOptions & {
  /** The most operations at once. Defaults to 10. */
  readonly parallelism?: number | undefined;
};

export type StateLockOptions = {
  readonly lock?: boolean | undefined;
  /** How long to wait for the state's lock. By default a held lock is an error at once. */
  readonly lockTimeoutMs?: number | undefined;
};

/** What a plan covers and reads. An empty `targets` or `only` is an error, since the plan would cover everything. */
type SelectionOptions = {
  readonly targets?: readonly string[] | undefined;
  readonly only?: readonly string[] | undefined;
  readonly excludes?: readonly string[] | undefined;
  readonly refresh?: boolean | undefined;
  readonly minimalRefresh?: boolean | undefined;
};

export type GuardOptions = CallOptions & {
  /** Why a partial plan or a waiver is called for. Guard then lets it pass. */
  readonly incident?: string | undefined;
  /** The findings to waive, each as `RULE:ADDRESS`. It needs `incident`. */
  readonly allow?: readonly string[] | undefined;
  /** The text of a contract, which the plan must lie within. */
  readonly contract?: string | undefined;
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
  StateLockOptions &
  SelectionOptions & {
    readonly mode?: "normal" | "destroy" | "refresh-only" | undefined;
    readonly withDependents?: boolean | undefined;
    /** Why a partial plan is called for. The plan carries it to guard and the audit log. */
    readonly incident?: string | undefined;
    readonly replace?: readonly string[] | undefined;
    /** The address of an action. The plan invokes that, and changes no object. */
    readonly invoke?: string | undefined;
    /** Leaves what cannot be planned yet for another plan. See `Plan.hasDeferred`. */
    readonly allowDeferral?: boolean | undefined;
    /** Writes a resource block for each import that has none to this new file, and plans with them. */
    readonly generateConfigOut?: string | undefined;
    /** Writes `moved` blocks for what was renamed to this new file, if there are any, and plans with them. */
    readonly generateMovesOut?: string | undefined;
  };

/** The plan carries its variables, so only ephemeral ones are given again. */
export type ApplyOptions = RunOptions & StateLockOptions & GuardOptions;

export type DriftOptions = RunOptions & SelectionOptions;

export type TestOptions = RunOptions & {
  /** The test files to run. By default, all. */
  readonly filter?: readonly string[] | undefined;
  readonly testDirectory?: string | undefined;
};

type TestResult = {
  readonly name: string;
  readonly status: TestStatusJson;
  readonly diagnostics: readonly Diagnostic[];
};

export type TestReport = Pick<TestResult, "status"> & {
  readonly files: readonly (TestResult & { readonly runs: readonly TestResult[] })[];
  /** Objects that a test made and could not destroy, and the state file that now records them. */
  readonly leftovers: readonly {
    readonly file: string;
    readonly addresses: readonly string[];
    readonly savedTo: string | undefined;
  }[];
};

/** Made by `Workspace.plan` or `Workspace.loadPlan`. */
export type Plan = {
  readonly hasChanges: boolean;
  /** Whether something waits for a plan that is made after this one is applied. */
  readonly hasDeferred: boolean;
  readonly summary: ChangeCounts;
  /** Holds sensitive values in clear. */
  json(): PlanJson;
  /** What `plumb plan -no-color` prints. Sensitive values are hidden. */
  text(): string;
  /** What `plumb why -json ADDRESS` prints. Sensitive values are hidden. */
  why(address: string): WhyJson;
  /** The content of a plan file, for `loadPlan` or `plumb apply FILE`. It holds sensitive values. */
  bytes(): Uint8Array;
};

export type QueryOptions = RunOptions & Pick<PlanOptions, "generateConfigOut">;

export type ApplyResult = {
  /** What was done. */
  readonly summary: ChangeCounts;
  /** Every operation of the plan. */
  readonly operations: readonly {
    readonly action: OperationKindJson;
    readonly address: string;
    readonly deposed?: string;
    readonly status: OperationStatusJson;
  }[];
  /** Sensitive values are in clear. */
  readonly outputs: { readonly [name: string]: { readonly value: JsonValue; readonly sensitive: boolean } };
};

/** One root module and its state. It holds nothing open between calls, which fail with a `PlumbError`. */
export type Workspace = StateMethods &
  NamedWorkspaceMethods & {
    /** Absolute. */
    readonly directory: string;
    /** Sets up the backend, and installs modules and providers. */
    init(options?: InitOptions): Promise<void>;
    /** Gives the errors and warnings of the configuration. */
    validate(): Promise<readonly Diagnostic[]>;
    plan(options?: PlanOptions): Promise<Plan>;
    loadPlan(bytes: Uint8Array, options?: VariableOptions): Promise<Plan>;
    /** Judges a plan of plumb's, or the text that any engine's `show -json` printed for one. */
    guard(plan: Plan | string, options?: GuardOptions): Promise<GuardJson>;
    /** The text of the plan's contract, which holds no secret. It takes the same plans as `guard`. */
    contract(plan: Plan | string): Promise<string>;
    /** Does exactly what the plan says. The guard and the audit log of plumb.hcl apply, as they do to `plumb apply`. */
    apply(plan: Plan, options?: ApplyOptions): Promise<ApplyResult>;
    /** Takes no lock, and never writes the state. */
    drift(options?: DriftOptions): Promise<DriftJson>;
    /** Runs the `list` blocks of the query files. It takes no lock, and hides secrets. */
    query(options?: QueryOptions): Promise<readonly FoundObjectJson[]>;
    /** Runs the test files. A test that fails is in the report, and is no error. */
    test(options?: TestOptions): Promise<TestReport>;
  };

/** A file, or the inside of a block. Both lists are in source order. */
export type Body = {
  readonly attributes: readonly (SourcePosition & {
    readonly name: string;
    /** The expression as it is written. */
    readonly source: string;
    /** Present if the expression needs no variable and no function. */
    readonly value?: JsonValue;
    /** Such as `var.size` or `aws_subnet.zone[0].id`. */
    readonly references: readonly string[];
  })[];
  readonly blocks: readonly (SourcePosition & Body & { readonly type: string; readonly labels: readonly string[] })[];
};
