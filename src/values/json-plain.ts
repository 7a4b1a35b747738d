// The platform's JSON is many times faster than ours, above all in a short run. But it rounds numbers and reorders
// keys, so it is trusted only with text that it can be shown to give back unchanged.

export const MAX_JSON_DEPTH = 1000;

const UNSAFE_IN_HTML = /[<>&\u2028\u2029]/g;
const unicodeEscape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Escapes as Go does. */
export const writePlain = (plain: unknown, indent = ""): string =>
  JSON.stringify(plain, null, indent).replace(UNSAFE_IN_HTML, unicodeEscape);

/** Each level takes two brackets, and in indented text one more indent. */
const mayBeTooDeep = (text: string, indent: string): boolean =>
  text.length > 2 * MAX_JSON_DEPTH && (!indent || text.includes(`\n${indent.repeat(MAX_JSON_DEPTH)}`));

function isTooDeep(plain: unknown, depth: number): boolean {
  if (typeof plain !== "object" || plain === null) return false;
  return depth > MAX_JSON_DEPTH || Object.values(plain).some((part) => isTooDeep(part, depth + 1));
}

/** Plain objects and arrays, if `writePlain` would make exactly this text of them. Otherwise undefined. */
export function parsePlain(text: string, indent = ""): unknown {
  try {
    const plain: unknown = JSON.parse(text);
    // Half of a surrogate pair would survive the round trip, and is not a character.
    const isExact = !text.includes("\\ud") && writePlain(plain, indent) === text;
    return isExact && !(mayBeTooDeep(text, indent) && isTooDeep(plain, 1)) ? plain : undefined;
  } catch {
    return undefined;
  }
}
