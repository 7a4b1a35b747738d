import { type Diagnostic, isError } from "../diagnostics/diagnostic.ts";
import type { Listener } from "../plan/events.ts";
import { distinct, printCompactWarnings, printDiagnostic, printWarnings } from "../views/diagnostics.ts";
import { printProgress, printStillRunning, type StartEvent, subjectOf } from "../views/progress.ts";
import type { Style } from "../views/style.ts";
import type { Terminal } from "./terminal.ts";

const REMINDER_MS = 10_000;
const TICK_MS = 250;

type Running = { readonly event: StartEvent; readonly since: number; reminders: number };

/** Prints progress as it happens, and holds warnings back until a command has a place for them. */
export class Reporter {
  readonly #terminal: Terminal;
  readonly #style: Style;
  readonly #compact: boolean;
  readonly #running = new Map<string, Running>();
  #warnings: Diagnostic[] = [];
  #ticker: NodeJS.Timeout | undefined;

  constructor(terminal: Terminal, style: Style, { compactWarnings }: { compactWarnings: boolean }) {
    this.#terminal = terminal;
    this.#style = style;
    this.#compact = compactWarnings;
  }

  readonly event: Listener = (event) => {
    if (event.kind === "warning") {
      this.#warnings.push(event.diagnostic);
      return;
    }
    const now = performance.now();
    const key = "activity" in event ? `${event.activity} ${subjectOf(event)}` : "";
    this.#terminal.out(printProgress(event, now - (this.#running.get(key)?.since ?? now), this.#style));
    if (event.kind === "finished") this.#running.delete(key);
    if (event.kind !== "started") return;
    this.#running.set(key, { event, since: now, reminders: 0 });
    this.#ticker ??= setInterval(() => this.#remind(), TICK_MS).unref();
  };

  #remind(): void {
    for (const running of this.#running.values()) {
      const due = Math.floor((performance.now() - running.since) / REMINDER_MS);
      if (due === running.reminders) continue;
      running.reminders = due;
      this.#terminal.out(printStillRunning(running.event, due * REMINDER_MS, this.#style));
    }
  }

  /** Takes the warnings that were held back, for a caller that prints them in its own way. */
  takeWarnings(): readonly Diagnostic[] {
    const warnings = this.#warnings;
    this.#warnings = [];
    return warnings;
  }

  /** Prints the warnings so far and these diagnostics: warnings to stdout and errors to stderr, as Terraform does. */
  diagnostics(more: readonly Diagnostic[] = []): void {
    const errors = distinct(more.filter(isError));
    const warnings = [...this.takeWarnings(), ...more.filter((diagnostic) => !isError(diagnostic))];
    const print = this.#compact && errors.length === 0 ? printCompactWarnings : printWarnings;
    this.#terminal.out(print(warnings, this.#style));
    if (errors.length > 0) this.#terminal.err(errors.map((error) => printDiagnostic(error, this.#style)).join(""));
  }

  close(): void {
    clearInterval(this.#ticker);
  }
}
