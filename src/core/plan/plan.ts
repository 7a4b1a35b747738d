import { type Diagnostic, present } from "../../base/diagnostic.ts";
import type { TriggerEvent } from "../../config/module.ts";
import {
  type Address,
  type Block,
  enclosingIds,
  type Key,
  localName,
  type ModuleInstance,
  modulePathId,
  within,
} from "../../language/addresses/address.ts";
import type { BlockSet } from "../../language/addresses/block-set.ts";
import type { ProviderRef } from "../../language/addresses/provider.ts";
import type { Path } from "../../language/values/path.ts";
import type { Value } from "../../language/values/value.ts";
import type { CheckResult, State } from "../../state/state.ts";

export type PlanMode = "normal" | "destroy" | "refresh-only";

/** A backend's type and settings, as plain data. The settings may hold credentials. */
export type BackendSpec = { readonly type: string; readonly settings: ReadonlyMap<string, Value> };

/** What `path.cwd`, `abspath` and `pathexpand` start from. */
export type Directories = { readonly working: string; readonly invokedFrom: string; readonly home: string };

/** All that a plan was made from. Apply refuses a plan whose state, providers or files have changed since. */
export type Basis = {
  readonly lineage: string;
  readonly serial: number;
  readonly workspace: string;
  readonly backend: BackendSpec;
  /** The text of each configuration file, by its path. Apply reads these, not the disk. */
  readonly sources: ReadonlyMap<string, string>;
  /** The directory of each module, by the id of its path. */
  readonly moduleDirectories: ReadonlyMap<string, string>;
  /** Root variables as they were given, before conversion, or their defaults. Never an ephemeral one. */
  readonly variables: ReadonlyMap<string, Value>;
  /** Ephemeral variables that were set at plan, and so must be set again at apply. */
  readonly ephemeralVariables: readonly string[];
  /** What set each variable that was given: `file:line`, `-var`, `TF_VAR_name` or the prompt. Format 1 lacks it. */
  readonly givenAt?: ReadonlyMap<string, string> | undefined;
  /** The checksum of each provider, by the id of its source. */
  readonly providers: ReadonlyMap<string, string>;
  /** A digest of each file or listing that a function read, by the kind of read and its path. */
  readonly files: ReadonlyMap<string, string>;
  /** Lets the checker evaluate as the planner did, on any machine. A plan that was saved in format 1 lacks it. */
  readonly directories: Directories | undefined;
  /** RFC 3339, in UTC, to the second. */
  readonly time: string;
  /** Git's `HEAD`, for the audit log. */
  readonly commit?: string | undefined;
};

export type Action = "no-op" | "create" | "read" | "update" | "delete" | "forget" | Replacement;

/** With `create-then-forget` the new object takes the place of the old one in the state, in one write. */
type Replacement = "delete-then-create" | "create-then-delete" | "create-then-forget";

/** Spelled as `action_reason` is in plan JSON. */
export type Reason =
  | "replace_because_tainted"
  | "replace_because_cannot_update"
  | "replace_by_request"
  | "replace_by_triggers"
  | "delete_because_no_resource_config"
  | "delete_because_wrong_repetition"
  | "delete_because_count_index"
  | "delete_because_each_key"
  | "delete_because_enabled_false"
  | "delete_because_no_module"
  | "delete_because_no_move_target"
  | "read_because_config_unknown"
  | "read_because_dependency_pending"
  | "read_because_check_nested"
  | "read_because_upstream_pending";

/** One object of an instance: the current one, or a deposed one. */
export type ObjectAddress = { readonly address: Address; readonly deposed?: string | undefined };

export type Change = {
  readonly address: Address;
  /** Where the object is in the stored state, if it moves. */
  readonly movedFrom?: Address | undefined;
  readonly deposed?: string | undefined;
  readonly provider: ProviderRef;
  readonly action: Action;
  readonly reason?: Reason | undefined;
  /** Typed nulls where there is no object. Marked sensitive by the configuration, the state and the schema. */
  readonly before: Value;
  readonly after: Value;
  readonly beforeIdentity?: Value | undefined;
  readonly afterIdentity?: Value | undefined;
  readonly replacePaths?: readonly Path[] | undefined;
  readonly private?: Uint8Array | undefined;
  readonly importing?: { readonly id: string; readonly isSecret?: true } | { readonly identity: Value } | undefined;
  /** The block whose `create_before_destroy` makes this replacement create first, when that is not its own. */
  readonly lateBecauseOf?: string | undefined;
  /** The text of the resource block, when it was generated for this import. */
  readonly generatedConfig?: string | undefined;
  /** A deferred object uses the one that this replaces, so that stays deposed, and a later round deletes it. */
  readonly keepsOld?: boolean | undefined;
};

