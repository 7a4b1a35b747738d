import { diagnosticsOf, Failure } from "../base/diagnostic.ts";
import { hashOf } from "./journal/records.ts";
import type { State } from "./state.ts";
import { changedDuringRun, type Lock, type StateStore, Unavailable } from "./store.ts";
import { parseStored, type Stored } from "./stored.ts";
import type { StateText } from "./text.ts";

const WRITE_ATTEMPTS = 3;

const asFailure = (caught: unknown): Failure =>
  caught instanceof Failure ? caught : new Failure(diagnosticsOf(caught));

/** The store holds a state that this run has neither read nor written. */
export class ForeignWrite extends Failure {
  readonly text: string | undefined;

  constructor(name: string, text: string | undefined) {
    super(changedDuringRun(name).diagnostics);
    this.text = text;
  }
}

/** Writes one run's states. It replaces only what the run knows of, and recognises a write whose reply was lost. */
export class StateWriter {
  readonly #store: StateStore;
  readonly #lock: Lock | undefined;
  #stored: Stored;
  /** Writes that failed, and may have landed or may yet land, by hash. */
  readonly #unanswered = new Map<string, State>();
  #isBackedUp = false;

  constructor(store: StateStore, lock: Lock | undefined, stored: Stored) {
    this.#store = store;
    this.#lock = lock;
    this.#stored = stored;
  }

  /** The last state that is known to be in the store. */
  get stored(): Stored {
    return this.#stored;
  }

  /** Whether the store may hold something later than `stored`. */
  get isUncertain(): boolean {
    return this.#unanswered.size > 0;
  }

  /** Two different states never get the same serial, even if one of them may not have landed. */
  get nextSerial(): number {
    return Math.max(this.#stored.state.serial, ...Array.from(this.#unanswered.values(), ({ serial }) => serial)) + 1;
  }

  /** Takes someone else's write as the state to replace next. */
  accept({ text }: ForeignWrite): State {
    this.#stored = parseStored(text, this.#store.name);
    return this.#stored.state;
  }

  /** The next write keeps what it replaces as the backup. */
  renewBackup(): void {
    this.#isBackedUp = false;
  }

  /** Rejects with a `ForeignWrite` unless the store still holds what this run read or wrote. */
  async check(): Promise<void> {
    await this.#readKnown();
  }

  async write(text: StateText): Promise<void> {
    const { state, hash } = text;
    const { streaming } = this.#store.write;
    const backUp = await this.#readKnown();
    if (!this.#isBackedUp) await backUp();
    this.#isBackedUp = true;
    for (let attempt = 1; ; attempt++) {
      await this.#lock?.confirm();
      const replaced = this.#stored.hash;
      this.#unanswered.set(hash, state);
      const writing = streaming ? streaming.write(text) : this.#store.write(text.whole());
      const failed = await writing.then(() => undefined, asFailure);
      if (!failed) return this.#landed({ state, hash });
      await this.#readKnown().catch((caught) => {
        throw caught instanceof ForeignWrite ? caught : failed;
      });
      if (this.#stored.hash === hash) return;
      // Another try may do better if the storage is back from an outage, or an earlier write of this run was in the way.
      const isBack = failed instanceof Unavailable && attempt < WRITE_ATTEMPTS;
      if (!isBack && this.#stored.hash === replaced) throw failed;
    }
  }

  #landed(stored: Stored): void {
    this.#stored = stored;
    for (const [hash, { serial }] of this.#unanswered) if (serial <= stored.state.serial) this.#unanswered.delete(hash);
  }

  /** Another engine may have ignored the lock, so each write first checks what is there. Gives a way to back that up. */
  async #readKnown(): Promise<() => Promise<void>> {
    const { streaming } = this.#store.write;
    if (await streaming?.holds(this.#stored.hash)) return async () => streaming?.backUp();
    const text = await this.#store.read();
    const hash = hashOf(text);
    const own = this.#unanswered.get(hash);
    if (own) this.#landed({ state: own, hash });
    else if (hash !== this.#stored.hash) throw new ForeignWrite(this.#store.name, text);
    return async () => (text ? this.#store.backup?.write(text) : undefined);
  }
}
