// What the rules O3 to O6 ask of each cohort. Each of them has a delete on one side.
import { present } from "../../base/diagnostic.ts";
import { getOrCreate } from "../../base/maps.ts";
import { BlockDepths } from "../../config/block-depths.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { Reach } from "../../config/reach.ts";
import { enclosingIds, type ModuleInstance, modulePathId } from "../../language/addresses/address.ts";
import { type BlockSet, noBlocks } from "../../language/addresses/block-set.ts";
import { providerBlockId } from "../../language/addresses/provider.ts";
import type { OrderPhase, Waiver } from "../plan/plan.ts";
import { followsConfiguration, type OrderingInputs, objectOf } from "./lateness.ts";
import { endOf, type GroupIndex, type OperationGroup, type Site, startOf } from "./operation-groups.ts";
import type { WaivableEdge } from "./schedule.ts";

/** To come before or after the operations of one phase. `waivableAs` names the rule, if that may be waived. */
export type Relation = {
  readonly side: "before" | "after";
  readonly phase: OrderPhase;
  readonly waivableAs?: Waiver["rule"];
};

/** A cohort is to have each relation to each site. Cohorts that know the same sites share the list. */
export type Demand = {
  readonly cohort: OperationGroup;
  readonly sites: readonly Site[];
  readonly relations: readonly Relation[];
};

const AFTER_PUTS: Relation = { side: "after", phase: "put" };

/** Rule O5, by the cohort's phase. */
const AGAINST_OTHER_KIND: Readonly<Record<OrderPhase, readonly Relation[]>> = {
  put: [
    { side: "after", phase: "early", waivableAs: "O5" },
    { side: "before", phase: "late" },
  ],
  early: [{ side: "before", phase: "put", waivableAs: "O5" }],
  late: [AFTER_PUTS],
};

const relationsOf = (own: OrderPhase, betweenDeletes: "O4" | "O6"): Relation[] => [
  ...AGAINST_OTHER_KIND[own],
  ...(own === "put" ? [] : (["early", "late"] as const)).map(
    (phase): Relation => ({ side: "before", phase, waivableAs: betweenDeletes }),
  ),
];

/** Mostly an object has stored just what its block uses. */
function besides(stored: readonly Site[], used: readonly Site[]): Site[] {
  if (used.every((site, at) => site === stored[at])) return [];
  const known = new Set(stored);
  return used.filter((site) => !known.has(site));
}

/** Finds the sites that lists of blocks stand for, as seen from one module instance. Each list is gone through once. */
function siteFinder(groups: GroupIndex, module: ModuleInstance, homes: ReadonlyMap<string, string>) {
  const [prefixes, home] = [enclosingIds(module), modulePathId(module.path)];
  const found = new Map<BlockSet | Reach, Site[]>();
  const unstored = new Map<Site[], Map<Reach, Site[]>>();
  const sitesOf = (blocks: readonly string[], depthOf: (block: string, at: number) => number): Site[] =>
    blocks
      .map((block, at) => groups.get(block)?.get(prefixes[depthOf(block, at)] ?? ""))
      .filter((site) => site !== undefined);
  // A stored dependency has no module keys. Between blocks of one module it is taken to mean the same instance of it.
  const storedDepth = (block: string): number => (homes.get(block) === home ? module.path.length : 0);
  return {
    stored: (list: BlockSet): Site[] => getOrCreate(found, list, () => sitesOf(list.ids, storedDepth)),
    inAnyInstance: (reach: Reach): Site[] => getOrCreate(found, reach, () => sitesOf(reach.keys(), () => 0)),
    usedBesides(stored: Site[], reach: Reach): Site[] {
      const known = getOrCreate(unstored, stored, () => new Map());
      return getOrCreate(known, reach, () =>
        besides(
          stored,
          sitesOf(reach.keys(), (_, at) => reach.depthAt(at)),
        ),
      );
    },
  };
}

export function demandsOf(
  inputs: OrderingInputs & { readonly configuration: Configuration },
  cohorts: readonly OperationGroup[],
  groups: GroupIndex,
): Demand[] {
  const { configuration, blockDependencies } = inputs;
  const changeOf = ({ members }: OperationGroup) => present(members[0], "a member").change;
  const homes = new Map(cohorts.map(changeOf).map(({ address: { block } }) => [block.id, modulePathId(block.module)]));
  const finders = new Map<string, ReturnType<typeof siteFinder>>();
  return cohorts.flatMap((cohort) => {
    const change = changeOf(cohort);
    const { block, module } = change.address;
    const { phase } = cohort.group;
    const find = getOrCreate(finders, module.id, () => siteFinder(groups, module, homes));
    const stored = find.stored(objectOf(inputs, change)?.dependencies ?? noBlocks);
    const used = followsConfiguration(inputs, change) ? blockDependencies.uses(block.id) : BlockDepths.none;
    const provider = phase === "put" ? undefined : configuration.graph.providers.get(providerBlockId(change.provider));
    const configuring = (provider && configuration.reach.get(provider)) ?? BlockDepths.none;
    const own = [module.id, ""].map((under) => groups.get(block.id)?.get(under));
    const demand = (sites: readonly Site[], relations: readonly Relation[]): Demand => ({
      cohort,
      sites: own.some((one) => one && sites.includes(one)) ? sites.filter((site) => !own.includes(site)) : sites,
      relations,
    });
    return [
      demand(stored, relationsOf(phase, "O4")),
      demand(find.usedBesides(stored, used), relationsOf(phase, "O6")),
      demand(find.inAnyInstance(configuring), [AFTER_PUTS]), // O3
    ].filter(({ sites }) => sites.length > 0);
  });
}

/** Meets demands with an edge for each pair of groups, and gives the edges that may be waived without adding them. */
export function meetPairwise(demands: readonly Demand[]): WaivableEdge[] {
  const waivable: WaivableEdge[] = [];
  for (const { cohort, sites, relations } of demands) {
    for (const site of sites) {
      for (const { side, phase, waivableAs: rule } of relations) {
        const other = site[phase];
        if (!other) continue;
        const [first, second] = side === "before" ? [cohort, other] : [other, cohort];
        const [from, to] = [endOf(first), startOf(second)];
        if (rule) waivable.push({ rule, first: first.group, second: second.group, from, to });
        else to.after.add(from);
      }
    }
  }
  return waivable;
}
