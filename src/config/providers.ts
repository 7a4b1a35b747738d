import { type Diagnostic, error, Failure, type Problems } from "../base/diagnostic.ts";
import type { Range } from "../base/source.ts";
import { modulePathId } from "../language/addresses/address.ts";
import { formatSource, impliedSource, type ProviderRef, type ProviderSource } from "../language/addresses/provider.ts";
import type { Expression } from "../language/syntax/tree.ts";
import { providerKey } from "./blocks/provider.ts";
import { impliedProviderName } from "./blocks/resource.ts";
import type { Module, ModuleTree, ProviderBlock } from "./module.ts";

type ProviderName = {
  readonly name: string;
  readonly alias: string | undefined;
  readonly key?: Expression | undefined;
  readonly at?: Range | undefined;
};

export const sourceOfProvider = (module: Module, localName: string): ProviderSource =>
  module.requiredProviders.get(localName)?.source ?? impliedSource(localName);

/** Local names differ between modules, so a configuration is found by its source and alias. */
const refersTo = (module: Module, named: ProviderName, source: ProviderSource, alias: string | undefined): boolean =>
  named.alias === alias && sourceOfProvider(module, named.name).id === source.id;

export const providerBlockFor = (
  module: Module,
  { source, alias }: Omit<ProviderRef, "module">,
): ProviderBlock | undefined => [...module.providers.values()].find((block) => refersTo(module, block, source, alias));

export type ResolvedProvider = {
  readonly ref: ProviderRef;
  /** Picks the instance of a provider that has `for_each`. `call` is the module whose call holds the expression. */
  readonly key: { readonly expression: Expression; readonly call: ModuleTree | undefined } | undefined;
};

/** A default configuration needs no block. One in `configuration_aliases` needs none until it is used. */
const expects = ({ requiredProviders }: Module, source: ProviderSource, alias: string | undefined): boolean =>
  alias === undefined ||
  [...requiredProviders.values()].some((one) => one.source.id === source.id && one.aliases.includes(alias));

export const providerNotPresent = (
  source: ProviderSource,
  alias: string | undefined,
  at: Range | undefined,
): Diagnostic =>
  error(
    "provider-configuration-not-present",
    `No provider block has the alias "${alias}" for ${formatSource(source)}. ` +
      "Declare it, or pass it to this module in the providers argument of its call.",
    at,
  );

/** Follows `providers` arguments and inheritance upwards, to the module that configures the provider. */
export function traceProvider(start: ModuleTree, named: ProviderName): ResolvedProvider {
  let tree = start;
  let source = sourceOfProvider(tree.module, named.name);
  let { alias } = named;
  let key: ResolvedProvider["key"] = named.key && { expression: named.key, call: undefined };
  for (;;) {
    const { module, caller } = tree;
    const passed = caller?.call.providers?.find(({ inChild }) => refersTo(module, inChild, source, alias))?.inParent;
    if (caller && passed) {
      if (passed.key) key = { expression: passed.key, call: tree };
      source = sourceOfProvider(caller.parent.module, passed.name);
      alias = passed.alias;
    } else if (providerBlockFor(module, { source, alias }) || (!caller && expects(module, source, alias))) {
      return { ref: { source, module: tree.path, alias }, key };
    }
    if (!caller || (!passed && alias !== undefined)) {
      throw new Failure([providerNotPresent(source, alias, named.at)]);
    }
    tree = caller.parent;
  }
}

export const resolveProvider = (tree: ModuleTree, named: ProviderName): ProviderRef => traceProvider(tree, named).ref;

export const isEmptyProviderBlock = ({ body, version }: ProviderBlock): boolean =>
  !version &&
  (body.kind === "native"
    ? body.attributes.length + body.blocks.length === 0
    : body.kind === "json" && body.properties.length === 0);

/** As in Terraform and OpenTofu, a configuration that is only implied or inherited cannot be named in `providers`. */
function mayPassOn({ module, caller }: ModuleTree, { name, alias }: ProviderName): boolean {
  const source = sourceOfProvider(module, name);
  if (providerBlockFor(module, { source, alias })) return true;
  if (!caller) return [...module.requiredProviders.values()].some((required) => required.source.id === source.id);
  return caller.call.providers?.some(({ inChild }) => refersTo(module, inChild, source, alias)) ?? false;
}

