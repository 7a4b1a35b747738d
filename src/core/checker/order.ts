// Verifies the order of a plan against the rules O1 to O7 of docs/ordering.md. The planner adds edges between groups.
// This starts from each single operation, lists what the rules require of it, and looks for the edge that ensures it.
// For the create of vm[0], whose block uses net, O1 requires a wait for every put of net: an edge from the only one, or
// from a barrier that waits for them all. A requirement that is not met needs a waiver whose opposing path is real.

import { getOrCreate } from "../../base/maps.ts";
import type { ReferenceGraph } from "../../config/node.ts";
import { enclosingIds } from "../../language/addresses/address.ts";
import type { Plan, Waiver } from "../plan/plan.ts";
import { deleteFaults, pairOf } from "./delete-order.ts";
import { invocationOrderFaults } from "./invocations.ts";
import { flaggedBlocks, latenessOf } from "./lateness.ts";
import { type CheckedGroup, type OrderedOperation, Precedence } from "./precedence.ts";
import type { Used, Uses } from "./uses.ts";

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
function* putFaults(
  plan: Plan,
  puts: readonly OrderedOperation[],
  precedence: Precedence,
  uses: Uses,
): Generator<string> {
  const verdicts = new Map<Used, Map<string, readonly CheckedGroup[]>>();
  for (const { index, change } of puts) {
    const { id, block: own, module } = change.address;
    const used = uses.ofBlock(own.id);
    if (used.size === 0) continue;
    const putsOf = (block: string): CheckedGroup | undefined => {
      const depth = used.get(block);
      return depth === undefined ? undefined : precedence.groups(block, enclosingIds(module)[depth] ?? "")?.put;
    };
    const missed = (): readonly CheckedGroup[] => {
      const through = precedence.blocksBefore(index).filter(putsOf);
      const left = through.reduce((rest, block) => (rest.has(block) ? rest.without(uses.ofBlock(block)) : rest), used);
      return precedence.unordered(
        index,
        "after",
        left.keys().flatMap((block) => putsOf(block) ?? []),
      );
    };
    const alike = getOrCreate(verdicts, used, () => new Map());
    for (const { block } of getOrCreate(alike, `${plan.operations[index]?.after} ${module.id}`, missed))
      yield `O1: the put operation of ${id} must come after the put ones of ${block}`;
  }
}

/** Each block with a put would store what it uses, and its flags. */
function* storingFaults({ blocks }: Plan, { resources }: ReferenceGraph, uses: Uses, flagged: ReadonlySet<string>) {
  for (const [block, { dependencies, createBeforeDestroy, skipDestroy = false }] of blocks) {
    const spares = resources.get(block)?.resource.lifecycle.skipDestroy;
    if (
      dependencies !== uses.ofBlock(block).list ||
      createBeforeDestroy !== flagged.has(block) ||
      skipDestroy !== spares
    )
      yield `${block} would store the wrong dependencies or flag`;
  }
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
  yield* storingFaults(plan, graph, uses, flagged);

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

  const puts = ordered.filter(({ phase }) => phase === "put");
  yield* putFaults(plan, puts, precedence, uses);
  if (puts.length < ordered.length) yield* deleteFaults(plan, ordered, precedence, uses, waived);
}
