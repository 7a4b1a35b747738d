import { CodecError } from "../../values/codec.ts";
import { JsonError, parseJson } from "../../values/json.ts";
import { impliedType, valueFromJson } from "../../values/json-codec.ts";
import { formatNumber } from "../../values/number.ts";
import { quoteText } from "../../values/text.ts";
import { dynamicType, isPrimitive, type Type } from "../../values/type.ts";
import { nullValue, type Value } from "../../values/value.ts";
import { lookOf, matchByContent, matchByPosition, matchInOrder } from "./match.ts";
import {
  asCreated,
  asDeleted,
  entryPair,
  exists,
  forces,
  isSensitive,
  itemPair,
  itemsOf,
  keysOf,
  type Match,
  ownEdit,
  type Pair,
} from "./pair.ts";
import { type Diff, type Edit, editOfWhole, type Line } from "./tree.ts";

function editOf({ before, after }: Pair): Edit {
  if (!before || !after) return before ? "delete" : after ? "create" : "none";
  return after.whollyKnown && lookOf(before, false) === lookOf(after, false) ? "none" : "update";
}

/** Terraform draws an empty string as null wherever it knows the type, since the plugin SDK cannot tell them apart. */
const emptyAsNull = (side: Value | undefined): Value | undefined =>
  side?.kind === "string" && side.value === "" ? nullValue(side.type) : side;

/** The diff of a place whose content is not to be drawn, because it is sensitive or not known yet. */
export function diffVeiled(pair: Pair, drawOpenly: (pair: Pair) => Diff): Diff | undefined {
  const { before, after, secrets } = pair;
  const isSecret = (side: Value | undefined): boolean => isSensitive(side) || (side !== undefined && secrets(side));
  if (isSecret(before) || isSecret(after)) {
    const edit = editOf({
      ...pair,
      before: exists(before) ? before : undefined,
      after: exists(after) ? after : undefined,
    });
    const turns = isSensitive(before) !== isSensitive(after) && (edit === "none" || edit === "update");
    const turn = turns ? { toSensitive: isSensitive(after), sameValue: edit === "none" } : undefined;
    return { kind: "sensitive", edit: turns ? "update" : edit, forces: forces(pair), turn };
  }
  if (after?.kind !== "unknown") return undefined;
  const old = exists(before) ? drawOpenly({ ...asDeleted(pair), forcing: undefined }) : undefined;
  return { kind: "unknown", edit: old ? "update" : "create", forces: forces(pair), before: old };
}

/** `type` is the schema's. Where it is dynamic, a value is drawn as JSON is: a set as a list, a map as an object. */
export const diffValue = (pair: Pair, type: Type): Diff =>
  diffVeiled(pair, (old) => diffOpenly(old, type)) ?? diffOpenly(pair, type);

function diffOpenly(pair: Pair, type: Type): Diff {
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
      return diffPrimitive({ ...pair, before: emptyAsNull(pair.before), after: emptyAsNull(pair.after) });
  }
}

/** Nothing for an attribute that is null on both sides. One that is at most an empty string counts as unchanged. */
export function diffAttribute(pair: Pair, type: Type, diff: (pair: Pair) => Diff): Diff | undefined {
  if (!exists(pair.before) && !exists(pair.after)) return undefined;
  const [before, after] = [pair.before, pair.after]
    .map((side) => (type.kind === "string" ? emptyAsNull(side) : side))
    .map((side) => (exists(side) ? side : undefined));
  if (before ?? after) return diff({ ...pair, before, after });
  return { kind: "literal", edit: "none", forces: false, before: "null", after: "null" };
}

/** Terraform does not say which part of a value with no fixed type forces a replacement. */
function diffUntyped(forcing: Pair): Diff {
  const pair = { ...forcing, forcing: undefined };
  const { before, after } = pair;
  const isScalar = (side: Value): boolean => side.kind === "null" || isPrimitive(side.type);
  if (before && after && before.kind !== after.kind) {
    const nulling =
      (before.kind === "null" || after.kind === "null") &&
      [before, after].every((side) => isScalar(side) && !isMultiline(side));
    if (!nulling) return swap(pair, diffUntyped);
  }
  const inner = (part: Pair): Diff => diffValue(part, dynamicType);
  const { kind } = (exists(before) ? before : after) ?? {};
  if (kind === "sequence") return diffItems("list", pair, matchList(pair), inner);
  if (kind === "mapping") return diffEntries("object", pair, inner);
  return diffPrimitive(pair);
}

