import { diagnosticsOf, failure } from "../base/diagnostic.ts";
import { encodePlan } from "../core/plan/file.ts";
import { hasChanges } from "../core/plan/plan.ts";
import type { Planned } from "../core/plan/planned.ts";
import { parsePattern } from "../language/addresses/parse.ts";
import { countPlanned } from "../views/change-counts.ts";
import { printPlan } from "../views/plan.ts";
import { plainStyle } from "../views/style.ts";
import { whyJson } from "../views/why.ts";
import { planFileOf, plannedJson } from "../workspace/plans.ts";
import { subjectsOf } from "../workspace/why.ts";
import { plainDiagnostics } from "./convert.ts";
import { PlumbError } from "./error.ts";
import type { Plan } from "./types.ts";

type PlanInternals = { readonly planned: Planned; readonly directory: string };

/** The engine's plan for each handle. Callers cannot reach it, so they cannot alter it or log its secrets. */
const internals = new WeakMap<Plan, PlanInternals>();

/** `loaded` is the file that the plan came from, if any. */
export async function handleFor(planned: Planned, directory: string, loaded?: Uint8Array): Promise<Plan> {
  // Encrypting needs a key, which `bytes` could not wait for.
  const file = loaded ? Uint8Array.from(loaded) : planned.cipher() && (await planFileOf(planned));
  const handle: Plan = Object.freeze({
    hasChanges: hasChanges(planned.plan),
    hasDeferred: planned.plan.deferrals !== undefined,
    summary: Object.freeze(countPlanned(planned.plan.changes, planned.plan.invocations)),
    json: () => JSON.parse(plannedJson(planned)),
    text: () => printPlan(planned, plainStyle),
    why(address: string) {
      try {
        return whyJson(planned, subjectsOf(planned.plan, parsePattern(String(address))));
      } catch (caught) {
        throw new PlumbError(plainDiagnostics(diagnosticsOf(caught)));
      }
    },
    bytes: () => (file ? Buffer.from(file) : encodePlan(planned.plan)),
  });
  internals.set(handle, { planned, directory });
  return handle;
}

/** Gives a handle's plan. It checks the directory, since two empty states have no lineage to tell them apart. */
export function plannedOf(handle: Plan, directory: string): Planned {
  const found = internals.get(handle);
  if (!found) throw failure("not-a-plan", "Pass what plan or loadPlan gave. A copy will not do: use plan.bytes().");
  if (found.directory === directory) return found.planned;
  throw failure("plan-is-for-another-directory", `It was made in ${found.directory}, and this is ${directory}.`);
}
