import { PLUMB_VERSION } from "../addresses/release.ts";
import { dispatch } from "./dispatch.ts";
import { Terminal } from "./terminal.ts";

const terminal = new Terminal();
const interruption = new AbortController();

function exit(status: number): never {
  terminal.close();
  const { lostOutput } = terminal;
  if (lostOutput) terminal.err(`\nError: Failed to write to standard output (${lostOutput})\n`);
  process.exit(lostOutput ? 1 : status);
}

function interrupt(): void {
  if (interruption.signal.aborted) {
    terminal.err(
      "\nTwo interrupts received. Exiting immediately.\n" +
        "The next run recovers what had finished, and names what had not.\n",
    );
    exit(1);
  }
  interruption.abort();
}

function reportBug(caught: unknown): never {
  const stack = caught instanceof Error ? caught.stack : String(caught);
  terminal.err(
    `\nError: This is a bug in plumb ${PLUMB_VERSION}\n\nPlease report it, with what follows.\n\n${stack}\n`,
  );
  exit(1);
}

for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, interrupt);
process.on("uncaughtException", reportBug);
// Node would end with status 0 if a command waited for something that can never happen.
process.on("beforeExit", () => reportBug(new Error("the command stopped without finishing")));

dispatch(process.argv.slice(2), { terminal, env: process.env, signal: interruption.signal }).then(exit, reportBug);
