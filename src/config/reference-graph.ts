// Builds the reference graph, the only source of dependencies for scheduling, targeting, ordering and the state. It is
// built from syntax alone, so a node is a block and stands for all its instances. An edge points to what a node needs:
//
//   resource "aws_subnet" "a" {
//     vpc_id     = module.net.id      "value" edges to module.net (expand) and module.net.output.id
//     depends_on = [aws_iam_role.r]   a "depends_on" edge to aws_iam_role.r
//   }                                 a "provider" edge to the configuration of aws
//
// A module call has two nodes. Everything in the module needs `module.net (expand)`, which evaluates `count` or
// `for_each`. `module.net` needs the module's contents, and is the target of a reference to the whole call. A reference
// to one output skips it, so two modules can use each other's outputs without a cycle.
//
// All nodes are added first, then the edges. Last, the nodes are sorted so that each follows what it needs.

import { stronglyConnectedComponents } from "../base/components.ts";
import { type Diagnostic, diagnosticsOf, error, Problems, present } from "../base/diagnostic.ts";
import { append, getOrCreate } from "../base/maps.ts";
import { breadthFirstSearch, pathTo } from "../base/search.ts";
import { placeOf, textOf } from "../base/source.ts";
import { blockOf, modulePathId, within } from "../language/addresses/address.ts";
import { type ProviderRef, providerBlockId } from "../language/addresses/provider.ts";
import type { Traversal } from "../language/syntax/tree.ts";
import type { LoadedModules } from "./load.ts";
import { isBefore, type ModuleTree } from "./module.ts";
import { type Edge, expansionName, type GraphNode, type NodeOf, type ReferenceGraph } from "./node.ts";
import {
  providerBlockFor,
  providerNotPresent,
  sourceOfProvider,
  traceProvider,
  unpassableProviders,
} from "./providers.ts";
import { type ReferenceUse, referenceUsesOf } from "./reference-uses.ts";
import { targetsOf, undeclaredAction } from "./resolve-references.ts";

/** The graph while it is being built. */
type GraphBuilder = {
  readonly named: Map<ModuleTree, Map<string, GraphNode>>;
  readonly resources: Map<string, NodeOf<"resource">>;
  readonly actions: Map<string, NodeOf<"action">>;
  readonly triggers: Map<string, NodeOf<"trigger">[]>;
  readonly providers: Map<string, NodeOf<"provider">>;
  readonly edges: Map<GraphNode, Edge[]>;
  readonly invalidReferences: Map<GraphNode, Diagnostic[]>;
  readonly dynamicReferences: Map<Traversal, readonly Diagnostic[]>;
  readonly problems: Problems;
};

type NodeFields<Each extends GraphNode = GraphNode> = Each extends unknown
  ? Omit<Each, "id" | "tree" | "edges">
  : never;

function addNode(builder: GraphBuilder, tree: ModuleTree, name: string, fields: NodeFields): void {
  const edges: Edge[] = [];
  const node: GraphNode = { id: within(modulePathId(tree.path), name), tree, edges, ...fields };
  builder.edges.set(node, edges);
  getOrCreate(builder.named, tree, () => new Map()).set(name, node);
  if (node.kind === "resource") builder.resources.set(node.block.id, node);
  if (node.kind === "action") builder.actions.set(node.block.id, node);
  if (node.kind === "trigger") append(builder.triggers, node.owner.id, node);
  if (node.kind === "provider") builder.providers.set(providerBlockId(node.ref), node);
}

function addProvider(builder: GraphBuilder, tree: ModuleTree, ref: ProviderRef): void {
  if (builder.providers.has(providerBlockId(ref))) return;
  const block = providerBlockFor(tree.module, ref);
  addNode(builder, tree, providerBlockId({ ...ref, module: [] }), { kind: "provider", ref, block, at: block?.at });
}

