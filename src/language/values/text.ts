const HIGH_UNIT = /[\ud800-\uffff]/;

/** Orders by code point, as UTF-8 bytes do. JavaScript's `<` compares UTF-16 units and misplaces U+E000 to U+FFFF. */
export function compareText(a: string, b: string): number {
  if (a === b) return 0;
  if (!HIGH_UNIT.test(a)) return a < b ? -1 : 1;
  const shared = Math.min(a.length, b.length);
  for (let at = 0; at < shared; at++) {
    const left = a.charCodeAt(at);
    const right = b.charCodeAt(at);
    if (left === right) continue;
    if (left < 0xd800 || right < 0xd800) return left - right;
    return (a.codePointAt(at) ?? 0) - (b.codePointAt(at) ?? 0);
  }
  return a.length - b.length;
}

const MAY_COMPOSE = /[\u0300-\uffff]/;

export const normalizeText = (text: string): string => (MAY_COMPOSE.test(text) ? text.normalize("NFC") : text);

/** A map in key order. Of repeated keys the last wins. */
export function sortedByKey<T>(entries: Iterable<readonly [string, T]>): ReadonlyMap<string, T> {
  const map = new Map(entries);
  let previous: string | undefined;
  for (const key of map.keys()) {
    if (previous !== undefined && compareText(previous, key) > 0) {
      return new Map([...map].sort(([a], [b]) => compareText(a, b)));
    }
    previous = key;
  }
  return map;
}

/** Spares most runs the milliseconds that the classes below take to compile. */
const PLAIN_ASCII = /^[ !#-[\]-~]*$/;
const NEEDS_ESCAPE = /["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;
const SHORT_ESCAPES = new Map(Array.from('"\\\x07\b\f\n\r\t\v', (character, at) => [character, '"\\abfnrtv'[at]]));

function escaped(character: string): string {
  const short = SHORT_ESCAPES.get(character);
  if (short) return `\\${short}`;
  const code = character.codePointAt(0) ?? 0;
  const [letter, width] = code < 0x80 ? ["x", 2] : code < 0x10000 ? ["u", 4] : ["U", 8];
  return `\\${letter}${code.toString(16).padStart(width, "0")}`;
}

/** In double quotes, with everything unprintable escaped, as Go's `%q` writes it. */
export const quoteText = (text: string): string =>
  `"${PLAIN_ASCII.test(text) ? text : text.replace(NEEDS_ESCAPE, escaped)}"`;
