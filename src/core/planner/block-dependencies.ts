import { getOrCreate } from "../../base/maps.ts";
import { BlockDepths } from "../../config/block-depths.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { NodeOf } from "../../config/node.ts";
import type { Reach } from "../../config/reach.ts";
import type { StoredOrdering } from "../plan/plan.ts";

/** The dependencies and the `create_before_destroy` flag of each resource block. No selection changes them. */
export type BlockDependencies = {
  /** The blocks that a block reaches. Empty for one that is not declared. */
  uses(block: string): Reach;
  /** The block that sets `create_before_destroy` and is this one or uses it. */
  flaggedBy(block: string): string | undefined;
  of(node: NodeOf<"resource">): StoredOrdering;
};

export function blockDependenciesOf({ graph, reach }: Configuration): BlockDependencies {
  const uses = (block: string): Reach => {
    const node = graph.resources.get(block);
    return (node && reach.get(node)) ?? BlockDepths.none;
  };
  const setting = [...graph.resources].filter(([, { resource }]) => resource.lifecycle.createBeforeDestroy);
  const flaggedBy = new Map(setting.map(([id]) => [id, id]));
  for (const [id] of setting) for (const used of uses(id).keys()) if (!flaggedBy.has(used)) flaggedBy.set(used, id);

  const known = new Map<string, StoredOrdering>();
  return {
    uses,
    flaggedBy: (block) => flaggedBy.get(block),
    of: ({ id, resource }) =>
      getOrCreate(known, id, () => ({
        dependencies: uses(id).list,
        createBeforeDestroy: flaggedBy.has(id),
        skipDestroy: resource.lifecycle.skipDestroy || undefined,
      })),
  };
}
