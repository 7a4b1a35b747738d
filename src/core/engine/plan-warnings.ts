import type { Diagnostic } from "../../base/diagnostic.ts";
import { placeOf } from "../../base/source.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import type { RunEvent } from "../plan/events.ts";
import type { PlanWarning } from "../plan/plan.ts";
import type { Planned } from "../plan/planned.ts";
import type { RunOptions } from "./options.ts";

/** Makes a plan, and puts its warnings in it. They are redacted last, when every secret of the run is known. */
export async function keepingWarnings<Options extends RunOptions & { readonly redactor: Redactor }>(
  options: Options,
  makePlan: (options: Options) => Promise<Planned>,
): Promise<Planned> {
  const heard: Diagnostic[] = [];
  const onEvent = (event: RunEvent): void => {
    if (event.kind === "warning") heard.push(event.diagnostic);
    options.onEvent?.(event);
  };
  const planned = await makePlan({ ...options, onEvent });
  const warnings = heard.map((one): PlanWarning => {
    const { code, summary, detail, address, at } = options.redactor.diagnostic(one);
    return { code, summary, detail, address, place: at && placeOf(at) };
  });
  return warnings.length > 0 ? { ...planned, plan: { ...planned.plan, warnings } } : planned;
}
