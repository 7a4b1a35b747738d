import type { Address, ModuleInstance } from "../addresses/address.ts";
import type { ProviderRef } from "../addresses/provider.ts";
import type { Configuration } from "../config/configuration.ts";
import type { Surroundings } from "../config/early.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Limiter } from "../graph/concurrency.ts";
import type { Stopwatch } from "../graph/stopwatch.ts";
import type { Files } from "../language/context.ts";
import type { ProviderPool } from "../providers/pool.ts";
import type { Provider } from "../providers/provider.ts";
import type { Value } from "../values/value.ts";

/** What a test puts in place of parts of the configuration. Undefined leaves a part as it is. */
export type StandIns = {
  /** Serves this instance, in place of the provider that the configuration sets up. */
  provider(address: Address, ref: ProviderRef): Promise<Provider | undefined>;
  /** The outputs of a module instance, in which nothing else is then evaluated or declared. */
  outputs(module: ModuleInstance): ReadonlyMap<string, Value> | undefined;
};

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
  readonly parallelism: number;
  readonly signal: AbortSignal | undefined;
  readonly standIns?: StandIns | undefined;
  readonly stopwatch?: Stopwatch | undefined;
  warn(warning: Diagnostic): void;
};
