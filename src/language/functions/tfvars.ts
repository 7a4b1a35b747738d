import { diagnosticsOf } from "../../diagnostics/diagnostic.ts";
import { readAttributes } from "../../syntax/body.ts";
import { layOut } from "../../syntax/layout.ts";
import { isIdentifier } from "../../syntax/lexer.ts";
import { parseFile } from "../../syntax/parse.ts";
import { formatNumber } from "../../values/number.ts";
import { dynamicType, stringType } from "../../values/type.ts";
import { objectValue, type Value } from "../../values/value.ts";
import { evaluate } from "../evaluate.ts";
import { checkStringLength } from "../limits.ts";
import { CallError, defineFunction, wrongType } from "./define.ts";
import { anything, orNull, text, whollyKnown } from "./parameters.ts";

// The functions of the built-in provider.

const SHORT_ESCAPES = new Map(Object.entries({ "\n": "\\n", "\r": "\\r", "\t": "\\t", '"': '\\"', "\\": "\\\\" }));

function quoted(string: string): string {
  const escaped = string.replace(/[$%]\{|["\\]|[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu, (found) => {
    if (found.endsWith("{")) return found.charAt(0) + found;
    const code = (found.codePointAt(0) ?? 0).toString(16);
    return (
      SHORT_ESCAPES.get(found) ?? (code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`)
    );
  });
  return `"${escaped}"`;
}

function sourceOf(value: Value): string {
  let source = "null";
  if (value.kind === "string") source = quoted(value.value);
  else if (value.kind === "number") source = formatNumber(value.value);
  else if (value.kind === "bool") source = `${value.value}`;
  else if (value.kind === "sequence") source = `[${value.items.map(sourceOf).join(", ")}]`;
  else if (value.kind === "mapping") {
    // A bare "for" as the first key would start a loop.
    source = value.entries.size > 0 ? `{\n${assignments(value.entries).replace(/^for /, '"for" ')}}` : "{}";
  }
  checkStringLength(source.length);
  return source;
}

const assignments = (entries: ReadonlyMap<string, Value>): string =>
  Array.from(entries, ([key, item]) => `${isIdentifier(key) ? key : quoted(key)} = ${sourceOf(item)}\n`).join("");

export const encode_expr = defineFunction({
  params: { value: orNull(whollyKnown(anything)) },
  returns: stringType,
  run: ({ value }) => layOut({ name: "", text: sourceOf(value) }),
});

export const encode_tfvars = defineFunction({
  params: { value: whollyKnown(anything) },
  returns: stringType,
  run({ value }) {
    if (value.kind !== "mapping") throw new CallError(wrongType("an object", value));
    if (![...value.entries.keys()].every(isIdentifier)) throw new CallError("a key cannot be the name of a variable");
    return layOut({ name: "", text: assignments(value.entries) });
  },
});

export const decode_tfvars = defineFunction({
  params: { src: text },
  returns: dynamicType,
  run({ src }) {
    try {
      const attributes = readAttributes(parseFile({ name: "<tfvars>", text: src }));
      return objectValue(Array.from(attributes, ([name, { expression }]) => [name, evaluate(expression, {})]));
    } catch (caught) {
      const reasons = diagnosticsOf(caught).map(({ summary, detail }) => `${summary}: ${detail}`);
      throw new CallError("the string is not a valid variables file", reasons.join(" "));
    }
  },
});
