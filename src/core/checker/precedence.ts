import { getOrCreate } from "../../base/maps.ts";
import { enclosingIds } from "../../language/addresses/address.ts";
import type { Change, OrderPhase, Plan } from "../plan/plan.ts";

/** An operation to which the rules of ordering apply: any put or delete, but the read of a check's data source. */
export type OrderedOperation = { readonly index: number; readonly change: Change; readonly phase: OrderPhase };

/** The operations of one block and phase under a module instance. */
export type CheckedGroup = {
  readonly key: string;
  readonly block: string;
  readonly all: OrderedOperation[];
  readonly barriers: { start?: number; end?: number };
};

export type Side = "before" | "after";

type Groups = readonly CheckedGroup[];
type GroupsByPhase = Partial<Record<OrderPhase, CheckedGroup>>;

const NO_BARRIER = -1;

const keyOf = (phase: OrderPhase, block: string, under: string): string => `${phase} ${block} ${under}`;

/**
 * Answers "does this wait for that" from a plan's edges and barriers, without searching the whole graph. An operation is
 * before a group if the group's start waits for it, directly or through the barriers that it shares with operations
 * that are ordered alike. To be after a group is the same, with the group's end.
 */
export class Precedence {
  readonly #plan: Plan;
  readonly #after: readonly ReadonlySet<number>[];
  /** For each operation, those that it is directly before, and directly after. */
  readonly #next: Readonly<Record<Side, readonly (readonly number[])[]>>;
  readonly #groups = new Map<string, Map<string, GroupsByPhase>>();
  readonly #labelled = new Map<string, number>();
  readonly #outOfReach = new WeakMap<Groups, Map<number, Groups>>();
  /** For each operation, the last search that came to it. */
  readonly #reachedIn: Uint32Array;
  #searches = 0;

  constructor(plan: Plan, ordered: readonly OrderedOperation[]) {
    const { operations } = plan;
    const waiters = operations.map((): number[] => []);
    this.#plan = plan;
    this.#after = operations.map(({ after }) => new Set(after));
    this.#next = { before: waiters, after: operations.map(({ after }) => after) };
    this.#reachedIn = new Uint32Array(operations.length);
    for (const one of ordered) {
      const { block, module } = one.change.address;
      const ofBlock = getOrCreate(this.#groups, block.id, () => new Map());
      for (const under of enclosingIds(module)) {
        const phases = getOrCreate(ofBlock, under, (): GroupsByPhase => ({}));
        phases[one.phase] ??= { key: keyOf(one.phase, block.id, under), block: block.id, all: [], barriers: {} };
        phases[one.phase].all.push(one);
      }
    }
    for (const [index, operation] of operations.entries()) {
      for (const earlier of operation.after) waiters[earlier]?.push(index);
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

  /** The blocks of the operations and groups that an operation waits for, directly or through one shared barrier. */
  blocksBefore(index: number): string[] {
    const { operations, changes } = this.#plan;
    const direct = this.#next.after[index] ?? [];
    const near = direct.flatMap((one) => (this.#isShared(one, "after") ? (this.#next.after[one] ?? []) : one));
    return near.flatMap((one) => {
      const operation = operations[one];
      if (!operation || operation.kind === "invoke") return [];
      return "group" in operation ? operation.group.block : (changes[operation.change]?.address.block.id ?? []);
    });
  }

  /** The groups that an operation is not on one side of. A list that is given again is not gone through again. */
  unordered(index: number, side: Side, groups: Groups): Groups {
    let left = groups;
    for (const barrier of this.#next[side][index] ?? []) {
      const given = left;
      if (given.length === 0) break;
      if (!this.#isShared(barrier, side)) continue;
      const known = getOrCreate(this.#outOfReach, given, () => new Map());
      left = getOrCreate(known, barrier, () => this.#missedBy(barrier, side, given));
    }
    return left.filter((group) =>
      side === "after"
        ? !this.waitsDirectly(index, this.#barrier("end", group))
        : !this.waitsDirectly(this.#barrier("start", group), index),
    );
  }

  #isShared(index: number, side: Side): boolean {
    const operation = this.#plan.operations[index];
    return operation?.kind === (side === "after" ? "start" : "end") && operation.group.like !== undefined;
  }

  #missedBy(barrier: number, side: Side, groups: Groups): Groups {
    const [reachedIn, search] = [this.#reachedIn, ++this.#searches];
    const waiting = [barrier];
    for (let at = waiting.pop(); at !== undefined; at = waiting.pop()) {
      for (const other of this.#next[side][at] ?? []) {
        if (reachedIn[other] !== search && this.#isShared(other, side)) waiting.push(other);
        reachedIn[other] = search;
      }
    }
    const kind = side === "after" ? "end" : "start";
    const left = groups.filter((group) => reachedIn[this.#barrier(kind, group)] !== search);
    return left.length < groups.length ? left : groups;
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
