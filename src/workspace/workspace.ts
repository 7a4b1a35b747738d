import { resolve } from "node:path";
import { type Diagnostic, diagnosticsOf, Failure, present } from "../base/diagnostic.ts";
import type { ModuleTree } from "../config/module.ts";
import { type LoadedConfiguration, loadConfiguration, loadRootModule } from "../core/engine/configuration.ts";
import type { ConsoleScope } from "../core/engine/console.ts";
import { Engine } from "../core/engine/engine.ts";
import { fileOfBlocks } from "../core/engine/generate/file.ts";
import type {
  ImportOptions,
  PlanOptions,
  RunOptions,
  VariableOptions,
  WorkspaceOptions,
} from "../core/engine/options.ts";
import { type Verification, verify } from "../core/engine/plan-after-apply.ts";
import { openPlanFile } from "../core/engine/plan-files.ts";
import { keepingWarnings } from "../core/engine/plan-warnings.ts";
import { withProviderSchemas } from "../core/engine/provider-schemas.ts";
import type { QueryOptions, QueryResult } from "../core/engine/query/query.ts";
import { withRedaction } from "../core/engine/redaction.ts";
import type { RunEventListener } from "../core/plan/events.ts";
import { configurationJson, typedVariableJson } from "../core/plan/json/configuration.ts";
import { type ApplyOutcome, afterRounds } from "../core/plan/outcome.ts";
import type { Plan } from "../core/plan/plan.ts";
import type { Planned } from "../core/plan/planned.ts";
import { learnSecretsOf } from "../core/plan/secrets.ts";
import type { RootComparisonJson } from "../formats/compare.ts";
import type { Address } from "../language/addresses/address.ts";
import { writeJson } from "../language/values/json.ts";
import type { SchemaLookup } from "../providers/lifecycle/lookup.ts";
import type { ProviderSchemas } from "../providers/schema.ts";
import type { State } from "../state/state.ts";
import { headCommit } from "../system/checkout.ts";
import { type CompareOptions, compare } from "../tools/compare/compare.ts";
import { planForTriage, triage } from "../tools/drift/triage.ts";
import { ofPlan } from "../tools/guard/audit/events.ts";
import { AuditLog } from "../tools/guard/audit/log.ts";
import type { Contract } from "../tools/guard/contract/contract.ts";
import type { GuardReport } from "../tools/guard/guard.ts";
import { repositoryRoot } from "../tools/settings/settings.ts";
import { validateTests } from "../tools/test/inspect.ts";
import type { TestOptions, TestSuite } from "../tools/test/suite.ts";
import { type DriftResult, workbenchFor } from "./drift.ts";
import { type AppliedPlan, type ApplyGate, type GateOptions, openApplyGate } from "./gate.ts";
import { type ConfigOut, planAndGenerate } from "./generate-config.ts";
import { type GeneratedMoves, generateMoves } from "./generate-moves.ts";
import { requireNewFile, writeNewFile } from "./generated-file.ts";
import { Installation, type TestFiles } from "./installation.ts";
import { NamedWorkspaces } from "./named-workspaces.ts";
import { type OwnPlan, ownPlanJson, type PrintedPlan } from "./plans.ts";
import { contractFor, type ReviewOptions, review } from "./review.ts";
import { StateHistory } from "./state-history.ts";
import { StateOperations } from "./state-operations.ts";
import { type TransferOptions, transferObjects } from "./transfer.ts";

type WorkspaceValidateOptions = TestFiles &
  Pick<VariableOptions, "variables"> & {
    readonly skipsTests?: boolean;
    /** Checks the query files too. */
    readonly query?: boolean;
    readonly onEvent?: RunEventListener | undefined;
  };

type Approval = {
  /** Called with the plan before guard runs. */
  onPlan(planned: Planned): void;
  /** Called once guard has passed the plan. */
  approve(planned: Planned): Promise<boolean>;
  /** Called once a round is applied that another follows. The first is round 1. */
  onRound?(round: number): void;
};

/**
 * All that can be done with one root module. The commands call it and print what it gives; the library calls it and
 * gives plain data. A user's mistake rejects with a `Failure`. No event or diagnostic that leaves it holds a secret.
 * It must be closed.
 */
export class Workspace {
  readonly state: StateOperations;
  readonly history: StateHistory;
  readonly named: NamedWorkspaces;
  readonly install: Installation;
  readonly #options: WorkspaceOptions;
  readonly #engine: Engine;

