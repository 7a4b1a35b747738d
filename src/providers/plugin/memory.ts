import { createHmac, hash, randomBytes } from "node:crypto";
import type { Reply } from "../provider.ts";
import type { Cache, Environment, PluginOptions } from "./options.ts";

/** Variables that change from one shell or command to the next, and that are not addressed to providers. */
const INCIDENTAL = /^(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|WINDOWID|TERM_SESSION_ID|TMUX_PANE|TF_VAR_.*|TF_CLI_ARGS.*)$/;

const settingsIn = (env: Environment): string[] =>
  Object.keys(env)
    .filter((name) => env[name] && !INCIDENTAL.test(name))
    .sort();

/** The older SDK makes a required argument optional when a variable supplies it, so it matters which are set. */
export const schemaKey = (checksum: string, env: Environment): string =>
  `schemas of ${checksum} with ${JSON.stringify(settingsIn(env))}`;

const secrets = new WeakMap<Cache, Promise<Uint8Array>>();

async function loadSecret(cache: Cache): Promise<Uint8Array> {
  const stored = await cache.read("secret");
  const secret = stored ?? randomBytes(32);
  if (!stored) await cache.write("secret", secret);
  return secret;
}

/**
 * Skips validation of a provider block that this build has already passed, without a word, in this environment.
 * The call costs the aws provider seconds. Block and environment hold credentials, so only a keyed hash is stored.
 */
export async function validateOnce(
  { memory, env }: PluginOptions,
  request: Uint8Array,
  validate: () => Promise<Reply>,
): Promise<Reply> {
  if (!memory) return validate();
  const { cache, checksum } = memory;
  const secret = secrets.get(cache) ?? loadSecret(cache);
  secrets.set(cache, secret);
  const settings = JSON.stringify(settingsIn(env).map((name) => [name, env[name]]));
  const digest = createHmac("sha256", await secret)
    .update(settings)
    .update(request)
    .digest("hex");
  const key = `${checksum} accepts ${digest}`;
  if (await cache.read(key)) return { problems: [] };
  const reply = await validate();
  if (reply.problems.length === 0) await cache.write(key, new Uint8Array());
  return reply;
}

type Validator = (method: string, request: Uint8Array, validate: () => Promise<Reply>) => Promise<Reply>;

/**
 * Asks a running provider once about arguments that it passes without a word. Instances often have the same ones, and
 * apply comes with the plan's again unless some were unknown. It holds only until the provider is configured anew.
 */
export function resourceValidator(): Validator {
  const passed = new Set<string>();
  return async (method, request, validate) => {
    const digest = `${method} ${hash("sha256", request, "base64")}`;
    if (passed.has(digest)) return { problems: [] };
    const reply = await validate();
    if (reply.problems.length === 0) passed.add(digest);
    return reply;
  };
}
