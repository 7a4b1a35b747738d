import { type Address, formatKey, localName } from "../addresses/address.ts";
import { LANGUAGE_VERSION, PLUMB_VERSION } from "../addresses/release.ts";
import { type Diagnostic, isError } from "../diagnostics/diagnostic.ts";
import type { Activity, Label } from "../plan/events.ts";
import { plainJson } from "../plan/json/values.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import { type Change, isReplace, type Plan, type Reason } from "../plan/plan.ts";
import type { State } from "../state/state.ts";
import { type WritableJson, writeJson } from "../values/json.ts";
import { typeToJson } from "../values/json-codec.ts";
import { sortedByKey } from "../values/text.ts";
import { escapedInState, holdsSecret } from "./diff/secrets.ts";
import { isShown } from "./plan.ts";
import { type ProgressEvent, printProgress, printStillRunning, type StartEvent, subjectOf } from "./progress.ts";
import { plainStyle } from "./style.ts";
import { type ApplyCommand, appliedLine, plannedCounts, tallyOfChanges, tallyOfOutcome } from "./tally.ts";
import { diagnosticJson } from "./validation.ts";

// The `-json` output of plan and apply: one object a line, in Terraform's machine-readable UI format.

export type Fields = Readonly<Record<string, WritableJson | undefined>>;

export function line(type: string, message: string, fields: Fields = {}, level = "info"): string {
  const header = {
    "@level": level,
    "@message": message.trimEnd(),
    "@module": "terraform.ui",
    "@timestamp": new Date().toISOString().replace("Z", "000Z"),
  };
  return `${writeJson({ ...header, ...fields, type })}\n`;
}

export const streamVersion = (): string =>
  line("version", `plumb ${PLUMB_VERSION}`, { terraform: LANGUAGE_VERSION, plumb: PLUMB_VERSION, ui: "1.3" });

export const streamLog = (text: string): string => (text.trim() === "" ? "" : line("log", text.trim()));

export function streamDiagnostic(diagnostic: Diagnostic): string {
  const [word, level] = isError(diagnostic) ? ["Error", "error"] : ["Warning", "warn"];
  return line("diagnostic", `${word}: ${diagnostic.summary}`, { diagnostic: diagnosticJson(diagnostic) }, level);
}

const resourceJson = ({ id, module, block, key }: Address): WritableJson => ({
  addr: id,
  module: module.id,
  resource: localName(block) + formatKey(key),
  implied_provider: block.type.split("_")[0],
  resource_type: block.type,
  resource_name: block.name,
  resource_key: key,
});

const labelJson = (label: Label | undefined): Fields => ({ id_key: label?.name, id_value: label?.value });

const familyOf = (activity: Activity): string =>
  activity === "open" || activity === "renew" || activity === "close" ? "ephemeral_op" : "apply";

const seconds = (milliseconds: number): number => Math.round(milliseconds / 1000);

export function streamProgress(event: ProgressEvent, elapsed: number): string {
  const text = printProgress(event, elapsed, plainStyle);
  const hook = (type: string, message: string, fields: Fields): string =>
    line(type, message, { hook: { resource: resourceJson(event.address), ...fields } });
  if (event.kind === "postponed") return streamLog(text);
  if (event.kind === "provisioning") return hook("provision_start", text, { provisioner: event.provisioner });
  if (event.kind === "provisioner-output") {
    return hook("provision_progress", text, { provisioner: event.provisioner, output: event.line });
  }
  if (event.kind === "provisioned") {
    const { provisioner } = event;
    const end = event.failed ? "errored" : "complete";
    return hook(`provision_${end}`, `${subjectOf(event)}: (${provisioner}) Provisioning ${end}`, { provisioner });
  }
  const { activity: action, label } = event;
  if (action === "import") return "";
  if (action === "refresh") {
    if (event.kind === "started") return hook("refresh_start", text, labelJson(label));
    return event.failed ? "" : hook("refresh_complete", `${subjectOf(event)}: Refresh complete`, labelJson(label));
  }
  const family = familyOf(action);
  if (event.kind === "started") return hook(`${family}_start`, text, { action, ...labelJson(label) });
  const elapsed_seconds = seconds(elapsed);
  if (event.failed) {
    return hook(`${family}_errored`, `${subjectOf(event)}: Failed to ${action}`, { action, elapsed_seconds });
  }
  return hook(`${family}_complete`, text, {
    action,
    ...(action === "delete" ? {} : labelJson(label)),
    elapsed_seconds,
  });
}

