import { append } from "../../base/maps.ts";
import { compareText } from "../values/text.ts";

/** The ids of resource blocks, in order. Interned, because every instance of a block stores the same long list. */
export type BlockSet = { readonly number: number; readonly ids: readonly string[] };

export type Member = { readonly id: string; readonly hash: number };

/** A chain of blocks has each id in thousands of lists, so all of them share one string, and are found by a number. */
const known = new Map<string, Member>();
const byHash = new Map<number, BlockSet[]>();
let count = 0;

const scrambled = (seed: number): number => Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d);

export function memberOf(id: string): Member {
  let member = known.get(id);
  if (!member) {
    member = { id, hash: scrambled(scrambled(known.size + 1)) };
    known.set(id, member);
  }
  return member;
}

const lists = ({ ids }: BlockSet, others: readonly string[]): boolean =>
  ids.length === others.length && ids.every((id, at) => id === others[at]);

/** The members must be in order, and distinct. */
export function sortedBlockSet(members: readonly Member[]): BlockSet {
  const ids = members.map(({ id }) => id);
  const hash = members.reduce((sum, member) => (sum + member.hash) | 0, 0);
  const found = byHash.get(hash)?.find((set) => lists(set, ids));
  if (found) return found;
  const set = { number: count++, ids };
  append(byHash, hash, set);
  return set;
}

const isAscending = (ids: readonly string[]): boolean =>
  ids.every((id, at) => at === 0 || compareText(ids[at - 1] ?? "", id) < 0);

export const noBlocks: BlockSet = sortedBlockSet([]);

let latest = noBlocks;

/** Neighbours in a state mostly have the same list. */
export function blockSet(ids: readonly string[]): BlockSet {
  if (!lists(latest, ids))
    latest = sortedBlockSet((isAscending(ids) ? ids : [...new Set(ids)].sort(compareText)).map(memberOf));
  return latest;
}
