import type { LoadedModules } from "../config/load.ts";
import { limiter } from "../graph/concurrency.ts";
import type { ProviderPool } from "../providers/pool.ts";
import { timedPackage } from "../providers/timed.ts";
import { type PinnedFiles, pinnedFiles } from "../scope/files.ts";
import type { Run } from "../scope/run.ts";
import { StateSession } from "../state/session.ts";
import type { State } from "../state/state.ts";
import type { StateStore } from "../state/store.ts";
import type { Value } from "../values/value.ts";
import { type LoadedWorkspace, warnThrough } from "./configuration.ts";
import type { RunOptions, WorkspaceOptions } from "./options.ts";
import { providerPackages } from "./packages.ts";

const DEFAULT_PARALLELISM = 10;

export type EngineRun = Run & { readonly plannedFiles: PinnedFiles };

/** Starts every provider that the modules or the state need, and reads their schemas. */
export async function loadProviders(
  options: WorkspaceOptions,
  pool: ProviderPool,
  modules: Pick<LoadedModules, "trees">,
  state: State | undefined,
  { onEvent, stopwatch }: RunOptions = {},
): Promise<void> {
  const packages = await providerPackages(options, modules, state, onEvent);
  await pool.load(
    Array.from(packages.values(), (one) => (stopwatch ? timedPackage(one, stopwatch) : one)),
    Array.from(state?.instances.values() ?? [], ({ provider }) => provider.source),
  );
}

export function runOf(
  loaded: LoadedWorkspace,
  providers: ProviderPool,
  { parallelism = DEFAULT_PARALLELISM, signal, onEvent, stopwatch }: RunOptions,
  inputs: { readonly variables: ReadonlyMap<string, Value>; readonly planTime: Date | undefined },
): EngineRun {
  return {
    ...inputs,
    configuration: loaded.configuration(),
    providers,
    surroundings: loaded.inputs,
    standIns: loaded.standIns,
    plannedFiles: pinnedFiles(loaded.inputs.host.files),
    limit: limiter(parallelism),
    parallelism,
    signal,
    stopwatch,
    warn: warnThrough(onEvent),
  };
}

/** Holds the state's lock for as long as `work` takes, and then writes what it recorded. */
export async function withSession<T>(
  store: StateStore,
  operation: string,
  { lock = true, lockTimeoutMs = 0, signal, onEvent }: RunOptions,
  work: (session: StateSession) => Promise<T>,
): Promise<T> {
  const session = await StateSession.open(store, {
    operation,
    lock,
    lockTimeoutMs,
    signal,
    warn: warnThrough(onEvent),
  });
  try {
    return await work(session);
  } finally {
    // A failure to close that `work` has met already is part of its result.
    if (!session.isClosed) await session.close();
  }
}
