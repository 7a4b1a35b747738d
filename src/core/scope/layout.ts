import { error, failure, Problems, present } from "../../base/diagnostic.ts";
import { append, getOrCreate } from "../../base/maps.ts";
import type { Range } from "../../base/source.ts";
import { didYouMean } from "../../base/suggestion.ts";
import { effectiveType, readBody, readPartOfBody } from "../../language/syntax/body.ts";
import { asKeyword } from "../../language/syntax/static.ts";
import type { Attribute, Body, Expression, SyntaxBlock } from "../../language/syntax/tree.ts";
import { type Path, stepKey } from "../../language/values/path.ts";
import { attributeSchema, blockSchema, nestedBlock } from "../../providers/define-schema.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "../../providers/schema.ts";

/** A nested block as it is written: by itself, or as the content of a `dynamic` block. */
export type WrittenBlock = {
  readonly body: Body;
  readonly header: Range;
  readonly label: string | undefined;
  readonly dynamic?: {
    readonly forEach: Expression;
    readonly iterator: string;
    readonly labels: Expression | undefined;
  };
};

/** A body, sorted by a schema. It does not depend on any value, so the instances of a block share it. */
export type BodyLayout = {
  readonly attributes: ReadonlyMap<string, Attribute>;
  /** Every type of block that the schema has, and the attributes that are written here as blocks. */
  readonly blocks: ReadonlyMap<
    string,
    { readonly nested: NestedBlockSchema; readonly written: readonly WrittenBlock[] }
  >;
};

const blockForms = new WeakMap<AttributeSchema, NestedBlockSchema>();

/** The older SDK lets a list or set of objects be written as blocks, in which every argument is optional. */
export function asBlocks(attribute: AttributeSchema | undefined): NestedBlockSchema | undefined {
  if (!attribute || attribute.nested) return undefined;
  const { type } = attribute;
  if ((type.kind !== "list" && type.kind !== "set") || type.element.kind !== "object") return undefined;
  const { kind: nesting, element } = type;
  return getOrCreate(blockForms, attribute, () => {
    const attributes = new Map(
      Array.from(element.attributes, ([name, part]) => [name, attributeSchema({ type: part, optional: true })]),
    );
    return nestedBlock({ nesting, schema: blockSchema({ attributes }) });
  });
}

const DYNAMIC = new Map([["dynamic", ["type"]]]);

function typesWrittenAsBlocks(body: Body): string[] {
  if (body.kind === "merged") return [body.base, body.override].flatMap(typesWrittenAsBlocks);
  return (body.kind === "native" ? body : readPartOfBody(body, { blocks: DYNAMIC })).blocks.map(effectiveType);
}

function readDynamic(block: SyntaxBlock, { nesting }: NestedBlockSchema): WrittenBlock {
  const required = nesting === "map" ? ["for_each", "labels"] : ["for_each"];
  const { attributes, blocks } = readBody(block.body, {
    required,
    attributes: ["iterator"],
    blocks: new Map([["content", []]]),
  });
  const [content, extra] = blocks;
  if (!content || extra) {
    const problem = extra ? "extraneous-dynamic-content-block" : "missing-dynamic-content-block";
    throw failure(problem, "A dynamic block needs exactly one content block.", (extra ?? block).header);
  }
  const named = attributes.get("iterator")?.expression;
  const iterator = named ? asKeyword(named) : effectiveType(block);
  if (iterator === undefined) {
    throw failure("invalid-dynamic-iterator-name", "The iterator must be a single name, without quotes.", named?.range);
  }
  const forEach = present(attributes.get("for_each"), "for_each").expression;
  const dynamic = { forEach, iterator, labels: attributes.get("labels")?.expression };
  return { body: content.body, header: block.header, label: undefined, dynamic };
}

function readLayout(body: Body, schema: BlockSchema): BodyLayout {
  const nestedByType = new Map(schema.blocks);
  for (const type of typesWrittenAsBlocks(body)) {
    const nested = asBlocks(schema.attributes.get(type));
    if (nested) nestedByType.set(type, nested);
  }
  const names = [...schema.attributes.keys()].filter((name) => !nestedByType.has(name));
  const labelled = Array.from(nestedByType, ([type, { nesting }]) => [type, nesting === "map" ? ["key"] : []] as const);
  const content = readBody(body, {
    attributes: names,
    required: names.filter((name) => schema.attributes.get(name)?.required),
    blocks: new Map<string, readonly string[]>([...(schema.attributes.has("dynamic") ? [] : DYNAMIC), ...labelled]),
  });

  const problems = new Problems();
  const writtenByType = new Map<string, WrittenBlock[]>();
  for (const block of content.blocks) {
    const type = effectiveType(block);
    const nested = nestedByType.get(type);
    if (!nested) {
      const detail = `There is no block of type "${type}" here.${didYouMean(type, nestedByType.keys())}`;
      problems.add(error("unsupported-block-type", detail, block.header));
    } else if (block.type === "dynamic")
      problems.attempt(() => append(writtenByType, type, readDynamic(block, nested)));
    else append(writtenByType, type, { body: block.body, header: block.header, label: block.labels[0] });
  }
  problems.throwIfFailed();
  const blocks = new Map(
    Array.from(nestedByType, ([type, nested]) => [type, { nested, written: writtenByType.get(type) ?? [] }]),
  );
  return { attributes: content.attributes, blocks };
}

const layouts = new WeakMap<Body, Map<BlockSchema, BodyLayout>>();

export const layoutOf = (body: Body, schema: BlockSchema): BodyLayout =>
  getOrCreate(
    getOrCreate(layouts, body, () => new Map()),
    schema,
    () => readLayout(body, schema),
  );

/** Where the part at a path is written, as nearly as the source can tell. */
export function rangeAt(body: Body, schema: BlockSchema, [step, ...rest]: Path): Range | undefined {
  const layout = step && new Problems().attempt(() => layoutOf(body, schema));
  if (!layout) return undefined;
  const name = String(stepKey(step));
  const blocks = layout.blocks.get(name);
  if (!blocks) return layout.attributes.get(name)?.expression.range;
  const { nested, written } = blocks;
  const key = rest[0] && "key" in rest[0] ? rest[0].key : undefined;
  const isPlainList = nested.nesting === "list" && !written.some(({ dynamic }) => dynamic);
  const block =
    written.length === 1
      ? written[0]
      : written.find(({ label }, index) => key === (isPlainList ? index : (label ?? null)));
  return (
    (block && rangeAt(block.body, nested.schema, rest.slice(key === undefined ? 0 : 1))) ??
    (block ?? written[0])?.header
  );
}
