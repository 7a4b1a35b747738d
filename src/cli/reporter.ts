import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { AdvanceListener } from "../plan/advance.ts";
import type { Listener, RunEvent } from "../plan/events.ts";
import type { Plan } from "../plan/plan.ts";
import { messageRedactorOf, type Redact, redactedDiagnostic } from "../plan/redact.ts";
import { type StartEvent, subjectOf } from "../views/progress.ts";
import type { RunFormat } from "../views/run-format.ts";
import type { LiveProgress } from "./live.ts";
import type { Terminal } from "./terminal.ts";

const REMINDER_MS = 10_000;
const TICK_MS = 250;

type Running = { readonly event: StartEvent; readonly since: number; reminders: number };

function redactedEvent(event: RunEvent, redact: Redact): RunEvent {
  if (event.kind === "provisioner-output") return { ...event, line: redact(event.line) };
  return "label" in event && event.label
    ? { ...event, label: { ...event.label, value: redact(event.label.value) } }
    : event;
}

/** Prints progress as it happens, and holds warnings back until a command has a place for them. */
export class Reporter {
  readonly #terminal: Terminal;
  readonly #format: RunFormat;
  readonly #live: LiveProgress | undefined;
  readonly #running = new Map<string, Running>();
  #warnings: Diagnostic[] = [];
  #redact: Redact = (text) => text;
  #ticker: NodeJS.Timeout | undefined;

  constructor(terminal: Terminal, format: RunFormat, live?: LiveProgress) {
    this.#live = live;
    this.#terminal = terminal;
    this.#format = format;
    terminal.out(format.opening);
  }

  /** From now on, no message shows what this plan marks as sensitive, even where a provider has dropped the mark. */
  hideSecretsOf(plan: Plan): void {
    this.#redact = messageRedactorOf(plan);
  }

  readonly event: Listener = (received) => {
    const event = redactedEvent(received, this.#redact);
    if (event.kind === "warning") {
      const { code, summary, detail } = event.diagnostic;
      // Held back, it would come only once the wait is over.
      if (code === "waiting-for-the-state-lock") this.note(`${summary}: ${detail}\n`);
      else this.#warnings.push(event.diagnostic);
      return;
    }
    const now = performance.now();
    const key = "activity" in event ? `${event.activity} ${subjectOf(event)}` : "";
    this.#terminal.out(this.#format.progress(event, now - (this.#running.get(key)?.since ?? now)));
    if (event.kind === "finished") this.#running.delete(key);
    if (event.kind === "finished" && event.failed) this.#live?.countFailure();
    if (event.kind !== "started") return;
    this.#running.set(key, { event, since: now, reminders: 0 });
    this.#ticker ??= setInterval(() => this.#remind(), TICK_MS).unref();
  };

  readonly advance: AdvanceListener = (advance) => this.#live?.advance(advance, () => this.#running.values());

  #remind(): void {
    if (this.#live?.isShowing) return;
    for (const running of this.#running.values()) {
      const due = Math.floor((performance.now() - running.since) / REMINDER_MS);
      if (due === running.reminders) continue;
      running.reminders = due;
      this.#terminal.out(this.#format.stillRunning(running.event, due * REMINDER_MS));
    }
  }

  /** Free text, which must not break a stream of JSON. */
  note(text: string): void {
    this.#terminal.out(this.#format.note(text));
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
    const all = [...this.takeWarnings(), ...more].map((one) => redactedDiagnostic(one, this.#redact));
    const { out, err } = this.#format.diagnostics(all);
    this.#terminal.out(out);
    if (err) this.#terminal.err(err);
  }

  close(): void {
    this.#live?.stop();
    clearInterval(this.#ticker);
  }
}
