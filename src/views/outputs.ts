import { failure } from "../diagnostics/diagnostic.ts";
import { renderValue } from "../language/render.ts";
import { plainJson } from "../plan/json/values.ts";
import type { State, StoredOutput } from "../state/state.ts";
import { aType } from "../values/describe.ts";
import { writeJson } from "../values/json.ts";
import { typeToJson } from "../values/json-codec.ts";
import { formatNumber } from "../values/number.ts";
import { sortedByKey } from "../values/text.ts";
import { escapedInState, holdsSecret } from "./diff/secrets.ts";

type Outputs = ReadonlyMap<string, StoredOutput>;

export function printOutputs(state: State): string {
  const escaped = escapedInState(state);
  return Array.from(
    sortedByKey(state.outputs),
    ([name, { value, sensitive }]) =>
      `${name} = ${sensitive || holdsSecret(value, escaped) ? "<sensitive>" : renderValue(value)}\n`,
  ).join("");
}

export function printOutputsAsJson(outputs: Outputs): string {
  const entries = Array.from(
    sortedByKey(outputs),
    ([name, { value, sensitive }]) =>
      [name, { sensitive, type: typeToJson(value.type), value: plainJson(value) }] as const,
  );
  return `${writeJson(new Map(entries), "  ")}\n`;
}

/** An output that is asked for by name is shown even if it is sensitive. */
export function printOutput(name: string, { value }: StoredOutput, format: "text" | "json" | "raw"): string {
  if (format === "text") return `${renderValue(value)}\n`;
  if (format === "json") return `${writeJson(plainJson(value))}\n`;
  if (value.kind === "string" || value.kind === "bool") return String(value.value);
  if (value.kind === "number") return formatNumber(value.value);
  const what = value.kind === "null" ? "null" : aType(value.type);
  throw failure(
    "Unsupported value for raw output",
    `-raw prints a string, a number or a boolean, and output "${name}" is ${what}. Use -json for it.`,
  );
}
