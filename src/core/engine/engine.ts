import { configurationOf } from "../../config/configuration.ts";
import type { ModuleTree } from "../../config/module.ts";
import { diskSources, querySources, type Sources } from "../../config/sources.ts";
import { parseAddress } from "../../language/addresses/parse.ts";
import type { SchemaLookup } from "../../providers/lifecycle/lookup.ts";
import { ProviderPool } from "../../providers/pool.ts";
import { requireKnownBackendType } from "../../state/backends/open.ts";
import { withGuessedCopies } from "../../state/guess-copies.ts";
import { readState } from "../../state/recovery.ts";
import type { StateSession } from "../../state/session.ts";
import type { State } from "../../state/state.ts";
import type { StateStore } from "../../state/store.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import type { Plan } from "../plan/plan.ts";
import type { Planned } from "../plan/planned.ts";
import { progressOf } from "../plan/progress.ts";
import { importDirectly } from "../planner/direct-import.ts";
import { validate } from "../planner/validate.ts";
import { applyWith } from "./applying.ts";
import { storeForRun } from "./backend.ts";
import { requireCheckerApproval } from "./check-plan.ts";
import { loadConfiguration, warningSender } from "./configuration.ts";
import { type ConsoleScope, consoleScope } from "./console.ts";
import type { ImportOptions, PlanOptions, RunOptions, VariableOptions, WorkspaceOptions } from "./options.ts";
import { asMissingProvider } from "./packages.ts";
import { type Prepared, planWith, prepare, requireConfiguration } from "./planning.ts";
import { type QueryOptions, type QueryResult, requireLists, runQuery } from "./query/query.ts";
import { requestOf } from "./request.ts";
import { givenForSavedPlan, givenInPlan, rootValues } from "./root-variables.ts";
import { owedBy, requireProgress } from "./rounds.ts";
import { loadProviders, runOf, startLockedProviders, withSession } from "./run.ts";
import {
  loadSaved,
  requireFinished,
  requireSameProviders,
  requireSameState,
  requireSameWorkspace,
} from "./saved-plan.ts";
import { terraformWarnings } from "./terraform-warnings.ts";
import { requireUpstreamApplied } from "./upstream.ts";

/**
 * Plans and applies one root module: it takes the lock, starts the providers, and calls the planner, the checker and
 * the applier. `Workspace` adds plumb.hcl and redaction around it. A user's mistake rejects with a `Failure`. It must
 * be closed.
 */
export class Engine {
  readonly #options: WorkspaceOptions;
  readonly #pools = new Set<ProviderPool>();

  constructor(options: WorkspaceOptions) {
    this.#options = options;
  }

