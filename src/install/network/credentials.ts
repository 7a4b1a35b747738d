import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { fileNames } from "../../config/sources.ts";
import { Fields, reasonOf } from "../../state/fields.ts";
import { type CliConfig, userConfigDir } from "../cli-config.ts";
import { homeDir, PLATFORM, type Site } from "../places.ts";
import { InstallError } from "../problems.ts";
import { basicAuthorization } from "./http.ts";

const HELPER_TIMEOUT_MS = 120_000;

function findHelper(site: Site, name: string): string {
  const stem = `terraform-credentials-${name}`;
  const root = userConfigDir(site);
  for (const folder of root ? [join(root, "plugins"), join(root, "plugins", PLATFORM)] : []) {
    const file = fileNames(folder)?.findLast(
      (file) => [stem, `${stem}.exe`].includes(file) || file.startsWith(`${stem}_v`),
    );
    if (file) return join(folder, file);
  }
  throw new InstallError(`the credentials helper ${stem} is not in ~/.terraform.d/plugins.`);
}

/** From `TF_TOKEN_*`, a `credentials` block or the credentials helper, in that order. */
export async function tokenFor(
  host: string,
  site: Site,
  { tokens, credentialsHelper }: CliConfig,
): Promise<string | undefined> {
  if (tokens.has(host) || !credentialsHelper) return tokens.get(host);
  const { name, args } = credentialsHelper;
  const options = { env: site.env, timeout: HELPER_TIMEOUT_MS };
  const { stdout } = await promisify(execFile)(findHelper(site, name), [...args, "get", host], options).catch(
    ({ stderr }: { stderr?: string }) => {
      throw new InstallError(`the credentials helper "${name}" failed for ${host}. ${stderr?.trim() ?? ""}`);
    },
  );
  try {
    return Fields.parse(stdout).text("token", "") || undefined;
  } catch (caught) {
    // The reason may quote the token.
    reasonOf(caught);
    throw new InstallError(`the credentials helper "${name}" did not print a JSON object.`);
  }
}

/** The login that `.netrc` has for a URL's host. */
export async function netrcAuthorization(site: Site, url: URL): Promise<string | undefined> {
  const home = homeDir(site);
  const path = site.env.NETRC || (home && join(home, process.platform === "win32" ? "_netrc" : ".netrc"));
  const text = path ? await readFile(path, "utf8").catch(() => "") : "";
  const words = text.replace(/^\s*#.*|^macdef\b[\s\S]*?\n\n/gm, "").match(/\S+/g) ?? [];
  const machines: Map<string, string>[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (word === "machine" || word === "default") machines.push(new Map());
    if (word !== "default") machines.at(-1)?.set(word, words.shift() ?? "");
  }
  const [found] = [url.host, url.hostname, undefined].flatMap((name) =>
    machines.filter((machine) => machine.get("machine") === name),
  );
  return found && basicAuthorization(found.get("login") ?? "", found.get("password") ?? "");
}
