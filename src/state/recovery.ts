// Works out the state that the stored one and the journals of earlier runs add up to. It writes nothing.
//
// A journal is replayed if the stored state is one that it started from or wrote. If someone else has written the state
// since, the two are merged. A damaged journal, or one from an unrelated state, waits for a person's choice.

import { type Failure, failure } from "../base/diagnostic.ts";
import { groupBy } from "../base/maps.ts";
import { doubtKey, withUnanswered } from "./doubts.ts";
import { mergeJournal } from "./journal/merge.ts";
import { type ParsedJournal, parseJournal } from "./journal/parse.ts";
import type { JournalRecord } from "./journal/records.ts";
import { replayJournal, successor } from "./journal/replay.ts";
import { doubtsIn, isReminder, type Reminder } from "./reminder.ts";
import type { State } from "./state.ts";
import type { FoundJournal, StateStore } from "./store.ts";
import { readStored, type Stored } from "./stored.ts";
import { actionEditsIn, withActions } from "./unfinished-actions.ts";

/** What to do with a journal that cannot simply be replayed: use all that can be read of it, or none. */
export type JournalChoice = "merge" | "discard";

type RecoveredJournal = {
  readonly found: FoundJournal;
  /** Why its text must be kept, if some of it was not used. */
  readonly flaw: string | undefined;
  /** What was decided at each address, if it was merged with someone else's write. */
  readonly decisions: readonly string[] | undefined;
};

export type Recovery = {
  readonly stored: Stored;
  /** The stored state with the journals' work: the same object, if that changes nothing. */
  readonly state: State;
  readonly journals: readonly RecoveredJournal[];
  readonly reminders: readonly Reminder[];
  /** Why nothing may be written yet. `state` then lacks that journal's work. */
  readonly undecided: Failure | undefined;
};

type ReadJournal = ParsedJournal & { readonly found: FoundJournal };

const CHOICES =
  'To use all that can be read of it, run "plumb state recover -journal=merge"; to go on without it, -journal=discard. Either keeps a copy.';

const headerOf = ([first]: readonly JournalRecord[]): Extract<JournalRecord, { kind: "header" }> | undefined =>
  first?.kind === "header" ? first : undefined;

/** False if the state was deleted, or replaced by one with another history, since the run read it. */
export function isRelated(state: State, records: readonly JournalRecord[]): boolean {
  const header = headerOf(records);
  return !header || header.serial === 0 || header.lineage === state.lineage;
}

const damaged = ({ found, damage }: ReadJournal): Failure =>
  failure("unreadable-state-journal", `${found.name} holds the work of an interrupted run, but ${damage}. ${CHOICES}`);

const unrelated = ({ found }: ReadJournal, { name }: StateStore): Failure =>
  failure(
    "state-changed-after-an-interrupted-run",
    `${found.name} holds the work of a run that did not finish. Since then ${name} has been deleted, or replaced by a state of another lineage. ${CHOICES}`,
  );

function flawOf({ records, damage, isTorn }: ReadJournal): string | undefined {
  if (damage) return damage;
  if (isTorn) return "its last line was cut short";
  return records.length > 0 && !headerOf(records) ? "its first records are missing" : undefined;
}

/** A run that saved a spare journal has two, and the longer one holds all of the other. */
function longestOfEachRun(journals: readonly ReadJournal[]): Set<ReadJournal> {
  const runs = groupBy(journals, (journal) => (!journal.damage && headerOf(journal.records)?.run) || journal);
  return new Set(
    Array.from(runs.values(), (copies) => copies.reduce((a, b) => (b.records.length > a.records.length ? b : a))),
  );
}

/** One that was left for a state which has since been deleted or replaced reminds of nothing. */
const reminderFor = (state: State, { records, found }: ReadJournal): Reminder => ({
  doubts: headerOf(records)?.lineage === state.lineage ? doubtsIn(records) : [],
  actions: headerOf(records)?.lineage === state.lineage ? actionEditsIn(records).flatMap(({ set }) => set) : [],
  remove: () => found.remove(),
});

export async function recover(store: StateStore, choice?: JournalChoice): Promise<Recovery> {
  // A run writes the state before it removes its journal, so in this order a reader without the lock misses nothing.
  const parsed = (await store.journals.find()).map((found) => ({ ...parseJournal(found.text, found.name), found }));
  const stored = await readStored(store);
  const all = parsed.filter(({ records }) => !isReminder(records));
  const reminders = parsed.filter(({ records }) => isReminder(records)).map((one) => reminderFor(stored.state, one));
  const longest = longestOfEachRun(all);
  const replays = new Map(
    all.map((one) => [one, longest.has(one) ? replayJournal(stored.state, stored.hash, one.records) : undefined]),
  );
  // Only one journal can be replayed, and it goes first. The others are merged into the result.
  const replayed = all.find((one) => replays.get(one) && !(one.damage && choice === "discard"));
  let state = (replayed && replays.get(replayed)) || stored.state;
  let lineage = stored.state.lineage;
  let undecided: Failure | undefined;

  const journals = all.map((journal): RecoveredJournal => {
    const { found, records, damage } = journal;
    if (damage && !choice) throw damaged(journal);
    lineage ||= headerOf(records)?.lineage ?? "";
    const flaw = flawOf(journal);
    if (journal === replayed || !longest.has(journal) || records.length === 0)
      return { found, flaw, decisions: undefined };
    if (choice === "discard") return { found, flaw: "it was discarded", decisions: undefined };
    const merged = mergeJournal(state, records);
    if (isRelated(stored.state, records) || choice === "merge") state = merged.state;
    else undecided ??= unrelated(journal, store);
    return {
      found,
      flaw: flaw ?? (isRelated(stored.state, records) ? undefined : "it is from another state"),
      decisions: merged.decisions,
    };
  });
  const known = new Set(stored.state.notes.inDoubt.map(doubtKey));
  const dropped = reminders.flatMap(({ doubts }) => doubts).filter((doubt) => !known.has(doubtKey(doubt)));
  if (dropped.length > 0) state = withUnanswered(state, dropped);
  const accountedFor = new Set([
    ...(stored.state.notes.unfinishedActions ?? []).map(({ id }) => id),
    ...all.flatMap(({ records }) => actionEditsIn(records)).flatMap(({ clear }) => clear),
  ]);
  const lost = reminders.flatMap(({ actions }) => actions).filter(({ id }) => !accountedFor.has(id));
  if (lost.length > 0) state = { ...state, notes: withActions(state.notes, { set: lost, clear: [] }) };
  return {
    stored,
    journals,
    reminders,
    undecided,
    state: successor(stored.state, state, lineage || store.machine.uuid()),
  };
}

/** The state with the work in any journal. It takes no lock, and writes nothing. */
export async function readState(store: StateStore): Promise<State> {
  const { state, journals } = await recover(store);
  // A live run may have written a snapshot between the two reads, which a second look replays exactly.
  return journals.some(({ decisions }) => decisions) ? (await recover(store)).state : state;
}
