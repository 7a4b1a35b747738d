import { blockOf, localName } from "../../addresses/address.ts";
import type { ModuleTree, Output, Repetition, Resource, Variable } from "../../config/module.ts";
import { sourceOfProvider } from "../../config/providers.ts";
import type { SchemaLookup } from "../../providers/lifecycle/lookup.ts";
import { readPartOfBody } from "../../syntax/body.ts";
import type { Traversal } from "../../syntax/tree.ts";
import { type WritableJson, writeJson } from "../../values/json.ts";
import { compareText, sortedByKey } from "../../values/text.ts";
import { attributesJson, bodyJson, expressionJson, traversalText } from "./expressions.ts";
import { providerConfigKey, providerConfigsJson } from "./provider-configs.ts";
import { plainJson, unlessEmpty } from "./values.ts";

const PROVISIONER_ARGUMENTS = { attributes: ["command", "environment", "interpreter", "quiet", "working_dir"] };

const eachOf = <T>(all: ReadonlyMap<string, T>, write: (one: T) => WritableJson | undefined) =>
  unlessEmpty(sortedByKey(Array.from(all, ([name, one]) => [name, write(one) ?? null])));

const dependsOnJson = (traversals: readonly Traversal[]) => unlessEmpty(traversals.map(traversalText));

/** Unlike an argument, one with neither references nor a constant value is left out. */
function repetitionJson(repetition: Repetition | undefined) {
  const json = repetition && expressionJson(repetition.expression);
  return repetition && json && writeJson(json) !== "{}" ? { [`${repetition.kind}_expression`]: json } : undefined;
}

function resourceJson(resource: Resource, tree: ModuleTree, schemas: SchemaLookup): WritableJson {
  const { mode, type, name, provider } = resource;
  const schema = schemas.resource(sourceOfProvider(tree.module, provider.name), blockOf(tree.path, mode, type, name));
  const provisioners = resource.provisioners.map(({ type, body }) => ({
    type,
    expressions: unlessEmpty(attributesJson(readPartOfBody(body, PROVISIONER_ARGUMENTS).attributes)),
  }));
  return {
    address: localName(resource),
    mode,
    type,
    name,
    provider_config_key: providerConfigKey(tree, provider),
    provisioners: unlessEmpty(provisioners),
    expressions: unlessEmpty(bodyJson(resource.body, schema.block)),
    schema_version: schema.version,
    ...repetitionJson(resource.repetition),
    depends_on: dependsOnJson(resource.dependsOn),
  };
}

const outputJson = (output: Output): WritableJson => ({
  sensitive: output.sensitive || undefined,
  deprecated: output.deprecated,
  expression: expressionJson(output.value),
  depends_on: dependsOnJson(output.dependsOn),
  description: output.description || undefined,
});

const variableJson = (variable: Variable): WritableJson => ({
  default: variable.default && plainJson(variable.default),
  description: variable.description || undefined,
  sensitive: variable.sensitive || undefined,
  deprecated: variable.deprecated,
});

function callJson(child: ModuleTree, schemas: SchemaLookup): WritableJson | undefined {
  if (!child.caller) return undefined;
  const { call, source } = child.caller;
  return {
    source,
    expressions: unlessEmpty(attributesJson(call.inputs)),
    ...repetitionJson(call.repetition),
    module: moduleJson(child, schemas),
    version_constraint: call.version?.kind === "string" ? call.version.value : undefined,
    depends_on: dependsOnJson(call.dependsOn),
  };
}

const MODE_ORDER = ["managed", "data", "ephemeral"];

function moduleJson(tree: ModuleTree, schemas: SchemaLookup): WritableJson {
  const { outputs, resources, variables } = tree.module;
  const ordered = [...resources.values()]
    .filter(({ mode }) => mode !== "ephemeral")
    .sort((a, b) => MODE_ORDER.indexOf(a.mode) - MODE_ORDER.indexOf(b.mode) || compareText(localName(a), localName(b)));
  return {
    outputs: eachOf(outputs, outputJson),
    resources: unlessEmpty(ordered.map((resource) => resourceJson(resource, tree, schemas))),
    module_calls: eachOf(tree.children, (child) => callJson(child, schemas)),
    variables: eachOf(variables, variableJson),
  };
}

export const configurationJson = (root: ModuleTree, schemas: SchemaLookup): WritableJson => ({
  provider_config: unlessEmpty(providerConfigsJson(root, schemas)),
  root_module: moduleJson(root, schemas),
});
