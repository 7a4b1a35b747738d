// Verifies the rules O3 to O6 of docs/ordering.md, each of which has a delete on one side.
import { getOrCreate } from "../../base/maps.ts";
import { enclosingIds, type ModuleInstance, modulePathId } from "../../language/addresses/address.ts";
import { type BlockSet, noBlocks } from "../../language/addresses/block-set.ts";
import type { Group, OrderPhase, Plan } from "../plan/plan.ts";
import { objectAt } from "./context.ts";
import { usedBy } from "./lateness.ts";
import type { CheckedGroup, OrderedOperation, Precedence, Side } from "./precedence.ts";
import type { Used, Uses } from "./uses.ts";

/** One thing that a rule asks of an operation: to come before or after a group. */
type Requirement = {
  readonly rule: string;
  readonly side: Side;
  readonly phase: OrderPhase;
  readonly waivable: boolean;
};

const requirement = (rule: string, side: Side, phase: OrderPhase, waivable = false): Requirement => ({
  rule,
  side,
  phase,
  waivable,
});

const O3 = [requirement("O3", "after", "put")];
const O4 = [requirement("O4", "before", "early", true), requirement("O4", "before", "late", true)];
const O6 = [requirement("O6", "before", "early", true), requirement("O6", "before", "late", true)];
/** The requirements of rule O5, by the phase of the operation that depends on the other block. */
const O5: Readonly<Record<OrderPhase, readonly Requirement[]>> = {
  put: [requirement("O5", "after", "early", true), requirement("O5", "before", "late")],
  early: [requirement("O5", "before", "put", true)],
  late: [requirement("O5", "after", "put")],
};

export const pairOf = (first: Pick<Group, "phase" | "block">, second: Pick<Group, "phase" | "block">): string =>
  `${first.phase} ${first.block} ${second.phase} ${second.block}`;

/** Finds the groups that a list of blocks stands for in a module instance. Many operations have the same list. */
function groupFinder(ordered: readonly OrderedOperation[], precedence: Precedence) {
  const homes = new Map(
    ordered.map(({ change: { address } }) => [address.block.id, modulePathId(address.block.module)]),
  );
  const known = new Map<BlockSet | Used, Map<string, Record<OrderPhase, CheckedGroup[]>>>();
  const find = (blocks: BlockSet | Used, module: ModuleInstance | undefined): Record<OrderPhase, CheckedGroup[]> => {
    const found: Record<OrderPhase, CheckedGroup[]> = { early: [], put: [], late: [] };
    const prefixes = module ? enclosingIds(module) : [];
    const add = (depth: number, block: string): void => {
      const { early, put, late } = precedence.groups(block, prefixes[depth] ?? "") ?? {};
      if (early) found.early.push(early);
      if (put) found.put.push(put);
      if (late) found.late.push(late);
    };
    const home = modulePathId(module?.path ?? []);
    if (!("ids" in blocks)) blocks.forEach(add);
    else for (const block of blocks.ids) add(homes.get(block) === home ? prefixes.length - 1 : 0, block);
    return found;
  };
  /** Without a module instance, each block counts in all of them. */
  return (blocks: BlockSet | Used, module?: ModuleInstance): Record<OrderPhase, CheckedGroup[]> =>
    getOrCreate(
      getOrCreate(known, blocks, () => new Map()),
      module?.id ?? "",
      () => find(blocks, module),
    );
}

/** `waived` names the two sides of each waiver that holds, as `pairOf` does. */
export function* deleteFaults(
  plan: Plan,
  ordered: readonly OrderedOperation[],
  precedence: Precedence,
  uses: Uses,
  waived: ReadonlySet<string>,
): Generator<string> {
  const groupsOf = groupFinder(ordered, precedence);
  for (const { index, change, phase } of ordered) {
    const { id, block: own, module } = change.address;
    const faults = new Set<string>();
    const require = (requirements: readonly Requirement[], groups: Record<OrderPhase, CheckedGroup[]>): void => {
      for (const { rule, side, phase: theirs, waivable } of requirements) {
        for (const { block } of precedence.unordered(index, side, groups[theirs])) {
          const [mine, other] = [
            { phase, block: own.id },
            { phase: theirs, block },
          ];
          const isWaived = waivable && waived.has(side === "after" ? pairOf(other, mine) : pairOf(mine, other));
          if (block !== own.id && !isWaived)
            faults.add(`${rule}: the ${phase} operation of ${id} must come ${side} the ${theirs} ones of ${block}`);
        }
      }
    };
    const stored = groupsOf(objectAt(plan.prior.instances, change)?.dependencies ?? noBlocks, module);
    const used = groupsOf(usedBy(plan, change, uses), module);
    if (phase !== "put") {
      require(O4, stored);
      require(O6, used);
      require(O3, groupsOf(uses.ofProvider(change.provider)));
    }
    require(O5[phase], stored);
    require(O5[phase], used);
    yield* faults;
  }
}
