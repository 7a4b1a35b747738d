// Merges a journal into a state that someone else has written since, one address at a time.
//
// What they did came later, and wins. What only the journal knows is kept, or named if its address is taken:
//
//   the journal           their state               the result
//   created vpc-1         nothing there             vpc-1
//   created vpc-1         vpc-2                     vpc-2, and vpc-1 in doubt
//   created vpc-1         vpc-1 at another address  theirs: with both, a plan would destroy it at one of them
//   stored vpc-1          nothing there             nothing, since they saw it and removed it
//   was storing vpc-1     nothing there             vpc-1 in doubt, since they may have seen it
//   updated vpc-1         vpc-1 as it was           vpc-1 updated
//   updated vpc-1         vpc-1 changed             theirs
//   deleted vpc-1         vpc-1                     theirs, until a refresh: they may have made it again under that id

import { getOrCreate, groupBy } from "../../base/maps.ts";
import { doubtKey, withUnanswered } from "../doubts.ts";
import { type Fingerprint, fingerprintsOf, identityOf, labelOf } from "../identity.ts";
import type { DoubtfulCreate, Notes, State, StoredInstance, StoredObject } from "../state.ts";
import { objectsOf } from "../state.ts";
import { actionEditsIn, withActions } from "../unfinished-actions.ts";
import { type AddressHistory, historyOf, type RunHistory } from "./history.ts";
import type { JournalRecord } from "./records.ts";

/** `decisions` has a line for each address at which the two disagreed. */
export type Merged = { readonly state: State; readonly decisions: readonly string[] };

const spell = (objects: readonly Fingerprint[]): string =>
  objects
    .map(({ content, isDeposed }) => `${content} ${isDeposed}`)
    .sort()
    .join();

const holds = (instance: StoredInstance | undefined, object: StoredObject): boolean =>
  objectsOf(instance).some((other) => identityOf(other) === identityOf(object));

/**
 * The numbers of the last snapshot that their state must descend from, and of the last that it may. One whose serial is
 * as high as theirs was written beside it, and one that was never confirmed may not have been written at all.
 */
function snapshotsBefore(theirs: State, records: readonly JournalRecord[]): { certain: number; possible: number } {
  const [first] = records;
  const isOtherLineage = first?.kind === "header" && first.lineage !== theirs.lineage;
  const earlier = records.filter((one) => one.kind === "snapshot" && one.serial < theirs.serial && !isOtherLineage);
  const confirmed = new Set(records.map((one) => one.kind === "stored" && one.snapshot));
  return {
    certain: earlier.findLast(({ number }) => confirmed.has(number))?.number ?? 0,
    possible: earlier.at(-1)?.number ?? 0,
  };
}

/** Finds another address at which their state has an object's id. One that the run gave that id too is a coincidence. */
function finderIn(
  theirs: State,
  addresses: RunHistory["addresses"],
): (history: AddressHistory, object: StoredObject) => string | undefined {
  const managed = [...theirs.instances.values()].filter(({ address }) => address.block.mode === "managed");
  const byType = groupBy(managed, ({ address }) => address.block.type);
  const indexes = new Map<string, Map<string, StoredInstance[]>>();
  return ({ address, movedWith }, object) => {
    const { type } = address.block;
    const byIdentity = getOrCreate(indexes, type, () =>
      groupBy(byType.get(type) ?? [], ({ current }) => (current ? identityOf(current) : "")),
    );
    const isOwn = (id: string): boolean => {
      const other = addresses.get(id);
      return id === address.id || (other !== undefined && (movedWith?.has(other) || holds(other.last, object)));
    };
    return byIdentity.get(identityOf(object))?.find((other) => !isOwn(other.address.id))?.address.id;
  };
}

const secretKeysIn = (records: readonly JournalRecord[]): string[] =>
  records
    .flatMap((record) => (record.kind === "commit" ? record.edits : []))
    .flatMap((change) => (change.kind === "notes" ? [...(change.notes.secretKeys ?? [])] : []));

