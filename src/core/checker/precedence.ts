import { append, getOrCreate } from "../../base/maps.ts";
import { enclosingIds } from "../../language/addresses/address.ts";
import type { Change, OrderPhase, Plan } from "../plan/plan.ts";

/** An operation to which the rules of ordering apply: any put or delete, but the read of a check's data source. */
export type OrderedOperation = { readonly index: number; readonly change: Change; readonly phase: OrderPhase };

/** The operations of one block and phase under a module instance. */
export type CheckedGroup = {
  readonly key: string;
  readonly all: OrderedOperation[];
  readonly barriers: { start?: number; end?: number };
};

type GroupsByPhase = Partial<Record<OrderPhase, CheckedGroup>>;

const NO_BARRIER = -1;

const keyOf = (phase: OrderPhase, block: string, under: string): string => `${phase} ${block} ${under}`;

/** Answers "does this wait for that" from a plan's edges and barriers, without searching the whole graph. */
export class Precedence {
  readonly #after: readonly ReadonlySet<number>[];
  readonly #groups = new Map<string, Map<string, GroupsByPhase>>();
  readonly #labelled = new Map<string, number>();
  /** For each operation, the barriers that it shares with those ordered alike: ends that wait for it, and starts before it. */
  readonly #ends = new Map<number, number[]>();
  readonly #starts = new Map<number, number[]>();

  constructor({ operations }: Plan, ordered: readonly OrderedOperation[]) {
    this.#after = operations.map(({ after }) => new Set(after));
    for (const one of ordered) {
      const { block, module } = one.change.address;
      const ofBlock = getOrCreate(this.#groups, block.id, () => new Map());
      for (const under of enclosingIds(module)) {
        const phases = getOrCreate(ofBlock, under, (): GroupsByPhase => ({}));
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

  groups(block: string, under: string): GroupsByPhase | undefined {
    return this.#groups.get(block)?.get(under);
  }

  waitsDirectly(later: number, earlier: number): boolean {
    return this.#after[later]?.has(earlier) ?? false;
  }

  /** Whether an operation waits for all of a group. */
  follows({ index }: Pick<OrderedOperation, "index">, group: CheckedGroup): boolean {
    const end = this.#barrier("end", group);
    return (
      this.waitsDirectly(index, end) || (this.#starts.get(index)?.some((own) => this.waitsDirectly(own, end)) ?? false)
    );
  }

  /** Whether all of a group waits for an operation. */
  precedes({ index }: OrderedOperation, group: CheckedGroup): boolean {
    const start = this.#barrier("start", group);
    return (
      this.waitsDirectly(start, index) ||
      (this.#ends.get(index)?.some((own) => this.waitsDirectly(start, own)) ?? false)
    );
  }

  /** What stands for a whole group: its one operation, or a barrier that is tied to every member. */
  #barrier(kind: "start" | "end", { key, all, barriers }: CheckedGroup): number {
    if (all.length === 1) return all[0]?.index ?? NO_BARRIER;
    if (barriers[kind] === undefined) {
      const barrier = this.#labelled.get(`${kind} ${key}`) ?? NO_BARRIER;
      const isTied = ({ index }: OrderedOperation): boolean =>
        kind === "end" ? this.waitsDirectly(barrier, index) : this.waitsDirectly(index, barrier);
      barriers[kind] = all.every(isTied) ? barrier : NO_BARRIER;
    }
    return barriers[kind];
  }
}
