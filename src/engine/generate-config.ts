import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/source.ts";
import type { AttributeSchema, BlockSchema, Nesting } from "../providers/schema.ts";
import { formatSource } from "../syntax/format.ts";
import { CodecError } from "../values/codec.ts";
import { JsonError, parseJson, writeJson } from "../values/json.ts";
import { impliedType, valueFromJson, valueToJson } from "../values/json-codec.ts";
import { partAt } from "../values/path.ts";
import { sortedByKey } from "../values/text.ts";
import { SENSITIVE, stringValue, type Value } from "../values/value.ts";
import { literalOf } from "./literal.ts";
import type { ImportedObject } from "./options.ts";

const quoted = (text: string): string => literalOf(stringValue(text));

/** A JSON document reads better as a call, if the call gives the very same text. */
function asJsonCall(text: string): string | undefined {
  if (!/^[[{]/.test(text)) return undefined;
  try {
    const json = parseJson(text);
    const value = valueFromJson(json, impliedType(json));
    return writeJson(valueToJson(value, value.type)) === text ? `jsonencode(${literalOf(value)})` : undefined;
  } catch (caught) {
    if (caught instanceof JsonError || caught instanceof CodecError) return undefined;
    throw caught;
  }
}

function nestedText(value: Value, nesting: Nesting, schema: BlockSchema): string {
  const object = (one: Value): string => (one.kind === "null" ? "null" : `{\n${bodyText(one, schema)}}`);
  if (value.kind === "sequence") return `[\n${value.items.map((item) => `${object(item)},\n`).join("")}]`;
  if (value.kind !== "mapping" || nesting !== "map") return object(value);
  return `{\n${Array.from(value.entries, ([key, item]) => `${quoted(key)} = ${object(item)}\n`).join("")}}`;
}

function attributeText(value: Value, { sensitive, nested, optional }: AttributeSchema): string {
  if (sensitive || (nested ? value.marks : value.deepMarks) & SENSITIVE) return "null # sensitive";
  if (nested) return nestedText(value, nested.nesting, nested.schema);
  if (value.kind !== "string") return literalOf(value);
  // The plugin SDK reads an argument that is not set as an empty string, which its validators often refuse.
  return value.value === "" && optional ? "null" : (asJsonCall(value.value) ?? literalOf(value));
}

function blocksText(type: string, value: Value, nesting: Nesting, schema: BlockSchema): string[] {
  const block = (header: string, one: Value): string =>
    `${header} {\n${(value.marks | one.marks) & SENSITIVE ? "# sensitive\n" : bodyText(one, schema)}}\n`;
  if (value.kind === "sequence") return value.items.map((item) => block(type, item));
  if (value.kind !== "mapping") return [];
  if (nesting !== "map") return [block(type, value)];
  return Array.from(value.entries, ([key, item]) => block(`${type} ${quoted(key)}`, item));
}

function bodyText(object: Value, schema: BlockSchema, isResource = false): string {
  const attributes = [...schema.attributes].flatMap(([name, attribute]) => {
    const { required, optional, computed, deprecated } = attribute;
    // The plugin SDK declares every resource's id as optional, though none may be set.
    const settable = required || (optional && !deprecated && !(isResource && name === "id" && computed));
    const value = partAt(object, name);
    const text = settable && value && attributeText(value, attribute);
    return text && !(computed && text === "null") ? `${name} = ${text}\n` : [];
  });
  const blocks = [...schema.blocks].flatMap(([type, { nesting, schema: inner }]) => {
    const value = partAt(object, type);
    return value && !inner.deprecated ? blocksText(type, value, nesting, inner) : [];
  });
  return [...attributes, ...blocks].join("");
}

/** The resource block for an imported object. It holds no sensitive value. */
export function generateResourceBlock({ address: { block }, provider, schema, value }: ImportedObject): string {
  const { source, alias } = provider;
  const implied = alias === undefined && block.type.split("_")[0] === source.type;
  const providerLine = implied ? "" : `provider = ${source.type}${alias ? `.${alias}` : ""}\n`;
  const body = providerLine + bodyText(value, schema.block, true);
  const text = `resource ${quoted(block.type)} ${quoted(block.name)} {\n${body}}`;
  return formatSource({ name: "generated.tf", text }).trimEnd();
}

const HEADER = "# __generated__ by plumb, from imported objects. Review these blocks before you commit them.\n";

/** `blocks` holds the text of each block by its address. */
export const generatedFile = (name: string, blocks: ReadonlyMap<string, string>): SourceFile => ({
  name,
  text: [HEADER, ...Array.from(sortedByKey(blocks).values(), (block) => `${block}\n`)].join("\n"),
});

/** Moves a problem in a generated block to that block's place in the file, which is where it can be put right. */
export function pointedAt(file: SourceFile, blocks: ReadonlyMap<string, string>, diagnostic: Diagnostic): Diagnostic {
  const { at } = diagnostic;
  if (!at) return diagnostic;
  for (const block of blocks.values()) {
    const from = at.file.text.indexOf(block);
    if (from < 0 || at.start < from || at.end > from + block.length) continue;
    const shift = file.text.indexOf(block) - from;
    return { ...diagnostic, at: { file, start: at.start + shift, end: at.end + shift } };
  }
  return diagnostic;
}
