// Works out again where each stored instance belongs once `moved` blocks are obeyed. An address is read as a list of
// steps, and a block rewrites a prefix of that list. With `from = module.a` and `to = module.b.module.c`,
//
//   module.a[0] / x.y   becomes   module.b / module.c[0] / x.y
//
// The block with the longest prefix goes first, and each is used once. An instance stops before a place that the state
// already holds, and of two that are bound for one address, the one with fewer moves gets it.
import { append, getOrCreate } from "../../base/maps.ts";
import type { Configuration } from "../../config/configuration.ts";
import {
  type Address,
  addressOf,
  type Block,
  blockOf,
  formatKey,
  type Key,
  localName,
  moduleInstance,
} from "../../language/addresses/address.ts";
import { type BlockSet, blockSet } from "../../language/addresses/block-set.ts";
import type { Pattern } from "../../language/addresses/pattern.ts";
import type { State, StoredInstance, StoredObject } from "../../state/state.ts";

export type MovedInstance = StoredInstance & { readonly movedFrom: Address | undefined };

/** A module call or a resource. A key that is undefined stands for any key. */
type Step = { readonly key: Key | undefined } & (
  | { readonly call: string }
  | { readonly resource: Pick<Block, "mode" | "type" | "name"> }
);

/** `base` is the number of steps that lead to the module in which the `moved` block stands. */
type Rewrite = { readonly base: number; readonly from: readonly Step[]; readonly to: readonly Step[] };

const nameOf = (step: Step): string => ("call" in step ? `module.${step.call}` : localName(step.resource));
const namesOf = (steps: readonly Step[]): string => steps.map(nameOf).join(".");
const spellKey = (key: Key | undefined): string => (key === undefined ? "[*]" : formatKey(key));
const spell = (steps: readonly Step[]): string => steps.map((step) => nameOf(step) + spellKey(step.key)).join(".");

const withAnyLastKey = (steps: readonly Step[]): Step[] =>
  steps.map((step, at) => (at === steps.length - 1 ? { ...step, key: undefined } : step));

const stepsOfAddress = ({ block, module, key }: Address): Step[] => [
  ...module.path.map((call, at) => ({ call, key: module.keys[at] ?? null })),
  { resource: block, key },
];

function addressOfSteps(steps: readonly Step[]): Address {
  const calls = steps.filter((step) => "call" in step);
  const last = steps.at(-1);
  if (!last || "call" in last) throw new Error("a move led to a module, not to a resource");
  const module = moduleInstance(
    calls.map(({ call }) => call),
    calls.map(({ key }) => key ?? null),
  );
  const { mode, type, name } = last.resource;
  return addressOf(blockOf(module.path, mode, type, name), module, last.key ?? null);
}

function rewritesOf({ trees }: Configuration): Rewrite[] {
  return [...trees.values()].flatMap(({ path, module }) => {
    const stepsOf = ({ calls, resource }: Pattern): Step[] => [
      ...path.map((call) => ({ call, key: undefined })),
      ...calls.map(({ name, key }) => ({ call: name, key })),
      ...(resource ? [{ resource, key: resource.key }] : []),
    ];
    return module.moved.map((moved) => {
      const [from, to] = [stepsOf(moved.from), stepsOf(moved.to)];
      const keepsKeys = from.at(-1)?.key === null && to.at(-1)?.key === null;
      return {
        base: path.length,
        from: keepsKeys ? withAnyLastKey(from) : from,
        to: keepsKeys ? withAnyLastKey(to) : to,
      };
    });
  });
}

/** Follows the `moved` blocks from an address, as far as they lead. */
function follower(rewrites: readonly Rewrite[], addresses: readonly Address[]) {
  const indexKey = (steps: readonly Step[]): string => namesOf(steps) + spellKey(steps.at(-1)?.key);
  const index = new Map<string, Rewrite[]>();
  for (const rewrite of rewrites) append(index, indexKey(rewrite.from), rewrite);
  // The state holds an instance, its resource, the module instance that it is directly in, and that module's call.
  const held = new Set(
    addresses
      .map(stepsOfAddress)
      .flatMap((steps) => [steps, steps.slice(0, -1)])
      .flatMap((steps) => [spell(steps), spell(withAnyLastKey(steps))]),
  );
  const next = (steps: readonly Step[], used: ReadonlySet<Rewrite>): Rewrite | undefined => {
    const fits = (rewrite: Rewrite): boolean =>
      !used.has(rewrite) && rewrite.from.every(({ key }, at) => key === undefined || key === steps[at]?.key);
    for (let length = steps.length; length > 0; length--) {
      const prefix = steps.slice(0, length);
      const found = index.get(indexKey(prefix))?.find(fits) ?? index.get(indexKey(withAnyLastKey(prefix)))?.find(fits);
      if (found) return found;
    }
    return undefined;
  };
  return (start: Address): { to: Address; moves: number; blocked: boolean } => {
    const used = new Set<Rewrite>();
    let steps = stepsOfAddress(start);
    let rewrite = next(steps, used);
    for (; rewrite; rewrite = next(steps, used)) {
      const { base, from, to } = rewrite;
      const place = [...steps.slice(0, base), ...to.slice(base)];
      if (held.has(spell(place))) break;
      const keptKey = steps[from.length - 1]?.key;
      const keyed = place.map((step) => (step.key === undefined ? { ...step, key: keptKey } : step));
      steps = [...keyed, ...steps.slice(from.length)];
      used.add(rewrite);
    }
    return { to: used.size > 0 ? addressOfSteps(steps) : start, moves: used.size, blocked: rewrite !== undefined };
  };
}

