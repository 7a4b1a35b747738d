import { formatKey } from "../addresses/address.ts";
import { formatNumber } from "../values/number.ts";
import type { Value } from "../values/value.ts";

const BARE_KEY = /^(?!for$)[A-Za-z_][\w-]*$/;

/** Source text that evaluates to a known value. It is not indented: that is the formatter's job. */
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
      return formatKey(value.value).slice(1, -1);
    case "sequence":
      return `[${value.items.map(literalOf).join(", ")}]`;
    case "mapping": {
      const lines = Array.from(
        value.entries,
        ([key, part]) => `${BARE_KEY.test(key) ? key : formatKey(key).slice(1, -1)} = ${literalOf(part)}\n`,
      );
      return lines.length === 0 ? "{}" : `{\n${lines.join("")}}`;
    }
  }
}
