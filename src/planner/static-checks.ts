import { providerBlockId } from "../addresses/provider.ts";
import type { Configuration } from "../config/configuration.ts";
import type { Node, NodeOf } from "../config/node.ts";
import { resolveProvider } from "../config/providers.ts";
import { referenceOf } from "../config/references.ts";
import { type Diagnostic, error, failure, Problems, warning } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { BlockSchema } from "../providers/schema.ts";
import type { Run } from "../scope/run.ts";
import type { Traversal } from "../syntax/tree.ts";
import { stepKey } from "../values/path.ts";

type Warn = (warning: Diagnostic) => void;

const namesIn = ({ attributes, blocks }: BlockSchema): string[] => [...attributes.keys(), ...blocks.keys()];

const unsupportedAttribute = (what: string, name: string, schema: BlockSchema, at: Diagnostic["at"]): Diagnostic =>
  error("Unsupported attribute", `${what} has no attribute named "${name}".${didYouMean(name, namesIn(schema))}`, at);

function checkAttribute(
  { providers, warn }: Run,
  to: NodeOf<"resource">,
  traversal: Traversal,
  problems: Problems,
): void {
  const kind = to.resource.repetition?.kind;
  const step = traversal.steps[referenceOf(traversal).steps + (kind === "count" || kind === "for_each" ? 1 : 0)];
  const schema = providers.provider(to.provider.ref.source).resource(to.block.mode, to.block.type)?.block;
  if (step?.kind !== "attribute" || !schema) return;
  const attribute = schema.attributes.get(step.name);
  if (!attribute && !schema.blocks.has(step.name))
    problems.add(unsupportedAttribute(to.id, step.name, schema, step.range));
  if (attribute?.deprecated) {
    const detail = `The provider has deprecated "${step.name}". See its documentation for what to use instead.`;
    warn(warning("Deprecated value used", detail, traversal.range));
  }
}

/** Checks the attributes that a node names, also in branches that are never taken. */
export function checkReferences(run: Run, { edges }: Node): void {
  const problems = new Problems();
  for (const { to, traversal, kind } of edges) {
    if (!traversal || kind !== "value") continue;
    if (to.kind === "resource") checkAttribute(run, to, traversal, problems);
    if (to.kind === "output" && to.output.deprecated !== undefined) {
      run.warn(warning("Deprecated value used", to.output.deprecated, traversal.range));
    }
  }
  problems.throwIfFailed();
}

export function warnOfDeprecatedInput({ variable, tree }: NodeOf<"variable">, warn: Warn): void {
  const input = tree.caller?.call.inputs.get(variable.name);
  if (input && input.expression.kind !== "null" && variable.deprecated !== undefined) {
    warn(warning("Deprecated variable got a value", variable.deprecated, input.expression.range));
  }
}

export function checkIgnoredPaths({ id, resource }: NodeOf<"resource">, schema: BlockSchema, warn: Warn): void {
  const { ignoreChanges } = resource.lifecycle;
  const problems = new Problems();
  for (const { path, at } of ignoreChanges === "all" ? [] : ignoreChanges) {
    const name = String(path[0] && stepKey(path[0]));
    const attribute = schema.attributes.get(name);
    if (!attribute && !schema.blocks.has(name)) problems.add(unsupportedAttribute(id, name, schema, at));
    if (attribute && !attribute.optional && !attribute.required) {
      const detail = `Only the provider sets "${name}", so there is no configured value to ignore. Remove it from the list.`;
      warn(warning("Redundant ignore_changes element", detail, resource.at));
    }
  }
  problems.throwIfFailed();
}

export function checkImport({ graph }: Configuration, { block, tree, import: declared }: NodeOf<"import">): void {
  const target = graph.resources.get(block.id);
  if (!target) {
    const advice = 'Add one, correct "to", or have it written with "plumb plan -generate-config-out=FILE".';
    const detail = `No resource block declares ${block.id}. ${advice}${didYouMean(block.id, graph.resources.keys())}`;
    throw failure("Configuration for import target does not exist", detail, declared.to.at);
  }
  const { provider } = declared;
  if (provider && providerBlockId(resolveProvider(tree, provider)) !== providerBlockId(target.provider.ref)) {
    const detail = `${block.id} uses another provider configuration. Remove this argument, or name the same one.`;
    throw failure("Invalid import provider argument", detail, provider.at);
  }
}
