import { createHash } from "node:crypto";
import { type Change, isReplace, type Operation, type OrderPhase } from "../plan/plan.ts";
import type { OrderingInputs } from "./lateness.ts";

type Unordered<Each = Operation> = Each extends unknown ? Omit<Each, "after"> : never;

/** An operation or a barrier, before the order is fixed. */
export type Vertex = { readonly operation: Unordered; readonly after: Set<Vertex> };

/** A vertex that carries out a change, and is no barrier. `index` is that of its change. */
export type ChangeVertex = Vertex & {
  readonly change: Change;
  readonly index: number;
  readonly phase: OrderPhase | undefined;
};

/** The key under which an old object is deposed. It is a hash, so that the same inputs give the same plan. */
function deposedKey({ prior }: OrderingInputs, { address }: Change): string {
  const instance = prior.get(address.id);
  for (let attempt = 0; ; attempt++) {
    const hash = createHash("sha256").update(`${attempt} ${address.id} ${instance?.current?.attributes}`);
    const key = hash.digest("hex").slice(0, 8);
    if (!instance?.deposed.has(key)) return key;
  }
}

/** The operations of one change. `late` is about its delete. A no-op tests its conditions again. */
export function verticesOf(inputs: OrderingInputs, change: Change, index: number, late: boolean): ChangeVertex[] {
  const vertex = (operation: Unordered, phase: OrderPhase | undefined): ChangeVertex => ({
    operation,
    after: new Set(),
    change,
    index,
    phase,
  });
  const deletion = (deposed: string | undefined): ChangeVertex =>
    vertex({ kind: "delete", change: index, late, deposed }, late ? "late" : "early");
  const { action } = change;
  if (action === "create-then-forget") return [vertex({ kind: "create", change: index }, "put")];
  if (isReplace(action)) {
    const deposeAs = late ? deposedKey(inputs, change) : undefined;
    return [deletion(deposeAs), vertex({ kind: "create", change: index, deposeAs }, "put")];
  }
  switch (action) {
    case "no-op":
      return [vertex({ kind: "check", change: index }, "put")];
    case "delete":
      return [deletion(change.deposed)];
    case "forget":
      return [vertex({ kind: "forget", change: index }, undefined)];
    default:
      return [vertex({ kind: action, change: index }, "put")];
  }
}
