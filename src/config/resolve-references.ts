import { type Diagnostic, error, failure, present } from "../base/diagnostic.ts";
import { didYouMean, Spellings } from "../base/suggestion.ts";
import { modulePathId } from "../language/addresses/address.ts";
import type { Traversal } from "../language/syntax/tree.ts";
import type { ActionReference, ModuleTree } from "./module.ts";
import { hasInstanceKeys } from "./module.ts";
import { expansionName, type GraphNode, type NodeOf, type ReferenceGraph } from "./node.ts";
import type { ReferenceUse } from "./reference-uses.ts";
import { outputNamed, type Reference, referenceOf } from "./references.ts";

const UNDECLARED = { var: "input variable", local: "local value", module: "module", resource: "resource" } as const;

function requireRepetition(reference: Reference, { traversal, repetition, allowsSelf }: ReferenceUse): void {
  const at = traversal.range;
  if (reference.kind === "count" && repetition !== "count") {
    const detail = "count.index has a meaning only in a resource, data or module block that sets count.";
    throw failure("reference-to-in-non-counted-context", detail, at);
  }
  if (reference.kind === "each" && repetition !== "for_each") {
    const detail = "each.key and each.value have a meaning only in a block that sets for_each.";
    throw failure("reference-to-in-context-without-for-each", detail, at);
  }
  if (reference.kind === "self" && !allowsSelf) {
    throw failure(
      { code: "invalid-reference", summary: 'Invalid "self" reference' },
      "self has a meaning only in a provisioner or a postcondition.",
      at,
    );
  }
}

/** After its name, an object in `depends_on` may have only an instance key and, for a module, an output. */
function requireWholeObject({ steps, range }: Traversal, reference: Reference): void {
  const rest = steps.slice(reference.steps);
  if ((reference.kind === "resource" || reference.kind === "module") && rest[0]?.kind !== "attribute") rest.shift();
  if (reference.kind === "module" && rest[0]?.kind === "attribute") rest.shift();
  if (rest.length === 0) return;
  throw failure("invalid-depends-on-reference", "depends_on lists whole objects, not their parts.", range);
}

function checkResourceReference(
  from: GraphNode,
  to: NodeOf<"resource">,
  use: ReferenceUse,
  reference: Reference,
): void {
  const { traversal } = use;
  const { check, repetition } = to.resource;
  if (check !== undefined && !(from.kind === "check" && from.check.name === check)) {
    const detail = `${to.id} belongs to the check block "${check}", and can be used only there.`;
    throw failure("reference-to-scoped-resource", detail, traversal.range);
  }
  const next = traversal.steps[reference.steps];
  const isKeyed = hasInstanceKeys(repetition);
  if (isKeyed && next?.kind === "attribute") {
    const example = repetition.kind === "count" ? `[0].${next.name} or [*].${next.name}` : `["key"].${next.name}`;
    const detail = `${to.id} sets ${repetition.kind}, so name one of its instances, as in ${example}.`;
    throw failure("missing-resource-instance-key", detail, traversal.range);
  }
  if (!isKeyed && next && next.kind !== "attribute") {
    const detail = `${to.id} sets neither count nor for_each, so it takes no key. Remove the brackets.`;
    throw failure("unexpected-resource-instance-key", detail, traversal.range);
  }
}

function moduleTargets(
  whole: NodeOf<"module">,
  { traversal }: ReferenceUse,
  named: ReferenceGraph["named"],
): GraphNode[] {
  const { call, child, tree } = whole;
  const name = outputNamed(traversal, hasInstanceKeys(call.repetition));
  if (name === undefined) return [whole];
  const output = named.get(child)?.get(`output.${name}`);
  // try(module.m.absent, ...) is valid, so a missing output is left for evaluation to report.
  if (!output) return [whole];
  return [present(named.get(tree)?.get(expansionName(call.name)), "the call's expansion"), output];
}

export function undeclaredAction({ module }: ModuleTree, { name, at }: ActionReference): Diagnostic {
  const declared = Array.from(module.actions.keys(), (one) => `action.${one}`);
  const detail = `${name} is not declared in this module.${didYouMean(name, declared)}`;
  return error("action-trigger-actions-references-non-existent-action", detail, at);
}

/** One rename can leave a thousand references to suggest a name for. */
const spellings = new WeakMap<object, Spellings>();

function spellingsOf(names: ReadonlyMap<string, GraphNode>): Spellings {
  const known = spellings.get(names) ?? new Spellings(names.keys());
  spellings.set(names, known);
  return known;
}

/** The nodes that a reference reaches. Throws if it names nothing, or nothing that may be named there. */
export function targetsOf(from: GraphNode, use: ReferenceUse, named: ReferenceGraph["named"]): GraphNode[] {
  const { traversal } = use;
  if (use.kind === "depends_on" && traversal.root === "action")
    throw failure("invalid-depends-on-action-reference", "List the resource that triggers it.", traversal.range);
  const reference = referenceOf(traversal);
  requireRepetition(reference, use);
  if (use.kind === "depends_on") requireWholeObject(traversal, reference);
  const { kind } = reference;
  if (kind !== "var" && kind !== "local" && kind !== "module" && kind !== "resource") return [];

  const tree: ModuleTree = (use.inCaller && from.tree.caller?.parent) || from.tree;
  const name = kind === "resource" ? reference.name : `${kind}.${reference.name}`;
  const to = named.get(tree)?.get(name);
  if (!to || (kind === "resource" && to.kind !== "resource")) {
    const where = tree.caller ? modulePathId(tree.path) : "the root module";
    const suggestion = didYouMean(name, spellingsOf(named.get(tree) ?? new Map()));
    const detail = `${name} is not declared in ${where}.${suggestion}`;
    throw failure(
      { code: `reference-to-undeclared-${UNDECLARED[kind]}`, summary: `Reference to undeclared ${UNDECLARED[kind]}` },
      detail,
      traversal.range,
    );
  }
  if (to === from) {
    if (from.kind === "variable" || use.allowsSelf || use.kind === "depends_on") return [];
    const problem = from.kind === "local" ? "self-referencing-local-value" : "self-referential-block";
    throw failure(problem, `${name} cannot be used to work out its own value.`, traversal.range);
  }
  if (to.kind === "resource") checkResourceReference(from, to, use, reference);
  return to.kind === "module" ? moduleTargets(to, use, named) : [to];
}

/** The nodes that references reach when they are asked from outside the configuration, as if in the root module. */
export function targetsFromOutside(
  root: ModuleTree,
  { named }: ReferenceGraph,
  traversals: readonly Traversal[],
): GraphNode[] {
  return traversals.flatMap((traversal) => {
    const { range } = traversal;
    const local = { name: "", nameRange: range, expression: traversal, range };
    const asker: GraphNode = { kind: "local", id: "", tree: root, at: range, edges: [], local };
    return targetsOf(asker, { traversal, kind: "value" }, named);
  });
}
