import { type Path, stepKey } from "../../values/path.ts";
import { compareText } from "../../values/text.ts";
import { SENSITIVE, type Value } from "../../values/value.ts";
import type { Secrets } from "./secrets.ts";
import type { Edit } from "./tree.ts";

/** Paths, merged by their common beginnings. `here` says that one ends at this node. */
export type PathTree = { here: boolean; readonly children: Map<string | number, PathTree> };

export function pathTree(paths: Iterable<Path>): PathTree {
  const root: PathTree = { here: false, children: new Map() };
  for (const path of paths) {
    let node = root;
    for (const step of path) {
      const child = node.children.get(stepKey(step)) ?? { here: false, children: new Map() };
      node.children.set(stepKey(step), child);
      node = child;
    }
    node.here = true;
  }
  return root;
}

/** One place in a value, before and after. A side that lacks the place is undefined, which is not the same as null. */
export type Pair = {
  readonly before: Value | undefined;
  readonly after: Value | undefined;
  /** The paths from here that force a replacement. */
  readonly forcing?: PathTree | undefined;
  /** If set, changes off these paths are drawn as if they had not happened. */
  readonly relevant?: PathTree | undefined;
  readonly secrets: Secrets;
};

export const exists = (side: Value | undefined): side is Value => side !== undefined && side.kind !== "null";

export const forces = (pair: Pair): boolean => pair.forcing?.here ?? false;

export const isSensitive = (side: Value | undefined): boolean => side !== undefined && (side.marks & SENSITIVE) !== 0;

export const asDeleted = (pair: Pair): Pair => ({ ...pair, after: undefined });
export const asCreated = (pair: Pair): Pair => ({ ...pair, before: undefined });

/** What happens to a container, whatever happens inside it. */
export function ownEdit({ before, after }: Pair): Edit {
  if (exists(before) === exists(after)) return "none";
  return exists(after) ? "create" : "delete";
}

const NO_ITEMS: readonly Value[] = [];
export const itemsOf = (side: Value | undefined): readonly Value[] =>
  side?.kind === "sequence" ? side.items : NO_ITEMS;

const NO_ENTRIES: ReadonlyMap<string, Value> = new Map();
const entriesOf = (side: Value | undefined): ReadonlyMap<string, Value> =>
  side?.kind === "mapping" ? side.entries : NO_ENTRIES;

export const keysOf = ({ before, after }: Pair): string[] =>
  [...new Set([...entriesOf(before).keys(), ...entriesOf(after).keys()])].sort(compareText);

function descend(pair: Pair, key: string | number, before: Value | undefined, after: Value | undefined): Pair {
  const { secrets } = pair;
  const forcing = pair.forcing?.children.get(key);
  if (!pair.relevant || pair.relevant.here) return { before, after, forcing, secrets };
  const relevant = pair.relevant.children.get(key);
  return { before, after: relevant ? after : before, forcing, relevant, secrets };
}

export const entryPair = (pair: Pair, key: string): Pair =>
  descend(pair, key, entriesOf(pair.before).get(key), entriesOf(pair.after).get(key));

/** The positions of one item before and after. */
export type Match = readonly [before: number | undefined, after: number | undefined];

export function itemPair(pair: Pair, [from, to]: Match): Pair {
  const before = from === undefined ? undefined : itemsOf(pair.before)[from];
  const after = to === undefined ? undefined : itemsOf(pair.after)[to];
  return descend(pair, from ?? to ?? 0, before, after);
}
