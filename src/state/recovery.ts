import { type Diagnostic, diagnosticsOf, Failure, failure, warning } from "../diagnostics/diagnostic.ts";
import { hashOf, parseJournal } from "./journal.ts";
import { enter, ledgerOf, successor, withOpenCreatesInDoubt } from "./ledger.ts";
import { emptyState, type State } from "./state.ts";
import type { StateStore } from "./store.ts";
import { formatState, parseState } from "./tfstate.ts";

/** A state as the store holds it. The hash is empty if it holds none. */
export type Stored = { readonly state: State; readonly hash: string };

export type Recovery = {
  readonly stored: Stored;
  /** The stored state with the journal replayed: the same object, if that changes nothing. */
  readonly state: State;
  readonly hasJournal: boolean;
  /** Someone else has written the state since the journal began, and the journal holds work that it lacks. */
  readonly conflicts: boolean;
};

async function goodBackup({ backup }: StateStore): Promise<(State & { readonly name: string }) | undefined> {
  try {
    const text = await backup?.read();
    return backup && text ? { ...parseState(text, backup.name), name: backup.name } : undefined;
  } catch (caught) {
    diagnosticsOf(caught);
    return undefined;
  }
}

async function backupAdvice(store: StateStore): Promise<string | undefined> {
  const backup = await goodBackup(store);
  return (
    backup &&
    `The backup ${backup.name} is sound, with serial ${backup.serial} and ${backup.instances.size} resource instance(s). It lacks the last run's changes. To go on from it, copy it over ${store.name}.`
  );
}

async function readStored(store: StateStore): Promise<Stored> {
  const text = await store.read();
  if (text === undefined) return { state: emptyState, hash: "" };
  const isBlank = !/\S/.test(text);
  try {
    if (!isBlank) return { state: parseState(text, store.name), hash: hashOf(text) };
  } catch (caught) {
    const advice = await backupAdvice(store);
    const advised = (problem: Diagnostic): Diagnostic =>
      advice && problem.code === "unreadable-state-file"
        ? { ...problem, detail: `${problem.detail} ${advice}` }
        : problem;
    throw new Failure(diagnosticsOf(caught).map(advised));
  }
  const advice = await backupAdvice(store);
  if (!advice) return { state: emptyState, hash: hashOf(text) };
  throw failure("Empty state file", `${store.name} is empty. ${advice} To start from nothing, delete the empty file.`);
}

/** Deleting a state is a way to start again, so this is only a warning. */
export async function missingStateWarning(store: StateStore): Promise<Diagnostic | undefined> {
  const backup = await goodBackup(store);
  if (!backup?.instances.size) return undefined;
  return warning(
    "State file is missing",
    `There is no ${store.name}, but ${backup.name} lists ${backup.instances.size} resource instance(s), which would be created again. To keep them, copy the backup to ${store.name}.`,
  );
}

export async function recover(store: StateStore): Promise<Recovery> {
  // In this order, a state that a live run has just written is one that its journal already names.
  const stored = await readStored(store);
  const text = await store.journal.read();
  const records = parseJournal(text ?? "", store.journal.name);
  const [header] = records;
  if (header?.kind !== "header")
    return { stored, state: stored.state, hasJournal: text !== undefined, conflicts: false };

  const written = records.findLastIndex((record) => "hash" in record && record.hash === stored.hash);
  const ledger = ledgerOf(stored.state);
  for (const [number, record] of records.entries()) enter(ledger, record, number, number < written);
  const state = successor(stored.state, withOpenCreatesInDoubt(ledger), stored.state.lineage || header.lineage);
  return { stored, state, hasJournal: true, conflicts: written < 0 && state !== stored.state };
}

/** Leaves the state and the journal alone, and offers their merger as a file. */
export async function conflict(store: StateStore, { state }: Recovery): Promise<Failure> {
  await store.rescue.write(formatState(state));
  return failure(
    "State changed after an interrupted run",
    `${store.journal.name} holds the work of a run that did not finish, and something else has written ${store.name} since. ${store.rescue.name} now holds the present state with that work laid over it. Compare the two. To keep the merged one, run "plumb state recover -journal=merge"; to keep the present one, -journal=discard.`,
  );
}

/** The state with any journal replayed. Takes no lock, and changes neither. */
export async function readState(store: StateStore): Promise<State> {
  const first = await recover(store);
  // One run may have ended and another begun between the two reads.
  const recovery = first.conflicts ? await recover(store) : first;
  if (recovery.conflicts) throw await conflict(store, recovery);
  return recovery.state;
}
