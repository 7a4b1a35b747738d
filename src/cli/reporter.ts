import { type Diagnostic, hasCode, isError } from "../base/diagnostic.ts";
import { steadyMs } from "../base/steady-time.ts";
import type { Configuration } from "../config/configuration.ts";
import { isFromCheckBlock } from "../core/explain/failed-conditions.ts";
import type { RunEventListener } from "../core/plan/events.ts";
import type { ProgressCountListener } from "../core/plan/progress-count.ts";
import type { Log } from "../system/log.ts";
import { subjectOf } from "../views/progress.ts";
import type { RunFormat } from "../views/run-format.ts";
import type { Display } from "./display.ts";
import { logEvent } from "./engine-log.ts";
import type { LiveProgress, RunningActivity } from "./live.ts";
import type { Terminal } from "./terminal.ts";

const REMINDER_MS = 10_000;
const TICK_MS = 250;

const MUTED_MODULES = {
  "module:all": [],
  "module:local": ["fetched-module"],
  "module:none": ["fetched-module", "local-module"],
} as const;

type ReporterOptions = Pick<Display, "deprecation"> & {
  readonly live: LiveProgress | undefined;
  readonly log: Log | undefined;
};

/** Prints progress as it happens, and buffers warnings until the command asks for them. */
export class Reporter {
  readonly #terminal: Terminal;
  readonly #format: RunFormat;
  readonly #live: LiveProgress | undefined;
  readonly #log: Log | undefined;
  readonly #mutedModules: readonly Diagnostic["deprecatedBy"][];
  readonly #running = new Map<string, RunningActivity & { reminders: number }>();
  #warnings: Diagnostic[] = [];
  #ticker: NodeJS.Timeout | undefined;

  constructor(terminal: Terminal, format: RunFormat, { live, log, deprecation = "module:all" }: ReporterOptions) {
    this.#log = log;
    this.#mutedModules = MUTED_MODULES[deprecation];
    this.#live = live;
    this.#terminal = terminal;
    this.#format = format;
    terminal.out(format.opening());
  }

  readonly event: RunEventListener = (event) => {
    if (this.#log) logEvent(this.#log, event);
    if (event.kind === "warning") {
      const { summary, detail, deprecatedBy } = event.diagnostic;
      if (this.#mutedModules.includes(deprecatedBy)) return;
      // Print the lock warning at once: a buffered one would appear after the wait.
      if (hasCode(event.diagnostic, "waiting-for-the-state-lock")) this.note(`${summary}: ${detail}\n`);
      else this.#warnings.push(event.diagnostic);
      return;
    }
    const now = steadyMs();
    const key = "activity" in event ? `${event.activity} ${subjectOf(event)}` : "";
    this.#terminal.out(this.#format.progress(event, now - (this.#running.get(key)?.since ?? now)));
    if (event.kind === "finished") this.#running.delete(key);
    if (event.kind === "finished" && event.failed) this.#live?.countFailure();
    if (event.kind !== "started") return;
    this.#running.set(key, { event, since: now, reminders: 0 });
    this.#ticker ??= setInterval(() => this.#remind(), TICK_MS).unref();
  };

  readonly progressCount: ProgressCountListener = (count) => this.#live?.update(count, () => this.#running.values());

  #remind(): void {
    if (this.#live?.isShowing) return;
    for (const running of this.#running.values()) {
      const due = Math.floor((steadyMs() - running.since) / REMINDER_MS);
      if (due === running.reminders) continue;
      running.reminders = due;
      this.#terminal.out(this.#format.stillRunning(running.event, due * REMINDER_MS));
    }
  }

  /** Prints free text. Under `-json` it becomes a log message. */
  note(text: string): void {
    this.#terminal.out(this.#format.note(text));
  }

  /** Drops the plan's warnings about check blocks, when an apply that tests them again follows at once. */
  dropCheckWarnings(configuration: Configuration): void {
    this.#warnings = this.#warnings.filter((one) => !isFromCheckBlock(one, configuration));
  }

  /** Takes the warnings that were held back, for a caller that prints them in its own way. */
  takeWarnings(): readonly Diagnostic[] {
    const warnings = this.#warnings;
    this.#warnings = [];
    return warnings;
  }

  /** Prints the warnings so far and these diagnostics: warnings to stdout and errors to stderr, as Terraform does. */
  diagnostics(more: readonly Diagnostic[] = []): void {
    this.#live?.stop();
    for (const { code } of more.filter(isError)) this.#log?.("ERROR", "plumb", "error", { code });
    const all = [...this.takeWarnings(), ...more];
    const { out, err } = this.#format.diagnostics(all);
    this.#terminal.out(out);
    if (err) this.#terminal.err(err);
  }

  close(): void {
    this.#live?.stop();
    clearInterval(this.#ticker);
  }
}