export function mergeJournal(theirs: State, records: readonly JournalRecord[]): Merged {
  const seen = snapshotsBefore(theirs, records);
  const { addresses, open, settled } = historyOf(records, seen.certain);
  const instances = new Map(theirs.instances);
  const decisions: string[] = [];
  const doubts: DoubtfulCreate[] = [];
  const findElsewhere = finderIn(theirs, addresses);

  /** An object that their state lacks may be added only if they cannot have known of it, and so cannot have removed it. */
  const mayPlace = (history: AddressHistory, object: StoredObject): boolean => {
    const places = Array.from(history.movedWith ?? [history], ({ address }) => theirs.instances.get(address.id));
    if (places.some((found) => holds(found, object))) return true;
    const made = history.made.get(identityOf(object));
    if (made && places.every((found) => !found)) return made.record > seen.possible && !findElsewhere(history, object);
    return (
      (made !== undefined || identityOf(object)[0] === "~") && places.some(Boolean) && !findElsewhere(history, object)
    );
  };

  const isUntouchedByThem = (history: AddressHistory): boolean => {
    const theirVersion = spell(fingerprintsOf(theirs.instances.get(history.address.id)));
    const isKnownVersion = history.versions.some((version) => spell(version) === theirVersion);
    return isKnownVersion && objectsOf(history.last).every((object) => mayPlace(history, object));
  };

  const keepOurs = ({ address: { id }, last, movedWith }: AddressHistory): void => {
    const old = theirs.instances.get(id)?.current;
    const hasMoved =
      old && [...(movedWith ?? [])].some((other) => holds(other.last, old) || identityOf(old)[0] === "~");
    const wasDeleted = old && !hasMoved && !holds(last, old);
    if (wasDeleted && !last?.current) {
      decisions.push(
        `${id} [${labelOf(old)}] was deleted or forgotten, and stays in the state until a refresh finds it gone.`,
      );
      return;
    }
    if (last) instances.set(id, last);
    else instances.delete(id);
    const replaces = wasDeleted ? `, in place of [${labelOf(old)}], which that run deleted` : "";
    if (last?.current) decisions.push(`${id} [${labelOf(last.current)}] was taken from the journal${replaces}.`);
  };

  const keepTheirs = (history: AddressHistory): void => {
    const { address, last, made } = history;
    for (const object of objectsOf(last)) {
      const origin = made.get(identityOf(object));
      const found = theirs.instances.get(address.id);
      if (!origin || holds(found, object)) continue;
      const [label, elsewhere] = [labelOf(object), findElsewhere(history, object)];
      const decide = (outcome: string): void => void decisions.push(`${address.id} [${label}] ${outcome}.`);
      if (origin.record < seen.certain) decide("was stored, and the later run moved or removed it");
      else if (!found && !elsewhere && origin.record > seen.possible && object === last?.current) {
        // They have removed the object that it was to replace.
        instances.set(address.id, { ...last, deposed: new Map() });
        decide("was taken from the journal");
      } else {
        doubts.push({ ...(origin.create ?? { address, planned: "null", began: label }), label });
        if (found) decide("is in doubt, since the state has another object there");
        else
          decide(
            `is in doubt, since the later run ${elsewhere ? `has that id at ${elsewhere}` : "may have seen and removed it"}`,
          );
      }
    }
  };

  for (const history of addresses.values()) {
    const found = theirs.instances.get(history.address.id);
    const agrees = spell(fingerprintsOf(found)) === spell(fingerprintsOf(history.last));
    if (agrees || history.address.block.mode !== "managed") continue;
    if ([...(history.movedWith ?? [history])].every(isUntouchedByThem)) keepOurs(history);
    else keepTheirs(history);
  }

  // A snapshot of this run lists the creates that were open at the time, and the journal knows better.
  const superseded = new Set(settled.map(doubtKey));
  const inDoubt = theirs.notes.inDoubt.filter((doubt) => doubt.label || !superseded.has(doubtKey(doubt)));
  const secretKeys = new Set([...(theirs.notes.secretKeys ?? []), ...secretKeysIn(records)]);
  const notes = actionEditsIn(records).reduce<Notes>(withActions, { ...theirs.notes, secretKeys, inDoubt });
  const merged = { ...theirs, instances, notes };
  return { state: withUnanswered(merged, [...doubts, ...open]), decisions };
}
