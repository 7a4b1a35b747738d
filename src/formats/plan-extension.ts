// The `plumb` key of a plan's JSON: what Terraform's format has no field for. A `place` is `file:line`.
import type { CauseJson } from "./causes.ts";
import type { JsonRecord } from "./json.ts";
import type { ActionJson } from "./plan.ts";

export type PlanModeJson = "normal" | "destroy" | "refresh-only";

export type SelectionJson = {
  readonly targets: readonly string[];
  readonly excludes: readonly string[];
  readonly only: readonly string[];
  /** The instances that `-with-dependents` added. Null without that flag. */
  readonly dependents: readonly string[] | null;
  /** The instances that each of those addresses matched. */
  readonly matched: JsonRecord<readonly string[]>;
  /** Blocks that no target names, with the references that bring each in. */
  readonly included: readonly {
    readonly address: string;
    readonly because: readonly { readonly from: string; readonly uses: string; readonly place: string }[];
  }[];
  /** What a full plan without refresh would do. `has_changes` is null, and `actions` absent, where this one cannot tell. */
  readonly left_out: readonly {
    readonly address: string;
    readonly has_changes: boolean | null;
    readonly actions?: readonly ActionJson[];
  }[];
  /** Objects that are left out, and use one that the plan destroys or replaces. */
  readonly left_behind: readonly { readonly address: string; readonly uses: string; readonly replaced: boolean }[];
};

export type DeferredJson = {
  /** An instance, or a block with the keys of the modules around it as far as they are known. */
  readonly address: string;
  /** The same without any key. */
  readonly block: string;
  readonly deposed?: string;
  readonly cause: "instances" | "provider" | "import" | "provider-request";
  /** The block, provider or instance that has the cause. */
  readonly waits_for: string;
  readonly place: string;
};

export type OperationGroupJson = {
  readonly phase: "early" | "put" | "late";
  readonly block: string;
  readonly module?: string;
};

export type OperationKindJson = "create" | "update" | "read" | "check" | "forget" | "delete" | "invoke";

/** `blocked`: it never started. `empty`: an update turned out to have nothing to change. */
export type OperationStatusJson = "done" | "failed" | "blocked" | "empty";

/** `after` holds the ids of the operations that this one waits for. */
export type OperationJson = { readonly id: number; readonly after: readonly number[] } & (
  | {
      readonly kind: OperationKindJson;
      readonly address: string;
      readonly deposed?: string;
      readonly late?: boolean;
      /** The instance that triggers an invocation. */
      readonly triggered_by?: string;
    }
  | { readonly kind: "start" | "end"; readonly group: OperationGroupJson }
);

export type PlanExtensionJson = {
  readonly format_version: string;
  /** The release of plumb. */
  readonly version: string;
  readonly mode: PlanModeJson;
  /** Null unless the plan is partial. */
  readonly selection: SelectionJson | null;
  /** Absent unless something waits for a later round. */
  readonly deferred?: readonly DeferredJson[];
  /** The selected objects that were not read again. Absent after a full refresh. */
  readonly not_read?: { readonly refresh: "minimal" | "none"; readonly addresses: readonly string[] };
  /** The objects that are left out or deferred, and still get new addresses. Absent if there are none. */
  readonly also_moved?: readonly { readonly address: string; readonly previous_address: string }[];
  /** What `plan -incident` gave. */
  readonly incident?: string;
  /** What `-invoke` named. */
  readonly invoke?: string;
  readonly replace: readonly string[];
  /** The addresses of the selection and of `-replace` that matched nothing. */
  readonly unmatched: readonly string[];
  readonly imports: readonly {
    readonly address: string;
    readonly outcome: "imported" | "already-managed" | "not-selected" | "ignored-by-mode" | "deferred";
    readonly place: string;
  }[];
  readonly inherited_create_before_destroy: readonly { readonly address: string; readonly from: string }[];
  /** Those with the most changes first. */
  readonly causes: readonly CauseJson[];
  /** Deletes and creates that look like one object. With several addresses on a side, it cannot be told which is which. */
  readonly possible_moves: readonly { readonly from: readonly string[]; readonly to: readonly string[] }[];
  /** The provisioners that will run before an object is destroyed. */
  readonly destroy_provisioners: readonly { readonly address: string; readonly type: string; readonly place: string }[];
  /** Outside changes that an earlier apply recorded, and that this plan undoes. A deletion has no attributes. */
  readonly reverted_hotfixes: readonly { readonly address: string; readonly attributes: readonly string[] }[];
  readonly operations: readonly OperationJson[];
  /** Orders that were given up to avoid a cycle. `opposing` holds the ids of the operations that would close it. */
  readonly waivers: readonly {
    readonly rule: string;
    readonly first: OperationGroupJson;
    readonly second: OperationGroupJson;
    readonly opposing: readonly number[];
  }[];
};
