import type { Activity, ObjectLabel, RunEvent } from "../core/plan/events.ts";
import { invocationName } from "../core/plan/plan.ts";
import { escapeControls, objectName } from "./prose.ts";
import type { Style } from "./style.ts";

export type ProgressEvent = Exclude<RunEvent, { kind: "warning" }>;
export type StartEvent = Extract<RunEvent, { kind: "started" }>;

const WORDS: Readonly<Record<Activity, { readonly start: string; readonly still?: string; readonly end?: string }>> = {
  refresh: { start: "Refreshing state" },
  import: { start: "Preparing import" },
  read: { start: "Reading", still: "reading", end: "Read" },
  create: { start: "Creating", still: "creating", end: "Creation" },
  update: { start: "Modifying", still: "modifying", end: "Modifications" },
  delete: { start: "Destroying", still: "destroying", end: "Destruction" },
  open: { start: "Opening", still: "opening", end: "Opening" },
  renew: { start: "Renewing", still: "renewing", end: "Renewal" },
  close: { start: "Closing", still: "closing", end: "Closing" },
  invoke: { start: "Invoking" },
};

export const printFailure = (
  { address, activity }: Pick<StartEvent, "address" | "activity">,
  elapsed: number,
): string => `${address.id}: ${WORDS[activity].end} errored after ${duration(elapsed)}`;

export const subjectOf = (event: ProgressEvent): string =>
  event.address.block.mode === "action" ? invocationName(event) : objectName(event.address.id, event.deposed);

export const labelOf = (label: ObjectLabel | undefined): string =>
  label ? ` [${label.name}=${escapeControls(label.value)}]` : "";

/** Such as `0s`, `1m5s` or `1h0m2s`. */
export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours > 0 ? `${hours}h` : ""}${seconds >= 60 ? `${minutes}m` : ""}${seconds % 60}s`;
}

/** The line for an event, if it has one. `elapsed` is the time since its activity started. */
export function printProgress(event: ProgressEvent, elapsed: number, style: Style): string {
  const line = (text: string): string => `${style.bold(`${subjectOf(event)}: ${text}`)}\n`;
  switch (event.kind) {
    case "started":
      if (event.activity === "invoke") return `${style.bold(`Action started: ${subjectOf(event)}`)}\n`;
      return line(`${WORDS[event.activity].start}...${labelOf(event.label)}`);
    case "action-output":
      return `${style.bold(`Action ${subjectOf(event)}:`)} ${event.line}\n`;
    case "finished": {
      if (event.activity === "invoke") {
        const text = event.failed ? `failed: ${subjectOf(event)} - ${event.error}` : `complete: ${subjectOf(event)}`;
        return `${style.bold(`Action ${text}`)}\n`;
      }
      const { end } = WORDS[event.activity];
      if (!end || event.failed) return "";
      const label = event.activity === "delete" ? "" : labelOf(event.label);
      return `${style.bold(`${event.address.id}: ${end} complete after ${duration(elapsed)}${label}`)}\n`;
    }
    case "imported":
      return line(`Importing...${labelOf(event.label)}`) + line(`Import complete${labelOf(event.label)}`);
    case "postponed":
      return line("Configuration unknown, deferring...");
    case "provisioning":
      return line(`Provisioning with '${event.provisioner}'...`);
    case "provisioned":
      return "";
    case "provisioner-output":
      return `${style.bold(`${event.address.id} (${event.provisioner}):`)} ${event.line}\n`;
  }
}

const LONGEST_LABEL = 80;

function truncateMiddle(text: string): string {
  const half = (LONGEST_LABEL - 3) / 2;
  return text.length <= LONGEST_LABEL ? text : `${text.slice(0, Math.ceil(half))}...${text.slice(-Math.floor(half))}`;
}

export function printStillRunning(event: StartEvent, elapsed: number, style: Style): string {
  const { still } = WORDS[event.activity];
  if (!still) return "";
  const seconds = Math.round(elapsed / 1000);
  const [minutes, rest] = [Math.floor(seconds / 60), seconds % 60].map((part) => String(part).padStart(2, "0"));
  const label = event.label ? `${event.label.name}=${truncateMiddle(escapeControls(event.label.value))}, ` : "";
  return `${style.bold(`${subjectOf(event)}: Still ${still}... [${label}${minutes}m${rest}s elapsed]`)}\n`;
}
