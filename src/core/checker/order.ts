// Verifies the order of a plan against the rules O1 to O7 of docs/ordering.md. The planner adds edges between groups.
// This starts from each single operation, lists what the rules require of it, and looks for the edge that ensures it.
// For the create of vm[0], whose block uses net, O1 requires a wait for every put of net: an edge from the only one, or
// from a barrier that waits for them all. A requirement that is not met needs a waiver whose opposing path is real.

import type { ReferenceGraph } from "../../config/node.ts";
import { enclosingIds, modulePathId } from "../../language/addresses/address.ts";
import type { Group, OrderPhase, Plan, Waiver } from "../plan/plan.ts";
import { objectAt } from "./context.ts";
import { invocationOrderFaults } from "./invocations.ts";
import { flaggedBlocks, latenessOf, usedBy } from "./lateness.ts";
import { type CheckedGroup, type OrderedOperation, Precedence } from "./precedence.ts";
import type { Used, Uses } from "./uses.ts";

/** One thing that a rule asks of an operation: to come before or after a group. */
type Requirement = {
  readonly rule: string;
  readonly side: "before" | "after";
  readonly phase: OrderPhase;
  readonly waivable: boolean;
};

const requirement = (rule: string, side: Requirement["side"], phase: OrderPhase, waivable = false): Requirement => ({
  rule,
  side,
  phase,
  waivable,
});

const O3 = [requirement("O3", "after", "put")];
const O4 = [requirement("O4", "before", "early", true), requirement("O4", "before", "late", true)];
const O6 = [requirement("O6", "before", "early", true), requirement("O6", "before", "late", true)];
/** The requirements of rule O5, by the phase of the operation that depends on the other block. */
const O5: Readonly<Record<OrderPhase, readonly Requirement[]>> = {
  put: [requirement("O5", "after", "early", true), requirement("O5", "before", "late")],
  early: [requirement("O5", "before", "put", true)],
  late: [requirement("O5", "after", "put")],
};

const pairOf = (first: Pick<Group, "phase" | "block">, second: Pick<Group, "phase" | "block">): string =>
  `${first.phase} ${first.block} ${second.phase} ${second.block}`;

/** A waiver holds only if the plan really has a chain of waits that runs the other way. */
function isJustified(
  { operations, changes }: Plan,
  precedence: Precedence,
  { first, second, opposing }: Waiver,
): boolean {
  const blockAt = (index: number | undefined): string | undefined => {
    const operation = operations[index ?? -1];
    if (operation?.kind === "invoke") return undefined;
    return operation && ("group" in operation ? operation.group.block : changes[operation.change]?.address.block.id);
  };
  const isChain = opposing.every((index, at) => at === 0 || precedence.waitsDirectly(index, opposing[at - 1] ?? -1));
  return isChain && blockAt(opposing[0]) === second.block && blockAt(opposing.at(-1)) === first.block;
}

function* withinInstances(ordered: readonly OrderedOperation[], precedence: Precedence): Generator<string> {
  const puts = new Map<string, number>();
  for (const { phase, change, index } of ordered) if (phase === "put") puts.set(change.address.id, index);
  for (const { index, change, phase } of ordered) {
    const put = puts.get(change.address.id);
    if (put === undefined || phase === "put") continue;
    const holds = phase === "early" ? precedence.waitsDirectly(put, index) : precedence.waitsDirectly(index, put);
    if (!holds) yield `O2: the ${phase} delete of ${change.address.id} is not ordered against its put`;
  }
}

/**
 * Rule O1. A put may wait for a group through the puts of another block that uses it, since those are held to this rule
 * too.
 */
function putFaults(one: OrderedOperation, precedence: Precedence, uses: Uses): string[] {
  const { id, block: own, module } = one.change.address;
  const used = uses.ofBlock(own.id);
  if (used.size === 0) return [];
  const prefixes = enclosingIds(module);
  const awaited: Used[] = [];
  const others: { block: string; depth: number }[] = [];
  used.forEach((depth, block) => {
    const group = precedence.groups(block, prefixes[depth] ?? "")?.put;
    if (group && precedence.follows(one, group)) awaited.push(uses.ofBlock(block));
    else if (group) others.push({ block, depth });
  });
  return others
    .filter(({ block, depth }) => !awaited.some((through) => (through.get(block) ?? Infinity) <= depth))
    .map(({ block }) => `O1: the put operation of ${id} must come after the put ones of ${block}`);
}

