import { failure } from "../../base/diagnostic.ts";
import type { ModuleTree } from "../../config/module.ts";
import { requirementsOf } from "../../config/providers.ts";
import {
  builtInProvider,
  formatSource,
  OPENTOFU_REGISTRY,
  type ProviderSource,
  providerSource,
  TERRAFORM_REGISTRY,
} from "../../language/addresses/provider.ts";
import { parseConstraints, type VersionConstraint } from "../../language/addresses/version.ts";
import { compareText } from "../../language/values/text.ts";
import type { State } from "../../state/state.ts";

/** A provider that must be installed. `source` is spelled as the configuration or the state has it. */
export type NeededProvider = {
  readonly source: ProviderSource;
  readonly constraints: readonly VersionConstraint[];
  /** As in `ProviderRequirement`, with the state's spelling too. The shared lock file may have an entry for each. */
  readonly hosts: ReadonlySet<string | undefined>;
};

/** Every plugin that the modules name, or that manages an object in the state, in order of name. */
export function neededProviders(trees: Iterable<ModuleTree>, state: State | undefined): NeededProvider[] {
  const needs = new Map<string, NeededProvider>();
  for (const { provider } of state?.instances.values() ?? []) {
    const { source } = provider;
    if (needs.has(source.id)) continue;
    // OpenTofu reads Terraform's host in a state as its own.
    const hosts = new Set([source.host === TERRAFORM_REGISTRY ? undefined : source.host]);
    needs.set(source.id, { source, constraints: [], hosts });
  }
  for (const { source, constraints, hosts } of requirementsOf(trees)) {
    needs.set(source.id, {
      source,
      constraints: constraints.flatMap((text) => parseConstraints(text)),
      hosts: new Set([...hosts, ...(needs.get(source.id)?.hosts ?? [])]),
    });
  }
  needs.delete(builtInProvider.id);
  for (const { source } of needs.values()) {
    if (source.host !== builtInProvider.host || source.namespace !== builtInProvider.namespace) continue;
    const detail = `${formatSource(source)} does not exist. The only built-in provider is ${builtInProvider.id}.`;
    throw failure("invalid-dependency-on-built-in-provider", detail);
  }
  return [...needs.values()].sort((a, b) => compareText(a.source.id, b.source.id));
}

export const underHost = (host: string, { namespace, type }: ProviderSource): ProviderSource =>
  providerSource(host, namespace, type);

/** A provider's source under each public registry, the given one first. A private provider has only one. */
export function equivalentSources(source: ProviderSource): ProviderSource[] {
  if (source.host === TERRAFORM_REGISTRY) return [source, underHost(OPENTOFU_REGISTRY, source)];
  return source.host === OPENTOFU_REGISTRY ? [source, underHost(TERRAFORM_REGISTRY, source)] : [source];
}
