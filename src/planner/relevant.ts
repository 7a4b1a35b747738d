import { addressOf, ancestorAt, childInstance, type ModuleInstance } from "../addresses/address.ts";
import { keyOfStep } from "../addresses/parse.ts";
import { pathStepOf } from "../config/blocks/lifecycle.ts";
import { traversalsOfBody } from "../config/mentions.ts";
import type { Edge, Node, NodeOf } from "../config/node.ts";
import { referenceOf } from "../config/references.ts";
import { remember } from "../graph/maps.ts";
import type { Change, OutputChange, Plan } from "../plan/plan.ts";
import { conditionsOf } from "../scope/check-ledger.ts";
import { rangeAt } from "../scope/layout.ts";
import type { Run } from "../scope/run.ts";
import { traversalsOf } from "../syntax/references.ts";
import type { Traversal } from "../syntax/tree.ts";
import { formatPath, type Path } from "../values/path.ts";
import { sortedByKey } from "../values/text.ts";
import type { Planning } from "./planning.ts";

type Placed = readonly [Node, ModuleInstance];

type Attribute = Plan["relevant"][number];

function attributeNamed(node: NodeOf<"resource">, module: ModuleInstance, traversal: Traversal): Attribute {
  const steps = traversal.steps.slice(referenceOf(traversal).steps);
  const key = keyOfStep(steps[0]) ?? null;
  return { resource: addressOf(node.block, module, key).id, path: steps.slice(key === null ? 0 : 1).map(pathStepOf) };
}

const feeding = new WeakMap<Node, readonly Edge[]>();

/** The references that make up a node's value, without those of its conditions and provisioners. */
const feedingEdges = (node: Node): readonly Edge[] =>
  remember(feeding, node, () => {
    const provisioners = node.kind === "resource" ? node.resource.provisioners : [];
    const others = new Set([
      ...conditionsOf(node).flatMap(({ condition, message }) => [condition, message].flatMap(traversalsOf)),
      ...provisioners.flatMap(({ body }) => traversalsOfBody(body)),
    ]);
    return node.edges.filter(({ traversal }) => traversal && !others.has(traversal));
  });

/** The references in the argument at a path, or in all of the block if there is no path. */
function edgesBehind({ providers }: Run, node: NodeOf<"resource">, path: Path): readonly Edge[] {
  if (path.length === 0) return feedingEdges(node);
  const range = rangeAt(node.resource.body, providers.resource(node.provider.ref.source, node.block).block, path);
  const isInside = ({ range: at }: Traversal): boolean =>
    at.file === range?.file && at.start >= range.start && at.end <= range.end;
  return node.edges.filter(({ traversal }) => traversal && isInside(traversal));
}

/** The resources and root outputs that change, and the outputs of modules, which no state holds. */
export function* changingNodes(
  { scope, request }: Planning,
  changes: readonly Change[],
  outputs: readonly OutputChange[],
): Generator<Placed> {
  for (const { action, address } of changes) {
    const node = scope.run.configuration.graph.resources.get(address.block.id);
    if (node && action !== "no-op") yield [node, address.module];
  }
  for (const { name, action } of outputs) {
    const node = scope.run.configuration.graph.named.get(scope.root.tree)?.get(`output.${name}`);
    if (node && action !== "no-op") yield [node, scope.root.instance];
  }
  const frames = request.mode === "destroy" ? [] : [scope.root];
  for (const { values, calls, instance, caller, tree } of frames) {
    for (const call of calls.values()) for (const frame of call.frames) frames.push(frame);
    for (const [node, value] of caller ? values : []) {
      if (node.kind === "output" && node.tree === tree && value.kind !== "null" && !node.output.ephemeral)
        yield [node, instance];
    }
  }
}

/**
 * The attributes that feed some nodes, directly or through other values. As in Terraform's `relevant_attributes`,
 * an address has only the keys that are written out in the references that lead to it.
 */
export function relevantAttributes(run: Run, starts: Iterable<Placed>): Attribute[] {
  const found = new Map<string, Attribute>();
  const queue: { readonly edges: readonly Edge[]; readonly module: ModuleInstance }[] = [];
  const followed = new Map<string, Set<Edge | Node>>();
  const isNew = (what: Edge | Node, { id }: ModuleInstance): boolean => {
    const seen = remember(followed, id, () => new Set());
    return !seen.has(what) && Boolean(seen.add(what));
  };
  const follow = (node: Node, module: ModuleInstance): void => {
    if (isNew(node, module)) queue.push({ edges: feedingEdges(node), module });
  };

  for (const [node, module] of starts) follow(node, module);
  for (const { edges, module } of queue) {
    for (const edge of edges) {
      const { to, kind, traversal, shared } = edge;
      const here = ancestorAt(module, shared);
      if (kind !== "value" || !traversal || to.kind === "expansion" || !isNew(edge, here)) continue;
      const reference = referenceOf(traversal);
      if (reference.kind === "module") {
        const inner = childInstance(here, reference.name, keyOfStep(traversal.steps[1]) ?? null);
        const outputs = to.kind === "module" ? to.edges.map((one) => one.to) : [to];
        for (const output of outputs) if (output.kind === "output") follow(output, inner);
      } else if (to.kind === "resource") {
        const attribute = attributeNamed(to, here, traversal);
        found.set(attribute.resource + formatPath(attribute.path), attribute);
        queue.push({ edges: edgesBehind(run, to, attribute.path), module: here });
      } else follow(to, here);
    }
  }
  return [...sortedByKey(found).values()];
}
