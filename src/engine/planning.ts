import { modulePathId } from "../addresses/address.ts";
import type { Configuration } from "../config/configuration.ts";
import { diskSources, type Sources } from "../config/sources.ts";
import { type Diagnostic, Failure, failure } from "../diagnostics/diagnostic.ts";
import { countingRefreshes, managedObjectCount } from "../plan/advance.ts";
import type { Plan } from "../plan/plan.ts";
import { progressOf } from "../plan/progress.ts";
import { fetchUndeclared } from "../planner/direct-import.ts";
import { makePlan } from "../planner/plan.ts";
import { validate } from "../planner/validate.ts";
import type { SchemaLookup } from "../providers/lifecycle/lookup.ts";
import type { ProviderPool } from "../providers/pool.ts";
import { doubtWarning } from "../state/doubts.ts";
import type { State } from "../state/state.ts";
import type { Value } from "../values/value.ts";
import { askFor, type LoadedWorkspace, loadWorkspaceConfiguration, warnThrough } from "./configuration.ts";
import { requireSound } from "./contract.ts";
import type { PlanOptions, RunOptions, WorkspaceOptions } from "./options.ts";
import { requestOf } from "./request.ts";
import { rootValues, savedVariables, warnOfDeprecated } from "./root-variables.ts";
import { type EngineRun, loadProviders, runOf } from "./run.ts";
import { type BackendName, configuredBackend } from "./store.ts";

/** A plan, and what it takes to show it. */
export type Planned = { readonly plan: Plan; readonly configuration: Configuration; readonly schemas: SchemaLookup };

/** Planning failed part of the way. What it had decided by then is there to be shown, and is never applied. */
export class IncompletePlan extends Failure {
  readonly planned: Planned;

  constructor(diagnostics: readonly Diagnostic[], planned: Planned) {
    super(diagnostics);
    this.planned = planned;
  }
}

/** All that can be read and checked before the state is locked. */
export type Prepared = {
  readonly loaded: LoadedWorkspace;
  readonly backend: BackendName;
  readonly variables: ReadonlyMap<string, Value>;
};

export async function prepare(
  workspace: WorkspaceOptions,
  options: RunOptions,
  { allowsMissing = false } = {},
): Promise<Prepared> {
  const loaded = await loadWorkspaceConfiguration(workspace, options);
  const backend = await configuredBackend(workspace, loaded);
  loaded.configuration();
  const declared = loaded.root.module.variables;
  await askFor(declared.values(), loaded.given(), options.ask);
  warnOfDeprecated(declared, loaded.given(), warnThrough(options.onEvent));
  options.stopwatch?.lap("read the configuration");
  return { loaded, backend, variables: rootValues(declared, loaded.given(), { allowsMissing }) };
}

/** In an empty directory a plan would destroy everything, which is nearly always the wrong directory. */
export function requireConfiguration({ loaded }: Prepared, { mode }: PlanOptions): void {
  if (loaded.files.length > 0 || mode === "destroy") return;
  throw failure(
    "No configuration files",
    "This directory has no .tf files. To destroy all that its state holds, use -destroy.",
  );
}

const GENERATED_FILE = "<generated>.tf";

/** Reads the imports that have no resource block, and loads the configuration again with a block for each. */
async function withGenerated(
  workspace: WorkspaceOptions,
  loaded: LoadedWorkspace,
  run: EngineRun,
  state: State,
  options: PlanOptions,
) {
  const { generateConfig, onEvent } = options;
  const fetched = generateConfig ? await fetchUndeclared(run, state, progressOf(onEvent)) : [];
  const generated = new Map(fetched.map((object) => [object.address.id, generateConfig?.(object) ?? ""]));
  if (generated.size === 0) return { loaded, generated };
  const onDisk = diskSources(workspace.directory);
  const file = { name: GENERATED_FILE, text: `${[...generated.values()].join("\n\n")}\n` };
  const sources: Sources = (directory) => (directory === "." ? [...(onDisk(".") ?? []), file] : onDisk(directory));
  return { loaded: await loadWorkspaceConfiguration(workspace, { sources, given: loaded.given }), generated };
}

/** A plan that is interrupted has nothing to save, so its providers are asked to stop at once. */
async function interruptibly<T>(
  pool: ProviderPool,
  signal: AbortSignal | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const interrupt = (): void => void pool.interrupt();
  signal?.addEventListener("abort", interrupt);
  try {
    return await work();
  } finally {
    signal?.removeEventListener("abort", interrupt);
  }
}

/** Validates, plans and checks. The run that it gives can go on to apply the plan. */
export async function planWith(
  workspace: WorkspaceOptions,
  pool: ProviderPool,
  { backend, variables, ...prepared }: Prepared,
  state: State,
  options: PlanOptions,
): Promise<{ planned: Planned; run: EngineRun }> {
  const request = requestOf(options);
  state.notes.inDoubt.map(doubtWarning).forEach(warnThrough(options.onEvent));
  const planTime = new Date(Math.floor(Date.now() / 1000) * 1000);
  const runFor = (loaded: LoadedWorkspace): EngineRun => runOf(loaded, pool, options, { variables, planTime });
  const { stopwatch } = options;
  stopwatch?.lap("lock and read the state");
  await loadProviders(workspace, pool, prepared.loaded, state, options);
  stopwatch?.lap("start the providers and read their schemas");
  const { loaded, generated } = await withGenerated(
    workspace,
    prepared.loaded,
    runFor(prepared.loaded),
    state,
    options,
  );
  const run = runFor(loaded);
  const { plan: made, errors } = await interruptibly(pool, options.signal, async () => {
    await validate(run, { asksProviders: false });
    stopwatch?.lap("validate");
    const isPartial = request.targets.length + request.excludes.length > 0;
    const toRefresh = isPartial ? undefined : request.refresh ? managedObjectCount(state) : 0;
    return makePlan(run, state, request, progressOf(countingRefreshes(toRefresh, options)));
  });

  const plan: Plan = {
    ...made,
    changes: made.changes.map((change) =>
      generated.has(change.address.id) ? { ...change, generatedConfig: generated.get(change.address.id) } : change,
    ),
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
      time: planTime.toISOString().replace(".000Z", "Z"),
    },
  };
  const planned = { plan, configuration: run.configuration, schemas: pool };
  if (errors.length > 0) throw new IncompletePlan(errors, planned);
  stopwatch?.lap("refresh and plan");
  requireSound(plan, run);
  stopwatch?.lap("check the plan");
  return { planned, run };
}
