import { type Diagnostic, diagnosticsOf, failure } from "../diagnostics/diagnostic.ts";
import type { WorkspaceOptions } from "../engine/options.ts";
import { type AuditEntry, recordApply, requireWritableLog } from "../guard/audit.ts";
import type { Finding } from "../guard/finding.ts";
import { type GuardReport, guard, guardedPlan } from "../guard/guard.ts";
import { readSettings } from "../guard/settings.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import type { Plan } from "../plan/plan.ts";

export type GateOptions = {
  readonly signal?: AbortSignal | undefined;
  /** Why a partial plan is called for. */
  readonly incident?: string | undefined;
  /** Hears guard's report, whether or not the plan passes. */
  readonly onGuard?: ((report: GuardReport) => void) | undefined;
};

export type Applied = {
  readonly plan: Plan;
  readonly outcome: ApplyOutcome;
  /** Why the audit log lacks this apply, if it does. */
  readonly unrecorded: readonly Diagnostic[];
};

/** What plumb.hcl puts around one apply: guard before it, and a line in the audit log after it. */
export type Gate = {
  /** Throws if guard fails the plan. */
  admit(plan: Plan, json: () => Promise<string>): Promise<void>;
  finished(plan: Plan, outcome: ApplyOutcome): Promise<Applied>;
  /** An apply that ends without an outcome may still have changed things, so it goes on record too. */
  aborted(plan: Plan): Promise<void>;
};

export async function openGate({ directory, env }: WorkspaceOptions, options: GateOptions): Promise<Gate> {
  const { signal, incident, onGuard } = options;
  const { guard: settings, auditLog } = readSettings(directory);
  if (auditLog) await requireWritableLog(auditLog);
  let findings: readonly Finding[] = [];

  const record = async (plan: Plan, outcome: AuditEntry["outcome"]): Promise<void> => {
    if (auditLog) await recordApply(auditLog, { directory, env }, { plan, incident, findings, outcome });
  };
  return {
    async admit(plan, json) {
      if (!settings) return;
      const report = await guard(guardedPlan(plan, json), { directory, env, signal, settings, incident });
      findings = report.findings;
      onGuard?.(report);
      if (report.passed) return;
      await record(plan, "refused");
      const rules = new Set(findings.filter(({ level }) => level === "fail").map(({ rule }) => rule));
      const advice = rules.has("partial-plan") ? ' A partial plan needs a reason: add -incident="...".' : "";
      throw failure("Guard refused the plan", `It fails ${[...rules].join(", ")}. Nothing was changed.${advice}`);
    },
    finished: async (plan, outcome) => ({
      plan,
      outcome,
      unrecorded: await record(plan, outcome).then(() => [], diagnosticsOf),
    }),
    aborted: (plan) => record(plan, "aborted"),
  };
}
