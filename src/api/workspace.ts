import { type Diagnostic, diagnosticsOf } from "../diagnostics/diagnostic.ts";
import { type DriftReport, planForTriage, triage } from "../drift/triage.ts";
import type { ConsoleScope } from "../engine/console.ts";
import { Engine } from "../engine/engine.ts";
import { type InitOptions, initialize } from "../engine/init.ts";
import type { PlanOptions, RunOptions, VariableOptions, WorkspaceOptions } from "../engine/options.ts";
import type { Planned } from "../engine/planning.ts";
import { type Verification, verify } from "../engine/verify.ts";
import { type GuardOptions, type GuardReport, guard } from "../guard/guard.ts";
import { DEFAULT_GUARD, readSettings } from "../guard/settings.ts";
import type { Listener } from "../plan/events.ts";
import { decodePlan } from "../plan/file.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import type { Plan } from "../plan/plan.ts";
import type { SchemaLookup } from "../providers/lifecycle/lookup.ts";
import type { State } from "../state/state.ts";
import { validateTests } from "../testing/inspect.ts";
import { helperModules } from "../testing/modules.ts";
import { type Applied, type GateOptions, openGate } from "./gate.ts";
import { guarded, jsonOf, type OwnPlan, type PrintedPlan } from "./plans.ts";

type TestFiles = { readonly testDirectory?: string | undefined };
type ValidateOptions = TestFiles & { readonly skipsTests?: boolean; readonly onEvent?: Listener | undefined };

type Approval = {
  /** Hears the plan before guard judges it. */
  onPlan(planned: Planned): void;
  /** Is asked once guard has passed it. */
  approve(planned: Planned): Promise<boolean>;
};

export type Drift = {
  readonly planned: Planned;
  readonly report: DriftReport;
  /** Why the normal plan failed, if it did. The report then cannot say what the next apply would do. */
  readonly errors: readonly Diagnostic[];
};

/**
 * All that can be done with one root module. The commands call it and print what it gives; the library calls it and
 * gives plain data. A user's mistake rejects with a `Failure`. It must be closed.
 */
export class Workspace {
  readonly #place: WorkspaceOptions;
  readonly #engine: Engine;

  constructor(place: WorkspaceOptions) {
    this.#place = place;
    this.#engine = new Engine(place);
  }

  /** Installs the modules that the test files use, too. */
  init(options: Omit<InitOptions, "alsoLoad"> & TestFiles): Promise<void> {
    return initialize(this.#place, { ...options, alsoLoad: helperModules(this.#place, options.testDirectory) });
  }

  /** Gives the mistakes in the configuration or, if it has none, those in the test files. */
  async validate({ onEvent, skipsTests, testDirectory }: ValidateOptions): Promise<readonly Diagnostic[]> {
    const mistakes = await this.#engine.validate(onEvent).then(() => [], diagnosticsOf);
    return mistakes.length > 0 || skipsTests
      ? mistakes
      : validateTests(this.#place, testDirectory).catch(diagnosticsOf);
  }

  plan(options: PlanOptions): Promise<Planned> {
    return this.#engine.plan(options);
  }

  loadPlan(bytes: Uint8Array): Promise<Planned> {
    return this.#engine.describe(decodePlan(bytes));
  }

  /** Judges by the rules of plumb.hcl, or by the default ones. */
  guard(
    given: OwnPlan | PrintedPlan,
    options: Omit<GuardOptions, "directory" | "env" | "settings">,
  ): Promise<GuardReport> {
    const { directory, env } = this.#place;
    const settings = readSettings(directory).guard ?? DEFAULT_GUARD;
    return guard(guarded(given, this.#place), { ...options, directory, env, settings });
  }

  /** Applies a plan that was made earlier, as plumb.hcl allows. */
  async apply(own: OwnPlan, options: RunOptions & GateOptions): Promise<Applied> {
    const { plan } = own;
    const gate = await openGate(this.#place, options);
    await gate.admit(plan, () => jsonOf(own, this.#place));
    const outcome = await this.#engine.apply(plan, options).catch(async (caught: unknown) => {
      await gate.aborted(plan);
      throw caught;
    });
    return gate.finished(plan, outcome);
  }

  /** Like `plan` and then `apply`, under one lock. Undefined if the plan is not approved. */
  async planAndApply(options: PlanOptions & GateOptions, approval: Approval): Promise<Applied | undefined> {
    const gate = await openGate(this.#place, options);
    let approved: Plan | undefined;
    const decide = async (planned: Planned): Promise<boolean> => {
      approval.onPlan(planned);
      await gate.admit(planned.plan, () => jsonOf(planned, this.#place));
      if (await approval.approve(planned)) approved = planned.plan;
      return approved !== undefined;
    };
    const outcome = await this.#engine.planAndApply(options, decide).catch(async (caught: unknown) => {
      if (approved) await gate.aborted(approved);
      throw caught;
    });
    return approved && outcome && gate.finished(approved, outcome);
  }

  verify({ plan, outcome }: Applied, options: RunOptions): Promise<Verification> {
    return verify(this.#engine, plan, outcome, options);
  }

  /** Records in the state what has changed outside. No real object changes, so there is nothing to guard. */
  refresh(options: Omit<PlanOptions, "mode">): Promise<ApplyOutcome | undefined> {
    return this.#engine.planAndApply({ ...options, mode: "refresh-only" }, async () => true);
  }

  /** Takes no lock, and never writes the state. */
  async drift(options: Omit<PlanOptions, "mode" | "lock">): Promise<Drift> {
    const { planned, errors } = await planForTriage(this.#engine, { ...options, lock: false });
    return { planned, errors, report: triage(planned, this.#place.env) };
  }

  state(options?: VariableOptions): Promise<State> {
    return this.#engine.state(options);
  }

  schemasFor(state: State): Promise<SchemaLookup> {
    return this.#engine.schemasFor(state);
  }

  import(address: string, id: string, options: RunOptions): Promise<void> {
    return this.#engine.import(address, id, options);
  }

  console(options: RunOptions & { readonly plan?: boolean | undefined }): Promise<ConsoleScope> {
    return this.#engine.console(options);
  }

  close(): Promise<void> {
    return this.#engine.close();
  }
}
