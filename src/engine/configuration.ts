import { LANGUAGE_VERSION } from "../addresses/release.ts";
import { type Configuration, configurationOf } from "../config/configuration.ts";
import { type EarlyInputs, earlyHost, type Surroundings } from "../config/early.ts";
import { type LoadedModules, type Locator, loadModules, moduleReader, rootTree } from "../config/load.ts";
import type { ModuleTree, Variable } from "../config/module.ts";
import { diskSources, type Sources } from "../config/sources.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { Listener } from "../plan/events.ts";
import type { StandIns } from "../scope/run.ts";
import { installedModules } from "./modules.ts";
import type { VariableOptions, WorkspaceOptions } from "./options.ts";
import { currentWorkspace } from "./store.ts";
import { type Given, givenAsText, givenVariables, rootValue } from "./variables.ts";

export type LoadOptions = VariableOptions & {
  readonly onEvent?: Listener | undefined;
  /** In place of the installed modules. */
  readonly locate?: Locator | undefined;
  /** In place of the files on disk. */
  readonly sources?: Sources | undefined;
  /** In place of the variables from files, options and the environment. */
  readonly given?: ((root: ModuleTree) => Map<string, Given>) | undefined;
  /** In place of the selected workspace. */
  readonly workspace?: string | undefined;
};

/** The root module alone, which is all that finding the state takes. Its tree has no children. */
export type LoadedRoot = {
  readonly root: ModuleTree;
  /** For `earlyContext`. */
  readonly inputs: EarlyInputs;
  /** The root variables that have been given. They are read on first use, since most commands need none. */
  given(): Map<string, Given>;
};

export type LoadedWorkspace = LoadedRoot &
  LoadedModules & {
    /** With the reference graph, which is built on first use: `init` must not fail on a mistaken reference. */
    configuration(): Configuration;
    readonly standIns?: StandIns | undefined;
  };

export const warnThrough =
  (onEvent: Listener | undefined) =>
  (diagnostic: Diagnostic): void =>
    onEvent?.({ kind: "warning", diagnostic });

function surroundingsOf(
  { directory, invokedFrom = directory, env }: WorkspaceOptions,
  workspace: string,
): Surroundings {
  const host = earlyHost(directory, env.HOME);
  return { workspace, invokedFrom, host };
}

function start(options: WorkspaceOptions, load: LoadOptions) {
  const warn = warnThrough(load.onEvent);
  const level = options.env.PLUMB_LANGUAGE_VERSION || LANGUAGE_VERSION;
  const reader = moduleReader(load.sources ?? diskSources(options.directory), level, warn);
  const root = rootTree(reader);
  let known: Map<string, Given> | undefined;
  const given = (): Map<string, Given> => {
    known ??= load.given?.(root) ?? givenVariables(options, root.module.variables, load.variables ?? [], warn);
    return known;
  };
  const missing = new Set<Variable>();
  const rootVariable: EarlyInputs["rootVariable"] = (variable) => {
    if (!variable.default && !given().has(variable.name)) missing.add(variable);
    return rootValue(variable, given().get(variable.name));
  };
  const inputs = { ...surroundingsOf(options, load.workspace ?? currentWorkspace(options)), rootVariable };
  return { reader, missing, loaded: { root, inputs, given } };
}

export const loadRootModule = (options: WorkspaceOptions, load: LoadOptions = {}): LoadedRoot =>
  start(options, load).loaded;

/** Asks for each of these variables that is required and has no value yet. */
export async function askFor(
  variables: Iterable<Variable>,
  given: Map<string, Given>,
  ask: VariableOptions["ask"],
): Promise<void> {
  for (const variable of variables) {
    if (!ask || variable.default || given.has(variable.name)) continue;
    given.set(variable.name, givenAsText(variable, await ask(variable)));
  }
}

/** Reads every module. If a module's source needs a variable that has no value, it asks and starts again. */
export async function loadWorkspaceConfiguration(
  options: WorkspaceOptions,
  load: LoadOptions = {},
): Promise<LoadedWorkspace> {
  const { reader, missing, loaded } = start(options, load);
  const locate = load.locate ?? installedModules(options);
  for (;;) {
    try {
      const modules = loadModules(reader, locate, loaded.inputs);
      let built: Configuration | undefined;
      return { ...loaded, ...modules, configuration: () => (built ??= configurationOf(modules)) };
    } catch (caught) {
      if (!load.ask || missing.size === 0) throw caught;
      await askFor(missing, loaded.given(), load.ask);
      missing.clear();
    }
  }
}