/** A value before and after a change. */
export type Sides = { readonly before: Value; readonly after: Value };

export type OutputChange = {
  readonly name: string;
  readonly action: "no-op" | "create" | "update" | "delete";
  /** Marked as a whole if the output was, or will be, sensitive. */
  readonly before: Value;
  readonly after: Value;
  /** Whether the output is declared sensitive. */
  readonly sensitive: boolean;
};

/** The element of an `action_trigger` that invokes an action: its `block` among the triggers, and its `position` there. */
export type InvocationTrigger = {
  readonly resource: Address;
  readonly event: TriggerEvent;
  readonly block: number;
  readonly position: number;
};

/** One run of an action. */
export type Invocation = {
  readonly address: Address;
  readonly provider: ProviderRef;
  /** Marked like the value of a change. A write-only argument is null. */
  readonly config: Value;
  /** Absent under `-invoke`. */
  readonly trigger?: InvocationTrigger | undefined;
};

/** Puts are creates, updates, reads and checks. A delete is early or late. See docs/ordering.md. */
export type OrderPhase = "early" | "put" | "late";

/** The operations of one block and phase inside the module instance `under`. */
export type Group = {
  readonly phase: OrderPhase;
  readonly block: string;
  readonly under: string;
  /** Set on a barrier for the operations that are ordered as those of this change are, whatever their block. */
  readonly like?: number | undefined;
};

/** `change` and `invocation` index the plan's lists, and `after` holds indexes of earlier operations. */
export type Operation = { readonly after: readonly number[] } & (
  | { readonly kind: "create"; readonly change: number; readonly deposeAs?: string | undefined }
  | { readonly kind: "update" | "read" | "check" | "forget"; readonly change: number }
  | { readonly kind: "delete"; readonly change: number; readonly late: boolean; readonly deposed?: string | undefined }
  | { readonly kind: "invoke"; readonly invocation: number }
  /** Does nothing. A group waits for its `start`, and its `end` waits for the group, so N after M is N + M edges. */
  | { readonly kind: "start" | "end"; readonly group: Group }
);

/** An order that was given up because it would close a cycle. */
export type Waiver = {
  readonly rule: "O4" | "O5" | "O6";
  readonly first: Group;
  readonly second: Group;
  /** Operations, each waiting for the one before it, that lead from `second` to `first`. */
  readonly opposing: readonly number[];
};

export type ImportOutcome = {
  /** The import block, as `file:line`. */
  readonly place: string;
  readonly to: Address;
  readonly outcome: "imported" | "already-managed" | "not-selected" | "ignored-by-mode" | "deferred";
};

/** One reference on the way from a target to a block that it pulls in. */
export type Link = { readonly from: string; readonly uses: string; readonly place: string };

/** One address that was given to a selection flag, as typed, and the ids of the instances that it matched. */
export type Criterion = {
  readonly flag: "target" | "exclude" | "only";
  readonly address: string;
  readonly matched: readonly string[];
};

/** What a plan was asked to cover. */
export type Selection =
  | { readonly kind: "everything" }
  | {
      readonly kind: "partial";
      readonly criteria: readonly Criterion[];
      /** For each block that came in without being matched, the references that lead to it. */
      readonly pulledIn: ReadonlyMap<string, readonly Link[]>;
      /** The ids of the instances that `-with-dependents` added. Absent without that flag. */
      readonly dependents?: readonly string[] | undefined;
    }
  /** The action that `-invoke` names, and what it uses. Such a plan is refresh-only, and lists no omissions. */
  | { readonly kind: "action"; readonly address: string };

/** Something that cannot be planned yet, and that makes all that needs it wait for a later round. */
export type Deferral = {
  /** What is not known: its instances, a provider's configuration or an import's id. Or its provider asked to wait. */
  readonly cause: "instances" | "provider" | "import" | "provider-request";
  /** The id of its node in the reference graph. */
  readonly node: string;
  /** Its address, with keys. */
  readonly subject: string;
  /** As `file:line`. Empty for an object that nothing declares. */
  readonly place: string;
};

