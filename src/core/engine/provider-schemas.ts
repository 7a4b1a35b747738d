import type { LoadedModules } from "../../config/load.ts";
import { requirementsOf } from "../../config/providers.ts";
import { formatSource } from "../../language/addresses/provider.ts";
import type { ProviderSchemas } from "../../providers/schema.ts";
import type { State } from "../../state/state.ts";
import type { WorkspaceOptions } from "./options.ts";
import { providerPackages } from "./packages.ts";

/**
 * Calls `use` with the schemas of every provider that the configuration or the state uses, by the provider's full
 * address.
 */
export async function withProviderSchemas<T>(
  options: WorkspaceOptions,
  modules: Pick<LoadedModules, "trees">,
  state: State,
  use: (schemas: ReadonlyMap<string, ProviderSchemas>) => T,
): Promise<T> {
  const needed = new Set([
    ...requirementsOf(modules.trees.values()).map(({ source }) => source.id),
    ...Array.from(state.instances.values(), ({ provider }) => provider.source.id),
  ]);
  const packages = [...(await providerPackages(options, modules, state, { asksAfresh: true })).values()];
  const starting = packages
    .filter(({ source }) => needed.has(source.id))
    .map(async ({ source, start }) => ({ name: formatSource(source), provider: await start() }));
  try {
    const running = await Promise.all(starting);
    const schemas = running.map(async ({ name, provider }) => [name, await provider.schemas()] as const);
    return use(new Map(await Promise.all(schemas)));
  } finally {
    await Promise.allSettled(starting.map(async (started) => (await started).provider.close()));
  }
}
