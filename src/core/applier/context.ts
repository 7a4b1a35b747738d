import type { Plan } from "../plan/plan.ts";
import type { Progress } from "../plan/progress.ts";
import type { ConfiguredProviders } from "../scope/configured-providers.ts";
import type { Scope } from "../scope/scope.ts";
import type { ActionLedger } from "./action-ledger.ts";
import type { WorkingState } from "./working-state.ts";

/** What all operations of one apply share. */
export type ApplyContext = {
  readonly plan: Plan;
  readonly scope: Scope;
  readonly configuredProviders: ConfiguredProviders;
  readonly progress: Progress;
  readonly objects: WorkingState;
  readonly actions: ActionLedger;
  /** Once aborted, providers have been sent `Stop`, and provisioners must end. */
  readonly stopSignal: AbortSignal | undefined;
  /** The environment variables that provisioners inherit. */
  readonly env: Readonly<Record<string, string | undefined>>;
};
