import { blockSet } from "../addresses/block-set.ts";
import type { Configuration } from "../config/configuration.ts";
import type { NodeOf } from "../config/node.ts";
import type { Reach } from "../config/reach.ts";
import { remember } from "../graph/maps.ts";
import type { BlockFacts } from "../plan/plan.ts";

/** What follows for each resource block from the whole configuration, whatever is selected. */
export type Facts = {
  /** Empty for a block that is not declared. */
  uses(block: string): Reach;
  /** The block that sets `create_before_destroy` and is this one or uses it. */
  flaggedBy(block: string): string | undefined;
  of(node: NodeOf<"resource">): BlockFacts;
};

const NOTHING: Reach = new Map();

export function factsOf({ graph, reach }: Configuration): Facts {
  const uses = (block: string): Reach => {
    const node = graph.resources.get(block);
    return (node && reach.get(node)) ?? NOTHING;
  };
  const setting = [...graph.resources].filter(([, { resource }]) => resource.lifecycle.createBeforeDestroy);
  const flaggedBy = new Map(setting.map(([id]) => [id, id]));
  for (const [id] of setting) for (const used of uses(id).keys()) if (!flaggedBy.has(used)) flaggedBy.set(used, id);

  const known = new Map<string, BlockFacts>();
  return {
    uses,
    flaggedBy: (block) => flaggedBy.get(block),
    of: ({ id }) =>
      remember(known, id, () => ({ dependencies: blockSet(uses(id).keys()), createBeforeDestroy: flaggedBy.has(id) })),
  };
}
