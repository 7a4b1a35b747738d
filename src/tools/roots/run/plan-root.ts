import { placeOf } from "../../../base/source.ts";
import { countedCauses, MANY_CHANGES } from "../../../core/explain/causes/json.ts";
import type { Plan } from "../../../core/plan/plan.ts";
import type { RootResult } from "../../../formats/roots-results.ts";
import { causesFor } from "../../guard/causes.ts";
import type { RootTerms } from "../../guard/contract/contract.ts";
import type { Subject } from "../../guard/contract/subject.ts";
import { termsOf } from "../../guard/contract/terms.ts";
import { type GuardInput, type GuardReport, guard } from "../../guard/guard.ts";
import { DEFAULT_GUARD } from "../../settings/guard.ts";
import { readSettings } from "../../settings/settings.ts";
import type { Root } from "../repository.ts";
import type { PlanFlag, RootsRunner } from "./runner.ts";
import { shownChanges } from "./shown-changes.ts";
import { shownWarnings } from "./warnings.ts";

/** A root's saved plan, as guard judged it. */
export type JudgedPlan = {
  readonly report: GuardReport;
  readonly outline: GuardInput["outline"];
  readonly subject: Subject;
  readonly terms: RootTerms;
  /** The plan itself, if plumb made it. */
  readonly own: Plan | undefined;
  /** Whether the roots after it can be given it with -after. They may lack the key of one that is encrypted. */
  readonly isShareable: boolean;
  /** The user's flags, without those that match nothing in this root. */
  readonly flags: readonly PlanFlag[];
};

/** `plan` is absent if there is none to apply or to build on. */
export type RootRun = {
  readonly result: RootResult;
  readonly plan?: JudgedPlan;
  /** The addresses among the user's flags that match nothing here. */
  readonly unmatched?: readonly string[];
};

/** The flags that choose what a plan covers. Without any of them it would cover everything. */
const NARROWING = new Set(["target", "only"]);

export const flagWords = (flags: readonly PlanFlag[]): string[] => flags.map(({ name, value }) => `-${name}=${value}`);

/** Runs guard with no policies, only to learn what the saved plan does and which of its values are secret. */
export async function readSavedPlan(
  { engine, options: { signal } }: RootsRunner,
  root: Root,
): Promise<GuardReport & Pick<GuardInput, "outline"> & Pick<JudgedPlan, "own">> {
  const { input, own } = await engine.readPlan(root);
  const report = await guard(input, { ...engine.siteOf(root), signal, settings: DEFAULT_GUARD });
  return { ...report, outline: input.outline, own };
}

function leftOverNote({ contract }: GuardReport): string | undefined {
  if (!contract?.leftOver.length) return undefined;
  return ["The contract has changes that this plan does not:", ...contract.leftOver].join("\n  ");
}

/**
 * Plans a root that is initialized, and has guard judge the saved plan. One address is given for many roots, so where it
 * matches nothing the root is planned again without it.
 */
export async function planRoot(
  runner: RootsRunner,
  root: Root,
  flags: readonly PlanFlag[],
  ownFlags: readonly string[],
): Promise<RootRun> {
  const { engine, base, selection, options, command } = runner;
  const { hasChanges, printed } = await engine.plan(root, [...flagWords(flags), ...ownFlags]);
  const { input, own } = await engine.readPlan(root);
  const { unmatched = [] } = own ?? {};
  if (unmatched.length > 0 && flags.some(({ value }) => unmatched.includes(value))) {
    const matched = flags.filter(({ value }) => !unmatched.includes(value));
    const isNarrowed = (given: readonly PlanFlag[]): boolean => given.some(({ name }) => NARROWING.has(name));
    if (isNarrowed(matched) || !isNarrowed(flags))
      return { ...(await planRoot(runner, root, matched, ownFlags)), unmatched };
    const note = "Nothing in it is selected.";
    return { result: { name: root.name, status: "unchanged", note, changes: [], findings: [] }, unmatched };
  }

  const site = engine.siteOf(root);
  const settings = readSettings(site.directory);
  const rules = await base?.rulesFor(selection.formerNames.get(root.name) ?? root.name, settings);
  const subject = { ...(await input.subject()), name: root.name };
  const { signal, incident, allow, contract } = options;
  const report = await guard(
    { ...input, subject: async () => subject },
    {
      ...site,
      ...{ signal, incident, allow, contract },
      settings: settings.guard ?? DEFAULT_GUARD,
      base: rules && { ...rules, isMerged: command !== "plan" },
    },
  );
  const { passed, findings, redact } = report;
  runner.redactors.set(root, redact);
  const terms = termsOf(input.plan, subject, input.outline);
  // To read what an earlier root has planned is no change of this one.
  const onlyReadsUpstream =
    own?.changes.some(({ reason }) => reason === "read_because_upstream_pending") &&
    terms.changes.length + terms.outputs.length === 0;
  const hasMany = command === "plan" && terms.changes.length >= MANY_CHANGES;
  const causes = hasMany ? countedCauses(await causesFor(input, report)) : [];
  const result: RootResult = {
    name: root.name,
    status: !passed ? "refused" : (hasChanges && !onlyReadsUpstream) || terms.deferred ? "planned" : "unchanged",
    note: leftOverNote(report),
    ...shownChanges(report),
    causes: causes.length > 0 ? causes : undefined,
    deferred: terms.deferred,
    warnings: shownWarnings(own ? (own.warnings ?? []) : printed, report),
    findings: findings.map(({ rule, level, message, address, at }) => ({
      rule,
      level,
      message: redact(message),
      address: address && redact(address),
      place: at && placeOf(at),
    })),
  };
  const isShareable = own !== undefined && !(await engine.isPlanEncrypted(root));
  return { result, plan: { report, outline: input.outline, subject, terms, own, isShareable, flags } };
}
