import { setImmediate as nextTurn } from "node:timers/promises";
import type { JournalStore } from "./store.ts";

/** Appends lines in order. Those that arrive while one write is under way share the next. */
export class JournalWriter {
  readonly #store: JournalStore;
  #waiting: string[] = [];
  /** Once rejected it stays so, since a line after a torn one could not be read. */
  #latest: Promise<void> = Promise.resolve();

  constructor(store: JournalStore) {
    this.#store = store;
  }

  append(line: string): Promise<void> {
    if (this.#waiting.push(line) === 1) this.#latest = this.#flushAfter(this.#latest);
    return this.#latest;
  }

  /** Tells whether every line was written. */
  async close(): Promise<boolean> {
    const [outcome] = await Promise.allSettled([this.#latest]);
    await this.#store.close();
    return outcome.status === "fulfilled";
  }

  async #flushAfter(previous: Promise<void>): Promise<void> {
    await previous;
    // What the previous write unblocked gets its turn to join this one.
    await nextTurn();
    const text = this.#waiting.join("");
    this.#waiting = [];
    await this.#store.append(text);
  }
}
