// Works out again what the selection flags select, by searches over the reference graph from the blocks that the
// addresses name. If dns uses vm and vm uses net, then
//
//   -target=vm    follows the references, and selects vm and net
//   -exclude=vm   goes against them, and selects only net
//   -only=vm      selects vm, and the data sources that it reads
//
// A destroy turns the first two round, and also follows the dependencies in the state. What `-with-dependents` adds is
// taken from the plan here, and verified in dependents.ts. See docs/ordering.md.

import { append, getOrCreate } from "../../base/maps.ts";
import { breadthFirstSearch } from "../../base/search.ts";
import type { GraphNode, ReferenceGraph } from "../../config/node.ts";
import type { Address, Block } from "../../language/addresses/address.ts";
import type { BlockSet } from "../../language/addresses/block-set.ts";
import { matchesAddress, matchesBlock } from "../../language/addresses/match.ts";
import { parseActionAddress } from "../../language/addresses/parse.ts";
import { parseSelector, type Selector } from "../../language/addresses/selector.ts";
import type { State } from "../../state/state.ts";
import { addressesFor, type Criterion, type Plan, type Selection } from "../plan/plan.ts";
import type { MovedInstance } from "./moves.ts";
import type { Uses } from "./uses.ts";

export type Selected = {
  has(address: Address): boolean;
  /** Whether the addresses themselves let an instance in, without any reference. */
  isAskedFor(address: Address): boolean;
  isExcluded(address: Address): boolean;
  /** Whether an instance is selected only if it is a dependent, and could be one. */
  mayFollow(address: Address): boolean;
  /** Whether any instance of a block could be selected. */
  mayHave(block: Block): boolean;
};

const [yes, no] = [(): boolean => true, (): boolean => false];
const EVERYTHING: Selected = { has: yes, isAskedFor: yes, isExcluded: no, mayFollow: no, mayHave: yes };

/** A node, the id of a block that is only in the state, or a stored list of dependencies that many objects share. */
type Vertex = GraphNode | string | BlockSet;

function* edgesOf(graph: ReferenceGraph, stored: State["instances"] | undefined): Generator<readonly [Vertex, Vertex]> {
  for (const node of graph.nodes) for (const { to } of node.edges) yield [node, to];
  const lists = new Set<BlockSet>();
  for (const { address, current, deposed } of stored?.values() ?? []) {
    for (const object of [current, ...deposed.values()]) {
      if (!object) continue;
      yield [graph.resources.get(address.block.id) ?? address.block.id, object.dependencies];
      lists.add(object.dependencies);
    }
  }
  for (const list of lists) for (const id of list.ids) yield [list, graph.resources.get(id) ?? id];
}

function matcherOf(selection: Selection, flag: Criterion["flag"]) {
  const selectors = addressesFor(selection, flag).map(parseSelector);
  const byBlock = new Map<string, Selector[]>();
  const naming = (block: Block): Selector[] =>
    getOrCreate(byBlock, block.id, () => selectors.filter((one) => matchesBlock(one.pattern, block)));
  return {
    isGiven: selectors.length > 0,
    block: (block: Block): boolean => naming(block).length > 0,
    address: (address: Address): boolean =>
      selectors.length > 0 && naming(address.block).some((one) => matchesAddress(one.pattern, address)),
  };
}

function usedByAction(action: GraphNode | undefined): Selected {
  const reached = breadthFirstSearch(action ? [action] : [], ({ edges }) => edges.map(({ to }) => to));
  const ids = new Set(Array.from(reached.keys(), ({ id }) => id));
  const has = ({ block }: Address): boolean => ids.has(block.id);
  return { has, isAskedFor: has, isExcluded: no, mayFollow: no, mayHave: ({ id }) => ids.has(id) };
}

