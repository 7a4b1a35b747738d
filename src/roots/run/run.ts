import { limiter, runInOrder } from "../../graph/concurrency.ts";
import type { Repository, Root } from "../repository.ts";
import { bareResult, deletedResult, type Results, type RootResult } from "../results.ts";
import type { Selection, Step } from "../selection.ts";
import { Engine, type EngineOptions } from "./engine.ts";
import { driftOfRoot, failedResult, planRoot, type Runner, waitsFor } from "./review.ts";

const DEFAULT_AT_ONCE = 4;

export type RootsOptions = EngineOptions & {
  readonly atOnce?: number | undefined;
  /** Hears each root as it is planned, and again as it is applied. */
  readonly onResult?: ((result: RootResult) => void) | undefined;
};

export type ApplyRootsOptions = RootsOptions & {
  /** Asked once every plan has passed guard, if there is anything to apply. */
  approve(plans: Results): Promise<boolean>;
  /** Plans each root again once it is applied. */
  readonly verify?: boolean | undefined;
};

/** Runs a task for one root when its turn comes. A failure is that root's result. */
type InTurn = (root: Root, task: () => Promise<RootResult>) => Promise<RootResult>;

async function running(
  command: Results["command"],
  repository: Repository,
  { steps, deleted }: Selection,
  options: RootsOptions,
  work: (runner: Runner, inTurn: InTurn) => Promise<readonly RootResult[]>,
): Promise<Results> {
  const { signal, atOnce = DEFAULT_AT_ONCE, onResult } = options;
  const engine = new Engine(repository, options);
  const runner: Runner = { repository, engine, signal, redactors: new Map() };
  const limited = limiter(atOnce);
  const inTurn: InTurn = (root, task) =>
    limited(async () => {
      if (signal?.aborted) return bareResult(root.name, "held", "The run was interrupted.");
      const result = await task().catch((caught) => failedResult(runner, root, caught));
      onResult?.(result);
      return result;
    });
  try {
    return { command, roots: [...(await work(runner, inTurn)), ...deleted.map(deletedResult)] };
  } finally {
    await Promise.all(steps.map(({ root }) => engine.discardPlan(root)));
  }
}

async function firstPlan(runner: Runner, root: Root, upstream: readonly Root[]): Promise<RootResult> {
  await runner.engine.init(root);
  const result = await planRoot(runner, root).catch((caught) => failedResult(runner, root, caught));
  if (!waitsFor(root, upstream, result)) return result;
  const names = upstream.map(({ name }) => name).join(", ");
  return bareResult(root.name, "waiting", `It cannot be planned until the outputs of ${names} have been applied.`);
}

const upstreamRoots = ({ roots }: Repository, { after }: Root): Root[] =>
  [...after.keys()].flatMap((name) => roots.get(name) ?? []);

/** A plan changes nothing, so no root has to wait for another. */
export const planRoots = (repository: Repository, selection: Selection, options: RootsOptions): Promise<Results> =>
  running("plan", repository, selection, options, (runner, inTurn) =>
    Promise.all(
      selection.steps.map(({ root }) => inTurn(root, () => firstPlan(runner, root, upstreamRoots(repository, root)))),
    ),
  );

export const driftOfRoots = (repository: Repository, selection: Selection, options: RootsOptions): Promise<Results> =>
  running("drift", repository, selection, options, (runner, inTurn) =>
    Promise.all(
      selection.steps.map(({ root }) =>
        inTurn(root, () => runner.engine.init(root).then(() => driftOfRoot(runner, root))),
      ),
    ),
  );

const isPending = ({ status }: RootResult): boolean => status === "planned" || status === "waiting";

async function applyRoot(
  runner: Runner,
  root: Root,
  saved: RootResult | undefined,
  verifies: boolean,
): Promise<RootResult> {
  const { engine } = runner;
  const plan = saved ?? (await planRoot(runner, root));
  if (plan.status !== "planned") return plan;
  try {
    await engine.apply(root);
  } catch (caught) {
    return {
      ...plan,
      status: "failed",
      note: `Some of its changes may have been made.\n\n${failedResult(runner, root, caught).note}`,
    };
  }
  const check = verifies
    ? await planRoot(runner, root).catch((caught) => failedResult(runner, root, caught))
    : undefined;
  if (!check || check.status === "unchanged") return { ...plan, status: "applied" };
  const left = check.changes.map(({ address, attributes }) => `  ${[address, ...attributes].join(" ")}`);
  const note = check.note ?? ["It was applied, but its next plan is not empty.", ...left].join("\n");
  return { ...plan, status: "unsettled", note };
}

async function applyInOrder(
  runner: Runner,
  inTurn: InTurn,
  steps: readonly Step[],
  plans: readonly RootResult[],
  verifies: boolean,
): Promise<RootResult[]> {
  const results = plans.map(
    (plan): RootResult => ({ ...plan, status: "blocked", note: "A root before it did not succeed." }),
  );
  // A root with nothing to apply still passes on that something before it has changed.
  const stirred = new Set<number>();
  await runInOrder(steps, async ({ root, after }, index) => {
    const isStale = after.some((earlier) => stirred.has(earlier));
    const saved = isStale || plans[index]?.status === "waiting" ? undefined : plans[index];
    const result =
      saved?.status === "unchanged" ? saved : await inTurn(root, () => applyRoot(runner, root, saved, verifies));
    results[index] = result;
    const wasApplied = result.status === "applied" || result.status === "unsettled";
    if (wasApplied || isStale) stirred.add(index);
    return wasApplied || result.status === "unchanged";
  });
  return results;
}

/** Nothing is applied until every plan has passed guard. A root whose upstream changes is planned and judged again. */
export function applyRoots(repository: Repository, selection: Selection, options: ApplyRootsOptions): Promise<Results> {
  const { steps } = selection;
  const chosen = new Set(steps.map(({ root }) => root));
  return running("apply", repository, selection, options, async (runner, inTurn) => {
    const plan = (root: Root) =>
      firstPlan(
        runner,
        root,
        upstreamRoots(repository, root).filter((one) => chosen.has(one)),
      );
    const plans = await Promise.all(steps.map(({ root }) => inTurn(root, () => plan(root))));
    const held = (note: string): RootResult[] =>
      plans.map((one) => (isPending(one) ? { ...one, status: "held", note } : one));
    if (plans.some((one) => !isPending(one) && one.status !== "unchanged"))
      return held("Another root's plan did not pass.");
    if (plans.some(isPending) && !(await options.approve({ command: "plan", roots: plans })))
      return held("It was not approved.");
    return applyInOrder(runner, inTurn, steps, plans, options.verify ?? false);
  });
}
