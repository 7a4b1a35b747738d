import { enclosingIds } from "../addresses/address.ts";
import { append, remember } from "../graph/maps.ts";
import type { Change, Phase, Plan } from "../plan/plan.ts";

/** An operation that the rules of ordering speak of. */
export type Ruled = { readonly index: number; readonly change: Change; readonly phase: Phase };

/** The operations of one block and phase under a module instance. */
export type Members = {
  readonly key: string;
  readonly all: Ruled[];
  readonly barriers: { start?: number; end?: number };
};

type Phases = Partial<Record<Phase, Members>>;

const NO_BARRIER = -1;

const keyOf = (phase: Phase, block: string, under: string): string => `${phase} ${block} ${under}`;

/** Answers "does this wait for that" from a plan's edges and barriers, without searching the whole graph. */
export class Precedence {
  readonly #after: readonly ReadonlySet<number>[];
  readonly #groups = new Map<string, Map<string, Phases>>();
  readonly #labelled = new Map<string, number>();
  /** For each operation, the barriers of its cohort: the ends that wait for it, and the starts that it waits for. */
  readonly #ends = new Map<number, number[]>();
  readonly #starts = new Map<number, number[]>();

  constructor({ operations }: Plan, ruled: readonly Ruled[]) {
    this.#after = operations.map(({ after }) => new Set(after));
    for (const one of ruled) {
      const { block, module } = one.change.address;
      const ofBlock = remember(this.#groups, block.id, () => new Map());
      for (const under of enclosingIds(module)) {
        const phases = remember(ofBlock, under, (): Phases => ({}));
        const members = phases[one.phase] ?? { key: keyOf(one.phase, block.id, under), all: [], barriers: {} };
        members.all.push(one);
        phases[one.phase] = members;
      }
    }
    for (const [index, operation] of operations.entries()) {
      for (const earlier of operation.after) {
        const before = operations[earlier];
        if (before?.kind === "start" && before.group.like !== undefined) append(this.#starts, index, earlier);
        if (operation.kind === "end" && operation.group.like !== undefined) append(this.#ends, earlier, index);
      }
      if (!("group" in operation) || operation.group.like !== undefined) continue;
      const { phase, block, under } = operation.group;
      this.#labelled.set(`${operation.kind} ${keyOf(phase, block, under)}`, index);
    }
  }

  groups(block: string, under: string): Phases | undefined {
    return this.#groups.get(block)?.get(under);
  }

  waitsDirectly(later: number, earlier: number): boolean {
    return this.#after[later]?.has(earlier) ?? false;
  }

  /** Whether an operation waits for all of a group. */
  follows({ index }: Ruled, group: Members): boolean {
    const end = this.#barrier("end", group);
    return (
      this.waitsDirectly(index, end) || (this.#starts.get(index)?.some((own) => this.waitsDirectly(own, end)) ?? false)
    );
  }

  /** Whether all of a group waits for an operation. */
  precedes({ index }: Ruled, group: Members): boolean {
    const start = this.#barrier("start", group);
    return (
      this.waitsDirectly(start, index) ||
      (this.#ends.get(index)?.some((own) => this.waitsDirectly(start, own)) ?? false)
    );
  }

  /** What stands for a whole group: its one operation, or a barrier that is tied to every member. */
  #barrier(kind: "start" | "end", { key, all, barriers }: Members): number {
    if (all.length === 1) return all[0]?.index ?? NO_BARRIER;
    if (barriers[kind] === undefined) {
      const barrier = this.#labelled.get(`${kind} ${key}`) ?? NO_BARRIER;
      const isTied = ({ index }: Ruled): boolean =>
        kind === "end" ? this.waitsDirectly(barrier, index) : this.waitsDirectly(index, barrier);
      barriers[kind] = all.every(isTied) ? barrier : NO_BARRIER;
    }
    return barriers[kind];
  }
}
