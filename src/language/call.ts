import { error, Failure, failure } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { Call, Expression } from "../syntax/tree.ts";
import { ConversionError } from "../values/convert.ts";
import { aType } from "../values/describe.ts";
import { ArithmeticError } from "../values/number.ts";
import { fingerprint } from "../values/set-order.ts";
import { isSequence } from "../values/type.ts";
import { unknownValue, type Value, withMarks } from "../values/value.ts";
import type { Host } from "./context.ts";
import { converted, evaluateIn } from "./evaluate.ts";
import { type Frame, fail, mayQuote, noteVolatile } from "./frame.ts";
import { builtinFunctions } from "./functions/builtins.ts";
import { ArgumentError, CallError, type Definition, type Environment } from "./functions/define.ts";
import { fromProvider } from "./functions/provider.ts";
import { checkTemplateArgument, renderTemplate, SPECIAL_FORMS } from "./special-forms.ts";

export function evaluateCall(call: Call, frame: Frame): Value {
  const { host } = frame.context;
  if (!host) throw failure("Function calls not allowed", "Only a constant can stand here.", call.range);
  const name = call.name.startsWith("core::") ? call.name.slice("core::".length) : call.name;
  const special = SPECIAL_FORMS.get(name);
  if (special) return special(call, frame);
  const definition = findFunction(name, host, frame);
  if (!definition) return unknownFunction(call, name, frame);
  if (name === "templatestring" && !checkTemplateArgument(call, frame)) return unknownValue();

  const problems = frame.run.problems.length;
  const given = argumentsOf(call, frame);
  if (!Array.isArray(given)) return given;
  const args = fitArguments(call, definition, given, frame);
  if (frame.run.problems.length > problems) return unknownValue();
  try {
    return definition.call(args, environment(host, frame, name, args));
  } catch (caught) {
    return refused(call, definition, args, caught, frame);
  }
}

function findFunction(name: string, host: Host, frame: Frame): Definition | undefined {
  const provided = name.startsWith("provider::") ? host.providerFunction(name) : undefined;
  if (!provided) return builtinFunctions().get(name);
  noteVolatile(frame);
  return fromProvider(provided);
}

function unknownFunction(call: Call, name: string, frame: Frame): Value {
  const at = call.nameRange;
  if (name.includes("::")) {
    const detail = `There is no function "${name}". A provider's functions need that provider in required_providers.`;
    return fail(frame, call, { summary: "Unknown provider function", detail, at });
  }
  const advice = didYouMean(name, [...builtinFunctions().keys(), ...SPECIAL_FORMS.keys()]);
  return fail(frame, call, {
    summary: "Call to unknown function",
    detail: `There is no function "${name}".${advice}`,
    at,
  });
}

const environment = (host: Host, frame: Frame, name: string, args: readonly Value[]): Environment => ({
  host,
  impure(compute) {
    noteVolatile(frame);
    return host.impure(compute, JSON.stringify([name, ...args.map(fingerprint)]));
  },
  render: (template, variables) => renderTemplate(template, variables, frame),
});

/** The values of the arguments, with `...` expanded; or an unknown, if not even their number is known. */
export function argumentsOf(call: Call, frame: Frame): Value[] | Value {
  const values = call.args.map((argument) => evaluateIn(argument, frame));
  const last = call.expandsLast ? values.pop() : undefined;
  if (!last) return values;
  if (last.kind === "sequence") return [...values, ...last.items.map((item) => withMarks(item, last.marks))];
  if (last.kind === "unknown" && (isSequence(last.type) || last.type.kind === "dynamic")) return unknownValue();
  const detail = `"..." expands a list, a set or a tuple, but this is ${last.kind === "null" ? "null" : aType(last.type)}.`;
  return fail(frame, argumentAt(call, values.length), { summary: "Invalid expanding argument value", detail });
}

const argumentAt = (call: Call, index: number): Expression => call.args[index] ?? call.args.at(-1) ?? call;

export function invalidArgument(call: Call, index: number, name: string, why: string, frame: Frame): Value {
  const detail = `Invalid value for the "${name}" parameter of ${call.name}(): ${why.replace(/\.$/, "")}.`;
  return fail(frame, argumentAt(call, index), { summary: "Invalid function argument", detail });
}

export function wrongCount(call: Call, names: readonly string[], given: number, frame: Frame): Value {
  const signature = `${call.name}(${names.join(", ")})`;
  const missing = names[given];
  return missing === undefined
    ? fail(frame, argumentAt(call, names.length), {
        summary: "Too many function arguments",
        detail: `${signature} has no place for this argument.`,
      })
    : fail(frame, call, { summary: "Not enough function arguments", detail: `${signature} lacks "${missing}".` });
}

function fitArguments(call: Call, { parameters, variadic }: Definition, given: Value[], frame: Frame): Value[] {
  if (given.length < parameters.length || (given.length > parameters.length && !variadic)) {
    const names = parameters.map(({ name }) => name);
    return [wrongCount(call, names, given.length, frame)];
  }
  return given.map((value, index) => {
    const parameter = parameters[index] ?? variadic;
    if (!parameter) return value;
    const fitted =
      value.kind === "null" && !parameter.allowsNull ? "it is null" : converted(value, parameter.type, frame);
    return typeof fitted === "string" ? invalidArgument(call, index, parameter.name, fitted, frame) : fitted;
  });
}

function refused(call: Call, definition: Definition, args: readonly Value[], caught: unknown, frame: Frame): Value {
  const quotable = args.every((argument) => mayQuote(frame, argument));
  if (caught instanceof Failure && !quotable) {
    // It comes from inside a template, whose text may be the secret.
    const detail = `${call.name}() failed, and its reason is withheld because it could quote a secret.`;
    throw new Failure(caught.diagnostics.map(({ summary }) => error(summary, detail, call.range)));
  }
  let why: string;
  if (caught instanceof CallError) why = (quotable && caught.specifics) || caught.message;
  else if (caught instanceof ConversionError) why = quotable ? caught.message : caught.reason;
  else if (caught instanceof ArithmeticError) why = caught.message;
  else throw caught;
  if (caught instanceof ArgumentError) {
    const index = definition.parameters.findIndex(({ name }) => name === caught.parameter);
    return invalidArgument(call, index < 0 ? definition.parameters.length : index, caught.parameter, why, frame);
  }
  const detail = `${call.name}() failed: ${why.replace(/\.$/, "")}.`;
  return fail(frame, call, { summary: "Error in function call", detail });
}