const swap = (pair: Pair, diff: (pair: Pair) => Diff): Diff => ({
  kind: "swap",
  edit: "update",
  forces: false,
  before: diff(asDeleted(pair)),
  after: diff(asCreated(pair)),
});

const looksOf = (side: Value | undefined): string[] => itemsOf(side).map((item) => lookOf(item, true));

export const matchSet = (pair: Pair): Match[] => matchByContent(looksOf(pair.before), looksOf(pair.after));

function matchList(pair: Pair): Match[] {
  const [before, after] = [itemsOf(pair.before), itemsOf(pair.after)];
  if (!before.length || !after.length) return matchByPosition(before, after);
  const [old, fresh] = [looksOf(pair.before), looksOf(pair.after)];
  // Lists of one length are compared item by item, unless every old item is still there, as after a reordering.
  const staying = new Set(fresh.map((look) => (look === "unknown" ? "null" : look)));
  if (old.length === fresh.length && !old.every((look) => staying.has(look))) return matchByPosition(before, after);
  const bothMappings = (from: number, to: number): boolean =>
    before[from]?.kind === "mapping" && after[to]?.kind === "mapping";
  return matchInOrder(old, fresh, bothMappings);
}

export function diffItems(
  kind: "list" | "set",
  pair: Pair,
  matches: readonly Match[],
  diff: (item: Pair, at: number) => Diff,
  nested = false,
): Diff {
  // Items shift, so a path into a list does not say which of them matter: all do.
  const whole = { ...pair, relevant: undefined };
  const items = matches.map((match, at) => diff(itemPair(whole, match), at));
  return { kind, nested, items, edit: editOfWhole(ownEdit(pair), items), forces: forces(pair) };
}

export function diffEntries(
  kind: "map" | "object",
  pair: Pair,
  diff: (entry: Pair, key: string) => Diff | undefined,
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

function embeddedJson(side: Value | undefined): Value | undefined {
  if (side?.kind !== "string" || !/^[[{]/.test(side.value)) return undefined;
  try {
    const json = parseJson(side.value);
    return valueFromJson(json, impliedType(json));
  } catch (caught) {
    if (caught instanceof JsonError || caught instanceof CodecError) return undefined;
    throw caught;
  }
}

const isMultiline = (side: Value | undefined): boolean => side?.kind === "string" && side.value.includes("\n");

const linesOf = (side: Value | undefined): string[] =>
  side?.kind === "string" ? (isMultiline(side) ? side.value.trim() : side.value).split("\n") : [literalOf(side)];

function diffLines({ before, after }: Pair, edit: Edit): Line[] {
  if (edit !== "update") return linesOf(before ?? after).map((text) => ({ edit: "none", text }));
  const [old, fresh] = [linesOf(before), linesOf(after)];
  return matchInOrder(old, fresh).map(([from, to]) =>
    from === undefined
      ? { edit: "create", text: fresh[to ?? 0] ?? "" }
      : { edit: to === undefined ? "delete" : "none", text: old[from] ?? "" },
  );
}

function diffPrimitive(pair: Pair): Diff {
  const { before, after, secrets } = pair;
  const common = { edit: editOf(pair), forces: forces(pair) };
  const json = { before: embeddedJson(before), after: embeddedJson(after), secrets };
  const multiline = isMultiline(before) || isMultiline(after);
  if (common.edit === "update" && !json.before !== !json.after) return swap(pair, diffPrimitive);
  if (json.before ?? json.after) return { ...common, kind: "json", content: diffUntyped(json) };
  if (multiline) return { ...common, kind: "heredoc", lines: diffLines(pair, common.edit) };
  return { ...common, kind: "literal", before: literalOf(before), after: literalOf(after) };
}
