// Finds the attributes that feed a plan's changes, so that the plan shows only the drift that may have caused them.
// If `aws_instance.a` changes, and has `subnet_id = local.subnet` where `subnet = aws_subnet.b.id`, then the `id` of
// `aws_subnet.b` is relevant, and its `tags` are not.

import { getOrCreate } from "../../base/maps.ts";
import { pathStepOf } from "../../config/blocks/lifecycle.ts";
import type { Edge, GraphNode, NodeOf } from "../../config/node.ts";
import { traversalsOfBody } from "../../config/reference-uses.ts";
import { referenceOf } from "../../config/references.ts";
import { addressOf, ancestorAt, childInstance, type ModuleInstance } from "../../language/addresses/address.ts";
import { keyOfStep } from "../../language/addresses/parse.ts";
import { traversalsOf } from "../../language/syntax/references.ts";
import type { Traversal } from "../../language/syntax/tree.ts";
import { formatPath, type Path, stepKey } from "../../language/values/path.ts";
import { sortedByKey } from "../../language/values/text.ts";
import type { Type } from "../../language/values/type.ts";
import { holdsOne } from "../../providers/rules/walk.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import type { Change, OutputChange, Plan, PlanMode } from "../plan/plan.ts";
import { rangeAt } from "../scope/layout.ts";
import type { Run } from "../scope/run.ts";
import type { Scope } from "../scope/scope.ts";
import { feedingEdges } from "./references.ts";

type NodeInModule = readonly [GraphNode, ModuleInstance];

type RelevantAttribute = Plan["relevant"][number];

const schemaOf = ({ providers }: Run, node: NodeOf<"resource">): BlockSchema =>
  providers.resource(node.provider.ref.source, node.block).block;

/** As much of a path as a type vouches for, with each key as that type spells it: `tags.a` is `tags["a"]`. */
function typedPath(type: Type, [step, ...rest]: Path): Path {
  if (!step) return [];
  const name = String(stepKey(step));
  if (type.kind === "map") return [{ key: name }, ...typedPath(type.element, rest)];
  if (type.kind === "list" && /^\d+$/.test(name)) return [{ key: Number(name) }, ...typedPath(type.element, rest)];
  const attribute = type.kind === "object" ? type.attributes.get(name) : undefined;
  return attribute ? [{ attribute: name }, ...typedPath(attribute, rest)] : [];
}

/** What a reference to a resource names, in any instance of its module, and the references that feed that. */
function attributeNamed(run: Run, node: NodeOf<"resource">, traversal: Traversal) {
  const steps = traversal.steps.slice(referenceOf(traversal).steps);
  const key = keyOfStep(steps[0]) ?? null;
  const path = typedPath(schemaOf(run, node).type, steps.slice(key === null ? 0 : 1).map(pathStepOf));
  return { key, path, spelling: formatPath(path), behind: edgesBehind(run, node, path) };
}

/** As in Terraform, `count` and `for_each` feed a resource only if its arguments use `count` or `each`. */
function edgesInto(node: GraphNode): readonly Edge[] {
  const edges = feedingEdges(node);
  if (node.kind !== "resource" || !node.resource.repetition) return edges;
  const { body, repetition } = node.resource;
  if (traversalsOfBody(body).some(({ root }) => root === "count" || root === "each")) return edges;
  const counting = new Set(traversalsOf(repetition.expression));
  return edges.filter(({ traversal }) => !traversal || !counting.has(traversal));
}

/**
 * The references in the argument at a path. As in Terraform, all the blocks of one type stand for the whole resource,
 * and one block of several for nothing.
 */
function edgesBehind(run: Run, node: NodeOf<"resource">, path: Path): readonly Edge[] {
  const schema = schemaOf(run, node);
  const [first, second] = path;
  if (!first) return edgesInto(node);
  const blocks = schema.blocks.get(String(stepKey(first)));
  if (blocks && !holdsOne(blocks)) return second ? [] : edgesInto(node);
  const range = rangeAt(node.resource.body, schema, path);
  const isInside = ({ range: at }: Traversal): boolean =>
    at.file === range?.file && at.start >= range.start && at.end <= range.end;
  return node.edges.filter(({ traversal }) => traversal && isInside(traversal));
}

/** The resources and root outputs that change, and the outputs of modules, which no state holds. */
export function* changingNodes(
  scope: Scope,
  mode: PlanMode,
  changes: readonly Change[],
  outputs: readonly OutputChange[],
): Generator<NodeInModule> {
  for (const { action, address } of changes) {
    const node = scope.run.configuration.graph.resources.get(address.block.id);
    if (node && action !== "no-op") yield [node, address.module];
  }
  for (const { name, action } of outputs) {
    const node = scope.run.configuration.graph.named.get(scope.root.tree)?.get(`output.${name}`);
    if (node && action !== "no-op") yield [node, scope.root.instance];
  }
  if (mode === "destroy") return;
  const frames = [scope.root];
  for (const { values, calls, instance, caller, tree } of frames) {
    for (const call of calls.values()) for (const frame of call.frames) frames.push(frame);
    if (!caller) continue;
    for (const [node, value] of values) {
      if (node.kind === "output" && node.tree === tree && value.kind !== "null" && !node.output.ephemeral)
        yield [node, instance];
    }
  }
}

/**
 * The attributes that feed some nodes, directly or through other values. As in Terraform's `relevant_attributes`,
 * an address has only the keys that are written out in the references that lead to it.
 */
export function relevantAttributes(run: Run, starts: Iterable<NodeInModule>): RelevantAttribute[] {
  const found = new Map<string, RelevantAttribute>();
  const named = new Map<Edge, ReturnType<typeof attributeNamed>>();
  const queue: { readonly edges: readonly Edge[]; readonly module: ModuleInstance }[] = [];
  const followed = new Map<string, Set<Edge | GraphNode>>();
  const isNew = (what: Edge | GraphNode, { id }: ModuleInstance): boolean => {
    const seen = getOrCreate(followed, id, () => new Set());
    if (seen.has(what)) return false;
    seen.add(what);
    return true;
  };
  const follow = (node: GraphNode, module: ModuleInstance): void => {
    if (isNew(node, module)) queue.push({ edges: edgesInto(node), module });
  };

  for (const [node, module] of starts) follow(node, module);
  for (const { edges, module } of queue) {
    for (const edge of edges) {
      const { to, kind, traversal, sharedDepth } = edge;
      const here = ancestorAt(module, sharedDepth);
      if (kind !== "value" || !traversal || to.kind === "expansion" || !isNew(edge, here)) continue;
      const reference = referenceOf(traversal);
      if (reference.kind === "module") {
        const inner = childInstance(here, reference.name, keyOfStep(traversal.steps[1]) ?? null);
        const outputs = to.kind === "module" ? to.edges.map((one) => one.to) : [to];
        for (const output of outputs) if (output.kind === "output") follow(output, inner);
      } else if (to.kind === "resource") {
        const { key, path, spelling, behind } = getOrCreate(named, edge, () => attributeNamed(run, to, traversal));
        const resource = addressOf(to.block, here, key).id;
        found.set(resource + spelling, { resource, path });
        queue.push({ edges: behind, module: here });
      } else follow(to, here);
    }
  }
  return [...sortedByKey(found).values()];
}
