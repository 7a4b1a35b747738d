import { Failure } from "../../base/diagnostic.ts";
import type { Block } from "../../language/addresses/address.ts";
import { matchesBlock } from "../../language/addresses/match.ts";
import type { State } from "../../state/state.ts";
import type { PlanRequest } from "../plan/request.ts";
import type { Run } from "../scope/run.ts";
import type { BlockDependencies } from "./block-dependencies.ts";
import { uncoveredMoves } from "./diagnostics.ts";
import type { Moves } from "./moves.ts";
import { type SelectionFilter, selectionFilter } from "./selection.ts";

/**
 * The selection, and the moves that the plan makes. With `-only` those are all or none: to move half of a resource or
 * a module would block the other half, which the next plan would then destroy. `-invoke` makes none.
 */
export function selectWithMoves(
  { configuration }: Run,
  request: PlanRequest,
  blockDependencies: BlockDependencies,
  state: State,
  moves: Moves,
): { filter: SelectionFilter; moves: Moves } {
  const select = ({ instances }: Moves): SelectionFilter =>
    selectionFilter(request, configuration, blockDependencies, instances);
  const none = (): Moves => ({ instances: new Map(state.instances), origins: new Map() });
  if (request.invoke) return { filter: select(none()), moves: none() };
  const filter = select(moves);
  if (!filter.isPartial || moves.origins.size === 0) return { filter, moves };
  if (request.only.length === 0) {
    const uncovered = uncoveredMoves(request, moves);
    if (uncovered.length > 0) throw new Failure(uncovered);
    return { filter, moves };
  }

  const selected = [...configuration.graph.resources.keys()].filter((block) => filter.mayHave(block));
  const used = new Set(selected.flatMap((block) => [...blockDependencies.uses(block).keys()]));
  const concerns = (block: Block): boolean =>
    filter.mayHave(block.id) ||
    used.has(block.id) ||
    [...request.only, ...request.targets].some(({ pattern }) => matchesBlock(pattern, block));
  const ends = [...moves.origins].flatMap(([id, from]) => [from, moves.instances.get(id)?.address ?? from]);
  if (ends.some(({ block }) => concerns(block))) return { filter, moves };
  return { filter: select(none()), moves: none() };
}
