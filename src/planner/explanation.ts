import { type Address, compareAddresses, modulePathId, within } from "../addresses/address.ts";
import { selects } from "../addresses/selector.ts";
import type { Edge, Node } from "../config/node.ts";
import { placeOf, textOf } from "../diagnostics/source.ts";
import { append, groupBy } from "../graph/maps.ts";
import { explore, pathTo } from "../graph/search.ts";
import { type Change, isReplace, type Link, type Selection } from "../plan/plan.ts";
import { deletes } from "./lateness.ts";
import type { Planning } from "./planning.ts";
import type { Survey } from "./survey.ts";

/** One link for each step from a resource to the next. Of the references on the way, it names the outermost. */
function linksAlong(path: readonly Node[], nameOf: (block: string) => string): Link[] {
  const links: Link[] = [];
  let [from] = path;
  let outermost: { readonly edge: Edge; readonly node: Node } | undefined;
  path.slice(1).forEach((to, index) => {
    const node = path[index] ?? to;
    const edge = node.edges.find((one) => one.to === to && one.traversal);
    if (edge && edge.shared <= (outermost?.edge.shared ?? Infinity)) outermost = { edge, node };
    if (to.kind !== "resource" || !from) return;
    const range = outermost?.edge.traversal?.range;
    const module = modulePathId(outermost?.node.tree.path.slice(0, outermost.edge.shared) ?? []);
    links.push({
      from: nameOf(from.id),
      uses: range ? within(module, textOf(range)) : to.id,
      place: range ? placeOf(range) : "",
    });
    [from, outermost] = [to, undefined];
  });
  return links;
}

function pulledIn({ scope, choice, request, book }: Planning, changes: readonly Change[]): Selection["pulledIn"] {
  const { graph } = scope.run.configuration;
  const byBlock = groupBy(changes, ({ address }) => address.block.id);
  const nameOf = (block: string): string => byBlock.get(block)?.[0]?.address.id ?? block;
  const users = new Map<Node, Node[]>();
  const destroying = request.mode === "destroy";
  for (const node of destroying ? graph.nodes : []) for (const { to } of node.edges) append(users, to, node);
  const starts = [...choice.matched].flatMap((block): Node | [] => graph.resources.get(block) ?? []);
  const ways = explore(starts, (node) => (destroying ? (users.get(node) ?? []) : node.edges.map(({ to }) => to)));

  const linksTo = (block: string): Link[] => {
    const node = graph.resources.get(block);
    const path = node && pathTo(ways, node);
    if (path) return linksAlong(destroying ? path.reverse() : path, nameOf);
    const objects = (byBlock.get(block) ?? []).flatMap(({ address, deposed }) => {
      const stored = book.prior.get(address.id);
      return (deposed === undefined ? stored?.current : stored?.deposed.get(deposed)) ?? [];
    });
    const known = [
      ...objects.flatMap(({ dependencies }) => dependencies.ids),
      ...((node && scope.run.configuration.reach.get(node)?.keys()) ?? []),
    ];
    const uses = known.find((other) => other !== block && choice.touches(other));
    return uses === undefined ? [] : [{ from: nameOf(block), uses, place: "in the state" }];
  };
  const unasked = [...byBlock.keys()].filter((block) => request.targets.length > 0 && !choice.matched.has(block));
  return new Map(unasked.map((block) => [block, linksTo(block)]));
}

function leftBehind(
  { book, facts }: Planning,
  changes: readonly Change[],
  staying: readonly Address[],
): Selection["leftBehind"] {
  const ending = changes.filter(
    (change) => deletes(change) && !change.deposed && change.address.block.mode === "managed",
  );
  if (ending.length === 0) return [];
  const byBlock = groupBy(ending, ({ address }) => address.block.id);
  const byPlace = groupBy(ending, ({ address }) => `${address.block.id} ${address.module.id}`);
  const endingAmong = (blocks: Iterable<string>, { block, module }: Address): Change | undefined => {
    for (const used of blocks) {
      const any = byBlock.get(used)?.[0];
      const isNeighbour = any && modulePathId(any.address.block.module) === modulePathId(block.module);
      const change = isNeighbour ? byPlace.get(`${used} ${module.id}`)?.[0] : any;
      if (change) return change;
    }
    return undefined;
  };
  return staying.flatMap((address) => {
    const stored = book.prior.get(address.id);
    const change =
      stored &&
      (endingAmong(stored.current?.dependencies.ids ?? [], address) ??
        endingAmong(facts.uses(address.block.id).keys(), address));
    return change ? { id: address.id, uses: change.address.id, replaced: isReplace(change.action) } : [];
  });
}

/** Every instance that the plan has heard of, in order. */
export function knownAddresses({ book }: Planning, found: Survey | undefined): Address[] {
  const known = new Map(book.declared);
  for (const { address } of book.stored.values()) known.set(address.id, address);
  for (const { address } of found?.skipped.values() ?? []) known.set(address.id, address);
  return [...known.values()].sort(compareAddresses);
}

/** What a partial plan covers, and why. */
export function explainSelection(planning: Planning, changes: readonly Change[], found: Survey): Selection {
  const { request, choice, book, scope } = planning;
  const known = knownAddresses(planning, found);
  const unselected = known.filter((address) => address.block.mode === "managed" && !choice.has(address));
  const exists = ({ id }: Address): boolean => request.mode === "normal" || book.stored.has(id);
  const isOrphan = ({ block }: Address): boolean =>
    found.whole || !scope.run.configuration.graph.resources.has(block.id);
  const matches = [...request.targets, ...request.excludes].map(
    (selector) => [selector.text, known.flatMap((address) => (selects(selector, address) ? address.id : []))] as const,
  );
  return {
    targets: request.targets.map(({ text }) => text),
    excludes: request.excludes.map(({ text }) => text),
    matched: new Map(matches),
    pulledIn: pulledIn(planning, changes),
    leftOut: unselected.filter(exists).map((address) => ({
      id: address.id,
      differs: request.mode === "normal" && (found.skipped.get(address.id)?.differs ?? isOrphan(address)),
    })),
    leftBehind: leftBehind(planning, changes, unselected),
  };
}
