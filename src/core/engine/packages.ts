import { type Diagnostic, diagnosticsOf, error, failure, hasCode, warning } from "../../base/diagnostic.ts";
import type { LoadedModules } from "../../config/load.ts";
import { cacheOf, usesCache } from "../../install/cache.ts";
import { readCliConfig } from "../../install/cli-config.ts";
import {
  findInstalled,
  inspectOverride,
  providersDir,
  type UnpackedPackage,
} from "../../install/providers/installed.ts";
import { entriesFor, type LockEntry, type LockFile, readLockFile } from "../../install/providers/lock-file.ts";
import { spelledForRoot } from "../../install/providers/managing-engine.ts";
import { type NeededProvider, neededProviders } from "../../install/providers/needs.ts";
import { formatSource, LEGACY_NAMESPACE, type ProviderSource } from "../../language/addresses/provider.ts";
import { formatConstraints, satisfies } from "../../language/addresses/version.ts";
import { builtInPackage } from "../../providers/builtin/package.ts";
import { memoryOf } from "../../providers/plugin/memory/memory.ts";
import { type PluginListener, reattachedProviders } from "../../providers/plugin/reattach.ts";
import { attachPlugin, startPlugin } from "../../providers/plugin/start.ts";
import type { ProviderPackage } from "../../providers/provider.ts";
import type { State } from "../../state/state.ts";
import { dataDirName } from "../../system/environment.ts";
import type { RunEventListener } from "../plan/events.ts";
import { mapFailure } from "../plan/planned.ts";
import { remoteStateReader } from "./backend.ts";
import { warningSender } from "./configuration.ts";
import { usesDataStore } from "./data-store.ts";
import type { Encryption } from "./encryption.ts";
import type { WorkspaceOptions } from "./options.ts";

/** The entries of the lock file. There are none if there is no such file. */
export const lockedProviders = async (options: WorkspaceOptions): Promise<readonly LockEntry[]> =>
  readLockFile(options.directory).entries.filter(({ isPlumbOnly }) => !isPlumbOnly);

function refuseLegacyProviders(state: State | undefined): void {
  for (const { provider } of state?.instances.values() ?? []) {
    const { namespace, type } = provider.source;
    if (namespace !== LEGACY_NAMESPACE) continue;
    throw failure(
      "invalid-legacy-provider-address",
      `The state is from before Terraform 0.13, and does not say who publishes the provider "${type}". ` +
        `If that is hashicorp, run "plumb state replace-provider -- -/${type} hashicorp/${type}".`,
    );
  }
}

/** The providers that must come from outside: all that are needed, less the built-in one and `options.providers`. */
export function pluginsNeeded(
  options: WorkspaceOptions,
  { trees }: Pick<LoadedModules, "trees">,
  state: State | undefined,
): NeededProvider[] {
  refuseLegacyProviders(state);
  return neededProviders(trees.values(), state).filter(
    (need) => !options.providers?.some(({ source }) => source.id === need.source.id),
  );
}

const bulleted = (lines: readonly string[]): string => lines.map((line) => `  - ${line}\n`).join("");

export function overridesWarning(overrides: ReadonlyMap<string, string>): Diagnostic {
  const list = bulleted(Array.from(overrides, ([id, directory]) => `${id} in ${directory}`));
  return warning(
    "provider-development-overrides-are-in-effect",
    `The CLI configuration runs these in place of released versions:\n${list}\nA release may not read the state that they write.`,
  );
}

function requireLocked(needs: readonly NeededProvider[], lock: LockFile): void {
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
  throw failure("inconsistent-dependency-lock-file", detail);
}

/** For a `catch` in `validate`, where Terraform has another summary for a provider that `init` has not selected. */
export function asMissingProvider(caught: unknown): never {
  throw mapFailure(caught, (one) =>
    hasCode(one, "inconsistent-dependency-lock-file") ? error("missing-required-provider", one.detail) : one,
  );
}

export type PackageRequest = {
  /** Gets the warning that development overrides are in effect. */
  readonly onEvent?: RunEventListener | undefined;
  /** No provider's answer is recalled from an earlier run. */
  readonly asksAfresh?: boolean | undefined;
  /** Packages that this command has already checked against the lock file, by the id of their source. */
  readonly verified?: ReadonlyMap<string, ProviderPackage> | undefined;
};

