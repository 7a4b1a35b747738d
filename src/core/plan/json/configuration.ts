import { present } from "../../../base/diagnostic.ts";
import type { ActionBlock, ModuleTree, OutputBlock, Repetition, Resource, Variable } from "../../../config/module.ts";
import { sourceOfProvider } from "../../../config/providers.ts";
import type {
  ActionConfigJson,
  ConfigurationJson,
  ModuleCallJson,
  ModuleConfigJson,
  OutputConfigJson,
  RepetitionJson,
  ResourceConfigJson,
  VariableConfigJson,
} from "../../../formats/plan-configuration.ts";
import type { Writable } from "../../../formats/writable.ts";
import { blockOf, localName } from "../../../language/addresses/address.ts";
import { readPartOfBody } from "../../../language/syntax/body.ts";
import type { Traversal } from "../../../language/syntax/tree.ts";
import { writeJson } from "../../../language/values/json.ts";
import { typeToJson } from "../../../language/values/json-codec.ts";
import { compareText, sortedByKey } from "../../../language/values/text.ts";
import { withoutOptional } from "../../../language/values/type.ts";
import type { SchemaLookup } from "../../../providers/lifecycle/lookup.ts";
import { attributesJson, bodyJson, expressionJson, traversalText } from "./expressions.ts";
import { ownKey, providerConfigKey, providerConfigsJson } from "./provider-configs.ts";
import { plainJson, sortedRecord, storedMode, unlessEmpty } from "./values.ts";

const PROVISIONER_ARGUMENTS = {
  attributes: [
    "command",
    "environment",
    "interpreter",
    "quiet",
    "working_dir",
    "inline",
    "script",
    "scripts",
    "source",
    "content",
    "destination",
  ],
};

const dependsOnJson = (traversals: readonly Traversal[]) => unlessEmpty(traversals.map(traversalText));

/**
 * `count`, `for_each` or `enabled`. Unlike an argument, it is left out if it has no reference and no constant value.
 */
function repetitionJson(repetition: Repetition | undefined): Writable<RepetitionJson> | undefined {
  const json = repetition && expressionJson(repetition.expression);
  return repetition && json && writeJson(json) !== "{}" ? { [`${repetition.kind}_expression`]: json } : undefined;
}

function resourceJson(resource: Resource, tree: ModuleTree, schemas: SchemaLookup): Writable<ResourceConfigJson> {
  const { mode, type, name, provider } = resource;
  const schema = schemas.resource(sourceOfProvider(tree.module, provider.name), blockOf(tree.path, mode, type, name));
  const provisioners = resource.provisioners.map(({ type, body }) => ({
    type,
    expressions: unlessEmpty(attributesJson(readPartOfBody(body, PROVISIONER_ARGUMENTS).attributes)),
  }));
  return {
    address: localName(resource),
    mode: storedMode(mode),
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

const actionJson = (
  { type, name, provider, repetition }: ActionBlock,
  tree: ModuleTree,
): Writable<ActionConfigJson> => ({
  address: localName({ mode: "action", type, name }),
  type,
  name,
  // Unlike a resource's, Terraform does not follow this to the caller that configures the provider.
  provider_config_key: ownKey(tree, provider),
  ...repetitionJson(repetition),
});

const outputJson = (output: OutputBlock): Writable<OutputConfigJson> => ({
  sensitive: output.sensitive || undefined,
  deprecated: output.deprecated,
  expression: expressionJson(output.value),
  depends_on: dependsOnJson(output.dependsOn),
  description: output.description || undefined,
});

const variableJson = (variable: Variable): Writable<VariableConfigJson> => ({
  default: variable.default && plainJson(variable.default),
  description: variable.description || undefined,
  sensitive: variable.sensitive || undefined,
  deprecated: variable.deprecated,
});

/** OpenTofu also says what a variable takes. A plan leaves that out, as Terraform's does. */
export function typedVariableJson(variable: Variable): Writable<VariableConfigJson> {
  const { type } = variable.constraint;
  return {
    type: type.kind === "dynamic" ? undefined : typeToJson(withoutOptional(type)),
    required: variable.default ? undefined : true,
    ephemeral: variable.ephemeral || undefined,
    ...variableJson(variable),
  };
}

type VariableWriter = typeof variableJson;

function callJson(child: ModuleTree, schemas: SchemaLookup, writeVariable: VariableWriter): Writable<ModuleCallJson> {
  const { call, source } = present(child.caller, "the call of a child module");
  return {
    source,
    expressions: unlessEmpty(attributesJson(call.inputs)),
    ...repetitionJson(call.repetition),
    module: moduleJson(child, schemas, writeVariable),
    version_constraint: call.version?.kind === "string" ? call.version.value : undefined,
    depends_on: dependsOnJson(call.dependsOn),
  };
}

const MODE_ORDER = ["managed", "data", "ephemeral"];

function moduleJson(
  tree: ModuleTree,
  schemas: SchemaLookup,
  writeVariable: VariableWriter,
): Writable<ModuleConfigJson> {
  const { outputs, resources, variables, actions } = tree.module;
  const ordered = [...resources.values()]
    .filter(({ mode }) => mode !== "ephemeral")
    .sort((a, b) => MODE_ORDER.indexOf(a.mode) - MODE_ORDER.indexOf(b.mode) || compareText(localName(a), localName(b)));
  return {
    outputs: sortedRecord(outputs, outputJson),
    resources: unlessEmpty(ordered.map((resource) => resourceJson(resource, tree, schemas))),
    module_calls: sortedRecord(tree.children, (child) => callJson(child, schemas, writeVariable)),
    variables: sortedRecord(variables, writeVariable),
    actions: unlessEmpty(Array.from(sortedByKey(actions).values(), (action) => actionJson(action, tree))),
  };
}

export const configurationJson = (
  root: ModuleTree,
  schemas: SchemaLookup,
  writeVariable: VariableWriter = variableJson,
): Writable<ConfigurationJson> => ({
  provider_config: unlessEmpty(providerConfigsJson(root, schemas)),
  root_module: moduleJson(root, schemas, writeVariable),
});
