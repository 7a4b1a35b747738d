import type { State } from "../state/state.ts";
import type { Listener } from "./events.ts";

/** How far a run has come. A plan counts the objects that it has read again, and an apply its operations. */
export type Advance = {
  readonly stage: "plan" | "apply";
  /** Those that failed count too. */
  readonly done: number;
  /** Unknown in a partial plan, which finds out what it covers as it goes. */
  readonly total: number | undefined;
};

export type AdvanceListener = (advance: Advance) => void;

export function managedObjectCount({ instances }: State): number {
  const managed = [...instances.values()].filter(({ address }) => address.block.mode === "managed");
  return managed.reduce((count, { current, deposed }) => count + (current ? 1 : 0) + deposed.size, 0);
}

/** Passes a plan's events on, and counts its refreshes. Each import is one more object to read. */
export function countingRefreshes(
  stored: number | undefined,
  { onEvent, onAdvance }: { readonly onEvent?: Listener | undefined; readonly onAdvance?: AdvanceListener | undefined },
): Listener | undefined {
  if (!onAdvance) return onEvent;
  let [done, total] = [0, stored];
  onAdvance({ stage: "plan", done, total });
  return (event) => {
    onEvent?.(event);
    if (event.kind === "started" && event.activity === "import" && total !== undefined) total++;
    else if (event.kind === "finished" && event.activity === "refresh") done++;
    else return;
    onAdvance({ stage: "plan", done, total });
  };
}
