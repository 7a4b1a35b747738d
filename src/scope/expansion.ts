import type { Key } from "../addresses/address.ts";
import type { Repetition } from "../config/module.ts";
import { type Failure, failure } from "../diagnostics/diagnostic.ts";
import { tryConvert } from "../values/convert.ts";
import { aType } from "../values/describe.ts";
import { isWhole, signOf, toDouble } from "../values/number.ts";
import { boolType, isMapping, numberType, stringType } from "../values/type.ts";
import {
  EPHEMERAL,
  nullValue,
  numberValue,
  objectValue,
  SENSITIVE,
  SKIPPED,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
} from "../values/value.ts";

export const MAX_INSTANCES_PER_BLOCK = 100_000;

/** One instance of a block. `name` is `count.index` or `each.key`, and `value` is `each.value`. */
export type Element = { readonly key: Key; readonly name: Value; readonly value: Value };

/** The instances of a block. Where they are not `known`, `elements` is empty or holds a stand-in. */
export type Expansion = {
  readonly kind: Repetition["kind"] | "single";
  readonly known: boolean;
  readonly elements: readonly Element[];
};

export const elementAt = (key: Key, value: Value = unknownValue()): Element => ({
  key,
  name: key === null ? nullValue() : typeof key === "number" ? numberValue(key) : stringValue(key),
  value,
});

export const SINGLE: Expansion = { kind: "single", known: true, elements: [elementAt(null)] };

/** Stands for every instance at once, so that a block is validated even if it has none. */
export const standIn = (kind: Repetition["kind"]): Expansion => ({
  kind,
  known: false,
  elements: [{ key: null, name: unknownValue(kind === "count" ? numberType : stringType), value: unknownValue() }],
});

const invalid = ({ kind, expression }: Repetition, detail: string, what: string = kind): Failure =>
  failure(`Invalid ${what} argument`, detail, expression.range);

export const notKnownYet = (repetition: Repetition, value: Value): Failure =>
  invalid(
    repetition,
    value.deepMarks & SKIPPED
      ? `${repetition.kind} depends on an object that does not exist and that this partial plan leaves out. Select it too.`
      : `${repetition.kind} depends on values that are known only after apply, so the instances cannot be planned. ` +
          "Derive them from the configuration alone, or first apply what they depend on with -target.",
  );

function requireFew(repetition: Repetition, count: number): void {
  if (count <= MAX_INSTANCES_PER_BLOCK) return;
  const detail = `This ${repetition.kind} is over the limit of ${MAX_INSTANCES_PER_BLOCK} instances for one block.`;
  throw failure("Too many instances", detail, repetition.expression.range);
}

function counted(repetition: Repetition, given: Value): Element[] | undefined {
  const count = tryConvert(given, numberType);
  if (!count)
    throw failure(
      "Incorrect value type",
      `count must be a number, but this is ${aType(given.type)}.`,
      repetition.expression.range,
    );
  if (count.kind === "unknown") return undefined;
  if (count.kind !== "number" || !isWhole(count.value) || signOf(count.value) < 0) {
    throw invalid(repetition, "count must be a whole number, zero or more.");
  }
  requireFew(repetition, toDouble(count.value));
  return Array.from({ length: toDouble(count.value) }, (_, index) => elementAt(index));
}

function enabled(repetition: Repetition, given: Value): readonly Element[] | undefined {
  const flag = tryConvert(given, boolType);
  if (flag?.kind === "unknown") return undefined;
  if (flag?.kind !== "bool") throw invalid(repetition, "enabled must be true or false.");
  return flag.value ? SINGLE.elements : [];
}

function keyed(repetition: Repetition, given: Value, takesLists: boolean): Element[] | undefined {
  const { type } = given;
  const isList = type.kind === "list" || type.kind === "tuple";
  if (type.kind !== "dynamic" && type.kind !== "set" && !isMapping(type) && !(isList && takesLists)) {
    const advice = isList ? " Convert it with toset()." : "";
    throw invalid(repetition, `for_each must be a map or a set of strings, but this is ${aType(type)}.${advice}`);
  }
  if (given.kind === "mapping") {
    requireFew(repetition, given.entries.size);
    return Array.from(given.entries, ([key, value]) => elementAt(key, value));
  }
  if (given.kind !== "sequence") return undefined;
  requireFew(repetition, given.items.length);
  if (isList) return given.items.map((value, index) => elementAt(index, value));
  if (!given.whollyKnown) return undefined;
  return given.items.map((item, index) => {
    if (item.kind === "string") return elementAt(item.value, item);
    if (takesLists) return { key: index, name: item, value: item };
    const found = item.kind === "null" ? "null" : aType(item.type);
    throw invalid(repetition, `A set for for_each can hold only strings, but this one holds ${found}.`, "for_each set");
  });
}

/** The instances that a value asks for. Only an import block `takesLists`. */
export function expansionOf(repetition: Repetition, given: Value, { takesLists = false } = {}): Expansion {
  const { kind } = repetition;
  // A count may be sensitive, as in Terraform: the number of instances is plain to see anyway.
  if (given.marks & (kind === "count" ? EPHEMERAL : EPHEMERAL | SENSITIVE)) {
    const what = given.marks & EPHEMERAL ? "an ephemeral" : "a sensitive";
    throw invalid(repetition, `${kind} cannot be ${what} value, because instance keys are shown and stored.`);
  }
  if (given.kind === "null") throw invalid(repetition, `${kind} cannot be null.`);
  const elements =
    kind === "for_each"
      ? keyed(repetition, given, takesLists)
      : (kind === "count" ? counted : enabled)(repetition, given);
  return { kind, known: elements !== undefined, elements: elements ?? [] };
}

/** What the name of a block stands for, given a value for each of its elements. */
export function aggregate({ kind, known, elements }: Expansion, values: readonly Value[]): Value {
  if (!known) return unknownValue();
  if (kind === "count") return tupleValue(values);
  if (kind === "for_each") return objectValue(values.map((value, index) => [String(elements[index]?.key), value]));
  return values[0] ?? nullValue();
}
