import { bringsNewObject, type Draft, draftOf, edit, editsBetween } from "./edits.ts";
import type { JournalRecord } from "./journal.ts";
import type { DoubtfulCreate, State } from "./state.ts";

/** What a journal adds up to. A live run and a recovery fold the same records with the same function. */
export type Ledger = {
  readonly draft: Draft;
  /** Creates that have begun and are not settled, by the number of their record. */
  readonly open: Map<number, DoubtfulCreate>;
};

export const ledgerOf = (state: State): Ledger => ({ draft: draftOf(state), open: new Map() });

/** With `stored`, the record's edits are in the draft already, and it counts only for what it begins or settles. */
export function enter({ draft, open }: Ledger, record: JournalRecord, number: number, stored = false): void {
  if (record.kind === "begin" && record.doubt) open.set(number, record.doubt);
  if (record.kind !== "commit") return;
  if (record.settles !== undefined) open.delete(record.settles);
  for (const change of stored ? [] : record.edits) {
    if (change.kind === "put" && open.size > 0) {
      const { id } = change.instance.address;
      const isNew = bringsNewObject(draft.instances.get(id), change.instance);
      for (const [begun, { address }] of open) if (isNew && address.id === id) open.delete(begun);
    }
    edit(draft, change);
  }
}

/** The state if nothing more is heard: every open create is in doubt. */
export function withOpenCreatesInDoubt({ draft, open }: Ledger): State {
  const doubts = [...draft.notes.inDoubt, ...open.values()];
  const inDoubt = [...new Map(doubts.map((doubt) => [doubt.address.id, doubt])).values()];
  return { ...draftOf(draft), notes: { ...draft.notes, inDoubt } };
}

/** `content` as it would be written over `stored`; `stored` itself if nothing changed. */
export const successor = (stored: State, content: State, lineage: string): State =>
  editsBetween(stored, content).length === 0 ? stored : { ...content, lineage, serial: stored.serial + 1 };
