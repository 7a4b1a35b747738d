import { Failure, failure } from "../../base/diagnostic.ts";
import { addressesFor, dependentsIn, hasChanges, invokedBy, type Plan } from "../../core/plan/plan.ts";
import { approvalPrompt } from "../../views/apply.ts";
import { printRoundEnd } from "../../views/deferred.ts";
import { printGuardReport } from "../../views/guard/text.ts";
import { printVerification } from "../../views/verification.ts";
import type { AppliedPlan, GateOptions } from "../../workspace/gate.ts";
import { type CommandContext, defineCommand } from "../command.ts";
import { contractFlags, contractOf } from "../contracts.ts";
import { runDisplayFlags } from "../display.ts";
import { readOwnPlan } from "../files.ts";
import { flag, flagName, type ParsedArguments } from "../flags.ts";
import { waiverFlags, waiverOptions } from "../incident.ts";
import {
  localStateFlags,
  planningFlags,
  planOptions,
  runFlags,
  runOptions,
  selectionFlags,
  selectionOptions,
  variableOptions,
} from "../options.ts";
import { confirm } from "../prompts.ts";

const approvalFlags = {
  autoApprove: flag.boolean("Apply without asking first"),
  verify: flag.boolean("Plan again afterwards, and exit with 2 if that plan is not empty"),
  ...contractFlags,
  ...waiverFlags,
};
const applyFlags = { ...approvalFlags, ...planningFlags, ...runFlags, ...localStateFlags, ...runDisplayFlags };
/**
 * `command` picks the summary line: Terraform words it by the command that was typed, whatever the mode of the plan.
 */
type ApplyCommandContext = CommandContext & ParsedArguments<typeof applyFlags> & { readonly command?: "destroy" };

const UNSETTLED = 2;

const gateOptions = (context: ApplyCommandContext): GateOptions => ({
  ...waiverOptions(context),
  contract: contractOf(context),
  onGuard: (report) => context.reporter.note(`\n${printGuardReport(report, context.style)}\n`),
});

async function reportApply(applied: AppliedPlan, context: ApplyCommandContext): Promise<number> {
  const { outcome, auditErrors } = applied;
  const { command = "apply", flags, workspace, terminal, reporter, format, style } = context;
  reporter.diagnostics(outcome.errors);
  const succeeded = outcome.errors.length === 0;
  if (succeeded) terminal.out(format.summary(outcome, command));
  terminal.out(format.unfinished(outcome));
  if (succeeded && command === "apply") terminal.out(format.outputs(outcome.state));
  if (auditErrors.length > 0) throw new Failure(auditErrors);
  if (!succeeded || !flags.verify) return succeeded ? 0 : 1;
  const verification = await workspace.verify(applied, runOptions(context));
  reporter.note(printVerification(verification, style));
  const { changes, outputs } = verification.unsettled;
  return changes.length + outputs.length > 0 ? UNSETTLED : 0;
}

async function planAndApply(context: ApplyCommandContext): Promise<number> {
  const { workspace, terminal, reporter, format, flags } = context;
  if (flags.json && !flags.autoApprove) {
    throw failure("plan-file-or-auto-approve-required", "With -json there is nobody to ask for approval.");
  }
  const applied = await workspace.planAndApply(
    { ...planOptions(context), ...gateOptions(context) },
    {
      onPlan(planned) {
        terminal.out(format.plan(planned));
      },
      onRound: (round) => reporter.note(printRoundEnd(round, context.style)),
      async approve({ plan, configuration }) {
        if (flags.autoApprove) reporter.dropCheckWarnings(configuration);
        if (!hasChanges(plan)) return true;
        // A warning about the plan is of no use once it has been applied.
        reporter.diagnostics();
        if (flags.autoApprove) return true;
        return confirm(approvalPrompt(plan), context);
      },
    },
  );
  if (applied) return reportApply(applied, context);
  reporter.note(`${flags.destroy ? "Destroy" : "Apply"} cancelled.\n`);
  return 1;
}

const sortedList = (addresses: readonly string[] = []): string => [...new Set(addresses)].sort().join(", ");

/**
 * Refuses planning flags that differ from the saved plan's. Equal ones pass, since scripts give them to both commands.
 */