/** The address that each stored instance moves to, by the id of its stored one. One that stays has no entry. */
function destinationsOf(configuration: Configuration, { instances }: State): Map<string, Address> {
  const rewrites = rewritesOf(configuration);
  const addresses = [...instances.values()].map(({ address }) => address);
  const follow = rewrites.length > 0 ? follower(rewrites, addresses) : undefined;
  const mentioned = new Set(rewrites.flatMap(({ from, to }) => [namesOf(from), namesOf(to)]));

  // Without a `moved` block, adding or dropping `count` moves the one instance to or from index 0.
  const impliedKey = ({ block, key }: Address): Key => {
    const resource = mentioned.has(block.id) ? undefined : configuration.graph.resources.get(block.id)?.resource;
    if (!resource || resource.repetition?.kind === "for_each") return key;
    if (resource.repetition?.kind === "count") return key ?? 0;
    return key === 0 ? null : key;
  };
  const mayMove = (address: Address): boolean => follow !== undefined || impliedKey(address) !== address.key;
  const routes = addresses.filter(mayMove).flatMap((from) => {
    let { to, moves, blocked } = follow?.(from) ?? { to: from, moves: 0, blocked: false };
    const key = blocked || to.block.id !== from.block.id ? to.key : impliedKey(to);
    const implied = key === to.key ? undefined : addressOf(to.block, to.module, key);
    if (implied && !instances.has(implied.id)) [to, moves] = [implied, moves + 1];
    return moves > 0 ? { from, to, moves } : [];
  });

  const moving = new Set(routes.map(({ from }) => from.id));
  const destinations = new Map<string, Address>();
  const taken = new Set<string>();
  for (const { from, to } of routes.sort((a, b) => a.moves - b.moves)) {
    const isFree = !taken.has(to.id) && (!instances.has(to.id) || moving.has(to.id));
    taken.add(isFree ? to.id : from.id);
    if (isFree && to.id !== from.id) destinations.set(from.id, to);
  }
  return destinations;
}

export function unmoved({ instances }: State): Map<string, MovedInstance> {
  const all = new Map<string, MovedInstance>();
  instances.forEach(({ address, provider, current, deposed }) => {
    all.set(address.id, { address, provider, current, deposed, movedFrom: undefined });
  });
  return all;
}

/** The stored instances by their new addresses. A stored dependency names every block that its objects went to. */
export function movedInstances(configuration: Configuration, state: State): Map<string, MovedInstance> {
  const destinations = destinationsOf(configuration, state);
  if (destinations.size === 0) return unmoved(state);
  const successors = new Map<string, Set<string>>();
  for (const [id, { address }] of state.instances) {
    getOrCreate(successors, address.block.id, () => new Set<string>()).add((destinations.get(id) ?? address).block.id);
  }
  const renamed = new Map<BlockSet, BlockSet>();
  const rename = (object: StoredObject): StoredObject => {
    const { dependencies: old } = object;
    const follow = (): BlockSet => blockSet(old.ids.flatMap((id) => [...(successors.get(id) ?? [id])]));
    return { ...object, dependencies: getOrCreate(renamed, old, follow) };
  };

  const moved = new Map<string, MovedInstance>();
  for (const [id, { address: from, provider, current, deposed }] of state.instances) {
    const address = destinations.get(id) ?? from;
    moved.set(address.id, {
      address,
      provider,
      current: current && rename(current),
      deposed: deposed.size === 0 ? deposed : new Map(Array.from(deposed, ([key, object]) => [key, rename(object)])),
      movedFrom: address === from ? undefined : from,
    });
  }
  return moved;
}
