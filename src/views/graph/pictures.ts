import { type Block, localName, modulePathId } from "../../addresses/address.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { Node, NodeOf } from "../../config/node.ts";
import { present } from "../../diagnostics/diagnostic.ts";
import { explore } from "../../graph/search.ts";
import type { Operation, Plan } from "../../plan/plan.ts";
import type { State } from "../../state/state.ts";
import { compareText } from "../../values/text.ts";

/** A box in a drawing. `cluster` is empty for one that is in none, and `needs` holds the ids of others. */
export type Vertex = {
  readonly id: string;
  readonly label: string;
  readonly cluster: string;
  readonly isJunction?: boolean;
  readonly needs: readonly string[];
};

/** The resources that a resource refers to, directly or through variables, locals, outputs and providers. */
export function nearestResources(node: Node): NodeOf<"resource">[] {
  const ends = ({ edges }: Node): Node[] => edges.map(({ to }) => to);
  const reached = explore(ends(node), (one) => (one.kind === "resource" ? [] : ends(one)));
  return [...reached.keys()].filter((one) => one.kind === "resource");
}

const vertexOf = (block: Block, needs: readonly string[]): Vertex => ({
  id: block.id,
  label: localName(block),
  cluster: modulePathId(block.module),
  needs,
});

const byPlace = (a: Vertex, b: Vertex): number => compareText(a.cluster, b.cluster) || compareText(a.id, b.id);

/** As Terraform draws it: no edge that a longer path implies, and none at all for what is only in the state. */
export function resourcePicture({ graph, reach }: Configuration, state: State): Vertex[] {
  const vertices = new Map<string, Vertex>();
  for (const { address } of state.instances.values()) vertices.set(address.block.id, vertexOf(address.block, []));
  for (const node of graph.resources.values()) {
    const nearest = nearestResources(node);
    const implied = new Set(nearest.flatMap((one) => [...(reach.get(one)?.keys() ?? [])]));
    const needed = nearest.filter(({ block }) => !implied.has(block.id)).map(({ block }) => vertexOf(block, []));
    const needs = needed.sort(byPlace).map(({ id }) => id);
    vertices.set(node.block.id, vertexOf(node.block, needs));
  }
  return [...vertices.values()].sort(byPlace);
}

function describe(operation: Operation, { changes }: Plan): string {
  if (!("change" in operation)) return "";
  const { address, deposed } = present(changes[operation.change], "the change of an operation");
  return `${operation.kind} ${address.id}${deposed ? ` (deposed object ${deposed})` : ""}`;
}

/** `ancestors` has the bit of each vertex that this one waits for at any distance. */
type Drawn = { readonly id: string; readonly bit: bigint; readonly ancestors: bigint };

/** A barrier is drawn, as a junction, only where it saves edges: between several operations and several others. */
export function operationPicture(plan: Plan): Vertex[] {
  const waiters = new Map<number, number>();
  for (const { after } of plan.operations) for (const index of after) waiters.set(index, (waiters.get(index) ?? 0) + 1);
  const vertices: Vertex[] = [];
  const standsFor: (readonly Drawn[])[] = [];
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
    const id = isJunction ? `barrier ${index}` : label;
    const ancestors = needs.reduce((all, { bit }) => all | bit, implied);
    standsFor.push([{ id, bit: 1n << BigInt(vertices.length), ancestors }]);
    vertices.push({ id, label, cluster: "", isJunction, needs: needs.map((one) => one.id) });
  }
  return vertices;
}
