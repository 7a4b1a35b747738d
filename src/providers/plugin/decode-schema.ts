import { failure } from "../../base/diagnostic.ts";
import { getOrCreate } from "../../base/maps.ts";
import type { Mode } from "../../language/addresses/address.ts";
import { CodecError } from "../../language/values/codec.ts";
import { JsonError, parseJson } from "../../language/values/json.ts";
import { typeFromJson } from "../../language/values/json-codec.ts";
import { compareText } from "../../language/values/text.ts";
import type { Type } from "../../language/values/type.ts";
import { attributeSchema, blockSchema, nestedBlock } from "../define-schema.ts";
import { listSchemaAround } from "../list-schema.ts";
import type {
  AttributeSchema,
  BlockSchema,
  FunctionSchema,
  IdentitySchema,
  Nesting,
  ParameterSchema,
  ProviderSchemas,
  ResourceSchema,
} from "../schema.ts";
import type { GET_SCHEMA, Protocol } from "./messages.ts";
import {
  bytes,
  type Decoded,
  decode,
  flag,
  integer,
  nested,
  optional,
  ProtobufError,
  repeated,
  text,
} from "./protobuf.ts";

const SCHEMA = { version: integer(1), block: bytes(2) };
const ACTION = { schema: bytes(1) };
const BLOCK = {
  attributes: repeated(bytes(2)),
  blocks: repeated(
    nested(3, { name: text(1), block: bytes(2), nesting: integer(3), minItems: integer(4), maxItems: integer(5) }),
  ),
  description: text(4),
  markdown: flag(5),
  deprecated: flag(6),
  deprecation: text(7),
};
const ATTRIBUTE = {
  name: text(1),
  type: text(2),
  description: text(3),
  required: flag(4),
  optional: flag(5),
  computed: flag(6),
  sensitive: flag(7),
  markdown: flag(8),
  deprecated: flag(9),
};
const ATTRIBUTE_5 = { ...ATTRIBUTE, writeOnly: flag(10), deprecation: text(11) };
const ATTRIBUTE_6 = {
  ...ATTRIBUTE,
  object: optional(nested(10, { attributes: repeated(bytes(1)), nesting: integer(3) })),
  writeOnly: flag(11),
  deprecation: text(12),
};
const IDENTITY = {
  version: integer(1),
  attributes: repeated(
    nested(2, { name: text(1), type: text(2), required: flag(3), optional: flag(4), description: text(5) }),
  ),
};
const PARAMETER = { name: text(1), type: text(2), allowsNull: flag(3), allowsUnknown: flag(4), description: text(5) };
const FUNCTION = {
  parameters: repeated(nested(1, PARAMETER)),
  variadic: optional(nested(2, PARAMETER)),
  returns: nested(3, { type: text(1) }),
  summary: text(4),
  description: text(5),
  deprecation: text(7),
};
const NESTINGS: readonly Nesting[] = ["single", "list", "set", "map", "group"];

const types = new Map<string, Type>();

/** Nearly all attributes have one of a few types. */
const typeOf = (json: string): Type => getOrCreate(types, json, () => typeFromJson(parseJson(json)));

function nestingOf(number: number): Nesting {
  const nesting = NESTINGS[number - 1];
  if (!nesting) throw new ProtobufError(`nesting mode ${number} is not one that plumb knows`);
  return nesting;
}

function decodeAttributes(
  protocol: Protocol,
  messages: readonly (Uint8Array | undefined)[],
): ReadonlyMap<string, AttributeSchema> {
  return new Map(
    messages.map((message) => {
      const { name, type, object, ...rest } =
        protocol === 5 ? { ...decode(ATTRIBUTE_5, message), object: undefined } : decode(ATTRIBUTE_6, message);
      if (!object) return [name, attributeSchema({ ...rest, type: typeOf(type) })];
      const schema = blockSchema({ attributes: decodeAttributes(protocol, object.attributes) });
      return [name, attributeSchema({ ...rest, nested: { nesting: nestingOf(object.nesting), schema } })];
    }),
  );
}

function decodeBlock(protocol: Protocol, message: Uint8Array | undefined): BlockSchema {
  const { attributes, blocks, ...documented } = decode(BLOCK, message);
  return blockSchema({
    ...documented,
    attributes: decodeAttributes(protocol, attributes),
    blocks: new Map(
      blocks.map(({ name, block, nesting, ...limits }) => [
        name,
        nestedBlock({ ...limits, nesting: nestingOf(nesting), schema: decodeBlock(protocol, block) }),
      ]),
    ),
  });
}

function decodeIdentity(message: Uint8Array): IdentitySchema {
  const { version, attributes } = decode(IDENTITY, message);
  const named = attributes.map(
    ({ name, type, ...rest }) => [name, attributeSchema({ ...rest, type: typeOf(type) })] as const,
  );
  return { version, block: blockSchema({ attributes: new Map(named) }) };
}

function decodeFunction(message: Uint8Array): FunctionSchema {
  const { parameters, variadic, returns, ...documented } = decode(FUNCTION, message);
  const parameter = (wire: Decoded<typeof PARAMETER>): ParameterSchema => ({ ...wire, type: typeOf(wire.type) });
  return {
    ...documented,
    parameters: parameters.map(parameter),
    variadic: variadic && parameter(variadic),
    returns: typeOf(returns.type),
  };
}

function checked<T>(name: string, decodeIt: () => T): T {
  try {
    return decodeIt();
  } catch (caught) {
    if (!(caught instanceof ProtobufError || caught instanceof CodecError || caught instanceof JsonError)) throw caught;
    throw failure("provider-returned-an-invalid-schema", `The schema of ${name} cannot be read: ${caught.message}.`);
  }
}

function onFirstUse<T>(
  messages: ReadonlyMap<string, Uint8Array>,
  decodeOne: (message: Uint8Array, name: string) => T,
): (name: string) => T | undefined {
  const decoded = new Map<string, T>();
  return (name) => {
    const message = decoded.has(name) ? undefined : messages.get(name);
    if (message)
      decoded.set(
        name,
        checked(name, () => decodeOne(message, name)),
      );
    return decoded.get(name);
  };
}

export function lazySchemas(
  protocol: Protocol,
  reply: Decoded<typeof GET_SCHEMA.response>,
  identities: ReadonlyMap<string, Uint8Array>,
): ProviderSchemas {
  const resource = (message: Uint8Array | undefined, identity?: Uint8Array): ResourceSchema => {
    const { version, block } = decode(SCHEMA, message);
    return { version, block: decodeBlock(protocol, block), identity: identity && decodeIdentity(identity) };
  };
  const resources: Record<Mode, (type: string) => ResourceSchema | undefined> = {
    managed: onFirstUse(reply.managed, (message, type) => resource(message, identities.get(type))),
    data: onFirstUse(reply.data, (message) => resource(message)),
    ephemeral: onFirstUse(reply.ephemeral, (message) => resource(message)),
    list: onFirstUse(reply.list, (message) => listSchemaAround(resource(message))),
    action: onFirstUse(reply.action, (message) => resource(decode(ACTION, message).schema)),
  };
  return {
    configuration: checked("the provider", () => resource(reply.provider).block),
    meta: reply.meta && checked("provider_meta", () => resource(reply.meta).block),
    plansDestroy: reply.capabilities.plansDestroy,
    movesState: reply.capabilities.movesState,
    resource: (mode, type) => resources[mode](type),
    resourceTypes: (mode) => [...reply[mode].keys()].sort(compareText),
    function: onFirstUse(reply.functions, decodeFunction),
    functionNames: () => [...reply.functions.keys()].sort(compareText),
  };
}
