import { spawn } from "node:child_process";
import type { Environment } from "../engine/options.ts";

export type ProgramRun = {
  readonly command: readonly string[];
  readonly directory: string;
  readonly env: Environment;
  readonly input?: string | undefined;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal | undefined;
};

/** `mishap` says why there is no exit status, as in "could not be started". */
export type ProgramResult = { readonly stdout: string; readonly stderr: string } & (
  | { readonly status: number }
  | { readonly mishap: string; readonly timedOut: boolean }
);

const MOST_OUTPUT_BYTES = 64 * 2 ** 20;

/** Runs a program without a shell. It always ends: whatever the program started is killed along with it. */
export function runProgram({ command, directory, env, input, timeoutMs, signal }: ProgramRun): Promise<ProgramResult> {
  const [program = "", ...args] = command;
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd: directory, env, detached: process.platform !== "win32" });
    const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };
    let bytes = 0;

    const killAll = (): void => {
      try {
        if (child.pid) process.kill(-child.pid, "SIGKILL");
      } catch {
        // The group is gone, or the system has no groups.
        child.kill("SIGKILL");
      }
    };
    const finish = (end: { status: number } | { mishap: string; timedOut: boolean }): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", interrupt);
      resolve({
        stdout: Buffer.concat(output.stdout).toString(),
        stderr: Buffer.concat(output.stderr).toString(),
        ...end,
      });
    };
    const abandon = (mishap: string, timedOut = false): void => {
      killAll();
      finish({ mishap, timedOut });
    };
    const interrupt = (): void => abandon("was interrupted");
    const timer = setTimeout(() => abandon(`did not finish in ${timeoutMs / 1000} s`, true), timeoutMs);
    signal?.addEventListener("abort", interrupt);
    if (signal?.aborted) interrupt();

    for (const name of ["stdout", "stderr"] as const) {
      child[name].on("data", (chunk: Buffer) => {
        bytes += chunk.length;
        if (bytes > MOST_OUTPUT_BYTES) abandon("printed more than 64 MiB");
        else output[name].push(chunk);
      });
    }
    child.on("error", ({ code }: NodeJS.ErrnoException) => {
      finish({ mishap: code === "ENOENT" ? "was not found" : `could not be started (${code})`, timedOut: false });
    });
    // What it left running would hold the pipes open.
    child.on("exit", killAll);
    child.on("close", (status, killer) => {
      finish(status === null ? { mishap: `was killed by ${killer}`, timedOut: false } : { status });
    });
    // A program need not read its input.
    child.stdin.on("error", () => {}).end(input);
  });
}
