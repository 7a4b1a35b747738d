import { noBlocks } from "../addresses/block-set.ts";
import { groupBy } from "../graph/maps.ts";
import { type Change, isReplace, type PlanMode } from "../plan/plan.ts";
import type { State, StoredObject } from "../state/state.ts";
import type { Facts } from "./facts.ts";

export type Situation = { readonly mode: PlanMode; readonly facts: Facts; readonly prior: State["instances"] };

export function objectOf({ prior }: Situation, { address, deposed }: Change): StoredObject | undefined {
  const instance = prior.get(address.id);
  return deposed === undefined ? instance?.current : instance?.deposed.get(deposed);
}

/** An orphan or a deposed object answers only to its stored dependencies, not to what its block uses today. */
export const answersToConfiguration = ({ mode }: Situation, { action, deposed }: Change): boolean =>
  deposed === undefined && (action !== "delete" || mode === "destroy");

export const deletes = ({ action }: Change): boolean => action === "delete" || isReplace(action);

/** The changes whose deletes are late, each beside the block that is the cause. See docs/ordering.md. */
export function lateDeletes(situation: Situation, changes: readonly Change[]): Map<Change, string> {
  const { facts } = situation;
  const byBlock = groupBy(changes.filter(deletes), ({ address }) => address.block.id);
  const late = new Map<Change, string>();
  for (const change of [...byBlock.values()].flat()) {
    const { id } = change.address.block;
    const isStoredLate = change.action === "delete" && objectOf(situation, change)?.createBeforeDestroy;
    const cause = isReplace(change.action)
      ? facts.flaggedBy(id)
      : change.deposed !== undefined || isStoredLate
        ? id
        : undefined;
    if (cause !== undefined) late.set(change, cause);
  }

  // Lateness spreads to whatever a late delete knows. The map grows as it is read.
  const spread = new Set<string>();
  for (const [change, cause] of late) {
    const { id } = change.address.block;
    const stored = objectOf(situation, change)?.dependencies ?? noBlocks;
    const used = answersToConfiguration(situation, change) ? facts.uses(id) : undefined;
    const likeness = `${id} ${stored.number} ${used !== undefined}`;
    if (spread.has(likeness)) continue;
    spread.add(likeness);
    for (const block of [...stored.ids, ...(used?.keys() ?? [])].filter((known) => known !== id)) {
      for (const other of byBlock.get(block) ?? []) if (!late.has(other)) late.set(other, cause);
      byBlock.delete(block);
    }
  }
  return late;
}
