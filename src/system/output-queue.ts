import { write } from "node:fs";
import { steadyMs } from "../base/steady-time.ts";
import { Backlog, type BacklogLimits, type Chunk } from "./backlog.ts";

/** Small enough that a slow reader is seen to make progress. */
const WRITE_BYTES = 1 << 16;
const RETRY_MS = 5;

/**
 * Writes to file descriptors in one order, and never makes the caller wait for a reader. One write at a time blocks a
 * thread of Node's pool. The descriptors are not made non-blocking, since other processes share that setting.
 */
export class OutputQueue {
  readonly #backlog: Backlog;
  readonly #errors = new Map<number, string>();
  #writing: Promise<void> | undefined;
  #lastProgress = 0;
  #droppedBytes = 0;

  constructor(limits?: BacklogLimits) {
    this.#backlog = new Backlog(limits);
  }

  get isIdle(): boolean {
    return this.#writing === undefined;
  }

  /** How long the write that is under way has waited for its reader. */
  get stalledMs(): number {
    return this.isIdle ? 0 : steadyMs() - this.#lastProgress;
  }

  /** How much was left out because the backlog had no room. */
  get droppedBytes(): number {
    return this.#droppedBytes;
  }

  /** The code of the error that a descriptor failed with. Nothing more is written to it. */
  errorOf(fd: number): string | undefined {
    return this.#errors.get(fd);
  }

  write(fd: number, text: string): void {
    if (text === "" || this.#errors.has(fd)) return;
    const bytes = Buffer.from(text);
    if (!this.#backlog.push({ fd, bytes })) this.#droppedBytes += bytes.length;
    this.#writing ??= this.#writeBacklog();
  }

  async drained(): Promise<void> {
    while (this.#writing) await this.#writing;
  }

  async #writeBacklog(): Promise<void> {
    let chunk = this.#backlog.shift();
    do {
      await (chunk && this.#writeChunk(chunk));
      chunk = this.#backlog.shift();
    } while (chunk);
    this.#writing = undefined;
  }

  async #writeChunk({ fd, bytes }: Chunk): Promise<void> {
    this.#lastProgress = steadyMs();
    for (let offset = 0; offset < bytes.length && !this.#errors.has(fd); ) {
      const outcome = await new Promise<number | string>((resolve) =>
        write(fd, bytes.subarray(offset, offset + WRITE_BYTES), (error, count) => resolve(error?.code ?? count)),
      );
      if (typeof outcome === "number") {
        offset += outcome;
        this.#lastProgress = steadyMs();
      } else if (outcome === "EAGAIN") await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      else this.#errors.set(fd, outcome);
    }
  }
}
