// What `show -module` prints: OpenTofu's summary of one module. It has no expressions, which would need the providers' schemas.

import { providerKey } from "../config/blocks/provider.ts";
import type { Module, ModuleCall, OutputBlock, Resource } from "../config/module.ts";
import { sourceOfProvider } from "../config/providers.ts";
import { typedVariableJson } from "../core/plan/json/configuration.ts";
import { traversalText } from "../core/plan/json/expressions.ts";
import { sortedRecord, unlessEmpty } from "../core/plan/json/values.ts";
import type { SingleModuleJson } from "../formats/metadata.ts";
import { printLine } from "../formats/writable.ts";
import { localName } from "../language/addresses/address.ts";
import { formatSource } from "../language/addresses/provider.ts";
import type { Expression, Traversal } from "../language/syntax/tree.ts";
import { sortedByKey } from "../language/values/text.ts";

const dependsOnJson = (traversals: readonly Traversal[]) => unlessEmpty(traversals.map(traversalText));

const literal = (expression: Expression | undefined): string | undefined =>
  expression?.kind === "string" ? expression.value : undefined;

function providersJson(module: Module) {
  const used = [...module.resources.values(), ...module.actions.values()].map(({ provider }) => provider);
  const blocks = [...module.providers.values()];
  const names = [...module.requiredProviders.keys(), ...[...used, ...blocks].map(({ name }) => name)];
  const all = [...names.map((name) => ({ name, alias: undefined })), ...blocks];
  return sortedRecord(new Map(all.map((one) => [providerKey(one), one])), ({ name, alias }) => ({
    name,
    full_name: formatSource(sourceOfProvider(module, name)),
    alias,
    version_constraint: module.requiredProviders.get(name)?.version?.constraint,
  }));
}

const resourceJson = (resource: Resource) => ({
  address: localName(resource),
  mode: resource.mode,
  type: resource.type,
  name: resource.name,
  provider_config_key: providerKey(resource.provider),
  provisioners: unlessEmpty(resource.provisioners.map(({ type }) => ({ type }))),
  depends_on: dependsOnJson(resource.dependsOn),
});

const callJson = ({ source, version, dependsOn }: ModuleCall) => ({
  source: literal(source),
  version_constraint: literal(version),
  depends_on: dependsOnJson(dependsOn),
});

const outputJson = (output: OutputBlock) => ({
  description: output.description || undefined,
  sensitive: output.sensitive || undefined,
  ephemeral: output.ephemeral || undefined,
  deprecated: output.deprecated,
  depends_on: dependsOnJson(output.dependsOn),
});

export const printModuleJson = (module: Module): string =>
  printLine<SingleModuleJson>({
    provider_config: providersJson(module),
    root_module: {
      outputs: sortedRecord(module.outputs, outputJson),
      resources: unlessEmpty([...sortedByKey(module.resources).values()].map(resourceJson)),
      module_calls: sortedRecord(module.calls, callJson),
      variables: sortedRecord(module.variables, typedVariableJson),
    },
  });
