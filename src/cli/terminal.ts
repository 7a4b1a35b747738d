import { closeSync, fstatSync, statSync } from "node:fs";
import { devNull } from "node:os";
import type { Interface } from "node:readline";
import { isatty } from "node:tty";
import { withTimeout } from "../base/interrupts.ts";
import { OutputQueue } from "../system/output-queue.ts";

const [STDIN, STDOUT, STDERR] = [0, 1, 2];
const BATCH_LENGTH = 1 << 16;
const BATCH_MS = 20;
const DRAIN_POLL_MS = 100;

/** Files, pipes and the null device are told apart first, since `node:tty` is slow to load. */
function isTerminal(fd: number): boolean {
  if (process.platform === "win32") return isatty(fd);
  try {
    const device = fstatSync(fd);
    return device.isCharacterDevice() && device.rdev !== statSync(devNull).rdev && isatty(fd);
  } catch {
    return false;
  }
}

const ERASE_BELOW = "\r\x1b[J";
/** Draws without wrapping, and goes back up, so that erasing never depends on how many rows the lines now take. */
const drawnBelow = (lines: readonly string[]): string => `\x1b[?7l\n${lines.join("\n")}\x1b[?7h\r\x1b[${lines.length}A`;

/** Treats a read error as the end of the input, since that is how a closed terminal shows itself. */
export function endOnInputError(reader: Interface): void {
  reader.on("error", () => setImmediate(() => reader.close()));
  process.stdin.on("error", () => {});
}

/**
 * The standard streams. Both outputs go through one queue, so that they keep their order and a reader that stalls
 * holds up nothing. A stream that fails is dropped: an apply must outlive whoever was reading it.
 */
export class Terminal {
  readonly #queue = new OutputQueue();
  /** The streams that were terminals at the start. One that has been closed no longer looks like one. */
  readonly #terminals = [STDIN, STDOUT, STDERR].filter((fd) => isTerminal(fd));
  readonly atTerminal = this.#terminals.length > 0;
  readonly printsToTerminal = this.#terminals.some((fd) => fd !== STDIN);
  #batch = "";
  #footer: readonly string[] = [];
  #footerIsDrawn = false;
  #atLineStart = true;
  #timer: NodeJS.Timeout | undefined;
  #piped: { readonly reader: Interface; readonly lines: AsyncIterator<string> } | undefined;

  get columns(): number | undefined {
    return (isTerminal(STDOUT) && process.stdout.columns) || undefined;
  }

  get rows(): number | undefined {
    return (isTerminal(STDOUT) && process.stdout.rows) || undefined;
  }

  get isInteractive(): boolean {
    return isTerminal(STDOUT);
  }

  /** Lines that stay below all output until they are replaced. */
  setFooter(lines: readonly string[]): void {
    if (lines.join("\n") === this.#footer.join("\n")) return;
    this.#footer = lines;
    // Skip the redraw while output is blocked, as by Ctrl-S, so that stale footers do not pile up.
    if (this.isIdle || lines.length === 0) this.flush();
  }

  get isIdle(): boolean {
    return this.#queue.isIdle;
  }

  /** Why output was lost. A reader that closed its end, as `head` does, does not count. */
  get lostOutput(): string | undefined {
    const { droppedBytes } = this.#queue;
    if (droppedBytes > 0)
      return `${droppedBytes} bytes were left out: nothing read them, and there was no room to keep them`;
    const code = this.#queue.errorOf(STDOUT);
    const readerLeft =
      code === "EPIPE" || code === "ECONNRESET" || (code === "EIO" && this.#terminals.includes(STDOUT));
    return readerLeft ? undefined : code;
  }

  readonly out = (text: string): void => {
    this.#batch += text;
    if (this.#batch.length >= BATCH_LENGTH) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), BATCH_MS).unref();
  };

  readonly err = (text: string): void => this.writeTo(STDERR, text);

  /** Writes to another descriptor than standard output, after all that was written before. */
  writeTo(fd: number, text: string): void {
    this.#writeBatch([]);
    this.#queue.write(fd, text);
    if (this.#footer.length > 0 && text.endsWith("\n")) this.flush();
  }

  /** Waits until all has been written, or until `keepWaiting` says no. It is told how long the reader has stalled. */
  async drained(keepWaiting: (stalledMs: number) => boolean = () => true): Promise<void> {
    this.flush();
    const drained = this.#queue.drained();
    while (!this.isIdle && keepWaiting(this.#queue.stalledMs)) await withTimeout(DRAIN_POLL_MS, drained);
  }

  flush(): void {
    this.#writeBatch(this.#footer);
  }

  #writeBatch(footer: readonly string[]): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const erasure = this.#footerIsDrawn ? ERASE_BELOW : "";
    if (this.#batch) this.#atLineStart = this.#batch.endsWith("\n");
    this.#footerIsDrawn = footer.length > 0 && this.#atLineStart;
    this.#queue.write(STDOUT, erasure + this.#batch + (this.#footerIsDrawn ? drawnBelow(footer) : ""));
    this.#batch = "";
  }

  /** The next line of input, or undefined if the input ends or the signal is aborted first. */
  async ask(prompt: string, { hidden, signal }: { hidden: boolean; signal: AbortSignal }): Promise<string | undefined> {
    const { createInterface } = await import("node:readline");
    if (signal.aborted) return undefined;
    const interactive = isTerminal(STDIN);
    // With `terminal` the reader takes over echoing, and with no output it echoes nowhere.
    const reader =
      this.#piped?.reader ?? createInterface({ input: process.stdin, terminal: interactive && hidden, signal });
    if (!this.#piped) endOnInputError(reader);
    const lines = this.#piped?.lines ?? reader[Symbol.asyncIterator]();
    if (interactive) reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    else this.#piped = { reader, lines };
    this.out(prompt);
    this.flush();
    const { value, done } = await lines.next().catch(() => ({ value: undefined, done: true }));
    if (interactive) reader.close();
    this.out(interactive && hidden ? "\n\n" : "\n");
    return done ? undefined : value;
  }

  /** As it exits, Node restores the settings of each terminal, and aborts if one has been closed. */
  releaseIfHungUp(): void {
    for (const fd of this.#terminals.splice(0)) if (!isTerminal(fd)) closeSync(fd);
  }

  close(): void {
    this.#piped?.reader.close();
    this.#footer = [];
    this.flush();
  }
}
