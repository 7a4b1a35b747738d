import type { Address } from "../addresses/address.ts";
import type { ImportOutcome, PlanMode } from "../plan/plan.ts";
import type { Value } from "../values/value.ts";

/** One entry of `resource_changes` or `resource_drift`. The values carry their sensitive marks and unknowns. */
export type SubjectChange = {
  readonly address: Address;
  readonly previous: Address | undefined;
  readonly deposed: string | undefined;
  readonly actions: readonly string[];
  readonly reason: string | undefined;
  readonly importing: boolean;
  readonly before: Value;
  readonly after: Value;
};

export type PriorObject = {
  readonly address: Address;
  readonly deposed: string | undefined;
  readonly tainted: boolean;
  readonly value: Value;
};

/** What only plumb's plans record. */
export type Contract = {
  readonly mode: PlanMode;
  /** The flags that made the plan partial, such as `-target=a.b`. */
  readonly selection: readonly string[];
  readonly unmatched: readonly string[];
  readonly imports: readonly { readonly to: Address; readonly outcome: ImportOutcome["outcome"] }[];
};

/** A plan of any engine, as guard sees it. A field that the engine's format lacks is undefined. */
export type Subject = {
  readonly errored: boolean | undefined;
  readonly complete: boolean | undefined;
  readonly changes: readonly SubjectChange[];
  readonly drift: readonly SubjectChange[];
  /** It already holds the objects being imported, and moved ones at their new addresses. */
  readonly prior: readonly PriorObject[];
  /** Marked where the plan itself says that they are sensitive. */
  readonly variables: ReadonlyMap<string, Value>;
  readonly outputs: readonly Value[];
  /** The managed resources that the plan's own record of the configuration declares without count or for_each. */
  readonly singletons: readonly string[];
  readonly contract: Contract | undefined;
};

export const isManaged = ({ address }: { readonly address: Address }): boolean => address.block.mode === "managed";

export const deletes = (change: SubjectChange): boolean => isManaged(change) && change.actions.includes("delete");

/** Other engines do not record the mode, but each leaves its trace. */
export function modeOf({ contract, changes, prior, drift, singletons, complete, errored }: Subject): PlanMode {
  if (contract) return contract.mode;
  const managed = changes.filter(isManaged);
  if (managed.length === 0) {
    const hadWork = prior.some(isManaged) || drift.length > 0 || singletons.length > 0;
    return hadWork && complete !== false && !errored ? "refresh-only" : "normal";
  }
  // Outside a destroy plan, the delete of a current object always gives its reason.
  const unexplained = managed.some((change) => change.actions.join() === "delete" && !change.reason && !change.deposed);
  return unexplained && managed.every(({ actions }) => !actions.includes("create") && !actions.includes("update"))
    ? "destroy"
    : "normal";
}
