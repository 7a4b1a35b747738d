import { failure } from "../../diagnostics/diagnostic.ts";
import type { Planned } from "../../engine/workspace.ts";
import { decodePlan } from "../../plan/file.ts";
import type { ApplyOutcome } from "../../plan/outcome.ts";
import { hasChanges } from "../../plan/plan.ts";
import { approvalQuestion, printAppliedOutputs, printApplySummary, printQuestion } from "../../views/apply.ts";
import { printPlan } from "../../views/plan.ts";
import { defineCommand, type Session } from "../command.ts";
import { readSavedFile } from "../files.ts";
import { flag, type Parsed, spelled } from "../flags.ts";
import { LACKING_RUN_FLAGS, planningFlags, planOptions, runFlags, runOptions } from "../options.ts";

const autoApprove = flag.boolean("Apply without asking first");
const applyFlags = { autoApprove, ...planningFlags, ...runFlags };
type Context = Session & Parsed<typeof applyFlags>;

async function approve(planned: Planned, { flags, terminal, reporter, style, signal }: Context): Promise<boolean> {
  const { plan } = planned;
  terminal.out(printPlan(planned, style));
  if (flags.autoApprove || !hasChanges(plan)) return true;
  reporter.diagnostics();
  const question = printQuestion(approvalQuestion(plan.mode, plan.basis.workspace), style);
  const answer = await terminal.ask(`\n${question}`, { hidden: false, signal });
  if (answer !== undefined || signal.aborted) return answer?.trim() === "yes";
  throw failure(
    "error asking for approval: EOF",
    "The input ended with no answer. To apply without being asked, use -auto-approve.",
  );
}

function conclude(outcome: ApplyOutcome, { flags, terminal, reporter, style }: Context): number {
  reporter.diagnostics(outcome.errors);
  if (outcome.errors.length > 0) return 1;
  terminal.out(printApplySummary(outcome, flags.destroy ? "destroy" : "normal", style));
  if (!flags.destroy) terminal.out(printAppliedOutputs(outcome, style));
  return 0;
}

async function planAndApply(context: Context): Promise<number> {
  const { workspace, terminal, flags } = context;
  const outcome = await workspace.planAndApply(planOptions(context), (planned) => approve(planned, context));
  if (outcome) return conclude(outcome, context);
  terminal.out(`${flags.destroy ? "Destroy" : "Apply"} cancelled.\n`);
  return 1;
}

async function applySaved(path: string, context: Context): Promise<number> {
  const planning = context.given.find(({ key }) => key in planningFlags);
  if (planning) {
    throw failure(
      "Can't change a saved plan",
      `-${spelled(planning.key)} shapes a new plan, and ${path} is applied exactly as it was saved. Give the flag to "plumb plan".`,
    );
  }
  const plan = decodePlan(readSavedFile(path, "Failed to load the plan file"));
  return conclude(await context.workspace.apply(plan, runOptions(context)), context);
}

export const applyCommand = defineCommand({
  name: "apply",
  summary: "Create, update and destroy objects to match the configuration",
  details: "Makes a plan, asks for approval and applies it. A saved plan is applied as it is, without asking.",
  args: { usage: "[PLAN]", most: 1 },
  flags: applyFlags,
  lacking: LACKING_RUN_FLAGS,
  run: (context) => (context.args[0] === undefined ? planAndApply(context) : applySaved(context.args[0], context)),
});

export const destroyCommand = defineCommand({
  name: "destroy",
  summary: "Destroy every managed object",
  details: 'The same as "plumb apply -destroy".',
  flags: { autoApprove, refresh: planningFlags.refresh, target: planningFlags.target, ...runFlags },
  lacking: [...LACKING_RUN_FLAGS, "destroy", "refresh-only", "replace"],
  run: (context) =>
    planAndApply({ ...context, flags: { ...context.flags, destroy: true, refreshOnly: false, replace: [] } }),
});
