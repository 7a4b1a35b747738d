import { diagnosticsOf } from "../diagnostics/diagnostic.ts";
import type { Address, Block, Key, ModuleInstance, ModulePath } from "./address.ts";
import { parsePattern } from "./parse.ts";
import type { Pattern } from "./pattern.ts";

/** An address as `-target`, `-exclude` and `-replace` take it, in which `*` may be part of a name or a whole key. */
export type Selector = { readonly text: string; readonly pattern: Pattern; readonly isWild: boolean };

// The parser knows no `*`, so it is handed a letter that no one writes, and a key that holds only that letter.
const STAR = "\u02AD";
const ANY_KEY = STAR;

export function parseSelector(text: string): Selector {
  const spelled = text.replace(/"(?:[^"\\]|\\.)*"|\[\*\]|\*/g, (found) =>
    found === "*" ? STAR : found === "[*]" ? `["${ANY_KEY}"]` : found,
  );
  try {
    return { text, pattern: parsePattern(spelled), isWild: spelled !== text };
  } catch (caught) {
    diagnosticsOf(caught);
    // Fails too, and quotes what the user wrote.
    return { text, pattern: parsePattern(text), isWild: false };
  }
}

function nameFits(wanted: string, name: string | undefined): boolean {
  if (name === undefined || !wanted.includes(STAR)) return wanted === name;
  const [first = "", ...others] = wanted.split(STAR);
  const last = others.pop() ?? "";
  let at = first.length;
  for (const part of others) {
    const found = name.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return name.startsWith(first) && name.endsWith(last) && at <= name.length - last.length;
}

const keyFits = (wanted: Key, key: Key | undefined, open: boolean): boolean =>
  wanted === ANY_KEY || wanted === key || (open && wanted === null);

function pathFits({ calls, resource }: Pattern, path: ModulePath): boolean {
  if (resource ? path.length !== calls.length : path.length < calls.length) return false;
  return calls.every(({ name }, depth) => nameFits(name, path[depth]));
}

/** Whether any instance of a block could match, whatever its keys. */
export function selectsBlock({ pattern }: Selector, block: Block): boolean {
  const { resource } = pattern;
  const isNamed =
    !resource ||
    (resource.mode === block.mode && nameFits(resource.type, block.type) && nameFits(resource.name, block.name));
  return isNamed && pathFits(pattern, block.module);
}

/**
 * Whether the keys of a module instance, or of one on the way to it, leave a match possible. Only the last step, or
 * one whose name has a `*`, may leave its key open: `module.m.a.b` does not match `module.m[0].a.b`.
 */
export function allowsKeys({ pattern: { calls, resource } }: Selector, { keys }: ModuleInstance): boolean {
  return keys.every((key, depth) => {
    const call = calls[depth];
    return !call || keyFits(call.key, key, call.name.includes(STAR) || (!resource && depth === calls.length - 1));
  });
}

/** With `exactly`, a resource without a key means only the instance that has none, as `-replace` takes it. */
export const selects = (selector: Selector, address: Address, exactly = false): boolean =>
  selectsBlock(selector, address.block) &&
  allowsKeys(selector, address.module) &&
  keyFits(selector.pattern.resource?.key ?? null, address.key, !exactly);
