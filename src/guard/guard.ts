import { modulePathId, rootInstance } from "../addresses/address.ts";
import { earlyHost } from "../config/early.ts";
import { diskSources, savedSources } from "../config/sources.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Environment } from "../engine/options.ts";
import { readManifest } from "../install/modules/manifest.ts";
import type { Plan, PlanMode } from "../plan/plan.ts";
import { redactorOf } from "../plan/redact.ts";
import { type Evidence, type Finding, RULES, type Unchecked, type Verdicts } from "./finding.ts";
import type { Matcher } from "./matcher.ts";
import { type Outline, readOutline } from "./outline.ts";
import { runCheck, runPolicy } from "./policy.ts";
import { subjectOfPlan } from "./read-plan.ts";
import { replayOf } from "./replay.ts";
import { destroyRules, driftRule, leftoverRules, orderRule } from "./rules/changes.ts";
import { importRules } from "./rules/imports.ts";
import { completenessRules, versionRule } from "./rules/whole-plan.ts";
import type { GuardSettings } from "./settings.ts";
import { modeOf, type Subject } from "./subject.ts";

/** A plan to judge. `json` is called only if there are policies or checks to give it to. */
export type Guarded = {
  readonly subject: Subject;
  readonly outline: Outline | undefined;
  json(): Promise<string>;
};

export type GuardOptions = {
  /** Absolute. Holds the root module. */
  readonly directory: string;
  readonly env: Environment;
  readonly settings: GuardSettings;
  /** Addresses that must be imported, and that must be created first, besides those in the configuration. */
  readonly imports?: readonly Matcher[] | undefined;
  readonly cbd?: readonly Matcher[] | undefined;
  /** Why a partial plan is called for. With it, such a plan is a warning. */
  readonly incident?: string | undefined;
  readonly signal?: AbortSignal | undefined;
};

export type GuardReport = {
  readonly passed: boolean;
  /** Failures first. No message holds a sensitive value. */
  readonly findings: readonly Finding[];
  readonly unchecked: readonly Unchecked[];
  readonly subject: Subject;
  readonly mode: PlanMode;
  /** A place for findings that have none, in formats that need one. */
  readonly home: Range | undefined;
  redact(text: string): string;
};

/** A plan of plumb's carries the configuration that it was made from. */
export const guardedPlan = (plan: Plan, json: () => Promise<string>): Guarded => ({
  subject: subjectOfPlan(plan),
  outline: readOutline(savedSources(plan.basis.sources), (path) =>
    plan.basis.moduleDirectories.get(modulePathId(path)),
  ),
  json,
});

export function outlineOnDisk(directory: string, env: Environment): Outline | undefined {
  const manifest = readManifest({ directory, env });
  return readOutline(diskSources(directory), (path) => manifest.get(path.join("."))?.directory);
}

function evidenceOf({ subject, outline }: Guarded, options: GuardOptions): Evidence {
  const { directory, env, settings, imports = [], cbd = [] } = options;
  const host = earlyHost(directory, env.HOME);
  const configuration = outline && { outline, replay: replayOf(outline, subject, host) };
  return { subject, mode: modeOf(subject), configuration, lists: { imports, cbd }, limits: settings };
}

function applyRules(evidence: Evidence, { settings, incident }: GuardOptions) {
  const findings = new Map<string, Finding>();
  const unchecked = new Map<string, Unchecked>();
  const verdicts: Verdicts = {
    found(rule, text, { address, at, atMost } = {}) {
      const configured = settings.levels.get(rule) ?? RULES[rule].level;
      if (configured === "off") return;
      const excused = rule === "partial-plan" && incident !== undefined;
      const message = excused ? `${text} Incident: ${incident}` : text;
      const level = excused ? "warn" : (atMost ?? configured);
      findings.set(JSON.stringify([rule, address, message]), { rule, level, address, message, at });
    },
    unchecked(rule, reason) {
      if (settings.levels.get(rule) !== "off") unchecked.set(rule + reason, { rule, reason });
    },
  };
  const rules = [completenessRules, importRules, orderRule, destroyRules, driftRule, leftoverRules, versionRule];
  for (const rule of rules) rule(evidence, verdicts);
  return { findings: [...findings.values()], unchecked: [...unchecked.values()] };
}

function redactorFor({ subject, configuration }: Evidence): (text: string) => string {
  const { changes, drift, prior, variables, outputs } = subject;
  return redactorOf([
    ...[...changes, ...drift].flatMap(({ before, after }) => [before, after]),
    ...prior.map(({ value }) => value),
    ...variables.values(),
    ...outputs,
    ...Array.from(variables.keys(), (name) => configuration?.replay.variable(name, rootInstance) ?? []).flat(),
  ]);
}

export async function guard(plan: Guarded, options: GuardOptions): Promise<GuardReport> {
  const { settings, env, signal } = options;
  const evidence = evidenceOf(plan, options);
  const { findings, unchecked } = applyRules(evidence, options);
  const redact = redactorFor(evidence);
  if (settings.policies.length + settings.checks.length > 0) {
    const input = { json: await plan.json(), env, signal, redact };
    const results = await Promise.all([
      ...settings.policies.map((policy) => runPolicy(policy, input)),
      ...settings.checks.map((check) => runCheck(check, input)),
    ]);
    findings.push(...results.flat().map((one) => ({ ...one, address: one.address && redact(one.address) })));
  }
  const failures = findings.filter(({ level }) => level === "fail");
  return {
    passed: failures.length === 0,
    findings: [...failures, ...findings.filter(({ level }) => level === "warn")],
    unchecked,
    subject: plan.subject,
    mode: evidence.mode,
    home: plan.outline?.modules.get("")?.firstFile,
    redact,
  };
}
