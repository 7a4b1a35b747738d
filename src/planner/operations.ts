import { createHash } from "node:crypto";
import { type Change, isReplace, type Operation, type Phase } from "../plan/plan.ts";
import type { Situation } from "./lateness.ts";

type Unordered<Each = Operation> = Each extends unknown ? Omit<Each, "after"> : never;

/** An operation or a barrier, before the order is fixed. */
export type Vertex = { readonly operation: Unordered; readonly after: Set<Vertex> };

/** A vertex that does something. */
export type Work = Vertex & { readonly change: Change; readonly index: number; readonly phase: Phase | undefined };

/** Follows from the state, so that the same inputs give the same plan. */
function deposedKey({ prior }: Situation, { address }: Change): string {
  const instance = prior.get(address.id);
  for (let attempt = 0; ; attempt++) {
    const hash = createHash("sha256").update(`${attempt} ${address.id} ${instance?.current?.attributes}`);
    const key = hash.digest("hex").slice(0, 8);
    if (!instance?.deposed.has(key)) return key;
  }
}

/** The operations of one change. `late` is about its delete, and `retests` about the conditions of a no-op. */
export function workOf(situation: Situation, change: Change, index: number, late: boolean, retests: boolean): Work[] {
  const work = (operation: Unordered, phase: Phase | undefined): Work => ({
    operation,
    after: new Set(),
    change,
    index,
    phase,
  });
  const deletion = (deposed: string | undefined): Work =>
    work({ kind: "delete", change: index, late, deposed }, late ? "late" : "early");
  const { action } = change;
  if (isReplace(action)) {
    const deposeAs = late ? deposedKey(situation, change) : undefined;
    return [deletion(deposeAs), work({ kind: "create", change: index, deposeAs }, "put")];
  }
  switch (action) {
    case "no-op":
      return retests ? [work({ kind: "check", change: index }, "put")] : [];
    case "delete":
      return [deletion(change.deposed)];
    case "forget":
      return [work({ kind: "forget", change: index }, undefined)];
    default:
      return [work({ kind: action, change: index }, "put")];
  }
}
