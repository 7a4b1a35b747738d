import { Failure, failure } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { parseJsonTemplate } from "../syntax/parse.ts";
import type { Expression, Traversal } from "../syntax/tree.ts";
import { ConversionError, convert } from "../values/convert.ts";
import { MAX_DECIMAL_EXPONENT, parseNumber } from "../values/number.ts";
import type { Type } from "../values/type.ts";
import { boolValue, nullValue, numberValue, stringValue, tupleValue, type Value } from "../values/value.ts";
import { attributeOf, elementOf, evaluateSplat, followSteps } from "./access.ts";
import { evaluateCall } from "./call.ts";
import { evaluateConditional } from "./conditional.ts";
import { evaluateFor, evaluateObject } from "./constructors.ts";
import type { Context, Resolved } from "./context.ts";
import { explain } from "./explain.ts";
import { type Frame, fail, noteVolatile, type Problem, SPLAT_ITEM } from "./frame.ts";
import { checkExtent, LimitError } from "./limits.ts";
import { evaluateBinary, evaluateUnary } from "./operators.ts";
import { evaluateJoin, evaluateTemplate } from "./template.ts";

/** The value of an expression. Throws a `Failure` that holds its mistakes. */
export function evaluate(expression: Expression, context: Context): Value {
  const run = { problems: [], reach: Infinity, iterations: 0, memo: context.shared };
  const frame: Frame = { context, run, locals: undefined, level: 0, secret: false, templateDepth: 0 };
  const value = evaluateIn(expression, frame);
  if (run.problems.length > 0) throw new Failure(explain(run.problems));
  return value;
}

/** Evaluates a part whose problems may turn out not to matter, and hands them to the caller. */
export function attempt(expression: Expression, frame: Frame): { value: Value; problems: Problem[] } {
  const before = frame.run.problems.length;
  const value = evaluateIn(expression, frame);
  return { value, problems: frame.run.problems.splice(before) };
}

export function keep(frame: Frame, problems: readonly Problem[]): void {
  for (const problem of problems) frame.run.problems.push(problem);
}

/** A value as a type, or the reason why not, in words that are safe to show in this frame. */
export function converted(value: Value, type: Type, frame: Frame): Value | string {
  try {
    return convert(value, type);
  } catch (caught) {
    if (!(caught instanceof ConversionError)) throw caught;
    return frame.secret ? caught.reason : caught.message;
  }
}

export function evaluateIn(expression: Expression, frame: Frame): Value {
  switch (expression.kind) {
    case "null":
      return nullValue();
    case "bool":
      return boolValue(expression.value);
    case "string":
      return stringValue(expression.value);
    case "number":
      return numberLiteral(expression.text, expression);
    case "traversal": {
      const { value, steps } = resolveName(expression, frame);
      return followSteps(value, expression, steps, frame);
    }
    case "splat-item":
      return localValue(SPLAT_ITEM, frame) ?? nullValue();
    case "parentheses":
    case "interpolation":
      return evaluateIn(expression.inner, frame);
    case "json-string": {
      const { resolve, host, bindings } = frame.context;
      return resolve || host || bindings
        ? evaluateIn(parseJsonTemplate(expression), frame)
        : stringValue(expression.value);
    }
    default:
      return remembered(expression, frame);
  }
}

export function numberLiteral(text: string, { range }: Pick<Expression, "range">): Value {
  const number = parseNumber(text);
  if (number !== undefined) return numberValue(number);
  throw failure("Invalid number literal", `This number is beyond the limit of 1e±${MAX_DECIMAL_EXPONENT}.`, range);
}

/** A part that read nothing from the loops around it, nor from its instance, is evaluated once. */
function remembered(expression: Expression, frame: Frame): Value {
  const { run } = frame;
  if (frame.level > 0) run.memo ??= new Map();
  const known = run.memo?.get(expression);
  if (known) return known;
  const outerReach = run.reach;
  const problems = run.problems.length;
  run.reach = Infinity;
  try {
    const value = compute(expression, frame);
    checkExtent(value);
    if (run.reach > frame.level && run.problems.length === problems) run.memo?.set(expression, value);
    return value;
  } catch (caught) {
    throw caught instanceof LimitError ? failure("Limit exceeded", caught.message, expression.range) : caught;
  } finally {
    run.reach = Math.min(outerReach, run.reach);
  }
}

function compute(expression: Expression, frame: Frame): Value {
  switch (expression.kind) {
    case "template":
      return evaluateTemplate(expression.parts, frame);
    case "join":
      return evaluateJoin(expression.loop, frame);
    case "tuple":
      return tupleValue(expression.items.map((item) => evaluateIn(item, frame)));
    case "object":
      return evaluateObject(expression.items, frame);
    case "for":
      return evaluateFor(expression, frame);
    case "attribute": {
      const found = attributeOf(evaluateIn(expression.object, frame), expression.name, frame);
      return "summary" in found ? fail(frame, expression, { ...found, at: expression.nameRange }) : found;
    }
    case "index": {
      const found = elementOf(evaluateIn(expression.collection, frame), evaluateIn(expression.key, frame), frame);
      const at = { ...expression.range, start: expression.collection.range.end };
      return "summary" in found ? fail(frame, expression, { ...found, at }) : found;
    }
    case "splat":
      return evaluateSplat(expression, frame);
    case "unary":
      return evaluateUnary(expression, frame);
    case "binary":
      return evaluateBinary(expression, frame);
    case "conditional":
      return evaluateConditional(expression, frame);
    case "call":
      return evaluateCall(expression, frame);
    default:
      return evaluateIn(expression, frame);
  }
}

function localValue(name: string, { locals, run }: Frame): Value | undefined {
  for (let local = locals; local; local = local.outer) {
    if (local.name !== name) continue;
    run.reach = Math.min(run.reach, local.level);
    return local.value;
  }
  return undefined;
}

const PER_INSTANCE = new Set(["count", "each", "self"]);

/** A name that means nothing is thrown, not recorded: no `try` and no untaken branch excuses it. */
export function resolveName(traversal: Traversal, frame: Frame): Resolved {
  const { root, range } = traversal;
  const local = localValue(root, frame);
  if (local) return { value: local, steps: 0 };
  const { bindings, resolve } = frame.context;
  const bound: string[] = [];
  for (let binding = bindings; binding; binding = binding.outer) {
    if (binding.name === root) {
      noteVolatile(frame);
      return { value: binding.value, steps: 0 };
    }
    bound.push(binding.name);
  }
  if (PER_INSTANCE.has(root)) noteVolatile(frame);
  if (resolve) return resolve(traversal);
  if (bindings) throw failure("Unknown variable", `Nothing is named "${root}" here.${didYouMean(root, bound)}`, range);
  throw failure("Variables not allowed", "Only a constant can stand here. If this is meant as text, quote it.", range);
}
