import { setImmediate } from "node:timers/promises";
import { limiter } from "../../base/concurrency.ts";
import type { Stopwatch } from "../../base/stopwatch.ts";
import type { Value } from "../../language/values/value.ts";
import type { ProviderPool } from "../../providers/pool.ts";
import type { ProviderPackage } from "../../providers/provider.ts";
import { timedPackage } from "../../providers/timed.ts";
import { Redactor } from "../../secrets/redactor.ts";
import { type SessionOptions, StateSession } from "../../state/session.ts";
import type { State } from "../../state/state.ts";
import type { StateStore } from "../../state/store.ts";
import { type PinnedFiles, pinnedFiles } from "../scope/files.ts";
import type { Run } from "../scope/run.ts";
import { type LoadedConfiguration, warningSender } from "./configuration.ts";
import type { RunOptions, WorkspaceOptions } from "./options.ts";
import { lockedPackages, type PackageRequest, providerPackages } from "./packages.ts";

const DEFAULT_PARALLELISM = 10;

export type EngineRun = Run & { readonly plannedFiles: PinnedFiles };

const timedBy = (stopwatch: Stopwatch | undefined, packages: Iterable<ProviderPackage>): ProviderPackage[] =>
  Array.from(packages, (one) => (stopwatch ? timedPackage(one, stopwatch) : one));

/** Lets the providers start while the configuration is parsed and the state is fetched. */
export async function startLockedProviders(
  options: WorkspaceOptions,
  pool: ProviderPool,
  { stopwatch = options.stopwatch }: RunOptions,
): Promise<void> {
  const packages = await lockedPackages(options);
  if (packages.length === 0) return;
  pool.startEarly(timedBy(stopwatch, packages));
  // Parsing does not yield, so the processes must be under way before it begins.
  await setImmediate();
}

/** Starts every provider that the modules or the state need, and reads their schemas. */
export async function loadProviders(
  options: WorkspaceOptions,
  pool: ProviderPool,
  modules: Parameters<typeof providerPackages>[1],
  state: State | undefined,
  { onEvent, stopwatch = options.stopwatch, asksAfresh }: RunOptions & Pick<PackageRequest, "asksAfresh"> = {},
): Promise<void> {
  const verified = pool.startedEarly;
  const packages = [...(await providerPackages(options, modules, state, { onEvent, asksAfresh, verified })).values()];
  await pool.load(
    packages.flatMap((one) => (verified.has(one.source.id) ? one : timedBy(stopwatch, [one]))),
    Array.from(state?.instances.values() ?? [], ({ provider }) => provider.source),
  );
}

export function runOf(
  loaded: Pick<LoadedConfiguration, "configuration" | "inputs" | "mocks">,
  providers: ProviderPool,
  { parallelism = DEFAULT_PARALLELISM, signal, onEvent, stopwatch, redactor = new Redactor() }: RunOptions,
  inputs: { readonly variables: ReadonlyMap<string, Value>; readonly planTime: Date | undefined },
): EngineRun {
  for (const value of inputs.variables.values()) redactor.learn(value);
  return {
    ...inputs,
    configuration: loaded.configuration(),
    providers,
    workspaceContext: loaded.inputs,
    mocks: loaded.mocks,
    plannedFiles: pinnedFiles(loaded.inputs.host.files),
    limit: limiter(parallelism),
    parallelism,
    signal,
    stopwatch,
    redactor,
    warn: warningSender(onEvent),
  };
}

export type SessionRequest = Pick<RunOptions, "lock" | "lockTimeoutMs" | "signal" | "onEvent"> &
  Pick<SessionOptions, "journalChoice">;

/** Holds the state's lock for as long as `work` takes, and then writes what it recorded. */
export async function withSession<T>(
  store: StateStore,
  operation: string,
  { lock = true, lockTimeoutMs = 0, signal, onEvent, journalChoice }: SessionRequest,
  work: (session: StateSession) => Promise<T>,
): Promise<T> {
  if (operation === "plan" || operation === "apply") await store.admitRun?.();
  const session = await StateSession.open(store, {
    operation,
    lock,
    lockTimeoutMs,
    signal,
    journalChoice,
    warn: warningSender(onEvent),
  });
  try {
    return await work(session);
  } finally {
    // If `work` closed the session itself, it has already reported any failure to do so.
    if (!session.isClosed) await session.close();
  }
}
