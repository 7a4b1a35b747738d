import { failure, present } from "../../base/diagnostic.ts";
import { LANGUAGE_VERSION } from "../../base/release.ts";
import type { Mode } from "../../language/addresses/address.ts";
import { formatSource } from "../../language/addresses/provider.ts";
import { CodecError } from "../../language/values/codec.ts";
import { JsonError } from "../../language/values/json.ts";
import { partAt } from "../../language/values/path.ts";
import { boolType, numberType } from "../../language/values/type.ts";
import { nullValue, type Revealed, reveal } from "../../language/values/value.ts";
import { configIn, configSchemaIn } from "../list-schema.ts";
import type { Provider, ProviderProblem, ProviderReply } from "../provider.ts";
import type { ProviderSchemas, ResourceSchema } from "../schema.ts";
import type { PluginConnection } from "./connection.ts";
import { listObjects } from "./list.ts";
import { loadSchemas, recheckSchemas } from "./load-schemas.ts";
import * as wire from "./messages.ts";
import type { PluginOptions } from "./options.ts";
import { type Decoded, decode, ProtobufError, type Table } from "./protobuf.ts";
import {
  fromWire,
  identityFromWire,
  identityToWire,
  leaseFromWire,
  objectFromWire,
  objectToWire,
  pathFromWire,
  problemFromWire,
  rawStateToWire,
  toWire,
} from "./translate.ts";

const NULL = reveal(nullValue());

type Common = { readonly diagnostics?: readonly Decoded<typeof wire.DIAGNOSTIC>[]; readonly deferred?: object };

const refusal = (summary: string, detail: string): ProviderProblem => ({
  severity: "error",
  summary,
  detail,
  path: undefined,
});

function asInvalidReply({ name }: PluginConnection, method: string, caught: unknown): unknown {
  if (!(caught instanceof CodecError || caught instanceof ProtobufError || caught instanceof JsonError)) return caught;
  return failure(
    "provider-returned-an-invalid-reply",
    `The provider ${name} answered ${method} with data that does not fit its own schema: ${caught.message}. This is a fault in the provider.`,
  );
}

/** Makes one call, and gives what `interpret` makes of the reply together with the provider's problems. */
async function exchange<Request extends Table, Response extends Table, Result>(
  connection: PluginConnection,
  method: wire.RpcMethod<Request, Response>,
  request: Partial<Decoded<Request>>,
  interpret: (reply: Decoded<Response>) => Result,
): Promise<ProviderReply<Result>> {
  const encoded = await connection.send(method, request);
  const subject = `The provider ${connection.name}`;
  try {
    const reply = decode(method.response, encoded);
    const { diagnostics = [], deferred }: Common = reply;
    const problems = diagnostics.map(problemFromWire);
    if (!encoded) problems.push(refusal("Unsupported provider call", `${subject} does not implement ${method.name}.`));
    if (deferred) {
      const detail = `${subject} put off ${method.name}. Plan with -allow-deferral, or first apply what it waits for.`;
      problems.push(refusal("Provider deferred a change", detail));
    }
    return { ...interpret(reply), problems };
  } catch (caught) {
    throw asInvalidReply(connection, method.name, caught);
  }
}

async function invoke(
  connection: PluginConnection,
  request: Decoded<typeof wire.INVOKE_ACTION.request>,
  onProgress: (message: string) => void,
): Promise<ProviderReply> {
  const subject = `The provider ${connection.name}`;
  let problems: ProviderProblem[] | undefined;
  const isImplemented = await connection.stream(wire.INVOKE_ACTION, request, (message) => {
    try {
      const { progress, completed } = decode(wire.INVOKE_ACTION.response, message);
      if (progress) onProgress(progress.message);
      if (completed) problems = [...(problems ?? []), ...completed.diagnostics.map(problemFromWire)];
    } catch (caught) {
      // If the message that cannot be read was the result, its lack is reported below.
      if (!(caught instanceof ProtobufError)) throw caught;
    }
  });
  if (!isImplemented) problems = [refusal("Unsupported provider call", `${subject} does not implement InvokeAction.`)];
  if (problems) return { problems };
  throw failure("plugin-did-not-respond", `${subject} ended InvokeAction without saying how the action went.`);
}

