import { configurationOf } from "../config/configuration.ts";
import type { EarlyInputs } from "../config/early.ts";
import { type Diagnostic, diagnosticsOf, Problems } from "../diagnostics/diagnostic.ts";
import { loadRootModule } from "../engine/configuration.ts";
import { installedModules } from "../engine/modules.ts";
import type { WorkspaceOptions } from "../engine/options.ts";
import { loadProviders, runOf } from "../engine/run.ts";
import { validate } from "../planner/validate.ts";
import { ProviderPool } from "../providers/pool.ts";
import type { StandIns } from "../scope/run.ts";
import { readTestFiles, testDirectoryOf } from "./files/read-file.ts";
import { mistakesIn } from "./files/references.ts";
import type { RunBlock, TestFile } from "./files/test-file.ts";
import { loadRun, type ModuleFinder, type RunModules, readerFor, rootOfRun } from "./modules.ts";
import { strayOverrides } from "./stand-ins/overrides.ts";

export type Inspection = {
  readonly diagnostics: readonly Diagnostic[];
  /** Those that can be loaded before any variable is known. */
  readonly modules: ReadonlyMap<RunBlock, RunModules>;
  /** Why the others cannot. */
  readonly unloaded: readonly Diagnostic[];
};

/** What can be said of a test file without running anything. */
export function inspect(finder: ModuleFinder, file: TestFile, inputs: EarlyInputs): Inspection {
  const [mistakes, unloaded] = [new Problems(), new Problems()];
  mistakes.attempt(() => mistakesIn(file).forEach(mistakes.add));
  const modules = new Map<RunBlock, RunModules>();
  for (const run of mistakes.failed ? [] : file.runs) {
    unloaded.attempt(() => modules.set(run, loadRun(finder.reader, rootOfRun(finder, file, run), file, run, inputs)));
  }
  const stray = [
    ...strayOverrides(unloaded.failed ? [] : file.overrides, [...modules.values()]),
    ...[...modules].flatMap(([run, loaded]) => strayOverrides(run.overrides, [loaded])),
  ];
  return { diagnostics: [...mistakes.all, ...stray], modules, unloaded: unloaded.all };
}

const NO_STAND_INS: StandIns = { provider: async () => undefined, outputs: () => undefined };

/** For `validate`: the mistakes in the test files, and in the helper modules that they run. */
export async function validateTests(workspace: WorkspaceOptions, testDirectory?: string): Promise<Diagnostic[]> {
  const files = readTestFiles(workspace.directory, testDirectoryOf(workspace.directory, testDirectory));
  if (files.length === 0) return [];
  const { inputs, given } = loadRootModule(workspace);
  const finder = { reader: readerFor(workspace, () => {}), locate: installedModules(workspace) };
  const inspections = files.map((file) => inspect(finder, file, inputs));
  const found = inspections.flatMap(({ diagnostics, unloaded }) => [...diagnostics, ...unloaded]);
  const all = inspections.flatMap(({ modules }) => [...modules.values()]);
  const helpers = new Map(all.map((modules) => [modules.root.directory, modules]));
  helpers.delete(".");

  const pool = new ProviderPool();
  const check = async (modules: RunModules): Promise<void> => {
    const configuration = () => configurationOf(modules, { keepsMistakes: true });
    const loaded = { ...modules, inputs, given, configuration, standIns: NO_STAND_INS };
    await loadProviders(workspace, pool, loaded, undefined);
    await validate(runOf(loaded, pool, {}, { variables: new Map(), planTime: undefined }), { asksProviders: true });
  };
  try {
    for (const modules of helpers.values()) found.push(...(await check(modules).then(() => [], diagnosticsOf)));
  } finally {
    await pool.close();
  }
  return found;
}
