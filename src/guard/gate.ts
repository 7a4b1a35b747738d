import { failure } from "../diagnostics/diagnostic.ts";
import type { Environment } from "../engine/options.ts";
import type { Planned } from "../engine/workspace.ts";
import { planJson } from "../plan/json/plan.ts";
import type { Plan } from "../plan/plan.ts";
import { writeJson } from "../values/json.ts";
import { type AuditEntry, recordApply, requireWritableLog } from "./audit.ts";
import type { Finding } from "./finding.ts";
import { type GuardReport, guard, guardedPlan } from "./guard.ts";
import { readSettings } from "./settings.ts";

export const plannedJson = ({ plan, configuration, schemas }: Planned): string =>
  writeJson(planJson(plan, configuration.root, schemas));

/** What plumb.hcl puts around an apply: guard before it, and a line in the audit log after it. */
export type Gate = {
  /** Throws if guard fails the plan. */
  admit(plan: Plan, json: () => Promise<string>): Promise<void>;
  record(plan: Plan, outcome: AuditEntry["outcome"]): Promise<void>;
};

export type GateOptions = {
  readonly directory: string;
  readonly env: Environment;
  readonly signal: AbortSignal | undefined;
  readonly incident: string | undefined;
  /** Hears guard's report, whether or not the plan passes. */
  onReport(report: GuardReport): void;
};

export async function gateAt({ directory, env, signal, incident, onReport }: GateOptions): Promise<Gate> {
  const { guard: settings, auditLog } = readSettings(directory);
  if (auditLog) await requireWritableLog(auditLog);
  let findings: readonly Finding[] = [];

  const record: Gate["record"] = async (plan, outcome) => {
    if (auditLog) await recordApply(auditLog, { directory, env }, { plan, incident, findings, outcome });
  };
  const admit: Gate["admit"] = async (plan, json) => {
    if (!settings) return;
    const report = await guard(guardedPlan(plan, json), { directory, env, signal, settings, incident });
    findings = report.findings;
    onReport(report);
    if (report.passed) return;
    await record(plan, "refused");
    const rules = new Set(findings.filter(({ level }) => level === "fail").map(({ rule }) => rule));
    const advice = rules.has("partial-plan") ? ' A partial plan needs a reason: add -incident="...".' : "";
    throw failure("Guard refused the plan", `It fails ${[...rules].join(", ")}. Nothing was changed.${advice}`);
  };
  return { admit, record };
}

/** An apply that ends without an outcome may still have changed things, so it goes on record too. */
export const recordingAborts = <T>(applying: Promise<T>, gate: Gate, started: () => Plan | undefined): Promise<T> =>
  applying.catch(async (caught: unknown) => {
    const plan = started();
    if (plan) await gate.record(plan, "aborted");
    throw caught;
  });