function requireSamePlanningFlags(plan: Plan, path: string, context: ApplyCommandContext): void {
  const { flags, given } = context;
  const { targets, excludes } = selectionOptions(context);
  const comparisons: Readonly<Record<keyof typeof planningFlags, readonly [asked: string, saved: string]>> = {
    target: [sortedList(targets), sortedList(addressesFor(plan.selection, "target"))],
    targetFile: [sortedList(targets), sortedList(addressesFor(plan.selection, "target"))],
    exclude: [sortedList(excludes), sortedList(addressesFor(plan.selection, "exclude"))],
    excludeFile: [sortedList(excludes), sortedList(addressesFor(plan.selection, "exclude"))],
    only: [sortedList(flags.only), sortedList(addressesFor(plan.selection, "only"))],
    withDependents: [String(flags.withDependents), String(dependentsIn(plan.selection) !== undefined)],
    replace: [sortedList(flags.replace), sortedList(plan.replace)],
    invoke: [sortedList(flags.invoke), invokedBy(plan.selection) ?? ""],
    destroy: [String(flags.destroy), String(plan.mode === "destroy")],
    refreshOnly: [String(flags.refreshOnly), String(plan.mode === "refresh-only")],
    // A saved plan is never refreshed again.
    refresh: ["", ""],
    minimalRefresh: ["", ""],
    // It is one round, whether or not it defers.
    allowDeferral: ["", ""],
  };
  for (const [key, [asked, saved]] of Object.entries(comparisons)) {
    if (asked === saved || !given.some((one) => one.key === key)) continue;
    throw failure(
      "can-t-change-a-saved-plan",
      `${path} is applied exactly as it was saved, and -${flagName(key)} does not match it.\n` +
        `  given: ${asked}\n  saved: ${saved || "none"}\nDrop the flag, or give it to "plumb plan".`,
    );
  }
}

async function applySaved(path: string, context: ApplyCommandContext): Promise<number> {
  const plan = await readOwnPlan(path, context.workspaceOptions, variableOptions(context));
  requireSamePlanningFlags(plan, path, context);
  const { workspace, terminal, format } = context;
  const options = { ...runOptions(context), ...gateOptions(context) };
  terminal.out(format.savedPlan(plan));
  return reportApply(await workspace.apply({ plan }, options), context);
}

export const applyCommand = defineCommand({
  name: "apply",
  summary: "Create, update and destroy objects to match the configuration",
  details: "Makes a plan, asks for approval and applies it. A saved plan is applied as it is, without asking.",
  args: { usage: "[PLAN]", most: 1 },
  flags: applyFlags,
  run: (context) => (context.args[0] === undefined ? planAndApply(context) : applySaved(context.args[0], context)),
});

export const destroyCommand = defineCommand({
  name: "destroy",
  summary: "Destroy every managed object",
  details: 'The same as "plumb apply -destroy".',
  flags: {
    ...approvalFlags,
    refresh: planningFlags.refresh,
    allowDeferral: planningFlags.allowDeferral,
    ...selectionFlags,
    ...runFlags,
    ...localStateFlags,
    ...runDisplayFlags,
    suppressForgetErrors: flag.boolean("Accepted for OpenTofu's scripts: to forget an object is never an error"),
  },
  unsupportedFlags: ["invoke", "destroy", "refresh-only", "replace"],
  run: (context) =>
    planAndApply({
      ...context,
      command: "destroy",
      flags: {
        ...context.flags,
        destroy: true,
        refreshOnly: false,
        minimalRefresh: false,
        withDependents: false,
        replace: [],
        invoke: [],
      },
    }),
});

export const refreshCommand = defineCommand({
  name: "refresh",
  summary: "Record in the state what has changed outside",
  details: 'It shows nothing and does not ask. "plumb apply -refresh-only" does both, and is safer.',
  flags: { ...selectionFlags, ...runFlags, ...localStateFlags, ...runDisplayFlags },
  unsupportedFlags: ["invoke"],
  async run(context) {
    const { workspace, terminal, reporter, format } = context;
    const applied = await workspace.refresh({ ...runOptions(context), ...selectionOptions(context) });
    const errors = applied ? [...applied.outcome.errors, ...applied.auditErrors] : [];
    reporter.diagnostics(errors);
    if (!applied || errors.length > 0) return 1;
    terminal.out(format.outputs(applied.outcome.state));
    return 0;
  },
});
