import { append } from "../graph/maps.ts";
import { formatNumber } from "../values/number.ts";
import { SENSITIVE, type Value } from "../values/value.ts";

import type { Plan } from "./plan.ts";

export type Redact = (text: string) => string;

const HIDDEN = "(sensitive value)";

/** A shorter secret is removed only where it stands alone, or no word would be left whole. */
const SHORTEST_INSIDE_WORDS = 4;

function collect(value: Value, secrets: Set<string>, inherited: boolean): void {
  const hidden = inherited || (value.marks & SENSITIVE) !== 0;
  if (!hidden && !(value.deepMarks & SENSITIVE)) return;
  if (value.kind === "number") secrets.add(formatNumber(value.value));
  if (value.kind === "string") {
    // A program may print a secret escaped, or one line of it.
    const lines = value.value.split("\n").filter((line) => line.trim().length >= SHORTEST_INSIDE_WORDS);
    for (const form of [value.value, JSON.stringify(value.value).slice(1, -1), ...lines]) secrets.add(form);
  }
  const parts = value.kind === "sequence" ? value.items : value.kind === "mapping" ? value.entries.values() : [];
  for (const part of parts) collect(part, secrets, hidden);
}

/** Gives a function that takes out of any text whatever these values mark as sensitive. */
export function redactorOf(values: Iterable<Value>): Redact {
  const secrets = new Set<string>();
  for (const value of values) collect(value, secrets, false);
  const byStart = new Map<string, string[]>();
  for (const secret of [...secrets].sort((a, b) => b.length - a.length)) {
    if (secret.length >= SHORTEST_INSIDE_WORDS) append(byStart, secret.slice(0, SHORTEST_INSIDE_WORDS), secret);
  }
  return (text) => {
    if (secrets.has(text) && text !== "") return HIDDEN;
    let kept = "";
    for (let at = 0; at < text.length; ) {
      const secret = byStart.get(text.slice(at, at + SHORTEST_INSIDE_WORDS))?.find((one) => text.startsWith(one, at));
      kept += secret ? HIDDEN : text[at];
      at += secret?.length ?? 1;
    }
    // An instance key in brackets is part of an address, whatever a secret happens to be.
    return kept.replace(/(?<![\w[.-])\w{1,3}(?![\w-])/g, (word) => (secrets.has(word) ? HIDDEN : word));
  };
}

export const redactorOfPlan = ({ changes, drift, outputs }: Plan): Redact =>
  redactorOf([...changes, ...drift, ...outputs].flatMap(({ before, after }) => [before, after]));
