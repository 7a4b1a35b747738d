// Terraform and OpenTofu drop the creates in doubt and the unfinished actions when they write a state. So while there are
// any, a small journal of nothing else stays beside it, and recovery puts back those that have gone missing.
import { diagnosticsOf } from "../base/diagnostic.ts";
import { doubtKey } from "./doubts.ts";
import { formatRecord, type JournalRecord } from "./journal/records.ts";
import type { DoubtfulCreate, State, UnfinishedAction } from "./state.ts";
import { REMINDER_PREFIX, type StateStore } from "./store.ts";

export type Reminder = {
  readonly doubts: readonly DoubtfulCreate[];
  readonly actions: readonly UnfinishedAction[];
  remove(): Promise<void>;
};

export const isReminder = ([first]: readonly JournalRecord[]): boolean =>
  first?.kind === "header" && first.run.startsWith(REMINDER_PREFIX);

export const doubtsIn = (records: readonly JournalRecord[]): DoubtfulCreate[] =>
  records.flatMap((record) => (record.kind === "begin" && record.doubt) || []);

const spell = (doubts: readonly DoubtfulCreate[], actions: readonly UnfinishedAction[] = []): string =>
  [...doubts.map(doubtKey), ...actions.map(({ id, status }) => `${id} ${status}`)].sort().join();

async function writeReminder(store: StateStore, { lineage, serial, notes }: State): Promise<Reminder> {
  const run = REMINDER_PREFIX + store.machine.uuid();
  const records: JournalRecord[] = [
    { kind: "header", number: 0, run, lineage, serial, hash: "" },
    ...notes.inDoubt.map((doubt, at): JournalRecord => {
      return { kind: "begin", number: at + 1, action: "create", address: doubt.address.id, doubt };
    }),
  ];
  const { unfinishedActions: actions = [] } = notes;
  if (actions.length > 0) {
    const edits = [{ kind: "actions", set: actions, clear: [] } as const];
    records.push({ kind: "commit", number: records.length, edits, settles: undefined, before: undefined });
  }
  const sink = store.journals.start(run);
  await sink.append(records.map(formatRecord).join("")).finally(() => sink.close());
  return { doubts: notes.inDoubt, actions, remove: () => sink.remove() };
}

/** Leaves the reminder that a stored state needs, and resolves to it. A failure only leaves the doubts as they were. */
export async function updateReminders(
  store: StateStore,
  old: readonly Reminder[],
  state: State,
): Promise<readonly Reminder[]> {
  const wanted = spell(state.notes.inDoubt, state.notes.unfinishedActions);
  if (wanted && old.length === 1 && old.every(({ doubts, actions }) => spell(doubts, actions) === wanted)) return old;
  try {
    for (const reminder of old) await reminder.remove();
    return wanted ? [await writeReminder(store, state)] : [];
  } catch (caught) {
    diagnosticsOf(caught);
    return old;
  }
}
