// Rule O1, in few edges. If c uses b and b uses a, then c's put waits for b's, which waits for a's, and that is enough.
// Otherwise a chain of N blocks would cost N * N edges, and so would a module of N blocks that depends on another.
import { present } from "../../base/diagnostic.ts";
import { append, getOrCreate } from "../../base/maps.ts";
import type { Reach } from "../../config/reach.ts";
import { enclosingIds, type ModuleInstance } from "../../language/addresses/address.ts";
import type { BlockDependencies } from "./block-dependencies.ts";
import { endOf, type GroupIndex, type OperationGroup, startOf } from "./operation-groups.ts";
import type { Vertex } from "./operations.ts";

/** Blocks that wait for the same puts share a barrier, if there are more of those than this. */
const MOST_UNSHARED = 2;

/** The puts of the blocks that are reached, less those that another of them waits for. */
function nearestPuts(reach: Reach, module: ModuleInstance, groups: GroupIndex, { uses }: BlockDependencies): Vertex[] {
  const prefixes = enclosingIds(module);
  const reached: { block: string; depth: number; puts: OperationGroup; further: Reach }[] = [];
  reach.forEach((depth, block) => {
    const puts = groups.get(block)?.get(prefixes[depth] ?? "")?.put;
    if (puts) reached.push({ block, depth, puts, further: uses(block) });
  });
  const implied = new Map<string, number>();
  const isImplied = (block: string, depth: number): boolean => (implied.get(block) ?? Infinity) <= depth;
  const imply = (depth: number, block: string): void => {
    if (!isImplied(block, depth)) implied.set(block, depth);
  };
  const nearest: Vertex[] = [];
  // A block reaches more than any that it uses, so it comes before them.
  for (const { block, depth, puts, further } of reached.sort((a, b) => b.further.size - a.further.size)) {
    if (isImplied(block, depth)) continue;
    nearest.push(endOf(puts));
    further.forEach(imply);
  }
  return nearest;
}

/** Makes each cohort of puts wait for the puts of all that its block uses. */
export function orderPuts(cohorts: readonly OperationGroup[], groups: GroupIndex, blocks: BlockDependencies): void {
  const alike = new Map<Reach, Map<string, OperationGroup[]>>();
  for (const cohort of cohorts) {
    const { phase, block, under } = cohort.group;
    const reach = blocks.uses(block);
    if (phase === "put" && reach.size > 0)
      append(
        getOrCreate(alike, reach, () => new Map()),
        under,
        cohort,
      );
  }
  for (const [reach, byModule] of alike) {
    for (const waiting of byModule.values()) {
      const { group, members } = present(waiting[0], "a cohort");
      const nearest = nearestPuts(reach, present(members[0], "a member").change.address.module, groups, blocks);
      const together = nearest.length > MOST_UNSHARED && [{ group, members: waiting.flatMap((one) => one.members) }];
      for (const cohort of together || waiting) for (const end of nearest) startOf(cohort).after.add(end);
    }
  }
}
