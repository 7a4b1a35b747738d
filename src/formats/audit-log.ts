import type { ActionJson } from "./plan.ts";
import type { OperationKindJson, OperationStatusJson, PlanModeJson } from "./plan-extension.ts";

/** One line of the audit log, for one run that could change a state or its objects. It holds addresses and actions, and never a value. */
export type AuditLineJson = {
  /** The version of this format. */
  readonly version: number;
  readonly time: string;
  /** The release of plumb. */
  readonly plumb: string;
  readonly user: string | null;
  readonly host: string;
  readonly commit: string | null;
  /** The commit at which a saved plan was made. */
  readonly plan_commit: string | null;
  /** `apply`, `refresh`, `verify`, `guard`, or one that edits the state, such as `taint` or `state rm`. */
  readonly command: string;
  readonly directory: string;
  readonly workspace: string;
  readonly mode: PlanModeJson;
  readonly targets: readonly string[];
  readonly excludes: readonly string[];
  readonly only: readonly string[];
  /** The instances that `-with-dependents` added. */
  readonly dependents: readonly string[];
  /** What the plan left for a later round, which has a line of its own. */
  readonly deferred: readonly string[];
  readonly replace: readonly string[];
  /** What `-incident` gave. */
  readonly reason: string | null;
  /** What `-allow` gave. */
  readonly allowed: readonly string[];
  /**
   * `refused`: guard stopped the apply. `aborted`: it ended with an error, and gave no list of its operations. `passed` is
   * of `guard`, and `settled` and `unsettled` of `verify`. Only a command is sent `started`.
   */
  readonly result: "applied" | "failed" | "refused" | "aborted" | "passed" | "settled" | "unsettled" | "started";
  /** The objects whose entries a state edit or a refresh changed, or that `verify` found unsettled. */
  readonly addresses: readonly string[];
  readonly findings: readonly {
    readonly rule: string;
    readonly level: "fail" | "warn";
    readonly address: string | null;
    readonly waived?: true;
  }[];
  readonly planned: readonly {
    readonly address: string;
    readonly deposed?: string;
    readonly action: ActionJson | "delete-then-create" | "create-then-delete" | "create-then-forget" | "invoke";
    readonly importing?: true;
    readonly moved_from?: string;
  }[];
  readonly done: readonly {
    readonly address: string;
    readonly deposed?: string;
    readonly action: OperationKindJson;
    readonly status: OperationStatusJson;
  }[];
};
