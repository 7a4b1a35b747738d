import { shownAddress } from "../../secrets/instance-keys.ts";
import { Redactor } from "../../secrets/redactor.ts";
import type { RunEvent } from "../plan/events.ts";
import { mapFailure } from "../plan/planned.ts";
import type { RunOptions } from "./options.ts";

function redactedEvent(event: RunEvent, redactor: Redactor): RunEvent {
  if (event.kind === "warning") return { ...event, diagnostic: redactor.diagnostic(event.diagnostic) };
  const address = shownAddress(event.address, redactor.keys);
  const trigger = event.trigger && { ...event.trigger, resource: shownAddress(event.trigger.resource, redactor.keys) };
  const shown = address === event.address && !trigger ? event : { ...event, address, trigger };
  if ("line" in shown) return { ...shown, line: redactor.text(shown.line, event.address.id) };
  return shown.kind === "finished" && shown.error
    ? { ...shown, error: redactor.text(shown.error, event.address.id) }
    : shown;
}

/**
 * Runs `work` with a `Redactor`, to which the engine reports each secret that it meets. Those secrets are then removed
 * from every event that `work` sends and every failure that it throws.
 */
export async function withRedaction<Options extends RunOptions, T>(
  options: Options,
  work: (options: Options & { readonly redactor: Redactor }) => Promise<T>,
): Promise<T> {
  const { onEvent, redactor = new Redactor() } = options;
  try {
    return await work({
      ...options,
      redactor,
      onEvent: onEvent && ((event: RunEvent) => onEvent(redactedEvent(event, redactor))),
    });
  } catch (caught) {
    throw mapFailure(caught, (one) => redactor.diagnostic(one));
  }
}
