import { marksOf } from "../config/variable-value.ts";
import { type Diagnostic, diagnosticsOf, isError, warning } from "../diagnostics/diagnostic.ts";
import type { RunOptions } from "../engine/options.ts";
import { IncompletePlan, type Planned, planWith } from "../engine/planning.ts";
import { runOf } from "../engine/run.ts";
import { messageRedactorOf, redactedDiagnostic } from "../plan/redact.ts";
import type { Run } from "../scope/run.ts";
import { lookupScope, storedValue } from "../scope/stored-values.ts";
import type { State } from "../state/state.ts";
import { nullValue, unknownValue, type Value, withMarks } from "../values/value.ts";
import { type Judgement, testAssertions } from "./assertions.ts";
import { isOfCheck, sift } from "./expectations.ts";
import type { RunResult } from "./results.ts";
import { type Cast, onStage, type Stage } from "./stage.ts";
import type { TestState } from "./test-state.ts";

export type Performance = Pick<RunResult, "status" | "diagnostics" | "product">;

type Draft = { readonly planned: Planned; readonly run: Run; readonly errors: readonly Diagnostic[] };

/** A plan that fails part of the way may have failed as the test expects, so what it had decided is kept. */
async function draftPlan({ file, run }: Cast, { pool, prepared, options }: Stage, state: State): Promise<Draft> {
  try {
    const made = await planWith(file.outside.workspace, pool, prepared, state, { ...options, ...run.planOptions });
    return { ...made, errors: [] };
  } catch (caught) {
    if (!(caught instanceof IncompletePlan)) throw caught;
    const { planned, diagnostics } = caught;
    const inputs = { variables: prepared.variables, planTime: new Date(planned.plan.basis.time) };
    return { planned, run: runOf(prepared.loaded, pool, options, inputs), errors: diagnostics };
  }
}

/** A state holds no null output, and a plan none that it did not come to. */
function outputsOf({ planned: { plan, configuration } }: Draft, applied: State | undefined): Map<string, Value> {
  const valueFor = (name: string): Value =>
    applied
      ? (applied.outputs.get(name)?.value ?? nullValue())
      : (plan.outputs.find((one) => one.name === name)?.after ?? plan.prior.outputs.get(name)?.value ?? unknownValue());
  const { outputs } = configuration.root.module;
  return new Map(Array.from(outputs, ([name, output]) => [name, withMarks(valueFor(name), marksOf(output))]));
}

function assess({ file, run: block, names }: Cast, draft: Draft, applied: State | undefined): Promise<Judgement> {
  const { run, planned } = draft;
  const changes = applied ? [] : planned.plan.changes.filter(({ deposed }) => !deposed);
  const after = new Map(changes.map((change) => [change.address.id, change.after]));
  const { instances } = applied ?? planned.plan.prior;
  const scope = lookupScope(run, ({ address }) => after.get(address.id) ?? storedValue(run, instances, address), {
    impure: applied !== undefined,
  });
  const outputs = outputsOf(draft, applied);
  file.outputs.set(block.name, outputs);
  return testAssertions({ scope, outputs, file, names }, block.assertions);
}

/** What may be shown of a run, which leaves out its ephemeral outputs. */
function productOf(planned: Planned, applied: State | undefined): RunResult["product"] {
  const { plan, configuration } = planned;
  const lasts = (name: string): boolean => !configuration.root.module.outputs.get(name)?.ephemeral;
  return {
    planned: { ...planned, plan: { ...plan, outputs: plan.outputs.filter(({ name }) => lasts(name)) } },
    state: applied && { ...applied, outputs: new Map([...applied.outputs].filter(([name]) => lasts(name))) },
  };
}

const STOPPED_BY_PLAN = warning(
  "Expected failure while planning",
  "The condition failed before there was anything to apply, so the run fails. To test it, set command = plan.",
);

/** Notices of what the run block itself asked for. */
const isOfTargeting = ({ code }: Diagnostic): boolean =>
  code === "resource-targeting-is-in-effect" || code === "applied-changes-may-be-incomplete";

async function carryOut(
  cast: Cast,
  stage: Stage,
  draft: Draft,
  state: TestState,
  heard: Diagnostic[],
): Promise<Performance> {
  const { command, expected } = cast.run;
  const { planned, run } = draft;
  const { configuration } = planned;
  let [errors, applied]: [readonly Diagnostic[], State | undefined] = [draft.errors, undefined];
  if (command === "apply") {
    // Check blocks are tested again once the apply is over, and only that result counts.
    heard.push(...heard.splice(0).filter((diagnostic) => !isOfCheck(diagnostic, configuration)));
    if (errors.length > 0) {
      const wasExpected = sift(errors, expected, configuration).stoppers.length > 0;
      return { status: "error", diagnostics: [...heard, ...(wasExpected ? [STOPPED_BY_PLAN] : []), ...errors] };
    }
    ({ errors, state: applied } = await state.apply(cast, stage, run, planned.plan));
  }

  const { unexpected, missing } = sift([...heard, ...errors], expected, configuration);
  const product = productOf(planned, applied);
  const diagnostics = [...unexpected, ...missing];
  if (diagnostics.some(isError)) return { status: "error", diagnostics, product };
  const { status, problems } = await assess(cast, draft, applied);
  return { status, diagnostics: [...diagnostics, ...problems], product };
}

/** Plans, applies if the block says so, and tests its expectations and assertions. */
export async function performRun(
  cast: Cast,
  state: TestState,
  options: Pick<RunOptions, "parallelism" | "signal">,
): Promise<Performance> {
  const heard = cast.names.unused();
  const perform = async (stage: Stage): Promise<Performance> => {
    const draft = await draftPlan(cast, stage, state.state);
    const { diagnostics, ...performance } = await carryOut(cast, stage, draft, state, heard);
    // A provider may copy a secret to an attribute that has no mark, which a failed assertion would then show.
    const redact = messageRedactorOf(draft.planned.plan);
    const shown = diagnostics.filter((one) => !isOfTargeting(one)).map((one) => redactedDiagnostic(one, redact));
    return { ...performance, diagnostics: shown };
  };
  return onStage(cast, { ...options, heard }, perform).catch((caught) => ({
    status: "error",
    diagnostics: [...heard, ...diagnosticsOf(caught)],
  }));
}
