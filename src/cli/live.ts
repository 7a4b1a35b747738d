import type { Environment } from "../engine/options.ts";
import type { Advance } from "../plan/advance.ts";
import { printMoment } from "../views/live.ts";
import type { StartEvent } from "../views/progress.ts";
import type { Style } from "../views/style.ts";
import { inAutomation } from "./environment.ts";
import type { Terminal } from "./terminal.ts";

/** A stage that is over sooner shows nothing. */
const QUIET_MS = 500;
const FRAME_MS = 200;

type Running = Iterable<{ readonly event: StartEvent; readonly since: number }>;

export const canRedraw = (terminal: Terminal, env: Environment): boolean =>
  terminal.isInteractive && env.TERM !== "dumb" && !inAutomation(env);

/** Keeps a few lines below the output that say how far a stage has come, and what is running. */
export class LiveProgress {
  readonly #terminal: Terminal;
  readonly #style: Style;
  #stage: { advance: Advance; readonly since: number; failed: number; readonly timer: NodeJS.Timeout } | undefined;

  constructor(terminal: Terminal, style: Style) {
    this.#terminal = terminal;
    this.#style = style;
  }

  get isShowing(): boolean {
    return this.#stage !== undefined;
  }

  advance(advance: Advance, running: () => Running): void {
    if (this.#stage?.advance.stage === advance.stage) {
      this.#stage.advance = advance;
      return;
    }
    this.stop();
    const timer = setInterval(() => this.#draw(running()), FRAME_MS).unref();
    this.#stage = { advance, since: performance.now(), failed: 0, timer };
  }

  countFailure(): void {
    if (this.#stage) this.#stage.failed++;
  }

  stop(): void {
    if (!this.#stage) return;
    clearInterval(this.#stage.timer);
    this.#stage = undefined;
    this.#terminal.setFooter([]);
  }

  #draw(started: Running): void {
    const now = performance.now();
    if (!this.#stage || now - this.#stage.since < QUIET_MS) return;
    const { advance, since, failed } = this.#stage;
    const { columns = 80, rows = 24 } = this.#terminal;
    const running = Array.from(started, ({ event, since: start }) => ({ event, elapsed: now - start }));
    const moment = { ...advance, elapsed: now - since, failed, running };
    this.#terminal.setFooter(printMoment(moment, rows, { ...this.#style, width: columns }));
  }
}
