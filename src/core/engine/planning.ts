// Takes a plan from a directory to a checked `Plan`, in two halves, so that a typing mistake never waits for a lock:
//
//   const prepared = await prepare(workspaceOptions, options);    reads modules, the backend block and variables
//   ...the caller locks and reads the state...
//   await planWith(workspaceOptions, pool, prepared, state, options);
//
// `planWith` starts the providers, validates, and calls the planner. It then adds the plan's `Basis`, which is all that
// the plan was made from, and has the checker verify the result.

import { Failure, failure } from "../../base/diagnostic.ts";
import { diskSources, withRootFile } from "../../config/sources.ts";
import { modulePathId } from "../../language/addresses/address.ts";
import type { Value } from "../../language/values/value.ts";
import type { ProviderPool } from "../../providers/pool.ts";
import { Redactor } from "../../secrets/redactor.ts";
import { doubtWarning } from "../../state/doubts.ts";
import { withGuessedCopies } from "../../state/guess-copies.ts";
import type { State } from "../../state/state.ts";
import { latestUnfinished, unfinishedWarning } from "../../state/unfinished-actions.ts";
import { changedDataOf } from "../explain/changed-data.ts";
import { rememberedDrift } from "../explain/outside/hotfixes.ts";
import type { BackendSpec, Plan } from "../plan/plan.ts";
import { IncompletePlan, type Planned } from "../plan/planned.ts";
import { progressOf } from "../plan/progress.ts";
import { countingRefreshes, managedObjectCount } from "../plan/progress-count.ts";
import { isPartial } from "../plan/request.ts";
import { learnSecretsOf, withSecretKeys } from "../plan/secrets.ts";
import { unrecordedDestroySettings } from "../planner/diagnostics.ts";
import { withUndeclared } from "../planner/direct-import.ts";
import { makePlan } from "../planner/plan.ts";
import { validate } from "../planner/validate.ts";
import { configuredBackend } from "./backend.ts";
import { requireCheckerApproval } from "./check-plan.ts";
import {
  askFor,
  type LoadedConfiguration,
  type LoadOptions,
  loadConfiguration,
  warningSender,
} from "./configuration.ts";
import { generateBlocks } from "./generate/blocks.ts";
import type { PlanOptions, RunOptions, WorkspaceOptions } from "./options.ts";
import { requestOf } from "./request.ts";
import { rootValues, savedVariables, warnOfDeprecated } from "./root-variables.ts";
import { type EngineRun, loadProviders, runOf } from "./run.ts";
import { upstreamReader } from "./upstream.ts";

/** All that can be read and checked before the state is locked. */
export type Prepared = {
  readonly loaded: LoadedConfiguration;
  readonly backend: BackendSpec;
  readonly variables: ReadonlyMap<string, Value>;
};

export async function prepare(
  workspaceOptions: WorkspaceOptions,
  options: RunOptions & Pick<LoadOptions, "sources">,
  { allowsMissing = false } = {},
): Promise<Prepared> {
  const loaded = await loadConfiguration(workspaceOptions, options);
  const backend = await configuredBackend(workspaceOptions, loaded);
  loaded.configuration();
  const declared = loaded.root.module.variables;
  await askFor(declared.values(), loaded.given(), options.ask);
  warnOfDeprecated(declared, loaded.given(), warningSender(options.onEvent));
  options.stopwatch?.lap("read the configuration");
  return { loaded, backend, variables: rootValues(declared, loaded.given(), { allowsMissing }) };
}

/** In an empty directory a plan would destroy everything, which is nearly always the wrong directory. */
export function requireConfiguration({ loaded }: Prepared, { mode }: PlanOptions): void {
  if (loaded.files.length > 0 || mode === "destroy") return;
  throw failure(
    "no-configuration-files",
    "This directory has no .tf files. To destroy all that its state holds, use -destroy.",
  );
}

const GENERATED_FILE = "<generated>.tf";

/** Reads the imports that have no resource block, and loads the configuration again with a block for each. */
async function withGenerated(
  workspaceOptions: WorkspaceOptions,
  loaded: LoadedConfiguration,
  run: EngineRun,
  state: State,
  options: PlanOptions,
) {
  const { onGenerated, onEvent } = options;
  const generated = onGenerated
    ? await withUndeclared(run, state, progressOf(onEvent), (fetched) => generateBlocks(run, state, fetched))
    : new Map<string, string>();
  onGenerated?.(generated);
  if (generated.size === 0) return { loaded, generated };
  const file = { name: GENERATED_FILE, text: `${[...generated.values()].join("\n\n")}\n` };
  const sources = withRootFile(diskSources(workspaceOptions.directory), file);
  return { loaded: await loadConfiguration(workspaceOptions, { sources, given: loaded.given }), generated };
}

