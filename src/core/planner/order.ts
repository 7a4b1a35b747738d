// Turns changes into operations, and says which waits for which, by the rules O1 to O7 of docs/ordering.md. Change that
// table before this file. If vm uses net, and both are replaced, the rules give
//
//   delete vm --O4--> delete net --O2--> create net --O1--> create vm
//
// Rules are applied to groups of operations, not to pairs, so N instances after M instances cost N + M edges. An edge
// that may be waived is only collected here, and schedule.ts adds it unless it would close a cycle.

import { present } from "../../base/diagnostic.ts";
import { groupBy } from "../../base/maps.ts";
import type { Configuration } from "../../config/configuration.ts";
import { enclosingIds, modulePathId } from "../../language/addresses/address.ts";
import { noBlocks } from "../../language/addresses/block-set.ts";
import { providerBlockId } from "../../language/addresses/provider.ts";
import { type Change, type Invocation, isReplace, type Operation, type OrderPhase, type Waiver } from "../plan/plan.ts";
import { orderInvocations } from "./invocation-order.ts";
import { followsConfiguration, lateDeletes, type OrderingInputs, objectOf } from "./lateness.ts";
import { endOf, type GroupIndex, indexGroups, type OperationGroup, startOf } from "./operation-groups.ts";
import { type ChangeVertex, verticesOf } from "./operations.ts";
import { orderPuts } from "./put-order.ts";
import { schedule, type WaivableEdge } from "./schedule.ts";

export type Ordering = OrderingInputs & {
  readonly configuration: Configuration;
  /** Whether an unchanged object has conditions that the plan could not decide. */
  retests(change: Change): boolean;
  /** The blocks that deferred objects use. */
  readonly inUse: ReadonlySet<string>;
  readonly invocations: readonly Invocation[];
};

/** A cohort is the operations that the rules treat alike: one block, phase, module instance and stored dependency list. */
function cohortsOf(ordering: Ordering, all: readonly ChangeVertex[]): OperationGroup[] {
  const groupKey = ({ phase, change }: ChangeVertex): string =>
    [
      phase,
      change.address.block.id,
      change.address.module.id,
      objectOf(ordering, change)?.dependencies.number ?? noBlocks.number,
      followsConfiguration(ordering, change),
      providerBlockId(change.provider),
    ].join(" ");
  return [...groupBy(all, groupKey).values()].map((members) => {
    const { phase, change, index } = present(members[0], "a member");
    const { block, module } = change.address;
    return { group: { phase: present(phase, "a phase"), block: block.id, under: module.id, like: index }, members };
  });
}

function orderCohort(ordering: Ordering, cohort: OperationGroup, groups: GroupIndex, waivable: WaivableEdge[]): void {
  const { configuration, blockDependencies } = ordering;
  const { change } = present(cohort.members[0], "a member");
  const { block: own, module } = change.address;
  const { phase } = cohort.group;
  const prefixes = enclosingIds(module);
  const at = (block: string, depth: number): Partial<Record<OrderPhase, OperationGroup>> =>
    (block !== own.id && groups.get(block)?.get(prefixes[depth] ?? "")) || {};
  const requireOrder = (first: OperationGroup | undefined, second: OperationGroup | undefined): void => {
    if (first && second) startOf(second).after.add(endOf(first));
  };
  const preferOrder = (
    rule: Waiver["rule"],
    first: OperationGroup | undefined,
    second: OperationGroup | undefined,
  ): void => {
    if (first && second)
      waivable.push({ rule, first: first.group, second: second.group, from: endOf(first), to: startOf(second) });
  };
  const orderAgainst = (other: Partial<Record<OrderPhase, OperationGroup>>, betweenDeletes: "O4" | "O6"): void => {
    if (phase === "put") {
      preferOrder("O5", other.early, cohort);
      requireOrder(cohort, other.late); // O5
      return;
    }
    if (phase === "early") preferOrder("O5", cohort, other.put);
    else requireOrder(other.put, cohort); // O5
    preferOrder(betweenDeletes, cohort, other.early);
    preferOrder(betweenDeletes, cohort, other.late);
  };

  // A stored dependency has no module keys. Between blocks of one module it is taken to mean the same module instance.
  const home = modulePathId(own.module);
  const storedDepth = (block: string): number => {
    const [sample] = Object.values(at(block, 0));
    const path = sample?.members[0]?.change.address.block.module;
    return path && modulePathId(path) === home ? module.path.length : 0;
  };
  const stored = new Map(
    (objectOf(ordering, change)?.dependencies.ids ?? []).map((block) => [block, storedDepth(block)]),
  );
  for (const [block, depth] of stored) orderAgainst(at(block, depth), "O4");
  for (const [block, depth] of followsConfiguration(ordering, change) ? blockDependencies.uses(own.id) : []) {
    if (depth !== stored.get(block)) orderAgainst(at(block, depth), "O6");
  }
  const provider = configuration.graph.providers.get(providerBlockId(change.provider));
  for (const block of (phase !== "put" && provider && configuration.reach.get(provider)?.keys()) || []) {
    requireOrder(at(block, 0).put, cohort); // O3
  }
}

function orderWithinInstances(all: readonly ChangeVertex[]): void {
  for (const ofInstance of groupBy(all, ({ change }) => change.address.id).values()) {
    const put = ofInstance.find(({ phase }) => phase === "put");
    for (const other of ofInstance) {
      if (put && other.phase === "early") put.after.add(other); // O2
      if (put && other.phase === "late") other.after.add(put); // O2
    }
  }
}

export type Ordered = { readonly changes: Change[]; readonly operations: Operation[]; readonly waivers: Waiver[] };

/** Decides which replacements create first, and in what order everything happens. */
export function order(ordering: Ordering, planned: readonly Change[]): Ordered {
  const late = lateDeletes(ordering, planned);
  const changes = planned.map((change): Change => {
    const cause = isReplace(change.action) ? late.get(change) : undefined;
    if (cause === undefined) return change;
    return {
      ...change,
      action: "create-then-delete",
      lateBecauseOf: cause === change.address.block.id ? undefined : cause,
      keepsOld: ordering.inUse.has(change.address.block.id) || undefined, // D5
    };
  });
  const all: ChangeVertex[] = [];
  planned.forEach((change, index) => {
    if (change.action === "no-op" && !ordering.retests(change)) return;
    for (const vertex of verticesOf(ordering, change, index, late.has(change)))
      if (vertex.operation.kind !== "delete" || !changes[index]?.keepsOld) all.push(vertex);
  });

  // A check looks at the outcome of the whole apply, so its data source is read last (O7).
  const isLast = ({ change, operation }: ChangeVertex): boolean =>
    operation.kind === "read" &&
    ordering.configuration.graph.resources.get(change.address.block.id)?.resource.check !== undefined;
  const ordered = all.filter((vertex) => vertex.phase && !isLast(vertex));
  const groups = indexGroups(ordered);
  const invoking = orderInvocations(ordering.configuration, ordering.invocations, ordered, groups);
  for (const vertex of all.filter(isLast)) for (const other of [...ordered, ...invoking]) vertex.after.add(other);

  const waivable: WaivableEdge[] = [];
  // Every rule but O1 has a delete on one side.
  const deletes = ordered.some(({ phase }) => phase !== "put");
  if (deletes) orderWithinInstances(ordered);
  const cohorts = cohortsOf(ordering, ordered);
  orderPuts(cohorts, groups, ordering.blockDependencies); // O1
  if (deletes) for (const cohort of cohorts) orderCohort(ordering, cohort, groups, waivable);
  return { changes, ...schedule([...all, ...invoking], waivable) };
}
