import type { Applied, GateOptions } from "../../api/gate.ts";
import { Failure, failure } from "../../diagnostics/diagnostic.ts";
import { decodePlan } from "../../plan/file.ts";
import { hasChanges, type Plan } from "../../plan/plan.ts";
import { approvalQuestion } from "../../views/apply.ts";
import { printGuardReport } from "../../views/guard/text.ts";
import { printVerification } from "../../views/verification.ts";
import { defineCommand, type Session } from "../command.ts";
import { readSavedFile } from "../files.ts";
import { flag, type Parsed, spelled } from "../flags.ts";
import { incidentFlags, incidentOf } from "../incident.ts";
import {
  LACKING_RUN_FLAGS,
  planningFlags,
  planOptions,
  runFlags,
  runOptions,
  selectionFlags,
  selectionOptions,
  streamFlags,
} from "../options.ts";
import { confirm } from "../prompts.ts";

const approvalFlags = {
  autoApprove: flag.boolean("Apply without asking first"),
  verify: flag.boolean("Plan again afterwards, and exit with 2 if that plan is not empty"),
  ...incidentFlags,
};
const applyFlags = { ...approvalFlags, ...planningFlags, ...runFlags, ...streamFlags };
/** Terraform words the summary by the command that was typed, whatever the mode of the plan. */
type Context = Session & Parsed<typeof applyFlags> & { readonly command?: "destroy" };

const UNSETTLED = 2;

const gateOptions = (context: Context): GateOptions => ({
  incident: incidentOf(context),
  onGuard: (report) => context.reporter.note(`\n${printGuardReport(report, context.style)}\n`),
});

async function conclude(applied: Applied, context: Context): Promise<number> {
  const { outcome, unrecorded } = applied;
  const { command = "apply", flags, workspace, terminal, reporter, format, style } = context;
  reporter.diagnostics(outcome.errors);
  const succeeded = outcome.errors.length === 0;
  if (succeeded) terminal.out(format.summary(outcome, command));
  terminal.out(format.account(outcome));
  if (succeeded && command === "apply") terminal.out(format.outputs(outcome.state));
  if (unrecorded.length > 0) throw new Failure(unrecorded);
  if (!succeeded || !flags.verify) return succeeded ? 0 : 1;
  const verification = await workspace.verify(applied, runOptions(context));
  reporter.note(printVerification(verification, style));
  const { changes, outputs } = verification.unsettled;
  return changes.length + outputs.length > 0 ? UNSETTLED : 0;
}

async function planAndApply(context: Context): Promise<number> {
  const { workspace, terminal, reporter, format, flags } = context;
  if (flags.json && !flags.autoApprove) {
    throw failure("Plan file or auto-approve required", "With -json there is nobody to ask for approval.");
  }
  const applied = await workspace.planAndApply(
    { ...planOptions(context), ...gateOptions(context) },
    {
      onPlan(planned) {
        reporter.hideSecretsOf(planned.plan);
        terminal.out(format.plan(planned));
      },
      async approve({ plan }) {
        if (flags.autoApprove || !hasChanges(plan)) return true;
        reporter.diagnostics();
        return confirm(approvalQuestion(plan.mode, plan.basis.workspace), context);
      },
    },
  );
  if (applied) return conclude(applied, context);
  reporter.note(`${flags.destroy ? "Destroy" : "Apply"} cancelled.\n`);
  return 1;
}

const spellAll = (addresses: readonly string[] = []): string => [...new Set(addresses)].sort().join(", ");

/** Scripts pass the same flags to plan and apply, which is harmless. Other flags would promise what cannot be kept. */
function requireSameShape(plan: Plan, path: string, context: Context): void {
  const { flags, given } = context;
  const { targets, excludes } = selectionOptions(context);
  const shapes: Readonly<Record<keyof typeof planningFlags, readonly [asked: string, saved: string]>> = {
    target: [spellAll(targets), spellAll(plan.selection?.targets)],
    targetFile: [spellAll(targets), spellAll(plan.selection?.targets)],
    exclude: [spellAll(excludes), spellAll(plan.selection?.excludes)],
    excludeFile: [spellAll(excludes), spellAll(plan.selection?.excludes)],
    replace: [spellAll(flags.replace), spellAll(plan.replace)],
    destroy: [String(flags.destroy), String(plan.mode === "destroy")],
    refreshOnly: [String(flags.refreshOnly), String(plan.mode === "refresh-only")],
    // A saved plan is never refreshed again.
    refresh: ["", ""],
  };
  for (const [key, [asked, saved]] of Object.entries(shapes)) {
    if (asked === saved || !given.some((one) => one.key === key)) continue;
    throw failure(
      "Can't change a saved plan",
      `${path} is applied exactly as it was saved, and -${spelled(key)} does not match it.\n` +
        `  given: ${asked}\n  saved: ${saved || "none"}\nDrop the flag, or give it to "plumb plan".`,
    );
  }
}

async function applySaved(path: string, context: Context): Promise<number> {
  const plan = decodePlan(readSavedFile(path, "Failed to load the plan file"));
  requireSameShape(plan, path, context);
  const { workspace, terminal, reporter, format } = context;
  const options = { ...runOptions(context), ...gateOptions(context) };
  reporter.hideSecretsOf(plan);
  terminal.out(format.savedPlan(plan));
  return conclude(await workspace.apply({ plan }, options), context);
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
  flags: { ...approvalFlags, refresh: planningFlags.refresh, ...selectionFlags, ...runFlags, ...streamFlags },
  lacking: [...LACKING_RUN_FLAGS, "destroy", "refresh-only", "replace"],
  run: (context) =>
    planAndApply({
      ...context,
      command: "destroy",
      flags: { ...context.flags, destroy: true, refreshOnly: false, replace: [] },
    }),
});

export const refreshCommand = defineCommand({
  name: "refresh",
  summary: "Record in the state what has changed outside",
  details: 'It shows nothing and does not ask. "plumb apply -refresh-only" does both, and is safer.',
  flags: { ...selectionFlags, ...runFlags, ...streamFlags },
  lacking: LACKING_RUN_FLAGS,
  async run(context) {
    const { workspace, terminal, reporter, format } = context;
    const outcome = await workspace.refresh({ ...runOptions(context), ...selectionOptions(context) });
    reporter.diagnostics(outcome?.errors);
    if (!outcome || outcome.errors.length > 0) return 1;
    terminal.out(format.outputs(outcome.state));
    return 0;
  },
});
