import type { Stopwatch } from "../../base/stopwatch.ts";
import type { Variable } from "../../config/module.ts";
import type { Sources } from "../../config/sources.ts";
import type { VariableOption } from "../../config/variables.ts";
import type { ProviderPackage } from "../../providers/provider.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import type { StateFiles } from "../../state/backends/local/named-files.ts";
import type { StateStore } from "../../state/store.ts";
import type { Environment } from "../../system/environment.ts";
import type { RunEventListener } from "../plan/events.ts";
import type { Plan, PlanMode } from "../plan/plan.ts";
import type { ProgressCountListener } from "../plan/progress-count.ts";

export type WorkspaceOptions = {
  /** Absolute. Holds the root module; relative paths start here, and providers and provisioners run here. */
  readonly directory: string;
  /** What `path.cwd` gives: where the user was before `-chdir`. Defaults to `directory`. */
  readonly invokedFrom?: string | undefined;
  readonly env: Environment;
  /** Receives log lines when `TF_LOG` asks for them. */
  readonly log?: ((line: string) => void) | undefined;
  /** Is told of each call of a provider, in operations whose own options have no stopwatch. */
  readonly stopwatch?: Stopwatch | undefined;
  /** Interrupts the operations that take no options of their own, such as validating and reading schemas. */
  readonly signal?: AbortSignal | undefined;
  /** Also ends the wait for a backend that does not take the run's work. */
  readonly stopSignal?: AbortSignal | undefined;
  /** Providers to use in place of installed ones. */
  readonly providers?: readonly ProviderPackage[] | undefined;
  /** A state to use in place of the backend's. */
  readonly store?: StateStore | undefined;
};

export type VariableOptions = {
  readonly variables?: readonly VariableOption[] | undefined;
  /** Asks for a required variable that has no value. Without it, such a variable is an error. */
  readonly ask?: ((variable: Variable) => Promise<string>) | undefined;
};

export type RunOptions = VariableOptions & {
  /** `-state`, `-state-out` and `-backup`, which only the local backend obeys. */
  readonly stateFiles?: StateFiles | undefined;
  readonly parallelism?: number | undefined;
  /** `-lock` and `-lock-timeout`. By default the state is locked, and a held lock is an error at once. */
  readonly lock?: boolean | undefined;
  readonly lockTimeoutMs?: number | undefined;
  /** Once aborted, nothing more starts. A plan stops at once. The operations of an apply finish and are saved. */
  readonly signal?: AbortSignal | undefined;
  /** Stops those operations too: providers are sent `Stop`, and provisioners are ended. Abort `signal` with it. */
  readonly stopSignal?: AbortSignal | undefined;
  readonly onEvent?: RunEventListener | undefined;
  /** Collects each secret that the run meets. `withRedaction` sets it. */
  readonly redactor?: Redactor | undefined;
  /** Records where the time goes, for `-profile` and `TF_LOG`. */
  readonly stopwatch?: Stopwatch | undefined;
  readonly onProgressCount?: ProgressCountListener | undefined;
};

export type ImportOptions = RunOptions & {
  /** `-config`: where the root module's files are, if not in the working directory. */
  readonly configDirectory?: string | undefined;
};

export type PlanOptions = RunOptions & {
  readonly mode?: PlanMode | undefined;
  readonly refresh?: boolean | undefined;
  /** Leaves what cannot be planned yet for a later round. Only a normal plan has any need to. */
  readonly allowDeferral?: boolean | undefined;
  readonly targets?: readonly string[] | undefined;
  readonly excludes?: readonly string[] | undefined;
  readonly only?: readonly string[] | undefined;
  readonly withDependents?: boolean | undefined;
  readonly minimalRefresh?: boolean | undefined;
  /** The instances that a minimal refresh reads in any case. */
  readonly rereads?: readonly string[] | undefined;
  /** Why a partial plan is called for. The plan carries it. */
  readonly incident?: string | undefined;
  readonly replace?: readonly string[] | undefined;
  /** The action to invoke. The plan then only refreshes what that uses. */
  readonly invoke?: string | undefined;
  /** In place of the files on disk, to try an edit before it is made. */
  readonly sources?: Sources | undefined;
  /** The plans of other roots that will be applied first. See upstream.ts. */
  readonly after?: readonly Plan[] | undefined;
  /**
   * Asks for a resource block to be generated for each import whose target is not declared, and is given them by
   * address. The plan is then made with those blocks added. Without it, such an import is an error.
   */
  readonly onGenerated?: ((blocks: ReadonlyMap<string, string>) => void) | undefined;
};
