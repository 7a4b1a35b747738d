import { append } from "../../base/maps.ts";
import { compareText } from "../values/text.ts";

/** The ids of resource blocks, in order. Interned, because every instance of a block stores the same long list. */
export type BlockSet = { readonly number: number; readonly ids: readonly string[] };

type Entry = { readonly id: string; readonly hash: number };

/** A chain of blocks has each id in thousands of lists, so all of them share one string, and are found by a number. */
const known = new Map<string, Entry>();
const byHash = new Map<number, BlockSet[]>();
let count = 0;

const isAscending = (ids: readonly string[]): boolean =>
  ids.every((id, at) => at === 0 || compareText(ids[at - 1] ?? "", id) < 0);

const scrambled = (seed: number): number => Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d);

function entryOf(id: string): Entry {
  const entry = { id, hash: scrambled(scrambled(known.size + 1)) };
  known.set(id, entry);
  return entry;
}

let latest: BlockSet | undefined;

/** Neighbours in a state mostly have the same list. */
export function blockSet(members: readonly string[]): BlockSet {
  if (!latest || !lists(latest, members)) latest = interned(members);
  return latest;
}

const lists = ({ ids }: BlockSet, members: readonly string[]): boolean =>
  ids.length === members.length && ids.every((id, at) => id === members[at]);

function interned(members: readonly string[]): BlockSet {
  let hash = 0;
  const ids = members.map((member) => {
    const entry = known.get(member) ?? entryOf(member);
    hash = (hash + entry.hash) | 0;
    return entry.id;
  });
  const found = byHash.get(hash)?.find((set) => lists(set, ids));
  if (found) return found;
  if (!isAscending(ids)) return interned([...new Set(ids)].sort(compareText));
  const set = { number: count++, ids };
  append(byHash, hash, set);
  return set;
}

export const noBlocks: BlockSet = blockSet([]);