/** Lateness, worked out again, matches; and each operation waits for what the rules name, or has a waiver. */
export function* orderFaults(plan: Plan, graph: ReferenceGraph, uses: Uses): Generator<string> {
  const flagged = flaggedBlocks(graph, uses);
  const isLate = latenessOf(plan, flagged, uses);
  const ordered: OrderedOperation[] = [];
  const last: number[] = [];
  for (const [index, operation] of plan.operations.entries()) {
    const change = "change" in operation && operation.kind !== "forget" ? plan.changes[operation.change] : undefined;
    if (!change) continue;
    const { id, block } = change.address;
    if ((operation.kind === "create" || operation.kind === "update") && !plan.blocks.has(block.id)) {
      yield `the plan does not say what ${id} is to store`;
    }
    if (operation.kind === "delete") {
      const late = isLate(change);
      if (late !== operation.late || change.action === (late ? "delete-then-create" : "create-then-delete")) {
        yield `the delete of ${id} must be ${late ? "late" : "early"}`;
      }
      ordered.push({ index, change, phase: late ? "late" : "early" });
    } else if (graph.resources.get(block.id)?.resource.check !== undefined) last.push(index);
    else ordered.push({ index, change, phase: "put" });
  }
  for (const [block, { dependencies, createBeforeDestroy, skipDestroy = false }] of plan.blocks) {
    const used = uses.ofBlock(block);
    const isRight = dependencies.ids.length === used.size && dependencies.ids.every((id) => used.has(id));
    const spares = graph.resources.get(block)?.resource.lifecycle.skipDestroy;
    if (!isRight || createBeforeDestroy !== flagged.has(block) || skipDestroy !== spares)
      yield `${block} would store the wrong dependencies or flag`;
  }

  const precedence = new Precedence(plan, ordered);
  const waived = new Set<string>();
  for (const waiver of plan.waivers) {
    if (isJustified(plan, precedence, waiver)) waived.add(pairOf(waiver.first, waiver.second));
    else
      yield `the waiver of ${waiver.rule} between ${waiver.first.block} and ${waiver.second.block} has no opposing path`;
  }
  yield* withinInstances(ordered, precedence);
  yield* invocationOrderFaults(plan, graph.actions, uses, precedence);
  const invoking = plan.operations.map(({ kind }, index) => ({ kind, index })).filter(({ kind }) => kind === "invoke");
  for (const index of last)
    if ([...ordered, ...invoking].some((one) => !precedence.waitsDirectly(index, one.index)))
      yield `O7: a check's data source is not read last`;

  for (const one of ordered) if (one.phase === "put") for (const fault of putFaults(one, precedence, uses)) yield fault;
  if (ordered.some(({ phase }) => phase !== "put")) yield* deleteFaults(plan, ordered, precedence, uses, waived);
}

/** Rules O3 to O6, each of which has a delete on one side. */
function* deleteFaults(
  plan: Plan,
  ordered: readonly OrderedOperation[],
  precedence: Precedence,
  uses: Uses,
  waived: ReadonlySet<string>,
): Generator<string> {
  const modulePaths = new Map(
    ordered.map(({ change: { address } }) => [address.block.id, modulePathId(address.block.module)]),
  );
  for (const one of ordered) {
    const { change, phase } = one;
    const { block: own, module } = change.address;
    const prefixes = enclosingIds(module);
    const faults: string[] = [];
    const holds = ({ side, waivable, phase: theirs }: Requirement, block: string, group: CheckedGroup): boolean => {
      if (side === "after" ? precedence.follows(one, group) : precedence.precedes(one, group)) return true;
      const [mine, other] = [
        { phase, block: own.id },
        { phase: theirs, block },
      ];
      return waivable && waived.has(side === "after" ? pairOf(other, mine) : pairOf(mine, other));
    };
    const require = (requirements: readonly Requirement[], block: string, depth: number): void => {
      const groups = block === own.id ? undefined : precedence.groups(block, prefixes[depth] ?? "");
      for (const wanted of groups ? requirements : []) {
        const group = groups?.[wanted.phase];
        if (!group || holds(wanted, block, group)) continue;
        faults.push(
          `${wanted.rule}: the ${phase} operation of ${change.address.id} must come ${wanted.side} the ${wanted.phase} ones of ${block}`,
        );
      }
    };
    const [viaState, viaConfiguration] =
      phase === "put"
        ? [O5.put, O5.put]
        : [
            [...O4, ...O5[phase]],
            [...O6, ...O5[phase]],
          ];
    for (const block of objectAt(plan.prior.instances, change)?.dependencies.ids ?? []) {
      require(viaState, block, modulePaths.get(block) === modulePaths.get(own.id) ? module.path.length : 0);
    }
    for (const [block, depth] of usedBy(plan, change, uses)) require(viaConfiguration, block, depth);
    if (phase !== "put") for (const block of uses.ofProvider(change.provider).keys()) require(O3, block, 0);
    yield* faults;
  }
}
