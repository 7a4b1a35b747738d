import type { Configuration } from "../config/configuration.ts";
import type { Surroundings } from "../config/early.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Limiter } from "../graph/concurrency.ts";
import type { Files } from "../language/context.ts";
import type { ProviderPool } from "../providers/pool.ts";
import type { Value } from "../values/value.ts";

/** What the phases of one command share. */
export type Run = {
  readonly configuration: Configuration;
  readonly providers: ProviderPool;
  /** Its host reads the disk as it is now. */
  readonly surroundings: Surroundings;
  /** The disk as the plan saw it. */
  readonly plannedFiles: Files;
  readonly planTime: Date | undefined;
  /** Converted and marked. A variable that is not here is unknown. */
  readonly variables: ReadonlyMap<string, Value>;
  /** Bounds the work on resource instances, as `-parallelism` asks. */
  readonly limit: Limiter;
  readonly signal: AbortSignal | undefined;
  warn(warning: Diagnostic): void;
};