  /** Checks the configuration, without any state. Variables are used only for the sources of modules. */
  validate({
    onEvent,
    redactor,
    variables,
    query,
  }: RunOptions & { readonly query?: boolean | undefined } = {}): Promise<void> {
    return this.#withPool(this.#options, async (pool) => {
      const sources = query ? querySources(this.#options.directory) : undefined;
      const loaded = await loadConfiguration(this.#options, { onEvent, variables, sources });
      const configuration = () => configurationOf(loaded, { keepsInvalidReferences: true });
      const run = runOf(
        { ...loaded, configuration },
        pool,
        { onEvent, redactor },
        { variables: new Map(), planTime: undefined },
      );
      terraformWarnings(this.#options, loaded, undefined).forEach(warningSender(onEvent));
      const { backend } = loaded.root.module;
      if (backend) requireKnownBackendType(backend);
      await loadProviders(this.#options, pool, loaded, undefined, { onEvent, asksAfresh: true }).catch(
        asMissingProvider,
      );
      await validate(run, { asksProviders: true });
    });
  }

  /** Changes nothing, though it holds the lock while it reads. */
  plan(options: PlanOptions = {}): Promise<Planned> {
    return this.#withPool(options, async (pool) => {
      const prepared = await this.#prepareToPlan(pool, options);
      return withSession(this.#storeFor(prepared, options), "plan", options, async ({ state }) => {
        terraformWarnings(this.#options, prepared.loaded, state).forEach(warningSender(options.onEvent));
        return (await planWith(this.#options, pool, prepared, state, options)).planned;
      });
    });
  }

  /**
   * Holds the lock from the plan to the end of the apply, through all its rounds. `onRound` is told of each round that
   * another follows. Gives the outcome of the last, or undefined if `approve` declines it.
   */
  async planAndApply(
    options: PlanOptions,
    approve: (planned: Planned) => Promise<boolean>,
    onRound?: (outcome: ApplyOutcome) => Promise<void>,
  ): Promise<ApplyOutcome | undefined> {
    const inRounds = async (first: ProviderPool, prepared: Prepared, session: StateSession) => {
      terraformWarnings(this.#options, prepared.loaded, session.state).forEach(warningSender(options.onEvent));
      const rounds: Plan[] = [];
      const round = async (pool: ProviderPool): Promise<ApplyOutcome | undefined> => {
        const last = rounds.at(-1);
        const next = { ...options, ...(last && owedBy(last)), precedesApply: true };
        const { planned, run } = await planWith(this.#options, pool, prepared, session.state, next);
        requireProgress(planned.plan, rounds);
        rounds.push(planned.plan);
        if (!(await approve(planned))) return undefined;
        return applyWith(this.#options, session, run, planned.plan, { ...options, inRounds: true });
      };
      let outcome = await round(first).finally(() => first.close());
      while (outcome && !session.isClosed) {
        await onRound?.(outcome);
        // A provider keeps what it has learnt of its service, so each round starts its own.
        outcome = await this.#withPool(options, round);
      }
      return outcome;
    };
    return this.#withPool(options, async (pool) => {
      const prepared = await this.#prepareToPlan(pool, options);
      const store = this.#storeFor(prepared, options);
      return withSession(store, "apply", options, (session) => inRounds(pool, prepared, session));
    });
  }

  /** Applies a plan that was made earlier. It is refused if its state, providers or files have changed since. */
  async apply(plan: Plan, options: RunOptions = {}): Promise<ApplyOutcome> {
    const { basis } = plan;
    requireFinished(plan);
    requireSameWorkspace(this.#options, basis);
    const { variables: given = [], onEvent } = options;
    return this.#withPool(options, async (pool) => {
      await startLockedProviders(this.#options, pool, options);
      const loaded = await loadSaved(this.#options, basis, ({ module }) =>
        givenForSavedPlan(this.#options, module.variables, basis, given, warningSender(onEvent)),
      );
      const variables = rootValues(loaded.root.module.variables, loaded.given());
      const store = this.#storeFor({ backend: basis.backend, loaded }, options);
      return withSession(store, "apply", options, async (session) => {
        requireSameState(basis, session.state);
        await loadProviders(this.#options, pool, loaded, session.state, options);
        requireSameProviders(basis, pool);
        const run = runOf(loaded, pool, options, { variables, planTime: new Date(basis.time) });
        run.plannedFiles.verify(basis.files);
        await requireCheckerApproval(plan, run, session.state);
        await requireUpstreamApplied(this.#options, loaded.encryption, plan);
        return applyWith(this.#options, session, run, plan, options);
      });
    });
  }

  /** Loads the configuration and the schemas that are needed to show a saved plan. */
  describe(plan: Plan): Promise<Planned> {
    return this.#withPool(this.#options, async (pool) => {
      const loaded = await loadSaved(this.#options, plan.basis, () => givenInPlan(plan.basis));
      // An object that refresh found gone is no longer in the prior state, but its provider is still needed.
      const gone = plan.drift.map(
        ({ address, provider }) => [address.id, { address, provider, current: undefined, deposed: new Map() }] as const,
      );
      await loadProviders(this.#options, pool, loaded, {
        ...plan.prior,
        instances: new Map([...gone, ...plan.prior.instances]),
      });
      return { plan, configuration: loaded.configuration(), schemas: pool, cipher: () => loaded.encryption("plan") };
    });
  }

  /** The configuration on disk, with the schemas of its providers. */
  describeConfiguration(options: VariableOptions): Promise<{ root: ModuleTree; schemas: SchemaLookup }> {
    return this.#withPool(this.#options, async (pool) => {
      const loaded = await loadConfiguration(this.#options, options);
      await loadProviders(this.#options, pool, loaded, undefined);
      return { root: loaded.root, schemas: pool };
    });
  }

  /** Puts an existing object in the state at once, without a plan. */
  async import(address: string, id: string, options: ImportOptions = {}): Promise<void> {
    const target = parseAddress(address);
    const { configDirectory = "." } = options;
    const onDisk = diskSources(this.#options.directory);
    const sources: Sources = (directory) => onDisk(directory === "." ? configDirectory : directory);
    const prepared = await prepare(this.#options, { ...options, sources });
    const { loaded, variables } = prepared;
    return this.#withPool(options, (pool) =>
      withSession(this.#storeFor(prepared, options), "import", options, async (session) => {
        await loadProviders(this.#options, pool, loaded, session.state, options);
        const run = runOf(loaded, pool, options, { variables, planTime: undefined });
        const instance = await importDirectly(run, session.state, progressOf(options.onEvent), target, id);
        await session.commit([{ kind: "put", instance }]);
      }),
    );
  }

  /** Runs the `list` blocks of the query files. It takes no lock, and changes nothing. */
  async query(options: QueryOptions = {}): Promise<QueryResult> {
    const prepared = await prepare(this.#options, { ...options, sources: querySources(this.#options.directory) });
    const { loaded, variables } = prepared;
    requireConfiguration(prepared, {});
    requireLists(loaded.configuration());
    const state = withGuessedCopies(await readState(this.#storeFor(prepared, options)));
    return this.#withPool(options, async (pool) => {
      await loadProviders(this.#options, pool, loaded, state, options);
      const run = runOf(loaded, pool, options, { variables, planTime: new Date() });
      await validate(run, { asksProviders: false });
      return runQuery(run, state, options);
    });
  }

  /** Evaluates expressions against the state or, with `plan`, against a new plan, until the workspace is closed. */
  async console(options: RunOptions & { readonly plan?: boolean | undefined } = {}): Promise<ConsoleScope> {
    const prepared = await prepare(this.#options, options, { allowsMissing: !options.plan });
    const state = await readState(this.#storeFor(prepared, options));
    const pool = this.#openPool(options.signal);
    if (options.plan) {
      const { planned, run } = await planWith(this.#options, pool, prepared, state, options);
      return consoleScope(run, state, planned.plan);
    }
    await loadProviders(this.#options, pool, prepared.loaded, state, options);
    return consoleScope(
      runOf(prepared.loaded, pool, options, { variables: prepared.variables, planTime: undefined }),
      state,
      undefined,
    );
  }

  schemasFor(state: State): Promise<SchemaLookup> {
    return this.#withPool(this.#options, async (pool) => {
      await loadProviders(this.#options, pool, { trees: new Map() }, state);
      return pool;
    });
  }

  /** Ends every provider that is still running. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.#pools, (pool) => pool.close()));
    this.#pools.clear();
  }

  async #prepareToPlan(pool: ProviderPool, options: PlanOptions): Promise<Prepared> {
    // Parse the addresses first, so that a mistake in one is reported before any prompt or lock.
    requestOf(options);
    await startLockedProviders(this.#options, pool, options);
    const prepared = await prepare(this.#options, options);
    requireConfiguration(prepared, options);
    return prepared;
  }

  #storeFor({ backend, loaded }: Pick<Prepared, "backend" | "loaded">, options: RunOptions): StateStore {
    const address = { backend, workspace: loaded.inputs.workspace };
    return this.#options.store ?? storeForRun(this.#options, address, loaded.encryption("state"), options);
  }

  #openPool(signal: AbortSignal | undefined): ProviderPool {
    const pool = new ProviderPool(signal);
    this.#pools.add(pool);
    return pool;
  }

  /** The pool's schemas stay readable once its providers have ended. */
  async #withPool<T>({ signal }: Pick<RunOptions, "signal">, work: (pool: ProviderPool) => Promise<T>): Promise<T> {
    const pool = this.#openPool(signal);
    try {
      return await work(pool);
    } finally {
      await pool.close();
      this.#pools.delete(pool);
    }
  }
}
