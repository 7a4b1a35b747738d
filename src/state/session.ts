import { randomUUID } from "node:crypto";
import { diagnosticsOf, error, Failure, failure, warning } from "../diagnostics/diagnostic.ts";
import { draftOf } from "./edits.ts";
import { formatRecord, hashOf, type JournalRecord } from "./journal.ts";
import { JournalWriter } from "./journal-writer.ts";
import { enter, type Ledger, ledgerOf, successor, withOpenCreatesInDoubt } from "./ledger.ts";
import { acquireLock, type LockOptions } from "./lock.ts";
import type { Intent, Recorder, StateEdit } from "./recorder.ts";
import { conflict, missingStateWarning, type Recovery, recover, type Stored } from "./recovery.ts";
import type { State } from "./state.ts";
import { changedDuringRun, type Lock, type StateStore } from "./store.ts";
import { formatState } from "./tfstate.ts";

export type SessionOptions = LockOptions & {
  readonly lock: boolean;
  /** Settles a journal that something else has written past: lays it over the state, or drops it. */
  readonly onConflict?: "merge" | "discard" | undefined;
};

const SHORTEST_PAUSE_MS = 1000;
/** Snapshots take at most about a tenth of a run, however large the state. */
const PAUSE_PER_WRITE = 10;
/** Prompt snapshots wait for nothing but the processor, of which they take at most about a quarter. */
const PAUSE_PER_FORMAT = 3;

/** One run's hold on a state. Changes go to the journal at once, and to the state itself now and then. */
export class StateSession implements Recorder {
  readonly #store: StateStore;
  readonly #lock: Lock | undefined;
  readonly #lineage: string;
  readonly #ledger: Ledger;
  readonly #journal: JournalWriter;
  #stored: Stored;
  /** What an earlier run left and is not yet written back. */
  #leftover: State | undefined;
  #started: Promise<void> | undefined;
  /** The header is record 0. */
  #nextRecord = 1;
  #backedUp = false;
  #current: State | undefined;
  #broken: Failure | undefined;
  #timer: NodeJS.Timeout | undefined;
  #snapshot: Promise<void> = Promise.resolve();
  #pauseMs: number;
  #closed: Promise<void> | undefined;

  /** Locks the state, and writes back what an interrupted run left in the journal. */
  static async open(store: StateStore, options: SessionOptions): Promise<StateSession> {
    const lock = options.lock && !store.hasNoLock ? await acquireLock(store, options) : undefined;
    try {
      const found = await recover(store);
      if (found.conflicts && !options.onConflict) throw await conflict(store, found);
      const recovery =
        found.conflicts && options.onConflict === "discard" ? { ...found, state: found.stored.state } : found;
      const session = new StateSession(store, lock, recovery);
      const recovered = recovery.state !== recovery.stored.state;
      // Without the lock the journal may be a live run's, so it is left alone until there is something to record.
      const writesBack = lock !== undefined || found.conflicts;
      if (writesBack) await session.#writeBack();
      if (writesBack && recovered) {
        options.warn(warning("Recovered an interrupted run", `The work that it finished is now in ${store.name}.`));
      }
      const missing = recovered || recovery.stored.hash ? undefined : await missingStateWarning(store);
      if (missing) options.warn(missing);
      return session;
    } catch (caught) {
      await lock?.release().catch(diagnosticsOf);
      throw caught;
    }
  }

  private constructor(store: StateStore, lock: Lock | undefined, { stored, state, hasJournal }: Recovery) {
    this.#store = store;
    this.#lock = lock;
    this.#lineage = state.lineage || randomUUID();
    this.#ledger = ledgerOf(state);
    this.#journal = new JournalWriter(store.journal);
    this.#stored = stored;
    this.#pauseMs = store.wantsPromptSnapshots ? 0 : SHORTEST_PAUSE_MS;
    this.#leftover = hasJournal ? state : undefined;
    this.#current = state;
  }

  /** With every commit so far, and the lineage and serial that it has, or would have if written now. */
  get state(): State {
    this.#current ??= successor(this.#stored.state, draftOf(this.#ledger.draft), this.#lineage);
    return this.#current;
  }

  get isClosed(): boolean {
    return this.#closed !== undefined;
  }

