import type {
  AttributeSchemaJson,
  BlockSchemaJson,
  DocumentationJson,
  FunctionJson,
  IdentitySchemaJson,
  ParameterJson,
  ProviderJson,
  ProviderSchemasJson,
  ResourceSchemaJson,
} from "../../../formats/provider-schemas.ts";
import type { Writable } from "../../../formats/writable.ts";
import type { Mode } from "../../../language/addresses/address.ts";
import { typeToJson } from "../../../language/values/json-codec.ts";
import { configSchemaIn } from "../../../providers/list-schema.ts";
import type {
  AttributeSchema,
  BlockSchema,
  Documented,
  FunctionSchema,
  IdentitySchema,
  ParameterSchema,
  ProviderSchemas,
  ResourceSchema,
} from "../../../providers/schema.ts";
import { sortedRecord, unlessEmpty } from "./values.ts";

/** The format leaves out whatever is false, zero or empty. */
const unlessFalsy = <T>(value: T): T | undefined => value || undefined;

const documentation = ({ description, markdown, deprecated, deprecation }: Documented): DocumentationJson => ({
  description: unlessFalsy(description),
  description_kind: markdown ? "markdown" : "plain",
  deprecated: unlessFalsy(deprecated),
  deprecation_message: unlessFalsy(deprecation),
});

function attributeJson(attribute: AttributeSchema): Writable<AttributeSchemaJson> {
  const { nested } = attribute;
  return {
    type: nested ? undefined : typeToJson(attribute.type),
    nested_type: nested && {
      attributes: sortedRecord(nested.schema.attributes, attributeJson),
      nesting_mode: nested.nesting,
    },
    ...documentation(attribute),
    required: unlessFalsy(attribute.required),
    optional: unlessFalsy(attribute.optional),
    computed: unlessFalsy(attribute.computed),
    sensitive: unlessFalsy(attribute.sensitive),
    write_only: unlessFalsy(attribute.writeOnly),
  };
}

const blockJson = (block: BlockSchema): Writable<BlockSchemaJson> => ({
  attributes: sortedRecord(block.attributes, attributeJson),
  block_types: sortedRecord(block.blocks, ({ nesting, schema, minItems, maxItems }) => ({
    nesting_mode: nesting,
    block: blockJson(schema),
    min_items: unlessFalsy(minItems),
    max_items: unlessFalsy(maxItems),
  })),
  ...documentation(block),
});

const resourceJson = ({ version, block }: ResourceSchema): Writable<ResourceSchemaJson> => ({
  version,
  block: blockJson(block),
});

const identityJson = ({ version, block }: IdentitySchema): Writable<IdentitySchemaJson> => ({
  version,
  attributes: sortedRecord(block.attributes, ({ type, description, required, optional }) => ({
    type: typeToJson(type),
    description: unlessFalsy(description),
    required_for_import: unlessFalsy(required),
    optional_for_import: unlessFalsy(optional),
  })),
});

const parameterJson = ({ name, description, allowsNull, type }: ParameterSchema): Writable<ParameterJson> => ({
  name,
  description: unlessFalsy(description),
  is_nullable: unlessFalsy(allowsNull),
  type: typeToJson(type),
});

const functionJson = (signature: FunctionSchema): Writable<FunctionJson> => ({
  description: unlessFalsy(signature.description),
  summary: unlessFalsy(signature.summary),
  deprecation_message: unlessFalsy(signature.deprecation),
  return_type: typeToJson(signature.returns),
  parameters: unlessEmpty(signature.parameters.map(parameterJson)),
  variadic_parameter: signature.variadic && parameterJson(signature.variadic),
});

function providerJson(schemas: ProviderSchemas): Writable<ProviderJson> {
  const resources = (mode: Mode) =>
    schemas.resourceTypes(mode).map((type) => [type, schemas.resource(mode, type)] as const);
  const identities = resources("managed").map(([type, schema]) => [type, schema?.identity] as const);
  const functions = schemas.functionNames().map((name) => [name, schemas.function(name)] as const);
  return {
    provider: { version: 0, block: blockJson(schemas.configuration) },
    resource_schemas: sortedRecord(resources("managed"), resourceJson),
    data_source_schemas: sortedRecord(resources("data"), resourceJson),
    ephemeral_resource_schemas: sortedRecord(resources("ephemeral"), resourceJson),
    list_resource_schemas: sortedRecord(resources("list"), (list) =>
      resourceJson({ ...list, block: configSchemaIn(list) }),
    ),
    functions: sortedRecord(functions, functionJson),
    resource_identity_schemas: sortedRecord(identities, identityJson),
    action_schemas: sortedRecord(resources("action"), ({ block }) => ({ block: blockJson(block) })),
  };
}

/** As `terraform providers schema -json` gives them. The keys are the providers' full addresses. */
export const schemasJson = (providers: ReadonlyMap<string, ProviderSchemas>): Writable<ProviderSchemasJson> => ({
  format_version: "1.0",
  provider_schemas: sortedRecord(providers, providerJson),
});