/** The errors for what a module's call passes that its caller may not. They stop a plan, but not `init`. */
export function unpassableProviders({ caller }: ModuleTree): Diagnostic[] {
  return (caller?.call.providers ?? []).flatMap(({ inParent }) => {
    if (!caller || mayPassOn(caller.parent, inParent)) return [];
    const detail = caller.parent.caller
      ? `${modulePathId(caller.parent.path)} only inherits ${inParent.name}. Give it in the providers argument of that module's call.`
      : `The root module does not declare ${inParent.name}. Add it to required_providers, or write a provider block.`;
    return error("provider-is-not-passed", detail, inParent.at);
  });
}

/** Checks the providers that a module's call passes to it, and those that it configures for itself. */
export function checkPassedProviders(tree: ModuleTree, problems: Problems): void {
  const { module, caller } = tree;
  if (!caller) return;
  const passed = new Map(caller.call.providers?.map((entry) => [providerKey(entry.inChild), entry]));
  const where = modulePathId(tree.path);

  for (const [key, { inChild, inParent }] of passed) {
    const own = module.providers.get(key);
    if (own && !isEmptyProviderBlock(own)) {
      const detail = `${where} configures ${key} itself, so it cannot be given another. Remove one of the two.`;
      problems.add(error("cannot-override-provider-configuration", detail, inChild.at));
    }
    const wanted = sourceOfProvider(module, inChild.name);
    const given = sourceOfProvider(caller.parent.module, inParent.name);
    if (wanted.id !== given.id) {
      const detail =
        `In ${where} "${inChild.name}" means ${formatSource(wanted)}, but "${inParent.name}" here means ` +
        `${formatSource(given)}. Give both the same source in required_providers.`;
      problems.add(error("provider-type-mismatch", detail, inParent.at));
    }
    problems.attempt(() => traceProvider(caller.parent, inParent));
  }

  for (const [name, { aliases }] of module.requiredProviders) {
    for (const key of aliases.map((alias) => providerKey({ name, alias }))) {
      if (passed.has(key) || module.providers.has(key)) continue;
      const detail = `${where} expects to be given ${key}. Add it to the providers argument of this call.`;
      problems.add(error("missing-required-provider-configuration", detail, caller.call.at));
    }
  }

  const configures = [...module.providers].some(([key, block]) => !isEmptyProviderBlock(block) && !passed.has(key));
  for (let above: ModuleTree["caller"] = caller; configures && above; above = above.parent.caller) {
    const at = above.call.repetition?.expression.range ?? above.call.dependsOn[0]?.range;
    if (!at) continue;
    const detail = `${where} has provider blocks of its own. Move them to the root module and pass them down.`;
    problems.add(error("module-is-incompatible-with-count-for-each-and-depends-on", detail, at));
  }
}

export type ProviderRequirement = {
  readonly source: ProviderSource;
  readonly constraints: readonly string[];
  /** The hosts that its sources write out. Undefined stands for a source that leaves the host to the engine. */
  readonly hosts: ReadonlySet<string | undefined>;
};

/** Every provider that the modules name, with all the version constraints on it. */
export function requirementsOf(trees: Iterable<ModuleTree>): ProviderRequirement[] {
  const found = new Map<string, { source: ProviderSource; constraints: string[]; hosts: Set<string | undefined> }>();
  for (const { module } of trees) {
    const need = (name: string, constraint?: string): void => {
      const source = sourceOfProvider(module, name);
      const requirement = found.get(source.id) ?? { source, constraints: [], hosts: new Set() };
      requirement.hosts.add(module.requiredProviders.get(name)?.namesHost ? source.host : undefined);
      if (constraint && !requirement.constraints.includes(constraint)) requirement.constraints.push(constraint);
      found.set(source.id, requirement);
    };
    for (const [name, { version }] of module.requiredProviders) need(name, version?.constraint);
    for (const { name, version } of module.providers.values()) need(name, version?.constraint);
    for (const { provider } of [...module.resources.values(), ...module.actions.values()]) need(provider.name);
    for (const { to, provider } of module.imports) {
      const undeclared = to.block.module.length === 0 && !module.resources.has(to.block.id);
      if (undeclared) need(provider?.name ?? impliedProviderName(to.block.type));
    }
  }
  return [...found.values()];
}
