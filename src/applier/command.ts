import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Readable } from "node:stream";

export type Command = {
  readonly argv: readonly string[];
  readonly directory: string;
  readonly env: Readonly<Record<string, string | undefined>>;
};

/** `fault` says how the command failed, if it did. `tail` is the end of its output. */
export type Ended = { readonly fault: string | undefined; readonly tail: string };

const TAIL_LENGTH = 8 * 1024;
const LONGEST_LINE = 64 * 1024;
/** A process that the command left running may hold its pipes for ever. */
const DRAIN_MS = 200;

export function runCommand(
  { argv: [program = "", ...args], directory, env }: Command,
  onLine: (line: string) => void,
): Promise<Ended> {
  if (!existsSync(directory)) return Promise.resolve({ fault: "its working directory does not exist", tail: "" });
  if ([program, ...args, ...Object.entries(env).flat()].some((text) => text?.includes("\0"))) {
    return Promise.resolve({ fault: "its arguments or environment hold a NUL character", tail: "" });
  }
  return new Promise((resolve) => {
    const child = spawn(program, args, { cwd: directory, env, stdio: ["ignore", "pipe", "pipe"] });
    let tail = "";
    const follow = (stream: Readable): (() => void) => {
      let partial = "";
      stream.setEncoding("utf8").on("data", (chunk: string) => {
        tail = (tail + chunk).slice(-TAIL_LENGTH);
        const lines = (partial + chunk).split(/\r?\n/);
        partial = (lines.at(-1)?.length ?? 0) > LONGEST_LINE ? "" : (lines.pop() ?? "");
        lines.forEach(onLine);
      });
      return () => {
        if (partial) onLine(partial);
        partial = "";
        stream.destroy();
      };
    };
    const closers = [child.stdout, child.stderr].map(follow);
    const end = (fault: string | undefined): void => {
      for (const close of closers) close();
      resolve({ fault, tail });
    };
    child.on("error", ({ code }: NodeJS.ErrnoException) => end(`it could not be started (${code})`));
    child.on("exit", (status, signal) => {
      const fault = status === 0 ? undefined : signal ? `signal ${signal}` : `exit status ${status}`;
      const timer = setTimeout(() => setImmediate(() => end(fault)), DRAIN_MS);
      child.on("close", () => {
        clearTimeout(timer);
        end(fault);
      });
    });
  });
}
