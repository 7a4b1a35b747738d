import { type Address, formatKey, type Key, localName, type Mode, type ModuleInstance } from "./address.ts";

/** A module call as a user names it. `key` is null when none was written. */
export type CallStep = { readonly name: string; readonly key: Key };

/** A module, a resource or one instance of either, as written in `-target`, `moved` or `state list`. */
export type Pattern = {
  readonly calls: readonly CallStep[];
  readonly resource?: { readonly mode: Mode; readonly type: string; readonly name: string; readonly key: Key };
};

export function formatPattern({ calls, resource }: Pattern): string {
  const parts = calls.map(({ name, key }) => `module.${name}${formatKey(key)}`);
  if (resource) parts.push(localName(resource) + formatKey(resource.key));
  return parts.join(".");
}

/** Only the last step may leave its key open: `module.m.a.b` does not match `module.m[0].a.b`. */
export function coversModule({ calls, resource }: Pattern, module: ModuleInstance): boolean {
  if (resource ? module.path.length !== calls.length : module.path.length < calls.length) return false;
  return calls.every(({ name, key }, depth) => {
    const open = key === null && !resource && depth === calls.length - 1;
    return name === module.path[depth] && (open || key === module.keys[depth]);
  });
}

export function covers(pattern: Pattern, { block, module, key }: Address): boolean {
  const { resource } = pattern;
  if (resource) {
    if (resource.name !== block.name || resource.type !== block.type || resource.mode !== block.mode) return false;
    if (resource.key !== null && resource.key !== key) return false;
  }
  return coversModule(pattern, module);
}
