// Where `login` keeps a token: with the credentials helper if there is one, and otherwise in the file that every engine reads.
import { join } from "node:path";
import { failure } from "../../base/diagnostic.ts";
import { onDisk, readText, writeAtomically } from "../../system/files.ts";
import { describeEnd, runProgram } from "../../system/process.ts";
import { normalHost, userConfigDir } from "../cli-config.ts";
import type { Installer } from "../installer.ts";
import { installedHelper } from "./credentials.ts";

export type TokenPlace = {
  /** Completes "The token is kept …". */
  readonly description: string;
  /** Without a token, it forgets the host's. */
  save(token: string | undefined): Promise<void>;
};

const FAILED = "failed-to-store-the-token";

async function readCredentials(path: string): Promise<{ credentials?: Record<string, { token?: string }> }> {
  const text = await onDisk(FAILED, `${path} cannot be read`, () => readText(path));
  try {
    return Object(JSON.parse(text?.trim() || "{}"));
  } catch {
    throw failure(FAILED, `${path} is not JSON. Mend it or remove it.`);
  }
}

export async function tokenPlace(installer: Installer, host: string): Promise<TokenPlace> {
  const { directory, env, config, warn, signal } = installer;
  const folder = userConfigDir(installer);
  if (!folder) throw failure(FAILED, "HOME is not set, so there is no place for it.");
  const path = join(folder, "credentials.tfrc.json");
  const file = await readCredentials(path);
  const entries = Object.entries(file.credentials ?? {});
  const stored = entries.findLast(([name]) => normalHost(name) === host)?.[1];
  if (config.tokens.has(host) && config.tokens.get(host) !== stored?.token) {
    throw failure(
      FAILED,
      `A credentials block or a TF_TOKEN_ variable gives the token for ${host}, and would outrank this. Change it there.`,
    );
  }

  const helper = stored ? undefined : installedHelper(installer, config, warn);
  if (helper) {
    return {
      description: `by the credentials helper "${helper.name}"`,
      async save(token) {
        const command = [...helper.command, token ? "store" : "forget", host];
        const result = await runProgram({
          command,
          directory,
          env,
          signal,
          input: token && JSON.stringify({ token }),
          mayPrompt: true,
        });
        if (!("status" in result) || result.status !== 0)
          throw failure(FAILED, `The helper ${describeEnd(result)}. ${result.stderr}`.trim());
      },
    };
  }
  if (env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG) {
    throw failure(
      FAILED,
      `With TF_CLI_CONFIG_FILE set, no engine reads ${path}. Unset it, or edit the credentials blocks of the file that it names.`,
    );
  }
  return {
    description: `in plain text in ${path}`,
    save(token) {
      const others = entries.filter(([name]) => normalHost(name) !== host);
      const credentials = Object.fromEntries(token ? [...others, [host, { token }]] : others);
      const text = `${JSON.stringify({ ...file, credentials }, undefined, 2)}\n`;
      return onDisk(FAILED, `${path} cannot be written`, () => writeAtomically(path, text, { mode: 0o600 }));
    },
  };
}
