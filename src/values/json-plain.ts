// The platform's JSON is many times faster than ours, above all in a short run. But it rounds numbers and reorders
// keys, so it is trusted only with text that it can be shown to give back unchanged.

export const MAX_JSON_DEPTH = 1000;

export type PlainJson = null | boolean | string | number | readonly PlainJson[] | { readonly [key: string]: PlainJson };

const UNSAFE_IN_HTML = /[<>&\u2028\u2029]/g;
const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Escapes as Go does. */
export const writePlain = (plain: unknown, indent = ""): string =>
  JSON.stringify(plain, null, indent).replace(UNSAFE_IN_HTML, unicodeEscape);

/** Plain objects and arrays, if `writePlain` would make exactly this text of them. Otherwise undefined. */
export function parsePlain(text: string, indent: string): PlainJson | undefined {
  // Half of a surrogate pair would survive the round trip, and is not a character.
  if (text.includes("\\ud") || text.includes(`\n${indent.repeat(MAX_JSON_DEPTH)}`)) return undefined;
  try {
    const plain: PlainJson = JSON.parse(text);
    return writePlain(plain, indent) === text ? plain : undefined;
  } catch {
    return undefined;
  }
}

/** A number that is not a short integer, or half of a surrogate pair. It may also match inside a string. */
const DELICATE = /(?:^|[:,[])\s*(?:-0|-?\d{16}|-?\d+[.eE])|\\u[dD]/;

/** The same for JSON that is known to be valid, and whose order of keys does not matter. */
export const parseUnordered = (text: string): PlainJson | undefined =>
  DELICATE.test(text) ? undefined : JSON.parse(text);
