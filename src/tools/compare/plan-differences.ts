// Finds where two plans differ. The text in the result follows the values' marks, and has yet to be redacted.
import { attributeName } from "../../core/explain/differences.ts";
import type { DifferenceJson } from "../../formats/compare.ts";
import { renderSide } from "../../language/evaluation/one-line.ts";
import { identical } from "../../language/values/equality.ts";
import { mismatches } from "../../language/values/mismatches.ts";
import { formatPath, markedPaths, type Path, valueAt } from "../../language/values/path.ts";
import { compareText } from "../../language/values/text.ts";
import { HIDDEN, nullValue, SENSITIVE, type Value } from "../../language/values/value.ts";
import { PLACEHOLDER } from "../../secrets/instance-keys.ts";
import {
  type NormalizedChange,
  type NormalizedInvocation,
  type NormalizedPlan,
  occasionOf,
} from "../guard/normalized-plan.ts";
import { withOriginalPaths } from "./stand-ins.ts";

/** What a plan does to one object or output. */
type Entry = Pick<NormalizedChange, "actions" | "before" | "after"> &
  Partial<Pick<NormalizedChange, "deposed" | "previous" | "importedBy">> & { readonly id: string };

/** `isBetweenKnown` is set for two known values of one kind. Only those can differ by chance. */
export type PlanDifference = DifferenceJson & { readonly isBetweenKnown?: boolean };

type Found = Omit<PlanDifference, "address" | "deposed">;

type SameText = (own: string, other: string) => boolean;

const keyOf = (id: string, deposed: string | undefined): string => `${id} ${deposed ?? ""}`;

function invocationEntry(one: NormalizedInvocation): Entry {
  const place = one.trigger ? `, trigger ${one.trigger.turn[0]}, action ${one.trigger.turn[1]}` : "";
  return {
    id: `${one.address.id} (${occasionOf(one)}${place})`,
    actions: ["invoke"],
    before: nullValue(),
    after: one.config,
  };
}

/** The drift is all that a refresh-only plan has to say. In any other, it shows in the values before each change. */
function entriesOf({ changes, drift, outputs, invocations }: NormalizedPlan, withDrift: boolean): Map<string, Entry> {
  const entries: Entry[] = [
    ...[...(withDrift ? drift : []), ...changes].map((change) => ({ ...change, id: change.address.id })),
    ...Array.from(outputs, ([name, change]) => ({ ...change, id: `output.${name}` })),
    ...invocations.map(invocationEntry),
  ];
  return new Map(entries.map((entry) => [keyOf(entry.id, entry.deposed), entry]));
}

const actionsText = (entry: Entry | undefined): string => entry?.actions.join(", then ") ?? "not in the plan";

const doesNothing = ({ actions, importedBy, previous }: Entry): boolean =>
  actions.join() === "no-op" && !importedBy && !previous;

const isSet = (value: Value | undefined): value is Value =>
  value !== undefined && value.kind !== "null" && value.kind !== "unknown";

function valueDifferences(kind: Found["kind"], own: Value, other: Value, isSameText: SameText): Found[] {
  return mismatches(own, other, isSameText).map(({ path, left, right }) => {
    // Only plumb's marks are exact. Where it has no value to mark, the other one may be any secret of the object.
    const marks = (isSet(left) ? left : own).deepMarks | (right?.deepMarks ?? 0);
    const shown = (value: Value | undefined): string =>
      marks & HIDDEN && isSet(value) ? PLACEHOLDER : withOriginalPaths(renderSide(value));
    return {
      kind,
      path: attributeName(path) || undefined,
      plumb: shown(left),
      other: shown(right),
      isBetweenKnown: isSet(left) && left.kind === right?.kind && left.whollyKnown && right.whollyKnown,
    };
  });
}

/** The paths that only `marked` hides, where the other has something to show. */
function hiddenOnlyIn(marked: Value, other: Value): Path[] {
  const hidden = new Set(markedPaths(other, SENSITIVE).map(formatPath));
  const isHidden = (path: Path): boolean =>
    hidden.has("") || path.some((_, at) => hidden.has(formatPath(path.slice(0, at + 1))));
  return markedPaths(marked, SENSITIVE).filter((path) => !isHidden(path) && isSet(valueAt(other, path)));
}

