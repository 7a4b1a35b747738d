// Applies or destroys many roots, in two passes. The first plans and guards every root, and is what the user approves. The
// second goes in order. A root whose inputs have changed is planned again, so that guard sees its final values, and is
// held to its first plan as to a contract:
//
//   first pass    net: planned    app: planned, with net's new id unknown
//   second pass   net: applied    app: planned again with that id, guarded, compared with its first plan, and applied
//
// A plan without changes is applied too, since the state may have to record `destroy = false`, a dependency or a new key.

import { limiter, runInOrder } from "../../../base/concurrency.ts";
import { failure } from "../../../base/diagnostic.ts";
import { owedBy } from "../../../core/engine/rounds.ts";
import type { RootResult } from "../../../formats/roots-results.ts";
import { errorText } from "../../engines/run-engine.ts";
import { judgeByContract } from "../../guard/contract/excess.ts";
import type { Repository, Root } from "../repository.ts";
import type { Results } from "../results.ts";
import { inReverse, type RootSelection } from "../selection.ts";
import { applySaved, recordRefusal, unsettledNote } from "./apply-root.ts";
import { planAll, resultsOf } from "./plan-all.ts";
import { type JudgedPlan, planRoot, type RootRun } from "./plan-root.ts";
import { failedResult, type PlanFlag, type RootsOptions, type RootsRunner, withRunner } from "./runner.ts";
import { onceRecorded } from "./warnings.ts";

export type ApplyRootsOptions = RootsOptions & {
  /** Called once with all the plans. It is called again, with its plan alone, for a root that was `waiting`. */
  approve(plans: Results): Promise<boolean>;
  /** Plans each root again once it is applied. */
  readonly verify?: boolean | undefined;
};

type Applier = RootsRunner & { readonly options: ApplyRootsOptions };

const isPending = ({ status }: RootResult): boolean => status === "planned" || status === "waiting";

/** Gives the result that stops a new plan, unless it lies within what was shown or is approved by itself. */
async function objectionTo(
  { options }: Applier,
  shown: RootRun,
  fresh: RootResult,
  plan: JudgedPlan,
): Promise<RootResult | undefined> {
  const { excesses } = judgeByContract(plan.report.plan, plan.subject, shown.plan ? [shown.plan.terms] : []);
  if (excesses.length === 0) return undefined;
  if (shown.result.status === "waiting") {
    const isApproved = await options.approve({ command: "plan", roots: [fresh] });
    return isApproved ? undefined : { ...fresh, status: "held", note: "Its final plan was not approved." };
  }
  const findings = excesses.map(({ name, message }) => ({
    rule: "beyond-contract",
    level: "fail",
    message,
    address: name,
  }));
  // A trigger that fired in an earlier round will not fire again.
  const replacing = plan.own?.replace.map((address) => ` -replace='${address}'`).join("");
  const again = `Run the command again${replacing ? `, with${replacing},` : ""} to see and approve that.`;
  const note = `With its inputs applied, it would do more than was shown. ${again}`;
  return { ...fresh, status: "refused", note, findings: [...findings, ...fresh.findings] };
}

const afterRounds = (earlier: RootResult | undefined, last: RootResult): RootResult => ({
  ...last,
  changes: [...(earlier?.changes ?? []), ...last.changes],
  outputs: [...(earlier?.outputs ?? []), ...(last.outputs ?? [])],
});

/** The next round replaces only what this one owes. It reads every object, since it cannot tell which ones waited. */
const flagsAfter = ({ flags, own }: JudgedPlan): PlanFlag[] => [
  ...flags.filter(({ name }) => name !== "replace" && name !== "minimal-refresh"),
  ...(own ? owedBy(own).replace : []).map((value) => ({ name: "replace", value })),
];

