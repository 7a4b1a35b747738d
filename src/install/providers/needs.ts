import {
  builtInProvider,
  formatSource,
  OPENTOFU_REGISTRY,
  type ProviderSource,
  providerSource,
  TERRAFORM_REGISTRY,
} from "../../addresses/provider.ts";
import { type Constraint, parseConstraints } from "../../addresses/version.ts";
import type { ModuleTree } from "../../config/module.ts";
import { requirementsOf } from "../../config/providers.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import type { State } from "../../state/state.ts";
import { compareText } from "../../values/text.ts";

/** A provider that must be installed. `source` is spelled as the configuration or the state has it. */
export type Need = { readonly source: ProviderSource; readonly constraints: readonly Constraint[] };

/** Every plugin that the modules name, or that manages an object in the state, in order of name. */
export function neededProviders(trees: Iterable<ModuleTree>, state: State | undefined): Need[] {
  const needs = new Map<string, Need>();
  for (const { provider } of state?.instances.values() ?? []) {
    if (!needs.has(provider.source.id)) needs.set(provider.source.id, { source: provider.source, constraints: [] });
  }
  for (const { source, constraints } of requirementsOf(trees)) {
    needs.set(source.id, { source, constraints: constraints.flatMap((text) => parseConstraints(text)) });
  }
  needs.delete(builtInProvider.id);
  for (const { source } of needs.values()) {
    if (source.host !== builtInProvider.host || source.namespace !== builtInProvider.namespace) continue;
    const detail = `${formatSource(source)} does not exist. The only built-in provider is ${builtInProvider.id}.`;
    throw failure("Invalid dependency on built-in provider", detail);
  }
  return [...needs.values()].sort((a, b) => compareText(a.source.id, b.source.id));
}

export const underHost = (host: string, { namespace, type }: ProviderSource): ProviderSource =>
  providerSource(host, namespace, type);

/** The names that a provider goes by, the given one first. */
export function spellingsOf(source: ProviderSource): ProviderSource[] {
  if (source.host === TERRAFORM_REGISTRY) return [source, underHost(OPENTOFU_REGISTRY, source)];
  return source.host === OPENTOFU_REGISTRY ? [source, underHost(TERRAFORM_REGISTRY, source)] : [source];
}
