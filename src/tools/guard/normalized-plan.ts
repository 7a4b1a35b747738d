import type { ImportOutcome, PlanMode, Sides } from "../../core/plan/plan.ts";
import type { PlanExtensionJson } from "../../formats/plan-extension.ts";
import type { Address } from "../../language/addresses/address.ts";
import type { Value } from "../../language/values/value.ts";
import type { SecretKeys } from "../../secrets/instance-keys.ts";

/** One entry of `resource_changes` or `resource_drift`. The values carry their sensitive marks and unknowns. */
export type NormalizedChange = {
  readonly address: Address;
  readonly previous: Address | undefined;
  readonly deposed: string | undefined;
  readonly actions: readonly string[];
  readonly reason: string | undefined;
  readonly importing: boolean;
  /** The id or the identity that it is imported by, as the plan gives it. */
  readonly importedBy: Value | undefined;
  readonly before: Value;
  readonly after: Value;
  /** In plumb's own plans, the same values with their types, which tell a set from a list. */
  readonly typed?: Sides | undefined;
};

/** One entry of `action_invocations`. */
export type NormalizedInvocation = {
  readonly address: Address;
  /** Absent under `-invoke`. `event` is spelled as in the configuration, and `turn` orders those of one event. */
  readonly trigger:
    | { readonly resource: Address; readonly event: string; readonly turn: readonly [block: number, position: number] }
    | undefined;
  readonly config: Value;
};

export type PriorObject = {
  readonly address: Address;
  readonly deposed: string | undefined;
  readonly tainted: boolean;
  readonly value: Value;
};

/** What only plumb's plans record. */
export type PlumbExtension = {
  readonly mode: PlanMode;
  /** What `plan -incident` gave. */
  readonly incident: string | undefined;
  /** The objects that the plan did not read again. */
  readonly unread: readonly string[];
  /** The flags that made the plan partial, such as `-target=a.b`. */
  readonly selection: readonly string[];
  readonly unmatched: readonly string[];
  /** The blocks and instances that wait for a later round. */
  readonly deferred: readonly string[];
  /** The objects that are left out or deferred, and still move. `changes` has them too. */
  readonly alsoMoved: readonly { readonly address: Address; readonly previous: Address }[];
  readonly imports: readonly { readonly to: Address; readonly outcome: ImportOutcome["outcome"] }[];
  readonly revertedHotfixes: PlanExtensionJson["reverted_hotfixes"];
};

/** A plan of any engine, as guard sees it. A field that the engine's format lacks is undefined. */
export type NormalizedPlan = {
  /** The release of the engine that made it, and when. */
  readonly version: string | undefined;
  readonly timestamp: string | undefined;
  readonly errored: boolean | undefined;
  readonly complete: boolean | undefined;
  readonly changes: readonly NormalizedChange[];
  readonly drift: readonly NormalizedChange[];
  /** Those of one instance and event stand together, in the order in which they run. */
  readonly invocations: readonly NormalizedInvocation[];
  /** The prior state. It already holds the objects being imported, and has moved ones at their new addresses. */
  readonly prior: readonly PriorObject[];
  /** The root variables, marked as sensitive where the plan says that they are. */
  readonly variables: ReadonlyMap<string, Value>;
  readonly outputs: ReadonlyMap<string, Pick<NormalizedChange, "actions" | "before" | "after" | "typed">>;
  /** `pass` or `fail`, by the address of each thing with conditions that the plan has decided. */
  readonly checks: ReadonlyMap<string, string>;
  /** The managed resources that the plan's own record of the configuration declares without count or for_each. */
  readonly unrepeated: readonly string[];
  readonly plumb: PlumbExtension | undefined;
  readonly secretKeys?: SecretKeys;
  readonly staleEchoes?: readonly string[] | undefined;
};

/** Every value that a plan holds, and so every secret. */
export const valuesIn = ({ changes, drift, outputs, prior, variables, invocations }: NormalizedPlan): Value[] => [
  ...invocations.map(({ config }) => config),
  ...[...changes, ...drift, ...outputs.values()].flatMap(({ before, after }) => [before, after]),
  ...prior.map(({ value }) => value),
  ...variables.values(),
];

/** Such as `after_create of a.b`. */
export const occasionOf = ({ trigger }: NormalizedInvocation): string =>
  trigger ? `${trigger.event} of ${trigger.resource.id}` : "-invoke";

export const isManaged = ({ address }: { readonly address: Address }): boolean => address.block.mode === "managed";

export const deletes = (change: NormalizedChange): boolean => isManaged(change) && change.actions.includes("delete");

/** A replacement under `destroy = false`. Terraform lists the create first, and OpenTofu the forget. */
export const forgetsOld = ({ actions }: NormalizedChange): boolean =>
  actions.includes("create") && actions.includes("forget");

/** The mode of a plan. Terraform and OpenTofu do not record it, so it is inferred from their changes. */
export function modeOf({
  plumb,
  changes,
  prior,
  drift,
  unrepeated,
  complete,
  errored,
  invocations,
}: NormalizedPlan): PlanMode {
  if (plumb) return plumb.mode;
  if (invocations.some(({ trigger }) => !trigger)) return "refresh-only";
  const managed = changes.filter(isManaged);
  if (managed.length === 0) {
    const hadWork = prior.some(isManaged) || drift.length > 0 || unrepeated.length > 0;
    return hadWork && complete !== false && !errored ? "refresh-only" : "normal";
  }
  // Outside a destroy plan, the delete of a current object always gives its reason.
  const unexplained = managed.some((change) => change.actions.join() === "delete" && !change.reason && !change.deposed);
  return unexplained && managed.every(({ actions }) => !actions.includes("create") && !actions.includes("update"))
    ? "destroy"
    : "normal";
}

type SummaryAction = "destroy" | "replace" | "forget" | "update" | "create" | "import" | "move";

/** The one word that a report gives for a change: the most severe thing that it does. Undefined if it does nothing. */
export function summaryActionOf(change: NormalizedChange): SummaryAction | undefined {
  const { actions, importing, previous } = change;
  if (forgetsOld(change)) return "replace";
  if (actions.includes("delete")) return actions.includes("create") ? "replace" : "destroy";
  const action = (["forget", "update", "create"] as const).find((one) => actions.includes(one));
  return action ?? (importing ? "import" : previous ? "move" : undefined);
}
