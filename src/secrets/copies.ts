import { groupBy } from "../base/maps.ts";
import { identical } from "../language/values/equality.ts";
import { mapParts, markedPaths, markPaths, type Path, partAt, stepKey, valueAt } from "../language/values/path.ts";
import { COPIED, objectValue, reveal, SECRET, type Value, withMarks } from "../language/values/value.ts";
import { decodedText, fieldsOfDocument } from "./encodings.ts";
import { partsOf, publicTexts, SecretIndex, scalarText, secretParts, secretTexts, spellingsOf } from "./search.ts";

// Marks the secrets that a provider has copied, where its reply enters the engine. From there evaluation carries the
// mark, and nothing is searched again.
//
//   sent:   { input = { user = "bob", key = SENSITIVE "hunter2" }, output = null,  id = null }
//   reply:  { input = (the same), output = { user = "bob", key = COPIED "hunter2" }, id = COPIED "bob:hunter2" }

/** A shorter secret counts only as a whole value, and a shorter number not even then: both occur by chance. */
const SHORTEST_INSIDE_TEXT = 4;

/** Providers use these names for a value that they also give as sensitive, to say that this one may be shown. */
const DECLARED_PUBLIC = /^(insecure|nonsensitive)_/;

const hasSecrets = ({ deepMarks }: Value): boolean => (deepMarks & SECRET) !== 0;
const lowered = (text: string): string => text.toLowerCase();
const isShortNumber = (text: string): boolean => text.length < SHORTEST_INSIDE_TEXT && !Number.isNaN(Number(text));

/** Recognises some secrets in values that have lost their marks. Case does not count, since providers change it. */
export class CopyFinder {
  readonly #index: SecretIndex;
  readonly #keys: ReadonlySet<string>;
  readonly #fields: ReadonlySet<string>;

  /**
   * `keys` are the keys of secret maps, which count only as the keys of another map. `fields` are the values inside
   * secret JSON documents. Most of those are harmless, so they count only where a provider gives back such a document
   * taken apart: as a whole value of a map.
   */
  constructor(secrets: readonly string[], keys: readonly string[] = [], fields: readonly string[] = []) {
    this.#fields = new Set(fields);
    const telling = secrets.filter((secret) => !isShortNumber(secret));
    this.#index = new SecretIndex(telling.flatMap(spellingsOf).map(lowered));
    this.#keys = new Set(keys);
  }

  holdsSecret(text: string): boolean {
    const found = this.#index.secretsIn(lowered(text));
    if (found.some(({ length }) => length >= SHORTEST_INSIDE_TEXT || length === text.length)) return true;
    const decoded = decodedText(text);
    return (
      decoded !== undefined &&
      this.#index.secretsIn(lowered(decoded)).some(({ length }) => length >= SHORTEST_INSIDE_TEXT)
    );
  }

