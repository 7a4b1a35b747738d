import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { domainToASCII } from "node:url";
import { type ProviderSource, parseProviderSource, TERRAFORM_REGISTRY } from "../addresses/provider.ts";
import { fileNames, readSourceFile } from "../config/sources.ts";
import { type Diagnostic, warning } from "../diagnostics/diagnostic.ts";
import { type Environment, homeDir, type Site } from "./places.ts";
import { invalidSetting, membersOf, parseSettings, type Setting, textOf, textsOf } from "./settings-syntax.ts";

type Warn = (diagnostic: Diagnostic) => void;

/** Host, namespace and type, each of which may be `*`. */
export type SourcePattern = readonly string[];

export type InstallMethod = {
  readonly include: readonly SourcePattern[];
  readonly exclude: readonly SourcePattern[];
} & (
  | { readonly kind: "direct" }
  | { readonly kind: "filesystem_mirror"; readonly path: string }
  | { readonly kind: "network_mirror"; readonly url: string }
);

/** What `.terraformrc` and its relatives say, with the environment variables that outrank them. Paths are absolute. */
export type CliConfig = {
  /** Undefined without a `provider_installation` block. */
  methods: InstallMethod[] | undefined;
  /** Directories, by the id of a provider's source. */
  readonly devOverrides: Map<string, string>;
  pluginCacheDir: string | undefined;
  cacheMayBreakLockFile: boolean;
  /** By host. */
  readonly tokens: Map<string, string>;
  credentialsHelper: { readonly name: string; readonly args: readonly string[] } | undefined;
  /** The service URLs of `host` blocks, which stand in for discovery. */
  readonly services: Map<string, ReadonlyMap<string, string>>;
};

/** In the form in which hosts are compared. */
export function normalHost(host: string): string {
  const [, name = "", port = ""] = /^(.*?)(:\d+)?$/s.exec(host) ?? [];
  return (domainToASCII(name) || name) + (port === ":443" ? "" : port);
}

export const userConfigDir = (site: Site): string | undefined => {
  const home = homeDir(site);
  return site.env.APPDATA ? join(site.env.APPDATA, "terraform.d") : home && join(home, ".terraform.d");
};

function configFiles(site: Site, warn: Warn): string[] {
  const { env, directory } = site;
  const named = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (named) {
    if (existsSync(resolve(directory, named))) return [named];
    warn(warning("Unable to open CLI configuration file", `TF_CLI_CONFIG_FILE names ${named}, which does not exist.`));
    return [];
  }
  const under = (base: string | undefined, ...names: string[]): string[] =>
    base ? names.map((name) => join(base, name)) : [];
  const main = [
    ...under(env.APPDATA, "terraform.rc", "tofu.rc"),
    ...under(homeDir(site), ".terraformrc", ".tofurc"),
    ...under(env.XDG_CONFIG_HOME, "opentofu/tofurc"),
  ].find((path) => existsSync(path));
  const more = [userConfigDir(site), ...under(env.XDG_CONFIG_HOME, "opentofu")].flatMap((folder) =>
    under(folder, ...((folder && fileNames(folder)) || []).filter((name) => /\.tfrc(\.json)?$/.test(name))),
  );
  return main ? [main, ...more] : more;
}

function patternsOf(setting: Setting | undefined): SourcePattern[] {
  return (setting ? textsOf(setting) : []).map((text) => {
    const parts = text.toLowerCase().split("/");
    if (parts.length === 2) parts.unshift(TERRAFORM_REGISTRY);
    if (parts.length === 3 && parts.every((part) => /^(\*|[^*\s]+)$/.test(part))) return parts;
    throw invalidSetting(`"${text}" is not a pattern of providers, such as "example.com/*/*".`, setting?.at);
  });
}

export const matchesPattern = (pattern: SourcePattern, { host, namespace, type }: ProviderSource): boolean =>
  [host, namespace, type].every((part, at) => pattern[at] === "*" || pattern[at] === part);

const memberOf = (block: Setting, name: string): Setting | undefined =>
  membersOf(block).findLast((member) => member.name === name);

