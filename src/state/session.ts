// One run's hold on a state, from taking the lock to releasing it.
//
// Each change goes to the journal at once, and to the state itself now and then. Creating one object looks like this:
//
//   lock, recover    journal: header, begin    (the provider works)    journal: commit, snapshot    write the state
//   remove the journal, unlock
//
// A kill between any two steps leaves what `recover` needs. After a failure nothing more starts, and `close` saves the
// work in the first place that takes it: the state, the journal, a spare journal on this machine, or the error's text.

import { type Diagnostic, diagnosticsOf, Failure, failure } from "../base/diagnostic.ts";
import { compareAddresses } from "../language/addresses/address.ts";
import { doubtKey, doubtWarning } from "./doubts.ts";
import { draftOf, editsBetween } from "./edits.ts";
import { mergeJournal } from "./journal/merge.ts";
import { successor } from "./journal/replay.ts";
import { RunJournal } from "./journal/run-journal.ts";
import { acquireLock, type LockOptions } from "./lock.ts";
import type { Intent, Recorder, StateEdit } from "./recorder.ts";
import { isRelated, type JournalChoice, type Recovery, recover } from "./recovery.ts";
import { type Reminder, updateReminders } from "./reminder.ts";
import { mergedError, mergedWarning, recoveredWarning, setAsideWarning, unsavedError } from "./reports.ts";
import type { State } from "./state.ts";
import type { Lock, StateStore } from "./store.ts";
import { missingStateWarning } from "./stored.ts";
import { type StateText, textOf } from "./text.ts";
import { ForeignWrite, StateWriter } from "./writer.ts";

export type SessionOptions = Omit<LockOptions, "onLost"> & {
  readonly lock: boolean;
  readonly journalChoice?: JournalChoice | undefined;
};

const SHORTEST_PAUSE_MS = 1000;
/** Snapshots take at most about a tenth of a run, however large the state. */
const PAUSE_PER_WRITE = 10;
/** Where the journal dies with this machine, snapshots are all that another one finds, so they keep this pace. */
const UNSHARED_PAUSE_MS = 2000;
const MERGE_ATTEMPTS = 3;

export class StateSession implements Recorder {
  /** Aborted when the lock is gone, or will be within seconds. The operations under way must then be stopped. */
  readonly lockLost: AbortSignal;
  readonly #store: StateStore;
  readonly #lock: Lock | undefined;
  readonly #warn: SessionOptions["warn"];
  readonly #lineage: string;
  readonly #journal: RunJournal;
  readonly #writer: StateWriter;
  /** The work of earlier runs, until it is written back. */
  #recovery: Recovery | undefined;
  #reminders: readonly Reminder[];
  #started: Promise<void> | undefined;
  #current: State | undefined;
  #broken: Failure | undefined;
  #cancelSnapshot: (() => void) | undefined;
  #snapshot: Promise<void> = Promise.resolve();
  #pauseMs = SHORTEST_PAUSE_MS;
  #closed: Promise<void> | undefined;

  /** Locks the state, and writes back what interrupted runs left in their journals. */
  static async open(store: StateStore, options: SessionOptions): Promise<StateSession> {
    const { warn } = options;
    const losing = new AbortController();
    const onLost = (): void => losing.abort();
    const lock = options.lock && !store.hasNoLock ? await acquireLock(store, { ...options, onLost }) : undefined;
    try {
      const recovery = await recover(store, options.journalChoice);
      if (recovery.undecided) throw recovery.undecided;
      const session = new StateSession(store, lock, recovery, { warn, lockLost: losing.signal });
      const merged = mergedWarning(store.name, recovery);
      if (merged) warn(merged);
      // Without the lock a journal may be a live run's, so it is left alone until there is something to record. So it
      // is if this run may only read: it can still plan, and fails once it has something to write.
      if (lock) await session.writeBack().catch(diagnosticsOf);
      const missing = recovery.state.lineage || recovery.stored.hash ? undefined : await missingStateWarning(store);
      if (missing) warn(missing);
      return session;
    } catch (caught) {
      await lock?.release().catch(diagnosticsOf);
      throw caught;
    }
  }