  constructor(workspaceOptions: WorkspaceOptions) {
    this.#options = workspaceOptions;
    this.#engine = new Engine(workspaceOptions);
    this.history = new StateHistory(workspaceOptions, this.#engine);
    this.state = new StateOperations(workspaceOptions);
    this.named = new NamedWorkspaces(workspaceOptions);
    this.install = new Installation(workspaceOptions);
  }

  /** The root module alone, which can be read before `init`. */
  rootModule(options: VariableOptions = {}): ModuleTree {
    return loadRootModule(this.#options, options).root;
  }

  modules(options: VariableOptions = {}): Promise<LoadedConfiguration> {
    return loadConfiguration(this.#options, options);
  }

  /** Calls `use` with the schemas of every provider that the modules or the state use, by the provider's address. */
  async withSchemas<T>(
    options: VariableOptions,
    use: (schemas: ReadonlyMap<string, ProviderSchemas>) => T,
  ): Promise<T> {
    return withProviderSchemas(this.#options, await this.modules(options), await this.state.read(options), use);
  }

  /** Gives the mistakes in the configuration or, if it has none, those in the test files. */
  async validate({ skipsTests, testDirectory, ...given }: WorkspaceValidateOptions): Promise<readonly Diagnostic[]> {
    const validated = withRedaction(given, (options) => this.#engine.validate(options));
    const mistakes = await validated.then(() => [], diagnosticsOf);
    return mistakes.length > 0 || skipsTests
      ? mistakes
      : validateTests(this.#options, testDirectory).catch(diagnosticsOf);
  }

  async plan(options: PlanOptions, configOut?: ConfigOut): Promise<Planned> {
    if (configOut)
      return planAndGenerate(this.#options.directory, configOut, (more) => this.plan({ ...options, ...more }));
    const [planned, commit] = await Promise.all([
      withRedaction(options, (redacting) => keepingWarnings(redacting, (keeping) => this.#engine.plan(keeping))),
      repositoryRoot(this.#options.directory) && headCommit(this.#options),
    ]);
    return { ...planned, plan: { ...planned.plan, basis: { ...planned.plan.basis, commit } } };
  }

  /** Writes the `moved` blocks that a plan proves to a new file, and gives the plan that is made with them. */
  generateMoves(file: string, options: PlanOptions): Promise<GeneratedMoves> {
    return generateMoves(this.#options.directory, file, (trial) => this.plan(trial), options);
  }

  /** Moves objects to the state of the root module in another directory. Undefined if that is not approved. */
  transfer(
    to: string,
    addresses: readonly string[],
    options: TransferOptions,
  ): Promise<readonly Address[] | undefined> {
    const directory = resolve(this.#options.directory, to);
    return transferObjects(this.#options, { ...this.#options, directory }, addresses, options);
  }

  /** An encrypted plan may need variables for its key. */
  async loadPlan(bytes: Uint8Array, options?: VariableOptions): Promise<Planned> {
    return this.#engine.describe(await openPlanFile(this.#options, bytes, options));
  }

  /** Runs guard with the rules of plumb.hcl, or by the default ones. */
  guard(given: OwnPlan | PrintedPlan, options: ReviewOptions): Promise<GuardReport> {
    return review(this.#options, given, options);
  }

  contractFor(given: OwnPlan | PrintedPlan): Promise<Contract> {
    return contractFor(this.#options, given);
  }

  /** Applies a plan that was made earlier, as plumb.hcl allows. */
  async apply(own: OwnPlan, options: RunOptions & GateOptions): Promise<AppliedPlan> {
    const { plan } = own;
    const gate = await openApplyGate(this.#options, options);
    await gate.runGuard(plan, () => ownPlanJson(own, this.#options));
    await gate.starting(plan);
    const outcome = await withRedaction(options, (redacting) => {
      learnSecretsOf(plan, redacting.redactor);
      return this.#engine.apply(plan, redacting);
    }).catch(async (caught: unknown) => {
      await gate.aborted(plan);
      throw caught;
    });
    return gate.finished(plan, outcome);
  }

  /**
   * Like `plan` and then `apply`, under one lock. Each round passes the gate on its own, and the outcome holds the
   * operations of all. Undefined if a plan is not approved.
   */
  async planAndApply(options: PlanOptions & GateOptions, approval: Approval): Promise<AppliedPlan | undefined> {
    const gate = await openApplyGate(this.#options, options);
    return this.#planAndApply(
      options,
      gate,
      async (planned) => {
        approval.onPlan(planned);
        await gate.runGuard(planned.plan, () => ownPlanJson(planned, this.#options));
        return approval.approve(planned);
      },
      approval.onRound,
    );
  }

  async verify({ plan, outcome }: AppliedPlan, options: RunOptions): Promise<Verification> {
    const log = new AuditLog(this.#options);
    const event = { command: "verify", ...ofPlan(plan), planned: [] };
    const verification = await withRedaction(options, (redacting) =>
      verify(this.#engine, plan, outcome, redacting),
    ).catch(async (caught: unknown) => {
      await log.record(event, "failed");
      throw caught;
    });
    const { changes, outputs } = verification.unsettled;
    const addresses = [...changes.map(({ address }) => address.id), ...outputs.map(({ name }) => `output.${name}`)];
    await log.record({ ...event, addresses }, addresses.length > 0 ? "unsettled" : "settled");
    return verification;
  }

  /** Records in the state what has changed outside. No real object changes, so there is nothing to guard. */
  async refresh(options: Omit<PlanOptions, "mode">): Promise<AppliedPlan | undefined> {
    const gate = await openApplyGate(this.#options, {}, "refresh");
    return this.#planAndApply({ ...options, mode: "refresh-only" }, gate, async () => true);
  }

  /** Takes no lock, and never writes the state. */
  drift(options: Omit<PlanOptions, "mode" | "lock">): Promise<DriftResult> {
    return withRedaction(options, async (redacting) => {
      const { planned, errors } = await planForTriage(this.#engine, { ...redacting, lock: false });
      const shown = errors.map((one) => redacting.redactor.diagnostic(one));
      const bench = workbenchFor(this.#options, planned, { ...redacting, lock: false });
      return { bench, errors: shown, report: triage(planned, this.#options.env) };
    });
  }

  /** With `configOut`, a query that has no errors writes the blocks that import what it found to that new file. */
  async query(options: Omit<QueryOptions, "generates">, configOut?: string): Promise<QueryResult> {
    const { directory } = this.#options;
    if (configOut) requireNewFile(directory, configOut);
    const result = await withRedaction(options, async (redacting) => {
      const { listings, errors } = await this.#engine.query({ ...redacting, generates: Boolean(configOut) });
      return { listings, errors: errors.map((one) => redacting.redactor.diagnostic(one)) };
    });
    const texts = result.listings
      .flatMap(({ objects }) => objects)
      .flatMap(({ blocks }) => (blocks ? [blocks.resource, blocks.import] : []));
    if (configOut && texts.length > 0) await writeNewFile(directory, fileOfBlocks(configOut, texts));
    return result;
  }

  /** Compares plumb's plan with other engines'. It takes no lock, and changes nothing. */
  compare(options: Omit<CompareOptions, "directory" | "env">): Promise<RootComparisonJson> {
    const { directory, env } = this.#options;
    return compare({ ...options, directory, env });
  }

  /**
   * Prepares the tests. The caller keeps the suite, which can report leftover objects if the process must exit early.
   */
  async testSuite(options: TestOptions): Promise<TestSuite> {
    return new (await import("../tools/test/suite.ts")).TestSuite(this.#options, options);
  }

  /** What a plan's JSON has under `configuration`, with the variables' types. */
  async configurationJson(options: VariableOptions): Promise<string> {
    const { root, schemas } = await this.#engine.describeConfiguration(options);
    return writeJson(configurationJson(root, schemas, typedVariableJson));
  }

  schemasFor(state: State): Promise<SchemaLookup> {
    return this.#engine.schemasFor(state);
  }

  import(address: string, id: string, options: ImportOptions): Promise<void> {
    // The id may be a secret, so it stays out of the log.
    return new AuditLog(this.#options).around({ command: "import", addresses: [address] }, () =>
      withRedaction(options, (redacting) => this.#engine.import(address, id, redacting)),
    );
  }

  console(options: RunOptions & { readonly plan?: boolean | undefined }): Promise<ConsoleScope> {
    return withRedaction(options, (redacting) => this.#engine.console(redacting));
  }

  close(): Promise<void> {
    return this.#engine.close();
  }

  async #planAndApply(
    options: PlanOptions,
    gate: ApplyGate,
    approve: Approval["approve"],
    announceRound?: Approval["onRound"],
  ): Promise<AppliedPlan | undefined> {
    let approved: Plan | undefined;
    const decide = async (planned: Planned): Promise<boolean> => {
      if (!(await approve(planned))) return false;
      await gate.starting(planned.plan);
      approved = planned.plan;
      return true;
    };
    const earlier: ApplyOutcome[] = [];
    const onRound = async (outcome: ApplyOutcome): Promise<void> => {
      const plan = present(approved, "the plan of a round");
      approved = undefined;
      const { auditErrors } = await gate.finished(plan, outcome);
      if (auditErrors.length > 0) throw new Failure(auditErrors);
      const round = earlier.push(outcome);
      announceRound?.(round);
    };
    const outcome = await withRedaction(options, (redacting) =>
      this.#engine.planAndApply(redacting, decide, onRound),
    ).catch(async (caught: unknown) => {
      if (approved) await gate.aborted(approved);
      throw caught;
    });
    return (
      approved && outcome && { ...(await gate.finished(approved, outcome)), outcome: afterRounds(earlier, outcome) }
    );
  }
}
