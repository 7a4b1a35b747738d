import { type Path, stepKey } from "../../language/values/path.ts";
import { compareText } from "../../language/values/text.ts";
import { SENSITIVE, type Value } from "../../language/values/value.ts";
import type { DiffEdit } from "./tree.ts";

/** A trie of paths. `here` says that a path ends at this node. */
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

/** One part of a value, before and after. A side that lacks the part is undefined, which is not the same as null. */
export type ValuePair = {
  readonly before: Value | undefined;
  readonly after: Value | undefined;
  /** The paths from here that force a replacement. */
  readonly forcing?: PathTree | undefined;
  /** If set, changes off these paths are drawn as if they had not happened. */
  readonly relevant?: PathTree | undefined;
};

export const exists = (side: Value | undefined): side is Value => side !== undefined && side.kind !== "null";

export const forces = (pair: ValuePair): boolean => pair.forcing?.here ?? false;

export const isSensitive = (side: Value | undefined): boolean => side !== undefined && (side.marks & SENSITIVE) !== 0;

export const withSides = ({ forcing, relevant }: ValuePair, before?: Value, after?: Value): ValuePair => ({
  before,
  after,
  forcing,
  relevant,
});

export const asDeleted = (pair: ValuePair): ValuePair => withSides(pair, pair.before, undefined);
export const asCreated = (pair: ValuePair): ValuePair => withSides(pair, undefined, pair.after);

/** Whether a container itself is created or deleted. Changes inside it do not count. */
export function ownEdit({ before, after }: ValuePair): DiffEdit {
  if (exists(before) === exists(after)) return "none";
  return exists(after) ? "create" : "delete";
}

const NO_ITEMS: readonly Value[] = [];
export const itemsOf = (side: Value | undefined): readonly Value[] =>
  side?.kind === "sequence" ? side.items : NO_ITEMS;

const NO_ENTRIES: ReadonlyMap<string, Value> = new Map();
const entriesOf = (side: Value | undefined): ReadonlyMap<string, Value> =>
  side?.kind === "mapping" ? side.entries : NO_ENTRIES;

export const keysOf = ({ before, after }: ValuePair): string[] =>
  [...new Set([...entriesOf(before).keys(), ...entriesOf(after).keys()])].sort(compareText);

function descend(
  pair: ValuePair,
  key: string | number,
  before: Value | undefined,
  after: Value | undefined,
): ValuePair {
  const forcing = pair.forcing?.children.get(key);
  if (!pair.relevant || pair.relevant.here) return { before, after, forcing, relevant: undefined };
  const relevant = pair.relevant.children.get(key);
  return { before, after: relevant ? after : before, forcing, relevant };
}

export const entryPair = (pair: ValuePair, key: string): ValuePair =>
  descend(pair, key, entriesOf(pair.before).get(key), entriesOf(pair.after).get(key));

/** The positions of one item before and after. */
export type IndexPair = readonly [before: number | undefined, after: number | undefined];

export function itemPair(pair: ValuePair, [from, to]: IndexPair): ValuePair {
  const before = from === undefined ? undefined : itemsOf(pair.before)[from];
  const after = to === undefined ? undefined : itemsOf(pair.after)[to];
  return descend(pair, from ?? to ?? 0, before, after);
}
