import { getOrCreate } from "../../base/maps.ts";
import { enclosingIds } from "../../language/addresses/address.ts";
import type { Group, OrderPhase } from "../plan/plan.ts";
import type { ChangeVertex, Vertex } from "./operations.ts";

/** Operations that are ordered together. The barriers are made on first use, and a single operation needs none. */
export type OperationGroup = { readonly group: Group; readonly members: ChangeVertex[]; start?: Vertex; end?: Vertex };

export function startOf(operations: OperationGroup): Vertex {
  const [only, second] = operations.members;
  if (only && !second) return only;
  if (!operations.start) {
    operations.start = { operation: { kind: "start", group: operations.group }, after: new Set() };
    for (const member of operations.members) member.after.add(operations.start);
  }
  return operations.start;
}

export function endOf(operations: OperationGroup): Vertex {
  const [only, second] = operations.members;
  if (only && !second) return only;
  operations.end ??= { operation: { kind: "end", group: operations.group }, after: new Set(operations.members) };
  return operations.end;
}

/** The operations of one block under one module instance, by phase. */
export type Site = Partial<Record<OrderPhase, OperationGroup>>;

/** By block, and then by module instance. */
export type GroupIndex = Map<string, Map<string, Site>>;

/** Operations that wait for the same groups share a barrier, if there are more of those than this. */
export const MOST_UNSHARED = 2;

export function indexGroups(all: readonly ChangeVertex[]): GroupIndex {
  const groups: GroupIndex = new Map();
  for (const vertex of all) {
    const { phase, change } = vertex;
    if (!phase) continue;
    const { block, module } = change.address;
    const ofBlock = getOrCreate(groups, block.id, () => new Map());
    for (const under of enclosingIds(module)) {
      const phases = getOrCreate(ofBlock, under, (): Site => ({}));
      phases[phase] ??= { group: { phase, block: block.id, under }, members: [] };
      phases[phase].members.push(vertex);
    }
  }
  return groups;
}
