import { type Address, type Key, localName, type ModuleInstance, modulePathId } from "../../addresses/address.ts";
import { formatPattern, type Pattern } from "../../addresses/pattern.ts";
import type { LoadedModules } from "../../config/load.ts";
import { type Diagnostic, warning } from "../../diagnostics/diagnostic.ts";
import type { Override } from "../files/test-file.ts";

const keyFits = (wanted: Key, key: Key | undefined): boolean => wanted === null || wanted === key;

const isModule = ({ calls }: Pattern, { path, keys }: ModuleInstance): boolean =>
  calls.length === path.length && calls.every(({ name, key }, at) => name === path[at] && keyFits(key, keys[at]));

const keyCount = ({ target: { calls, resource } }: Override): number =>
  [...calls, resource].filter((step) => step && step.key !== null).length;

/** A step without a key stands for every instance. The target with the most keys wins, and then the first. */
const closest = (overrides: readonly Override[]): Override | undefined =>
  overrides.toSorted((a, b) => keyCount(b) - keyCount(a))[0];

export const overrideOfModule = (overrides: readonly Override[], module: ModuleInstance): Override | undefined =>
  closest(overrides.filter(({ target }) => !target.resource && isModule(target, module)));

export const overrideOfInstance = (overrides: readonly Override[], address: Address): Override | undefined =>
  closest(
    overrides.filter(
      ({ target, target: { resource } }) =>
        resource &&
        localName(resource) === localName(address.block) &&
        keyFits(resource.key, address.key) &&
        isModule(target, address.module),
    ),
  );

function isDeclared({ calls, resource }: Pattern, { trees }: LoadedModules): boolean {
  const tree = trees.get(modulePathId(calls.map(({ name }) => name)));
  return tree !== undefined && (!resource || tree.module.resources.has(localName(resource)));
}

/** An override that misses leaves the real provider to do the work. */
export const strayOverrides = (overrides: readonly Override[], loaded: readonly LoadedModules[]): Diagnostic[] =>
  overrides
    .filter(({ target }) => loaded.length > 0 && !loaded.some((modules) => isDeclared(target, modules)))
    .map(({ target, at }) => warning("Invalid override target", `${formatPattern(target)} is not declared.`, at));
