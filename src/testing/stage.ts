import { configurationOf } from "../config/configuration.ts";
import type { ModuleReader } from "../config/load.ts";
import type { Module } from "../config/module.ts";
import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { warnThrough } from "../engine/configuration.ts";
import type { RunOptions } from "../engine/options.ts";
import type { Prepared } from "../engine/planning.ts";
import { rootValues } from "../engine/root-variables.ts";
import { DEFAULT_BACKEND } from "../engine/store.ts";
import { rootValue } from "../engine/variables.ts";
import type { Listener } from "../plan/events.ts";
import { ProviderPool } from "../providers/pool.ts";
import type { RunBlock } from "./files/test-file.ts";
import { destroyable, loadRun, type ModuleFinder, type RunRoot, rootOfRun } from "./modules.ts";
import { type FileNames, RunNames } from "./names.ts";
import { RunStandIns } from "./stand-ins/stand-ins.ts";

/** A run block with its module found and its variables worked out. Cleaning up uses the very same values. */
export type Cast = {
  readonly file: FileNames;
  readonly run: RunBlock;
  readonly reader: ModuleReader;
  readonly root: RunRoot;
  readonly names: RunNames;
};

export function castRun(finder: ModuleFinder, file: FileNames, run: RunBlock): Cast {
  const root = rootOfRun(finder, file.file, run);
  return { file, run, reader: finder.reader, root, names: new RunNames(file, run, root.module) };
}

/** The same run, with nothing in the way of destroying its objects. */
export function forCleanup(cast: Cast): Cast {
  const { reader, root } = cast;
  const read = (directory: string): Module | undefined => {
    const module = reader.read(directory);
    return module && destroyable(module);
  };
  return { ...cast, reader: { ...reader, read }, root: { ...root, module: destroyable(root.module) } };
}

/** All that the engine needs for one run. */
export type Stage = {
  readonly prepared: Prepared;
  readonly pool: ProviderPool;
  readonly standIns: RunStandIns;
  readonly options: RunOptions;
};

export type StageOptions = Pick<RunOptions, "parallelism" | "signal"> & {
  /** Gathers the warnings. */
  readonly heard: Diagnostic[];
  readonly real?: ReadonlySet<string> | undefined;
};

/** Each run has providers of its own, so that nothing is remembered from the last. They end with `work`. */
export async function onStage<T>(
  { file: { file, outside }, run, reader, root, names }: Cast,
  { heard, real, parallelism, signal }: StageOptions,
  work: (stage: Stage) => Promise<T>,
): Promise<T> {
  const onEvent: Listener = (event) => void (event.kind === "warning" && heard.push(event.diagnostic));
  const given = names.given();
  const variables = rootValues(root.module.variables, given);
  const inputs: Prepared["loaded"]["inputs"] = {
    ...outside.surroundings,
    rootVariable: (variable) => rootValue(variable, given.get(variable.name)),
  };
  const modules = loadRun(reader, root, file, run, inputs);
  const configuration = configurationOf(modules);
  const pool = new ProviderPool();
  const overrides = [...run.overrides, ...file.overrides];
  const seed = `${file.name} ${run.name}`;
  const standIns = new RunStandIns({ modules, pool, names, overrides, seed, real, warn: warnThrough(onEvent) });
  const loaded = { ...modules, inputs, standIns, given: () => given, configuration: () => configuration };
  try {
    const prepared = { loaded, variables, backend: DEFAULT_BACKEND };
    return await work({ prepared, pool, standIns, options: { parallelism, signal, onEvent } });
  } finally {
    await pool.close();
  }
}
