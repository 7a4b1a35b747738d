import type { Diagnostic } from "../base/diagnostic.ts";
import { LANGUAGE_VERSION, PLUMB_VERSION } from "../base/release.ts";
import type { InitEvent } from "../core/engine/init.ts";
import type { Activity, ObjectLabel } from "../core/plan/events.ts";
import { plainJson } from "../core/plan/json/values.ts";
import type { ApplyOutcome } from "../core/plan/outcome.ts";
import { type Change, isReplace, type Plan, type Reason } from "../core/plan/plan.ts";
import type { ChangeCounts, RunMessages, StreamChange, StreamId, StreamOutput } from "../formats/run-stream.ts";
import type { Writable } from "../formats/writable.ts";
import { typeToJson } from "../language/values/json-codec.ts";
import { sortedByKey } from "../language/values/text.ts";
import { PLACEHOLDER, shownAddress } from "../secrets/instance-keys.ts";
import { withGuessedCopies } from "../state/guess-copies.ts";
import type { State } from "../state/state.ts";
import { type ApplyCommand, appliedLine, countApplied, countPlanned, plannedCountsText } from "./change-counts.ts";
import { printInitEvent, printInitialized } from "./init.ts";
import { isHiddenOutput } from "./outputs.ts";
import { isShown } from "./plan.ts";
import {
  labelOf,
  type ProgressEvent,
  printFailure,
  printProgress,
  printStillRunning,
  type StartEvent,
  subjectOf,
} from "./progress.ts";
import { shownChange } from "./resource-change.ts";
import { streamActionEvent, streamInvocations } from "./stream-actions.ts";
import { resourceJson } from "./stream-addresses.ts";
import { diagnosticHeading, type MessagePrinter, printMessage } from "./stream-message.ts";
import { plainStyle } from "./style.ts";
import { diagnosticJson } from "./validation.ts";

// The `-json` output of plan and apply: one object a line, in Terraform's machine-readable UI format.

const line: MessagePrinter<RunMessages> = printMessage;

export const streamVersion = (): string =>
  line("version", `plumb ${PLUMB_VERSION}`, { terraform: LANGUAGE_VERSION, plumb: PLUMB_VERSION, ui: "1.3" });

export const streamLog = (text: string): string => (text.trim() === "" ? "" : line("log", text.trim(), {}));

const INIT_CODES: Partial<Record<InitEvent["kind"], string>> = {
  copy: "copying_configuration_message",
  empty: "output_init_empty_message",
  backend: "initializing_backend_message",
  "backend-configured": "backend_configured_success",
  modules: "initializing_modules_message",
  providers: "initializing_provider_plugin_from_config_message",
  "lock-file": "lock_info",
};

export function streamInitEvent(event: InitEvent): string {
  const [text, message_code] = [printInitEvent(event, plainStyle), INIT_CODES[event.kind]];
  return message_code ? line("init_output", text.trim(), { message_code }) : streamLog(text);
}

export const streamInitialized = (): string =>
  line("init_output", printInitialized(false, plainStyle).trim(), { message_code: "output_init_success_message" });

export function streamDiagnostic(diagnostic: Diagnostic): string {
  const { text, level } = diagnosticHeading(diagnostic);
  return line("diagnostic", text, { diagnostic: diagnosticJson(diagnostic) }, level);
}

const labelJson = (label: ObjectLabel | undefined): StreamId => ({ id_key: label?.name, id_value: label?.value });

const familyOf = (activity: Activity): "ephemeral_op" | "apply" =>
  activity === "open" || activity === "renew" || activity === "close" ? "ephemeral_op" : "apply";

const seconds = (milliseconds: number): number => Math.round(milliseconds / 1000);

