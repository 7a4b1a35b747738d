import { resolve } from "node:path";
import { onDisk, readText, writeAtomically } from "../../backends/files.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { editsBetween } from "../../state/edits.ts";
import { type SessionOptions, StateSession } from "../../state/session.ts";
import type { State } from "../../state/state.ts";
import type { StateStore } from "../../state/store.ts";
import { formatState } from "../../state/tfstate.ts";
import type { RunOptions } from "../options.ts";

export type SurgeryOptions = Pick<RunOptions, "lock" | "lockTimeoutMs" | "signal" | "onEvent"> & {
  /** Such as "state mv", for whoever finds the lock held. */
  readonly operation: string;
  /** Where relative paths start. */
  readonly directory: string;
  /** A file for the state as it was, or "-" for none. By default a local state gets one with the time in its name. */
  readonly backup?: string | undefined;
  readonly onConflict?: SessionOptions["onConflict"];
};

/** A locked state. Nothing is written unless `save` or `overwrite` is called. */
export type Patient = {
  readonly state: State;
  save(edited: State): Promise<void>;
  /** Stores a state with the lineage and serial that it has. */
  overwrite(other: State): Promise<void>;
};

/** The store's own backup lasts only until the next write, and surgery comes in series, so each step keeps one. */
async function keepBackup(store: StateStore, state: State, { backup, directory }: SurgeryOptions): Promise<void> {
  if (backup === "-" || state.lineage === "" || (backup === undefined && !store.backup)) return;
  await onDisk("Failed to write the state's backup", "The state was left as it is", async () => {
    const dated = (seconds: number): string => resolve(directory, `${store.name}.${seconds}.backup`);
    let seconds = Math.floor(Date.now() / 1000);
    while ((await readText(dated(seconds))) !== undefined) seconds++;
    const path = backup === undefined ? dated(seconds) : resolve(directory, backup);
    await writeAtomically(path, formatState(state), { mode: 0o600 });
  });
}

/** Locks a state for as long as `work` takes. */
export async function withLockedState<T>(
  store: StateStore,
  options: SurgeryOptions,
  work: (patient: Patient) => Promise<T>,
): Promise<T> {
  const { operation, lock = true, lockTimeoutMs = 0, signal, onEvent } = options;
  const session = await StateSession.open(store, {
    operation,
    lock,
    lockTimeoutMs,
    signal,
    onConflict: options.onConflict,
    warn: (diagnostic) => onEvent?.({ kind: "warning", diagnostic }),
  });
  const { state } = session;
  try {
    return await work({
      state,
      async save(edited) {
        const edits = editsBetween(state, edited);
        if (edits.length === 0) return;
        await keepBackup(store, state, options);
        await session.commit(edits);
        await session.close();
      },
      async overwrite(other) {
        await keepBackup(store, state, options);
        await store.write(formatState(other));
      },
    });
  } finally {
    await session.close();
  }
}

function refuseToLoseWork(stored: State, pushed: State): void {
  const refusal = (why: string) => failure("Failed to write state", `${why} To overwrite it all the same, use -force.`);
  if (stored.instances.size === 0 && stored.outputs.size === 0) return;
  if (pushed.lineage !== stored.lineage) {
    throw refusal(`The file has lineage "${pushed.lineage}" and the state "${stored.lineage}": they are unrelated.`);
  }
  if (pushed.serial < stored.serial) {
    throw refusal(`The file has serial ${pushed.serial}, and the state is newer, with serial ${stored.serial}.`);
  }
  if (pushed.serial === stored.serial && editsBetween(stored, pushed).length > 0) {
    throw refusal(`The file differs from the state but has its serial, ${stored.serial}. Raise the file's serial.`);
  }
}

export async function pushState({ state, overwrite }: Patient, pushed: State, force: boolean): Promise<void> {
  if (!force) refuseToLoseWork(state, pushed);
  const related = pushed.lineage === state.lineage;
  if (related && pushed.serial <= state.serial && editsBetween(state, pushed).length === 0) return;
  // A serial never comes round again, or a stale saved plan could pass for a fresh one.
  await overwrite(related ? { ...pushed, serial: Math.max(pushed.serial, state.serial + 1) } : pushed);
}
