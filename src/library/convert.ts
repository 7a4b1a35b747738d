import type * as engine from "../base/diagnostic.ts";
import type { Range } from "../base/source.ts";
import type * as events from "../core/plan/events.ts";
import { plainJson } from "../core/plan/json/values.ts";
import type { ApplyOutcome } from "../core/plan/outcome.ts";
import type { JsonValue } from "../formats/json.ts";
import { plainDocument } from "../formats/writable.ts";
import type { Value } from "../language/values/value.ts";
import { countApplied } from "../views/change-counts.ts";
import { distinct } from "../views/diagnostics.ts";
import { lineAndColumn } from "../views/excerpt.ts";
import type { ApplyResult, Diagnostic, RunEvent } from "./types.ts";

// The engine's data, as the plain objects that callers get.

export const plainValue = (value: Value): JsonValue => plainDocument<JsonValue>(plainJson(value));

export const plainPosition = ({ file, start }: Range) => ({ file: file.name, ...lineAndColumn(file, start) });

const plainDiagnostic = ({ severity, code, summary, detail, at, address }: engine.Diagnostic): Diagnostic => ({
  severity,
  code,
  summary,
  detail,
  ...(at && plainPosition(at)),
  ...(address && { address }),
});

export const plainDiagnostics = (all: readonly engine.Diagnostic[]): Diagnostic[] => distinct(all).map(plainDiagnostic);

export function plainEvent(event: events.RunEvent): RunEvent | undefined {
  if (event.kind === "warning") return { type: "warning", diagnostic: plainDiagnostic(event.diagnostic) };
  const { address, deposed } = event;
  if ("line" in event) return { type: "log", message: event.line, address: address.id };
  if (event.kind !== "started" && event.kind !== "finished") return undefined;
  const subject = { activity: event.activity, address: address.id, ...(deposed && { deposed }) };
  return event.kind === "started"
    ? { type: "started", ...subject }
    : { type: "finished", ...subject, failed: event.failed };
}

export const plainResult = (outcome: ApplyOutcome): ApplyResult => ({
  summary: countApplied(outcome),
  operations: outcome.operations.map(({ kind, address, deposed, status }) => ({
    action: kind,
    address: address.id,
    ...(deposed && { deposed }),
    status,
  })),
  outputs: Object.fromEntries(
    Array.from(outcome.state.outputs, ([name, { value, sensitive }]) => [
      name,
      { value: plainValue(value), sensitive },
    ]),
  ),
});
