// Compares two values of one type, and gives the `Diff` that print.ts draws. blocks.ts does the same for a schema.
// `{ a = 1, b = 2 }` against `{ a = 1, b = (unknown) }` is an object that is updated, with a literal that is unchanged
// and an unknown that holds the old 2. Each odd case below is there because Terraform draws it that way.
import { decodeEmbeddedJson } from "../../core/plan/embedded-json.ts";
import { formatNumber } from "../../language/values/number.ts";
import { quoteText } from "../../language/values/text.ts";
import { dynamicType, isPrimitive, type Type } from "../../language/values/type.ts";
import { COPIED, nullValue, SENSITIVE, type Value } from "../../language/values/value.ts";
import { comparisonKey, matchByContent, matchByPosition, matchInOrder } from "./match.ts";
import {
  asCreated,
  asDeleted,
  entryPair,
  exists,
  forces,
  type IndexPair,
  isSensitive,
  itemPair,
  itemsOf,
  keysOf,
  ownEdit,
  type ValuePair,
  withSides,
} from "./pair.ts";
import { type Diff, type DiffEdit, editOfWhole, type HeredocLine } from "./tree.ts";

function editOf({ before, after }: ValuePair): DiffEdit {
  if (!before || !after) return before ? "delete" : after ? "create" : "none";
  return after.whollyKnown && comparisonKey(before, false) === comparisonKey(after, false) ? "none" : "update";
}

/** Terraform draws an empty string as null wherever it knows the type, since the plugin SDK cannot tell them apart. */
const emptyAsNull = (side: Value | undefined): Value | undefined =>
  side?.kind === "string" && side.value === "" ? nullValue(side.type) : side;

const hasContent = (side: Value | undefined): boolean => exists(side) && side.kind !== "unknown";

/** The diff of a value that is sensitive or unknown, and so shows no content. Undefined for any other value. */
export function diffHidden(pair: ValuePair, diffVisible: (pair: ValuePair) => Diff): Diff | undefined {
  const { before, after } = pair;
  const marks = (before?.marks ?? 0) | (after?.marks ?? 0);
  // A copied secret that is null or unknown on both sides reveals nothing, so it is drawn as Terraform draws it.
  if (marks & SENSITIVE || (marks & COPIED && (hasContent(before) || hasContent(after)))) {
    const edit = editOf(pair);
    const changesSensitivity = isSensitive(before) !== isSensitive(after) && (edit === "none" || edit === "update");
    const sensitivityChange = changesSensitivity
      ? { toSensitive: isSensitive(after), sameValue: edit === "none" }
      : undefined;
    return { kind: "sensitive", edit: changesSensitivity ? "update" : edit, forces: forces(pair), sensitivityChange };
  }
  if (after?.kind !== "unknown") return undefined;
  const old = exists(before) ? diffVisible({ ...asDeleted(pair), forcing: undefined }) : undefined;
  return { kind: "unknown", edit: old ? "update" : "create", forces: forces(pair), before: old };
}

/** `type` is the schema's. Where it is dynamic, a value is drawn as JSON is: a set as a list, a map as an object. */
export const diffValue = (pair: ValuePair, type: Type): Diff =>
  diffHidden(pair, (old) => diffContent(old, type)) ?? diffContent(pair, type);

function diffContent(pair: ValuePair, type: Type): Diff {
  switch (type.kind) {
    case "dynamic":
      return diffUntyped(pair);
    case "list":
      return diffItems("list", pair, matchList(pair), (item) => diffValue(item, type.element));
    case "set":
      return diffItems("set", pair, matchSet(pair), (item) => diffValue(item, type.element));
    case "tuple": {
      const matches = matchByPosition(itemsOf(pair.before), itemsOf(pair.after));
      return diffItems("list", pair, matches, (item, at) => diffValue(item, type.elements[at] ?? dynamicType));
    }
    case "map":
      return diffEntries("map", pair, (entry) => diffValue(entry, type.element));
    case "object":
      return diffEntries("object", pair, (entry, name) => {
        const own = type.attributes.get(name) ?? dynamicType;
        return diffAttribute(entry, own, (set) => diffValue(set, own));
      });
    default:
      return diffPrimitive(withSides(pair, emptyAsNull(pair.before), emptyAsNull(pair.after)));
  }
}

const ifSet = (side: Value | undefined, type: Type): Value | undefined =>
  exists(type.kind === "string" ? emptyAsNull(side) : side) ? side : undefined;

/** Undefined for an attribute that is null on both sides. A change between null and "" counts as no change. */
export function diffAttribute(pair: ValuePair, type: Type, diff: (pair: ValuePair) => Diff): Diff | undefined {
  if (!exists(pair.before) && !exists(pair.after)) return undefined;
  const before = ifSet(pair.before, type);
  const after = ifSet(pair.after, type);
  if (before ?? after) return diff(withSides(pair, before, after));
  return { kind: "literal", edit: "none", forces: false, before: "null", after: "null" };
}

