// Decides which instances the selection flags select, from the reference graph alone. If dns uses vm and vm uses net,
// then
//
//                  a normal plan    a destroy
//   -target=vm     net, vm          vm, dns
//   -exclude=vm    net              dns
//   -only=vm       vm               vm
//
// A destroy also follows the dependencies in the state. `-with-dependents` needs values, so here it only marks the
// blocks that may follow, and dependents.ts adds their instances during the walk. docs/ordering.md has the rules.

import { append, getOrCreate } from "../../base/maps.ts";
import { breadthFirstSearch } from "../../base/search.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { GraphNode } from "../../config/node.ts";
import type { Reach } from "../../config/reach.ts";
import type { Address, Block, ModuleInstance } from "../../language/addresses/address.ts";
import type { BlockSet } from "../../language/addresses/block-set.ts";
import { matchesAddress, matchesBlock, matchesModuleKeys } from "../../language/addresses/match.ts";
import type { Selector } from "../../language/addresses/selector.ts";
import { objectsOf, type State } from "../../state/state.ts";
import { referentsOf } from "../explain/references.ts";
import { isPartial, type PlanRequest } from "../plan/request.ts";
import type { BlockDependencies } from "./block-dependencies.ts";
import { requestedAction } from "./invocations.ts";

/** The instances that one flag lets into a plan. */
type InstanceSet = {
  /** Whether it may have any instance of a block. */
  mayHave(block: string): boolean;
  /** Whether it may have any instance of a block in, or below, a module instance. */
  mayHaveIn(block: Block, module: ModuleInstance): boolean;
  has(address: Address): boolean;
};

/** Which objects a plan is about. It is made before anything is evaluated, and only `dependents` grows. */
export type SelectionFilter = InstanceSet & {
  readonly isPartial: boolean;
  /** The blocks that a target could match. */
  readonly targeted: ReadonlySet<string>;
  /** The ids of the instances that `-with-dependents` has added. */
  readonly dependents: Set<string>;
  isTargeted(address: Address): boolean;
  isExcluded(address: Address): boolean;
  /** Whether an instance is added if its plan turns out to change because of the selected ones. */
  mayFollow(address: Address): boolean;
};

const ALL: InstanceSet = { mayHave: () => true, mayHaveIn: () => true, has: () => true };

/** What the addresses of one flag match. */
type Named = InstanceSet & { readonly blocks: ReadonlySet<string> };

function namedBy(selectors: readonly Selector[], blocks: ReadonlyMap<string, Block>): Named {
  const naming = new Map<string, Selector[]>();
  for (const [id, block] of blocks)
    for (const one of selectors) if (matchesBlock(one.pattern, block)) append(naming, id, one);
  return {
    blocks: new Set(naming.keys()),
    mayHave: (block) => naming.has(block),
    mayHaveIn: ({ id }, module) => naming.get(id)?.some((one) => matchesModuleKeys(one.pattern, module)) ?? false,
    has: (address) => naming.get(address.block.id)?.some((one) => matchesAddress(one.pattern, address)) ?? false,
  };
}

const wholeBlocks = (has: (block: string) => boolean): InstanceSet => ({
  mayHave: has,
  mayHaveIn: ({ id }) => has(id),
  has: ({ block }) => has(block.id),
});

const anyOf = (...sets: readonly InstanceSet[]): InstanceSet => ({
  mayHave: (block) => sets.some((set) => set.mayHave(block)),
  mayHaveIn: (block, module) => sets.some((set) => set.mayHaveIn(block, module)),
  has: (address) => sets.some((set) => set.has(address)),
});

/** The id of a block, or a list of them. Many blocks have the same list, and a search goes through it once. */
type Vertex = string | Reach | BlockSet;
type Edges = (vertex: Vertex) => readonly Vertex[];

/** From each block to the blocks that it uses now or that its stored objects did. */
function knownBlocks({ uses }: BlockDependencies, instances: State["instances"]): Edges {
  const stored = new Map<string, Set<BlockSet>>();
  for (const instance of instances.values()) {
    const sets = getOrCreate(stored, instance.address.block.id, () => new Set());
    for (const { dependencies } of objectsOf(instance)) sets.add(dependencies);
  }
  return (vertex) =>
    typeof vertex === "string"
      ? [uses(vertex), ...(stored.get(vertex) ?? [])]
      : "ids" in vertex
        ? vertex.ids
        : vertex.keys();
}

/** A target also brings what its actions use, even if they run after it. */
const withTriggers =
  (edges: Edges, { graph, reach }: Configuration): Edges =>
  (vertex) => {
    const triggers = typeof vertex === "string" ? graph.triggers.get(vertex) : undefined;
    return triggers ? [...edges(vertex), ...triggers.flatMap((node) => reach.get(node) ?? [])] : edges(vertex);
  };

