import { setTimeout as sleep } from "node:timers/promises";
import { ancestorAt, localName, modulePathId, resourceId, within } from "../../addresses/address.ts";
import { Workspace } from "../../api/workspace.ts";
import type { ModuleTree } from "../../config/module.ts";
import { loadRootModule, loadWorkspaceConfiguration } from "../../engine/configuration.ts";
import type { WorkspaceOptions } from "../../engine/options.ts";
import { backendOf, configuredBackend } from "../../engine/store.ts";
import type { State } from "../../state/state.ts";

const PATIENCE_MS = 3000;

type Names = (place: WorkspaceOptions) => Promise<readonly string[]>;

/** A prompt is no place for an error or a wait, so a source that fails or is slow has no names. */
const quietly =
  (names: Names): Names =>
  (place) =>
    Promise.race([names(place).catch(() => []), sleep(PATIENCE_MS, [])]);

const addressesIn = ({ instances }: State) => Array.from(instances.values(), ({ address }) => address);

/** Takes no lock, and starts no provider. */
const stateAt = (place: WorkspaceOptions): Promise<State> => new Workspace(place).state();

export const storedInstances = quietly(async (place) => addressesIn(await stateAt(place)).map(({ id }) => id));

/** Instances, and the resources and modules that hold them. */
export const storedAddresses = quietly(async (place) =>
  addressesIn(await stateAt(place)).flatMap(({ id, block, module }) => [
    id,
    resourceId(block, module),
    ...module.path.map((_, depth) => ancestorAt(module, depth + 1).id),
  ]),
);

function declaredIn({ path, module }: ModuleTree): string[] {
  const calls = Array.from(module.calls.keys(), (name) => `module.${name}`);
  return [...calls, ...Array.from(module.resources.values(), localName)].map((name) =>
    within(modulePathId(path), name),
  );
}

/** Before `init` has installed the modules, those of the root alone. */
export const declaredAddresses = quietly(async (place) => {
  const trees = await loadWorkspaceConfiguration(place, {}).then(
    (loaded) => [...loaded.trees.values()],
    () => [loadRootModule(place, {}).root],
  );
  return trees.flatMap(declaredIn);
});

export const variableNames = quietly(async (place) =>
  Array.from(loadRootModule(place, {}).root.module.variables.keys(), (name) => `${name}=`),
);

export const outputNames = quietly(async (place) => [...(await stateAt(place)).outputs.keys()]);

export const workspaceNames = quietly(async (place) =>
  backendOf(place, await configuredBackend(place, loadRootModule(place, {}))).workspaces(),
);