function sensitivityDifferences(own: Value, other: Value): Found[] {
  const found = (plumb: string, theirs: string) => (path: Path) =>
    ({ kind: "sensitivity", path: attributeName(path) || undefined, plumb, other: theirs }) as const;
  return [
    ...hiddenOnlyIn(own, other).map(found("sensitive", "not sensitive")),
    ...hiddenOnlyIn(other, own).map(found("not sensitive", "sensitive")),
  ];
}

/** An import's id may be a secret that no plan marks, so it is never shown. */
function importDifference(own: Value | undefined, other: Value | undefined): Found[] {
  if (own && other ? identical(own, other) : own === other) return [];
  const imported = own ? "imported by another id or identity" : "imported";
  return [{ kind: "import", plumb: own ? "imported" : "not imported", other: other ? imported : "not imported" }];
}

function entryDifferences(own: Entry | undefined, other: Entry | undefined, isSameText: SameText): Found[] {
  const found = importDifference(own?.importedBy, other?.importedBy);
  const [from, otherFrom] = [own, other].map((one) => (one?.previous ? `moved from ${one.previous.id}` : "not moved"));
  if (from && otherFrom && from !== otherFrom) found.push({ kind: "move", plumb: from, other: otherFrom });
  const actions = { plumb: actionsText(own), other: actionsText(other) };
  if (!own || !other || own.actions.toSorted().join() !== other.actions.toSorted().join()) {
    // Another action brings other values with it, which would only bury the cause.
    return [...found, { kind: "action", ...actions }];
  }
  if (actions.plumb !== actions.other) found.push({ kind: "order", ...actions });
  return [
    ...found,
    ...(doesNothing(own) ? [] : valueDifferences("prior-value", own.before, other.before, isSameText)),
    ...valueDifferences("value", own.after, other.after, isSameText),
    ...sensitivityDifferences(own.after, other.after),
  ];
}

/** A failed `check` block is only a warning, so both engines have a plan. They differ in which they leave undecided. */
const checkDifferences = (own: NormalizedPlan, other: NormalizedPlan): PlanDifference[] =>
  [...own.checks].flatMap(([address, plumb]) => {
    const theirs = other.checks.get(address);
    return theirs && theirs !== plumb ? { kind: "check", address, plumb, other: theirs } : [];
  });

export function planDifferences(
  own: NormalizedPlan,
  other: NormalizedPlan,
): { readonly compared: number; readonly differences: PlanDifference[] } {
  const withDrift = own.plumb?.mode === "refresh-only";
  const [ours, theirs] = [entriesOf(own, withDrift), entriesOf(other, withDrift)];
  const timeless = (text: string, { timestamp }: NormalizedPlan): string =>
    withOriginalPaths(timestamp ? text.replaceAll(timestamp, "\0") : text);
  const isSameText: SameText = (a, b) => a === b || timeless(a, own) === timeless(b, other);
  const stored = ({ prior }: NormalizedPlan) =>
    new Set(prior.map(({ address, deposed }) => keyOf(address.id, deposed)));
  const [ourStored, theirStored] = [stored(own), stored(other)];
  const isPartial = own.complete === false;

  const all = [...new Map([...theirs, ...ours])].sort(([a], [b]) => compareText(a, b));
  const differences = all.flatMap(([key, entry]) => {
    const [mine, their] = [ours.get(key), theirs.get(key)];
    // Engines differ in which untouched objects they list. One that a plan has never heard of is another matter.
    const isKnown = entry.id.startsWith("output.") ? isPartial || withDrift : (mine ? theirStored : ourStored).has(key);
    if (!(mine && their) && doesNothing(entry) && isKnown) return [];
    const place = { address: entry.id, deposed: entry.deposed };
    return entryDifferences(mine, their, isSameText).map(({ kind, ...rest }) => ({ kind, ...place, ...rest }));
  });
  return { compared: all.length, differences: [...differences, ...checkDifferences(own, other)] };
}
