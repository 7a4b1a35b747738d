import { applyPlan } from "../applier/apply.ts";
import { type Diagnostic, diagnosticsOf, warning } from "../diagnostics/diagnostic.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import type { Plan } from "../plan/plan.ts";
import { progressOf } from "../plan/progress.ts";
import type { Run } from "../scope/run.ts";
import { editsBetween } from "../state/edits.ts";
import type { StateSession } from "../state/session.ts";
import type { Notes } from "../state/state.ts";
import type { RunOptions, WorkspaceOptions } from "./options.ts";

/** Noted before anything is changed, so that it is true of a run that is killed too. */
function notesAtStart({ prior, selection, operations }: Plan): Notes {
  if (!selection || operations.length === 0) return prior.notes;
  const flags = [
    ...selection.targets.map((text) => `-target=${text}`),
    ...selection.excludes.map((text) => `-exclude=${text}`),
  ];
  return { ...prior.notes, partialApply: { at: new Date().toISOString().replace(/\.\d+Z$/, "Z"), selection: flags } };
}

/** Applies a checked plan to the state that it was made from, and saves the result whatever happens. */
export async function applyWith(
  { env }: WorkspaceOptions,
  session: StateSession,
  run: Run,
  plan: Plan,
  { onEvent, onAdvance }: RunOptions,
): Promise<ApplyOutcome> {
  await session.commit(editsBetween(session.state, { ...plan.prior, notes: notesAtStart(plan) }));
  const setting = { plan, progress: progressOf(onEvent), env, recorder: session, onAdvance };
  const { operations, errors } = await applyPlan(run, setting);
  const keep = (caught: unknown): void => {
    const known = new Set(errors.map(({ summary, detail }) => summary + detail));
    errors.push(...diagnosticsOf(caught).filter(({ summary, detail }: Diagnostic) => !known.has(summary + detail)));
  };

  const { notes } = session.state;
  if (plan.selection) {
    const detail =
      'The plan was partial, so other changes may be pending and outputs may be out of date. Run "plumb plan" to see.';
    run.warn(warning("Applied changes may be incomplete", detail));
  } else if (notes.partialApply && errors.length === 0 && plan.mode !== "refresh-only") {
    await session.commit([{ kind: "notes", notes: { ...notes, partialApply: undefined } }]).catch(keep);
  }
  await session.close().catch(keep);
  const imported = plan.changes.filter(({ importing }) => importing).length;
  return { operations, imported, state: session.state, errors };
}
