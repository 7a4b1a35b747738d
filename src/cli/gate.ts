import { failure } from "../diagnostics/diagnostic.ts";
import type { WorkspaceOptions } from "../engine/options.ts";
import { type Planned, Workspace } from "../engine/workspace.ts";
import { type AuditEntry, recordApply, requireWritableLog } from "../guard/audit.ts";
import type { Finding } from "../guard/finding.ts";
import { guard, guardedPlan } from "../guard/guard.ts";
import { readSettings } from "../guard/settings.ts";
import { planJson } from "../plan/json/plan.ts";
import type { Plan } from "../plan/plan.ts";
import { writeJson } from "../values/json.ts";
import { printGuardReport } from "../views/guard/text.ts";
import type { Session } from "./command.ts";
import { flag, type Parsed } from "./flags.ts";

export const incidentFlags = {
  incident: flag.text("REASON", "Why a partial plan is called for; guard then lets it pass"),
};

export function incidentOf({ flags: { incident } }: Parsed<typeof incidentFlags>): string | undefined {
  if (incident?.trim() === "") throw failure("Invalid -incident option", "It needs a reason, which is kept on record.");
  return incident;
}

export const plannedJson = ({ plan, configuration, schemas }: Planned): string =>
  writeJson(planJson(plan, configuration.root, schemas));

/** The whole JSON needs the providers' schemas, which is why only policies and checks ask for it. */
export async function savedPlanJson(plan: Plan, place: WorkspaceOptions): Promise<string> {
  const workspace = new Workspace(place);
  try {
    return plannedJson(await workspace.describe(plan));
  } finally {
    await workspace.close();
  }
}

/** What plumb.hcl puts around an apply: guard before it, and a line in the audit log after it. */
export type Gate = {
  /** Prints guard's report, and throws if it fails. */
  admit(plan: Plan, json: () => Promise<string>): Promise<void>;
  record(plan: Plan, outcome: AuditEntry["outcome"]): Promise<void>;
};

export async function openGate(context: Session & Parsed<typeof incidentFlags>): Promise<Gate> {
  const { directory, env, signal, reporter, style } = context;
  const { guard: settings, auditLog } = readSettings(directory);
  const incident = incidentOf(context);
  if (auditLog) await requireWritableLog(auditLog);
  let findings: readonly Finding[] = [];

  const record: Gate["record"] = async (plan, outcome) => {
    if (auditLog) await recordApply(auditLog, { directory, env }, { plan, incident, findings, outcome });
  };
  const admit: Gate["admit"] = async (plan, json) => {
    if (!settings) return;
    const report = await guard(guardedPlan(plan, json), { directory, env, signal, settings, incident });
    findings = report.findings;
    reporter.note(`\n${printGuardReport(report, style)}\n`);
    if (report.passed) return;
    await record(plan, "refused");
    const rules = new Set(findings.filter(({ level }) => level === "fail").map(({ rule }) => rule));
    const advice = rules.has("partial-plan") ? ' A partial plan needs a reason: add -incident="...".' : "";
    throw failure("Guard refused the plan", `It fails ${[...rules].join(", ")}. Nothing was changed.${advice}`);
  };
  return { admit, record };
}
