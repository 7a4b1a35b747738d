// Gives the stored instances their new addresses before anything is planned. Each instance follows the `moved` blocks
// as far as they lead, and stops before an address that the state already holds. With
//
//   moved { from = aws_vpc.a, to = aws_vpc.b }  and  moved { from = aws_vpc.b, to = module.net.aws_vpc.this }
//
// the object at aws_vpc.a[0] goes to module.net.aws_vpc.this[0], and every stored dependency on aws_vpc.a is renamed.
// Adding or dropping `count` implies a move between no key and index 0.
import { type Diagnostic, error, warning } from "../../base/diagnostic.ts";
import { getOrCreate, groupBy } from "../../base/maps.ts";
import type { Configuration } from "../../config/configuration.ts";
import {
  type Address,
  addressOf,
  ancestorAt,
  childInstance,
  compareAddresses,
  formatKey,
  type Key,
  localName,
  type ModuleInstance,
  modulePathId,
  resourceId,
  rootInstance,
  within,
} from "../../language/addresses/address.ts";
import { type BlockSet, blockSet } from "../../language/addresses/block-set.ts";
import { formatPattern } from "../../language/addresses/pattern.ts";
import type { State, StoredInstance, StoredObject } from "../../state/state.ts";
import { destinationOf, endpointId, isAt, lastKey, type MoveStatement, statementsOf } from "./move-statements.ts";

export type Moves = {
  /** The stored instances, at their new addresses. */
  readonly instances: Map<string, StoredInstance>;
  /** The old address of each instance that moved, by the id of the new one. */
  readonly origins: ReadonlyMap<string, Address>;
};

/**
 * Names what a statement moves as a unit: an instance, a resource, a module instance or a call. If the state has that
 * unit at the destination already, the move would merge two, and is blocked.
 */
function movedUnitAt({ base, to, whole }: MoveStatement, { id, block, module }: Address): string {
  if (to.resource) return whole ? `${resourceId(block, module)}[*]` : id;
  const depth = base.length + to.calls.length;
  return whole ? `${ancestorAt(module, depth - 1).id} ${module.path[depth - 1]}` : `${ancestorAt(module, depth).id}.`;
}

/** The units, as `movedUnitAt` names them, that a stored instance occupies. */
const unitsAround = ({ id, block, module }: Address): string[] => [
  id,
  `${resourceId(block, module)}[*]`,
  `${module.id}.`,
  `${ancestorAt(module, module.path.length - 1).id} ${module.path.at(-1)}`,
];

/** An end without any keys but its last, where `*` stands for all. There may be a statement for each key of a block. */
const placeKey = (endpoint: string, key: Key | undefined): string =>
  endpoint + (key === undefined ? "[*]" : formatKey(key));

/** The places from which a statement could move an address, the smaller unit first. */
const placesAround = ({ block, module, key }: Address): string[] =>
  [
    { endpoint: block.id, key },
    ...module.keys.map((key, depth) => ({ endpoint: modulePathId(module.path.slice(0, depth + 1)), key })).reverse(),
  ].flatMap(({ endpoint, key }) => [placeKey(endpoint, key), placeKey(endpoint, undefined)]);

/** Adding `count` takes the one instance to index 0, and dropping it takes that instance back. */
function impliedMove({ graph }: Configuration, { block, module, key }: Address): Address | undefined {
  const node = graph.resources.get(block.id);
  const kind = node?.resource.repetition?.kind;
  if (kind === "count") return key === null ? addressOf(block, module, 0) : undefined;
  return node && kind !== "for_each" && key === 0 ? addressOf(block, module, null) : undefined;
}

type Route = { readonly from: Address; readonly to: Address; readonly steps: number; readonly blocked?: Address };

function routesOf(configuration: Configuration, addresses: readonly Address[]): Route[] {
  const statements = statementsOf(configuration);
  const byPlace = groupBy(statements, (one) =>
    placeKey(endpointId(one, one.from), one.whole ? undefined : lastKey(one.from)),
  );
  const named = new Set(statements.flatMap((one) => [endpointId(one, one.from), endpointId(one, one.to)]));
  const occupied = new Set(addresses.flatMap(statements.length > 0 ? unitsAround : ({ id }) => id));
  return addresses.map((from) => {
    const used = new Set<MoveStatement>();
    let at = from;
    for (;;) {
      const here = at;
      const candidates = placesAround(here).flatMap((place) => byPlace.get(place) ?? []);
      const statement = candidates.find((one) => !used.has(one) && isAt(one, one.from, here));
      if (!statement) break;
      const next = destinationOf(statement, here);
      if (occupied.has(movedUnitAt(statement, next))) return { from, to: here, steps: used.size, blocked: next };
      used.add(statement);
      at = next;
    }
    const implied = at.block.id === from.block.id && !named.has(at.block.id) && impliedMove(configuration, at);
    if (implied && occupied.has(implied.id)) return { from, to: at, steps: used.size };
    return { from, to: implied || at, steps: used.size + (implied ? 1 : 0) };
  });
}

