import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Environment } from "../engine/options.ts";
import { runProgram } from "../guard/program.ts";

export type Verdict = "passed" | "wrong" | "crashed" | "timed-out" | "unsupported";

/** Ends a check early. */
export class Finish extends Error {
  readonly verdict: Verdict;

  constructor(verdict: Verdict, detail: string) {
    super(detail);
    this.verdict = verdict;
  }
}

export function expect(holds: boolean, otherwise: string): void {
  if (!holds) throw new Finish("wrong", otherwise);
}

export type Ran = { readonly status: number; readonly stdout: string; readonly output: string };

export type PlannedChange = {
  readonly address: string;
  readonly change: { readonly actions: readonly string[]; readonly importing?: unknown };
};

/** An empty directory and an engine to run in it. */
export type Bench = {
  /** Writes files, and runs `init`. Its failure is left for the next command to show. */
  stage(files: Readonly<Record<string, string>>): Promise<void>;
  run(...args: string[]): Promise<Ran>;
  /** As `run`, but any other status than 0 is a wrong result. */
  must(...args: string[]): Promise<Ran>;
  /** Saves a plan as `tfplan`, and gives its changes by address. */
  plan(...args: string[]): Promise<ReadonlyMap<string, PlannedChange["change"]>>;
  stateList(): Promise<string[]>;
};

export type BenchOptions = {
  /** The program and any arguments that come before the command. */
  readonly engine: readonly string[];
  readonly env: Environment;
  /** For the whole check. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
};

const CRASH = /^panic: |!! \w+ CRASH !!|^goroutine \d+ \[|This is a bug in plumb/m;

const firstError = (output: string): string => /^Error: .*/m.exec(output)?.[0] ?? "no error message";

/** The caller's own variables, arguments, workspace and data directory have no place in a check. */
const isolated = (env: Environment): Environment => ({
  ...Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^TF_(CLI_ARGS|VAR_|WORKSPACE|DATA_DIR|LOG)/.test(name)),
  ),
  TF_CLI_ARGS: "-no-color",
  TF_INPUT: "0",
  TF_IN_AUTOMATION: "1",
  CHECKPOINT_DISABLE: "1",
});

export async function onBench(options: BenchOptions, work: (bench: Bench) => Promise<void>): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), "plumb-canary-"));
  const deadline = performance.now() + options.timeoutMs;
  const env = isolated(options.env);

  const run: Bench["run"] = async (...args) => {
    const timeoutMs = Math.max(1, deadline - performance.now());
    const result = await runProgram({
      command: [...options.engine, ...args],
      directory,
      env,
      timeoutMs,
      signal: options.signal,
    });
    const step = `"${args.join(" ")}"`;
    if ("mishap" in result) {
      throw result.timedOut
        ? new Finish("timed-out", `${step} did not finish`)
        : new Finish("crashed", `${step} ${result.mishap}`);
    }
    const output = result.stdout + result.stderr;
    if (CRASH.test(output)) throw new Finish("crashed", `${step} crashed with status ${result.status}`);
    return { status: result.status, stdout: result.stdout, output };
  };
  const must: Bench["must"] = async (...args) => {
    const ran = await run(...args);
    expect(ran.status === 0, `"${args.join(" ")}" failed: ${firstError(ran.output)}`);
    return ran;
  };
  const bench: Bench = {
    run,
    must,
    async stage(files) {
      for (const [name, text] of Object.entries(files)) {
        await mkdir(dirname(join(directory, name)), { recursive: true });
        await writeFile(join(directory, name), text);
      }
      await run("init");
    },
    async plan(...args) {
      await must("plan", "-out=tfplan", ...args);
      const { stdout } = await must("show", "-json", "tfplan");
      try {
        const { resource_changes: changes = [] } = JSON.parse(stdout) as { resource_changes?: PlannedChange[] };
        return new Map(changes.map(({ address, change }) => [address, { ...change, actions: [...change.actions] }]));
      } catch {
        throw new Finish("wrong", '"show -json" did not print a plan');
      }
    },
    stateList: async () => (await must("state", "list")).stdout.split("\n").filter(Boolean),
  };
  try {
    await work(bench);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