function addModuleNodes(builder: GraphBuilder, tree: ModuleTree, root: ModuleTree): void {
  const { module, path } = tree;
  const add = (name: string, fields: NodeFields): void => addNode(builder, tree, name, fields);
  builder.named.set(tree, builder.named.get(tree) ?? new Map());
  unpassableProviders(tree).forEach(builder.problems.add);
  for (const [name, variable] of module.variables) add(`var.${name}`, { kind: "variable", variable, at: variable.at });
  for (const [name, local] of module.locals) add(`local.${name}`, { kind: "local", local, at: local.range });
  for (const [name, output] of module.outputs) add(`output.${name}`, { kind: "output", output, at: output.at });
  for (const [name, check] of module.checks) add(`check.${name}`, { kind: "check", check, at: check.at });
  for (const [name, call] of module.calls) {
    const child = present(tree.children.get(name), "the called module");
    add(expansionName(name), { kind: "expansion", call, child, at: call.at });
    add(`module.${name}`, { kind: "module", call, child, at: call.at });
  }
  for (const { name, alias } of module.providers.values()) {
    addProvider(builder, tree, { source: sourceOfProvider(module, name), module: path, alias });
  }
  for (const [name, resource] of module.resources) {
    const provider = builder.problems.attempt(() => traceProvider(tree, resource.provider));
    if (!provider) continue;
    addProvider(builder, root, provider.ref);
    const block = blockOf(path, resource.mode, resource.type, resource.name);
    add(name, { kind: "resource", resource, block, provider, at: resource.at });
    resource.lifecycle.actionTriggers.forEach((trigger, index) => {
      add(`${name} (action_trigger ${index})`, { kind: "trigger", trigger, owner: block, index, at: trigger.at });
    });
  }
  for (const [name, action] of module.actions) {
    const provider = builder.problems.attempt(() => traceProvider(tree, action.provider));
    if (!provider) continue;
    addProvider(builder, root, provider.ref);
    const block = blockOf(path, "action", action.type, action.name);
    add(`action.${name}`, { kind: "action", action, block, provider, at: action.at });
  }
  module.imports.forEach((declared, index) => {
    const { module: inner, type, name } = declared.to.block;
    const block = blockOf([...path, ...inner], "managed", type, name);
    add(`import[${index}] to ${declared.to.block.id}`, { kind: "import", import: declared, block, at: declared.at });
  });
}

function addEdges(builder: GraphBuilder, node: GraphNode): void {
  const link = (from: GraphNode, end: GraphNode | undefined, kind: Edge["kind"], use?: ReferenceUse): void => {
    const to = present(end, `a node that ${from.id} needs`);
    const sharedDepth = Math.min(from.tree.path.length - (use?.inCaller ? 1 : 0), to.tree.path.length);
    builder.edges.get(from)?.push({ to, kind, traversal: use?.traversal, sharedDepth });
  };

  for (const use of referenceUsesOf(node)) {
    try {
      for (const to of targetsOf(node, use, builder.named)) link(node, to, use.kind, use);
      if (use.inDynamicBlock) builder.dynamicReferences.set(use.traversal, []);
    } catch (caught) {
      const invalidReferences = diagnosticsOf(caught);
      if (use.inDynamicBlock) builder.dynamicReferences.set(use.traversal, invalidReferences);
      else if (!use.unevaluated)
        for (const diagnostic of invalidReferences) append(builder.invalidReferences, node, diagnostic);
    }
  }
  const { caller } = node.tree;
  if (caller) link(node, builder.named.get(caller.parent)?.get(expansionName(caller.call.name)), "value");

  if (node.kind === "resource" || node.kind === "action")
    link(node, builder.providers.get(providerBlockId(node.provider.ref)), "provider");
  for (const reference of node.kind === "trigger" ? node.trigger.actions : []) {
    const action = builder.named.get(node.tree)?.get(reference.name);
    if (action) link(node, action, "order");
    else append(builder.invalidReferences, node, undeclaredAction(node.tree, reference));
  }
  if (node.kind === "resource" && node.resource.check !== undefined) {
    link(present(builder.named.get(node.tree)?.get(`check.${node.resource.check}`), "its check"), node, "order");
  }
  if (node.kind === "module") {
    link(node, builder.named.get(node.tree)?.get(expansionName(node.call.name)), "value");
    for (const inner of builder.named.get(node.child)?.values() ?? []) {
      // A check may read what was built from this module's outputs, so it is no part of the module's result.
      const isCheck = inner.kind === "check" || (inner.kind === "resource" && inner.resource.check !== undefined);
      const hasNoResult = inner.kind === "provider" || inner.kind === "action" || inner.kind === "trigger";
      if (!isCheck && !hasNoResult) link(node, inner, inner.kind === "output" ? "value" : "order");
    }
  }
  // An import with no target is left for validation, since its configuration may be about to be generated.
  const target = node.kind === "import" && builder.resources.get(node.block.id);
  if (target) link(target, node, "order");
}

const successorsOf = (node: GraphNode): GraphNode[] => node.edges.map(({ to }) => to);

