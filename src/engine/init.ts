import { readBackendRecord } from "../backends/data-dir.ts";
import type { LoadedModules, Locator } from "../config/load.ts";
import type { ModuleTree, Variable } from "../config/module.ts";
import { diskSources } from "../config/sources.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { InstallEvent } from "../install/events.ts";
import { type Installer, withInstaller } from "../install/installer.ts";
import { installModules } from "../install/modules/install.ts";
import { dataDir } from "../install/places.ts";
import { installProviders, type ProviderInstallOptions } from "../install/providers/install.ts";
import type { Listener } from "../plan/events.ts";
import { readState } from "../state/recovery.ts";
import type { State } from "../state/state.ts";
import { askFor, type LoadedRoot, loadRootModule, loadWorkspaceConfiguration, warnThrough } from "./configuration.ts";
import { type BackendInitOptions, initializeBackend } from "./init-backend.ts";
import { installedModules } from "./modules.ts";
import type { VariableOptions, WorkspaceOptions } from "./options.ts";
import { overridesWarning, pluginsNeeded } from "./packages.ts";
import { currentWorkspace, DEFAULT_BACKEND, declaredBackend, storeOf } from "./store.ts";

/** A stage that is starting, or something that happened within one. `empty` ends an `init` that found no files. */
export type InitStep = { readonly kind: "empty" | "backend" | "modules" | "providers" } | InstallEvent;

export type InstallOptions = VariableOptions & {
  readonly onStep?: ((step: InitStep) => void) | undefined;
  /** Hears warnings. */
  readonly onEvent?: Listener | undefined;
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
  options: WorkspaceOptions,
  run: InstallOptions,
  work: (installer: Installer) => Promise<T>,
): Promise<T> {
  const observer = {
    report: (event: InstallEvent) => run.onStep?.(event),
    warn: warnThrough(run.onEvent),
    signal: run.signal,
  };
  return withInstaller(options, observer, work);
}

/** Evaluates the backend block, and asks for each variable that it turns out to need. */
async function askingForBackend({ root, inputs, given }: LoadedRoot, ask: VariableOptions["ask"]) {
  for (;;) {
    const used = new Set<Variable>();
    const rootVariable = (variable: Variable) => {
      used.add(variable);
      return inputs.rootVariable(variable);
    };
    try {
      return declaredBackend({ root, inputs: { ...inputs, rootVariable } });
    } catch (caught) {
      if (!ask || [...used].every((variable) => variable.default || given().has(variable.name))) throw caught;
      await askFor(used, given(), ask);
    }
  }
}

/** The state says which providers its objects need. Undefined if `backend` is false and none has been set up. */
async function setUpBackend(
  options: WorkspaceOptions,
  loaded: LoadedRoot,
  run: InitOptions,
): Promise<State | undefined> {
  if (run.backend === false) {
    const record = await readBackendRecord(dataDir(options));
    if (!record && loaded.root.module.backend) return undefined;
    return readState(storeOf(options, record ?? DEFAULT_BACKEND, currentWorkspace(options)));
  }
  run.onStep?.({ kind: "backend" });
  const declared = await askingForBackend(loaded, run.ask);
  const backend = await initializeBackend(options, declared, run, warnThrough(run.onEvent));
  return readState(storeOf(options, backend, currentWorkspace(options)));
}

/** The configuration is read once for each level of fetched modules, and each warning is passed on once. */
function warningOnce(onEvent: Listener | undefined): Listener {
  const heard = new Set<string>();
  const keyOf = ({ summary, detail, at }: Diagnostic): string => [summary, detail, at?.file.name, at?.start].join();
  return (event) => {
    if (event.kind === "warning" && heard.size === heard.add(keyOf(event.diagnostic)).size) return;
    onEvent?.(event);
  };
}

function loadModules(
  options: WorkspaceOptions,
  installer: Installer,
  loaded: LoadedRoot,
  run: InitOptions,
): Promise<Pick<LoadedModules, "trees">> {
  const load = async (locate: Locator) => {
    const { trees } = await loadWorkspaceConfiguration(options, { ...run, given: loaded.given, locate });
    const further = run.alsoLoad?.(locate, loaded) ?? [];
    return { trees: new Map([...trees, ...further.map((tree, index) => [String(index), tree] as const)]) };
  };
  return run.get === false ? load(installedModules(options)) : installModules(installer, load, run.upgrade ?? false);
}

/** `plumb get`: installs the modules alone. With `upgrade`, it fetches again those that are there. */
export function getModules(
  options: WorkspaceOptions,
  given: InstallOptions & Pick<InitOptions, "upgrade">,
): Promise<void> {
  const run = { ...given, onEvent: warningOnce(given.onEvent) };
  return installing(options, run, async (installer) => {
    await loadModules(options, installer, loadRootModule(options, run), run);
  });
}

/** `plumb init`: sets up the backend, installs modules and providers, and writes the lock file. It changes no state. */
export async function initialize(options: WorkspaceOptions, given: InitOptions = {}): Promise<void> {
  const run = { ...given, onEvent: warningOnce(given.onEvent) };
  const loaded = loadRootModule(options, run);
  if (diskSources(options.directory)(".")?.length === 0) return run.onStep?.({ kind: "empty" });

  await installing(options, run, async (installer) => {
    const state = await setUpBackend(options, loaded, run);
    if (loaded.root.module.calls.size > 0 && run.get !== false) run.onStep?.({ kind: "modules" });
    const modules = await loadModules(options, installer, loaded, run);

    run.onStep?.({ kind: "providers" });
    const { devOverrides } = installer.config;
    const supplied = new Set([...devOverrides.keys(), ...(options.providers ?? []).map(({ source }) => source.id)]);
    const needs = pluginsNeeded(options, modules, state);
    if (needs.some(({ source }) => devOverrides.has(source.id))) installer.warn(overridesWarning(devOverrides));
    const released = needs.filter(({ source }) => !supplied.has(source.id));
    await installProviders(installer, released, { ...run, supplied });
  });
}