export function selectedBy({ selection, mode }: Plan, graph: ReferenceGraph, stored: State["instances"]): Selected {
  if (selection.kind === "everything") return EVERYTHING;
  if (selection.kind === "action")
    return usedByAction(graph.actions.get(parseActionAddress(selection.address).block.id));
  const destroying = mode === "destroy";
  const target = matcherOf(selection, "target");
  const exclude = matcherOf(selection, "exclude");
  const only = matcherOf(selection, "only");

  const [used, users] = [new Map<Vertex, Vertex[]>(), new Map<Vertex, Vertex[]>()];
  for (const [from, to] of edgesOf(graph, destroying ? stored : undefined)) {
    append(used, from, to);
    append(users, to, from);
  }
  const vertexOf = ({ id }: Block): Vertex => graph.resources.get(id) ?? id;
  const search = (starts: readonly Block[], edges: typeof used, passes: (vertex: Vertex) => boolean = yes) => {
    const next = (vertex: Vertex): Vertex[] => edges.get(vertex) ?? [];
    const first = [...new Set(starts.map(vertexOf))].flatMap(next);
    const reached = breadthFirstSearch(first, (vertex) => (passes(vertex) ? next(vertex) : []));
    return (block: Block): boolean => reached.has(vertexOf(block));
  };
  const addresses = [...stored.values()].map(({ address }) => address);
  const byId = new Map<string, Block>();
  for (const { block } of [...graph.resources.values(), ...addresses]) byId.set(block.id, block);
  const blocks = [...byId.values()];

  const needed = new Map(used);
  for (const [id, triggers] of graph.triggers) {
    const owner = graph.resources.get(id) ?? id;
    needed.set(owner, [...(used.get(owner) ?? []), ...triggers]);
  }
  // A targeted destroy starts only from objects that exist, so that a mistyped key destroys no dependent.
  const isBrought = destroying
    ? search(
        addresses.filter(target.address).map(({ block }) => block),
        users,
      )
    : search(blocks.filter(target.block), needed);
  const isDropped = search(blocks.filter(exclude.block), destroying ? used : users);
  const managed = new Set(blocks.filter((block) => block.mode === "managed").map(vertexOf));
  const isNear = search(destroying ? [] : blocks.filter(only.block), needed, (vertex) => !managed.has(vertex));
  // Outside a destroy, a block that a target names is limited to the instances that are named.
  const isWhole = (block: Block): boolean =>
    !(target.isGiven || only.isGiven) ||
    (isBrought(block) && (destroying || !target.block(block))) ||
    (block.mode !== "managed" && isNear(block));
  const mayBeAsked = (block: Block): boolean =>
    (isWhole(block) || target.block(block) || only.block(block)) && !isDropped(block);
  const isBehind = search(selection.dependents ? blocks.filter(mayBeAsked) : [], users);

  const dependents = new Set(selection.dependents);
  const isExcluded = (address: Address): boolean => exclude.address(address) || isDropped(address.block);
  const isAsked = (address: Address): boolean =>
    isWhole(address.block) || target.address(address) || only.address(address);
  const mayFollow = (address: Address): boolean => isBehind(address.block) && !isAsked(address) && !isExcluded(address);
  const mayHaveBlock = new Map<string, boolean>();
  const mayHave = (block: Block): boolean =>
    getOrCreate(mayHaveBlock, block.id, () => mayBeAsked(block) || (isBehind(block) && !isDropped(block)));
  return {
    has: (address) =>
      mayHave(address.block) &&
      ((isAsked(address) && !isExcluded(address)) || (dependents.has(address.id) && mayFollow(address))),
    isAskedFor: (address) => (!target.isGiven || target.address(address)) && !exclude.address(address),
    isExcluded,
    mayFollow,
    mayHave,
  };
}

/** With `-only`, no move is made unless one starts or ends in a block that is selected, or that such a block uses. */
export function makesMoves(
  plan: Plan,
  graph: ReferenceGraph,
  moved: ReadonlyMap<string, MovedInstance>,
  uses: Uses,
): boolean {
  if (plan.selection.kind === "action") return false;
  const only = matcherOf(plan.selection, "only");
  if (!only.isGiven) return true;
  const target = matcherOf(plan.selection, "target");
  const { mayHave } = selectedBy(plan, graph, moved);
  const selected = [...graph.resources.values()].filter(({ block }) => mayHave(block));
  const ends = new Map(
    [...moved.values()]
      .flatMap(({ address, movedFrom }) => (movedFrom ? [address, movedFrom] : []))
      .map(({ block }) => [block.id, block]),
  );
  return [...ends.values()].some(
    (block) =>
      mayHave(block) ||
      only.block(block) ||
      target.block(block) ||
      selected.some((node) => uses.ofNode(node).has(block.id)),
  );
}
