import type { Diagnostic } from "../../base/diagnostic.ts";
import { Problems } from "../../base/diagnostic.ts";
import { SILENT } from "../../config/blocks/arguments.ts";
import type { LoadedModules, Locator } from "../../config/load.ts";
import { moduleReader, rootTree } from "../../config/load.ts";
import type { ModuleTree } from "../../config/module.ts";
import { diskSources, fileNames, isQueryFile, querySources } from "../../config/sources.ts";
import type { InstallEvent } from "../../install/events.ts";
import { type Installer, withInstaller } from "../../install/installer.ts";
import { installModules } from "../../install/modules/install.ts";
import { installProviders, type ProviderInstallOptions } from "../../install/providers/install.ts";
import { reattachedProviders } from "../../providers/plugin/reattach.ts";
import { readBackendRecord } from "../../state/backends/data-dir.ts";
import { readState } from "../../state/recovery.ts";
import type { State } from "../../state/state.ts";
import { dataDir } from "../../system/environment.ts";
import type { RunEventListener } from "../plan/events.ts";
import type { BackendSpec } from "../plan/plan.ts";
import { currentWorkspace, DEFAULT_BACKEND, declaredBackend, storeOf } from "./backend.ts";
import {
  asking,
  type LoadedRoot,
  type LoadOptions,
  loadConfiguration,
  loadRootModule,
  warningSender,
} from "./configuration.ts";
import { type BackendInitOptions, initializeBackend } from "./init-backend.ts";
import { installedModules } from "./modules.ts";
import type { VariableOptions, WorkspaceOptions } from "./options.ts";
import { overridesWarning, pluginsNeeded } from "./packages.ts";

/** A stage that is starting, or something that happened within one. `empty` ends an `init` that found no files. */
export type InitEvent =
  | { readonly kind: "empty" | "backend" | "modules" | "providers" }
  | { readonly kind: "backend-configured"; readonly type: string }
  | { readonly kind: "copy"; readonly source: string }
  | InstallEvent;

export type InstallOptions = VariableOptions & {
  readonly onInitEvent?: ((step: InitEvent) => void) | undefined;
  /** Called with each warning. */
  readonly onEvent?: RunEventListener | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Loads further modules, such as those that tests run, so that they and their providers are installed too. */
  readonly alsoLoad?: ((locate: Locator, loaded: LoadedRoot) => readonly ModuleTree[]) | undefined;
};

export type InitOptions = InstallOptions &
  BackendInitOptions &
  ProviderInstallOptions & {
    /** False leaves the backend as it is. */
    readonly backend?: boolean | undefined;
    /** False uses the modules that are already installed. */
    readonly get?: boolean | undefined;
  };

export function installing<T>(
  workspaceOptions: WorkspaceOptions,
  options: InstallOptions,
  work: (installer: Installer) => Promise<T>,
): Promise<T> {
  const observer = {
    report: (event: InstallEvent) => options.onInitEvent?.(event),
    warn: warningSender(options.onEvent),
    signal: options.signal,
  };
  return withInstaller(workspaceOptions, observer, work);
}

/**
 * Sets up the backend and reads its state, whose objects need providers too. Undefined if there is no backend to read.
 */
async function setUpBackend(
  workspaceOptions: WorkspaceOptions,
  loaded: LoadedRoot,
  options: InitOptions,
): Promise<State | undefined> {
  const cipherOfState = () => asking(loaded, options.ask, () => loaded.encryption("state"));
  const read = async (backend: BackendSpec): Promise<State> =>
    readState(
      storeOf(workspaceOptions, { backend, workspace: currentWorkspace(workspaceOptions) }, await cipherOfState()),
    );
  if (options.backend === false) {
    const record = await readBackendRecord(dataDir(workspaceOptions));
    // Whoever only validates may have no key.
    const isUntouched = !record && (loaded.root.module.backend || loaded.root.module.encryption.length > 0);
    return isUntouched ? undefined : read(record ?? DEFAULT_BACKEND);
  }
  options.onInitEvent?.({ kind: "backend" });
  const declared = await asking(loaded, options.ask, () => declaredBackend(loaded));
  const backend = await initializeBackend(workspaceOptions, declared, options, {
    cipher: await cipherOfState(),
    warn: warningSender(options.onEvent),
    onConfigured: (type) => options.onInitEvent?.({ kind: "backend-configured", type }),
  });
  return read(backend);
}

