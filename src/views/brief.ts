import { formatNumber } from "../values/number.ts";
import { SENSITIVE, type Value } from "../values/value.ts";

/** A value on one line. `redact` sees each string, key and number, to hide the secrets that have lost their mark. */
export function briefValue(value: Value | undefined, redact: (text: string) => string): string {
  if (!value) return "(not set)";
  if (value.marks & SENSITIVE) return "(sensitive value)";
  const quoted = (text: string): string => JSON.stringify(redact(text));
  switch (value.kind) {
    case "null":
      return "null";
    case "unknown":
      return "(known after apply)";
    case "bool":
      return String(value.value);
    case "number":
      return redact(formatNumber(value.value));
    case "string":
      return quoted(value.value);
    case "sequence":
      return `[${value.items.map((item) => briefValue(item, redact)).join(", ")}]`;
    case "mapping": {
      const entries = Array.from(value.entries, ([key, part]) => `${quoted(key)} = ${briefValue(part, redact)}`);
      return `{${entries.join(", ")}}`;
    }
  }
}