/** Applies one root, in as many rounds as its deferred blocks need. */
async function applyRoot(applier: Applier, root: Root, shown: RootRun, isStale: boolean): Promise<RootResult> {
  let flags = shown.plan?.flags ?? applier.options.planFlags ?? [];
  const waits = new Set<string>();
  let applied: RootResult | undefined;
  for (;;) {
    const { result, plan } =
      isStale || applied
        ? await planRoot(applier, root, flags, shown.result.deferred ? ["-allow-deferral"] : [])
        : shown;
    if (plan && result.status === "refused") await recordRefusal(applier, root, plan);
    if (plan && result.status === "unchanged") {
      const failed = await applySaved(applier, root, plan).then(
        () => undefined,
        (caught) => failedResult(applier, root, caught),
      );
      return failed ? afterRounds(applied, failed) : (applied ?? onceRecorded(result));
    }
    if (result.status === "unchanged" && applied) return applied;
    if (!plan || result.status !== "planned") return afterRounds(applied, result);
    const objection = plan === shown.plan ? undefined : await objectionTo(applier, shown, result, plan);
    if (objection) return afterRounds(applied, objection);
    if (result.deferred && (result.changes.length === 0 || waits.has(result.deferred.join()))) {
      return afterRounds(applied, {
        ...result,
        status: "failed",
        note: "No further round would let its deferred blocks be planned.",
      });
    }
    try {
      await applySaved(applier, root, plan);
    } catch (caught) {
      const note = `Some of its changes may have been made.\n\n${failedResult(applier, root, caught).note}`;
      return afterRounds(applied, { ...result, status: "failed", note });
    }
    applied = afterRounds(applied, { ...onceRecorded(result), status: "applied" });
    if (!result.deferred) {
      const note = applier.options.verify ? await unsettledNote(applier, root, plan) : undefined;
      return note === undefined ? applied : { ...applied, status: "unsettled", note };
    }
    waits.add(result.deferred.join());
    flags = flagsAfter(plan);
  }
}

async function applyInOrder(applier: Applier, shown: readonly RootRun[]): Promise<RootResult[]> {
  const results = shown.map(
    ({ result }): RootResult => ({ ...result, status: "blocked", note: "A root before it did not succeed." }),
  );
  // The roots whose dependents must be planned again: those that had changes, and all that come after one.
  const changed = new Set<number>();
  await runInOrder(applier.selection.steps, async ({ root, after }, index) => {
    const first = shown[index];
    if (!first) return false;
    // What a root reads is still there when it is destroyed, so that plan stays good.
    const isStale =
      first.result.status === "waiting" || (applier.command === "apply" && after.some((one) => changed.has(one)));
    const isIdle = first.result.status === "unchanged" && (!first.plan || applier.command === "destroy");
    const { result } = isIdle
      ? first
      : await applier.limited(root, async () => ({ result: await applyRoot(applier, root, first, isStale) }));
    results[index] = result;
    if (isStale || isPending(first.result)) changed.add(index);
    return ["applied", "unsettled", "unchanged"].includes(result.status);
  });
  return results;
}

async function applyAll(runner: RootsRunner, options: ApplyRootsOptions): Promise<RootResult[]> {
  const shown = await planAll(runner);
  const plans = resultsOf(shown);
  const held = (note: string): RootResult[] =>
    plans.map((one) => (isPending(one) ? { ...one, status: "held", note } : one));
  if (plans.some((one) => !isPending(one) && one.status !== "unchanged")) {
    for (const [index, { root }] of runner.selection.steps.entries()) {
      const { plan, result } = shown[index] ?? {};
      if (plan && result?.status === "refused") await recordRefusal(runner, root, plan);
    }
    return held("Another root's plan did not pass.");
  }
  if (plans.some(isPending) && !(await options.approve({ command: "plan", roots: plans })))
    return held("It was not approved.");
  const oneAtATime = limiter(1);
  const approve: ApplyRootsOptions["approve"] = (later) => oneAtATime(() => options.approve(later));
  return applyInOrder({ ...runner, options: { ...options, approve } }, shown);
}

export const applyRoots = (
  repository: Repository,
  selection: RootSelection,
  options: ApplyRootsOptions,
): Promise<Results> => withRunner("apply", repository, selection, options, (runner) => applyAll(runner, options));

/** A root that is left standing must not lose the roots that it rests on. */
async function requireNoDependents({ repository, selection, engine }: RootsRunner): Promise<void> {
  const chosen = new Set(selection.steps.map(({ root }) => root.name));
  for (const root of repository.roots.values()) {
    const needed = [...root.after.keys()].find((name) => chosen.has(name));
    if (needed === undefined || chosen.has(root.name)) continue;
    const obstacle = await engine
      .init(root)
      .then(() => engine.managesObjects(root))
      .then(
        (isLive) => (isLive ? "still has objects. Name it too, or destroy it first." : undefined),
        (caught) => `its state cannot be read:\n\n${errorText(caught)}`,
      );
    if (obstacle) throw failure("root-is-still-needed", `${root.name} comes after ${needed}, and ${obstacle}`);
  }
}

/** Destroys each root before those that it depends on. */
export const destroyRoots = (
  repository: Repository,
  selection: RootSelection,
  options: ApplyRootsOptions,
): Promise<Results> =>
  withRunner("destroy", repository, { ...selection, steps: inReverse(selection.steps) }, options, async (runner) => {
    // A plan that is partial takes only some objects away, and needs -incident.
    if (!options.planFlags?.some(({ name }) => name !== "refresh")) await requireNoDependents(runner);
    return applyAll(runner, options);
  });
