// The checker proves a plan from the configuration and the stored state, in both directions: all that the plan holds
// has a cause, and all that has a cause is in the plan. It shares no code for moves, selection or order with the
// planner, so that one mistake cannot hide in both. It asks no provider about an object, so what only a provider can
// say is taken from the plan. docs/architecture.md lists those parts.

import type { Address } from "../../language/addresses/address.ts";
import type { State } from "../../state/state.ts";
import { currentChanges, type Plan } from "../plan/plan.ts";
import type { PlanRequest } from "../plan/request.ts";
import type { Run } from "../scope/run.ts";
import { actionFaults } from "./actions.ts";
import type { CheckContext } from "./context.ts";
import { coverageFaults } from "./coverage.ts";
import { deferralFaults, deferralTest } from "./deferrals.ts";
import { dependentFaults } from "./dependents.ts";
import { evaluateAgain } from "./evaluation.ts";
import { importFaults } from "./imports.ts";
import { invocationFaults } from "./invocations.ts";
import { movedInstances, unmoved } from "./moves.ts";
import { operationFaults } from "./operations.ts";
import { orderFaults } from "./order.ts";
import { outputFaults } from "./outputs.ts";
import { priorFaults } from "./prior.ts";
import { requestFaults } from "./request.ts";
import { safetyFaults } from "./safety.ts";
import { makesMoves, selectedBy } from "./selection.ts";
import { unreadFaults } from "./unread.ts";
import { usesOf } from "./uses.ts";

/** Every way in which a plan breaks its contract. For a plan that plumb made, any finding is a bug in plumb. */
export async function planFaults(plan: Plan, run: Run, state: State, request?: PlanRequest): Promise<string[]> {
  const { configuration, providers: schemas } = run;
  const { graph } = configuration;
  const uses = usesOf(graph);
  const moved = movedInstances(configuration, state);
  const stored = makesMoves(plan, graph, moved, uses) ? moved : unmoved(state);
  const asked = selectedBy(plan, graph, stored);
  const waits = deferralTest(plan);
  const isDeferred = (address: Address): boolean => waits(address) && asked.has(address);
  const selected = { ...asked, has: (address: Address) => asked.has(address) && !waits(address) };
  const changes = currentChanges(plan.changes);
  const evaluation = await evaluateAgain(plan, run, changes, selected, isDeferred);
  const context: CheckContext = {
    plan,
    configuration,
    schemas,
    state,
    stored,
    selected,
    isDeferred,
    uses,
    changes,
    evaluation,
  };

  const malformed = [...operationFaults(plan)];
  return [
    ...requestFaults(context, request),
    ...priorFaults(context),
    ...coverageFaults(context),
    ...deferralFaults(context),
    ...(await dependentFaults(context, run)),
    ...unreadFaults(context),
    ...actionFaults(context),
    ...(await invocationFaults(context)),
    ...importFaults(context),
    ...outputFaults(context),
    ...malformed,
    ...(malformed.length > 0 ? [] : orderFaults(plan, graph, uses)),
    ...safetyFaults(plan, graph, schemas),
  ];
}
