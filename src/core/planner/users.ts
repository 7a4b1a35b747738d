// Finds which instances use which objects. The reference graph knows only blocks, but `host[count.index]` uses one
// host. So the arguments are evaluated again with some objects altered, and whoever notices uses one of those. Halving
// the altered objects then tells which.

import { forEachConcurrently } from "../../base/concurrency.ts";
import { type Diagnostic, error, hasCode } from "../../base/diagnostic.ts";
import { append, groupBy } from "../../base/maps.ts";
import { breadthFirstSearch } from "../../base/search.ts";
import type { GraphNode } from "../../config/node.ts";
import { type Address, compareAddresses } from "../../language/addresses/address.ts";
import type { Value } from "../../language/values/value.ts";
import { nearestResources } from "../explain/references.ts";
import { type Change, deletes } from "../plan/plan.ts";
import { type Arguments, argumentsOf, instanceFinder, sameArguments } from "../scope/arguments.ts";
import { idOf, isNear, possibleIds } from "../scope/held-objects.ts";
import type { Instance } from "../scope/instance.ts";
import type { Run } from "../scope/run.ts";
import { lookupScope, missingObject, storedValue, unknownObject } from "../scope/stored-values.ts";
import type { PlanContext } from "./context.ts";

/** Each search for an instance waits for a turn of the scheduler, and these share one. */
const SIDE_BY_SIDE = 64;

type Search = {
  valueOf(address: Address): Value | undefined;
  altered(run: Run, instance: Instance): Value;
  /** Whether to go on once an object is found for an instance. */
  readonly findsAll: boolean;
};

async function objectsUsed(run: Run, users: readonly Address[], objects: readonly Address[], search: Search) {
  const values = new Map<string, Value | undefined>();
  const argumentsWith = async (altered: readonly Address[], of: readonly Address[]) => {
    const ids = new Set(altered.map(({ id }) => id));
    const scope = lookupScope({ ...run, warn: () => {} }, (instance) => {
      const { address } = instance;
      if (ids.has(address.id)) return search.altered(run, instance);
      if (!values.has(address.id)) values.set(address.id, search.valueOf(address));
      return values.get(address.id);
    });
    const find = instanceFinder(scope);
    const found = new Map<string, Arguments | undefined>();
    await forEachConcurrently(SIDE_BY_SIDE, of, async (address) => {
      const instance = await find(address);
      if (instance) found.set(address.id, await argumentsOf(scope, instance));
    });
    return found;
  };

  const used = new Map<string, Address[]>();
  const usual = await argumentsWith([], users);
  const narrow = async (some: readonly Address[], suspects: readonly Address[]): Promise<void> => {
    const open = search.findsAll ? suspects : suspects.filter(({ id }) => !used.has(id));
    const [first] = some;
    if (!first || open.length === 0) return;
    const seen = await argumentsWith(some, open);
    const noticing = open.filter(({ id }) => seen.has(id) && !sameArguments(seen.get(id), usual.get(id)));
    if (some.length === 1) return noticing.forEach(({ id }) => void append(used, id, first));
    await narrow(some.slice(0, some.length >> 1), noticing);
    await narrow(some.slice(some.length >> 1), noticing);
  };
  await narrow(objects, users);
  return used;
}

const listedIn = ({ edges }: GraphNode): GraphNode[] =>
  edges.flatMap(({ kind, to }) => (kind === "depends_on" ? to : []));

