// Matches addresses against patterns, for -target, -replace, moved blocks, state commands, guard and test overrides.
// These differ in one thing: which steps stand for all their instances when they are written without a key.
//
//   pattern        address             "none"   "last"   "all"
//   module.m.a.b   module.m.a.b[0]     no       yes      yes
//   module.m.a.b   module.m[0].a.b     no       no       yes
//   module.m       module.m[0].a.b     no       yes      yes
//
// A `*` is any part of a name. A call that has one in its name stands for all its instances under every rule.

import type { Address, Block, Key, ModuleInstance } from "./address.ts";
import type { KeyPattern, Pattern } from "./pattern.ts";

/** The steps at which a missing key matches every key. At the others it matches only the instance without a key. */
export type OpenKeys = "none" | "last" | "all";

export function matchesName(wanted: string, name: string | undefined): boolean {
  if (wanted === name) return true;
  if (name === undefined || !wanted.includes("*")) return false;
  const [first = "", ...others] = wanted.split("*");
  const last = others.pop() ?? "";
  let at = first.length;
  for (const part of others) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && at <= name.length - last.length;
}

const matchesKey = (wanted: KeyPattern, key: Key, isOpen: boolean): boolean =>
  wanted.anyKey === true || wanted.key === key || (isOpen && wanted.key === null);

const matchesCallNames = ({ calls }: Pattern, path: readonly string[]): boolean =>
  calls.every(({ name }, depth) => matchesName(name, path[depth]));

/** Whether any instance of a block could match, whatever its keys. A module's pattern matches all that is inside it. */
export function matchesBlock(pattern: Pattern, { module, mode, type, name }: Block): boolean {
  const { calls, resource } = pattern;
  if (!resource) return matchesCallNames(pattern, module);
  const isNamed = resource.mode === mode && matchesName(resource.name, name) && matchesName(resource.type, type);
  return isNamed && module.length === calls.length && matchesCallNames(pattern, module);
}

/** Whether the keys of a module instance leave a match possible, in that module or below it. Names are not compared. */
export function matchesModuleKeys(
  { calls, resource }: Pattern,
  { keys }: ModuleInstance,
  open: OpenKeys = "last",
): boolean {
  return keys.every((key, depth) => {
    const call = calls[depth];
    const isLast = !resource && depth === calls.length - 1;
    return !call || matchesKey(call, key, open === "all" || (open === "last" && isLast) || call.name.includes("*"));
  });
}

/** Whether a pattern names this very module instance, and not one around it. */
export const matchesModule = (pattern: Pattern, module: ModuleInstance, open: OpenKeys): boolean =>
  !pattern.resource &&
  pattern.calls.length === module.path.length &&
  matchesCallNames(pattern, module.path) &&
  matchesModuleKeys(pattern, module, open);

export const matchesAddress = (pattern: Pattern, { block, module, key }: Address, open: OpenKeys = "last"): boolean =>
  (!pattern.resource || matchesKey(pattern.resource, key, open !== "none")) &&
  matchesBlock(pattern, block) &&
  matchesModuleKeys(pattern, module, open);

/** A pattern that is relative to a module, made absolute. It then applies in every instance of that module. */
export const insideModule = (path: readonly string[], pattern: Pattern): Pattern => ({
  ...pattern,
  calls: [...path.map((name) => ({ name, key: null, anyKey: true })), ...pattern.calls],
});
