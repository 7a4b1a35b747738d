import { groupBy } from "../graph/maps.ts";
import { formatNumber } from "../values/number.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../values/value.ts";

// A provider never sees marks, so it may repeat a secret anywhere. These find secrets in text by their values.

export type Redact = (text: string) => string;

const SECRET = SENSITIVE | EPHEMERAL;
const HIDDEN = "(sensitive value)";

/** A shorter secret is removed only where it stands alone, or no word would be left whole. */
export const SHORTEST_INSIDE_WORDS = 4;

function collect(value: Value, secrets: Set<string>, inherited: boolean): void {
  const hidden = inherited || (value.marks & SECRET) !== 0;
  if (!hidden && !(value.deepMarks & SECRET)) return;
  if (value.kind === "number") secrets.add(formatNumber(value.value));
  if (value.kind === "string") {
    // A program may print a secret escaped, or one line of it.
    const lines = value.value.split("\n").filter((line) => line.trim().length >= SHORTEST_INSIDE_WORDS);
    for (const form of [value.value, JSON.stringify(value.value).slice(1, -1), ...lines]) secrets.add(form);
  }
  const parts = value.kind === "sequence" ? value.items : value.kind === "mapping" ? value.entries.values() : [];
  for (const part of parts) collect(part, secrets, hidden);
}

export function secretsOf(values: Iterable<Value>): Set<string> {
  const secrets = new Set<string>();
  for (const value of values) collect(value, secrets, false);
  secrets.delete("");
  return secrets;
}

/** In time linear in the text, however many secrets there are. None may be shorter than `SHORTEST_INSIDE_WORDS`. */
export function replacing(secrets: readonly string[]): Redact {
  const byStart = groupBy(
    secrets.toSorted((a, b) => b.length - a.length),
    (secret) => secret.slice(0, SHORTEST_INSIDE_WORDS),
  );
  return (text) => {
    if (byStart.size === 0) return text;
    let kept = "";
    for (let at = 0; at < text.length; ) {
      const secret = byStart.get(text.slice(at, at + SHORTEST_INSIDE_WORDS))?.find((one) => text.startsWith(one, at));
      kept += secret ? HIDDEN : text[at];
      at += secret?.length ?? 1;
    }
    return kept;
  };
}

/** Gives a function that takes out of any text whatever these values mark as sensitive or ephemeral. */
export function redactorOf(values: Iterable<Value>): Redact {
  const secrets = secretsOf(values);
  const long = replacing([...secrets].filter(({ length }) => length >= SHORTEST_INSIDE_WORDS));
  // An instance key in brackets is part of an address, whatever a secret happens to be.
  const short: Redact = (text) =>
    text.replace(/(?<![\w[.-])\w{1,3}(?![\w-])/g, (word) => (secrets.has(word) ? HIDDEN : word));
  return (text) => (secrets.has(text) ? HIDDEN : short(long(text)));
}
