import type { Configuration } from "../config/configuration.ts";
import type { Plan } from "../plan/plan.ts";
import type { SchemaLookup } from "../providers/lifecycle/lookup.ts";
import { coverageFaults, importFaults } from "./coverage.ts";
import { operationFaults } from "./operations.ts";
import { orderFaults } from "./order.ts";
import { safetyFaults } from "./safety.ts";
import { selectionFaults } from "./selection.ts";
import { usesOf } from "./uses.ts";

/**
 * Every way in which a plan breaks its contract. It shares no ordering or selection code with the planner, so that one
 * mistake cannot hide in both. For a plan that plumb made, any finding is a bug in plumb.
 */
export function planFaults(plan: Plan, configuration: Configuration, schemas: SchemaLookup): string[] {
  const uses = usesOf(configuration.graph);
  const malformed = [...operationFaults(plan)];
  return [
    ...coverageFaults(plan, configuration),
    ...importFaults(plan, configuration),
    ...malformed,
    ...(malformed.length > 0 ? [] : orderFaults(plan, configuration.graph, uses)),
    ...selectionFaults(plan, configuration.graph, uses),
    ...safetyFaults(plan, configuration.graph, schemas),
  ];
}
