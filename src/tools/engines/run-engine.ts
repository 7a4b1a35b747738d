import { open, readFile } from "node:fs/promises";
import { diagnosticsOf } from "../../base/diagnostic.ts";
import { placeOf } from "../../base/source.ts";
import type { Site } from "../../system/environment.ts";
import { onDisk } from "../../system/files.ts";
import { startProgram } from "../../system/process.ts";

/** An engine's command failed. The message is what it said. */
export class EngineError extends Error {}

export type EngineCall = Site & {
  /** The program and any arguments that come before the command. */
  readonly engine: readonly string[];
  /** The file to which its output is appended. */
  readonly log: string;
  readonly signal: AbortSignal | undefined;
};

/** A command's errors, without the progress before them. */
function errorsIn(output: string): string {
  const start = output.search(/^Error: /m);
  return (start < 0 ? output.split("\n").slice(-20).join("\n") : output.slice(start)).trim();
}

/**
 * Runs one command of any engine. Its output goes to a file and it has a process group of its own, so that it gets an
 * interrupt exactly once, and can finish saving its state even if plumb has exited. Only `show` gives its `stdout`.
 */
export async function runEngine(
  { engine: [program = "", ...leading], directory, env, log: path, signal }: EngineCall,
  [command = "", ...args]: readonly string[],
  accepted = [0],
): Promise<{ readonly status: number; readonly stdout: string; readonly logged: string }> {
  const log = await onDisk("failed-to-write-the-log", `${path} cannot be written`, () => open(path, "a", 0o600));
  const start = (await log.stat()).size;
  const stdout: Buffer[] = [];
  const end = await startProgram({
    command: [program, ...leading, command, "-no-color", ...args],
    directory,
    env: { ...env, TF_IN_AUTOMATION: "1" },
    stdout: command === "show" ? (chunk) => stdout.push(chunk) : log.fd,
    stderr: log.fd,
    signal,
    endsItself: true,
  }).ended;
  await log.close();
  if ("failure" in end) {
    throw new EngineError(`${end.cause === "not-started" ? program : `${program} ${command}`} ${end.failure}.`);
  }
  const { status } = end;
  const output = (await readFile(path)).subarray(start).toString();
  // A Go program that panics exits with 2, as a plan with changes does.
  if (accepted.includes(status) && !(status === 2 && /^panic: /m.test(output))) {
    return { status, stdout: Buffer.concat(stdout).toString(), logged: output };
  }
  throw new EngineError(errorsIn(output) || `${program} ${command} exited with status ${status}.`);
}

/** The text of a failure that is an engine's or a user's. Any other exception is thrown again. */
export function errorText(caught: unknown): string {
  if (caught instanceof EngineError) return caught.message;
  return diagnosticsOf(caught)
    .map(({ summary, detail, at }) => `Error: ${summary}${at ? ` (${placeOf(at)})` : ""}\n${detail}`)
    .join("\n\n");
}