/** Terraform does not say which part of a value with no fixed type forces a replacement. */
function diffUntyped(forcing: ValuePair): Diff {
  const { before, after, relevant } = forcing;
  const pair = { before, after, forcing: undefined, relevant };
  const isScalar = (side: Value): boolean => side.kind === "null" || isPrimitive(side.type);
  if (before && after && before.kind !== after.kind) {
    const nulling =
      (before.kind === "null" || after.kind === "null") &&
      [before, after].every((side) => isScalar(side) && !isMultiline(side));
    if (!nulling) return swap(pair, diffUntyped);
  }
  const inner = (part: ValuePair): Diff => diffValue(part, dynamicType);
  const { kind } = (exists(before) ? before : after) ?? {};
  if (kind === "sequence") return diffItems("list", pair, matchList(pair), inner);
  if (kind === "mapping") return diffEntries("object", pair, inner);
  return diffPrimitive(pair);
}

const swap = (pair: ValuePair, diff: (pair: ValuePair) => Diff): Diff => ({
  kind: "swap",
  edit: "update",
  forces: false,
  before: diff(asDeleted(pair)),
  after: diff(asCreated(pair)),
});

const comparisonKeys = (side: Value | undefined): string[] => itemsOf(side).map((item) => comparisonKey(item, true));

export const matchSet = (pair: ValuePair): IndexPair[] =>
  matchByContent(comparisonKeys(pair.before), comparisonKeys(pair.after));

function matchList(pair: ValuePair): IndexPair[] {
  const [before, after] = [itemsOf(pair.before), itemsOf(pair.after)];
  if (!before.length || !after.length) return matchByPosition(before, after);
  const [old, fresh] = [comparisonKeys(pair.before), comparisonKeys(pair.after)];
  // Lists of one length are compared item by item, unless every old item is still there, as after a reordering.
  const staying = new Set(fresh.map((key) => (key === "unknown" ? "null" : key)));
  if (old.length === fresh.length && !old.every((key) => staying.has(key))) return matchByPosition(before, after);
  const bothMappings = (from: number, to: number): boolean =>
    before[from]?.kind === "mapping" && after[to]?.kind === "mapping";
  return matchInOrder(old, fresh, bothMappings);
}

export function diffItems(
  kind: "list" | "set",
  pair: ValuePair,
  matches: readonly IndexPair[],
  diff: (item: ValuePair, at: number) => Diff,
  nested = false,
): Diff {
  // Items shift, so a path into a list does not say which of them matter: all do.
  const whole = { ...pair, relevant: undefined };
  const items = matches.map((match, at) => diff(itemPair(whole, match), at));
  return { kind, nested, items, edit: editOfWhole(ownEdit(pair), items), forces: forces(pair) };
}

export function diffEntries(
  kind: "map" | "object",
  pair: ValuePair,
  diff: (entry: ValuePair, key: string) => Diff | undefined,
  nested = false,
): Diff {
  const entries = new Map<string, Diff>();
  for (const key of keysOf(pair)) {
    const entry = entryPair(pair, key);
    const found = (entry.before ?? entry.after) && diff(entry, key);
    if (found) entries.set(key, found);
  }
  return { kind, nested, entries, edit: editOfWhole(ownEdit(pair), entries.values()), forces: forces(pair) };
}

function literalOf(side: Value | undefined): string {
  if (side?.kind === "string") return quoteText(side.value);
  if (side?.kind === "number") return formatNumber(side.value);
  return side?.kind === "bool" ? String(side.value) : "null";
}

const embeddedJson = (side: Value | undefined): Value | undefined =>
  side?.kind === "string" ? decodeEmbeddedJson(side.value) : undefined;

const isMultiline = (side: Value | undefined): boolean => side?.kind === "string" && side.value.includes("\n");

const linesOf = (side: Value | undefined): string[] =>
  side?.kind === "string" ? (isMultiline(side) ? side.value.trim() : side.value).split("\n") : [literalOf(side)];

function diffLines({ before, after }: ValuePair, edit: DiffEdit): HeredocLine[] {
  if (edit !== "update") return linesOf(before ?? after).map((text) => ({ edit: "none", text }));
  const [old, fresh] = [linesOf(before), linesOf(after)];
  return matchInOrder(old, fresh).map(([from, to]) =>
    from === undefined
      ? { edit: "create", text: fresh[to ?? 0] ?? "" }
      : { edit: to === undefined ? "delete" : "none", text: old[from] ?? "" },
  );
}

function diffPrimitive(pair: ValuePair): Diff {
  const { before, after } = pair;
  const edit = editOf(pair);
  const json = { before: embeddedJson(before), after: embeddedJson(after) };
  if (edit === "update" && !json.before !== !json.after) return swap(pair, diffPrimitive);
  if (json.before ?? json.after) return { kind: "json", edit, forces: forces(pair), content: diffUntyped(json) };
  if (isMultiline(before) || isMultiline(after))
    return { kind: "heredoc", edit, forces: forces(pair), lines: diffLines(pair, edit) };
  return { kind: "literal", edit, forces: forces(pair), before: literalOf(before), after: literalOf(after) };
}
