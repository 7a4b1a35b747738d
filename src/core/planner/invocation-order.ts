// Places the invocations of a plan among its other operations, by the rules A2 and A3 of docs/ordering.md.
import { present } from "../../base/diagnostic.ts";
import { groupBy } from "../../base/maps.ts";
import type { Configuration } from "../../config/configuration.ts";
import { isBefore } from "../../config/module.ts";
import { enclosingIds } from "../../language/addresses/address.ts";
import type { Invocation } from "../plan/plan.ts";
import { endOf, type GroupIndex } from "./operation-groups.ts";
import type { ChangeVertex, Vertex } from "./operations.ts";

export function orderInvocations(
  { graph, reach }: Configuration,
  invocations: readonly Invocation[],
  others: readonly ChangeVertex[],
  groups: GroupIndex,
): Vertex[] {
  if (invocations.length === 0) return [];
  const current = others.filter(({ change }) => change.deposed === undefined);
  const byInstance = groupBy(current, ({ change }) => change.address.id);
  const latest = new Map<string, Vertex>();
  return invocations.map(({ address, trigger }, invocation) => {
    const vertex: Vertex = { operation: { kind: "invoke", invocation }, after: new Set() };
    const prefixes = enclosingIds(address.module);
    for (const [block, depth] of reach.get(present(graph.actions.get(address.block.id), address.id)) ?? []) {
      const puts = groups.get(block)?.get(prefixes[depth] ?? "")?.put;
      if (puts) vertex.after.add(endOf(puts)); // A2
    }
    if (!trigger) return vertex;
    const { id } = trigger.resource;
    const previous = latest.get(id);
    if (previous) vertex.after.add(previous); // A3
    latest.set(id, vertex);
    for (const own of byInstance.get(id) ?? []) {
      if (isBefore(trigger.event)) own.after.add(vertex);
      else vertex.after.add(own);
    }
    return vertex;
  });
}
