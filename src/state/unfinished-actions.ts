// An action leaves nothing that a refresh could find, so the state notes each one that a run did not see through.
import { type Diagnostic, warning } from "../base/diagnostic.ts";
import type { JournalRecord } from "./journal/records.ts";
import type { ActionsEdit } from "./recorder.ts";
import type { Notes, UnfinishedAction } from "./state.ts";

export function withActions(notes: Notes, { set, clear }: Omit<ActionsEdit, "kind">): Notes {
  const gone = new Set([...clear, ...set.map(({ id }) => id)]);
  const all = [...(notes.unfinishedActions ?? []).filter(({ id }) => !gone.has(id)), ...set];
  const { unfinishedActions: _, ...others } = notes;
  return all.length > 0 ? { ...others, unfinishedActions: all } : others;
}

export const actionEditsIn = (records: readonly JournalRecord[]): ActionsEdit[] =>
  records.flatMap((record) => (record.kind === "commit" ? record.edits : [])).filter((one) => one.kind === "actions");

export function whatBecameOf({ status, action, resource, event, at }: UnfinishedAction): string {
  const subject = `${action} (${resource ? `${event} of ${resource}` : "-invoke"})`;
  if (status === "owed") return `${subject} has not run: the run that began that change at ${at} never started it.`;
  if (status === "failed") return `${subject} failed at ${at}.`;
  return `${subject} started at ${at}, and its run never heard how it ended. It may have run in full, or in part.`;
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