  /** Marks each string and number that holds a secret, and each map that has one in a key. */
  mark(value: Value): Value {
    if (value.marks & SECRET || (this.#index.isEmpty && this.#keys.size === 0)) return value;
    const keys = value.kind === "mapping" ? [...value.entries.keys()] : [];
    const isMap = value.type.kind === "map";
    const hasSecretKey = keys.some((key) => (isMap && this.#keys.has(key)) || this.#inKey(key, isMap));
    if (hasSecretKey || this.holdsSecret(scalarText(value))) return withMarks(value, COPIED);
    const isField = (part: Value): boolean => isMap && this.#fields.has(scalarText(part));
    return mapParts(value, (part) =>
      isField(part) && !(part.marks & SECRET) ? withMarks(part, COPIED) : this.mark(part),
    );
  }

  /** The same for the attributes of a resource's object, whose names come from its schema. */
  markObject(object: Value): Value {
    if (object.marks & SECRET) return object;
    return mapParts(object, (part, step) => (DECLARED_PUBLIC.test(String(stepKey(step))) ? part : this.mark(part)));
  }

  /** An attribute that is a plain name, such as "password", comes from a schema and gives nothing away. */
  #inKey(key: string, isMap: boolean): boolean {
    return (isMap || /[^a-z_]/.test(key)) && this.holdsSecret(key);
  }
}

function keysIn(value: Value): string[] {
  const own = value.kind === "mapping" && value.type.kind === "map" ? [...value.entries.keys()] : [];
  return [...own, ...[...partsOf(value)].flatMap(keysIn)];
}

/** The secrets that no public text holds. One that does is public in its own right, whatever else equals it. */
function withoutPublic(secrets: readonly string[], open: readonly string[]): string[] {
  const index = new SecretIndex(secrets);
  const shown = new Set(open.flatMap((text) => index.secretsIn(text)));
  return secrets.filter((secret) => !shown.has(secret));
}

/** Two flags or small numbers often agree by chance, unless the attribute takes whatever type it is given. */
const isTelling = (value: Value): boolean => secretTexts(value).some((text) => !isShortNumber(text));

/** What is known of the attributes of a reply. Without a schema, any of them may be a provider's own. */
export type Origins = {
  /** Whether the provider, and not the configuration, gave this attribute its value. */
  isComputed(name: string): boolean;
  isUntyped(name: string): boolean;
};

/** An attribute that repeats another takes its marks part for part, so that its public parts stay public. */
function markRepeated(object: Value, origins: Origins): Value {
  if (object.kind !== "mapping") return object;
  const originals = [...object.entries.values()].filter((one) => one.deepMarks & SECRET && one.kind !== "null");
  return mapParts(object, (copy, step) => {
    const name = String(stepKey(step));
    if (copy.marks & SECRET || !copy.whollyKnown || !origins.isComputed(name) || DECLARED_PUBLIC.test(name))
      return copy;
    const paths = originals
      .filter((one) => one !== copy && identical(one, copy) && (origins.isUntyped(name) || isTelling(one)))
      .flatMap((one) => markedPaths(one, SECRET));
    return markPaths(copy, paths, COPIED);
  });
}

/** The paths of an object's copied secrets. */
export const copiedPaths = (value: Value): Path[] => markedPaths(value, COPIED);

/** The secrets of an earlier object, less those that have been made public since and the texts built from them. */
function stillSecret(earlier: readonly Value[], open: readonly string[]): string[] {
  const secrets = earlier.flatMap(secretTexts);
  const isOpen = new Set(open);
  const lifted = new SecretIndex(secrets.filter((secret) => isOpen.has(secret)));
  return secrets.filter((secret) => lifted.secretsIn(secret).length === 0);
}

/**
 * `reply` has its sensitive marks already. `sent` is what the provider was asked about, and its marks are up to date.
 * `earlier` holds whatever else the provider knows of the object, and may still repeat.
 */
export function markCopies(reply: Value, sent: Value, earlier: readonly Value[], origins: Origins): Value {
  if (!hasSecrets(reply) && !hasSecrets(sent) && !earlier.some(hasSecrets)) return reply;
  // A mark on an unknown was a guess at what it would hold, and the value itself now settles that.
  const kept = copiedPaths(sent).filter((path) => {
    const [before, after] = [valueAt(sent, path), valueAt(reply, path)];
    return before?.kind !== "unknown" || after?.kind === "unknown";
  });
  const marked = markRepeated(markPaths(reply, kept, COPIED), origins);
  const open = publicTexts(sent);
  const secrets = [...secretTexts(sent), ...secretTexts(reply), ...stillSecret(earlier, open)];
  const fields = withoutPublic(secretTexts(sent).flatMap(fieldsOfDocument), open);
  const keys = secretParts(sent).flatMap(keysIn);
  const found = new CopyFinder(withoutPublic(secrets, open), keys, fields).markObject(marked);
  // What the provider gave back as it was sent has the right marks already.
  return mapParts(found, (part, step) => {
    const given = partAt(sent, stepKey(step));
    return (given && identical(given, part) && partAt(marked, stepKey(step))) || part;
  });
}

/** The one untyped attribute that can be told without a schema is the output of terraform_data. */
const ANY_ORIGIN: Origins = { isComputed: () => true, isUntyped: (name) => name === "output" };

/** For an object whose configuration is not at hand. An attribute that has marks is taken to be as it was written. */
export function guessCopies(object: Value): Value {
  if (object.kind !== "mapping" || !(object.deepMarks & SECRET)) return object;
  return markCopies(object, objectValue([...object.entries].filter(([, part]) => part.deepMarks)), [], ANY_ORIGIN);
}

/** Finds the secrets that have left these objects through their copies, in whatever refers to them. */
export function finderOfEscaped(objects: readonly Value[]): CopyFinder {
  const escaped = objects.flatMap((object) => {
    const copies = copiedPaths(object).flatMap((path) => secretTexts(valueAt(object, path) ?? object));
    return withoutPublic(copies, publicTexts(object));
  });
  return new CopyFinder(escaped.filter(({ length }) => length >= SHORTEST_INSIDE_TEXT));
}

const keysText = (value: Value): string => (value.kind === "mapping" ? [...value.entries.keys()].sort().join() : "");

/** For a plan that has no marks of copies, because another engine or an earlier release made it. */
export function guessAcross(objects: readonly Value[]): {
  readonly object: (value: Value) => Value;
  readonly output: (value: Value) => Value;
} {
  const guessed = new Map(objects.map((object) => [object, guessCopies(object)]));
  const finder = finderOfEscaped([...guessed.values()]);
  // The texts of a secret map may be too short to search for, and its keys are secret too.
  const maps = groupBy(
    [...guessed.values()].flatMap((object) => copiedPaths(object).flatMap((path) => valueAt(object, path) ?? [])),
    keysText,
  );
  const markMaps = (value: Value): Value => {
    if (value.marks & SECRET) return value;
    const keys = keysText(value);
    const isCopy = keys !== "" && maps.get(keys)?.some((one) => identical(reveal(one), reveal(value)));
    return isCopy ? withMarks(value, COPIED) : mapParts(value, markMaps);
  };
  const hasMaps = [...maps.keys()].some((keys) => keys !== "");
  const marked = (value: Value): Value => (hasMaps ? markMaps(value) : value);
  return {
    object: (value) => marked(finder.markObject(guessed.get(value) ?? value)),
    output: (value) => marked(finder.mark(value)),
  };
}
