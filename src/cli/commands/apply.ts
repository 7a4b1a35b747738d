import { failure } from "../../diagnostics/diagnostic.ts";
import { verify } from "../../engine/verify.ts";
import type { Planned } from "../../engine/workspace.ts";
import { type Gate, plannedJson, recordingAborts } from "../../guard/gate.ts";
import { decodePlan } from "../../plan/file.ts";
import type { ApplyOutcome } from "../../plan/outcome.ts";
import { hasChanges, type Plan } from "../../plan/plan.ts";
import { approvalQuestion } from "../../views/apply.ts";
import { printVerification } from "../../views/verification.ts";
import { defineCommand, type Session } from "../command.ts";
import { readSavedFile } from "../files.ts";
import { flag, type Parsed, spelled } from "../flags.ts";
import { incidentFlags, openGate, savedPlanJson } from "../gate.ts";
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

async function approve(planned: Planned, gate: Gate, context: Context): Promise<boolean> {
  const { flags, terminal, reporter, format } = context;
  const { plan } = planned;
  reporter.hideSecretsOf(plan);
  terminal.out(format.plan(planned));
  await gate.admit(plan, async () => plannedJson(planned));
  if (flags.autoApprove || !hasChanges(plan)) return true;
  reporter.diagnostics();
  return confirm(approvalQuestion(plan.mode, plan.basis.workspace), context);
}

async function conclude(plan: Plan, outcome: ApplyOutcome, gate: Gate, context: Context): Promise<number> {
  const { command = "apply", flags, workspace, terminal, reporter, format, style } = context;
  reporter.diagnostics(outcome.errors);
  const succeeded = outcome.errors.length === 0;
  if (succeeded) terminal.out(format.summary(outcome, command));
  terminal.out(format.account(outcome));
  if (succeeded && command === "apply") terminal.out(format.outputs(outcome.state));
  await gate.record(plan, outcome);
  if (!succeeded || !flags.verify) return succeeded ? 0 : 1;
  const verification = await verify(workspace, plan, outcome, runOptions(context));
  reporter.note(printVerification(verification, style));
  const { changes, outputs } = verification.unsettled;
  return changes.length + outputs.length > 0 ? UNSETTLED : 0;
}

async function planAndApply(context: Context): Promise<number> {
  const { workspace, reporter, flags } = context;
  if (flags.json && !flags.autoApprove) {
    throw failure("Plan file or auto-approve required", "With -json there is nobody to ask for approval.");
  }
  const options = planOptions(context);
  const gate = await openGate(context);
  let approved: Plan | undefined;
  const applying = workspace.planAndApply(options, async (planned) => {
    if (await approve(planned, gate, context)) approved = planned.plan;
    return approved !== undefined;
  });
  const outcome = await recordingAborts(applying, gate, () => approved);
  if (outcome && approved) return conclude(approved, outcome, gate, context);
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
  const { workspace, place, terminal, reporter, format } = context;
  const options = runOptions(context);
  const gate = await openGate(context);
  reporter.hideSecretsOf(plan);
  terminal.out(format.savedPlan(plan));
  await gate.admit(plan, () => savedPlanJson(plan, place));
  return conclude(plan, await recordingAborts(workspace.apply(plan, options), gate, () => plan), gate, context);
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
    const options = { ...runOptions(context), ...selectionOptions(context), mode: "refresh-only" } as const;
    const outcome = await workspace.planAndApply(options, async () => true);
    reporter.diagnostics(outcome?.errors);
    if (!outcome || outcome.errors.length > 0) return 1;
    terminal.out(format.outputs(outcome.state));
    return 0;
  },
});