export function streamProgress(event: ProgressEvent, elapsed: number): string {
  if (event.kind === "action-output" || event.address.block.mode === "action") return streamActionEvent(event);
  const text = printProgress(event, elapsed, plainStyle);
  const resource = resourceJson(event.address);
  const subject = subjectOf(event);
  if (event.kind === "imported") return "";
  if (event.kind === "postponed") return streamLog(text);
  if (event.kind === "provisioning")
    return line("provision_start", text, { hook: { resource, provisioner: event.provisioner } });
  if (event.kind === "provisioner-output") {
    const { provisioner, line: output } = event;
    return line("provision_progress", `${subject}: (${provisioner}): ${output}`, {
      hook: { resource, provisioner, output },
    });
  }
  if (event.kind === "provisioned") {
    const { provisioner } = event;
    const end = event.failed ? "errored" : "complete";
    return line(`provision_${end}`, `${subject}: (${provisioner}) Provisioning ${end}`, {
      hook: { resource, provisioner },
    });
  }
  const action = event.activity;
  const id = labelJson(event.label);
  if (action === "import") return "";
  if (action === "refresh") {
    if (event.kind === "started") return line("refresh_start", text, { hook: { resource, ...id } });
    return event.failed
      ? ""
      : line("refresh_complete", `${subject}: Refresh complete${labelOf(event.label)}`, { hook: { resource, ...id } });
  }
  const family = familyOf(action);
  if (event.kind === "started") return line(`${family}_start`, text, { hook: { resource, action, ...id } });
  const elapsed_seconds = seconds(elapsed);
  if (event.failed) {
    return line(`${family}_errored`, printFailure(event, elapsed), {
      hook: { resource, action, elapsed_seconds },
    });
  }
  const hook = { resource, action, ...(action === "delete" ? {} : id), elapsed_seconds };
  return line(`${family}_complete`, text, { hook });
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

function actionOf({ action, movedFrom, importing }: Change): StreamChange["action"] {
  if (action === "no-op") return movedFrom ? "move" : importing ? "import" : "noop";
  return isReplace(action) ? "replace" : action === "forget" ? "remove" : action;
}

function changeJson(change: Change): StreamChange {
  const { address, movedFrom, reason, importing } = change;
  return {
    resource: resourceJson(address),
    previous_resource: movedFrom && resourceJson(movedFrom),
    action: actionOf(change),
    reason: reason && (REASONS[reason] ?? reason),
    importing: importing && ("id" in importing ? { id: importing.isSecret ? PLACEHOLDER : importing.id } : {}),
    generated_config: change.generatedConfig,
  };
}

const withInvocations = (counts: ChangeCounts): ChangeCounts => ({
  ...counts,
  action_invocation: counts.action_invocation ?? 0,
});

const outputsLine = (outputs: readonly (readonly [string, Writable<StreamOutput>])[]): string =>
  line("outputs", `Outputs: ${outputs.length}`, { outputs: sortedByKey(outputs) });

export const streamPlannedChanges = (plan: Plan): string =>
  (plan.mode === "refresh-only" ? [] : plan.changes.filter(isShown))
    .map((one) => shownChange(one, plan))
    .map((one) => line("planned_change", `${one.address.id}: Plan to ${actionOf(one)}`, { change: changeJson(one) }))
    .join("") + streamInvocations(plan);

export function streamPlan(plan: Plan): string {
  const drift = plan.drift
    .filter(({ action }) => action !== "no-op" || plan.mode === "refresh-only")
    .map((one) => shownChange(one, plan))
    .map((one) =>
      line("resource_drift", `${one.address.id}: Drift detected (${actionOf(one)})`, { change: changeJson(one) }),
    );
  const counts = countPlanned(plan.changes, plan.invocations);
  const outputs = plan.outputs.map(
    ({ name, sensitive, action }) => [name, { sensitive, action: action.replace("-", "") }] as const,
  );
  return [
    ...drift,
    streamPlannedChanges(plan),
    line("change_summary", `Plan: ${plannedCountsText(counts)}`, {
      changes: { ...withInvocations(counts), operation: "plan" },
    }),
    outputs.length > 0 ? outputsLine(outputs) : "",
  ].join("");
}

export function streamApplySummary(outcome: ApplyOutcome, operation: ApplyCommand): string {
  const counts = countApplied(outcome);
  return line("change_summary", appliedLine(counts, operation), { changes: { ...withInvocations(counts), operation } });
}

export function streamOutputs(state: State): string {
  return outputsLine(
    Array.from(withGuessedCopies(state).outputs, ([name, output]) => {
      const { value, sensitive } = output;
      const shown = isHiddenOutput(output) ? undefined : plainJson(value);
      return [name, { sensitive, type: typeToJson(value.type), value: shown }];
    }),
  );
}

/** Only plumb has this type of message. Readers of Terraform's format skip types that they do not know. */
export function streamUnfinishedOperations({ operations, state }: ApplyOutcome): string {
  const undone = operations.filter(({ status }) => status !== "done");
  if (undone.length === 0) return "";
  return line("apply_account", `${undone.length} of ${operations.length} planned operations were not carried out`, {
    operations: undone.map(({ address, deposed, kind, status }) => ({
      resource: resourceJson(shownAddress(address, state.notes.secretKeys)),
      deposed,
      action: kind,
      status,
    })),
  });
}
