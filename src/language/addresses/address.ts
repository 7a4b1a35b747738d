import { getOrCreate } from "../../base/maps.ts";
import { quoteHcl } from "../syntax/quote.ts";
import { compareText } from "../values/text.ts";

/** An index under `count`, a key under `for_each`, and otherwise null. */
export type Key = string | number | null;
export type Mode = "managed" | "data" | "ephemeral" | "list" | "action";

/** The names of the calls that lead to a module; empty for the root. */
export type ModulePath = readonly string[];

/** `keys` has one entry for each name in `path`. Every `id` is the address as Terraform prints it. */
export type ModuleInstance = { readonly path: ModulePath; readonly keys: readonly Key[]; readonly id: string };

/** A resource or action block, without any keys. */
export type Block = {
  readonly module: ModulePath;
  readonly mode: Mode;
  readonly type: string;
  readonly name: string;
  readonly id: string;
};

/** One instance of a resource block. */
export type Address = {
  readonly block: Block;
  readonly module: ModuleInstance;
  readonly key: Key;
  readonly id: string;
};

export function formatKey(key: Key): string {
  if (key === null) return "";
  return `[${typeof key === "number" ? key : quoteHcl(key)}]`;
}

/** Puts a name after a module's id, which is empty for the root. */
export const within = (moduleId: string, name: string): string => (moduleId ? `${moduleId}.${name}` : name);

export const modulePathId = (path: ModulePath): string => (path.length > 0 ? `module.${path.join(".module.")}` : "");

export const rootInstance: ModuleInstance = { path: [], keys: [], id: "" };

export const childInstance = (parent: ModuleInstance, name: string, key: Key): ModuleInstance => ({
  path: [...parent.path, name],
  keys: [...parent.keys, key],
  id: within(parent.id, `module.${name}${formatKey(key)}`),
});

export const moduleInstance = (path: ModulePath, keys: readonly Key[]): ModuleInstance =>
  path.reduce((parent, name, depth) => childInstance(parent, name, keys[depth] ?? null), rootInstance);

/** The enclosing instance that is `depth` calls below the root. */
export const ancestorAt = (module: ModuleInstance, depth: number): ModuleInstance =>
  depth >= module.path.length
    ? module
    : depth === 0
      ? rootInstance
      : moduleInstance(module.path.slice(0, depth), module.keys);

const enclosing = new WeakMap<ModuleInstance, readonly string[]>();

/** The ids of a module instance and of those around it, by depth: the root's comes first. */
export const enclosingIds = (module: ModuleInstance): readonly string[] =>
  getOrCreate(enclosing, module, () =>
    Array.from({ length: module.path.length + 1 }, (_, depth) => ancestorAt(module, depth).id),
  );

/** A block's name inside its own module, such as `data.aws_region.here`. */
export const localName = ({ mode, type, name }: Pick<Block, "mode" | "type" | "name">): string =>
  `${mode === "managed" ? "" : `${mode}.`}${type}.${name}`;

export const blockOf = (module: ModulePath, mode: Mode, type: string, name: string): Block => ({
  module,
  mode,
  type,
  name,
  id: within(modulePathId(module), localName({ mode, type, name })),
});

/** Names all instances of a block in one module instance. */
export const resourceId = (block: Block, module: ModuleInstance): string =>
  within(module.id, block.module.length === 0 ? block.id : localName(block));

export const addressOf = (block: Block, module: ModuleInstance, key: Key): Address => ({
  block,
  module,
  key,
  id: resourceId(block, module) + formatKey(key),
});

const keyRank = (key: Key): number => (key === null ? 0 : typeof key === "number" ? 1 : 2);

export function compareKeys(a: Key, b: Key): number {
  if (typeof a === "number" && typeof b === "number") return a - b;
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  return keyRank(a) - keyRank(b);
}

/** Shallow modules come first, as in Terraform's lists. */
function compareModules(a: ModuleInstance, b: ModuleInstance): number {
  if (a === b) return 0;
  if (a.path.length !== b.path.length) return a.path.length - b.path.length;
  for (let depth = 0; depth < a.path.length; depth++) {
    const order =
      compareText(a.path[depth] ?? "", b.path[depth] ?? "") ||
      compareKeys(a.keys[depth] ?? null, b.keys[depth] ?? null);
    if (order) return order;
  }
  return 0;
}

const compareBlockNames = (a: Block, b: Block): number =>
  compareText(a.mode, b.mode) || compareText(a.type, b.type) || compareText(a.name, b.name);

export const compareAddresses = (a: Address, b: Address): number =>
  compareModules(a.module, b.module) ||
  (a.block === b.block ? 0 : compareBlockNames(a.block, b.block)) ||
  compareKeys(a.key, b.key);