/** A resource needs each trigger that can run before it. Gives those for which that would close a cycle. */
function linkEarlyTriggers({ resources, triggers, edges }: GraphBuilder): Set<GraphNode> {
  const early = (node: GraphNode): GraphNode[] =>
    node.kind === "resource"
      ? (triggers.get(node.id) ?? []).filter(({ trigger }) => trigger.events.some(isBefore))
      : [];
  const owners = [...triggers.keys()].flatMap((id) => resources.get(id) ?? []);
  const components = stronglyConnectedComponents<GraphNode>(owners, (node) => [...successorsOf(node), ...early(node)]);
  const circular = new Set(components.flatMap((members) => (members.length > 1 ? members : [])));
  for (const owner of owners) {
    for (const to of early(owner).filter((trigger) => !circular.has(trigger)))
      edges.get(owner)?.push({ to, kind: "order", traversal: undefined, sharedDepth: owner.tree.path.length });
  }
  return new Set(owners.flatMap(early).filter((trigger) => circular.has(trigger)));
}

/** Reports one shortest cycle, since the whole strongly connected component can have hundreds of nodes. */
function cycleProblem(members: readonly GraphNode[]): Diagnostic {
  const inside = new Set(members);
  const next = (node: GraphNode): GraphNode[] => successorsOf(node).filter((to) => inside.has(to));
  const start = members.find(({ kind }) => kind === "resource") ?? present(members[0], "a member");
  const cycle = [start, ...(pathTo(breadthFirstSearch(next(start), next), start) ?? [])];
  const edges = cycle.slice(1).map((to, index) => cycle[index]?.edges.find((edge) => edge.to === to));
  const lines = edges.map((edge, index) => {
    const range = edge?.traversal?.range;
    const how = range ? `refers to ${textOf(range)} (${placeOf(range)})` : `needs ${edge?.to.id}`;
    return `  ${cycle[index]?.id} ${how}`;
  });
  const names = cycle.slice(0, -1).map(({ id }) => id);
  const detail = `Each of these waits for the next. Remove one of the references.\n${lines.join("\n")}`;
  return error(
    { code: "cycle", summary: `Cycle: ${names.join(", ")}` },
    detail,
    edges.find((edge) => edge?.traversal)?.traversal?.range,
  );
}

/** Throws on a cycle and on a reference that does not resolve, unless it is told to keep them. */
export function buildReferenceGraph(
  { root, trees }: LoadedModules,
  { keepsInvalidReferences = false, keepsCycles = false } = {},
): ReferenceGraph {
  const problems = new Problems();
  const builder: GraphBuilder = {
    named: new Map(),
    resources: new Map(),
    actions: new Map(),
    triggers: new Map(),
    providers: new Map(),
    edges: new Map(),
    invalidReferences: new Map(),
    dynamicReferences: new Map(),
    problems,
  };
  for (const tree of trees.values()) addModuleNodes(builder, tree, root);
  problems.throwIfFailed();
  for (const node of builder.edges.keys()) addEdges(builder, node);
  const circularTriggers = linkEarlyTriggers(builder);

  const ordered = stronglyConnectedComponents(builder.edges.keys(), successorsOf);
  for (const members of ordered) if (members.length > 1 && !keepsCycles) problems.add(cycleProblem(members));
  const { named, resources, actions, triggers, providers, invalidReferences, dynamicReferences } = builder;
  const unusedProviders = new Set<GraphNode | undefined>(providers.values());
  for (const user of [...resources.values(), ...actions.values()]) {
    const { provider } = user;
    const node = providers.get(providerBlockId(provider.ref));
    unusedProviders.delete(node);
    // As in OpenTofu, a module that expects an alias from its caller can be validated alone, though not planned.
    const { source, alias } = provider.ref;
    if (alias !== undefined && !node?.block && !keepsInvalidReferences)
      problems.add(
        providerNotPresent(source, alias, (user.kind === "action" ? user.action : user.resource).provider.at),
      );
  }
  if (problems.failed || !keepsInvalidReferences) {
    for (const [node, found] of invalidReferences) if (!unusedProviders.has(node)) found.forEach(problems.add);
  }
  problems.throwIfFailed();
  return {
    nodes: ordered.flat(),
    named,
    resources,
    actions,
    triggers,
    circularTriggers,
    providers,
    unusedProviders,
    invalidReferences,
    dynamicReferences,
  };
}
