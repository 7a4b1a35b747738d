import type { Address } from "../../language/addresses/address.ts";
import type { Value } from "../../language/values/value.ts";
import type { Intent, Recorder } from "../../state/recorder.ts";
import {
  noObjects,
  type State,
  type StoredInstance,
  type StoredObject,
  type UnfinishedAction,
  withObject,
} from "../../state/state.ts";
import type { Change } from "../plan/plan.ts";

export type ObjectWrite = {
  /** Absent where the object is gone. */
  readonly object: StoredObject | undefined;
  /** Writes a deposed object instead of the current one. */
  readonly deposed?: string | undefined;
  /** Keeps the object that was current under this key, in the same record. */
  readonly deposeAs?: string | undefined;
  /** The journal record from `begin` that this write completes. */
  readonly settles?: number | undefined;
};

/** The state's objects while an apply changes them. Each write is durable before its promise resolves. */
export class WorkingState {
  /** The value of each instance whose create, update, read or check has finished. */
  readonly results = new Map<string, Value>();
  readonly #instances: Map<string, StoredInstance>;
  readonly #recorder: Recorder;

  /** Set once a journal write has failed. No further operation may start, since its result could be lost. */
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

  /** Completes a journal record from `begin`, for a provider call that changed nothing. */
  settle(intent: number): Promise<void> {
    return this.#watch(this.#recorder.commit([], intent));
  }

  noteActions(set: readonly UnfinishedAction[], clear: readonly string[]): Promise<void> {
    return this.#watch(this.#recorder.commit([{ kind: "actions", set, clear }]));
  }

  write({ address, provider }: Change, { object, deposed: key, deposeAs, settles }: ObjectWrite): Promise<void> {
    const old = this.#instances.get(address.id);
    const kept = deposeAs !== undefined && old?.current ? withObject(old, deposeAs, old.current) : old;
    const { current, deposed, unknownFields } = kept ?? noObjects;
    const instance = withObject({ address, provider, current, deposed, unknownFields }, key, object);
    this.#instances.set(address.id, instance);
    const isEmpty = !instance.current && instance.deposed.size === 0;
    return this.#watch(
      this.#recorder.commit([isEmpty ? { kind: "drop", address } : { kind: "put", instance }], settles),
    );
  }
}