function pluginPackage(
  options: WorkspaceOptions,
  { executable, checksum }: UnpackedPackage,
  { source, version }: Pick<ProviderPackage, "source" | "version">,
  { asksAfresh = false }: PackageRequest,
): ProviderPackage {
  const { directory, env, log } = options;
  const memory = usesCache(options)
    ? memoryOf({ executable, checksum, source, env, cache: cacheOf(options), asksAfresh })
    : undefined;
  const start = (signal?: AbortSignal) => startPlugin({ executable, source, directory, env, log, memory }, signal);
  return { source, version, checksum, start };
}

const attachedPackage = (
  { directory, env }: WorkspaceOptions,
  source: ProviderSource,
  listener: PluginListener,
): ProviderPackage => ({
  source,
  version: undefined,
  checksum: "reattached",
  start: () => attachPlugin({ source, directory, env }, listener),
});

async function pluginPackages(
  options: WorkspaceOptions,
  required: readonly NeededProvider[],
  state: State | undefined,
  request: PackageRequest,
): Promise<ProviderPackage[]> {
  const warn = warningSender(request.onEvent);
  const { devOverrides } = readCliConfig(options, warn);
  const lock = readLockFile(options.directory);
  const cache = cacheOf(options);
  const needs = spelledForRoot(options.directory, required, lock, state);
  const listeners = reattachedProviders(options.env);
  const started = needs.filter(({ source }) => !listeners.has(source.id));
  const released = started.filter(({ source }) => !devOverrides.has(source.id));
  requireLocked(released, lock);
  if (released.length < started.length) warn(overridesWarning(devOverrides));

  const packageOrFault = async ({ source }: NeededProvider): Promise<ProviderPackage | string> => {
    const listener = listeners.get(source.id);
    if (listener) return attachedPackage(options, source, listener);
    const override = devOverrides.get(source.id);
    if (override) {
      const found = await inspectOverride(override, source, cache);
      if (!found) return `${formatSource(source)} is not in ${override}`;
      return pluginPackage(options, found, { source, version: undefined }, { asksAfresh: true });
    }
    const entries = entriesFor(lock, source);
    const { source: spelled = source, version } = entries[0] ?? {};
    const verified = request.verified?.get(source.id);
    if (verified) return { ...verified, source: spelled };
    const found = await findInstalled(providersDir(options), entries, cache);
    if (found?.allowed) return pluginPackage(options, found, { source: spelled, version }, request);
    const name = `${formatSource(spelled)} ${version}`;
    return found ? `${name} does not match any of the checksums in the lock file` : `${name} is not there`;
  };
  const outcomes = await Promise.all(needs.map(packageOrFault));
  const faults = outcomes.filter((outcome) => typeof outcome === "string");
  if (faults.length === 0) return outcomes.filter((outcome) => typeof outcome !== "string");
  throw failure(
    "required-plugins-are-not-installed",
    `${dataDirName(options)}/providers does not hold what is needed:\n${bulleted(faults)}\nRun "plumb init".`,
  );
}

/**
 * The built-in provider, `options.providers`, and each other provider that the configuration or the state needs,
 * by the id of its source. An installed one is checked against the lock file. Nothing is started.
 */
export async function providerPackages(
  options: WorkspaceOptions,
  configuration: Pick<LoadedModules, "trees"> & { readonly encryption?: Encryption },
  state: State | undefined,
  request: PackageRequest = {},
): Promise<ReadonlyMap<string, ProviderPackage>> {
  const needs = pluginsNeeded(options, configuration, state);
  const plugins = needs.length > 0 ? await pluginPackages(options, needs, state, request) : [];
  const all = [
    builtInPackage(remoteStateReader(options, configuration.encryption), {
      hasStore: usesDataStore(configuration.trees, state),
    }),
    ...(options.providers ?? []),
    ...plugins,
  ];
  return new Map(all.map((found) => [found.source.id, found]));
}

/** The plugins of the lock file, or none if any is amiss. `providerPackages` says what is, if the plugin is needed. */
export async function lockedPackages(options: WorkspaceOptions): Promise<ProviderPackage[]> {
  try {
    const sources = new Map(readLockFile(options.directory).entries.map(({ source }) => [source.id, source]));
    for (const { source } of options.providers ?? []) sources.delete(source.id);
    const needs = Array.from(sources.values(), (source) => ({
      source,
      constraints: [],
      hosts: new Set([source.host]),
    }));
    return needs.length > 0 ? await pluginPackages(options, needs, undefined, {}) : [];
  } catch (caught) {
    diagnosticsOf(caught);
    return [];
  }
}
