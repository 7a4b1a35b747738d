import { failure } from "../../base/diagnostic.ts";
import { getOrCreate } from "../../base/maps.ts";
import type { Range } from "../../base/source.ts";
import { formatKey, type Key, type ModulePath, modulePathId, within } from "./address.ts";

export const TERRAFORM_REGISTRY = "registry.terraform.io";
export const OPENTOFU_REGISTRY = "registry.opentofu.org";
export const HCP_HOST = "app.terraform.io";

/** `host` is the spelling. `id` is the identity, which is the same under both public registries. */
export type ProviderSource = {
  readonly host: string;
  readonly namespace: string;
  readonly type: string;
  readonly id: string;
};

/** One configuration of a provider. `key` picks an instance of a provider block that has `for_each`. */
export type ProviderRef = {
  readonly source: ProviderSource;
  readonly module: ModulePath;
  readonly alias: string | undefined;
  readonly key?: Key | undefined;
};

export const providerSource = (host: string, namespace: string, type: string): ProviderSource => ({
  host,
  namespace,
  type,
  id: `${host === OPENTOFU_REGISTRY ? TERRAFORM_REGISTRY : host}/${namespace}/${type}`,
});

export const builtInProvider: ProviderSource = providerSource("terraform.io", "builtin", "terraform");

export const formatSource = ({ host, namespace, type }: ProviderSource): string => `${host}/${namespace}/${type}`;

/** Without a public registry's host, as in `hashicorp/aws`. */
export const shortSource = (source: ProviderSource): string =>
  source.id.startsWith(`${TERRAFORM_REGISTRY}/`) ? `${source.namespace}/${source.type}` : formatSource(source);

/** What a local name means when no `required_providers` entry says otherwise. */
export const impliedSource = (name: string): ProviderSource =>
  name === "terraform" ? builtInProvider : providerSource(TERRAFORM_REGISTRY, "hashicorp", name);

const SOURCE =
  /^(?:(?:([a-z0-9](?:[a-z0-9.-]*[a-z0-9])?(?::\d+)?)\/)?([a-z0-9](?:[a-z0-9_-]*[a-z0-9])?|-)\/)?([a-z0-9](?:[a-z0-9-]*[a-z0-9])?)$/;

export function parseProviderSource(text: string, at?: Range): ProviderSource {
  const [, host = TERRAFORM_REGISTRY, namespace = "hashicorp", type] = SOURCE.exec(text.toLowerCase()) ?? [];
  if (type !== undefined) return providerSource(host, namespace, type);
  throw failure(
    "invalid-provider-source-string",
    `${JSON.stringify(text)} is not of the form [hostname/][namespace/]type, such as "hashicorp/aws".`,
    at,
  );
}

const spell = (ref: ProviderRef, source: string): string =>
  within(modulePathId(ref.module), `provider["${source}"]${ref.alias ? `.${ref.alias}` : ""}`);

const blockIds = new WeakMap<ProviderRef, string>();

/** Identifies the provider block, whichever instance of it and whichever registry is named. */
export const providerBlockId = (ref: ProviderRef): string =>
  getOrCreate(blockIds, ref, () => spell(ref, ref.source.id));

export const providerId = (ref: ProviderRef): string => providerBlockId(ref) + formatKey(ref.key ?? null);

/** As a state file has it. */
export const formatProviderRef = (ref: ProviderRef): string =>
  spell(ref, formatSource(ref.source)) + formatKey(ref.key ?? null);

const REF = /^((?:module\.[^.]+\.)*)provider\["([^"]+)"\](?:\.([^.[]+))?(?:\[(\d+|"(?:[^"\\]|\\["\\nrt])*")\])?$/;

/** Before 0.13, Terraform named a provider without a namespace, as in `provider.aws.west`. */
const LEGACY_REF = /^((?:module\.[^.]+\.)*)provider\.([\w-]+)(\.[^.[]+)?$/;

/** The namespace that stands for the one which such a state does not name. */
export const LEGACY_NAMESPACE = "-";

const modernRef = (text: string): string =>
  text.replace(LEGACY_REF, (_, calls: string, type: string, alias = "") => {
    const source = type === "terraform" ? builtInProvider.id : `${LEGACY_NAMESPACE}/${type}`;
    return `${calls}provider["${source}"]${alias}`;
  });

export function parseProviderRef(text: string): ProviderRef {
  const [, calls = "", source, alias, key] = REF.exec(modernRef(text)) ?? [];
  if (source === undefined) {
    throw failure("invalid-provider-configuration-address", `${JSON.stringify(text)} does not name a provider.`);
  }
  const module = calls.split(".").filter((_, at) => at % 2 === 1);
  const ref = { source: parseProviderSource(source), module, alias };
  return key === undefined ? ref : { ...ref, key: JSON.parse(key.replace(/([$%])\1\{/g, "$1{")) as Key };
}
