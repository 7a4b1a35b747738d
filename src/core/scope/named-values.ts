import type { DiagnosticKind } from "../../base/diagnostic.ts";
import { type Diagnostic, Failure, failure, hasCode, isError, warning } from "../../base/diagnostic.ts";
import { andThen, type Eventually } from "../../base/eventually.ts";
import { placeOf } from "../../base/source.ts";
import type { Condition, Variable } from "../../config/module.ts";
import type { GraphNode, NodeOf } from "../../config/node.ts";
import { conformOutput, finalValue, marksOf } from "../../config/variable-value.ts";
import { withoutOptional } from "../../language/values/type.ts";
import { EPHEMERAL, nullValue, SENSITIVE, unknownValue, type Value, withMarks } from "../../language/values/value.ts";
import { conditionsOf } from "./check-tracker.ts";
import { asWarning, type ConditionVerdict, FAILED_VALIDATION, testConditions } from "./conditions.ts";
import { childFrame, type ExpressionPlace, idIn, type ModuleFrame } from "./frame.ts";
import { callValue } from "./names.ts";
import type { Scope } from "./scope.ts";

export type ConditionSubject = {
  readonly node: GraphNode;
  /** The object that the conditions are about. */
  readonly id: string;
  readonly place: ExpressionPlace;
  /** The results of the object's preconditions, when its postconditions are being tested. */
  readonly earlier?: readonly ConditionVerdict[];
};

/** A value that fails a called module's validation is the caller's mistake, so the error points at the argument. */
function atArgument(problem: Diagnostic, node: GraphNode): Diagnostic {
  const call = node.tree.caller?.call;
  if (!call || node.kind !== "variable" || !hasCode(problem, FAILED_VALIDATION) || !problem.at) return problem;
  const at = call.inputs.get(node.variable.name)?.expression.range ?? call.at;
  return { ...problem, at, detail: `${problem.detail}\n\nThe rule is at ${placeOf(problem.at)}.` };
}

/** Tests conditions and records the outcome. Throws if one fails, unless failures only warn here. */
export async function enforceConditions(
  scope: Scope,
  rules: readonly Condition[],
  kind: DiagnosticKind,
  subject: ConditionSubject,
): Promise<ConditionVerdict[]> {
  const { node, id, place, earlier = [] } = subject;
  if (rules.length === 0 || scope.phase.conditions === "untested") return [];
  const verdicts = await scope.evaluate(place, (context) => testConditions(rules, kind, context));
  scope.checks.record(node, id, [...earlier, ...verdicts]);
  const onlyWarns = node.kind === "check" || (node.kind !== "variable" && scope.phase.conditions === "warnings");
  const errors: Diagnostic[] = [];
  for (const { status, problems } of verdicts) {
    // With unknown variables, a false condition may be one that no real instance meets.
    if (status === "fail" && scope.phase.keys === "abstract" && node.kind !== "variable") continue;
    for (const problem of problems.map((one) => atArgument(one, node))) {
      if (isError(problem) && (status === "error" || !onlyWarns)) errors.push(problem);
      else scope.run.warn(asWarning(problem));
    }
  }
  if (errors.length > 0) throw new Failure(errors);
  return verdicts;
}

function enforceNodeConditions(
  scope: Scope,
  node: GraphNode,
  frame: ModuleFrame,
  kind: DiagnosticKind,
): Eventually<ConditionVerdict[]> {
  const rules = conditionsOf(node);
  if (rules.length === 0) return [];
  return enforceConditions(scope, rules, kind, { node, id: idIn(frame, node), place: { frame } });
}

const unknownVariable = (variable: Variable): Value =>
  withMarks(unknownValue(withoutOptional(variable.constraint.type)), marksOf(variable));

function variableValue(
  scope: Scope,
  { variable, tree }: NodeOf<"variable">,
  { caller }: ModuleFrame,
): Eventually<Value> {
  const abstract = scope.phase.keys === "abstract";
  if (!caller) return (!abstract && scope.run.variables.get(variable.name)) || unknownVariable(variable);
  const expression = tree.caller?.call.inputs.get(variable.name)?.expression;
  if (!expression) return finalValue(variable, undefined, variable.at);
  return andThen(scope.value(expression, caller), (given) => finalValue(variable, given, expression.range));
}