/** A part of the configuration or the state that a plan leaves out, and why. */
export type Omission = {
  readonly reason: "not-targeted" | "excluded" | "deferred";
  /** For what is deferred, an index of `Plan.deferrals`. */
  readonly waitsFor?: number | undefined;
} & (
  | {
      readonly kind: "instance";
      readonly address: Address;
      /** Whether a full plan without refresh would do anything to it. Undefined if this plan cannot tell. */
      readonly differs: boolean | undefined;
      /** What that plan would do, if this one can tell. A move or an import `differs` without an action. */
      readonly action?: Action | undefined;
      /** An object that this one uses, and that the plan deletes or replaces. */
      readonly loses: { readonly id: string; readonly replaced: boolean } | undefined;
      /** Where its objects are in the stored state, if the plan gives them a new address. */
      readonly movedFrom?: Address | undefined;
      /** A change of this plan fires its `replace_triggered_by`, which no later plan can know. */
      readonly triggered?: boolean | undefined;
    }
  /** A block whose instances could not be worked out. Those that are stored have omissions of their own. */
  | {
      readonly kind: "block";
      readonly block: Block;
      /** A block is deferred in, or below, one module instance. */
      readonly under?: ModuleInstance | undefined;
    }
  /** A deposed object whose delete is deferred, although its instance is planned. */
  | { readonly kind: "deposed"; readonly address: Address; readonly deposed: string }
);

/** What the state keeps beside an object, so that its delete can be planned once its block is gone. */
export type StoredOrdering = {
  readonly dependencies: BlockSet;
  readonly createBeforeDestroy: boolean;
  readonly skipDestroy?: true | undefined;
};

export type Unread = { readonly refresh: "minimal" | "none"; readonly addresses: readonly Address[] };

/** A warning as it was printed, so without secrets. `place` is `file:line`. */
export type PlanWarning = Pick<Diagnostic, "code" | "summary" | "detail" | "address"> & {
  readonly place?: string | undefined;
};

export type Plan = {
  readonly mode: PlanMode;
  readonly basis: Basis;
  /** The stored state after moves, imports and refresh. Apply commits it first. */
  readonly prior: State;
  /** The keys of each resource, module call and import block that was expanded, by its id in its module instance. */
  readonly expansions: ReadonlyMap<string, readonly Key[]>;
  /** What each put stores beside its object, by the id of its block. */
  readonly blocks: ReadonlyMap<string, StoredOrdering>;
  /** In address order, no-ops included. A data source that was read during the plan has no change. */
  readonly changes: readonly Change[];
  /** What refresh found: an update, a delete, or a no-op for an object that only moved. */
  readonly drift: readonly Change[];
  /** Outside changes that an earlier apply recorded and that are still open, joined with what `drift` adds to them. */
  readonly hotfixes?: readonly Change[] | undefined;
  /** The stored objects that refresh found gone, deposed ones too. A plan that was saved in format 1 does not say. */
  readonly vanished: readonly ObjectAddress[] | undefined;
  readonly outputs: readonly OutputChange[];
  readonly operations: readonly Operation[];
  readonly waivers: readonly Waiver[];
  readonly imports: readonly ImportOutcome[];
  readonly selection: Selection;
  /** The managed resources that the plan says nothing about, instances first. Apply leaves their objects alone. */
  readonly omissions: readonly Omission[];
  /** The `-replace` addresses, as typed. */
  readonly replace: readonly string[];
  /** The addresses of the selection and of `-replace` that matched nothing. */
  readonly unmatched: readonly string[];
  readonly checks: readonly CheckResult[];
  /** The attributes that feed some change. Drift is shown only where it touches them. */
  readonly relevant: readonly { readonly resource: string; readonly path: Path }[];
  /** The attributes in which each data source's result differs from the stored one. A new one lists none. */
  readonly changedData?: ReadonlyMap<string, readonly string[]> | undefined;
  /** Planning failed, and the plan holds only what was decided before that. It can be shown, and never applied. */
  readonly errored?: boolean | undefined;
  /** Why parts of the configuration wait for a later round. Absent if none does. */
  readonly deferrals?: readonly Deferral[] | undefined;
  /** The selected objects that were not read again. Absent after a full refresh, and in format 1. */
  readonly unread?: Unread | undefined;
  /** Why a partial plan is called for. Guard and the audit log take it from here, unless they are given another. */
  readonly incident?: string | undefined;
  /** Those of one instance stand together, in the order in which they run. Absent if there are none. */
  readonly invocations?: readonly Invocation[] | undefined;
  /** What planning warned of, for those who have only the saved plan. Absent if nothing, and in format 1. */
  readonly warnings?: readonly PlanWarning[] | undefined;
};

