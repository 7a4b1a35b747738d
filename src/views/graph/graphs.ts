import { stronglyConnectedComponents } from "../../base/components.ts";
import { present } from "../../base/diagnostic.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { ReferenceGraph } from "../../config/node.ts";
import { nearestResources } from "../../core/explain/references.ts";
import { invocationName, type Operation, type Plan } from "../../core/plan/plan.ts";
import { type Block, localName, modulePathId } from "../../language/addresses/address.ts";
import { compareText } from "../../language/values/text.ts";
import { hideKeys, PLACEHOLDER } from "../../secrets/instance-keys.ts";
import type { State } from "../../state/state.ts";
import { objectName } from "../prose.ts";

/** A box in a drawing. `cluster` is empty for one that is in none, and `needs` holds the ids of others. */
export type DrawnNode = {
  readonly id: string;
  readonly label: string;
  readonly cluster: string;
  readonly isJunction?: boolean;
  readonly needs: readonly string[];
  /** The ids of the nodes that form a cycle with this one. */
  readonly cycle?: ReadonlySet<string> | undefined;
};

const vertexOf = (block: Block, needs: readonly string[]): DrawnNode => ({
  id: block.id,
  label: localName(block),
  cluster: modulePathId(block.module),
  needs,
});

const byModuleAndId = (a: DrawnNode, b: DrawnNode): number =>
  compareText(a.cluster, b.cluster) || compareText(a.id, b.id);

/** The graph of resources, as Terraform draws it. It has no edge that a longer path implies, and orphans have none. */
export function resourceGraph({ graph, reach }: Configuration, state: State): DrawnNode[] {
  const vertices = new Map<string, DrawnNode>();
  for (const { address } of state.instances.values()) vertices.set(address.block.id, vertexOf(address.block, []));
  for (const node of graph.resources.values()) {
    const nearest = nearestResources(node);
    const implied = new Set(nearest.flatMap((one) => [...(reach.get(one)?.keys() ?? [])]));
    const needed = nearest.filter(({ block }) => !implied.has(block.id)).map(({ block }) => vertexOf(block, []));
    const needs = needed.sort(byModuleAndId).map(({ id }) => id);
    vertices.set(node.block.id, vertexOf(node.block, needs));
  }
  return [...vertices.values()].sort(byModuleAndId);
}

/** All that a plan evaluates, with an arrow for each reference, and the blocks that only the state has. */
export function referenceGraph({ nodes }: ReferenceGraph, state: State): DrawnNode[] {
  const cycles = new Map<string, ReadonlySet<string>>();
  for (const members of stronglyConnectedComponents(nodes, ({ edges }) => edges.map(({ to }) => to))) {
    const ids = new Set(members.map(({ id }) => id));
    if (ids.size > 1) for (const id of ids) cycles.set(id, ids);
  }
  const stored = Array.from(state.instances.values(), ({ address }) => vertexOf(address.block, []));
  const declared = nodes.map(({ id, tree, edges }): DrawnNode => {
    const cluster = modulePathId(tree.path);
    const label = cluster && id.startsWith(`${cluster}.`) ? id.slice(cluster.length + 1) : id;
    const needs = [...new Set(edges.map(({ to }) => to.id))].sort(compareText);
    return { id, label, cluster, needs, cycle: cycles.get(id) };
  });
  return [...new Map([...stored, ...declared].map((node) => [node.id, node])).values()].sort(byModuleAndId);
}

function describe(operation: Operation, { changes, prior, invocations }: Plan): string {
  if (operation.kind === "invoke") {
    const invocation = present(invocations?.[operation.invocation], "the invocation of an operation");
    return `invoke ${hideKeys(invocationName(invocation), prior.notes.secretKeys)}`;
  }
  if (!("change" in operation)) return "";
  const { address, deposed } = present(changes[operation.change], "the change of an operation");
  return `${operation.kind} ${objectName(hideKeys(address.id, prior.notes.secretKeys), deposed)}`;
}

/** `ancestors` has the bit of each vertex that this one waits for at any distance. */
type NodeAncestry = { readonly id: string; readonly bit: bigint; readonly ancestors: bigint };

/** The graph of a plan's operations. A barrier is drawn, as a junction, only where that saves edges. */
export function operationGraph(plan: Plan): DrawnNode[] {
  const waiters = new Map<number, number>();
  for (const { after } of plan.operations) for (const index of after) waiters.set(index, (waiters.get(index) ?? 0) + 1);
  const vertices: DrawnNode[] = [];
  const standsFor: (readonly NodeAncestry[])[] = [];
  for (const [index, operation] of plan.operations.entries()) {
    const direct = [...new Set(operation.after.flatMap((earlier) => standsFor[earlier] ?? []))];
    const implied = direct.reduce((all, { ancestors }) => all | ancestors, 0n);
    const needs = direct.filter(({ bit }) => (implied & bit) === 0n);
    const label = describe(operation, plan);
    const isJunction = label === "";
    if (isJunction && (needs.length < 2 || (waiters.get(index) ?? 0) < 2)) {
      standsFor.push(needs);
      continue;
    }
    // Instances whose keys are hidden share a label, and so do the invocations of one action by one instance.
    const id = isJunction
      ? `barrier ${index}`
      : label.includes(PLACEHOLDER) || operation.kind === "invoke"
        ? `${label} ${index}`
        : label;
    const ancestors = needs.reduce((all, { bit }) => all | bit, implied);
    standsFor.push([{ id, bit: 1n << BigInt(vertices.length), ancestors }]);
    vertices.push({ id, label, cluster: "", isJunction, needs: needs.map((one) => one.id) });
  }
  return vertices;
}
