import { planFaults } from "../checker/check.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Plan } from "../plan/plan.ts";
import type { Run } from "../scope/run.ts";

const MOST_SHOWN = 20;

/** No plan is shown, saved or applied unless the checker passes it. */
export function requireSound(plan: Plan, { configuration, providers }: Run): void {
  const faults = planFaults(plan, configuration, providers);
  if (faults.length === 0) return;
  const lines = faults.slice(0, MOST_SHOWN).map((fault) => `  ${fault}`);
  throw failure(
    "The plan failed its check",
    `Nothing was changed. Unless the plan file was altered, this is a bug in plumb: please report it.\n${lines.join("\n")}`,
  );
}
