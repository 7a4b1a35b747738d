import { setMaxListeners } from "node:events";
import { type Diagnostic, diagnosticsOf, hasCode, warning } from "../../base/diagnostic.ts";
import { editsBetween } from "../../state/edits.ts";
import type { StateSession } from "../../state/session.ts";
import type { Notes } from "../../state/state.ts";
import { foldingEdits } from "../../state/unfinished-actions.ts";
import { applyPlan } from "../applier/apply.ts";
import { staleEchoes } from "../explain/outside/echoes.ts";
import { hotfixesAround } from "../explain/outside/hotfixes.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import { isComplete, type Plan, selectionFlagsOf } from "../plan/plan.ts";
import { importLabel, progressOf } from "../plan/progress.ts";
import type { Run } from "../scope/run.ts";
import type { RunOptions, WorkspaceOptions } from "./options.ts";

/**
 * The notes to commit first. A partial apply is noted before anything changes, so that a killed run leaves the note
 * too.
 */
function notesAtStart(plan: Plan): Notes {
  const { prior, selection, operations } = plan;
  if (selection.kind !== "partial" || operations.length === 0) return prior.notes;
  const flags = selectionFlagsOf(selection);
  return { ...prior.notes, partialApply: { at: new Date().toISOString().replace(/\.\d+Z$/, "Z"), selection: flags } };
}

const ifAny = <T>(items: readonly T[]): readonly T[] | undefined => (items.length > 0 ? items : undefined);

/** A backend that is away fails each of the last steps, at another address each. */
const gistOf = (one: Diagnostic): string =>
  hasCode(one, "failed-to-reach-the-backend") ? one.code : one.summary + one.detail;

/**
 * Applies a checked plan to the state that it was made from, and saves the result whatever happens. With `inRounds`, a
 * plan that defers and succeeds leaves the session open for the next round.
 */
export async function applyWith(
  { env }: WorkspaceOptions,
  session: StateSession,
  run: Run,
  plan: Plan,
  { onEvent, onProgressCount, inRounds = false, ...options }: RunOptions & { readonly inRounds?: boolean },
): Promise<ApplyOutcome> {
  const stopSignal = AbortSignal.any([session.lockLost, ...(options.stopSignal ? [options.stopSignal] : [])]);
  setMaxListeners(0, stopSignal);
  await run.providers.beginApply(stopSignal);
  const hotfixes = hotfixesAround(plan, run.providers);
  const outside = { hotfixes: ifAny(hotfixes.before), staleEchoes: ifAny(staleEchoes(plan, run.providers)) };
  await session.commit(editsBetween(session.state, { ...plan.prior, notes: { ...notesAtStart(plan), ...outside } }));
  const imports = plan.changes.filter(({ importing }) => importing);
  for (const { address, importing } of imports)
    onEvent?.({ kind: "imported", address, label: importing && importLabel(importing) });
  options.stopwatch?.lap("approve the plan and start the journal");
  const setting = { plan, progress: progressOf(onEvent), env, recorder: session, onProgressCount, stopSignal };
  const { operations, errors } = await applyPlan(run, setting);
  options.stopwatch?.lap("apply");
  const collectErrors = (caught: unknown): void => {
    const known = new Set(errors.map(gistOf));
    for (const found of diagnosticsOf(caught)) {
      if (!known.has(gistOf(found))) errors.push(found);
      known.add(gistOf(found));
    }
  };

  const folding = foldingEdits(session.state.notes);
  if (folding.length > 0) await session.commit(folding).catch(collectErrors);
  if (errors.length === 0 && hotfixes.after.length < hotfixes.before.length) {
    const notes = { ...session.state.notes, hotfixes: ifAny(hotfixes.after) };
    await session.commit([{ kind: "notes", notes }]).catch(collectErrors);
  }
  const { notes } = session.state;
  const goesOn = inRounds && plan.deferrals !== undefined && errors.length === 0;
  if (plan.deferrals && !goesOn)
    run.warn(warning("changes-are-deferred", "This plan deferred some changes. Plan again to make them."));
  if (plan.selection.kind === "partial") {
    const detail =
      'The plan was partial, so other changes may be pending and outputs may be out of date. Run "plumb plan" to see.';
    run.warn(warning("applied-changes-may-be-incomplete", detail));
  } else if (notes.partialApply && isComplete(plan) && errors.length === 0 && plan.mode !== "refresh-only") {
    await session.commit([{ kind: "notes", notes: { ...notes, partialApply: undefined } }]).catch(collectErrors);
  }
  if (!goesOn) await session.close().catch(collectErrors);
  options.stopwatch?.lap("save the state and unlock");
  const imported = imports.length;
  return { operations, imported, state: session.state, errors: errors.map((one) => run.redactor.diagnostic(one)) };
}