/** For each stored instance that stays as it is, a change that deletes or replaces an object that it uses. */
export async function lossesOf(
  { scope: { run }, builder }: PlanContext,
  changes: readonly Change[],
  staying: readonly Address[],
): Promise<Map<string, Change>> {
  const destroyed = changes.filter(
    (change) => deletes(change) && !change.deposed && !change.keepsOld && change.address.block.mode === "managed",
  );
  const losses = new Map<string, Change>();
  if (destroyed.length === 0) return losses;
  const byBlock = groupBy(destroyed, ({ address }) => address.block.id);
  const byId = groupBy(destroyed, ({ before }) => idOf(before));

  const suspects: Address[] = [];
  for (const [block, addresses] of groupBy(staying, (address) => address.block.id)) {
    const node = run.configuration.graph.resources.get(block);
    const provider = node?.edges.find(({ kind }) => kind === "provider")?.to;
    const whole = node ? [...listedIn(node), ...(provider ? nearestResources(provider) : [])] : [];
    const usedWhole = whole.flatMap(({ id }) => byBlock.get(id) ?? []);
    const mayRefer = node !== undefined && nearestResources(node).some(({ id }) => byBlock.has(id));
    for (const address of addresses) {
      const object = builder.prior.get(address.id)?.current;
      if (!object) continue;
      // The object may hold an id that its block no longer refers to.
      const known = object.dependencies.ids.filter((id) => byBlock.has(id));
      const words = known.length > 0 ? possibleIds(object.attributes) : [];
      const named = words.filter((word) => byId.has(word)).flatMap((word) => byId.get(word) ?? []);
      const held = named.filter((one) => known.includes(one.address.block.id));
      const loss = [...held, ...usedWhole].find((one) => isNear(one.address, address));
      if (loss) losses.set(address.id, loss);
      else if (mayRefer) suspects.push(address);
    }
  }
  const byAddress = new Map(destroyed.map((change) => [change.address.id, change]));
  const used = await objectsUsed(
    run,
    suspects,
    destroyed.map(({ address }) => address),
    {
      valueOf: (address) => storedValue(run, builder.prior, address),
      altered: unknownObject,
      findsAll: false,
    },
  );
  for (const [id, [object]] of used) {
    const loss = object && byAddress.get(object.id);
    if (loss) losses.set(id, loss);
  }
  return losses;
}

const NEEDS_MISSING = "partial-plan-needs-an-object-that-it-leaves-out";

/** The instances among what some nodes read that are left out, and that have no value to stand at. */
export function missingBehind({ builder }: PlanContext, nodes: readonly GraphNode[]): Address[] {
  const reached = breadthFirstSearch(nodes, ({ kind, edges }) =>
    kind === "resource" ? [] : edges.map(({ to }) => to),
  );
  const blocks = new Set(Array.from(reached.keys(), ({ id }) => id));
  return builder.missing.filter(({ block }) => blocks.has(block.id)).sort(compareAddresses);
}

export function missingText({ builder }: PlanContext, missing: readonly Address[]): string {
  const why = ({ id }: Address): string =>
    builder.stored.get(id)?.current ? "was stored under an older schema" : "does not exist yet";
  return `Select these too:\n${missing.map((address) => `  ${address.id}, which ${why(address)}`).join("\n")}`;
}

/** Names the missing objects in each error that says that one is needed. */
export async function withMissingNamed(planning: PlanContext, errors: readonly Diagnostic[]): Promise<Diagnostic[]> {
  const { scope, builder } = planning;
  const refused = errors.filter((one) => hasCode(one, NEEDS_MISSING));
  if (refused.length === 0) return [...errors];
  const users = refused.flatMap(({ address }) => builder.declared.get(address ?? "") ?? []);
  const missing = builder.missing.toSorted(compareAddresses);
  const used = await objectsUsed(scope.run, users, missing, {
    valueOf: (address) => builder.changeAt(address)?.after ?? storedValue(scope.run, builder.prior, address),
    altered: missingObject,
    findsAll: users.length === 1,
  });
  return errors.map((one) =>
    refused.includes(one)
      ? { ...one, detail: `${one.detail} ${missingText(planning, used.get(one.address ?? "") ?? missing)}` }
      : one,
  );
}

/** Under `-only`, a new object does not come before one that its `depends_on` lists. */
export function unmetDependencies(planning: PlanContext): Diagnostic[] {
  const { scope, builder, request } = planning;
  if (request.only.length === 0 || builder.missing.length === 0) return [];
  const absent = groupBy(
    builder.missing.filter(({ id }) => !builder.stored.get(id)?.current),
    ({ block }) => block.id,
  );
  return builder.changes().flatMap(({ action, address }) => {
    const node = action === "create" ? scope.run.configuration.graph.resources.get(address.block.id) : undefined;
    const missing = (node ? listedIn(node) : [])
      .flatMap(({ id }) => absent.get(id) ?? [])
      .filter(({ block, module }) => block.mode === "managed" && module.id === address.module.id);
    const detail = `${address.id} is to be created after what its depends_on lists. ${missingText(planning, missing)}`;
    return missing.length > 0 ? { ...error(NEEDS_MISSING, detail, node?.at), address: address.id } : [];
  });
}
