import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { steadyMs } from "../../base/steady-time.ts";
import type { Environment } from "../../system/environment.ts";
import { runProgram } from "../../system/process.ts";

export type Verdict = "passed" | "wrong" | "crashed" | "timed-out" | "unsupported";

/** Thrown to end a check early, with its verdict. */
export class CheckEnded extends Error {
  readonly verdict: Verdict;

  constructor(verdict: Verdict, detail: string) {
    super(detail);
    this.verdict = verdict;
  }
}

export function expect(holds: boolean, otherwise: string): void {
  if (!holds) throw new CheckEnded("wrong", otherwise);
}

type CommandResult = { readonly status: number; readonly stdout: string; readonly output: string };

type PlannedChange = {
  readonly address: string;
  readonly change: { readonly actions: readonly string[]; readonly importing?: unknown };
};

/** An empty directory and an engine to run in it. */
export type Sandbox = {
  /** Writes files, and runs `init`. If that fails, the next command reports it. */
  setUp(files: Readonly<Record<string, string>>): Promise<void>;
  run(...args: string[]): Promise<CommandResult>;
  /** Like `run`, but ends the check as wrong unless the status is 0. */
  runOk(...args: string[]): Promise<CommandResult>;
  /** Saves a plan as `tfplan`, and gives its changes by address. */
  plan(...args: string[]): Promise<ReadonlyMap<string, PlannedChange["change"]>>;
  stateList(): Promise<string[]>;
};

export type SandboxOptions = {
  /** The program and any arguments that come before the command. */
  readonly engine: readonly string[];
  readonly env: Environment;
  /** The time limit for all the commands of one check together. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
};

const PLANNED_CHANGE: v.GenericSchema<PlannedChange> = v.object({
  address: v.string(),
  change: v.object({ actions: v.array(v.string()), importing: v.optional(v.unknown()) }),
});

const PLAN_TEXT = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ resource_changes: v.optional(v.array(PLANNED_CHANGE)) }),
);

const CRASH = /^panic: |!! \w+ CRASH !!|^goroutine \d+ \[|This is a bug in plumb/m;

const firstError = (output: string): string => /^Error: .*/m.exec(output)?.[0] ?? "no error message";

/** Removes the caller's own variables, arguments, workspace and data directory, which would change a check's result. */
const isolated = (env: Environment): Environment => ({
  ...Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^TF_(CLI_ARGS|VAR_|WORKSPACE|DATA_DIR|LOG)/.test(name)),
  ),
  TF_CLI_ARGS: "-no-color",
  TF_INPUT: "0",
  TF_IN_AUTOMATION: "1",
  CHECKPOINT_DISABLE: "1",
});

export async function withSandbox(options: SandboxOptions, work: (sandbox: Sandbox) => Promise<void>): Promise<void> {
  const directory = await mkdtemp(join(tmpdir(), "plumb-canary-"));
  const deadline = steadyMs() + options.timeoutMs;
  const env = isolated(options.env);

  const run: Sandbox["run"] = async (...args) => {
    const timeoutMs = Math.max(1, deadline - steadyMs());
    const result = await runProgram({
      command: [...options.engine, ...args],
      directory,
      env,
      timeoutMs,
      signal: options.signal,
      leftovers: "kill",
    });
    const step = `"${args.join(" ")}"`;
    if ("failure" in result) {
      throw result.cause === "timeout"
        ? new CheckEnded("timed-out", `${step} did not finish`)
        : new CheckEnded("crashed", `${step} ${result.failure}`);
    }
    const output = result.stdout + result.stderr;
    if (CRASH.test(output)) throw new CheckEnded("crashed", `${step} crashed with status ${result.status}`);
    return { status: result.status, stdout: result.stdout, output };
  };
  const runOk: Sandbox["runOk"] = async (...args) => {
    const result = await run(...args);
    expect(result.status === 0, `"${args.join(" ")}" failed: ${firstError(result.output)}`);
    return result;
  };
  const sandbox: Sandbox = {
    run,
    runOk,
    async setUp(files) {
      for (const [name, text] of Object.entries(files)) {
        await mkdir(dirname(join(directory, name)), { recursive: true });
        await writeFile(join(directory, name), text);
      }
      await run("init");
    },
    async plan(...args) {
      await runOk("plan", "-out=tfplan", ...args);
      const { stdout } = await runOk("show", "-json", "tfplan");
      const plan = v.safeParse(PLAN_TEXT, stdout);
      if (!plan.success) throw new CheckEnded("wrong", '"show -json" did not print a plan');
      return new Map(plan.output.resource_changes?.map(({ address, change }) => [address, change]));
    },
    stateList: async () => (await runOk("state", "list")).stdout.split("\n").filter(Boolean),
  };
  try {
    await work(sandbox);
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