  private constructor(
    store: StateStore,
    lock: Lock | undefined,
    recovery: Recovery,
    { warn, lockLost }: Pick<SessionOptions, "warn"> & { readonly lockLost: AbortSignal },
  ) {
    this.lockLost = lockLost;
    this.#store = store;
    this.#lock = lock;
    this.#warn = warn;
    this.#lineage = recovery.state.lineage || store.machine.uuid();
    this.#journal = new RunJournal(store, recovery.state);
    this.#writer = new StateWriter(store, lock, recovery.stored);
    this.#recovery = recovery;
    this.#reminders = recovery.reminders;
    this.#current = recovery.state;
  }

  /** With every commit so far, and the lineage and serial that it has, or would have if written now. */
  get state(): State {
    this.#current ??= successor(this.#writer.stored.state, draftOf(this.#journal.draft), this.#lineage);
    return this.#current;
  }

  /** What a kill at this moment would leave: each create that is under way is in doubt. */
  get stateIfKilled(): State {
    return { ...this.#journal.stateSoFar(), lineage: this.#lineage };
  }

  get isClosed(): boolean {
    return this.#closed !== undefined;
  }

  /** Stores the work of earlier runs, and then removes their journals. If it is cut short, it can be done again. */
  async writeBack(): Promise<void> {
    const recovery = this.#recovery;
    if (!recovery) return;
    const { state, stored, journals } = recovery;
    if (state !== stored.state && this.#writer.stored.state !== state) await this.#writer.write(textOf(state));
    const recovered = recoveredWarning(this.#store.name, recovery);
    if (recovered) this.#warn(recovered);
    // The lock may have lapsed since the journals were read, and one of them may be the next holder's.
    if (journals.length > 0) await this.#lock?.confirm();
    this.#reminders = await updateReminders(this.#store, this.#reminders, state);
    for (const { found, flaw } of journals) {
      if (flaw) this.#warn(setAsideWarning(found.name, flaw, await found.setAside()));
      else await found.remove();
    }
    this.#recovery = undefined;
    this.#writer.renewBackup();
  }

  /** Stores another state, with the lineage and serial that it has. The session is good for nothing else afterwards. */
  async overwrite(other: State): Promise<void> {
    await this.writeBack();
    await this.#writer.write(textOf(other));
  }

  async begin(intent: Intent): Promise<number> {
    if (this.#broken) throw this.#broken;
    await this.#start();
    this.#requireOpen();
    const { number, durable } = this.#journal.begin(intent);
    try {
      await this.#onceDurable(durable);
      return number;
    } catch (caught) {
      // The provider will not be called, so there is nothing to doubt.
      this.#journal.commit([], number).catch(diagnosticsOf);
      throw caught;
    }
  }

  /** Even when this rejects, the edits are kept for `close` to save if it can. */
  async commit(edits: readonly StateEdit[], settles?: number): Promise<void> {
    if (this.#store.prepare) await this.#store.prepare();
    if (edits.length > 0 || settles !== undefined || !this.#writer.stored.hash || this.#store.isOutdated?.()) {
      await this.#start();
      this.#requireOpen();
      this.#current = undefined;
      await this.#onceDurable(this.#journal.commit(edits, settles));
    }
    if (this.#broken) throw this.#broken;
  }

  /** Writes the state, removes the journal and unlocks. If the write fails, the `Failure` says where the work is. */
  close(): Promise<void> {
    this.#closed ??= (async () => {
      // A backend that is down fails both steps, and the first failure is the one that says where the work is.
      const problems = await this.#finish().catch(diagnosticsOf);
      const unlocking = (await this.#lock?.release().then(() => [], diagnosticsOf)) ?? [];
      if (problems.length + unlocking.length > 0) throw new Failure([...problems, ...unlocking]);
    })();
    return this.#closed;
  }

  #requireOpen(): void {
    if (!this.#closed) return;
    throw failure("state-is-closed", `This run has let go of ${this.#store.name}, and can record nothing more.`);
  }

  #start(): Promise<void> {
    this.#started ??= this.writeBack().then(() => this.#journal.start(this.#lineage, this.#writer.stored));
    return this.#started;
  }

  /** A record may be what lets an operation start, and the process may have been paused since it was made. */
  async #onceDurable(written: Promise<void>): Promise<void> {
    try {
      await written;
      await this.#lock?.confirm();
    } catch (caught) {
      throw this.#break(caught);
    }
    if (this.#broken) throw this.#broken;
    this.#scheduleSnapshot();
  }

  #break(caught: unknown): Failure {
    this.#broken ??= new Failure(diagnosticsOf(caught));
    return this.#broken;
  }

  #scheduleSnapshot(): void {
    if (this.#cancelSnapshot || this.#broken || this.#closed) return;
    this.#cancelSnapshot = this.#store.machine.clock.after(this.#pauseMs, () => {
      this.#snapshot = this.#takeSnapshot().catch((caught) => void this.#break(caught));
    });
  }

  async #takeSnapshot(): Promise<void> {
    const { clock } = this.#store.machine;
    const [began, changes] = [clock.steady(), this.#journal.changeCount];
    const next = this.#nextWrite(this.#journal.stateSoFar());
    if (next) {
      const { number, durable } = this.#journal.snapshot(next.hash, next.state.serial);
      await durable;
      await this.#writer.write(next);
      this.#current = undefined;
      await this.#journal.stored(number);
    }
    const paced = Math.max(SHORTEST_PAUSE_MS, PAUSE_PER_WRITE * (clock.steady() - began));
    this.#pauseMs = this.#journal.sink.isShared ? paced : UNSHARED_PAUSE_MS;
    this.#cancelSnapshot = undefined;
    if (this.#journal.changeCount > changes) this.#scheduleSnapshot();
  }

  /** Undefined if the store holds this content already. */
  #nextWrite(content: State): StateText | undefined {
    const { stored, isUncertain, nextSerial } = this.#writer;
    const isSound = stored.hash && !isUncertain && !this.#store.isOutdated?.();
    if (isSound && editsBetween(stored.state, content).length === 0) return undefined;
    return textOf({ ...content, lineage: stored.state.lineage || this.#lineage, serial: nextSerial });
  }

  async #finish(): Promise<readonly Diagnostic[]> {
    this.#cancelSnapshot?.();
    await Promise.allSettled([this.#started, this.#snapshot]);
    if (!this.#journal.isStarted) return [];
    const content = this.#journal.stateSoFar();
    const known = new Set(this.#journal.draft.notes.inDoubt.map(doubtKey));
    this.#current = successor(this.#writer.stored.state, content, this.#lineage);
    try {
      const merged = await this.#save(content).catch(async (caught) => {
        const journal = await this.#journal.keep();
        const unsaved = unsavedError({ stored: this.#writer.stored.state, unsaved: content, journal });
        throw new Failure([...diagnosticsOf(caught), unsaved]);
      });
      this.#current = this.#writer.stored.state;
      const fresh = this.#current.notes.inDoubt.filter((doubt) => !known.has(doubtKey(doubt)));
      for (const doubt of fresh.sort((a, b) => compareAddresses(a.address, b.address))) this.#warn(doubtWarning(doubt));
      this.#reminders = await updateReminders(this.#store, this.#reminders, this.#current);
      return [...merged, ...(await this.#journal.sink.remove().then(() => [], diagnosticsOf))];
    } finally {
      await this.#journal.sink.close();
    }
  }

  /** Writes the final state. Resolves to an error that explains the merge, if someone else had written it meanwhile. */
  async #save(own: State): Promise<readonly Diagnostic[]> {
    let [content, report]: [State, Diagnostic[]] = [own, []];
    for (let attempt = 1; ; attempt++) {
      const next = this.#nextWrite(content);
      // With a journal that has failed, the state is the only hope, so it is written all the same.
      if (next) await this.#journal.snapshot(next.hash, next.state.serial).durable.catch(diagnosticsOf);
      try {
        await (next ? this.#writer.write(next) : this.#writer.check());
        await this.#journal.isWhole();
        // If the lock was lost meanwhile, its new holder may overwrite this state, and the journal must stay.
        await this.#lock?.confirm();
        return report;
      } catch (caught) {
        if (!(caught instanceof ForeignWrite) || attempt === MERGE_ATTEMPTS) throw caught;
        const theirs = this.#writer.accept(caught);
        if (!isRelated(theirs, this.#journal.records)) throw caught;
        // They wrote while this run was alive, so they may not have seen any of its snapshots.
        const merged = mergeJournal(
          theirs,
          this.#journal.records.filter(({ kind }) => kind !== "stored"),
        );
        [content, report] = [merged.state, [mergedError(this.#store.name, merged.decisions)]];
      }
    }
  }
}
