import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { error, Failure, failure } from "../../base/diagnostic.ts";
import type { ProviderSchemas } from "../schema.ts";
import type { PluginConnection } from "./connection.ts";
import { lazySchemas } from "./decode-schema.ts";
import { GET_IDENTITY_SCHEMAS, GET_SCHEMA, SEVERITY_WARNING } from "./messages.ts";
import type { PluginOptions } from "./options.ts";
import { bytes, type Decoded, decode, encode, ProtobufError } from "./protobuf.ts";

const REPLIES = { schemas: bytes(1), identities: bytes(2) };
const QUESTION = "schemas";

type Replies = Decoded<typeof REPLIES>;

type LoadedSchemas = {
  readonly schemas: ProviderSchemas;
  readonly replies: Replies;
  /** Set if the provider declares that a new process works without a call for its schemas. */
  readonly reusable: boolean;
};

function indexReplies({ name, protocol }: PluginConnection, replies: Replies): LoadedSchemas {
  const kind = "failed-to-load-plugin-schemas";
  try {
    const main = decode(GET_SCHEMA.response, replies.schemas);
    const identities = decode(GET_IDENTITY_SCHEMAS.response, replies.identities);
    const errors = [...main.diagnostics, ...identities.diagnostics]
      .filter(({ severity }) => severity !== SEVERITY_WARNING)
      .map((problem) => error(kind, `The provider ${name} said: ${problem.summary}. ${problem.detail}`));
    if (errors.length > 0) throw new Failure(errors);
    return {
      schemas: lazySchemas(protocol, main, identities.schemas),
      replies,
      reusable: main.capabilities.schemaOptional,
    };
  } catch (caught) {
    throw caught instanceof ProtobufError ? failure(kind, `The reply of ${name} cannot be read.`) : caught;
  }
}

async function askProvider(connection: PluginConnection): Promise<LoadedSchemas> {
  const schemas = await connection.send(GET_SCHEMA, {});
  if (!schemas) throw failure("failed-to-load-plugin-schemas", `The plugin ${connection.name} is not a provider.`);
  return indexReplies(connection, { schemas, identities: await connection.send(GET_IDENTITY_SCHEMAS, {}) });
}

async function askAndKeep(connection: PluginConnection, { memory }: PluginOptions): Promise<LoadedSchemas> {
  const asked = askProvider(connection);
  const entryOf = ({ replies, reusable }: LoadedSchemas) => (reusable ? encode(REPLIES, replies) : undefined);
  await memory?.keep(QUESTION, asked.then(entryOf));
  return asked;
}

async function recallOrAsk(connection: PluginConnection, options: PluginOptions): Promise<LoadedSchemas> {
  const entry = await options.memory?.recall(QUESTION);
  if (!entry) return askAndKeep(connection, options);
  const loaded = indexReplies(connection, decode(REPLIES, entry));
  return { ...loaded, schemas: { ...loaded.schemas, areRecalled: true } };
}

/**
 * The processes of one binary share its schemas for the length of a command, as they do in Terraform. Each command
 * has an environment object of its own.
 */
const shared = new WeakMap<PluginOptions["env"], Map<string, Promise<LoadedSchemas | undefined>>>();

async function sharedEntry({ directory, executable, env }: PluginOptions) {
  const file = await stat(resolve(directory, executable)).catch(() => undefined);
  const key = [directory, executable, file?.ino, file?.size, file?.ctimeMs].join();
  const byBinary = shared.get(env) ?? new Map<string, Promise<LoadedSchemas | undefined>>();
  shared.set(env, byBinary);
  return {
    earlier: () => byBinary.get(key),
    replace(loading: Promise<LoadedSchemas>): Promise<LoadedSchemas> {
      const orNothing = loading.catch(() => undefined);
      byBinary.set(key, orNothing);
      return loading;
    },
  };
}

export async function loadSchemas(connection: PluginConnection, options: PluginOptions): Promise<ProviderSchemas> {
  const entry = await sharedEntry(options);
  const loading = entry.earlier();
  const earlier = loading && (await loading);
  return (earlier?.reusable ? earlier : await entry.replace(recallOrAsk(connection, options))).schemas;
}

/** Go writes the entries of a map in any order, so equal replies need not have equal bytes. */
function contentOf({ schemas, identities }: Replies): unknown {
  const parts = [decode(GET_SCHEMA.response, schemas), decode(GET_IDENTITY_SCHEMAS.response, identities)];
  return parts.map(({ diagnostics: _, ...rest }) => rest);
}

/** Replaces schemas that were recalled with the provider's own, and says whether those differ. */
export async function recheckSchemas(connection: PluginConnection, options: PluginOptions): Promise<boolean> {
  const entry = await sharedEntry(options);
  const earlier = await entry.earlier();
  const { replies } = await entry.replace(askAndKeep(connection, options));
  return !earlier || !isDeepStrictEqual(contentOf(earlier.replies), contentOf(replies));
}