const METHOD_SETTINGS: ReadonlyMap<string, readonly string[]> = new Map([
  ["direct", []],
  ["filesystem_mirror", ["path"]],
  ["network_mirror", ["url"]],
]);

function readMethod(block: Setting, directory: string): InstallMethod {
  const { name: kind, at } = block;
  const filter = { include: patternsOf(memberOf(block, "include")), exclude: patternsOf(memberOf(block, "exclude")) };
  const takes = METHOD_SETTINGS.get(kind);
  const stray = takes && membersOf(block).find(({ name }) => !["include", "exclude", ...takes].includes(name));
  if (stray) throw invalidSetting(`A ${kind} block has no setting "${stray.name}" that plumb knows.`, stray.at);
  const required = (name: string): string => {
    const member = memberOf(block, name);
    if (member) return textOf(member);
    throw invalidSetting(`A ${kind} block needs a "${name}".`, at);
  };
  if (kind === "direct") return { kind, ...filter };
  if (kind === "filesystem_mirror") return { kind, path: resolve(directory, required("path")), ...filter };
  if (kind === "network_mirror") return { kind, url: required("url"), ...filter };
  const detail = `plumb does not support "${kind}". It has direct, filesystem_mirror, network_mirror and dev_overrides.`;
  throw invalidSetting(detail, at);
}

const expanded = (text: string, env: Environment): string =>
  text.replace(/\$(?:(\w+)|\{(\w+)\})/g, (_, bare?: string, braced?: string) => env[bare ?? braced ?? ""] ?? "");

/** Settings of other kinds concern services that plumb never calls, such as the check for new releases. */
function take(config: CliConfig, setting: Setting, { directory, env }: Site): void {
  switch (setting.name) {
    case "provider_installation":
      if (config.methods) throw invalidSetting("There may be only one provider_installation block.", setting.at);
      config.methods = [];
      for (const block of membersOf(setting)) {
        if (block.name !== "dev_overrides") config.methods.push(readMethod(block, directory));
        for (const override of block.name === "dev_overrides" ? membersOf(block) : []) {
          config.devOverrides.set(parseProviderSource(override.name).id, resolve(directory, textOf(override)));
        }
      }
      return;
    case "plugin_cache_dir":
      config.pluginCacheDir ??= textOf(setting) ? resolve(directory, expanded(textOf(setting), env)) : undefined;
      return;
    case "plugin_cache_may_break_dependency_lock_file":
      config.cacheMayBreakLockFile ||= textOf(setting) === "true";
      return;
    case "credentials":
      for (const host of membersOf(setting)) {
        const token = memberOf(host, "token");
        if (token) config.tokens.set(normalHost(host.name), textOf(token));
      }
      return;
    case "credentials_helper":
      for (const helper of membersOf(setting)) {
        const args = memberOf(helper, "args");
        config.credentialsHelper = { name: helper.name, args: args ? textsOf(args) : [] };
      }
      return;
    case "host":
      for (const host of membersOf(setting)) {
        const services = memberOf(host, "services");
        const urls = (services ? membersOf(services) : []).flatMap(({ name, value }) =>
          typeof value === "string" ? [[name, value] as const] : [],
        );
        config.services.set(normalHost(host.name), new Map(urls));
      }
  }
}

export function readCliConfig(site: Site, warn: Warn): CliConfig {
  const { env, directory } = site;
  const config: CliConfig = {
    methods: undefined,
    devOverrides: new Map(),
    pluginCacheDir: env.TF_PLUGIN_CACHE_DIR ? resolve(directory, env.TF_PLUGIN_CACHE_DIR) : undefined,
    cacheMayBreakLockFile: (env.TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE || "0") !== "0",
    tokens: new Map(),
    credentialsHelper: undefined,
    services: new Map(),
  };
  for (const name of configFiles(site, warn)) {
    const file = readSourceFile(directory, name, "Unable to open CLI configuration file");
    for (const setting of parseSettings(file)) take(config, setting, site);
  }
  for (const [name, token] of Object.entries(env)) {
    const [, host] = /^TF_TOKEN_(.+)$/.exec(name) ?? [];
    if (host && token) config.tokens.set(normalHost(host.replaceAll("__", "-").replaceAll("_", ".")), token);
  }
  return config;
}
