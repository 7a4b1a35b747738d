import { setMaxListeners } from "node:events";
import { steadyMs } from "../base/steady-time.ts";

/** Interrupts this close together count as one: a wrapper such as npm forwards a Ctrl-C that plumb also got. */
const DUPLICATE_MS = 100;

export type InterruptSignal = "SIGINT" | "SIGTERM" | "SIGHUP";

export type TerminalStatus = {
  /** Some standard stream is a terminal, so a user may press Ctrl-C again. */
  readonly atTerminal: boolean;
  /** False under nohup. This is the only sign of nohup, since Node resets the ignored SIGHUP that it sets up. */
  readonly printsToTerminal: boolean;
};

/** Turns signals into the stages of cancelling a run. "Cancelling a run" in docs/commands.md has the rules. */
export class InterruptHandler {
  readonly #terminalStatus: TerminalStatus;
  readonly #finish = new AbortController();
  readonly #stop = new AbortController();
  #lastSignalAt = -Infinity;

  /** Aborted when nothing more may start. */
  readonly signal = this.#finish.signal;
  /** Aborted when what is running must stop too. */
  readonly stopSignal = this.#stop.signal;

  constructor(terminalStatus: TerminalStatus) {
    this.#terminalStatus = terminalStatus;
    setMaxListeners(0, this.signal, this.stopSignal);
  }

  /** Gives the stage that the signal begins, if any. On "exit", the caller must exit. */
  handleSignal(name: InterruptSignal): "finish" | "stop" | "exit" | undefined {
    const stage = this.#stageFor(name);
    if (stage) this.#lastSignalAt = steadyMs();
    if (stage === "stop") this.#stop.abort();
    if (stage) this.#finish.abort();
    return stage;
  }

  #stageFor(name: InterruptSignal): "finish" | "stop" | "exit" | undefined {
    const { atTerminal, printsToTerminal } = this.#terminalStatus;
    if (name === "SIGHUP") return printsToTerminal && !this.signal.aborted ? "finish" : undefined;
    // A program sent this signal, and SIGKILL may follow, so stop at once. Ignore later ones, so that the save
    // finishes.
    if (name === "SIGTERM" || !atTerminal) return this.stopSignal.aborted ? undefined : "stop";
    if (steadyMs() - this.#lastSignalAt < DUPLICATE_MS) return undefined;
    if (!this.signal.aborted) return "finish";
    return this.stopSignal.aborted ? "exit" : "stop";
  }
}
