import { blockOf, modulePathId, within } from "../addresses/address.ts";
import { type ProviderRef, providerBlockId } from "../addresses/provider.ts";
import { type Diagnostic, diagnosticsOf, error, Problems, present } from "../diagnostics/diagnostic.ts";
import { placeOf, textOf } from "../diagnostics/source.ts";
import { components } from "../graph/components.ts";
import { append, remember } from "../graph/maps.ts";
import { explore, pathTo } from "../graph/search.ts";
import { targetsOf } from "./link.ts";
import type { LoadedModules } from "./load.ts";
import { type Mention, mentionsOf } from "./mentions.ts";
import type { ModuleTree } from "./module.ts";
import { type Edge, expansionName, type Node, type NodeOf, type ReferenceGraph } from "./node.ts";
import { providerBlockFor, sourceOfProvider, traceProvider } from "./providers.ts";

/** The graph while it is being built. */
type Draft = {
  readonly named: Map<ModuleTree, Map<string, Node>>;
  readonly resources: Map<string, NodeOf<"resource">>;
  readonly providers: Map<string, NodeOf<"provider">>;
  readonly edges: Map<Node, Edge[]>;
  readonly mistakes: Map<Node, Diagnostic[]>;
  readonly problems: Problems;
};

type Specifics<Each extends Node = Node> = Each extends unknown ? Omit<Each, "id" | "tree" | "edges"> : never;

function addNode(draft: Draft, tree: ModuleTree, name: string, specifics: Specifics): void {
  const edges: Edge[] = [];
  const node: Node = { id: within(modulePathId(tree.path), name), tree, edges, ...specifics };
  draft.edges.set(node, edges);
  remember(draft.named, tree, () => new Map()).set(name, node);
  if (node.kind === "resource") draft.resources.set(node.block.id, node);
  if (node.kind === "provider") draft.providers.set(providerBlockId(node.ref), node);
}

function addProvider(draft: Draft, tree: ModuleTree, ref: ProviderRef): void {
  if (draft.providers.has(providerBlockId(ref))) return;
  const block = providerBlockFor(tree.module, ref);
  addNode(draft, tree, providerBlockId({ ...ref, module: [] }), { kind: "provider", ref, block, at: block?.at });
}

function addModuleNodes(draft: Draft, tree: ModuleTree, root: ModuleTree): void {
  const { module, path } = tree;
  const add = (name: string, specifics: Specifics): void => addNode(draft, tree, name, specifics);
  draft.named.set(tree, draft.named.get(tree) ?? new Map());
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
    addProvider(draft, tree, { source: sourceOfProvider(module, name), module: path, alias });
  }
  for (const [name, resource] of module.resources) {
    const provider = draft.problems.attempt(() => traceProvider(tree, resource.provider));
    if (!provider) continue;
    addProvider(draft, root, provider.ref);
    const block = blockOf(path, resource.mode, resource.type, resource.name);
    add(name, { kind: "resource", resource, block, provider, at: resource.at });
  }
  module.imports.forEach((declared, index) => {
    const { module: inner, type, name } = declared.to.block;
    const block = blockOf([...path, ...inner], "managed", type, name);
    add(`import[${index}] to ${declared.to.block.id}`, { kind: "import", import: declared, block, at: declared.at });
  });
}

function addEdges(draft: Draft, node: Node): void {
  const link = (from: Node, end: Node | undefined, kind: Edge["kind"], mention?: Mention): void => {
    const to = present(end, `a node that ${from.id} needs`);
    const shared = Math.min(from.tree.path.length - (mention?.inCaller ? 1 : 0), to.tree.path.length);
    draft.edges.get(from)?.push({ to, kind, traversal: mention?.traversal, shared });
  };

  for (const mention of mentionsOf(node)) {
    try {
      for (const to of targetsOf(node, mention, draft.named)) link(node, to, mention.kind, mention);
    } catch (caught) {
      for (const mistake of diagnosticsOf(caught)) append(draft.mistakes, node, mistake);
    }
  }
  const { caller } = node.tree;
  if (caller) link(node, draft.named.get(caller.parent)?.get(expansionName(caller.call.name)), "value");

  if (node.kind === "resource") link(node, draft.providers.get(providerBlockId(node.provider.ref)), "provider");
  if (node.kind === "resource" && node.resource.check !== undefined) {
    link(present(draft.named.get(node.tree)?.get(`check.${node.resource.check}`), "its check"), node, "order");
  }
  if (node.kind === "module") {
    link(node, draft.named.get(node.tree)?.get(expansionName(node.call.name)), "value");
    for (const inner of draft.named.get(node.child)?.values() ?? []) {
      // A check may read what was built from this module's outputs, so it is no part of the module's result.
      const isCheck = inner.kind === "check" || (inner.kind === "resource" && inner.resource.check !== undefined);
      if (!isCheck && inner.kind !== "provider") link(node, inner, inner.kind === "output" ? "value" : "order");
    }
  }
  // An import with no target is left for validation, since its configuration may be about to be generated.
  const target = node.kind === "import" && draft.resources.get(node.block.id);
  if (target) link(target, node, "order");
}

const successorsOf = (node: Node): Node[] => node.edges.map(({ to }) => to);

/** Shows one shortest way round, since a whole component can be hundreds of nodes. */
function cycleProblem(members: readonly Node[]): Diagnostic {
  const inside = new Set(members);
  const next = (node: Node): Node[] => successorsOf(node).filter((to) => inside.has(to));
  const start = members.find(({ kind }) => kind === "resource") ?? present(members[0], "a member");
  const cycle = [start, ...(pathTo(explore(next(start), next), start) ?? [])];
  const edges = cycle.slice(1).map((to, index) => cycle[index]?.edges.find((edge) => edge.to === to));
  const lines = edges.map((edge, index) => {
    const range = edge?.traversal?.range;
    const how = range ? `refers to ${textOf(range)} (${placeOf(range)})` : `needs ${edge?.to.id}`;
    return `  ${cycle[index]?.id} ${how}`;
  });
  const names = cycle.slice(0, -1).map(({ id }) => id);
  const detail = `Each of these waits for the next. Remove one of the references.\n${lines.join("\n")}`;
  return error(`Cycle: ${names.join(", ")}`, detail, edges.find((edge) => edge?.traversal)?.traversal?.range);
}

/** The only source of dependencies for scheduling, targeting, ordering and state. */
export function buildReferenceGraph({ root, trees }: LoadedModules, { keepsMistakes = false } = {}): ReferenceGraph {
  const problems = new Problems();
  const draft: Draft = {
    named: new Map(),
    resources: new Map(),
    providers: new Map(),
    edges: new Map(),
    mistakes: new Map(),
    problems,
  };
  for (const tree of trees.values()) addModuleNodes(draft, tree, root);
  problems.throwIfFailed();
  for (const node of draft.edges.keys()) addEdges(draft, node);

  const ordered = components(draft.edges.keys(), successorsOf);
  for (const members of ordered) if (members.length > 1) problems.add(cycleProblem(members));
  const { named, resources, providers, mistakes } = draft;
  if (problems.failed || !keepsMistakes) [...mistakes.values()].flat().forEach(problems.add);
  problems.throwIfFailed();
  return { nodes: ordered.flat(), named, resources, providers, mistakes };
}
