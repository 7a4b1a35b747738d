import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, test } from "vitest";

export const PLUMB = fileURLToPath(new URL("../../bin/plumb", import.meta.url));

/** Where scripts/install-tools.mjs puts a set. */
export function tools(set) {
  const root = fileURLToPath(new URL(`../../.tools/${set}`, import.meta.url));
  return {
    installed: existsSync(join(root, "ready")),
    program: (name) => join(root, "bin", name),
    mirror: join(root, "mirror"),
    /** For TF_CLI_CONFIG_FILE: installs providers from the mirror, and from nowhere else. */
    cliConfig: join(root, "cli.tfrc"),
  };
}

/** random, null, local, tls and time over protocol 5, and restapi over protocol 6. */
export const providers = tools("providers");

/** One real provider, such as "hashicorp/random". */
export function realProvider(name) {
  const only = (directory) => readdirSync(directory)[0];
  const versions = join(providers.mirror, "registry.terraform.io", name);
  const version = only(versions);
  const platform = only(join(versions, version));
  const directory = join(versions, version, platform);
  const executable = readdirSync(directory).find((file) => file.startsWith("terraform-provider-"));
  return { version, platform, directory, executable: join(directory, executable) };
}

/** `describe` for tests that need a set. */
export function describeWith(set, name, body) {
  if (tools(set).installed) return describe(name, body);
  return cannotRun(name, `needs "node scripts/install-tools.mjs ${set}"`);
}

/** Stands for tests that lack something. It is skipped, or with CI=true it fails. */
export function cannotRun(name, reason) {
  if (process.env.CI !== "true") return test.skip(`${name} (${reason})`);
  return test(name, () => {
    throw new Error(`This ${reason}, and CI=true allows no skip.`);
  });
}