export function streamStillRunning(event: StartEvent, elapsed: number): string {
  const text = printStillRunning(event, elapsed, plainStyle);
  const hook = { resource: resourceJson(event.address), action: event.activity, elapsed_seconds: seconds(elapsed) };
  return text && line(`${familyOf(event.activity)}_progress`, text, { hook });
}

const REASONS: Partial<Record<Reason, string>> = {
  replace_because_tainted: "tainted",
  replace_because_cannot_update: "cannot_update",
  replace_by_request: "requested",
  replace_by_triggers: "replace_triggered_by",
};

function actionOf({ action, movedFrom, importing }: Change): string {
  if (action === "no-op") return movedFrom ? "move" : importing ? "import" : "noop";
  return isReplace(action) ? "replace" : action === "forget" ? "remove" : action;
}

function changeJson(change: Change): WritableJson {
  const { address, movedFrom, reason, importing } = change;
  return {
    resource: resourceJson(address),
    previous_resource: movedFrom && resourceJson(movedFrom),
    action: actionOf(change),
    reason: reason && (REASONS[reason] ?? reason),
    importing: importing && ("id" in importing ? { id: importing.id } : {}),
    generated_config: change.generatedConfig,
  };
}

const outputsLine = (outputs: readonly (readonly [string, WritableJson])[]): string =>
  line("outputs", `Outputs: ${outputs.length}`, { outputs: sortedByKey(outputs) });

export const streamPlannedChanges = ({ mode, changes }: Plan): string =>
  (mode === "refresh-only" ? [] : changes.filter(isShown))
    .map((one) => line("planned_change", `${one.address.id}: Plan to ${actionOf(one)}`, { change: changeJson(one) }))
    .join("");

export function streamPlan(plan: Plan): string {
  const drift = plan.drift
    .filter(({ action }) => action !== "no-op" || plan.mode === "refresh-only")
    .map((one) =>
      line("resource_drift", `${one.address.id}: Drift detected (${actionOf(one)})`, { change: changeJson(one) }),
    );
  const tally = tallyOfChanges(plan.changes);
  const outputs = plan.outputs.map(
    ({ name, sensitive, action }) => [name, { sensitive, action: action.replace("-", "") }] as const,
  );
  return [
    ...drift,
    streamPlannedChanges(plan),
    line("change_summary", `Plan: ${plannedCounts(tally)}`, { changes: { ...tally, operation: "plan" } }),
    outputs.length > 0 ? outputsLine(outputs) : "",
  ].join("");
}

export function streamApplySummary(outcome: ApplyOutcome, operation: ApplyCommand): string {
  const tally = tallyOfOutcome(outcome);
  return line("change_summary", appliedLine(tally, operation), { changes: { ...tally, operation } });
}

export function streamOutputs(state: State): string {
  const escaped = escapedInState(state);
  return outputsLine(
    Array.from(state.outputs, ([name, { value, sensitive }]) => {
      const shown = sensitive || holdsSecret(value, escaped) ? undefined : plainJson(value);
      return [name, { sensitive, type: typeToJson(value.type), value: shown }];
    }),
  );
}

/** A message type of plumb's own, which readers of the format pass over. */
export function streamAccount({ operations }: ApplyOutcome): string {
  const undone = operations.filter(({ status }) => status !== "done");
  if (undone.length === 0) return "";
  return line("apply_account", `${undone.length} of ${operations.length} planned operations were not carried out`, {
    operations: undone.map(({ address, deposed, kind, status }) => ({
      resource: resourceJson(address),
      deposed,
      action: kind,
      status,
    })),
  });
}
