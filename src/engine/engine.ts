import { parseAddress } from "../addresses/parse.ts";
import { configurationOf } from "../config/configuration.ts";
import type { Listener } from "../plan/events.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import type { Plan } from "../plan/plan.ts";
import { progressOf } from "../plan/progress.ts";
import { importDirectly } from "../planner/direct-import.ts";
import { validate } from "../planner/validate.ts";
import type { SchemaLookup } from "../providers/lifecycle/lookup.ts";
import { ProviderPool } from "../providers/pool.ts";
import { readState } from "../state/recovery.ts";
import type { State } from "../state/state.ts";
import type { StateStore } from "../state/store.ts";
import { applyWith } from "./applying.ts";
import { loadRootModule, loadWorkspaceConfiguration, warnThrough } from "./configuration.ts";
import { type ConsoleScope, consoleScope } from "./console.ts";
import { requireSound } from "./contract.ts";
import type { PlanOptions, RunOptions, VariableOptions, WorkspaceOptions } from "./options.ts";
import { type Planned, type Prepared, planWith, prepare, requireConfiguration } from "./planning.ts";
import { requestOf } from "./request.ts";
import { givenForSavedPlan, givenInPlan, rootValues } from "./root-variables.ts";
import { loadProviders, runOf, withSession } from "./run.ts";
import { loadSaved, requireSameProviders, requireSameState, requireSameWorkspace } from "./saved-plan.ts";
import { type BackendName, openStore, storeOf } from "./store.ts";

/** Plans and applies one root module, and knows nothing of plumb.hcl. A user's mistake rejects with a `Failure`. It must be closed. */
export class Engine {
  readonly #options: WorkspaceOptions;
  readonly #pools = new Set<ProviderPool>();

  constructor(options: WorkspaceOptions) {
    this.#options = options;
  }

  /** Checks the configuration, without any state or variable. */
  validate(onEvent?: Listener): Promise<void> {
    return this.#withPool(async (pool) => {
      const loaded = await loadWorkspaceConfiguration(this.#options, { onEvent });
      const configuration = () => configurationOf(loaded, { keepsMistakes: true });
      const run = runOf({ ...loaded, configuration }, pool, { onEvent }, { variables: new Map(), planTime: undefined });
      await loadProviders(this.#options, pool, loaded, undefined, { onEvent });
      await validate(run, { asksProviders: true });
    });
  }

  /** Changes nothing, though it holds the lock while it reads. */
  async plan(options: PlanOptions = {}): Promise<Planned> {
    const prepared = await this.#prepareToPlan(options);
    return this.#withPool((pool) =>
      withSession(this.#storeFor(prepared), "plan", options, async ({ state }) => {
        return (await planWith(this.#options, pool, prepared, state, options)).planned;
      }),
    );
  }

  /** Holds the lock from the plan to the end of the apply. Undefined if `approve` declines. */
  async planAndApply(
    options: PlanOptions,
    approve: (planned: Planned) => Promise<boolean>,
  ): Promise<ApplyOutcome | undefined> {
    const prepared = await this.#prepareToPlan(options);
    return this.#withPool((pool) =>
      withSession(this.#storeFor(prepared), "apply", options, async (session) => {
        const { planned, run } = await planWith(this.#options, pool, prepared, session.state, options);
        if (!(await approve(planned))) return undefined;
        return applyWith(this.#options, session, run, planned.plan, options);
      }),
    );
  }

