import { dependentsIn } from "../../../core/plan/plan.ts";
import type { RootResult } from "../../../formats/roots-results.ts";
import { ofFindings, ofPlan, ofReport } from "../../guard/audit/events.ts";
import { type AuditEvent, AuditLog } from "../../guard/audit/log.ts";
import type { Root } from "../repository.ts";
import { flagWords, type JudgedPlan, readSavedPlan } from "./plan-root.ts";
import { failedResult, type RootsRunner } from "./runner.ts";
import { shownChanges } from "./shown-changes.ts";

const eventOf = ({ options }: RootsRunner, { report, subject, own }: JudgedPlan, command: string): AuditEvent => ({
  command,
  ...(subject.state && { workspace: subject.state.workspace }),
  ...(own ? ofPlan(own) : ofReport(report)),
  ...ofFindings(report.findings, options),
});

export const recordRefusal = (runner: RootsRunner, root: Root, plan: JudgedPlan): Promise<void> =>
  new AuditLog(runner.engine.siteOf(root)).record(eventOf(runner, plan, "apply"), "refused");

/** Applies a root's saved plan. plumb writes its own line in the audit log, and another engine's is written for it. */
export async function applySaved(runner: RootsRunner, root: Root, plan: JudgedPlan): Promise<void> {
  const { engine, options } = runner;
  const log = new AuditLog(engine.siteOf(root));
  // No plan holds an ephemeral variable, so its apply needs the files again.
  const hasEphemeral = [...(plan.outline?.root.module.variables.values() ?? [])].some(({ ephemeral }) => ephemeral);
  if (!plan.own) return log.around(eventOf(runner, plan, "apply"), () => engine.apply(root, [], { hasEphemeral }));
  // That run knows of neither the base nor the contract, so it cannot say which of their findings were waived.
  if (plan.report.findings.some(({ waived }) => waived)) await log.record(eventOf(runner, plan, "guard"), "passed");
  const { incident, allow = [] } = options;
  await engine.apply(
    root,
    incident === undefined ? [] : [`-incident=${incident}`, ...allow.map((one) => `-allow=${one}`)],
    { hasEphemeral },
  );
}

/** Plans an applied root again. Gives what to say of it, unless it has settled. */
export async function unsettledNote(runner: RootsRunner, root: Root, plan: JudgedPlan): Promise<RootResult["note"]> {
  const { engine, command } = runner;
  const log = new AuditLog(engine.siteOf(root));
  const event = { ...eventOf(runner, plan, "verify"), planned: [], findings: [] };
  // Nothing changes now, so these flags would neither find the dependents again nor read what was applied.
  const kept = plan.flags.filter(({ name }) => !["replace", "with-dependents", "minimal-refresh"].includes(name));
  const dependents = (plan.own && dependentsIn(plan.own.selection)) ?? [];
  const flags = flagWords([...kept, ...dependents.map((value) => ({ name: "only", value }))]);
  let left: ReturnType<typeof shownChanges>;
  try {
    const { hasChanges } = await engine.plan(root, command === "destroy" ? [...flags, "-destroy"] : flags);
    left = hasChanges ? shownChanges(await readSavedPlan(runner, root)) : { changes: [] };
  } catch (caught) {
    const { note } = failedResult(runner, root, caught);
    await log.record(event, "failed");
    return note;
  }
  const all = [
    ...left.changes,
    ...(left.outputs ?? []).map(({ attribute }) => ({ address: `output.${attribute}`, attributes: [] })),
  ];
  await log.record(
    { ...event, addresses: all.map(({ address }) => address) },
    all.length > 0 ? "unsettled" : "settled",
  );
  const lines = all.map(({ address, attributes }) => `  ${[address, ...attributes].join(" ")}`);
  return all.length > 0 ? ["It was applied, but its next plan is not empty.", ...lines].join("\n") : undefined;
}
