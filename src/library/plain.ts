import type * as engine from "../diagnostics/diagnostic.ts";
import { lineAt, type Range } from "../diagnostics/source.ts";
import type * as events from "../plan/events.ts";
import { plainJson } from "../plan/json/values.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import type { Redact } from "../plan/redact.ts";
import { writeJson } from "../values/json.ts";
import type { Value } from "../values/value.ts";
import { distinct } from "../views/diagnostics.ts";
import { tallyOfOutcome } from "../views/tally.ts";
import type { JsonValue } from "./formats.ts";
import type { ApplyResult, Diagnostic, RunEvent } from "./types.ts";

// The engine's data, as the plain objects that callers get.

export const unredacted: Redact = (text) => text;

export const plainValue = (value: Value): JsonValue => JSON.parse(writeJson(plainJson(value)));

export function plainPlace({ file, start }: Range) {
  const line = lineAt(file, start);
  return { file: file.name, line: line.number, column: [...file.text.slice(line.start, start)].length + 1 };
}

const plainDiagnostic = (
  { severity, code, summary, detail, at, address }: engine.Diagnostic,
  redact: Redact,
): Diagnostic => ({
  severity,
  // A code is made from its summary, and a provider's summary may quote a secret.
  code: redact(summary) === summary ? code : "provider-message",
  summary: redact(summary),
  detail: redact(detail),
  ...(at && plainPlace(at)),
  ...(address && { address }),
});

export const plainDiagnostics = (all: readonly engine.Diagnostic[], redact = unredacted): Diagnostic[] =>
  distinct(all).map((one) => plainDiagnostic(one, redact));

export function plainEvent(event: events.RunEvent, redact: Redact): RunEvent | undefined {
  if (event.kind === "warning") return { type: "warning", diagnostic: plainDiagnostic(event.diagnostic, redact) };
  const { address, deposed } = event;
  if (event.kind === "provisioner-output") return { type: "log", message: redact(event.line), address: address.id };
  if (event.kind !== "started" && event.kind !== "finished") return undefined;
  const subject = { activity: event.activity, address: address.id, ...(deposed && { deposed }) };
  return event.kind === "started"
    ? { type: "started", ...subject }
    : { type: "finished", ...subject, failed: event.failed };
}

export const plainResult = (outcome: ApplyOutcome): ApplyResult => ({
  summary: tallyOfOutcome(outcome),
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