function testedVariable(scope: Scope, node: NodeOf<"variable">, frame: ModuleFrame): Eventually<Value> {
  return andThen(variableValue(scope, node, frame), (value) => {
    // Its rules refer to it.
    frame.values.set(node, value);
    // Validation holds an argument to its variable's rules, and checks the rest of the module for any argument.
    return andThen(enforceNodeConditions(scope, node, frame, FAILED_VALIDATION), () =>
      scope.phase.keys === "abstract" ? unknownVariable(node.variable) : value,
    );
  });
}

function outputValue(scope: Scope, node: NodeOf<"output">, frame: ModuleFrame): Eventually<Value> {
  const { output } = node;
  // A test runs a child module as the root and stores no outputs, so there an output may be ephemeral.
  if (output.ephemeral && !frame.caller && !scope.run.mocks) {
    throw failure(
      "ephemeral-output-not-allowed",
      "A root module's outputs are stored, so none can be ephemeral.",
      output.at,
    );
  }
  const tested = enforceNodeConditions(scope, node, frame, "module-output-value-precondition-failed");
  const written = andThen(tested, () => scope.value(output.value, { frame }));
  return andThen(written, (value) => exported(scope, node, frame, conformOutput(output, value)));
}

function exported(scope: Scope, { output }: NodeOf<"output">, frame: ModuleFrame, value: Value): Value {
  if (value.deepMarks & EPHEMERAL && !output.ephemeral) {
    const advice = frame.caller ? "Set ephemeral = true on it." : "A root module's outputs are stored.";
    const detail = `The output "${output.name}" holds an ephemeral value. ${advice}`;
    throw failure("ephemeral-value-not-allowed", detail, output.value.range);
  }
  if (value.deepMarks & SENSITIVE && !output.sensitive && !frame.caller) {
    const detail = `The output "${output.name}" holds sensitive data. To export it all the same, set sensitive = true.`;
    throw failure("output-refers-to-sensitive-values", detail, output.at);
  }
  return withMarks(scope.phase.keys === "abstract" ? unknownValue() : value, marksOf(output));
}

async function testCheck(scope: Scope, node: NodeOf<"check">, frame: ModuleFrame): Promise<undefined> {
  const { assertions } = node.check;
  const id = idIn(frame, node);
  // The check has already failed if its data source could not be read.
  if (scope.checks.hasReadFailure(id)) return;
  const verdicts = await enforceNodeConditions(scope, node, frame, "check-block-assertion-failed");
  verdicts.forEach(({ status }, index) => {
    if (status !== "unknown" || scope.phase.keys !== "exact") return;
    const detail = "This assertion depends on values that are not known yet, so it is tested during apply.";
    scope.run.warn(warning("check-block-assertion-known-after-apply", detail, assertions[index]?.condition.range));
  });
}

/** Undefined for a node that has no value. */
function valueOfNode(scope: Scope, node: GraphNode, frame: ModuleFrame): Eventually<Value | undefined> {
  const mocks = scope.mockedOutputs(frame);
  if (mocks && node.kind !== "resource" && node.kind !== "expansion") {
    if (node.kind !== "output") return unknownValue();
    return withMarks(mocks.get(node.output.name) ?? nullValue(), marksOf(node.output));
  }
  switch (node.kind) {
    case "variable":
      return testedVariable(scope, node, frame);
    case "local":
      return scope.value(node.local.expression, { frame });
    case "output":
      return outputValue(scope, node, frame);
    case "resource":
      return scope.phase.resource(node, frame);
    case "expansion":
      return andThen(scope.expand(node, frame, node.call.repetition), (expansion) => {
        const frames = expansion.elements.map((element) => childFrame(frame, node.child, element));
        return void frame.calls.set(node.call.name, { expansion, frames });
      });
    case "module": {
      const outputs = node.edges.map(({ to }) => to).filter((to) => to.kind === "output");
      return callValue(frame, node.call.name, outputs);
    }
    case "check":
      return testCheck(scope, node, frame);
    case "action":
      return andThen(scope.expand(node, frame, node.action.repetition), () => undefined);
    case "trigger":
    case "provider":
    case "import":
      return undefined;
  }
}

/** Works out one node in one frame, and keeps its value there. All that it refers to is ready. */
export function computeNode(scope: Scope, node: GraphNode, frame: ModuleFrame): Eventually<unknown> {
  const value = andThen(scope.phase.visit?.(node, frame), () => valueOfNode(scope, node, frame));
  return andThen(value, (found) => found && frame.values.set(node, found));
}