function reversed(edges: Edges, blocks: Iterable<string>): Edges {
  const back = new Map<Vertex, Vertex[]>();
  breadthFirstSearch<Vertex>(blocks, (from) => {
    const all = edges(from);
    for (const to of all) append(back, to, from);
    return all;
  });
  return (vertex) => back.get(vertex) ?? [];
}

/** What is at least one edge away from a start. */
function reachedFrom(starts: readonly string[], edges: () => Edges): ReadonlyMap<Vertex, Vertex> {
  if (starts.length === 0) return new Map();
  const next = edges();
  return breadthFirstSearch(starts.flatMap(next), next);
}

/** The data sources that some blocks use without a managed resource in between. Reading them changes nothing. */
function dataSourcesOf(blocks: ReadonlySet<string>, { graph }: Configuration): InstanceSet {
  const isManaged = (node: GraphNode): boolean => node.kind === "resource" && node.block.mode === "managed";
  const users = [...blocks].flatMap((id): GraphNode[] =>
    [graph.resources.get(id) ?? [], graph.triggers.get(id) ?? []].flat(),
  );
  const starts = users.flatMap(referentsOf);
  const reached = [...breadthFirstSearch(starts, (node) => (isManaged(node) ? [] : referentsOf(node))).keys()];
  const found = new Set(reached.flatMap((node) => (node.kind === "resource" && !isManaged(node) ? node.id : [])));
  return wholeBlocks((block) => found.has(block));
}

export function selectionFilter(
  request: PlanRequest,
  configuration: Configuration,
  blockDependencies: BlockDependencies,
  instances: State["instances"],
): SelectionFilter {
  const dependents = new Set<string>();
  if (!isPartial(request)) {
    const no = (): boolean => false;
    const used = request.invoke && configuration.reach.get(requestedAction(configuration.graph, request.invoke));
    const selected = used
      ? { ...wholeBlocks((block) => used.has(block)), isPartial: true }
      : { ...ALL, isPartial: false };
    return { ...selected, targeted: new Set(), dependents, isTargeted: no, isExcluded: no, mayFollow: no };
  }
  const blocks = new Map<string, Block>(Array.from(configuration.graph.resources, ([id, { block }]) => [id, block]));
  for (const { address } of instances.values()) blocks.set(address.block.id, address.block);
  const targets = namedBy(request.targets, blocks);
  const excludes = namedBy(request.excludes, blocks);
  const only = namedBy(request.only, blocks);

  // A target brings what it needs and an exclusion takes along what needs it. A destroy turns both round.
  const destroying = request.mode === "destroy";
  const needs = (): Edges => knownBlocks(blockDependencies, destroying ? instances : new Map());
  const neededBy = (): Edges => reversed(needs(), blocks.keys());
  // A mistyped key must not destroy the dependents of an object that stays.
  const starts = destroying
    ? [...new Set([...instances.values()].flatMap(({ address }) => (targets.has(address) ? address.block.id : [])))]
    : [...targets.blocks];
  const brought = reachedFrom(starts, destroying ? neededBy : () => withTriggers(needs(), configuration));
  const dropped = reachedFrom([...excludes.blocks], destroying ? needs : neededBy);

  // A keyed target limits its block to those keys, even when the block is also reached. In a destroy that would
  // leave a dependent behind, so there it does not.
  const targeted = anyOf(
    targets,
    wholeBlocks((block) => brought.has(block) && (destroying || !targets.mayHave(block))),
  );
  const asked =
    request.targets.length + request.only.length === 0
      ? ALL
      : anyOf(targeted, only, dataSourcesOf(destroying ? new Set() : only.blocks, configuration));
  const roots = request.withDependents ? [...blocks.keys()].filter((id) => asked.mayHave(id) && !dropped.has(id)) : [];
  const following = reachedFrom(roots, neededBy);
  const isExcluded = (address: Address): boolean => dropped.has(address.block.id) || excludes.has(address);
  const mayHaveBlock = new Map<string, boolean>();
  const mayHave = (block: string): boolean =>
    getOrCreate(mayHaveBlock, block, () => (asked.mayHave(block) || following.has(block)) && !dropped.has(block));
  return {
    isPartial: true,
    targeted: targets.blocks,
    dependents,
    mayHave,
    mayHaveIn: (block, module) => asked.mayHaveIn(block, module) || following.has(block.id),
    has: (address) =>
      (mayHave(address.block.id) && asked.has(address) && !isExcluded(address)) || dependents.has(address.id),
    isTargeted: targeted.has,
    isExcluded,
    mayFollow: (address) => following.has(address.block.id) && !isExcluded(address),
  };
}
