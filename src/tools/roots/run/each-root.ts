// The commands in which no root has to wait for another.
import type { RootResult } from "../../../formats/roots-results.ts";
import type { Repository, Root } from "../repository.ts";
import { bareResult, type Results } from "../results.ts";
import type { RootSelection } from "../selection.ts";
import { readSavedPlan } from "./plan-root.ts";
import { type RootsOptions, type RootsRunner, withRunner } from "./runner.ts";
import { shownDrift } from "./shown-changes.ts";
import { shownWarnings } from "./warnings.ts";

type Options = RootsOptions & { readonly upgrade?: boolean | undefined };

/** `work` may give no result, and the root has then passed. */
const inEachRoot =
  (
    command: Results["command"],
    work: (runner: RootsRunner, root: Root, options: Options) => Promise<RootResult | undefined>,
  ) =>
  (repository: Repository, selection: RootSelection, options: Options): Promise<Results> =>
    withRunner(command, repository, selection, options, (runner) =>
      Promise.all(
        selection.steps.map(async ({ root }) => {
          const task = async () => ({ result: (await work(runner, root, options)) ?? bareResult(root.name, "passed") });
          return (await runner.limited(root, task)).result;
        }),
      ),
    );

export const initRoots = inEachRoot("init", async ({ engine }, root, { upgrade }) => {
  await engine.init(root, { upgrade });
  return undefined;
});

export const validateRoots = inEachRoot("validate", async ({ engine }, root) => {
  await engine.init(root, { backend: false });
  await engine.validate(root);
  return undefined;
});

export const testRoots = inEachRoot("test", async ({ engine }, root) => {
  await engine.init(root, { backend: false });
  await engine.test(root);
  return undefined;
});

export const driftOfRoots = inEachRoot("drift", async (runner, root) => {
  await runner.engine.init(root);
  const { printed } = await runner.engine.plan(root, ["-refresh-only", "-lock=false"]);
  const report = await readSavedPlan(runner, root);
  const changes = shownDrift(report);
  const warnings = shownWarnings(report.own ? (report.own.warnings ?? []) : printed, report);
  return { name: root.name, status: changes.length > 0 ? "drifted" : "unchanged", changes, warnings, findings: [] };
});
