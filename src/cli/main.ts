import { error } from "../base/diagnostic.ts";
import { withTimeout } from "../base/interrupts.ts";
import { PLUMB_VERSION } from "../base/release.ts";
import { isOutOfFileHandles, OUT_OF_FILE_HANDLES } from "../system/files.ts";
import { signalPrograms } from "../system/watchdog.ts";
import { dispatch } from "./dispatch.ts";
import { InterruptHandler, type InterruptSignal } from "./interrupts.ts";
import { Terminal } from "./terminal.ts";

/** How long plumb waits for a stalled reader of its output: after it is told to stop, and when it must exit. */
const STOPPING_DRAIN_MS = 3000;
const EXITING_DRAIN_MS = 500;

const terminal = new Terminal();
const interrupts = new InterruptHandler(terminal);
const exiting = new AbortController();
let hasFinished = false;

function exit(status: number): void {
  terminal.releaseIfHungUp();
  if (terminal.isIdle) process.exit(status);
  // process.exit would wait for the thread that is blocked in writing.
  process.removeAllListeners("SIGTERM").kill(process.pid, "SIGTERM");
}

/** The state is saved and the lock is released, so only now does plumb wait for whoever reads its output. */
async function finish(status: number): Promise<void> {
  hasFinished = true;
  terminal.close();
  const keepWaiting = (stalledMs: number): boolean => !interrupts.stopSignal.aborted || stalledMs < STOPPING_DRAIN_MS;
  await terminal.drained(keepWaiting);
  const { lostOutput } = terminal;
  if (lostOutput) terminal.err(`\nError: Failed to write to standard output (${lostOutput})\n`);
  await terminal.drained(keepWaiting);
  // A command may finish while the report of a crash is still being written.
  exit(lostOutput || exiting.signal.aborted ? 1 : status);
}

async function exitAtOnce(message: string): Promise<void> {
  if (exiting.signal.aborted) return;
  terminal.err(message);
  exiting.abort();
  terminal.close();
  await withTimeout(EXITING_DRAIN_MS, terminal.drained());
  exit(1);
}

function handleSignal(name: InterruptSignal): void {
  const stage = interrupts.handleSignal(name);
  if (hasFinished && stage && name !== "SIGHUP") void exitAtOnce("");
  else if (stage === "exit") {
    void exitAtOnce("\nExiting immediately.\nThe next run recovers what had finished, and names what had not.\n");
  }
}

function reportCrash(caught: unknown): void {
  // Any step that opens a file, a pipe or a socket can meet this limit.
  if (isOutOfFileHandles(caught)) {
    const diagnostic = error("too-many-open-files", OUT_OF_FILE_HANDLES);
    return void exitAtOnce(`\nError: ${diagnostic.summary}\n\n${diagnostic.detail}\n`);
  }
  const stack = caught instanceof Error ? caught.stack : String(caught);
  void exitAtOnce(
    `\nError: This is a bug in plumb ${PLUMB_VERSION}\n\nPlease report it, with what follows.\n\n${stack}\n`,
  );
}

for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(name, () => handleSignal(name));
// A run that is suspended cannot renew its lock, so its providers must not work on either.
process.on("SIGTSTP", () => {
  signalPrograms("SIGSTOP");
  process.kill(process.pid, "SIGSTOP");
});
process.on("SIGCONT", () => signalPrograms("SIGCONT"));
process.on("uncaughtException", reportCrash);
// Node would end with status 0 if a command waited for something that can never happen.
process.on("beforeExit", () => reportCrash(new Error("the command stopped without finishing")));

const { signal, stopSignal } = interrupts;
const cli = { terminal, env: process.env, signal, stopSignal, exitSignal: exiting.signal };
dispatch(process.argv.slice(2), cli).then(finish, reportCrash);
