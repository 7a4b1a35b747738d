import { present } from "../base/diagnostic.ts";
import { type BlockSet, type Member, memberOf, sortedBlockSet } from "../language/addresses/block-set.ts";
import { compareText } from "../language/values/text.ts";

/** An entry is a block's rank, shifted by this many bits, and a depth. Modules nest far less deeply. */
const DEPTH_BITS = 8;
const DEPTH_MASK = 2 ** DEPTH_BITS - 1;

type Ranking = { readonly members: readonly Member[]; readonly ranks: ReadonlyMap<string, number> };

/**
 * A map from the ids of resource blocks, in order, to a depth of module. It takes four bytes for each, since a chain of
 * 2,000 blocks has two million.
 */
export class BlockDepths {
  static readonly none = new BlockDepths({ members: [], ranks: new Map() }, new Uint32Array());

  readonly #ranking: Ranking;
  readonly entries: Uint32Array;
  #list: BlockSet | undefined;

  constructor(ranking: Ranking, entries: Uint32Array) {
    this.#ranking = ranking;
    this.entries = entries;
  }

  get size(): number {
    return this.entries.length;
  }

  /** The blocks as a state lists them. */
  get list(): BlockSet {
    this.#list ??= sortedBlockSet(this.#members());
    return this.#list;
  }

  get(id: string): number | undefined {
    const rank = this.#ranking.ranks.get(id) ?? -1;
    for (let low = 0, high = this.size; low < high; ) {
      const middle = (low + high) >>> 1;
      const entry = this.entries[middle] ?? 0;
      if (entry >>> DEPTH_BITS === rank) return entry & DEPTH_MASK;
      if (entry >>> DEPTH_BITS < rank) low = middle + 1;
      else high = middle;
    }
    return undefined;
  }

  has(id: string): boolean {
    return this.get(id) !== undefined;
  }

  keys(): string[] {
    return this.#members().map(({ id }) => id);
  }

  /** The depth of one of the `keys`, by its position. */
  depthAt(at: number): number {
    return (this.entries[at] ?? 0) & DEPTH_MASK;
  }

  /** Less each block that the other has at no greater depth. Both must be of the same configuration. */
  without({ entries: others }: BlockDepths): BlockDepths {
    if (others.length === 0) return this;
    const kept: number[] = [];
    let at = 0;
    for (const entry of this.entries) {
      while (at < others.length && (others[at] ?? 0) < (entry & ~DEPTH_MASK)) at++;
      if ((others[at] ?? Infinity) > entry) kept.push(entry);
    }
    return new BlockDepths(this.#ranking, Uint32Array.from(kept));
  }

  /** Whether no depth is greater than this one. */
  isWithin(depth: number): boolean {
    return this.entries.every((entry) => (entry & DEPTH_MASK) <= depth);
  }

  /** Unlike the iterator, it makes no pair for each entry. */
  forEach(visit: (depth: number, id: string) => void): void {
    for (const entry of this.entries) visit(entry & DEPTH_MASK, this.#memberOf(entry).id);
  }

  *[Symbol.iterator](): Generator<[id: string, depth: number]> {
    for (const entry of this.entries) yield [this.#memberOf(entry).id, entry & DEPTH_MASK];
  }

  #memberOf(entry: number): Member {
    return present(this.#ranking.members[entry >>> DEPTH_BITS], "the block of a rank");
  }

  #members(): Member[] {
    const members: Member[] = [];
    for (const entry of this.entries) members.push(this.#memberOf(entry));
    return members;
  }
}

/** Makes one `BlockDepths` after another for the blocks of a configuration, with the least depth that each is given. */
export class DepthCollector {
  readonly #ranking: Ranking;
  readonly #depths: Uint8Array;
  #given: number[] = [];

  constructor(blocks: Iterable<string>) {
    const members = [...blocks].sort(compareText).map(memberOf);
    this.#ranking = { members, ranks: new Map(members.map(({ id }, rank) => [id, rank])) };
    this.#depths = new Uint8Array(members.length).fill(DEPTH_MASK);
  }

  add(id: string, depth: number): void {
    const rank = this.#ranking.ranks.get(id);
    if (rank !== undefined) this.#add(rank, depth);
  }

  /** `blocks` must be of the same configuration. */
  addAll(blocks: BlockDepths, greatestDepth: number): void {
    for (const entry of blocks.entries) this.#add(entry >>> DEPTH_BITS, Math.min(entry & DEPTH_MASK, greatestDepth));
  }

  /** Gives what has been added, and starts again. */
  take(): BlockDepths {
    if (this.#given.length === 0) return BlockDepths.none;
    const entries = new Uint32Array(this.#given).sort();
    for (let at = 0; at < entries.length; at++) {
      const rank = entries[at] ?? 0;
      entries[at] = (rank << DEPTH_BITS) | (this.#depths[rank] ?? 0);
      this.#depths[rank] = DEPTH_MASK;
    }
    this.#given = [];
    return new BlockDepths(this.#ranking, entries);
  }

  #add(rank: number, depth: number): void {
    const least = this.#depths[rank] ?? 0;
    if (least === DEPTH_MASK) this.#given.push(rank);
    if (depth < least) this.#depths[rank] = depth;
  }
}
