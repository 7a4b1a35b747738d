import { enclosingIds } from "../addresses/address.ts";
import { remember } from "../graph/maps.ts";
import type { Group, Phase } from "../plan/plan.ts";
import type { Vertex, Work } from "./operations.ts";

/** Operations that are ordered together. Its barriers are made on first use, and one operation needs none. */
export type Crowd = { readonly group: Group; readonly members: Work[]; start?: Vertex; end?: Vertex };

export function startOf(crowd: Crowd): Vertex {
  const [only, second] = crowd.members;
  if (only && !second) return only;
  if (!crowd.start) {
    crowd.start = { operation: { kind: "start", group: crowd.group }, after: new Set() };
    for (const member of crowd.members) member.after.add(crowd.start);
  }
  return crowd.start;
}

export function endOf(crowd: Crowd): Vertex {
  const [only, second] = crowd.members;
  if (only && !second) return only;
  crowd.end ??= { operation: { kind: "end", group: crowd.group }, after: new Set(crowd.members) };
  return crowd.end;
}

/** The operations of each block, by the module instance that they are under, and then by phase. */
export type Crowds = Map<string, Map<string, Partial<Record<Phase, Crowd>>>>;

export function crowdsOf(all: readonly Work[]): Crowds {
  const crowds: Crowds = new Map();
  for (const work of all) {
    const { phase, change } = work;
    if (!phase) continue;
    const { block, module } = change.address;
    const ofBlock = remember(crowds, block.id, () => new Map());
    for (const under of enclosingIds(module)) {
      const phases = remember(ofBlock, under, (): Partial<Record<Phase, Crowd>> => ({}));
      phases[phase] ??= { group: { phase, block: block.id, under }, members: [] };
      phases[phase].members.push(work);
    }
  }
  return crowds;
}
