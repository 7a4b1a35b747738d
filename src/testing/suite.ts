import { relative, resolve } from "node:path";
import { type Diagnostic, diagnosticsOf, failure, isError } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { loadRootModule } from "../engine/configuration.ts";
import { installedModules } from "../engine/modules.ts";
import type { RunOptions, WorkspaceOptions } from "../engine/options.ts";
import { runInOrder } from "../graph/concurrency.ts";
import { remember } from "../graph/maps.ts";
import { readTestFiles, testDirectoryOf } from "./files/read-file.ts";
import { orderOfRuns } from "./files/references.ts";
import type { RunBlock, TestFile } from "./files/test-file.ts";
import { inspect } from "./inspect.ts";
import { type ModuleFinder, readerFor } from "./modules.ts";
import type { FileNames } from "./names.ts";
import {
  type FileResult,
  type Leftovers,
  type RunResult,
  type TestEvent,
  type TestReport,
  worstOf,
} from "./results.ts";
import { type Performance, performRun } from "./run-block.ts";
import { castRun } from "./stage.ts";
import { TestState } from "./test-state.ts";

export type TestOptions = Pick<RunOptions, "variables" | "parallelism" | "signal"> & {
  readonly testDirectory?: string | undefined;
  /** The files to run. By default, all. */
  readonly filter?: readonly string[] | undefined;
  readonly onEvent?: ((event: TestEvent) => void) | undefined;
};

/** A name that matches nothing is an error, or a slip in it would pass without testing anything. */
function chosen(files: readonly TestFile[], filter: readonly string[], base: string): readonly TestFile[] {
  const wanted = filter.map((name) => relative(base, resolve(base, name)));
  const names = files.map(({ name }) => name);
  const unknown = wanted.find((name) => !names.includes(name));
  if (unknown === undefined) return wanted.length > 0 ? files.filter(({ name }) => wanted.includes(name)) : files;
  throw failure("Unknown test file", `${unknown} is not among the test files.${didYouMean(unknown, names)}`);
}

/** The test files of one module. Nothing in them touches its real state. */
export class TestSuite {
  readonly #workspace: WorkspaceOptions;
  readonly #options: TestOptions;
  /** Those of the file that is running, by their keys. */
  readonly #states = new Map<string, TestState>();

  constructor(workspace: WorkspaceOptions, options: TestOptions = {}) {
    this.#workspace = workspace;
    this.#options = options;
  }

  /** Rejects if a file cannot be read. Once the signal is aborted no run starts, and all is still cleaned up. */
  async run(): Promise<TestReport> {
    const workspace = this.#workspace;
    const { filter = [], variables = [] } = this.#options;
    const testDirectory = testDirectoryOf(workspace.directory, this.#options.testDirectory);
    const files = chosen(readTestFiles(workspace.directory, testDirectory), filter, workspace.directory);
    const { inputs } = loadRootModule(workspace);
    const outside = { workspace, surroundings: inputs, testDirectory, variables };
    const finder = { reader: readerFor(workspace, () => {}), locate: installedModules(workspace) };
    this.#tell({ kind: "found", runs: new Map(files.map(({ name, runs }) => [name, runs.map((run) => run.name)])) });

    const results: FileResult[] = [];
    for (const file of files) {
      this.#tell({ kind: "file-started", file: file.name });
      const names = { file, outside, outputs: new Map(), values: new Map() };
      results.push(await this.#runFile(finder, names, inspect(finder, file, inputs).diagnostics));
    }
    return { status: worstOf(results.map(({ status }) => status)), files: results };
  }

  /** For a process that is ending before the suite has: saves and lists what would be left behind. */
  abandon(): Leftovers[] {
    const left = [...this.#states.values()].flatMap((state) => state.abandon() ?? []);
    this.#states.clear();
    return left;
  }

  async #runFile(finder: ModuleFinder, names: FileNames, mistakes: readonly Diagnostic[]): Promise<FileResult> {
    const { file } = names;
    const { name } = file;
    const runs: FileResult["runs"][number][] = [];
    const diagnostics = [...mistakes];
    let halted = mistakes.some(isError);
    if (mistakes.length > 0) this.#tell({ kind: "problems", file: name, diagnostics: mistakes });

    const order = orderOfRuns(halted ? { ...file, runs: [] } : file);
    const steps = file.runs.map((run, index) => ({ run, after: order[index] ?? [] }));
    let isClean = false;
    try {
      await runInOrder(steps, async ({ run }, index) => {
        const result = await this.#runBlock(finder, names, run, halted || Boolean(this.#options.signal?.aborted));
        halted ||= result.status === "error";
        const { product: _, ...kept } = result;
        runs[index] = kept;
        this.#tell({ kind: "run-ended", file: name, result });
        return true;
      });
    } finally {
      isClean = await this.#cleanUp(file, diagnostics);
    }
    const status = isClean && !diagnostics.some(isError) ? worstOf(runs.map((run) => run.status)) : "error";
    this.#tell({ kind: "file-ended", file: name, status });
    return { name, status, runs, diagnostics };
  }

  async #runBlock(finder: ModuleFinder, names: FileNames, run: RunBlock, skips: boolean): Promise<RunResult> {
    const { parallelism, signal } = this.#options;
    const start = { name: run.name, started: new Date() };
    if (skips) return { ...start, status: "skip", diagnostics: [], milliseconds: 0 };
    this.#tell({ kind: "run-started", file: names.file.name, run: run.name });
    const state = remember(this.#states, run.stateKey, () => new TestState());
    const perform = async () => performRun(castRun(finder, names, run), state, { parallelism, signal });
    const outcome = await perform().catch(
      (caught): Performance => ({ status: "error", diagnostics: diagnosticsOf(caught) }),
    );
    return { ...start, ...outcome, milliseconds: Date.now() - start.started.getTime() };
  }

  /** The state that was applied to last goes first. One that fails does not stop the others. */
  async #cleanUp({ name: file, runs }: TestFile, diagnostics: Diagnostic[]): Promise<boolean> {
    this.#tell({ kind: "teardown", file });
    let isClean = true;
    for (const run of runs.toReversed()) {
      const state = this.#states.get(run.stateKey);
      if (state?.lastApplied?.run !== run) continue;
      this.#tell({ kind: "run-teardown", file, run: run.name });
      const errors = await state.destroy(this.#options);
      diagnostics.push(...errors);
      if (errors.length > 0) this.#tell({ kind: "problems", file, diagnostics: errors });
      const left = state.abandon();
      this.#states.delete(run.stateKey);
      if (left) this.#tell({ kind: "leftovers", ...left });
      isClean &&= !left;
    }
    this.#states.clear();
    return isClean;
  }

  #tell(event: TestEvent): void {
    this.#options.onEvent?.(event);
  }
}