  async begin(intent: Intent): Promise<number> {
    if (this.#broken) throw this.#broken;
    const { action, address } = intent;
    const doubt =
      action === "create" ? { address, planned: intent.planned, began: new Date().toISOString() } : undefined;
    const number = this.#nextRecord;
    try {
      await this.#record({ kind: "begin", action, address: address.id, doubt });
      return number;
    } catch (caught) {
      // The provider will not be called, so there is nothing to doubt.
      this.#ledger.open.delete(number);
      throw caught;
    }
  }

  /** Even when this rejects, the edits are kept for `close` to save if it can. */
  async commit(edits: readonly StateEdit[], settles?: number): Promise<void> {
    if (edits.length > 0 || settles !== undefined || !this.#stored.hash) {
      const recorded = this.#record({ kind: "commit", edits, settles });
      this.#current = undefined;
      this.#scheduleSnapshot();
      await recorded;
    }
    if (this.#broken) throw this.#broken;
  }

  /** Writes the state, removes the journal and unlocks. If the write fails, the `Failure` says where the work is. */
  close(): Promise<void> {
    this.#closed ??= this.#finish().then(
      () => this.#lock?.release(),
      async (caught) => {
        // A backend that is down fails both steps, and the first failure is the one that says where the work is.
        const unlocking = (await this.#lock?.release().catch(diagnosticsOf)) ?? [];
        throw new Failure([...diagnosticsOf(caught), ...unlocking]);
      },
    );
    return this.#closed;
  }

  /** Enters the record at once, so that the ledger and the journal agree on the order. */
  #record(record: JournalRecord): Promise<void> {
    if (this.#closed && record.kind !== "snapshot") {
      throw failure("State is closed", `This run has let go of ${this.#store.name}, and can record nothing more.`);
    }
    const line = formatRecord(record);
    enter(this.#ledger, record, this.#nextRecord++);
    this.#started ??= this.#startJournal();
    return this.#started.then(() => this.#journal.append(line)).catch((caught) => Promise.reject(this.#break(caught)));
  }

  async #startJournal(): Promise<void> {
    await this.#writeBack();
    const { state, hash } = this.#stored;
    // It shares a write with the first record, which hears of any failure.
    this.#journal
      .append(formatRecord({ kind: "header", lineage: this.#lineage, serial: state.serial, hash }))
      .catch(() => {});
  }

  /** A crash between these two steps leaves a journal whose replay changes nothing, which is then discarded. */
  async #writeBack(): Promise<void> {
    const state = this.#leftover;
    if (!state) return;
    if (state !== this.#stored.state) await this.#write(state, formatState(state));
    await this.#store.journal.remove();
    this.#leftover = undefined;
    this.#backedUp = false;
  }

  #break(caught: unknown): Failure {
    this.#broken ??= new Failure(diagnosticsOf(caught));
    return this.#broken;
  }

  #scheduleSnapshot(): void {
    if (this.#timer || this.#broken) return;
    this.#timer = setTimeout(() => {
      this.#snapshot = this.#takeSnapshot().catch((caught) => void this.#break(caught));
    }, this.#pauseMs).unref();
  }

  async #takeSnapshot(): Promise<void> {
    await this.#started;
    if (this.#closed) return;
    const began = performance.now();
    const { state } = this;
    const seen = this.#nextRecord;
    const text = state === this.#stored.state ? undefined : formatState(state);
    const formatMs = performance.now() - began;
    if (text) {
      await this.#record({ kind: "snapshot", hash: hashOf(text) });
      await this.#write(state, text);
    }
    this.#pauseMs = this.#store.wantsPromptSnapshots
      ? PAUSE_PER_FORMAT * formatMs
      : Math.max(SHORTEST_PAUSE_MS, PAUSE_PER_WRITE * (performance.now() - began));
    this.#timer = undefined;
    if (this.#nextRecord > seen + 1 && !this.#closed) this.#scheduleSnapshot();
  }

  /** Other engines may not see our lock, so the stored state must still be the one that this run knows. */
  async #write(state: State, text: string): Promise<void> {
    const store = this.#store;
    const found = await store.read();
    if (hashOf(found) !== this.#stored.hash) throw changedDuringRun(store.name);
    if (found && !this.#backedUp) await store.backup?.write(found);
    this.#backedUp = true;
    await store.write(text);
    this.#stored = { state, hash: hashOf(text) };
    this.#current = undefined;
  }

  async #finish(): Promise<void> {
    clearTimeout(this.#timer);
    if (!this.#started) return;
    await Promise.allSettled([this.#started, this.#snapshot]);
    const content = withOpenCreatesInDoubt(this.#ledger);
    this.#ledger.draft.notes = content.notes;
    this.#current = undefined;
    const state = this.#stored.hash ? this.state : { ...content, lineage: this.#lineage, serial: 1 };
    const text = state === this.#stored.state ? undefined : formatState(state);
    // With a journal that has failed, the state is the only hope, so it is written all the same.
    if (text) await Promise.allSettled([this.#record({ kind: "snapshot", hash: hashOf(text) })]);
    const journalIsWhole = (await this.#journal.close()) && !this.#leftover;
    try {
      if (text) await this.#write(state, text);
    } catch (caught) {
      const where = await this.#whereWorkIs(journalIsWhole, text ?? "");
      throw new Failure([...diagnosticsOf(caught), error("Failed to save state", where)]);
    }
    await this.#store.journal.remove();
  }

  async #whereWorkIs(journalIsWhole: boolean, text: string): Promise<string> {
    const { journal, rescue, name, isRemote } = this.#store;
    if (journalIsWhole) return `All that this run finished is in ${journal.name}, and the next run recovers it.`;
    const [saved] = await Promise.allSettled([rescue.write(text)]);
    const recovers = `The next run recovers what reached ${journal.name}, and warns of each create whose result did not.`;
    if (saved.status === "rejected") return recovers;
    return isRemote
      ? `${recovers} This run's whole state is in ${rescue.name}. If no other run has changed ${name} since, store it with "plumb state push -force ${rescue.name}".`
      : `The state is in ${rescue.name}. Copy it over ${name} and delete ${journal.name} before the next run.`;
  }
}
