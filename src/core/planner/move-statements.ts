import { stronglyConnectedComponents } from "../../base/components.ts";
import { error, Problems } from "../../base/diagnostic.ts";
import { groupBy } from "../../base/maps.ts";
import { placeOf, type Range } from "../../base/source.ts";
import type { Configuration } from "../../config/configuration.ts";
import {
  type Address,
  addressOf,
  type Block,
  blockOf,
  type Key,
  type ModulePath,
  moduleInstance,
} from "../../language/addresses/address.ts";
import { insideModule, matchesAddress } from "../../language/addresses/match.ts";
import { formatPattern, type Pattern } from "../../language/addresses/pattern.ts";

/** A `moved` block. It acts in every instance of the module `base`. */
export type MoveStatement = {
  readonly base: ModulePath;
  readonly from: Pattern;
  readonly to: Pattern;
  /** With no key at either end it moves a whole resource or call, and the instances keep their keys. */
  readonly whole: boolean;
  readonly at: Range;
};

export const lastKey = ({ calls, resource }: Pattern): Key => (resource ?? calls.at(-1))?.key ?? null;

export const statementsOf = ({ trees }: Configuration): MoveStatement[] =>
  [...trees.values()].flatMap(({ path, module }) =>
    module.moved.map(({ from, to, at }) => ({
      base: path,
      from,
      to,
      at,
      whole: lastKey(from) === null && lastKey(to) === null,
    })),
  );

/** What one end names, without any keys: the id of a block, or of a module's path. */
export function endpointId({ base }: MoveStatement, { calls, resource }: Pattern): string {
  const names = [...base, ...calls.map(({ name }) => name)].map((name) => ({ name, key: null }));
  return formatPattern({ calls: names, ...(resource && { resource: { ...resource, key: null } }) });
}

/** Whether a statement names this resource as its destination, which a move of a whole module does not. */
export const isMovedByName = (configuration: Configuration, { id }: Block): boolean =>
  statementsOf(configuration).some((statement) => endpointId(statement, statement.to) === id);

export const isAt = ({ base, whole }: MoveStatement, end: Pattern, address: Address): boolean =>
  matchesAddress(insideModule(base, end), address, whole ? "last" : "none");

/** Where a statement takes an address that is at its `from`. */
export function destinationOf({ base, from, to, whole }: MoveStatement, { block, module, key }: Address): Address {
  const depth = base.length + from.calls.length;
  const keys = to.calls.map((call) => call.key);
  if (whole && !to.resource) keys[keys.length - 1] = module.keys[depth - 1] ?? null;
  const moved = moduleInstance(
    [...base, ...to.calls.map(({ name }) => name), ...module.path.slice(depth)],
    [...module.keys.slice(0, base.length), ...keys, ...module.keys.slice(depth)],
  );
  const { mode, type, name } = to.resource ?? block;
  return addressOf(blockOf(moved.path, mode, type, name), moved, to.resource && !whole ? to.resource.key : key);
}

function spell({ base, whole }: MoveStatement, end: Pattern): string {
  const calls = [...base.map((name) => ({ name, key: null })), ...end.calls];
  return formatPattern({ ...end, calls }) + (whole ? "[*]" : "");
}

/** Refuses statements that contradict one another, whatever the state holds. */
export function checkMoves(configuration: Configuration): void {
  const problems = new Problems();
  const statements = statementsOf(configuration);
  for (const [end, other, verb] of [
    ["from", "to", "move to only one place"],
    ["to", "from", "have come from only one place"],
  ] as const) {
    for (const [first, ...rest] of groupBy(statements, (one) => spell(one, one[end])).values()) {
      const rival = first && rest.find((one) => spell(one, one[other]) !== spell(first, first[other]));
      if (!rival) continue;
      const detail = `${formatPattern(rival[end])} can ${verb}, and the block at ${placeOf(first.at)} names another.`;
      problems.add(error("ambiguous-move-statements", detail, rival.at));
    }
  }
  const byStart = groupBy(statements, (one) => spell(one, one.from));
  for (const members of stronglyConnectedComponents(statements, (one) => byStart.get(spell(one, one.to)) ?? [])) {
    const [first] = members;
    if (first && members.length > 1) {
      const lines = members.map(
        ({ from, to, at }) => `  ${placeOf(at)}: ${formatPattern(from)} to ${formatPattern(to)}`,
      );
      const detail = `These moves go round in a circle, so no object would have a final place:\n${lines.sort().join("\n")}`;
      problems.add(error("cyclic-dependency-in-move-statements", detail, first.at));
    } else if (first && spell(first, first.from) === spell(first, first.to)) {
      problems.add(error("redundant-move-statement", '"from" and "to" are the same. Remove this block.', first.at));
    }
  }
  problems.throwIfFailed();
}
