import { diagnosticsOf } from "../../base/diagnostic.ts";
import type { StateDraft } from "../edits.ts";
import { type Fingerprint, fingerprintsOf } from "../identity.ts";
import type { Intent, StateEdit } from "../recorder.ts";
import type { State } from "../state.ts";
import type { JournalSink, StateStore } from "../store.ts";
import type { Stored } from "../stored.ts";
import { formatRecord, type JournalRecord, type RecordBody } from "./records.ts";
import { type Replay, replayRecord, startReplay, stateSoFar } from "./replay.ts";
import { JournalWriter } from "./writer.ts";

/** `durable` resolves once the record would survive a crash. */
export type Appended = { readonly number: number; readonly durable: Promise<void> };

/** The journal of a live run, and the state that it adds up to. A record counts at once, even if it cannot be written. */
export class RunJournal {
  readonly sink: JournalSink;
  readonly records: JournalRecord[] = [];
  /** How many records have begun or committed something. */
  changeCount = 0;
  readonly #store: StateStore;
  readonly #run: string;
  readonly #replay: Replay;
  readonly #writer: JournalWriter;

  constructor(store: StateStore, state: State) {
    this.#store = store;
    this.#run = store.machine.uuid();
    this.#replay = startReplay(state);
    this.sink = store.journals.start(this.#run);
    this.#writer = new JournalWriter(this.sink, store.machine.clock);
  }

  get isStarted(): boolean {
    return this.records.length > 0;
  }

  get draft(): Readonly<StateDraft> {
    return this.#replay.draft;
  }

  /** With each open create in doubt. */
  stateSoFar(): State {
    return stateSoFar(this.#replay);
  }

  start(lineage: string, { state: { serial }, hash }: Stored): void {
    // The header shares a write with the next record, whose caller hears of any failure.
    this.#append({ kind: "header", run: this.#run, lineage, serial, hash }).durable.catch(diagnosticsOf);
  }

  begin(intent: Intent): Appended {
    const { action, address } = intent;
    const began = new Date(this.#store.machine.clock.wall()).toISOString();
    const doubt = action === "create" ? { address, planned: intent.planned, began } : undefined;
    this.changeCount++;
    return this.#append({ kind: "begin", action, address: address.id, doubt });
  }

  commit(edits: readonly StateEdit[], settles: number | undefined): Promise<void> {
    const before = new Map<string, Fingerprint[]>();
    for (const change of edits) {
      const address = change.kind === "put" ? change.instance.address : change.kind === "drop" && change.address;
      const instance = address && this.draft.instances.get(address.id);
      if (instance && instance.address.block.mode === "managed")
        before.set(instance.address.id, fingerprintsOf(instance));
    }
    this.changeCount++;
    return this.#append({ kind: "commit", edits, settles, before }).durable;
  }

  snapshot(hash: string, serial: number): Appended {
    return this.#append({ kind: "snapshot", hash, serial });
  }

  stored(snapshot: number): Promise<void> {
    return this.#append({ kind: "stored", snapshot }).durable;
  }

  /** Waits for the records so far, and tells whether all of them were written. */
  isWhole(): Promise<boolean> {
    return this.#writer.isWhole();
  }

  /** For work that the state lacks. Resolves to a journal that holds all of it, if one can be written. */
  async keep(): Promise<JournalSink | undefined> {
    if (await this.isWhole()) return this.sink;
    const spare = this.#store.spareJournal(this.#run);
    const failed = await spare.append(this.records.map(formatRecord).join("")).then(() => undefined, diagnosticsOf);
    await spare.close();
    return failed ? undefined : spare;
  }

  #append(body: RecordBody): Appended {
    const record = Object.assign(body, { number: this.records.length });
    const line = formatRecord(record);
    this.records.push(record);
    replayRecord(this.#replay, record);
    return { number: record.number, durable: this.#writer.append(line) };
  }
}
