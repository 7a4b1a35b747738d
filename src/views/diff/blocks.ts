import { withMarks } from "../../language/values/value.ts";
import type { AttributeSchema, BlockSchema, NestedBlockSchema } from "../../providers/schema.ts";
import { matchByPosition } from "./match.ts";
import { asDeleted, entryPair, exists, forces, itemPair, itemsOf, keysOf, ownEdit, type ValuePair } from "./pair.ts";
import { type BlockEntry, type Diff, editOfWhole } from "./tree.ts";
import { diffAttribute, diffEntries, diffHidden, diffItems, diffValue, matchSet } from "./values.ts";

const positions = (pair: ValuePair) => matchByPosition(itemsOf(pair.before), itemsOf(pair.after));

function diffNestedObject(pair: ValuePair, schema: BlockSchema): Diff {
  const diffVisible = (object: ValuePair): Diff =>
    diffEntries(
      "object",
      object,
      (entry, name) => {
        const attribute = schema.attributes.get(name);
        return attribute && diffDeclared(entry, attribute);
      },
      true,
    );
  return diffHidden(pair, diffVisible) ?? diffVisible(pair);
}

function diffBySchema(pair: ValuePair, { type, nested }: AttributeSchema): Diff {
  if (!nested) return diffValue(pair, type);
  const object = (element: ValuePair): Diff => diffNestedObject(element, nested.schema);
  if (nested.nesting === "single" || nested.nesting === "group") return object(pair);
  const diffVisible = (whole: ValuePair): Diff => {
    if (nested.nesting === "map") return diffEntries("map", whole, object, true);
    if (nested.nesting === "set") return diffItems("set", whole, matchSet(whole), object, true);
    return diffItems("list", whole, positions(whole), object, true);
  };
  return diffHidden(pair, diffVisible) ?? diffVisible(pair);
}

const diffDeclared = (pair: ValuePair, attribute: AttributeSchema): Diff | undefined =>
  diffAttribute(pair, attribute.type, (set) => diffBySchema(set, attribute));

function diffBlocksOfType(pair: ValuePair, nested: NestedBlockSchema): BlockEntry[] {
  const { nesting, schema } = nested;
  if (!exists(pair.before) && !exists(pair.after)) return [];
  if (pair.after?.kind === "unknown") {
    const old = diffBlocksOfType(asDeleted(pair), nested);
    const edit = exists(pair.before) ? "update" : "create";
    return [{ diff: { kind: "unknown", edit, forces: forces(pair), before: undefined } }, ...old];
  }
  if (nesting === "single" || nesting === "group") return [{ diff: diffBlock(pair, schema) }];
  const marks = { before: pair.before?.marks ?? 0, after: pair.after?.marks ?? 0 };
  const block = ({ before, after, ...rest }: ValuePair): Diff => {
    const diff = diffBlock(
      {
        ...rest,
        before: before && withMarks(before, marks.before),
        after: after && withMarks(after, marks.after),
      },
      schema,
    );
    return forces(pair) ? { ...diff, forces: true } : diff;
  };
  if (nesting === "map") return keysOf(pair).map((label) => ({ label, diff: block(entryPair(pair, label)) }));
  const whole = { ...pair, relevant: undefined };
  return (nesting === "set" ? matchSet(pair) : positions(pair)).map((match) => ({
    diff: block(itemPair(whole, match)),
  }));
}

/** The diff of a resource's object, or of one block inside it. */
export function diffBlock(pair: ValuePair, schema: BlockSchema): Diff {
  const diffVisible = (block: ValuePair): Diff => {
    const own = ownEdit(block);
    const attributes = new Map<string, Diff>();
    schema.attributes.forEach((attribute, name) => {
      const entry = entryPair(block, name);
      const diff: Diff | undefined = attribute.writeOnly
        ? { kind: "write-only", edit: own, forces: forces(entry) }
        : diffDeclared(entry, attribute);
      if (diff) attributes.set(name, diff);
    });
    const blocks = new Map<string, readonly BlockEntry[]>();
    const parts = [...attributes.values()];
    schema.blocks.forEach((nested, name) => {
      const entries = diffBlocksOfType(entryPair(block, name), nested);
      blocks.set(name, entries);
      for (const { diff } of entries) parts.push(diff);
    });
    return { kind: "block", attributes, blocks, edit: editOfWhole(own, parts), forces: forces(block) };
  };
  return diffHidden(pair, diffVisible) ?? diffVisible(pair);
}
