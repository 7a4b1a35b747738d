import { type Diagnostic, isError } from "../diagnostics/diagnostic.ts";
import type { Planned } from "../engine/planning.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import type { Plan } from "../plan/plan.ts";
import type { State } from "../state/state.ts";
import { printAccount, printAppliedOutputs, printApplySummary } from "./apply.ts";
import { distinct, printCompactWarnings, printDiagnostic, printWarnings } from "./diagnostics.ts";
import { printExplanations } from "./explanations.ts";
import { printPlan } from "./plan.ts";
import { type ProgressEvent, printProgress, printStillRunning, type StartEvent } from "./progress.ts";
import * as stream from "./stream.ts";
import { plainStyle, type Style } from "./style.ts";
import type { ApplyCommand } from "./tally.ts";

/** The text for each thing that a run has to say: for people, or as lines of JSON. */
export type RunFormat = {
  readonly opening: string;
  note(text: string): string;
  progress(event: ProgressEvent, elapsed: number): string;
  stillRunning(event: StartEvent, elapsed: number): string;
  /** For standard output and standard error. */
  diagnostics(all: readonly Diagnostic[]): { readonly out: string; readonly err: string };
  plan(planned: Planned): string;
  savedPlan(plan: Plan): string;
  summary(outcome: ApplyOutcome, command: ApplyCommand): string;
  account(outcome: ApplyOutcome): string;
  outputs(state: State): string;
};

export const textFormat = (style: Style, { compactWarnings }: { compactWarnings: boolean }): RunFormat => ({
  opening: "",
  note: (text) => text,
  progress: (event, elapsed) => printProgress(event, elapsed, style),
  stillRunning: (event, elapsed) => printStillRunning(event, elapsed, style),
  diagnostics(all) {
    const errors = distinct(all.filter(isError));
    const warnings = all.filter((diagnostic) => !isError(diagnostic));
    const print = compactWarnings && errors.length === 0 ? printCompactWarnings : printWarnings;
    return { out: print(warnings, style), err: errors.map((error) => printDiagnostic(error, style)).join("") };
  },
  plan: (planned) => printPlan(planned, style),
  savedPlan: () => "",
  summary: (outcome, command) => printApplySummary(outcome, command, style),
  account: (outcome) => printAccount(outcome, style),
  outputs: (state) => printAppliedOutputs(state, style),
});

export const jsonFormat = (): RunFormat => ({
  opening: stream.streamVersion(),
  note: stream.streamLog,
  progress: stream.streamProgress,
  stillRunning: stream.streamStillRunning,
  diagnostics: (all) => ({ out: distinct(all).map(stream.streamDiagnostic).join(""), err: "" }),
  plan: ({ plan }) => stream.streamPlan(plan) + stream.streamLog(printExplanations(plan, plainStyle)),
  savedPlan: stream.streamPlannedChanges,
  summary: stream.streamApplySummary,
  account: stream.streamAccount,
  outputs: stream.streamOutputs,
});
