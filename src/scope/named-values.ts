import type { Condition, Output } from "../config/module.ts";
import type { Node, NodeOf } from "../config/node.ts";
import { finalValue, marksOf } from "../config/variable-value.ts";
import { type Diagnostic, Failure, failure, isError, warning } from "../diagnostics/diagnostic.ts";
import { conform } from "../language/type-constraint.ts";
import { ConversionError } from "../values/convert.ts";
import { withoutOptional } from "../values/type.ts";
import { EPHEMERAL, nullValue, SENSITIVE, unknownValue, type Value, withMarks } from "../values/value.ts";
import { conditionsOf } from "./check-ledger.ts";
import { asWarning, FAILED_VALIDATION, testConditions, type Verdict } from "./conditions.ts";
import { childFrame, type Frame, idIn, type Place } from "./frame.ts";
import { callValue } from "./names.ts";
import type { Scope } from "./scope.ts";

export type Guard = {
  readonly node: Node;
  /** The object that the conditions are about. */
  readonly id: string;
  readonly place: Place;
  /** What its preconditions gave, when these are its postconditions. */
  readonly earlier?: readonly Verdict[];
};

/** Tests conditions and records the outcome. Throws if one fails, unless failures only warn here. */
export async function enforce(
  scope: Scope,
  rules: readonly Condition[],
  summary: string,
  guard: Guard,
): Promise<Verdict[]> {
  const { node, id, place, earlier = [] } = guard;
  if (rules.length === 0 || scope.phase.conditions === "untested") return [];
  const verdicts = await scope.evaluate(place, (context) => testConditions(rules, summary, context));
  scope.checks.record(node, id, [...earlier, ...verdicts]);
  const onlyWarns = node.kind === "check" || (node.kind !== "variable" && scope.phase.conditions === "warnings");
  const errors: Diagnostic[] = [];
  for (const { status, problems } of verdicts) {
    // With unknown variables, a false condition may be one that no real instance meets.
    for (const problem of status === "fail" && scope.phase.keys === "abstract" ? [] : problems) {
      if (isError(problem) && (status === "error" || !onlyWarns)) errors.push(problem);
      else scope.run.warn(asWarning(problem));
    }
  }
  if (errors.length > 0) throw new Failure(errors);
  return verdicts;
}

const enforceOwn = (scope: Scope, node: Node, frame: Frame, summary: string): Promise<Verdict[]> =>
  enforce(scope, conditionsOf(node), summary, { node, id: idIn(frame, node), place: { frame } });

async function variableValue(scope: Scope, { variable, tree }: NodeOf<"variable">, { caller }: Frame): Promise<Value> {
  const unknown = withMarks(unknownValue(withoutOptional(variable.constraint.type)), marksOf(variable));
  const abstract = scope.phase.keys === "abstract";
  if (!caller) return (!abstract && scope.run.variables.get(variable.name)) || unknown;
  const expression = tree.caller?.call.inputs.get(variable.name)?.expression;
  const given = expression && (await scope.value(expression, caller));
  const value = finalValue(variable, given, expression?.range ?? variable.at);
  return abstract ? unknown : value;
}

function declaredType({ constraint, name, value: { range } }: Output, value: Value): Value {
  try {
    return constraint ? conform(value, constraint) : value;
  } catch (caught) {
    if (!(caught instanceof ConversionError)) throw caught;
    throw failure("Invalid output value", `The value does not fit the type of "${name}": ${caught.message}.`, range);
  }
}

async function outputValue(scope: Scope, node: NodeOf<"output">, frame: Frame): Promise<Value> {
  const { output } = node;
  // A test runs as a root what is meant to be called, and keeps its outputs in memory.
  if (output.ephemeral && !frame.caller && !scope.run.standIns) {
    throw failure(
      "Ephemeral output not allowed",
      "A root module's outputs are stored, so none can be ephemeral.",
      output.at,
    );
  }
  if (output.preconditions.length > 0) await enforceOwn(scope, node, frame, "Module output value precondition failed");
  const value = declaredType(output, await scope.value(output.value, { frame }));
  if (value.deepMarks & EPHEMERAL && !output.ephemeral) {
    const advice = frame.caller ? "Set ephemeral = true on it." : "A root module's outputs are stored.";
    const detail = `The output "${output.name}" holds an ephemeral value. ${advice}`;
    throw failure("Ephemeral value not allowed", detail, output.value.range);
  }
  if (value.deepMarks & SENSITIVE && !output.sensitive && !frame.caller) {
    const detail = `The output "${output.name}" holds sensitive data. To export it all the same, set sensitive = true.`;
    throw failure("Output refers to sensitive values", detail, output.at);
  }
  return withMarks(scope.phase.keys === "abstract" ? unknownValue() : value, marksOf(output));
}

async function testCheck(scope: Scope, node: NodeOf<"check">, frame: Frame): Promise<void> {
  const { assertions } = node.check;
  const id = idIn(frame, node);
  // A failure to read its data source has settled the check already.
  if (scope.checks.isSettled(id)) return;
  const verdicts = await enforceOwn(scope, node, frame, "Check block assertion failed");
  verdicts.forEach(({ status }, index) => {
    if (status !== "unknown" || scope.phase.keys !== "exact") return;
    const detail = "This assertion depends on values that are not known yet, so it is tested during apply.";
    scope.run.warn(warning("Check block assertion known after apply", detail, assertions[index]?.condition.range));
  });
}

/** Works out one node in one frame, and keeps its value there. All that it refers to is ready. */
export async function computeNode(scope: Scope, node: Node, frame: Frame): Promise<void> {
  const { values } = frame;
  await scope.phase.visit?.(node, frame);
  const standIns = scope.standInOutputs(frame);
  if (standIns && node.kind !== "resource" && node.kind !== "expansion") {
    const given =
      node.kind === "output" && withMarks(standIns.get(node.output.name) ?? nullValue(), marksOf(node.output));
    return void values.set(node, given || unknownValue());
  }
  switch (node.kind) {
    case "variable": {
      values.set(node, await variableValue(scope, node, frame));
      if (node.variable.validations.length > 0) await enforceOwn(scope, node, frame, FAILED_VALIDATION);
      return;
    }
    case "local":
      values.set(node, await scope.value(node.local.expression, { frame }));
      return;
    case "output":
      values.set(node, await outputValue(scope, node, frame));
      return;
    case "resource":
      values.set(node, await scope.phase.resource(node, frame));
      return;
    case "expansion": {
      const expansion = await scope.expand(node, frame, node.call.repetition);
      const frames = expansion.elements.map((element) => childFrame(frame, node.child, element));
      frame.calls.set(node.call.name, { expansion, frames });
      return;
    }
    case "module": {
      const outputs = node.edges.flatMap(({ to }) => (to.kind === "output" ? [to] : []));
      values.set(node, callValue(frame, node.call.name, outputs));
      return;
    }
    case "check":
      return testCheck(scope, node, frame);
    case "provider":
    case "import":
      return;
  }
}