/** A stored dependency names a block, so it follows the block's objects. Otherwise an orphan would lose its order. */
function dependencyRenamer(routes: readonly Route[]): (object: StoredObject) => StoredObject {
  const successors = groupBy(routes, ({ from }) => from.block.id);
  const renamed = new Map<BlockSet, BlockSet>();
  const namesFor = (id: string): string[] => [...new Set(successors.get(id)?.map(({ to }) => to.block.id) ?? [id])];
  const names = new Map<string, string[]>();
  return (object) => ({
    ...object,
    dependencies: getOrCreate(renamed, object.dependencies, () =>
      blockSet(object.dependencies.ids.flatMap((id) => getOrCreate(names, id, () => namesFor(id)))),
    ),
  });
}

function blockedWarning(routes: readonly Route[]): Diagnostic {
  const lines = routes.map(({ from, blocked }) => `  - ${from.id} could not move to ${blocked?.id}`);
  return warning(
    "unresolved-resource-instance-address-changes",
    `The state already has objects where these were to go:\n${lines.join("\n")}\n\n` +
      'An object that stays at an undeclared address is destroyed. To keep it, sort this out with "plumb state".',
  );
}

export function applyMoves(configuration: Configuration, state: State, warn: (warning: Diagnostic) => void): Moves {
  const addresses = Array.from(state.instances.values(), ({ address }) => address);
  const mayMove =
    statementsOf(configuration).length > 0 || addresses.some((address) => impliedMove(configuration, address));
  if (!mayMove) return { instances: new Map(state.instances), origins: new Map() };
  // If two objects would move to one address, the one with fewer moves gets it, and the other stays where it is.
  const taken = new Set<string>();
  const routes = routesOf(configuration, addresses)
    .sort((a, b) => a.steps - b.steps)
    .map((route): Route => {
      const settled = taken.has(route.to.id) ? { ...route, to: route.from, blocked: route.to } : route;
      taken.add(settled.to.id);
      return settled;
    });
  const blocked = routes.filter((route) => route.blocked && route.from.block.mode === "managed");
  if (blocked.length > 0) warn(blockedWarning(blocked.sort((a, b) => compareAddresses(a.from, b.from))));
  const moved = routes.filter(({ from, to }) => from.id !== to.id);
  const origins = new Map(moved.map(({ from, to }) => [to.id, from]));
  if (moved.length === 0) return { instances: new Map(state.instances), origins };

  const rename = dependencyRenamer(routes);
  const instances = new Map<string, StoredInstance>();
  for (const { from, to: address } of routes) {
    const stored = state.instances.get(from.id);
    if (!stored) continue;
    if (instances.has(address.id)) throw new Error(`two objects were moved to ${address.id}`);
    const deposed = new Map(Array.from(stored.deposed, ([key, object]) => [key, rename(object)]));
    instances.set(address.id, { ...stored, address, current: stored.current && rename(stored.current), deposed });
  }
  return { instances, origins };
}

type Expansions = ReadonlyMap<string, readonly Key[]>;

function isDeclared({ from, whole }: MoveStatement, base: ModuleInstance, expansions: Expansions): boolean {
  let module = base;
  for (const [index, { name, key }] of from.calls.entries()) {
    const keys = expansions.get(within(module.id, `module.${name}`));
    if (keys && whole && !from.resource && index === from.calls.length - 1) return true;
    if (!keys?.includes(key)) return false;
    module = childInstance(module, name, key);
  }
  const keys = from.resource && expansions.get(within(module.id, localName(from.resource)));
  return !from.resource || (keys !== undefined && (whole || keys.includes(from.resource.key)));
}

/** A move from an address that is still declared would create a second object there. */
export function movesFromDeclared(configuration: Configuration, expansions: Expansions): Diagnostic[] {
  const instancesOf = (module: ModuleInstance, name: string): ModuleInstance[] =>
    (expansions.get(within(module.id, `module.${name}`)) ?? []).map((key) => childInstance(module, name, key));
  return statementsOf(configuration).flatMap((statement) => {
    const bases = statement.base.reduce(
      (modules, name) => modules.flatMap((one) => instancesOf(one, name)),
      [rootInstance],
    );
    if (!bases.some((base) => isDeclared(statement, base, expansions))) return [];
    const [from, to] = [formatPattern(statement.from), formatPattern(statement.to)];
    const detail = `This moves ${from} to ${to}, but ${from} is still declared. Declare it under its new name only.`;
    return error("moved-object-still-exists", detail, statement.at);
  });
}
