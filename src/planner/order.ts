import { enclosingIds, modulePathId } from "../addresses/address.ts";
import { noBlocks } from "../addresses/block-set.ts";
import { providerBlockId } from "../addresses/provider.ts";
import type { Configuration } from "../config/configuration.ts";
import { present } from "../diagnostics/diagnostic.ts";
import { groupBy } from "../graph/maps.ts";
import { type Change, isReplace, type Operation, type Phase, type Waiver } from "../plan/plan.ts";
import { type Crowd, type Crowds, crowdsOf, endOf, startOf } from "./crowds.ts";
import { answersToConfiguration, lateDeletes, objectOf, type Situation } from "./lateness.ts";
import { type Work, workOf } from "./operations.ts";
import { type Preference, schedule } from "./schedule.ts";

// The rules O1 to O6 are in docs/ordering.md. Change that table before this file.

export type Ordering = Situation & {
  readonly configuration: Configuration;
  /** Whether an unchanged object has conditions that the plan could not decide. */
  retests(change: Change): boolean;
};

/** Operations that the rules treat alike: those of one block, phase and module instance with the same stored list. */
function cohortsOf(ordering: Ordering, all: readonly Work[]): Crowd[] {
  const likeness = ({ phase, change }: Work): string =>
    [
      phase,
      change.address.block.id,
      change.address.module.id,
      objectOf(ordering, change)?.dependencies.number ?? noBlocks.number,
      answersToConfiguration(ordering, change),
      providerBlockId(change.provider),
    ].join(" ");
  return Array.from(groupBy(all, likeness).values(), (members) => {
    const { phase, change, index } = present(members[0], "a member");
    const { block, module } = change.address;
    return { group: { phase: present(phase, "a phase"), block: block.id, under: module.id, like: index }, members };
  });
}

function orderCohort(ordering: Ordering, cohort: Crowd, crowds: Crowds, preferences: Preference[]): void {
  const { configuration, facts } = ordering;
  const { change } = present(cohort.members[0], "a member");
  const { block: own, module } = change.address;
  const { phase } = cohort.group;
  const prefixes = enclosingIds(module);
  const at = (block: string, depth: number): Partial<Record<Phase, Crowd>> =>
    (block !== own.id && crowds.get(block)?.get(prefixes[depth] ?? "")) || {};
  const must = (first: Crowd | undefined, second: Crowd | undefined): void => {
    if (first && second) startOf(second).after.add(endOf(first));
  };
  const should = (rule: Waiver["rule"], first: Crowd | undefined, second: Crowd | undefined): void => {
    if (first && second)
      preferences.push({ rule, first: first.group, second: second.group, from: endOf(first), to: startOf(second) });
  };
  const know = (other: Partial<Record<Phase, Crowd>>, betweenDeletes: "O4" | "O6"): void => {
    if (phase === "put") {
      should("O5", other.early, cohort);
      must(cohort, other.late); // O5
      return;
    }
    if (phase === "early") should("O5", cohort, other.put);
    else must(other.put, cohort); // O5
    should(betweenDeletes, cohort, other.early);
    should(betweenDeletes, cohort, other.late);
  };

  // The state does not say how far a reference went. Only within one module is it taken to stay in one instance.
  const home = modulePathId(own.module);
  const storedDepth = (block: string): number => {
    const [sample] = Object.values(at(block, 0));
    const path = sample?.members[0]?.change.address.block.module;
    return path && modulePathId(path) === home ? module.path.length : 0;
  };
  const stored = new Map(
    (objectOf(ordering, change)?.dependencies.ids ?? []).map((block) => [block, storedDepth(block)]),
  );
  for (const [block, depth] of stored) know(at(block, depth), "O4");
  for (const [block, depth] of answersToConfiguration(ordering, change) ? facts.uses(own.id) : []) {
    if (phase === "put") must(at(block, depth).put, cohort); // O1
    if (depth !== stored.get(block)) know(at(block, depth), "O6");
  }
  const provider = configuration.graph.providers.get(providerBlockId(change.provider));
  for (const block of (phase !== "put" && provider && configuration.reach.get(provider)?.keys()) || []) {
    must(at(block, 0).put, cohort); // O3
  }
}

function orderWithinInstances(all: readonly Work[]): void {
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
    };
  });
  const all = planned.flatMap((change, index) =>
    workOf(ordering, change, index, late.has(change), change.action === "no-op" && ordering.retests(change)),
  );

  // A check looks at the outcome of the whole apply, so its data source is read last (O7).
  const isLast = ({ change, operation }: Work): boolean =>
    operation.kind === "read" &&
    ordering.configuration.graph.resources.get(change.address.block.id)?.resource.check !== undefined;
  const ruled = all.filter((work) => work.phase && !isLast(work));
  for (const work of all.filter(isLast)) for (const other of ruled) work.after.add(other);

  const crowds = crowdsOf(ruled);
  const preferences: Preference[] = [];
  orderWithinInstances(ruled);
  for (const cohort of cohortsOf(ordering, ruled)) orderCohort(ordering, cohort, crowds, preferences);
  return { changes, ...schedule(all, preferences) };
}
