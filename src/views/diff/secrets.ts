import { append } from "../../graph/maps.ts";
import type { Plan } from "../../plan/plan.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import type { State } from "../../state/state.ts";
import { untypedValue } from "../../state/untyped.ts";
import { identical } from "../../values/equality.ts";
import { markedPaths, valueAt } from "../../values/path.ts";
import { reveal, SENSITIVE, type Value } from "../../values/value.ts";
import { lookOf } from "./match.ts";

/** Tells whether a value that has no mark gives away one that has. Providers copy secrets, and marks do not follow. */
export type Secrets = (value: Value) => boolean;

export const noSecrets: Secrets = () => false;

// Short text turns up by chance. To hide it everywhere would blank out much of a plan, and so tell what it is.
const SHORTEST_IN_OTHER_OBJECTS = 4;
const SHORTEST_IN_LONGER_TEXT = 8;

const partsOf = (value: Value): Iterable<Value> =>
  value.kind === "sequence" ? value.items : value.kind === "mapping" ? value.entries.values() : [];

const isScalar = ({ kind }: Value): boolean => kind === "string" || kind === "number";
const textOf = (value: Value): string => (value.kind === "string" ? value.value : lookOf(value, false));

/** The strings and numbers of a value: those under a sensitive mark, or else the others. */
function scalarsOf(value: Value, marked: boolean, found: string[] = [], inherited = false): string[] {
  const hidden = inherited || (value.marks & SENSITIVE) !== 0;
  if (marked ? !hidden && !(value.deepMarks & SENSITIVE) : hidden) return found;
  if (isScalar(value) && textOf(value) !== "") found.push(textOf(value));
  for (const part of partsOf(value)) scalarsOf(part, marked, found, hidden);
  return found;
}

/** Gives the secrets that a text is or contains, in time linear in the text however many there are. */
export function secretFinder(secrets: Iterable<string>): (text: string) => string[] {
  const whole = new Set(secrets);
  const byStart = new Map<string, string[]>();
  for (const secret of whole) {
    if (secret.length >= SHORTEST_IN_LONGER_TEXT) append(byStart, secret.slice(0, SHORTEST_IN_LONGER_TEXT), secret);
  }
  return (text) => {
    if (whole.has(text)) return [text];
    const found: string[] = [];
    for (let at = 0; byStart.size > 0 && at + SHORTEST_IN_LONGER_TEXT <= text.length; at++) {
      const candidates = byStart.get(text.slice(at, at + SHORTEST_IN_LONGER_TEXT)) ?? [];
      found.push(...candidates.filter((secret) => text.startsWith(secret, at)));
    }
    return found;
  };
}

function secretsOf(texts: readonly string[]): Secrets {
  if (texts.length === 0) return noSecrets;
  const find = secretFinder(texts);
  return (value) => isScalar(value) && find(textOf(value)).length > 0;
}

/** Where a provider has copied a whole attribute, the parts of the copy that are marked in the original. */
function copiedParts(object: Value, { attributes }: BlockSchema): Value[] {
  if (object.kind !== "mapping" || !(object.deepMarks & SENSITIVE)) return [];
  const originals = [...object.entries.values()].filter(
    ({ deepMarks, kind }) => deepMarks & SENSITIVE && kind !== "null",
  );
  return [...object.entries].flatMap(([name, copy]) => {
    const { computed, optional, type } = attributes.get(name) ?? {};
    // Two typed flags agree half of the time.
    if (!computed || optional || type?.kind === "bool" || !copy.whollyKnown) return [];
    const same = originals.filter((original) => original !== copy && identical(reveal(original), reveal(copy)));
    return same.flatMap((original) => markedPaths(original, SENSITIVE).flatMap((path) => valueAt(copy, path) ?? []));
  });
}

/** For the text of one object or output: whatever it marks, besides what has escaped from others. */
export function secretsIn(sides: readonly Value[], escaped: Secrets, schema?: BlockSchema): Secrets {
  const marked = sides.flatMap((side) => scalarsOf(side, true));
  const own = secretsOf(
    marked.filter((text) => text.length >= SHORTEST_IN_OTHER_OBJECTS || Number.isNaN(Number(text))),
  );
  const copies = new Set(schema && sides.flatMap((side) => copiedParts(side, schema)));
  return (value) => copies.has(value) || own(value) || escaped(value);
}

/** The secrets that an object holds both with and without a mark. From there they reach whatever refers to it. */
function escapedFrom(objects: readonly Value[]): Secrets {
  const copies = objects
    .filter(({ deepMarks }) => deepMarks & SENSITIVE)
    .flatMap((object) => scalarsOf(object, false).flatMap(secretFinder(scalarsOf(object, true))));
  return secretsOf(copies.filter(({ length }) => length >= SHORTEST_IN_OTHER_OBJECTS));
}

const markedObjects = ({ instances }: State): Value[] =>
  [...instances.values()].flatMap(({ current }) => (current?.sensitive.length ? untypedValue(current) : []));

export const escapedInState = (state: State): Secrets => escapedFrom(markedObjects(state));

export const escapedInPlan = ({ prior, changes, drift }: Plan): Secrets =>
  escapedFrom([...markedObjects(prior), ...[...changes, ...drift].flatMap(({ before, after }) => [before, after])]);

export const holdsSecret = (value: Value, secrets: Secrets): boolean =>
  secrets !== noSecrets && (secrets(value) || [...partsOf(value)].some((part) => holdsSecret(part, secrets)));
