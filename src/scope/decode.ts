import { failure, Problems } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import type { Context } from "../language/context.ts";
import { evaluate } from "../language/evaluate.ts";
import { emptyObject } from "../providers/rules/objects.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "../providers/schema.ts";
import type { Attribute, Body, Expression } from "../syntax/tree.ts";
import { ConversionError, convert, tryConvert } from "../values/convert.ts";
import { aType } from "../values/describe.ts";
import { partAt } from "../values/path.ts";
import { isMapping, isSequence, listType, stringType } from "../values/type.ts";
import {
  listValue,
  type Marks,
  mapValue,
  nullValue,
  numberValue,
  objectOfFields,
  objectValue,
  setValue,
  stringValue,
  tupleValue,
  unknownValue,
  type Value,
  withMarks,
} from "../values/value.ts";
import { layoutOf, type Written } from "./layout.ts";

/** `open`: it stands for any number of blocks, since its `for_each` is not known yet. */
type Decoded = {
  readonly value: Value;
  readonly label: string | undefined;
  readonly at: Range;
  readonly open: boolean;
};

function decodeAttribute({ name, expression }: Attribute, { constraint }: AttributeSchema, context: Context): Value {
  try {
    return convert(evaluate(expression, context), constraint);
  } catch (caught) {
    if (!(caught instanceof ConversionError)) throw caught;
    const detail = `Inappropriate value for attribute "${name}": ${caught.message}.`;
    throw failure("Incorrect attribute value type", detail, expression.range);
  }
}

function iterationsOf(collection: Value, { range }: Expression): (readonly [key: Value, value: Value])[] {
  const { type } = collection;
  if (collection.kind === "mapping") return Array.from(collection.entries, ([key, value]) => [stringValue(key), value]);
  if (collection.kind === "sequence") {
    return collection.items.map((item, index) => [type.kind === "set" ? item : numberValue(index), item]);
  }
  if (collection.kind === "unknown" && (type.kind === "dynamic" || isSequence(type) || isMapping(type))) {
    return [[unknownValue(), unknownValue()]];
  }
  const found = collection.kind === "null" ? "null" : aType(type);
  throw failure("Invalid dynamic for_each value", `for_each needs a collection, but this is ${found}.`, range);
}

function labelOf(expression: Expression, context: Context): string {
  const labels = tryConvert(evaluate(expression, context), listType(stringType));
  const label = labels?.kind === "sequence" && labels.items.length === 1 ? partAt(labels, 0) : undefined;
  if (label?.kind === "string" && !labels?.deepMarks) return label.value;
  const detail = "This block takes one label, which must be a known string that is not sensitive.";
  throw failure("Invalid dynamic block label", detail, expression.range);
}

function decodeWritten(
  { body, header: at, label, dynamic }: Written,
  schema: BlockSchema,
  context: Context,
  marks: Marks,
): Decoded[] {
  if (!dynamic) return [{ value: decodeBody(body, schema, context, marks), label, at, open: false }];
  const collection = evaluate(dynamic.forEach, context);
  const open = collection.kind === "unknown";
  return iterationsOf(collection, dynamic.forEach).map(([key, value]) => {
    const iterator = objectValue([
      ["key", withMarks(key, collection.marks)],
      ["value", withMarks(value, collection.marks)],
    ]);
    const inner = { ...context, bindings: { name: dynamic.iterator, value: iterator, outer: context.bindings } };
    const named = dynamic.labels && !open ? labelOf(dynamic.labels, inner) : undefined;
    const decoded = decodeBody(body, schema, inner, marks | collection.marks);
    return { value: open ? withMarks(decoded, collection.marks) : decoded, label: named, at, open };
  });
}

function checkCount(type: string, { nesting, minItems, maxItems }: NestedBlockSchema, all: Decoded[], at: Range): void {
  const holdsOne = nesting === "single" || nesting === "group";
  const most = holdsOne ? 1 : maxItems || Infinity;
  const extra = all[most];
  if (extra) {
    const summary = holdsOne ? `Duplicate ${type} block` : `Too many ${type} blocks`;
    throw failure(
      summary,
      `No more than ${most} "${type}" ${most === 1 ? "block is" : "blocks are"} allowed.`,
      extra.at,
    );
  }
  if (all.length >= minItems || nesting === "group") return;
  const summary = holdsOne ? `Missing ${type} block` : `Insufficient ${type} blocks`;
  throw failure(summary, `At least ${minItems} "${type}" ${minItems === 1 ? "block is" : "blocks are"} required.`, at);
}

function keyedBlocks(type: string, all: readonly Decoded[]): Map<string, Value> {
  const byLabel = new Map<string, Value>();
  for (const { label = "", value, at } of all) {
    if (byLabel.has(label)) throw failure(`Duplicate ${type} block`, `Another has the label "${label}".`, at);
    byLabel.set(label, value);
  }
  return byLabel;
}

function gather(type: string, nested: NestedBlockSchema, all: Decoded[], at: Range): Value {
  if (all.some(({ open }) => open)) {
    return withMarks(
      unknownValue(nested.type),
      all.reduce<Marks>((marks, { value }) => marks | value.marks, 0),
    );
  }
  checkCount(type, nested, all, at);
  const values = all.map(({ value }) => value);
  const varies = nested.type.kind === "dynamic";
  const element = values[0]?.type ?? nested.schema.type;
  switch (nested.nesting) {
    case "single":
      return values[0] ?? nullValue(nested.type);
    case "group":
      return values[0] ?? emptyObject(nested.schema);
    case "list":
      return varies ? tupleValue(values) : listValue(element, values);
    case "map":
      return varies ? objectValue(keyedBlocks(type, all)) : mapValue(element, keyedBlocks(type, all));
    case "set":
      if (values.every((value) => value.type === element)) return setValue(element, values);
      throw failure(`Inconsistent argument types in ${type} blocks`, "These blocks must agree in their types.", at);
  }
}

/**
 * The object that a body describes under a provider's schema, with its `dynamic` blocks expanded. Each argument
 * that is set gets `marks`, which are those of the collections that it is repeated over.
 */
export function decodeBody(body: Body, schema: BlockSchema, context: Context, marks: Marks = 0): Value {
  const layout = layoutOf(body, schema);
  const problems = new Problems();
  const fields = new Map<string, Value>();
  // Filled first, so that the fields are in key order whatever order they are decoded in.
  if (schema.type.kind === "object")
    schema.type.attributes.forEach((type, name) => void fields.set(name, nullValue(type)));
  layout.attributes.forEach((written, name) => {
    const attribute = schema.attributes.get(name);
    const value = attribute && problems.attempt(() => decodeAttribute(written, attribute, context));
    if (value) fields.set(name, withMarks(value, marks));
  });
  for (const [type, { nested, written }] of layout.blocks) {
    problems.attempt(() => {
      const all = written.flatMap((block) => decodeWritten(block, nested.schema, context, marks));
      // An attribute whose dynamic blocks come to none is unset, as if nothing had been written.
      if (all.length > 0 || schema.blocks.has(type)) fields.set(type, gather(type, nested, all, body.range));
    });
  }
  problems.throwIfFailed();
  return objectOfFields(fields);
}
