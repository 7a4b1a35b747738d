import { plannedJson } from "../api/plans.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Planned } from "../engine/planning.ts";
import { encodePlan } from "../plan/file.ts";
import { hasChanges } from "../plan/plan.ts";
import { printPlan } from "../views/plan.ts";
import { plainStyle } from "../views/style.ts";
import { tallyOfChanges } from "../views/tally.ts";
import type { Plan } from "./types.ts";

type Behind = { readonly planned: Planned; readonly directory: string };

/** Out of the caller's reach, so that what is applied is what was planned, and logging a plan shows no secret. */
const behind = new WeakMap<Plan, Behind>();

export function handleFor(planned: Planned, directory: string): Plan {
  const handle: Plan = Object.freeze({
    hasChanges: hasChanges(planned.plan),
    summary: Object.freeze(tallyOfChanges(planned.plan.changes)),
    json: () => JSON.parse(plannedJson(planned)),
    text: () => printPlan(planned, plainStyle),
    bytes: () => encodePlan(planned.plan),
  });
  behind.set(handle, { planned, directory });
  return handle;
}

/** Two empty states look alike, so only this stops a plan from being applied in the wrong one of two workspaces. */
export function plannedBehind(handle: Plan, directory: string): Planned {
  const found = behind.get(handle);
  if (!found) throw failure("Not a plan", "Pass what plan or loadPlan gave. A copy will not do: use plan.bytes().");
  if (found.directory === directory) return found.planned;
  throw failure("Plan is for another directory", `It was made in ${found.directory}, and this is ${directory}.`);
}
