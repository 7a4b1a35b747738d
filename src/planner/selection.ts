import type { Address, Block, ModuleInstance } from "../addresses/address.ts";
import type { BlockSet } from "../addresses/block-set.ts";
import { allowsKeys, type Selector, selects, selectsBlock } from "../addresses/selector.ts";
import type { Configuration } from "../config/configuration.ts";
import { append, remember } from "../graph/maps.ts";
import { explore } from "../graph/search.ts";
import type { State } from "../state/state.ts";
import type { Facts } from "./facts.ts";
import type { PlanRequest } from "./planning.ts";

/** Which objects a plan is about. It is made once, before anything is evaluated. */
export type Choice = {
  readonly isPartial: boolean;
  /** The blocks that the addresses could match. */
  readonly matched: ReadonlySet<string>;
  /** Whether any instance of a block may be selected. */
  touches(block: string): boolean;
  /** Whether any instance of a block may be selected in, or below, a module instance. */
  enters(block: Block, module: ModuleInstance): boolean;
  has(address: Address): boolean;
};

const EVERYTHING: Choice = {
  isPartial: false,
  matched: new Set(),
  touches: () => true,
  enters: () => true,
  has: () => true,
};

/** For each block, the blocks that it uses now or that its stored objects did. */
function knownBlocks(blocks: Iterable<string>, facts: Facts, instances: State["instances"]): Map<string, string[]> {
  const stored = new Map<string, Set<BlockSet>>();
  for (const { address, current, deposed } of instances.values()) {
    const sets = remember(stored, address.block.id, () => new Set());
    for (const object of [current, ...deposed.values()]) if (object) sets.add(object.dependencies);
  }
  const knows = (id: string): string[] => [
    ...facts.uses(id).keys(),
    ...[...(stored.get(id) ?? [])].flatMap(({ ids }) => ids),
  ];
  return new Map(Array.from(blocks, (id) => [id, knows(id)]));
}

function reversed(edges: ReadonlyMap<string, readonly string[]>): Map<string, string[]> {
  const back = new Map<string, string[]>();
  for (const [from, all] of edges) for (const to of all) append(back, to, from);
  return back;
}

export function choose(
  { mode, targets, excludes }: PlanRequest,
  { graph }: Configuration,
  facts: Facts,
  instances: State["instances"],
): Choice {
  const targeting = targets.length > 0;
  const selectors = targeting ? targets : excludes;
  if (selectors.length === 0) return EVERYTHING;

  const blocks = new Map<string, Block>(Array.from(graph.resources, ([id, { block }]) => [id, block]));
  for (const { address } of instances.values()) blocks.set(address.block.id, address.block);
  const naming = new Map<string, Selector[]>();
  for (const [id, block] of blocks) for (const one of selectors) if (selectsBlock(one, block)) append(naming, id, one);
  const isNamed = (address: Address): boolean =>
    naming.get(address.block.id)?.some((one) => selects(one, address)) ?? false;

  // A target brings what it needs and an exclusion takes along what needs it. A destroy turns both round.
  const destroying = mode === "destroy";
  const needs = knownBlocks(blocks.keys(), facts, destroying ? instances : new Map());
  const edges = targeting === destroying ? reversed(needs) : needs;
  const next = (id: string): readonly string[] => edges.get(id) ?? [];
  const hasObject = new Set(
    Array.from(instances.values(), ({ address }) => (isNamed(address) ? address.block.id : "")),
  );
  // A mistyped key must not destroy the dependents of an object that stays.
  const starts = [...naming.keys()].filter((id) => !(destroying && targeting) || hasObject.has(id));
  const reached = explore(starts.flatMap(next), next);

  const matched = new Set(naming.keys());
  if (!targeting) {
    const touches = (block: string): boolean => !reached.has(block);
    return {
      isPartial: true,
      matched,
      touches,
      enters: () => true,
      has: (address) => touches(address.block.id) && !isNamed(address),
    };
  }
  // A keyed target limits its block to those keys, even when the block is also reached. In a destroy that would
  // leave a dependent behind, so there it does not.
  const isWhole = (block: string): boolean => reached.has(block) && (destroying || !matched.has(block));
  return {
    isPartial: true,
    matched,
    touches: (block) => matched.has(block) || reached.has(block),
    enters: ({ id }, module) => isWhole(id) || (naming.get(id)?.some((one) => allowsKeys(one, module)) ?? false),
    has: (address) => isWhole(address.block.id) || isNamed(address),
  };
}
