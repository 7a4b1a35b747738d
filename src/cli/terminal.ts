import { writeSync } from "node:fs";
import type { Interface } from "node:readline";
import { isatty } from "node:tty";

const [STDIN, STDOUT, STDERR] = [0, 1, 2];
const BATCH_LENGTH = 1 << 16;
const BATCH_MS = 20;

const ERASE_BELOW = "\r\x1b[J";
/** Draws without wrapping, and goes back up, so that erasing never depends on how many rows the lines now take. */
const drawnBelow = (lines: readonly string[]): string => `\x1b[?7l\n${lines.join("\n")}\x1b[?7h\r\x1b[${lines.length}A`;

/**
 * The standard streams. Writes are batched and then made synchronously, so that the two outputs keep their order and
 * nothing is pending at exit. A stream that fails is dropped: an apply must outlive whoever was reading it.
 */
export class Terminal {
  #batch = "";
  #footer: readonly string[] = [];
  #footerIsDrawn = false;
  #atLineStart = true;
  #timer: NodeJS.Timeout | undefined;
  readonly #failures = new Map<number, string | undefined>();
  #piped: { readonly reader: Interface; readonly lines: AsyncIterator<string> } | undefined;

  get columns(): number | undefined {
    return (isatty(STDOUT) && process.stdout.columns) || undefined;
  }

  get rows(): number | undefined {
    return (isatty(STDOUT) && process.stdout.rows) || undefined;
  }

  get isInteractive(): boolean {
    return isatty(STDOUT);
  }

  /** Lines that stay below all output until they are replaced. */
  setFooter(lines: readonly string[]): void {
    if (lines.join("\n") === this.#footer.join("\n")) return;
    this.#footer = lines;
    this.flush();
  }

  /** Why output was lost, unless it was only that its reader had seen enough. */
  get lostOutput(): string | undefined {
    const code = this.#failures.get(STDOUT);
    return code === "EPIPE" || code === "ECONNRESET" ? undefined : code;
  }

  readonly out = (text: string): void => {
    this.#batch += text;
    if (this.#batch.length >= BATCH_LENGTH) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), BATCH_MS).unref();
  };

  readonly err = (text: string): void => {
    this.#writeBatch([]);
    this.#write(STDERR, text);
    if (this.#footer.length > 0 && text.endsWith("\n")) this.flush();
  };

  flush(): void {
    this.#writeBatch(this.#footer);
  }

  #writeBatch(footer: readonly string[]): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const erasure = this.#footerIsDrawn ? ERASE_BELOW : "";
    if (this.#batch) this.#atLineStart = this.#batch.endsWith("\n");
    this.#footerIsDrawn = footer.length > 0 && this.#atLineStart;
    this.#write(STDOUT, erasure + this.#batch + (this.#footerIsDrawn ? drawnBelow(footer) : ""));
    this.#batch = "";
  }

  #write(stream: number, text: string): void {
    const bytes = Buffer.from(text);
    for (let written = 0; written < bytes.length && !this.#failures.has(stream); ) {
      try {
        written += writeSync(stream, bytes, written);
      } catch (caught) {
        const { code } = caught as NodeJS.ErrnoException;
        // The stream is non-blocking and full: sleep for a millisecond.
        if (code === "EAGAIN") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
        else this.#failures.set(stream, code);
      }
    }
  }

  /** The next line of input, or undefined if the input ends or the signal is aborted first. */
  async ask(prompt: string, { hidden, signal }: { hidden: boolean; signal: AbortSignal }): Promise<string | undefined> {
    const { createInterface } = await import("node:readline");
    if (signal.aborted) return undefined;
    const interactive = isatty(STDIN);
    // With `terminal` the reader takes over echoing, and with no output it echoes nowhere.
    const reader =
      this.#piped?.reader ?? createInterface({ input: process.stdin, terminal: interactive && hidden, signal });
    const lines = this.#piped?.lines ?? reader[Symbol.asyncIterator]();
    if (interactive) reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    else this.#piped = { reader, lines };
    this.out(prompt);
    this.flush();
    const { value, done } = await lines.next();
    if (interactive) reader.close();
    this.out(interactive && hidden ? "\n\n" : "\n");
    return done ? undefined : value;
  }

  close(): void {
    this.#piped?.reader.close();
    this.#footer = [];
    this.flush();
  }
}
