import { steadyMs } from "../base/steady-time.ts";
import type { ProgressCount } from "../core/plan/progress-count.ts";
import type { Environment } from "../system/environment.ts";
import { printLiveFooter } from "../views/live.ts";
import type { StartEvent } from "../views/progress.ts";
import type { Style } from "../views/style.ts";
import { inAutomation } from "./environment.ts";
import type { Terminal } from "./terminal.ts";

/** The footer appears only after this delay, so a short plan or apply never shows it. */
const SHOW_AFTER_MS = 500;
const FRAME_MS = 200;

/** Work that has started and not finished. `since` is a reading of `steadyMs()`. */
export type RunningActivity = { readonly event: StartEvent; readonly since: number };

export const canRedraw = (terminal: Terminal, env: Environment): boolean =>
  terminal.isInteractive && env.TERM !== "dumb" && !inAutomation(env);

/** Keeps a few lines below the output that say how far a stage has come, and what is running. */
export class LiveProgress {
  readonly #terminal: Terminal;
  readonly #style: Style;
  #stage: { count: ProgressCount; readonly since: number; failed: number; readonly timer: NodeJS.Timeout } | undefined;

  constructor(terminal: Terminal, style: Style) {
    this.#terminal = terminal;
    this.#style = style;
  }

  get isShowing(): boolean {
    return this.#stage !== undefined;
  }

  update(count: ProgressCount, running: () => Iterable<RunningActivity>): void {
    if (this.#stage?.count.stage === count.stage) {
      this.#stage.count = count;
      return;
    }
    this.stop();
    const timer = setInterval(() => this.#draw(running()), FRAME_MS).unref();
    this.#stage = { count, since: steadyMs(), failed: 0, timer };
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

  #draw(started: Iterable<RunningActivity>): void {
    const now = steadyMs();
    if (!this.#stage || now - this.#stage.since < SHOW_AFTER_MS) return;
    const { count, since, failed } = this.#stage;
    const { columns = 80, rows = 24 } = this.#terminal;
    const running = Array.from(started, ({ event, since: start }) => ({ event, elapsed: now - start }));
    const snapshot = { ...count, elapsed: now - since, failed, running };
    this.#terminal.setFooter(printLiveFooter(snapshot, rows, { ...this.#style, width: columns }));
  }
}
