import { type Diagnostic, failure, Problems, warning } from "../../base/diagnostic.ts";
import { breadthFirstSearch } from "../../base/search.ts";
import { didYouMean } from "../../base/suggestion.ts";
import type { Configuration } from "../../config/configuration.ts";
import { isLocalSource } from "../../config/local-source.ts";
import type { ModuleTree } from "../../config/module.ts";
import type { GraphNode, NodeOf } from "../../config/node.ts";
import { resolveProvider } from "../../config/providers.ts";
import { providerBlockId } from "../../language/addresses/provider.ts";
import { aType } from "../../language/values/describe.ts";
import { formatPath, type Path, stepKey } from "../../language/values/path.ts";
import { isPrimitive, type Type } from "../../language/values/type.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import { namedAttribute } from "../scope/named-attribute.ts";
import type { Run } from "../scope/run.ts";

type Warn = (warning: Diagnostic) => void;

const isLocalModule = ({ caller }: ModuleTree): boolean =>
  !caller || (isLocalSource(caller.source) && isLocalModule(caller.parent));

const deprecatedIn = (tree: ModuleTree, diagnostic: Diagnostic): Diagnostic => ({
  ...diagnostic,
  deprecatedBy: isLocalModule(tree) ? "local-module" : "fetched-module",
});

/** Checks the attributes that a node names, also in branches that are never taken. */
export function checkReferences(run: Run, { edges }: GraphNode): void {
  const problems = new Problems();
  for (const { to, traversal, kind } of edges) {
    if (!traversal || kind !== "value") continue;
    if (to.kind === "resource") {
      // The content of a dynamic block is checked again, and can fail, once the block has elements.
      const isDeferred = run.configuration.graph.dynamicReferences.has(traversal);
      (isDeferred ? new Problems() : problems).attempt(() => namedAttribute(run, to, traversal));
    }
    if (to.kind === "output" && to.output.deprecated !== undefined) {
      run.warn(deprecatedIn(to.tree, warning("deprecated-value-used", to.output.deprecated, traversal.range)));
    }
  }
  problems.throwIfFailed();
}

export function warnOfDeprecatedInput({ variable, tree }: NodeOf<"variable">, warn: Warn): void {
  const input = tree.caller?.call.inputs.get(variable.name);
  if (input && input.expression.kind !== "null" && variable.deprecated !== undefined) {
    warn(deprecatedIn(tree, warning("deprecated-variable-got-a-value", variable.deprecated, input.expression.range)));
  }
}

/** A constant variable of a called module may not get its value from a resource. */
export function checkConstant(node: NodeOf<"variable">): void {
  if (!node.variable.constant) return;
  // The edges of a variable that stay inside its module come from its validations, not from its value.
  const sources = ({ kind, edges, tree }: GraphNode): GraphNode[] =>
    edges
      .filter(
        (edge) =>
          edge.traversal && edge.kind === "value" && (kind !== "variable" || edge.sharedDepth < tree.path.length),
      )
      .map(({ to }) => to);
  const resource = [...breadthFirstSearch([node], sources).keys()].find(({ kind }) => kind === "resource");
  if (!resource) return;
  const given = node.tree.caller?.call.inputs.get(node.variable.name);
  const detail = `${node.id} sets const = true, so its value cannot come from ${resource.id}.`;
  throw failure("const-variables-must-be-known", detail, given?.expression.range);
}

/**
 * Throws if no value of the type has a part at the path, and gives the type that each step looks into, as far as it is
 * known. `what` names the value.
 */
export function checkPath(what: string, whole: Type, path: Path, at: Diagnostic["at"]): Type[] {
  const owners: Type[] = [];
  let type = whole;
  for (const [depth, step] of path.entries()) {
    const owner = what + formatPath(path.slice(0, depth));
    const key = String(stepKey(step));
    if (type.kind === "dynamic" || type.kind === "tuple") break;
    owners.push(type);
    if (type.kind === "object") {
      const part = type.attributes.get(key);
      const detail = `${owner} has no attribute named "${key}".${part ? "" : didYouMean(key, type.attributes.keys())}`;
      if (!part) throw failure("unsupported-attribute", detail, at);
      type = part;
    } else if (
      type.kind === "map" ||
      (type.kind === "list" && "key" in step && (/^\d+$/.test(key) || !isPrimitive(type.element)))
    )
      type = type.element;
    else {
      const advice = type.kind === "list" ? " Name an element first, as in [0]." : "";
      const detail = `${owner} is ${aType(type)}, so it has no ${formatPath([step])}.${advice}`;
      throw failure("attribute" in step ? "unsupported-attribute" : "invalid-index", detail, at);
    }
  }
  return owners;
}

export function checkIgnoredPaths({ id, resource }: NodeOf<"resource">, schema: BlockSchema, warn: Warn): void {
  const { ignoreChanges } = resource.lifecycle;
  const problems = new Problems();
  for (const { path, at } of ignoreChanges === "all" ? [] : ignoreChanges) {
    const name = String(path[0] && stepKey(path[0]));
    const attribute = schema.attributes.get(name);
    const owners = problems.attempt(() => checkPath(id, schema.type, path, at));
    const dotted = path.find((step, depth) => "attribute" in step && owners?.[depth]?.kind === "map");
    if (dotted) {
      const detail = `As in Terraform, the key of a map is ignored only if it is in brackets. Write ["${stepKey(dotted)}"].`;
      warn(warning("ineffective-ignore-changes-element", detail, at));
    }
    if (attribute && !attribute.optional && !attribute.required) {
      const detail = `Only the provider sets "${name}", so there is no configured value to ignore. Remove it from the list.`;
      warn(warning("redundant-ignore-changes-element", detail, resource.at));
    }
  }
  problems.throwIfFailed();
}

export function checkImport({ graph }: Configuration, { block, tree, import: declared }: NodeOf<"import">): void {
  const target = graph.resources.get(block.id);
  if (!target) {
    const advice = 'Add one, correct "to", or have it written with "plumb plan -generate-config-out=FILE".';
    const detail = `No resource block declares ${block.id}. ${advice}${didYouMean(block.id, graph.resources.keys())}`;
    throw failure("configuration-for-import-target-does-not-exist", detail, declared.to.at);
  }
  const { provider } = declared;
  if (provider && providerBlockId(resolveProvider(tree, provider)) !== providerBlockId(target.provider.ref)) {
    const detail = `${block.id} uses another provider configuration. Remove this argument, or name the same one.`;
    throw failure("invalid-import-provider-argument", detail, provider.at);
  }
}
