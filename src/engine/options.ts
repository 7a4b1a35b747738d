import type { Address } from "../addresses/address.ts";
import type { ProviderRef } from "../addresses/provider.ts";
import type { Variable } from "../config/module.ts";
import type { Stopwatch } from "../graph/stopwatch.ts";
import type { AdvanceListener } from "../plan/advance.ts";
import type { Listener } from "../plan/events.ts";
import type { PlanMode } from "../plan/plan.ts";
import type { ProviderPackage } from "../providers/provider.ts";
import type { ResourceSchema } from "../providers/schema.ts";
import type { StateStore } from "../state/store.ts";
import type { Value } from "../values/value.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export type WorkspaceOptions = {
  /** Absolute. Holds the root module; relative paths start here, and providers and provisioners run here. */
  readonly directory: string;
  /** What `path.cwd` gives: where the user was before `-chdir`. Defaults to `directory`. */
  readonly invokedFrom?: string | undefined;
  readonly env: Environment;
  /** Receives log lines when `TF_LOG` asks for them. */
  readonly log?: ((line: string) => void) | undefined;
  /** Providers to use in place of installed ones. */
  readonly providers?: readonly ProviderPackage[] | undefined;
  /** A state to use in place of the backend's. */
  readonly store?: StateStore | undefined;
};

/** `-var` and `-var-file`, in command-line order, or a value that needs no parsing. */
export type VariableOption =
  | { readonly name: string; readonly text: string }
  | { readonly name: string; readonly value: Value }
  | { readonly file: string };

export type VariableOptions = {
  readonly variables?: readonly VariableOption[] | undefined;
  /** Asks for a required variable that has no value. Without it, such a variable is an error. */
  readonly ask?: ((variable: Variable) => Promise<string>) | undefined;
};

export type RunOptions = VariableOptions & {
  readonly parallelism?: number | undefined;
  /** `-lock` and `-lock-timeout`. By default the state is locked, and a held lock is an error at once. */
  readonly lock?: boolean | undefined;
  readonly lockTimeoutMs?: number | undefined;
  /** Once aborted, nothing more starts. What is running finishes and is saved. */
  readonly signal?: AbortSignal | undefined;
  readonly onEvent?: Listener | undefined;
  /** Is told where the time goes. */
  readonly stopwatch?: Stopwatch | undefined;
  readonly onAdvance?: AdvanceListener | undefined;
};

export type ImportedObject = {
  readonly address: Address;
  readonly provider: ProviderRef;
  readonly schema: ResourceSchema;
  readonly value: Value;
};

export type PlanOptions = RunOptions & {
  readonly mode?: PlanMode | undefined;
  readonly refresh?: boolean | undefined;
  readonly targets?: readonly string[] | undefined;
  readonly excludes?: readonly string[] | undefined;
  readonly replace?: readonly string[] | undefined;
  /**
   * Gives the resource block for an import whose target is not declared. All such imports are read first, and the
   * plan is then made with those blocks added. Without it, such an import is an error.
   */
  readonly generateConfig?: ((imported: ImportedObject) => string) | undefined;
};
