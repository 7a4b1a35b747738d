import {
  ancestorAt,
  childInstance,
  type Key,
  type ModuleInstance,
  modulePathId,
  resourceId,
  within,
} from "../addresses/address.ts";
import { referenceOf } from "../config/references.ts";
import { Problems } from "../diagnostics/diagnostic.ts";
import { groupBy } from "../graph/maps.ts";
import type { Host, Resolved } from "../language/context.ts";
import { evaluate } from "../language/evaluate.ts";
import { conform, readConstraint } from "../language/type-constraint.ts";
import { callsOf, traversalsOf } from "../syntax/references.ts";
import type { Expression, SyntaxBlock, Traversal } from "../syntax/tree.ts";
import { ConversionError } from "../values/convert.ts";
import {
  numberValue,
  objectValue,
  SENSITIVE,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
  withMarks,
} from "../values/value.ts";
import { argumentOf, constantOf, isRepeated, type Outline } from "./outline.ts";
import type { Subject } from "./subject.ts";

/** What `each` and `count` stand for. */
export type Each = { readonly key: Value; readonly value: Value };

/** Evaluates configuration again from what a plan records. Whatever the plan does not tell is unknown. */
export type Replay = {
  value(expression: Expression, module: ModuleInstance, each?: Each): Value;
  variable(name: string, module: ModuleInstance): Value | undefined;
  /** Whether the expression calls a function, itself or through locals and module inputs. */
  calls(name: string, expression: Expression, module: ModuleInstance): boolean;
};

const keyValue = (key: Key): Value =>
  key === null ? unknownValue() : typeof key === "number" ? numberValue(key) : stringValue(key);

const markedAsDeclared = (value: Value, { body }: SyntaxBlock): Value =>
  constantOf(argumentOf(body, "sensitive")) === "true" ? withMarks(value, SENSITIVE) : value;

/** All instances of each resource, as an expression sees them. */
function resourceValues({ prior, changes }: Subject): ReadonlyMap<string, Value> {
  const planned = changes.map(({ address, deposed, after }) => ({ address, deposed, value: after }));
  const latest = new Map([...prior, ...planned].filter(({ deposed }) => !deposed).map((one) => [one.address.id, one]));
  const staying = [...latest.values()].filter(({ value }) => value.kind !== "null");
  const groups = groupBy(staying, ({ address }) => resourceId(address.block, address.module));
  return new Map(
    Array.from(groups, ([id, group]) => {
      const [first] = group;
      if (!first || first.address.key === null) return [id, first?.value ?? unknownValue()];
      if (typeof first.address.key === "string") {
        return [id, objectValue(group.map(({ address, value }) => [String(address.key), value]))];
      }
      const ordered = group.toSorted((a, b) => Number(a.address.key) - Number(b.address.key));
      return [id, tupleValue(ordered.map(({ value }) => value))];
    }),
  );
}

/** Plan JSON has no types, and `for_each` must tell a set from a list. */
function typed(value: Value, { body }: SyntaxBlock): Value {
  const type = argumentOf(body, "type");
  try {
    return (type && new Problems().attempt(() => conform(value, readConstraint(type)))) ?? value;
  } catch (caught) {
    if (caught instanceof ConversionError) return value;
    throw caught;
  }
}

export function replayOf(outline: Outline, subject: Subject, host: Host): Replay {
  const moduleOf = ({ path }: ModuleInstance) => outline.modules.get(modulePathId(path));
  const memo = new Map<string, Value>();
  let resources: ReadonlyMap<string, Value> | undefined;

  function inputOf(name: string, module: ModuleInstance) {
    const parent = ancestorAt(module, module.path.length - 1);
    const call = module.path.length > 0 ? moduleOf(parent)?.calls.get(module.path.at(-1) ?? "") : undefined;
    const expression = call && argumentOf(call.body, name);
    return expression && { expression, parent };
  }

  function variable(name: string, module: ModuleInstance): Value | undefined {
    const block = moduleOf(module)?.variables.get(name);
    if (!block) return undefined;
    const input = inputOf(name, module);
    const fallback = argumentOf(block.body, "default");
    const each = { key: keyValue(module.keys.at(-1) ?? null), value: unknownValue() };
    const recorded = module.path.length === 0 ? subject.variables.get(name) : undefined;
    const given =
      recorded ?? (input ? value(input.expression, input.parent, each) : fallback && value(fallback, module));
    return markedAsDeclared(typed(given ?? unknownValue(), block), block);
  }

  function outputs(name: string, module: ModuleInstance): Value | undefined {
    const call = moduleOf(module)?.calls.get(name);
    const child = childInstance(module, name, null);
    const declared = moduleOf(child)?.outputs;
    if (!call || !declared || isRepeated(call)) return undefined;
    return objectValue(
      Array.from(declared, ([output, block]) => {
        const expression = argumentOf(block.body, "value");
        return [output, markedAsDeclared(expression ? value(expression, child) : unknownValue(), block)];
      }),
    );
  }

  function once(id: string, compute: () => Value | undefined): Value {
    if (!memo.has(id)) {
      // A name that is reached again while it is being computed is unknown.
      memo.set(id, unknownValue());
      memo.set(id, compute() ?? unknownValue());
    }
    return memo.get(id) ?? unknownValue();
  }

  function resolve(traversal: Traversal, module: ModuleInstance, each: Each | undefined): Resolved {
    const reference = referenceOf(traversal);
    const found = (result: Value | undefined): Resolved => ({
      value: result ?? unknownValue(),
      steps: reference.steps,
    });
    if (reference.kind === "self" || reference.kind === "terraform") return found(undefined);
    const { kind, name } = reference;
    const id = within(module.id, `${kind}.${name}`);
    if (kind === "each" || kind === "count") return found(name === "value" ? each?.value : each?.key);
    if (kind === "path") return found(stringValue((name === "module" && moduleOf(module)?.directory) || "."));
    if (kind === "var") return found(once(id, () => variable(name, module)));
    if (kind === "module") return found(once(id, () => outputs(name, module)));
    if (kind === "local") {
      const local = moduleOf(module)?.locals.get(name);
      return found(local && once(id, () => value(local.expression, module)));
    }
    resources ??= resourceValues(subject);
    return found(resources.get(within(module.id, name)));
  }

  function value(expression: Expression, module: ModuleInstance, each?: Each): Value {
    const context = { host, resolve: (traversal: Traversal) => resolve(traversal, module, each) };
    return new Problems().attempt(() => evaluate(expression, context)) ?? unknownValue();
  }

  function calls(name: string, expression: Expression, module: ModuleInstance, seen = new Set<Expression>()): boolean {
    if (seen.has(expression)) return false;
    seen.add(expression);
    if (callsOf(expression).some((call) => call.name === name)) return true;
    return traversalsOf(expression).some(({ root, steps: [step] }) => {
      const named = step?.kind === "attribute" ? step.name : "";
      const local = root === "local" ? moduleOf(module)?.locals.get(named) : undefined;
      const input = root === "var" ? inputOf(named, module) : undefined;
      if (local) return calls(name, local.expression, module, seen);
      return input !== undefined && calls(name, input.expression, input.parent, seen);
    });
  }

  return { value, variable, calls };
}
