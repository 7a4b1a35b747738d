// The messages of `-json` that are about actions.
import { EVENTS_JSON } from "../core/plan/json/invocations.ts";
import type { Plan } from "../core/plan/plan.ts";
import type { RunMessages, StreamActionHook } from "../formats/run-stream.ts";
import { shownAddress } from "../secrets/instance-keys.ts";
import type { ProgressEvent } from "./progress.ts";
import { actionJson, resourceJson } from "./stream-addresses.ts";
import { type MessagePrinter, printMessage } from "./stream-message.ts";

const line: MessagePrinter<RunMessages> = printMessage;

export const streamInvocations = ({ invocations = [], prior: { notes } }: Plan): string =>
  invocations
    .map(({ address, trigger }) => {
      const action = actionJson(shownAddress(address, notes.secretKeys));
      const lifecycle_trigger = trigger && {
        triggering_resource: resourceJson(shownAddress(trigger.resource, notes.secretKeys)),
        triggering_event: EVENTS_JSON[trigger.event],
        action_trigger_block_index: trigger.block,
        actions_list_index: trigger.position,
      };
      const invocation = { action_addr: action, lifecycle_trigger, action_trigger: trigger ? undefined : {} };
      return line("planned_action_invocation", `planned action invocation: ${action.action}`, { invocation });
    })
    .join("");

export function streamActionEvent(event: ProgressEvent): string {
  const { address, trigger } = event;
  const hook: StreamActionHook = {
    action: actionJson(address),
    lifecycle: trigger && {
      resource: resourceJson(trigger.resource),
      trigger_index: trigger.block,
      actions_index: trigger.position,
      trigger_event: EVENTS_JSON[trigger.event],
    },
    invoke: trigger ? undefined : {},
  };
  if (event.kind === "started") {
    const start = trigger ? `${trigger.resource.id}.trigger[${trigger.block}]: ` : "";
    return line("action_start", `${start}Action started: ${address.id}`, { hook });
  }
  const start = trigger ? `${trigger.resource.id} (${trigger.block}): ` : "";
  if (event.kind === "action-output")
    return line("action_progress", `${start}${address.id} - ${event.line}`, { hook: { ...hook, message: event.line } });
  if (event.kind !== "finished") return "";
  const { failed, error = "" } = event;
  return failed
    ? line("action_errored", `${start}Action errored: ${address.id} - ${error}`, { hook: { ...hook, error } })
    : line("action_complete", `${start}Action complete: ${address.id}`, { hook });
}
