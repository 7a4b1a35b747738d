import { type Failure, failure } from "../../base/diagnostic.ts";
import { didYouMean } from "../../base/suggestion.ts";
import { asItems, asKeyword, asList, asNative } from "../syntax/static.ts";
import type { CallExpression, Expression } from "../syntax/tree.ts";
import { ConversionError, convert, tryConvert } from "../values/convert.ts";
import { partAt } from "../values/path.ts";
import {
  boolType,
  collectionType,
  dynamicType,
  isCollection,
  numberType,
  objectType,
  stringType,
  type Type,
  tupleType,
  withoutOptional,
} from "../values/type.ts";
import { type Marks, objectValue, tupleValue, type Value, withMarks } from "../values/value.ts";
import { evaluate } from "./evaluate.ts";

export type TypeConstraint = {
  /** May have optional attributes. */
  readonly type: Type;
  /** The type of the values that come out of `conform`, apart from any `any`. */
  readonly valueType: Type;
  /** Absent if no attribute at any depth has a default. */
  readonly defaults: Defaults | undefined;
};

type Defaults = {
  readonly values: ReadonlyMap<string, Value>;
  /** The defaults inside each attribute, each position of a tuple, or every element of a collection. */
  readonly inner: ReadonlyMap<string | number | typeof EVERY, Defaults>;
};

const EVERY = Symbol("every element");

function constraint(
  type: Type,
  parts: Iterable<readonly [string | number | typeof EVERY, TypeConstraint]> = [],
  values: ReadonlyMap<string, Value> = new Map(),
): TypeConstraint {
  const inner = new Map([...parts].flatMap(([key, { defaults }]) => (defaults ? [[key, defaults] as const] : [])));
  return { type, valueType: withoutOptional(type), defaults: values.size + inner.size ? { values, inner } : undefined };
}

export const anyConstraint: TypeConstraint = constraint(dynamicType);

const KEYWORDS = new Map(Object.entries({ string: stringType, number: numberType, bool: boolType, any: dynamicType }));
const CONSTRUCTORS = ["list", "set", "map", "object", "tuple"];

const invalid = (detail: string, { range }: Expression): Failure =>
  failure("invalid-type-specification", detail, range);

/** Reads a type such as `list(object({ port = optional(number, 80) }))`. */
export function readConstraint(given: Expression): TypeConstraint {
  const expression = asNative(given);
  if (expression.kind === "call") return readConstructor(expression);
  const keyword = asKeyword(expression);
  if (keyword === undefined) {
    throw invalid("A type is a keyword such as string, or a call such as list(string), without quotes.", expression);
  }
  const type = KEYWORDS.get(keyword);
  if (type) return constraint(type);
  if (CONSTRUCTORS.includes(keyword)) throw invalid(`${keyword} needs an argument, as in list(string).`, expression);
  throw invalid(`There is no type "${keyword}".${didYouMean(keyword, KEYWORDS.keys())}`, expression);
}

function readConstructor(call: CallExpression): TypeConstraint {
  const { name, args } = call;
  if (name === "optional") throw invalid("Only an attribute of an object can be optional.", call);
  if (KEYWORDS.has(name)) throw invalid(`${name} takes no arguments.`, call);
  if (!CONSTRUCTORS.includes(name)) throw invalid(`There is no type "${name}".${didYouMean(name, CONSTRUCTORS)}`, call);
  const [argument] = args;
  if (!argument || args.length > 1) throw invalid(`${name} takes one argument.`, call);
  if (name === "list" || name === "set" || name === "map") {
    const element = readConstraint(argument);
    return constraint(collectionType(name, element.type), [[EVERY, element]]);
  }
  if (name === "object") return readObject(argument);
  const elements = asList(argument)?.map(readConstraint);
  if (!elements) throw invalid("tuple takes a list of types, as in tuple([string, number]).", argument);
  return constraint(tupleType(elements.map(({ type }) => type)), elements.entries());
}

