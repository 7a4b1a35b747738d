// Rule O1, in few edges. If c uses b and b uses a, then c's put waits for b's, which waits for a's, and that is enough.
// Otherwise a chain of N blocks would cost N * N edges, and so would a module of N blocks that depends on another.
import { present } from "../../base/diagnostic.ts";
import { append, getOrCreate } from "../../base/maps.ts";
import type { ReferenceGraph } from "../../config/node.ts";
import type { Reach } from "../../config/reach.ts";
import { type Address, enclosingIds } from "../../language/addresses/address.ts";
import { referentsOf } from "../explain/references.ts";
import type { BlockDependencies } from "./block-dependencies.ts";
import { endOf, type GroupIndex, MOST_UNSHARED, type OperationGroup, startOf } from "./operation-groups.ts";
import type { Vertex } from "./operations.ts";

type Inputs = { readonly graph: ReferenceGraph; readonly blocks: BlockDependencies; readonly groups: GroupIndex };

/** The puts of the blocks that an instance uses, less those that another of them waits for. */
function nearestPuts({ block: own, module }: Address, { graph, blocks: { uses }, groups }: Inputs): Vertex[] {
  const prefixes = enclosingIds(module);
  let left = uses(own.id);
  const putsOf = (block: string): OperationGroup | undefined => {
    const depth = left.get(block);
    return depth === undefined ? undefined : groups.get(block)?.get(prefixes[depth] ?? "")?.put;
  };
  const dropBehind = (block: string): void => {
    if (putsOf(block)) left = left.without(uses(block));
  };
  // What it refers to directly mostly leaves little to sort.
  for (const { id } of referentsOf(present(graph.resources.get(own.id), own.id))) dropBehind(id);
  // A block reaches more than any that it uses, so it comes before them.
  const widestFirst = left.keys().filter(putsOf);
  widestFirst.sort((a, b) => uses(b).size - uses(a).size).forEach(dropBehind);
  return widestFirst.flatMap((block) => putsOf(block) ?? []).map(endOf);
}

/** Makes each cohort of puts wait for the puts of all that its block uses. */
export function orderPuts(cohorts: readonly OperationGroup[], inputs: Inputs): void {
  const alike = new Map<Reach, Map<string, OperationGroup[]>>();
  for (const cohort of cohorts) {
    const { phase, block, under } = cohort.group;
    const reach = inputs.blocks.uses(block);
    if (phase === "put" && reach.size > 0)
      append(
        getOrCreate(alike, reach, () => new Map()),
        under,
        cohort,
      );
  }
  for (const byModule of alike.values()) {
    for (const waiting of byModule.values()) {
      const { group, members } = present(waiting[0], "a cohort");
      const nearest = nearestPuts(present(members[0], "a member").change.address, inputs);
      const together = nearest.length > MOST_UNSHARED && [{ group, members: waiting.flatMap((one) => one.members) }];
      for (const cohort of together || waiting) for (const end of nearest) startOf(cohort).after.add(end);
    }
  }
}
