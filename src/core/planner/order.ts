// Turns changes into operations, and says which waits for which, by the rules O1 to O7 of docs/ordering.md. Change that
// table before this file. If vm uses net, and both are replaced, the rules give
//
//   delete vm --O4--> delete net --O2--> create net --O1--> create vm
//
// Rules are applied to groups of operations, not to pairs, so N instances after M instances cost N + M edges. Only if
// they form a cycle does each pair of blocks get an edge of its own, so that schedule.ts can waive those that close it.

import { present } from "../../base/diagnostic.ts";
import { groupBy } from "../../base/maps.ts";
import type { Configuration } from "../../config/configuration.ts";
import { noBlocks } from "../../language/addresses/block-set.ts";
import { providerBlockId } from "../../language/addresses/provider.ts";
import { type Change, type Invocation, isReplace, type Operation, type Waiver } from "../plan/plan.ts";
import { demandsOf, meetPairwise } from "./delete-rules.ts";
import { orderInvocations } from "./invocation-order.ts";
import { followsConfiguration, lateDeletes, type OrderingInputs, objectOf } from "./lateness.ts";
import { indexGroups, type OperationGroup } from "./operation-groups.ts";
import { type ChangeVertex, verticesOf } from "./operations.ts";
import { orderPuts } from "./put-order.ts";
import { scheduleUnlessCyclic, scheduleWithWaivers } from "./schedule.ts";
import { meetThroughBarriers } from "./shared-barriers.ts";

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

function orderWithinInstances(all: readonly ChangeVertex[]): void {
  for (const ofInstance of groupBy(all, ({ change }) => change.address.id).values()) {
    const put = ofInstance.find(({ phase }) => phase === "put");
    for (const other of ofInstance) {
      if (put && other.phase === "early") put.after.add(other); // O2
      if (put && other.phase === "late") other.after.add(put); // O2
    }
  }
}

/** Adds the edges of every rule but O3 to O6, and gives what those demand. */
function graphOf(ordering: Ordering, all: readonly ChangeVertex[]) {
  const { configuration, blockDependencies: blocks } = ordering;
  // A check looks at the outcome of the whole apply, so its data source is read last (O7).
  const isLast = ({ change, operation }: ChangeVertex): boolean =>
    operation.kind === "read" &&
    configuration.graph.resources.get(change.address.block.id)?.resource.check !== undefined;
  const ordered = all.filter((vertex) => vertex.phase && !isLast(vertex));
  const groups = indexGroups(ordered);
  const invoking = orderInvocations(configuration, ordering.invocations, ordered, groups);
  for (const vertex of all.filter(isLast)) for (const other of [...ordered, ...invoking]) vertex.after.add(other);

  // Every rule but O1 has a delete on one side.
  const deletes = ordered.some(({ phase }) => phase !== "put");
  if (deletes) orderWithinInstances(ordered);
  const cohorts = cohortsOf(ordering, ordered);
  orderPuts(cohorts, { graph: configuration.graph, blocks, groups }); // O1
  return { vertices: [...all, ...invoking], groups, demands: deletes ? demandsOf(ordering, cohorts, groups) : [] };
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
  const freshVertices = (): ChangeVertex[] =>
    planned.flatMap((change, index) =>
      change.action === "no-op" && !ordering.retests(change)
        ? []
        : verticesOf(ordering, change, index, late.has(change)).filter(
            ({ operation }) => operation.kind !== "delete" || !changes[index]?.keepsOld,
          ),
    );

  const compact = graphOf(ordering, freshVertices());
  meetThroughBarriers(compact.demands, compact.groups);
  const scheduled = scheduleUnlessCyclic(compact.vertices);
  if (scheduled) return { changes, operations: scheduled, waivers: [] };
  const { vertices, demands } = graphOf(ordering, freshVertices());
  return { changes, ...scheduleWithWaivers(vertices, meetPairwise(demands)) };
}
