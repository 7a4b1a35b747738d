import { formatSource, type ProviderSource } from "../addresses/provider.ts";
import { formatConstraints, satisfies } from "../addresses/version.ts";
import type { LoadedModules } from "../config/load.ts";
import { type Diagnostic, failure, warning } from "../diagnostics/diagnostic.ts";
import { cacheOf } from "../install/cache.ts";
import { readCliConfig } from "../install/cli-config.ts";
import { dataDirName } from "../install/places.ts";
import { findInstalled, inspectOverride, providersDir, type Unpacked } from "../install/providers/installed.ts";
import { entriesFor, type LockEntry, type LockFile, readLockFile } from "../install/providers/lock-file.ts";
import { type Need, neededProviders } from "../install/providers/needs.ts";
import type { Listener } from "../plan/events.ts";
import { builtInPackage } from "../providers/builtin/package.ts";
import type { Cache } from "../providers/plugin/options.ts";
import { startPlugin } from "../providers/plugin/start.ts";
import type { ProviderPackage } from "../providers/provider.ts";
import type { State } from "../state/state.ts";
import { warnThrough } from "./configuration.ts";
import type { WorkspaceOptions } from "./options.ts";
import { remoteStateReader } from "./store.ts";

/** The entries of the lock file. There are none if there is no such file. */
export const lockedProviders = async (options: WorkspaceOptions): Promise<readonly LockEntry[]> =>
  readLockFile(options.directory).entries;

/** The providers that must come from outside: all that are needed, less the built-in one and `options.providers`. */
export const pluginsNeeded = (
  options: WorkspaceOptions,
  { trees }: Pick<LoadedModules, "trees">,
  state: State | undefined,
): Need[] =>
  neededProviders(trees.values(), state).filter(
    (need) => !options.providers?.some(({ source }) => source.id === need.source.id),
  );

const bulleted = (lines: readonly string[]): string => lines.map((line) => `  - ${line}\n`).join("");

export function overridesWarning(overrides: ReadonlyMap<string, string>): Diagnostic {
  const list = bulleted(Array.from(overrides, ([id, directory]) => `${id} in ${directory}`));
  return warning(
    "Provider development overrides are in effect",
    `The CLI configuration runs these in place of released versions:\n${list}\nA release may not read the state that they write.`,
  );
}

function requireLocked(needs: readonly Need[], lock: LockFile): void {
  let command = "plumb init";
  const faults = needs.flatMap(({ source, constraints }) => {
    const [entry] = entriesFor(lock, source);
    if (!entry) return `${formatSource(source)} is needed, and no version is selected`;
    if (constraints.length === 0 || satisfies(entry.version, constraints)) return [];
    command = "plumb init -upgrade";
    return `${formatSource(entry.source)} is locked at ${entry.version}, which "${formatConstraints(constraints)}" rules out`;
  });
  if (faults.length === 0) return;
  const detail = `The lock file does not fit the configuration:\n${bulleted(faults)}\nRun "${command}".`;
  throw failure("Inconsistent dependency lock file", detail);
}

const pluginPackage = (
  { directory, env, log }: WorkspaceOptions,
  cache: Cache,
  { executable, checksum }: Unpacked,
  source: ProviderSource,
  version?: string,
): ProviderPackage => ({
  source,
  version,
  checksum,
  start: () => startPlugin({ executable, source, directory, env, log, memory: { cache, checksum } }),
});

async function pluginPackages(
  options: WorkspaceOptions,
  needs: readonly Need[],
  onEvent: Listener | undefined,
): Promise<ProviderPackage[]> {
  const warn = warnThrough(onEvent);
  const { devOverrides } = readCliConfig(options, warn);
  const lock = readLockFile(options.directory);
  const cache = cacheOf(options);
  const released = needs.filter(({ source }) => !devOverrides.has(source.id));
  requireLocked(released, lock);
  if (released.length < needs.length) warn(overridesWarning(devOverrides));

  const packageOrFault = async ({ source }: Need): Promise<ProviderPackage | string> => {
    const override = devOverrides.get(source.id);
    if (override) {
      const found = await inspectOverride(override, source, cache);
      return found ? pluginPackage(options, cache, found, source) : `${formatSource(source)} is not in ${override}`;
    }
    const entries = entriesFor(lock, source);
    const { source: spelled = source, version } = entries[0] ?? {};
    const found = await findInstalled(providersDir(options), entries, cache);
    if (found?.allowed) return pluginPackage(options, cache, found, spelled, version);
    const name = `${formatSource(spelled)} ${version}`;
    return found ? `${name} does not match any of the checksums in the lock file` : `${name} is not there`;
  };
  const outcomes = await Promise.all(needs.map(packageOrFault));
  const faults = outcomes.filter((outcome) => typeof outcome === "string");
  if (faults.length === 0) return outcomes.filter((outcome) => typeof outcome !== "string");
  throw failure(
    "Required plugins are not installed",
    `${dataDirName(options)}/providers does not hold what is needed:\n${bulleted(faults)}\nRun "plumb init".`,
  );
}

/**
 * The built-in provider, `options.providers`, and each other provider that the configuration or the state needs,
 * by the id of its source. An installed one is checked against the lock file. Nothing is started.
 * `onEvent` hears the warning that development overrides are in effect.
 */
export async function providerPackages(
  options: WorkspaceOptions,
  configuration: Pick<LoadedModules, "trees">,
  state: State | undefined,
  onEvent?: Listener,
): Promise<ReadonlyMap<string, ProviderPackage>> {
  const needs = pluginsNeeded(options, configuration, state);
  const plugins = needs.length > 0 ? await pluginPackages(options, needs, onEvent) : [];
  const all = [builtInPackage(remoteStateReader(options)), ...(options.providers ?? []), ...plugins];
  return new Map(all.map((found) => [found.source.id, found]));
}
