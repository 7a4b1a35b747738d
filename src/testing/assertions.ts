import { targetsFromOutside } from "../config/link.ts";
import type { Condition } from "../config/module.ts";
import { type Diagnostic, diagnosticsOf, error, Failure, failure, Problems } from "../diagnostics/diagnostic.ts";
import { textOf } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { Context, Resolved } from "../language/context.ts";
import { evaluate } from "../language/evaluate.ts";
import { describeValue } from "../language/explain.ts";
import { testConditions } from "../scope/conditions.ts";
import { all, type Scope } from "../scope/scope.ts";
import { traversalsOf } from "../syntax/references.ts";
import type { Expression, Traversal } from "../syntax/tree.ts";
import { aType } from "../values/describe.ts";
import type { Value } from "../values/value.ts";
import { nameIn } from "./files/references.ts";
import { type FileNames, outputsOfRun, type RunNames } from "./names.ts";

/** What a run has left to be looked at. */
export type Aftermath = {
  readonly scope: Scope;
  readonly outputs: ReadonlyMap<string, Value>;
  readonly file: FileNames;
  readonly names: RunNames;
};

/** `failed`: it is false. `error`: nobody can tell. */
export type Judgement = { readonly status: "pass" | "fail" | "error"; readonly problems: readonly Diagnostic[] };

/** Undefined for the names that the module itself resolves. */
function testName({ scope, outputs, file, names }: Aftermath, traversal: Traversal): Resolved | undefined {
  const { root, range } = traversal;
  if (root === "run") return outputsOfRun(file, traversal);
  if (root === "output") {
    const name = nameIn(traversal);
    const value = outputs.get(name);
    if (value) return { value, steps: 1 };
    const detail = `The module has no output "${name}".${didYouMean(name, outputs.keys())}`;
    throw failure("Reference to undeclared output value", detail, range);
  }
  if (root !== "var" || scope.root.tree.module.variables.has(nameIn(traversal))) return undefined;
  const value = names.variable(nameIn(traversal));
  return value && { value, steps: 1 };
}

async function prepare(aftermath: Aftermath, expression: Expression): Promise<void> {
  const { scope } = aftermath;
  const { root, graph } = scope.run.configuration;
  const traversals = traversalsOf(expression).filter((traversal) => !testName(aftermath, traversal));
  const needed = targetsFromOutside(root, graph, traversals);
  if (!(await scope.ensureEverywhere(needed))) {
    throw new Failure(scope.errors);
  }
}

/** The sides of a comparison, or else each name in the condition. */
function valuesIn(condition: Expression, context: Context): Diagnostic["values"] {
  const compares = condition.kind === "binary" && condition.operator !== "&&" && condition.operator !== "||";
  const parts = compares ? [condition.left, condition.right] : traversalsOf(condition);
  const values = parts.map((part) => new Problems().attempt(() => evaluate(part, context)));
  const [left, right] = values;
  // Equal-looking values of different types are the usual surprise, as with a list and a tuple.
  const mismatched = compares && left && right && left.type !== right.type && left.kind === right.kind;
  const statements = parts.flatMap((part, index) => {
    const value = values[index];
    if (!value || (!mismatched && traversalsOf(part).length === 0)) return [];
    const type = mismatched && !value.deepMarks ? ` (${aType(value.type)})` : "";
    return [[textOf(part.range).replace(/\s+/g, " "), describeValue(value) + type] as const];
  });
  return Array.from(new Map(statements), ([name, statement]) => ({ name, statement }));
}

const UNKNOWN =
  "The condition rests on a value that is known only after an apply. Use command = apply or, for a mock or an " +
  "override, set override_during = plan.";

async function judge(aftermath: Aftermath, assertion: Condition): Promise<Judgement> {
  const { scope } = aftermath;
  const { condition, message } = assertion;
  await all([condition, message].map((expression) => prepare(aftermath, expression)));
  return scope.evaluate({ frame: scope.root }, (inModule): Judgement => {
    const resolve = (traversal: Traversal): Resolved => {
      const found = testName(aftermath, traversal) ?? inModule.resolve?.(traversal);
      if (found) return found;
      throw new Error("a module's context resolves names");
    };
    const context = { ...inModule, resolve };
    const [{ status = "error", problems = [] } = {}] = testConditions([assertion], "Test assertion failed", context);
    if (status === "pass" || status === "error") return { status, problems };
    const found = status === "fail" ? problems : [error("Unknown condition value", UNKNOWN, condition.range)];
    const values = valuesIn(condition, context);
    return { status: status === "fail" ? "fail" : "error", problems: found.map((one) => ({ ...one, values })) };
  });
}

/** Every assertion is tested, so that one run reports all that fail. */
export async function testAssertions(aftermath: Aftermath, assertions: readonly Condition[]): Promise<Judgement> {
  const judgements: Judgement[] = [];
  for (const assertion of assertions) {
    const onError = (caught: unknown): Judgement => ({ status: "error", problems: diagnosticsOf(caught) });
    judgements.push(await judge(aftermath, assertion).catch(onError));
  }
  const worst = (["error", "fail"] as const).find((status) => judgements.some((one) => one.status === status));
  return { status: worst ?? "pass", problems: judgements.flatMap(({ problems }) => problems) };
}
