import type { Mode } from "../../addresses/address.ts";
import type {
  AttributeSchema,
  BlockSchema,
  Documented,
  FunctionSchema,
  IdentitySchema,
  ParameterSchema,
  ProviderSchemas,
  ResourceSchema,
} from "../../providers/schema.ts";
import type { WritableJson } from "../../values/json.ts";
import { typeToJson } from "../../values/json-codec.ts";
import { sortedByKey } from "../../values/text.ts";
import { unlessEmpty } from "./values.ts";

/** The format leaves out whatever is false, zero or empty. */
const given = <T>(value: T): T | undefined => value || undefined;

function eachOf<T>(all: Iterable<readonly [string, T | undefined]>, write: (one: T) => WritableJson) {
  const entries = [...all].flatMap(([name, one]) => (one === undefined ? [] : [[name, write(one)] as const]));
  return unlessEmpty(sortedByKey(entries));
}

const documentation = ({ description, markdown, deprecated, deprecation }: Documented) => ({
  description: given(description),
  description_kind: markdown ? "markdown" : "plain",
  deprecated: given(deprecated),
  deprecation_message: given(deprecation),
});

function attributeJson(attribute: AttributeSchema): WritableJson {
  const { nested } = attribute;
  return {
    type: nested ? undefined : typeToJson(attribute.type),
    nested_type: nested && {
      attributes: eachOf(nested.schema.attributes, attributeJson),
      nesting_mode: nested.nesting,
    },
    ...documentation(attribute),
    required: given(attribute.required),
    optional: given(attribute.optional),
    computed: given(attribute.computed),
    sensitive: given(attribute.sensitive),
    write_only: given(attribute.writeOnly),
  };
}

const blockJson = (block: BlockSchema): WritableJson => ({
  attributes: eachOf(block.attributes, attributeJson),
  block_types: eachOf(block.blocks, ({ nesting, schema, minItems, maxItems }) => ({
    nesting_mode: nesting,
    block: blockJson(schema),
    min_items: given(minItems),
    max_items: given(maxItems),
  })),
  ...documentation(block),
});

const resourceJson = ({ version, block }: ResourceSchema): WritableJson => ({ version, block: blockJson(block) });

const identityJson = ({ version, block }: IdentitySchema): WritableJson => ({
  version,
  attributes: eachOf(block.attributes, ({ type, description, required, optional }) => ({
    type: typeToJson(type),
    description: given(description),
    required_for_import: given(required),
    optional_for_import: given(optional),
  })),
});

const parameterJson = ({ name, description, allowsNull, type }: ParameterSchema): WritableJson => ({
  name,
  description: given(description),
  is_nullable: given(allowsNull),
  type: typeToJson(type),
});

const functionJson = (signature: FunctionSchema): WritableJson => ({
  description: given(signature.description),
  summary: given(signature.summary),
  deprecation_message: given(signature.deprecation),
  return_type: typeToJson(signature.returns),
  parameters: unlessEmpty(signature.parameters.map(parameterJson)),
  variadic_parameter: signature.variadic && parameterJson(signature.variadic),
});

function providerJson(schemas: ProviderSchemas): WritableJson {
  const resources = (mode: Mode) =>
    schemas.resourceTypes(mode).map((type) => [type, schemas.resource(mode, type)] as const);
  const identities = resources("managed").map(([type, schema]) => [type, schema?.identity] as const);
  const functions = schemas.functionNames().map((name) => [name, schemas.function(name)] as const);
  return {
    provider: { version: 0, block: blockJson(schemas.configuration) },
    resource_schemas: eachOf(resources("managed"), resourceJson),
    data_source_schemas: eachOf(resources("data"), resourceJson),
    ephemeral_resource_schemas: eachOf(resources("ephemeral"), resourceJson),
    functions: eachOf(functions, functionJson),
    resource_identity_schemas: eachOf(identities, identityJson),
  };
}

/** As `terraform providers schema -json` gives them. The keys are the providers' full addresses. */
export const schemasJson = (providers: ReadonlyMap<string, ProviderSchemas>): WritableJson => ({
  format_version: "1.0",
  provider_schemas: eachOf(providers, providerJson),
});