/** The address that `-invoke` was given. */
export const invokedBy = (selection: Selection): string | undefined =>
  selection.kind === "action" ? selection.address : undefined;

/** Such as `action.a.b (triggered by c.d)`. */
export const invocationName = ({ address, trigger }: Pick<Invocation, "address" | "trigger">): string =>
  `${address.id} (triggered by ${trigger?.resource.id ?? "CLI"})`;

export const isReplace = (action: Action): action is Replacement =>
  action === "delete-then-create" || action === "create-then-delete" || action === "create-then-forget";

/** Whether a change destroys an object, alone or as half of a replacement. */
export const deletes = ({ action }: Pick<Change, "action">): boolean =>
  action === "delete" || action === "delete-then-create" || action === "create-then-delete";

/** Whether a change drops an object from the state and leaves it in being. */
export const forgets = ({ action }: Change): boolean => action === "forget" || action === "create-then-forget";

/** Whether a plan covers the whole configuration and state. */
export const isComplete = ({
  selection,
  omissions,
  deferrals,
}: Pick<Plan, "selection" | "omissions" | "deferrals">): boolean =>
  selection.kind === "everything" && omissions.length === 0 && !deferrals;

export const criteriaOf = (selection: Selection): readonly Criterion[] =>
  selection.kind === "partial" ? selection.criteria : [];

/** The addresses that were given to one flag, as typed. */
export const addressesFor = (selection: Selection, flag: Criterion["flag"]): string[] =>
  criteriaOf(selection).flatMap((criterion) => (criterion.flag === flag ? criterion.address : []));

/** The flags that make a plan partial, as they were typed. */
export const selectionFlagsOf = (selection: Selection): string[] => [
  ...criteriaOf(selection).map(({ flag, address }) => `-${flag}=${address}`),
  ...(dependentsIn(selection) ? ["-with-dependents"] : []),
];

export const dependentsIn = (selection: Selection): readonly string[] | undefined =>
  selection.kind === "partial" ? selection.dependents : undefined;

/** A block has the keys of the module instances around it, as far as those are known. */
export function omittedId(omission: Omission): string {
  if (omission.kind !== "block") return omission.address.id;
  const { block, under } = omission;
  if (!under) return block.id;
  return within(under.id, within(modulePathId(block.module.slice(under.path.length)), localName(block)));
}

/** What waits for a later round, each beside its cause. A block stands for its stored instances. */
export function deferredOf({ omissions, deferrals = [] }: Plan): { omission: Omission; deferral: Deferral }[] {
  const blocks = new Set(omissions.flatMap((one) => (one.kind === "block" ? `${one.block.id} ${one.under?.id}` : [])));
  const isInBlock = ({ block, module }: Address): boolean =>
    enclosingIds(module).some((under) => blocks.has(`${block.id} ${under}`));
  return omissions.flatMap((omission) =>
    omission.waitsFor === undefined || (omission.kind === "instance" && isInBlock(omission.address))
      ? []
      : { omission, deferral: present(deferrals[omission.waitsFor], "the cause of a deferral") },
  );
}

/** Whether a change does anything. A no-op may still move or import its object. */
export const hasEffect = ({ action, importing, movedFrom }: Change): boolean =>
  action !== "no-op" || importing !== undefined || movedFrom !== undefined;

/** Whether there is anything to apply, which is what `-detailed-exitcode` reports. */
export function hasChanges(plan: Plan): boolean {
  if (plan.invocations || plan.outputs.some(({ action }) => action !== "no-op")) return true;
  if (plan.mode === "refresh-only") return plan.drift.length > 0;
  return plan.changes.some(hasEffect);
}

/** The changes of the objects that are not deposed, by address. */
export function currentChanges<One extends Pick<Change, "address" | "deposed">>(
  changes: readonly One[],
): Map<string, One> {
  const current = new Map<string, One>();
  for (const change of changes) if (change.deposed === undefined) current.set(change.address.id, change);
  return current;
}
