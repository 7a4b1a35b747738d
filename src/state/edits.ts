import { formatProviderRef } from "../language/addresses/provider.ts";
import { identical } from "../language/values/equality.ts";
import { parseJson, writeJson } from "../language/values/json.ts";
import { formatPath, stepKey } from "../language/values/path.ts";
import { guessedValue } from "./guess-copies.ts";
import type { StateEdit } from "./recorder.ts";
import { checksJson, notesJson } from "./sections-json.ts";
import type { CheckResult, Notes, RawJson, State, StoredInstance, StoredObject, StoredOutput } from "./state.ts";
import { withActions } from "./unfinished-actions.ts";

/** A state that is being edited in place, so that an edit costs nothing for the instances it leaves alone. */
export type StateDraft = { -readonly [Field in keyof State as Exclude<Field, "instances">]: State[Field] } & {
  readonly instances: Map<string, StoredInstance>;
};

export const draftOf = (state: State): StateDraft => ({ ...state, instances: new Map(state.instances) });

/** True of a create or an import. A refresh of the object that a doubtful create was to replace settles nothing. */
const bringsNewObject = (before: StoredInstance | undefined, after: StoredInstance): boolean =>
  after.current !== undefined &&
  (!before?.current || [...after.deposed.keys()].some((key) => !before.deposed.has(key)));

export function edit(draft: StateDraft, change: StateEdit): void {
  switch (change.kind) {
    case "put": {
      const { id } = change.instance.address;
      const { inDoubt } = draft.notes;
      if (inDoubt.length > 0 && bringsNewObject(draft.instances.get(id), change.instance)) {
        draft.notes = {
          ...draft.notes,
          inDoubt: inDoubt.filter(({ address, displaced }) => displaced || address.id !== id),
        };
      }
      // The order of the map says which instance of a resource was stored last.
      draft.instances.delete(id);
      if (change.instance.current || change.instance.deposed.size > 0) draft.instances.set(id, change.instance);
      return;
    }
    case "drop":
      draft.instances.delete(change.address.id);
      return;
    case "outputs":
      draft.outputs = change.outputs;
      return;
    case "checks":
      draft.checks = change.checks;
      return;
    case "notes":
      draft.notes = change.notes;
      return;
    case "actions":
      draft.notes = withActions(draft.notes, change);
      return;
  }
}

function sameEntries<T>(a: ReadonlyMap<string, T>, b: ReadonlyMap<string, T>, same: (a: T, b: T) => boolean): boolean {
  if (a.size !== b.size) return false;
  for (const [key, item] of a) {
    const other = b.get(key);
    if (other === undefined || !same(item, other)) return false;
  }
  return true;
}

/** A tool that rewrote the file may have escaped its strings another way. */
export const canonicalJson = (json: RawJson): RawJson => (/[\\<>&]/.test(json) ? writeJson(parseJson(json)) : json);

const sameJson = (a: RawJson = "null", b: RawJson = "null"): boolean =>
  a === b || ((a.includes("\\") || b.includes("\\")) && canonicalJson(a) === canonicalJson(b));

const spellPaths = ({ sensitive }: StoredObject): string =>
  JSON.stringify([...new Set(sensitive.map(formatPath))].sort());

/** Only what all engines record counts: neither plumb's notes of copied secrets, nor fields that it does not know. */
export function storedObjectsEqual(a: StoredObject | undefined, b: StoredObject | undefined): boolean {
  if (a === b || !a || !b) return a === b;
  return (
    a.schemaVersion === b.schemaVersion &&
    a.isFlat === b.isFlat &&
    a.tainted === b.tainted &&
    a.createBeforeDestroy === b.createBeforeDestroy &&
    a.skipDestroy === b.skipDestroy &&
    a.dependencies === b.dependencies &&
    a.identity?.version === b.identity?.version &&
    sameJson(a.identity?.json, b.identity?.json) &&
    sameJson(a.attributes, b.attributes) &&
    Buffer.compare(a.private ?? new Uint8Array(), b.private ?? new Uint8Array()) === 0 &&
    (a.sensitive.length + b.sensitive.length === 0 || spellPaths(a) === spellPaths(b))
  );
}

type WithCopies = Pick<StoredObject, "copies"> | undefined;

const spellCopies = (holder: WithCopies): string =>
  holder?.copies?.length ? JSON.stringify(holder.copies.map((path) => path.map(stepKey))) : "";

const sameCopies = (a: WithCopies, b: WithCopies): boolean => spellCopies(a) === spellCopies(b);

function sameObject(before: StoredObject | undefined, after: StoredObject | undefined): boolean {
  if (!storedObjectsEqual(before, after) || !sameCopies(before, after)) return false;
  // An empty record is worth a write only where it corrects what would be guessed without one.
  return !before || !after?.copies || !guessedValue(before);
}

const sameInstance = (a: StoredInstance, b: StoredInstance): boolean =>
  a === b ||
  (sameObject(a.current, b.current) &&
    sameEntries(a.deposed, b.deposed, sameObject) &&
    formatProviderRef(a.provider) === formatProviderRef(b.provider));

const sameOutput = (a: StoredOutput, b: StoredOutput): boolean =>
  a.sensitive === b.sensitive && identical(a.value, b.value) && sameCopies(a, b);

/** Terraform writes check results in no fixed order. */
function spellChecks(checks: readonly CheckResult[]): string {
  const sorted = <T extends { readonly id: string }>(items: readonly T[]): T[] =>
    items.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  return writeJson(checksJson(sorted(checks).map((check) => ({ ...check, objects: sorted(check.objects) }))));
}

const spellNotes = (notes: Notes): string => writeJson(notesJson(notes) ?? null);

/** What turns one state's content into another's. Empty when they differ at most in lineage and serial. */
export function editsBetween(before: State, after: State): StateEdit[] {
  const edits: StateEdit[] = [];
  before.instances.forEach(({ address }, id) => {
    if (!after.instances.has(id)) edits.push({ kind: "drop", address });
  });
  after.instances.forEach((instance, id) => {
    const old = before.instances.get(id);
    if (!old || !sameInstance(old, instance)) edits.push({ kind: "put", instance });
  });
  if (!sameEntries(before.outputs, after.outputs, sameOutput)) edits.push({ kind: "outputs", outputs: after.outputs });
  if (spellChecks(before.checks) !== spellChecks(after.checks)) edits.push({ kind: "checks", checks: after.checks });
  if (spellNotes(before.notes) !== spellNotes(after.notes)) edits.push({ kind: "notes", notes: after.notes });
  return edits;
}
