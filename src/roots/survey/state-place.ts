import { posix } from "node:path";
import { unlabelled } from "../../config/blocks/arguments.ts";
import type { Bindings } from "../../language/context.ts";
import { readPartOfBody } from "../../syntax/body.ts";
import type { SyntaxBlock } from "../../syntax/tree.ts";
import { partAt } from "../../values/path.ts";
import type { Value } from "../../values/value.ts";
import { type Site, textIn } from "./site.ts";

/** Where a state is kept: the settings that tell it from others of its backend. Undefined stands for unknown. */
export type StatePlace = { readonly type: string | undefined; readonly settings: readonly (string | undefined)[] };

/** The first setting is the one that differs between roots, and must be known for two places to match. */
const SETTINGS: Readonly<Record<string, readonly string[]>> = {
  local: ["path"],
  s3: ["key", "bucket"],
  gcs: ["prefix", "bucket"],
  azurerm: ["key", "container_name", "storage_account_name"],
  http: ["address"],
  pg: ["schema_name", "conn_str"],
  consul: ["path", "address"],
  kubernetes: ["secret_suffix", "namespace"],
  oss: ["key", "prefix", "bucket"],
  cos: ["key", "prefix", "bucket"],
  oci: ["key", "bucket", "namespace"],
  remote: ["workspaces", "organization"],
};

const DEFAULTS: Readonly<Record<string, string>> = { local: "terraform.tfstate", pg: "terraform_remote_state" };

/** How a workspace's state is named after the default one, for a reader that spells it out. */
const OF_WORKSPACE: Readonly<Record<string, RegExp>> = {
  local: /terraform\.tfstate\.d\/[^/]+\//,
  s3: /^env:\/[^/]+\//,
  azurerm: /env:[^/]+$/,
};

function placeOf(type: string | undefined, root: string, setting: (name: string) => Value | undefined): StatePlace {
  const settings = (SETTINGS[type ?? ""] ?? []).map((name, index) => {
    const value = setting(name);
    const written = value ? textIn(partAt(value, "name") ?? value) : index === 0 ? DEFAULTS[type ?? ""] : undefined;
    const text = written?.replace(OF_WORKSPACE[type ?? ""] ?? "", "");
    return type === "local" && text !== undefined ? posix.resolve(root, text) : text;
  });
  return { type, settings };
}

/** `overrides` is what `init` is given with `-backend-config`. */
export function placeOfRoot(site: Site, overrides: ReadonlyMap<string, Value>): StatePlace {
  const { backend } = site.sketch;
  const type = !backend ? "local" : backend.type === "cloud" ? "remote" : backend.labels[0];
  return placeOf(type, site.host.directory, (name) => {
    if (!backend || overrides.has(name)) return overrides.get(name);
    const [nested] = readPartOfBody(backend.body, { blocks: new Map(unlabelled("workspaces")) }).blocks;
    return name === "workspaces" ? nested && site.argument(nested.body, "name") : site.argument(backend.body, name);
  });
}

export function placeRead(site: Site, { body }: SyntaxBlock, instance: Bindings | undefined): StatePlace {
  const config = site.argument(body, "config", instance);
  const setting = (name: string): Value | undefined => (config?.kind === "mapping" ? partAt(config, name) : config);
  return placeOf(textIn(site.argument(body, "backend", instance)), site.host.directory, setting);
}

/** `unsure`: they agree as far as they are known, which is not far enough. */
export function compare(a: StatePlace, b: StatePlace): "same" | "different" | "unsure" {
  if (a.type !== undefined && b.type !== undefined && a.type !== b.type) return "different";
  const differs = a.settings.some((one, at) => one !== undefined && (b.settings[at] ?? one) !== one);
  return differs ? "different" : a.settings[0] !== undefined && b.settings[0] !== undefined ? "same" : "unsure";
}