  /** Applies a plan that was made earlier. It is refused if its state, providers or files have changed since. */
  async apply(plan: Plan, options: RunOptions = {}): Promise<ApplyOutcome> {
    const { basis } = plan;
    requireSameWorkspace(this.#options, basis);
    const loaded = await loadSaved(this.#options, basis, ({ module }) =>
      givenForSavedPlan(this.#options, module.variables, basis, options.variables ?? [], warnThrough(options.onEvent)),
    );
    const variables = rootValues(loaded.root.module.variables, loaded.given());
    return this.#withPool((pool) =>
      withSession(this.#storeAt(basis.backend, basis.workspace), "apply", options, async (session) => {
        requireSameState(basis, session.state);
        await loadProviders(this.#options, pool, loaded, session.state, options);
        requireSameProviders(basis, pool);
        const run = runOf(loaded, pool, options, { variables, planTime: new Date(basis.time) });
        run.plannedFiles.verify(basis.files);
        requireSound(plan, run);
        return applyWith(this.#options, session, run, plan, options);
      }),
    );
  }

  /** What it takes to show a plan that was made earlier. */
  describe(plan: Plan): Promise<Planned> {
    return this.#withPool(async (pool) => {
      const loaded = await loadSaved(this.#options, plan.basis, () => givenInPlan(plan.basis));
      // An object that refresh found gone is no longer in the prior state, but its provider is still needed.
      const gone = plan.drift.map(
        ({ address, provider }) => [address.id, { address, provider, current: undefined, deposed: new Map() }] as const,
      );
      await loadProviders(this.#options, pool, loaded, {
        ...plan.prior,
        instances: new Map([...gone, ...plan.prior.instances]),
      });
      return { plan, configuration: loaded.configuration(), schemas: pool };
    });
  }

  /** Puts an existing object in the state at once, without a plan. */
  async import(address: string, id: string, options: RunOptions = {}): Promise<void> {
    const target = parseAddress(address);
    const prepared = await prepare(this.#options, options);
    const { loaded, variables } = prepared;
    return this.#withPool((pool) =>
      withSession(this.#storeFor(prepared), "import", options, async (session) => {
        await loadProviders(this.#options, pool, loaded, session.state, options);
        const run = runOf(loaded, pool, options, { variables, planTime: undefined });
        const instance = await importDirectly(run, session.state, progressOf(options.onEvent), target, id);
        await session.commit([{ kind: "put", instance }]);
      }),
    );
  }

  /** Evaluates expressions against the state or, with `plan`, against a new plan, until the workspace is closed. */
  async console(options: RunOptions & { readonly plan?: boolean | undefined } = {}): Promise<ConsoleScope> {
    const prepared = await prepare(this.#options, options, { allowsMissing: !options.plan });
    const state = await readState(this.#storeFor(prepared));
    const pool = this.#openPool();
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

  /** The state as it is now, with what an interrupted run left in the journal. It takes no lock. */
  async state(options: VariableOptions = {}): Promise<State> {
    return readState(this.#options.store ?? (await openStore(this.#options, loadRootModule(this.#options, options))));
  }

  schemasFor(state: State): Promise<SchemaLookup> {
    return this.#withPool(async (pool) => {
      await loadProviders(this.#options, pool, { trees: new Map() }, state);
      return pool;
    });
  }

  /** Ends every provider that is still running. */
  async close(): Promise<void> {
    await Promise.all(Array.from(this.#pools, (pool) => pool.close()));
    this.#pools.clear();
  }

  async #prepareToPlan(options: PlanOptions): Promise<Prepared> {
    // A mistaken address should not wait for a question or a lock.
    requestOf(options);
    const prepared = await prepare(this.#options, options);
    requireConfiguration(prepared, options);
    return prepared;
  }

  #storeFor({ backend, loaded }: Prepared): StateStore {
    return this.#storeAt(backend, loaded.inputs.workspace);
  }

  #storeAt(backend: BackendName, workspace: string): StateStore {
    return this.#options.store ?? storeOf(this.#options, backend, workspace);
  }

  #openPool(): ProviderPool {
    const pool = new ProviderPool();
    this.#pools.add(pool);
    return pool;
  }

  /** The pool's schemas stay readable once its providers have ended. */
  async #withPool<T>(work: (pool: ProviderPool) => Promise<T>): Promise<T> {
    const pool = this.#openPool();
    try {
      return await work(pool);
    } finally {
      await pool.close();
      this.#pools.delete(pool);
    }
  }
}