const nothing = (): object => ({});

export function pluginClient(connection: PluginConnection, options: PluginOptions): Provider {
  const capabilities = { deferralAllowed: false, writeOnlyAllowed: true };
  let loading: Promise<ProviderSchemas> | undefined;
  const schemas = (): Promise<ProviderSchemas> => {
    loading ??= loadSchemas(connection, options);
    return loading;
  };

  async function schemaOf(mode: Mode, type: string): Promise<ResourceSchema> {
    const schema = (await schemas()).resource(mode, type);
    if (schema) return schema;
    throw failure("invalid-resource-type", `The provider ${connection.name} has no ${mode} resource type "${type}".`);
  }

  async function actionRequest(type: string, config: Revealed) {
    const { block } = await schemaOf("action", type);
    // An invocation belongs to the change that triggers it, so it cannot wait for a later round alone.
    return { type, config: toWire(config, block.type), capabilities: { ...capabilities, deferralAllowed: false } };
  }

  async function validateList(type: string, block: Revealed): Promise<ProviderReply> {
    const schema = await schemaOf("list", type);
    const request = {
      type,
      config: toWire(configIn(schema, block), configSchemaIn(schema).type),
      includesObjects: toWire(reveal(partAt(block, "include_resource") ?? NULL), boolType),
      limit: toWire(reveal(partAt(block, "limit") ?? NULL), numberType),
    };
    return exchange(connection, wire.VALIDATE_LIST, request, nothing);
  }

  async function metaOf(meta: Revealed | undefined): Promise<ReturnType<typeof toWire> | undefined> {
    const schema = (await schemas()).meta;
    return schema && toWire(meta ?? NULL, schema.type);
  }

  return {
    schemas,

    recheckSchemas: () => recheckSchemas(connection, options),

    async validateConfiguration(value) {
      const config = toWire(value, (await schemas()).configuration.type);
      return exchange(connection, wire.VALIDATE_PROVIDER, { config }, nothing);
    },

    async configure(value, mayDefer = false) {
      capabilities.deferralAllowed = mayDefer;
      const config = toWire(value, (await schemas()).configuration.type);
      const request = { terraformVersion: LANGUAGE_VERSION, config, capabilities };
      return exchange(connection, wire.CONFIGURE, request, nothing);
    },

    async validate(mode, type, value) {
      if (mode === "list") return validateList(type, value);
      const request = { type, config: toWire(value, (await schemaOf(mode, type)).block.type), capabilities };
      return exchange(connection, wire.VALIDATE[mode], request, nothing);
    },

    async upgrade(type, attributes) {
      const { block } = await schemaOf("managed", type);
      const request = { type, version: attributes.version, state: rawStateToWire(attributes) };
      return exchange(connection, wire.UPGRADE, request, (reply) => ({
        value: fromWire(reply.state, block.type),
      }));
    },

    async upgradeIdentity(type, identity) {
      const schema = await schemaOf("managed", type);
      const request = { type, version: identity.version, identity: rawStateToWire(identity) };
      return exchange(connection, wire.UPGRADE_IDENTITY, request, (reply) => ({
        value: identityFromWire(reply.identity, schema) ?? NULL,
      }));
    },

    async read(type, current, meta) {
      const schema = await schemaOf("managed", type);
      const request = { type, ...objectToWire(current, schema), meta: await metaOf(meta), capabilities };
      return exchange(connection, wire.READ, request, (reply) => ({ object: objectFromWire(reply, schema) }));
    },

    async plan({ type, prior, proposed, config, meta }) {
      const schema = await schemaOf("managed", type);
      const request = {
        type,
        ...objectToWire(prior, schema),
        proposed: toWire(proposed, schema.block.type),
        config: toWire(config, schema.block.type),
        meta: await metaOf(meta),
        capabilities,
      };
      return exchange(connection, wire.PLAN, request, (reply) => ({
        planned: objectFromWire(reply, schema),
        requiresReplace: reply.requiresReplace.map(pathFromWire),
        legacy: reply.legacy,
      }));
    },

    async apply({ type, prior, planned, config, meta }) {
      const schema = await schemaOf("managed", type);
      const request = {
        type,
        ...objectToWire(planned, schema),
        prior: toWire(prior, schema.block.type),
        config: toWire(config, schema.block.type),
        meta: await metaOf(meta),
      };
      return exchange(connection, wire.APPLY, request, (reply) => ({
        object: objectFromWire(reply, schema),
        legacy: reply.legacy,
      }));
    },

    async import(type, by) {
      const [all, schema] = [await schemas(), await schemaOf("managed", type)];
      const key = "id" in by ? by : { identity: identityToWire(by.identity, schema) };
      return exchange(connection, wire.IMPORT, { type, ...key, capabilities }, (reply) => ({
        objects: reply.objects.map((object) => {
          const own = all.resource("managed", object.type);
          if (!own) throw new CodecError(`there is no resource type "${object.type}"`);
          return { type: object.type, ...objectFromWire(object, own) };
        }),
      }));
    },

    async move({ from, type, attributes, identity, private: data }) {
      const schema = await schemaOf("managed", type);
      const request = {
        sourceProvider: formatSource(from.provider),
        sourceType: from.type,
        version: attributes.version,
        state: rawStateToWire(attributes),
        type,
        private: data,
        identity: identity && rawStateToWire(identity),
        identityVersion: identity?.version,
      };
      return exchange(connection, wire.MOVE, request, (reply) => ({ object: objectFromWire(reply, schema) }));
    },

    async readData(type, config, meta) {
      const { block } = await schemaOf("data", type);
      const request = { type, config: toWire(config, block.type), meta: await metaOf(meta), capabilities };
      return exchange(connection, wire.READ_DATA, request, (reply) => ({ value: fromWire(reply.state, block.type) }));
    },

    async list(request) {
      const [list, object] = [await schemaOf("list", request.type), await schemaOf("managed", request.type)];
      const reply = await listObjects(connection, request, { config: configSchemaIn(list), object }).catch((caught) => {
        throw asInvalidReply(connection, wire.LIST.name, caught);
      });
      const detail = `The provider ${connection.name} does not implement ${wire.LIST.name}.`;
      return reply ?? { objects: [], problems: [refusal("Unsupported provider call", detail)] };
    },

    async open(type, config) {
      const { block } = await schemaOf("ephemeral", type);
      return exchange(connection, wire.OPEN, { type, config: toWire(config, block.type), capabilities }, (reply) => ({
        ...leaseFromWire(reply),
        value: fromWire(reply.result, block.type),
      }));
    },

    renew: (type, lease) => exchange(connection, wire.RENEW, { type, private: lease.private }, leaseFromWire),

    release: (type, lease) => exchange(connection, wire.RELEASE, { type, private: lease.private }, nothing),

    planAction: async (type, config) =>
      exchange(connection, wire.PLAN_ACTION, await actionRequest(type, config), nothing),

    invoke: async (type, config, onProgress) => invoke(connection, await actionRequest(type, config), onProgress),

    async call(name, values) {
      const signature = (await schemas()).function(name);
      if (!signature) return { error: `the provider ${connection.name} has no function "${name}"` };
      const { parameters, variadic, returns } = signature;
      const args = values.map((value, at) => toWire(value, present(parameters[at] ?? variadic, "parameter").type));
      const { problems, ...result } = await exchange(connection, wire.CALL_FUNCTION, { name, args }, (reply) =>
        reply.error
          ? { error: reply.error.text, argument: reply.error.argument }
          : { value: fromWire(reply.result, returns) },
      );
      return problems[0] ? { error: problems[0].detail } : result;
    },

    interrupt: async () => connection.interrupt(),

    close: () => connection.close(),
  };
}