/** Drops repeated warnings, since the configuration is read again for each level of fetched modules. */
function warningOnce(onEvent: RunEventListener | undefined): RunEventListener {
  const seen = new Set<string>();
  const keyOf = ({ summary, detail, at }: Diagnostic): string => [summary, detail, at?.file.name, at?.start].join();
  return (event) => {
    if (event.kind === "warning") {
      const key = keyOf(event.diagnostic);
      if (seen.has(key)) return;
      seen.add(key);
    }
    onEvent?.(event);
  };
}

/**
 * The root module with its query files, which may name further providers. Terraform's `init` does not read them, so
 * they must not fail one: `query` reports their mistakes, and they add nothing to a lock file that is read-only.
 */
function queryTree({ directory, env }: WorkspaceOptions, options: InitOptions): ModuleTree[] {
  if (options.lockfileReadonly || !fileNames(directory)?.some(isQueryFile)) return [];
  return new Problems().attempt(() => [rootTree(moduleReader(querySources(directory), env, SILENT))]) ?? [];
}

/** The configuration's modules, its query files, and the modules of `alsoLoad`. */
export async function loadAllModules(
  workspaceOptions: WorkspaceOptions,
  options: InstallOptions & Pick<LoadOptions, "given">,
  locate = installedModules(workspaceOptions),
): Promise<Pick<LoadedModules, "trees">> {
  const loaded = await loadConfiguration(workspaceOptions, { ...options, locate });
  const further = [...(options.alsoLoad?.(locate, loaded) ?? []), ...queryTree(workspaceOptions, options)];
  return { trees: new Map([...loaded.trees, ...further.map((tree, index) => [String(index), tree] as const)]) };
}

function loadModules(
  workspaceOptions: WorkspaceOptions,
  installer: Installer,
  loaded: LoadedRoot,
  options: InitOptions,
): Promise<Pick<LoadedModules, "trees">> {
  const load = (locate: Locator) => loadAllModules(workspaceOptions, { ...options, given: loaded.given }, locate);
  return options.get === false
    ? load(installedModules(workspaceOptions))
    : installModules(installer, load, options.upgrade ?? false);
}

/** `plumb get`: installs the modules alone. With `upgrade`, it fetches again those that are there. */
export function getModules(
  workspaceOptions: WorkspaceOptions,
  given: InstallOptions & Pick<InitOptions, "upgrade">,
): Promise<void> {
  const options = { ...given, onEvent: warningOnce(given.onEvent) };
  return installing(workspaceOptions, options, async (installer) => {
    await loadModules(workspaceOptions, installer, loadRootModule(workspaceOptions, options), options);
  });
}

/** `plumb init`: sets up the backend, installs modules and providers, and writes the lock file. It changes no state. */
export async function initialize(workspaceOptions: WorkspaceOptions, given: InitOptions = {}): Promise<void> {
  const options = { ...given, onEvent: warningOnce(given.onEvent) };
  const loaded = loadRootModule(workspaceOptions, options);
  const hasFiles = diskSources(workspaceOptions.directory)(".")?.length !== 0;

  await installing(workspaceOptions, options, async (installer) => {
    // A directory without files may still have tests that run other modules.
    if (!hasFiles && (await loadModules(workspaceOptions, installer, loaded, options)).trees.size === 1) {
      return options.onInitEvent?.({ kind: "empty" });
    }
    const state = await setUpBackend(workspaceOptions, loaded, options);
    if (loaded.root.module.calls.size > 0 && options.get !== false) options.onInitEvent?.({ kind: "modules" });
    const modules = await loadModules(workspaceOptions, installer, loaded, options);

    options.onInitEvent?.({ kind: "providers" });
    const { devOverrides } = installer.config;
    const supplied = new Set([
      ...devOverrides.keys(),
      ...reattachedProviders(workspaceOptions.env).keys(),
      ...(workspaceOptions.providers ?? []).map(({ source }) => source.id),
    ]);
    const needs = pluginsNeeded(workspaceOptions, modules, state);
    if (needs.some(({ source }) => devOverrides.has(source.id))) installer.warn(overridesWarning(devOverrides));
    const released = needs.filter(({ source }) => !supplied.has(source.id));
    await installProviders(installer, released, { ...options, supplied, state });
  });
}
