// An action leaves nothing that a refresh could find, so the state notes each one that a run did not see through.
import { type Diagnostic, warning } from "../base/diagnostic.ts";
import { groupBy } from "../base/maps.ts";
import { compareText } from "../language/values/text.ts";
import type { JournalRecord } from "./journal/records.ts";
import type { ActionsEdit } from "./recorder.ts";
import type { Notes, UnfinishedAction } from "./state.ts";

export function withActions(notes: Notes, { set, clear }: Omit<ActionsEdit, "kind">): Notes {
  const gone = new Set([...clear, ...set.map(({ id }) => id)]);
  const all = [...(notes.unfinishedActions ?? []).filter(({ id }) => !gone.has(id)), ...set];
  const { unfinishedActions: _, ...others } = notes;
  return all.length > 0 ? { ...others, unfinishedActions: all } : others;
}

/** The latest note of each action, resource and event, oldest first. It says so if an earlier one may have run. */
export function latestUnfinished({ unfinishedActions = [] }: Notes): UnfinishedAction[] {
  const inOrder = unfinishedActions.toSorted((a, b) => compareText(a.at, b.at));
  const alike = groupBy(inOrder, ({ action, resource, event }) => JSON.stringify([action, resource, event]));
  const latest = [...alike.values()].map((notes) =>
    notes.reduce((earlier, later) => ({
      ...later,
      unansweredAt: later.unansweredAt ?? (earlier.status === "started" ? earlier.at : earlier.unansweredAt),
    })),
  );
  return latest.sort((a, b) => compareText(a.at, b.at));
}

/** Leaves only the latest notes. It must wait for the end of a run, which may take its own note back. */
export function foldingEdits(notes: Notes): ActionsEdit[] {
  const set = latestUnfinished(notes);
  const kept = new Set(set.map(({ id }) => id));
  const clear = (notes.unfinishedActions ?? []).flatMap(({ id }) => (kept.has(id) ? [] : id));
  return clear.length > 0 ? [{ kind: "actions", set, clear }] : [];
}

export const actionEditsIn = (records: readonly JournalRecord[]): ActionsEdit[] =>
  records.flatMap((record) => (record.kind === "commit" ? record.edits : [])).filter((one) => one.kind === "actions");

export function whatBecameOf({ status, action, resource, event, at, unansweredAt }: UnfinishedAction): string {
  const subject = `${action} (${resource ? `${event} of ${resource}` : "-invoke"})`;
  const earlier = unansweredAt ? ` An earlier invocation, at ${unansweredAt}, may have run in full, or in part.` : "";
  if (status === "owed")
    return `${subject} has not run: the run that began that change at ${at} never started it.${earlier}`;
  if (status === "failed") return `${subject} failed at ${at}.${earlier}`;
  return `${subject} started at ${at}, and its run never heard how it ended. It may have run in full, or in part.${earlier}`;
}

/** What every plan says of an unfinished action, until it is invoked again or dismissed. */
export function unfinishedWarning(unfinished: UnfinishedAction): Diagnostic {
  const { action, resource } = unfinished;
  const quoted = `'${action.replaceAll("'", "'\\''")}'`;
  const paragraphs = [
    whatBecameOf(unfinished),
    "It runs again only if a plan shows it. Invoke it, or dismiss this warning:",
    `  plumb apply -invoke=${quoted}\n  plumb state recover -dismiss ${quoted}`,
  ];
  const kind = { code: "action-did-not-finish", summary: `An invocation of ${action} did not finish` };
  return { ...warning(kind, paragraphs.join("\n\n")), address: resource ?? action };
}
