import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { error, Failure, failure } from "../../diagnostics/diagnostic.ts";
import type { ProviderSchemas } from "../schema.ts";
import type { Connection } from "./connection.ts";
import { lazySchemas } from "./decode-schema.ts";
import { schemaKey } from "./memory.ts";
import { GET_IDENTITY_SCHEMAS, GET_SCHEMA, SEVERITY_WARNING } from "./messages.ts";
import type { PluginOptions } from "./options.ts";
import { bytes, type Decoded, decode, encode, ProtobufError } from "./protobuf.ts";

/** Both schema replies as they came, which is also the form that is cached. */
const REPLIES = { schemas: bytes(1), identities: bytes(2) };

/** Only a provider that says so works without having been asked for its schemas. */
type Loaded = { readonly schemas: ProviderSchemas; readonly reusable: boolean };

function indexReplies({ name, protocol }: Connection, replies: Decoded<typeof REPLIES>): Loaded {
  const summary = "Failed to load plugin schemas";
  try {
    const main = decode(GET_SCHEMA.response, replies.schemas);
    const identities = decode(GET_IDENTITY_SCHEMAS.response, replies.identities);
    const errors = [...main.diagnostics, ...identities.diagnostics]
      .filter(({ severity }) => severity !== SEVERITY_WARNING)
      .map((problem) => error(summary, `The provider ${name} said: ${problem.summary}. ${problem.detail}`));
    if (errors.length > 0) throw new Failure(errors);
    return { schemas: lazySchemas(protocol, main, identities.schemas), reusable: main.capabilities.schemaOptional };
  } catch (caught) {
    throw caught instanceof ProtobufError ? failure(summary, `The reply of ${name} cannot be read.`) : caught;
  }
}

async function load(connection: Connection, { memory, env }: PluginOptions): Promise<Loaded> {
  const cached = await memory?.cache.read(schemaKey(memory.checksum, env));
  if (cached) return indexReplies(connection, decode(REPLIES, cached));
  const schemas = await connection.send(GET_SCHEMA, {});
  if (!schemas) throw failure("Failed to load plugin schemas", `The plugin ${connection.name} is not a provider.`);
  const replies = { schemas, identities: await connection.send(GET_IDENTITY_SCHEMAS, {}) };
  const loaded = indexReplies(connection, replies);
  if (loaded.reusable) await memory?.cache.write(schemaKey(memory.checksum, env), encode(REPLIES, replies));
  return loaded;
}

/** By environment too, since the older SDK makes a required argument optional when a variable supplies it. */
const shared = new WeakMap<PluginOptions["env"], Map<string, Promise<Loaded | undefined>>>();

export async function loadSchemas(connection: Connection, options: PluginOptions): Promise<ProviderSchemas> {
  const file = await stat(resolve(options.directory, options.executable)).catch(() => undefined);
  const key = [options.executable, file?.ino, file?.size, file?.ctimeMs].join();
  const byBinary = shared.get(options.env) ?? new Map<string, Promise<Loaded | undefined>>();
  shared.set(options.env, byBinary);

  const earlier = byBinary.has(key) ? await byBinary.get(key) : undefined;
  if (earlier?.reusable) return earlier.schemas;
  const loading = load(connection, options);
  byBinary.set(
    key,
    loading.catch(() => undefined),
  );
  return (await loading).schemas;
}
