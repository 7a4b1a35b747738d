import type { Address } from "../../language/addresses/address.ts";
import type { Change } from "../plan/plan.ts";
import type { Progress } from "../plan/progress.ts";
import type { PlanRequest } from "../plan/request.ts";
import type { ConfiguredProviders } from "../scope/configured-providers.ts";
import type { Scope } from "../scope/scope.ts";
import type { BlockDependencies } from "./block-dependencies.ts";
import type { Deferrals } from "./deferrals.ts";
import type { EarlyReads } from "./early-reads.ts";
import type { Imports } from "./imports.ts";
import type { PlanBuilder } from "./plan-builder.ts";
import type { SelectionFilter } from "./selection.ts";

/** What every step of the planner works with. */
export type PlanContext = {
  readonly request: PlanRequest;
  readonly scope: Scope;
  readonly configuredProviders: ConfiguredProviders;
  readonly earlyReads: EarlyReads;
  readonly progress: Progress;
  readonly blockDependencies: BlockDependencies;
  readonly filter: SelectionFilter;
  readonly imports: Imports;
  readonly deferrals: Deferrals;
  readonly builder: PlanBuilder;
  readonly rehearsal?: Rehearsal | undefined;
};

/** For a walk that only finds what a full plan would do. It reads nothing, and has only the partial plan's `reads`. */
export type Rehearsal = Pick<PlanBuilder, "reads"> & {
  /** The partial plan's change of an instance, if a full plan without refresh is sure to make the same. */
  settled(address: Address): Change | undefined;
};
