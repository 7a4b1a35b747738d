import { ancestorAt } from "../addresses/address.ts";
import type { Change, Phase, Plan } from "../plan/plan.ts";

/** An operation that the rules of ordering speak of. */
export type Ruled = { readonly index: number; readonly change: Change; readonly phase: Phase };

/** The operations of one block and phase under a module instance. */
export type Members = { readonly key: string; readonly all: Ruled[] };

const keyOf = (phase: Phase, block: string, under: string): string => `${phase} ${block} ${under}`;

/** Answers "does this wait for that" from a plan's edges and barriers, without searching the whole graph. */
export class Precedence {
  readonly #after: readonly ReadonlySet<number>[];
  readonly #groups = new Map<string, Members>();
  readonly #labelled = new Map<string, number>();
  readonly #verified = new Map<string, number | undefined>();
  /** For each operation, the barriers of its cohort: the ends that wait for it, and the starts that it waits for. */
  readonly #ends = new Map<number, number[]>();
  readonly #starts = new Map<number, number[]>();

  constructor({ operations }: Plan, ruled: readonly Ruled[]) {
    this.#after = operations.map(({ after }) => new Set(after));
    for (const one of ruled) {
      const { block, module } = one.change.address;
      for (let depth = 0; depth <= module.path.length; depth++) {
        const key = keyOf(one.phase, block.id, ancestorAt(module, depth).id);
        if (!this.#groups.get(key)?.all.push(one)) this.#groups.set(key, { key, all: [one] });
      }
    }
    const add = (map: Map<number, number[]>, key: number, item: number): unknown =>
      map.get(key)?.push(item) ?? map.set(key, [item]);
    for (const [index, operation] of operations.entries()) {
      for (const earlier of operation.after) {
        const before = operations[earlier];
        if (before?.kind === "start" && before.group.like !== undefined) add(this.#starts, index, earlier);
        if (operation.kind === "end" && operation.group.like !== undefined) add(this.#ends, earlier, index);
      }
      if (!("group" in operation) || operation.group.like !== undefined) continue;
      const { phase, block, under } = operation.group;
      this.#labelled.set(`${operation.kind} ${keyOf(phase, block, under)}`, index);
    }
  }

  group(phase: Phase, block: string, under: string): Members | undefined {
    return this.#groups.get(keyOf(phase, block, under));
  }

  waitsDirectly(later: number, earlier: number): boolean {
    return this.#after[later]?.has(earlier) ?? false;
  }

  /** Whether an operation waits for all of a group. */
  follows({ index }: Ruled, group: Members): boolean {
    const end = this.#barrier("end", group);
    return end !== undefined && [index, ...(this.#starts.get(index) ?? [])].some((one) => this.waitsDirectly(one, end));
  }

  /** Whether all of a group waits for an operation. */
  precedes({ index }: Ruled, group: Members): boolean {
    const start = this.#barrier("start", group);
    return (
      start !== undefined && [index, ...(this.#ends.get(index) ?? [])].some((one) => this.waitsDirectly(start, one))
    );
  }

  /** What stands for a whole group: its one operation, or a barrier that is tied to every member. */
  #barrier(kind: "start" | "end", { key, all }: Members): number | undefined {
    if (all.length === 1) return all[0]?.index;
    const label = `${kind} ${key}`;
    if (!this.#verified.has(label)) {
      const barrier = this.#labelled.get(label) ?? -1;
      const isTied = ({ index }: Ruled): boolean =>
        kind === "end" ? this.waitsDirectly(barrier, index) : this.waitsDirectly(index, barrier);
      this.#verified.set(label, all.every(isTied) ? barrier : undefined);
    }
    return this.#verified.get(label);
  }
}