function readObject(argument: Expression): TypeConstraint {
  const items = asItems(argument);
  if (!items) throw invalid("object takes names and types, as in object({ name = string }).", argument);
  const attributes = new Map<string, TypeConstraint>();
  const optional = new Set<string>();
  const defaults = new Map<string, Value>();
  for (const { key, value } of items) {
    const name = asKeyword(key);
    if (name === undefined) throw invalid("The name of an attribute is written plainly, without quotes.", key);
    if (attributes.has(name)) throw invalid(`The attribute "${name}" is given twice.`, key);
    const isOptional = value.kind === "call" && value.name === "optional";
    const [type, fallback, extra] = isOptional ? value.args : [value];
    if (!type || extra) throw invalid("optional takes a type, and may take a default after it.", value);
    const attribute = readConstraint(type);
    attributes.set(name, attribute);
    if (isOptional) optional.add(name);
    if (fallback) defaults.set(name, readDefault(fallback, attribute.type));
  }
  const types = Array.from(attributes, ([name, { type }]): [string, Type] => [name, type]);
  return constraint(objectType(types, optional), attributes, defaults);
}

function readDefault(expression: Expression, type: Type): Value {
  try {
    return convert(evaluate(expression, {}), type);
  } catch (caught) {
    if (!(caught instanceof ConversionError)) throw caught;
    const detail = `The default does not fit the attribute's type: ${caught.message}.`;
    throw failure("invalid-default-value-for-optional-attribute", detail, expression.range);
  }
}

type Conformed = { readonly from: Type; readonly marks: Marks; readonly result: Value };

const MIN_REMEMBERED_SIZE = 16;
/** By the parts of the given value. Every instance of a module may be given the same large one. */
const conformed = new WeakMap<TypeConstraint, WeakMap<object, Conformed>>();

/** Fills in the defaults of optional attributes, then converts. Throws `ConversionError`. */
export function conform(value: Value, constraint: TypeConstraint): Value {
  const afresh = (): Value => convert(filled(value, constraint.defaults), constraint.type);
  if (!("size" in value) || value.size < MIN_REMEMBERED_SIZE) return afresh();
  const known = conformed.get(constraint) ?? new WeakMap<object, Conformed>();
  conformed.set(constraint, known);
  const parts = value.kind === "sequence" ? value.items : value.entries;
  const last = known.get(parts);
  if (last?.from === value.type && last.marks === value.marks) return last.result;
  const result = afresh();
  known.set(parts, { from: value.type, marks: value.marks, result });
  return result;
}

/** Filled parts may no longer share a type, so a collection is rebuilt as a structure, and then restored if it can be. */
function filled(value: Value, defaults: Defaults | undefined): Value {
  if (!defaults) return value;
  const fill = (part: Value, key: string | number): Value =>
    filled(part, defaults.inner.get(EVERY) ?? defaults.inner.get(key));
  let structure: Value;
  if (value.kind === "sequence" && value.items.length > 0) structure = tupleValue(value.items.map(fill));
  else if (value.kind === "mapping") {
    const entries = new Map(value.entries);
    for (const [name, fallback] of defaults.values) {
      if ((entries.get(name)?.kind ?? "null") === "null") entries.set(name, fallback);
    }
    structure = objectValue(Array.from(entries, ([key, part]) => [key, fill(part, key)]));
  } else return value;
  const { type } = value;
  const restored = isCollection(type) && defaults.inner.has(EVERY) && collectionType(type.kind, dynamicType);
  return withMarks((restored && tryConvert(structure, restored)) || structure, value.marks);
}

/** The optional attribute whose default stands in for what `given` lacks along `keys`, such as `[*].size`. */
export function defaultedAttribute(
  { defaults }: TypeConstraint,
  given: Value | undefined,
  keys: readonly (string | number)[],
): string | undefined {
  let [name, level, value] = ["", defaults, given];
  for (const key of keys) {
    if (!level || !value || value.kind === "unknown" || value.kind === "null") return undefined;
    const element = level.inner.get(EVERY);
    name += element ? "[*]" : typeof key === "number" ? `[${key}]` : `.${key}`;
    value = partAt(value, key);
    if (level.values.has(String(key)) && (value?.kind ?? "null") === "null") return name;
    level = element ?? level.inner.get(key);
  }
  return undefined;
}