type Planning = PlanOptions & {
  /** Set if an apply may follow, whose providers can then start while the plan is checked and shown. */
  readonly precedesApply?: boolean | undefined;
};

/**
 * Validates, plans and checks. The run that it gives can go on to apply the plan. Schemas that are out of date could
 * cause any error, so none is reported until the providers have confirmed those that were recalled.
 */
export async function planWith(...args: Parameters<typeof planOnce>): ReturnType<typeof planOnce> {
  const [, pool, , , { signal }] = args;
  try {
    return await planOnce(...args);
  } catch (caught) {
    if (caught instanceof Failure && !signal?.aborted && (await pool.recheckSchemas())) return planOnce(...args);
    throw caught;
  }
}

async function planOnce(
  workspaceOptions: WorkspaceOptions,
  pool: ProviderPool,
  { backend, variables, ...prepared }: Prepared,
  stored: State,
  given: Planning,
): Promise<{ planned: Planned; run: EngineRun }> {
  const state = withGuessedCopies(stored);
  const { redactor = new Redactor() } = given;
  const options = { ...given, redactor };
  redactor.inheritKeys(state.notes.secretKeys);
  const request = {
    ...requestOf(options),
    upstream: upstreamReader(workspaceOptions, prepared.loaded.encryption, options),
  };
  state.notes.inDoubt.map(doubtWarning).forEach(warningSender(options.onEvent));
  latestUnfinished(state.notes).map(unfinishedWarning).forEach(warningSender(options.onEvent));
  const planTime = new Date(Math.floor(Date.now() / 1000) * 1000);
  const runFor = (loaded: LoadedConfiguration): EngineRun => runOf(loaded, pool, options, { variables, planTime });
  const { stopwatch } = options;
  stopwatch?.lap("lock and read the state");
  await loadProviders(workspaceOptions, pool, prepared.loaded, state, options);
  stopwatch?.lap("start the providers and read their schemas");
  const { loaded, generated } = await withGenerated(
    workspaceOptions,
    prepared.loaded,
    runFor(prepared.loaded),
    state,
    options,
  );
  const run = runFor(loaded);
  await validate(run, { asksProviders: false });
  stopwatch?.lap("validate");
  const toRefresh =
    isPartial(request) || request.invoke || request.minimalRefresh
      ? undefined
      : request.refresh
        ? managedObjectCount(state)
        : 0;
  const { plan: made, errors } = await makePlan(run, state, request, progressOf(countingRefreshes(toRefresh, options)));

  const { host, invokedFrom } = run.workspaceContext;
  const plan: Plan = {
    ...made,
    ...(errors.length > 0 && { errored: true }),
    incident: options.incident,
    prior: withSecretKeys(made, redactor.keys),
    changes: made.changes.map((change) =>
      generated.has(change.address.id) ? { ...change, generatedConfig: generated.get(change.address.id) } : change,
    ),
    hotfixes: rememberedDrift(made, pool),
    changedData: changedDataOf(state, made.prior),
    basis: {
      lineage: state.lineage,
      serial: state.serial,
      workspace: loaded.inputs.workspace,
      backend,
      sources: new Map(loaded.files.map(({ name, text }) => [name, text])),
      moduleDirectories: new Map(
        Array.from(loaded.trees.values(), ({ path, directory }) => [modulePathId(path), directory]),
      ),
      ...savedVariables(loaded.root.module.variables, loaded.given()),
      providers: pool.checksums(),
      files: run.plannedFiles.digests(),
      directories: { working: host.directory, invokedFrom, home: host.home },
      time: planTime.toISOString().replace(".000Z", "Z"),
    },
  };
  const planned = { plan, configuration: run.configuration, schemas: pool, cipher: () => loaded.encryption("plan") };
  learnSecretsOf(plan, redactor);
  if (errors.length > 0) throw new IncompletePlan(errors, planned);
  if (options.precedesApply)
    pool.startForApply(plan.changes.filter(({ action }) => action !== "no-op").map(({ provider }) => provider.source));
  else unrecordedDestroySettings(state, plan).forEach(run.warn);
  stopwatch?.lap("refresh and plan");
  await requireCheckerApproval(plan, run, state, request);
  stopwatch?.lap("check the plan");
  return { planned, run };
}
