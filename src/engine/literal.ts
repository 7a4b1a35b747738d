import { formatKey } from "../addresses/address.ts";
import { formatNumber } from "../values/number.ts";
import type { Value } from "../values/value.ts";

const BARE_KEY = /^(?!for$)[A-Za-z_][\w-]*$/;

const quoted = (text: string): string => formatKey(text).slice(1, -1);

export const literalKey = (key: string): string => (BARE_KEY.test(key) ? key : quoted(key));

/** Source text that evaluates to a known value. */
export function literalOf(value: Value): string {
  switch (value.kind) {
    case "null":
      return "null";
    case "unknown":
      throw new Error("an unknown value has no literal");
    case "bool":
      return String(value.value);
    case "number":
      return formatNumber(value.value);
    case "string":
      return quoted(value.value);
    case "sequence":
      return `[${value.items.map(literalOf).join(", ")}]`;
    case "mapping": {
      const entries = Array.from(value.entries, ([key, part]) => `${literalKey(key)} = ${literalOf(part)}`);
      return entries.length === 0 ? "{}" : `{\n${entries.join("\n").replace(/^/gm, "  ")}\n}`;
    }
  }
}
