import { BlockDepths } from "../../config/block-depths.ts";
import type { ReferenceGraph } from "../../config/node.ts";
import type { Change, Plan } from "../plan/plan.ts";
import { objectAt } from "./context.ts";
import type { Used, Uses } from "./uses.ts";

/** What a change's block uses, unless the object is deposed or an orphan. */
export function usedBy({ mode }: Plan, { address, action, deposed }: Change, uses: Uses): Used {
  const isLeftover = deposed !== undefined || (action === "delete" && mode !== "destroy");
  return isLeftover ? BlockDepths.none : uses.ofBlock(address.block.id);
}

/** The blocks that set `create_before_destroy`, and all that they use. */
export function flaggedBlocks({ resources }: ReferenceGraph, uses: Uses): Set<string> {
  const flagged = new Set<string>();
  for (const [id, { resource }] of resources) {
    if (resource.lifecycle.createBeforeDestroy)
      for (const block of [id, ...uses.ofBlock(id).keys()]) flagged.add(block);
  }
  return flagged;
}

/** Whether the delete of a change must be late. */
export function latenessOf(plan: Plan, flagged: ReadonlySet<string>, uses: Uses): (change: Change) => boolean {
  const isLateItself = (change: Change): boolean =>
    change.deposed !== undefined ||
    (change.action === "delete"
      ? (objectAt(plan.prior.instances, change)?.createBeforeDestroy ?? false)
      : flagged.has(change.address.block.id));
  const deleting = plan.changes.filter(({ action }) => action.includes("delete"));
  const waiting = new Map<string, Change[]>();
  for (const change of deleting.filter((one) => !isLateItself(one))) {
    if (!waiting.get(change.address.block.id)?.push(change)) waiting.set(change.address.block.id, [change]);
  }
  const late = new Set(deleting.filter(isLateItself));
  for (const change of late) {
    if (waiting.size === 0) break;
    for (const block of [
      ...(objectAt(plan.prior.instances, change)?.dependencies.ids ?? []),
      ...usedBy(plan, change, uses).keys(),
    ]) {
      if (block === change.address.block.id) continue;
      for (const known of waiting.get(block) ?? []) late.add(known);
      waiting.delete(block);
    }
  }
  return (change) => late.has(change);
}
