import type { LocalProvider, Module, ModuleTree } from "../../../config/module.ts";
import { sourceOfProvider } from "../../../config/providers.ts";
import type { JsonRecord } from "../../../formats/json.ts";
import type { ProviderConfigJson } from "../../../formats/plan-configuration.ts";
import type { Writable } from "../../../formats/writable.ts";
import { modulePathId } from "../../../language/addresses/address.ts";
import { formatSource } from "../../../language/addresses/provider.ts";
import { formatConstraints, parseConstraints } from "../../../language/addresses/version.ts";
import { sortedByKey } from "../../../language/values/text.ts";
import type { SchemaLookup } from "../../../providers/lifecycle/lookup.ts";
import { bodyJson } from "./expressions.ts";
import { unlessEmpty } from "./values.ts";

type ProviderName = Pick<LocalProvider, "name" | "alias">;

const localKey = ({ name, alias }: ProviderName): string => (alias ? `${name}.${alias}` : name);

export const ownKey = ({ path }: ModuleTree, provider: ProviderName): string =>
  path.length > 0 ? `${modulePathId(path)}:${localKey(provider)}` : localKey(provider);

const mentionsByModule = new WeakMap<Module, ReadonlyMap<string, ProviderName>>();

/** Each provider configuration that a module declares, requires or uses. */
function providersMentioned(module: Module): ReadonlyMap<string, ProviderName> {
  const known = mentionsByModule.get(module);
  if (known) return known;
  const used = [...module.resources.values(), ...module.actions.values()].map(({ provider }) => provider);
  const all: ProviderName[] = [
    ...module.providers.values(),
    ...[...module.requiredProviders].flatMap(([name, { aliases }]) =>
      [undefined, ...aliases].map((alias) => ({ name, alias })),
    ),
    ...[...used, ...module.providers.values()].map(({ name }) => ({ name, alias: undefined })),
    // Terraform also lists a renamed provider under its own name.
    ...[...module.requiredProviders.values()]
      .filter(({ source }) => sourceOfProvider(module, source.type).id === source.id)
      .map(({ source }) => ({ name: source.type, alias: undefined })),
  ];
  const found = new Map(all.map((provider) => [localKey(provider), provider]));
  mentionsByModule.set(module, found);
  return found;
}

/** The key in `provider_config` for a provider that a module uses. An inherited one has the key of its caller's. */
export function providerConfigKey(tree: ModuleTree, provider: ProviderName): string {
  const { caller, module } = tree;
  if (!caller || module.providers.has(localKey(provider))) return ownKey(tree, provider);
  const passed = caller.call.providers?.find(({ inChild }) => localKey(inChild) === localKey(provider));
  if (passed) return providerConfigKey(caller.parent, passed.inParent);
  const { id } = sourceOfProvider(module, provider.name);
  const { parent } = caller;
  // Terraform follows inheritance only through modules that mention the provider.
  const isInherited =
    providersMentioned(parent.module).has(localKey(provider)) &&
    sourceOfProvider(parent.module, provider.name).id === id;
  return isInherited ? providerConfigKey(parent, provider) : ownKey(tree, provider);
}

function configJson(
  { module, path }: ModuleTree,
  provider: ProviderName,
  schemas: SchemaLookup,
): Writable<ProviderConfigJson> {
  const source = sourceOfProvider(module, provider.name);
  const block = module.providers.get(localKey(provider));
  const blocks = [...module.providers.values()].filter(({ name }) => name === provider.name);
  const constraints = [module.requiredProviders.get(provider.name), ...blocks].flatMap((declared) =>
    declared?.version ? parseConstraints(declared.version.constraint) : [],
  );
  return {
    name: provider.name,
    full_name: formatSource(schemas.sourceAsStored(source)),
    alias: block?.alias,
    version_constraint: formatConstraints(constraints) || undefined,
    module_address: modulePathId(path) || undefined,
    expressions: block && unlessEmpty(bodyJson(block.body, schemas.provider(source).configuration)),
  };
}

export function providerConfigsJson(root: ModuleTree, schemas: SchemaLookup): Writable<JsonRecord<ProviderConfigJson>> {
  const configs = new Map<string, Writable<ProviderConfigJson>>();
  const visit = (tree: ModuleTree): void => {
    for (const provider of providersMentioned(tree.module).values()) {
      const key = ownKey(tree, provider);
      if (providerConfigKey(tree, provider) === key) configs.set(key, configJson(tree, provider, schemas));
    }
    for (const child of tree.children.values()) visit(child);
  };
  visit(root);
  return sortedByKey(configs);
}
