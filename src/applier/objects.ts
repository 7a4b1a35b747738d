import type { Address } from "../addresses/address.ts";
import type { Change } from "../plan/plan.ts";
import type { Intent, Recorder } from "../state/recorder.ts";
import { noObjects, type State, type StoredInstance, type StoredObject, withObject } from "../state/state.ts";
import type { Value } from "../values/value.ts";

export type Write = {
  /** Absent where the object is gone. */
  readonly object: StoredObject | undefined;
  /** Writes a deposed object instead of the current one. */
  readonly deposed?: string | undefined;
  /** Keeps the object that was current under this key, in the same record. */
  readonly deposeAs?: string | undefined;
  /** The intent that this write settles. */
  readonly settles?: number | undefined;
};

/** The objects as an apply leaves them. Every write is durable before it resolves. */
export class Objects {
  /** The value of each instance whose put has finished. */
  readonly results = new Map<string, Value>();
  readonly #instances: Map<string, StoredInstance>;
  readonly #recorder: Recorder;

  /** A record could not be written, so nothing more may start. */
  cannotRecord = false;

  constructor(prior: State, recorder: Recorder) {
    this.#instances = new Map(prior.instances);
    this.#recorder = recorder;
  }

  #watch<T>(recording: Promise<T>): Promise<T> {
    return recording.catch((caught) => {
      this.cannotRecord = true;
      throw caught;
    });
  }

  find({ id }: Address, deposed?: string): StoredObject | undefined {
    const instance = this.#instances.get(id);
    return deposed === undefined ? instance?.current : instance?.deposed.get(deposed);
  }

  begin(intent: Intent): Promise<number> {
    return this.#watch(this.#recorder.begin(intent));
  }

  /** For a call that came back and left everything as it was. */
  settle(intent: number): Promise<void> {
    return this.#watch(this.#recorder.commit([], intent));
  }

  write({ address, provider }: Change, { object, deposed: key, deposeAs, settles }: Write): Promise<void> {
    const old = this.#instances.get(address.id);
    const kept = deposeAs !== undefined && old?.current ? withObject(old, deposeAs, old.current) : old;
    const instance = withObject({ ...noObjects, ...kept, address, provider }, key, object);
    this.#instances.set(address.id, instance);
    const isEmpty = !instance.current && instance.deposed.size === 0;
    return this.#watch(
      this.#recorder.commit([isEmpty ? { kind: "drop", address } : { kind: "put", instance }], settles),
    );
  }
}
