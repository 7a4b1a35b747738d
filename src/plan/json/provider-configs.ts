import { modulePathId } from "../../addresses/address.ts";
import { formatSource } from "../../addresses/provider.ts";
import { formatConstraints, parseConstraints } from "../../addresses/version.ts";
import type { Module, ModuleTree } from "../../config/module.ts";
import { sourceOfProvider } from "../../config/providers.ts";
import type { SchemaLookup } from "../../providers/lifecycle/lookup.ts";
import type { WritableJson } from "../../values/json.ts";
import { sortedByKey } from "../../values/text.ts";
import { bodyJson } from "./expressions.ts";
import { unlessEmpty } from "./values.ts";

type Named = { readonly name: string; readonly alias: string | undefined };

const localKey = ({ name, alias }: Named): string => (alias ? `${name}.${alias}` : name);

const ownKey = ({ path }: ModuleTree, provider: Named): string =>
  path.length > 0 ? `${modulePathId(path)}:${localKey(provider)}` : localKey(provider);

const mentionsByModule = new WeakMap<Module, ReadonlyMap<string, Named>>();

/** Each configuration that a module declares, requires or uses. */
function mentions(module: Module): ReadonlyMap<string, Named> {
  const known = mentionsByModule.get(module);
  if (known) return known;
  const used = Array.from(module.resources.values(), ({ provider }) => provider);
  const all: Named[] = [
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

/** The key in `provider_config` of what a module calls `provider`: its caller's, if that is where it comes from. */
export function providerConfigKey(tree: ModuleTree, provider: Named): string {
  const { caller, module } = tree;
  if (!caller || module.providers.has(localKey(provider))) return ownKey(tree, provider);
  const passed = caller.call.providers?.find(({ inChild }) => localKey(inChild) === localKey(provider));
  if (passed) return providerConfigKey(caller.parent, passed.inParent);
  const { id } = sourceOfProvider(module, provider.name);
  for (let above: ModuleTree | undefined = caller.parent; above; above = above.caller?.parent) {
    const same =
      mentions(above.module).has(localKey(provider)) && sourceOfProvider(above.module, provider.name).id === id;
    if (same) return providerConfigKey(above, provider);
  }
  return ownKey(tree, provider);
}

function configJson({ module, path }: ModuleTree, provider: Named, schemas: SchemaLookup): WritableJson {
  const source = sourceOfProvider(module, provider.name);
  const block = module.providers.get(localKey(provider));
  const blocks = [...module.providers.values()].filter(({ name }) => name === provider.name);
  const constraints = [module.requiredProviders.get(provider.name), ...blocks].flatMap((declared) =>
    declared?.version ? parseConstraints(declared.version.constraint) : [],
  );
  return {
    name: provider.name,
    full_name: formatSource(schemas.spelling(source)),
    alias: block?.alias,
    version_constraint: formatConstraints(constraints) || undefined,
    module_address: modulePathId(path) || undefined,
    expressions: block && unlessEmpty(bodyJson(block.body, schemas.provider(source).configuration)),
  };
}

export function providerConfigsJson(root: ModuleTree, schemas: SchemaLookup): ReadonlyMap<string, WritableJson> {
  const configs = new Map<string, WritableJson>();
  const visit = (tree: ModuleTree): void => {
    for (const provider of mentions(tree.module).values()) {
      const key = ownKey(tree, provider);
      if (providerConfigKey(tree, provider) === key) configs.set(key, configJson(tree, provider, schemas));
    }
    for (const child of tree.children.values()) visit(child);
  };
  visit(root);
  return sortedByKey(configs);
}
