import { equalNumbers } from "./number.ts";
import { violates } from "./refinement.ts";
import { fingerprint } from "./set-order.ts";
import { conformsTo } from "./type.ts";
import type { Value, ValueOf } from "./value.ts";

/** The same type and structure. Marks and refinements do not count, so unknowns of one type are identical. */
export function identical(a: Value, b: Value): boolean {
  if (a === b) return true;
  if (a.type !== b.type) return false;
  switch (a.kind) {
    case "null":
    case "unknown":
      return b.kind === a.kind;
    case "string":
    case "bool":
      return b.kind === a.kind && a.value === b.value;
    case "number":
      return b.kind === "number" && equalNumbers(a.value, b.value);
    case "sequence":
      return b.kind === "sequence" && a.items.length === b.items.length && haveSameItems(a, b);
    case "mapping":
      return b.kind === "mapping" && a.entries.size === b.entries.size && haveSameEntries(a, b);
  }
}

function haveSameItems(a: ValueOf<"sequence">, b: ValueOf<"sequence">): boolean {
  if (a.items.every((item, at) => identical(item, b.items[at] ?? item))) return true;
  // Set order leaves ties between items that differ only in the later digits of a number.
  return a.type.kind === "set" && contentOf(a) === contentOf(b);
}

function haveSameEntries(a: ValueOf<"mapping">, b: ValueOf<"mapping">): boolean {
  let areSame = true;
  a.entries.forEach((item, key) => {
    const other = areSame && b.entries.get(key);
    areSame = other ? identical(item, other) : false;
  });
  return areSame;
}

const contentOf = (set: ValueOf<"sequence">): string => JSON.stringify(set.items.map(fingerprint).sort());

/** The language's `==`, which converts nothing. Undefined while unknown parts leave the answer open. */
export function decideEqual(a: Value, b: Value): boolean | undefined {
  if (a.kind === "unknown") return b.kind !== "unknown" && rulesOut(a, b) ? false : undefined;
  if (b.kind === "unknown") return rulesOut(b, a) ? false : undefined;
  if (a.kind === "null" || b.kind === "null") return a.kind === b.kind;
  if (a.whollyKnown && b.whollyKnown) return identical(a, b);
  if (hasOpenType(a) || hasOpenType(b)) {
    return conformsTo(a.type, b.type) || conformsTo(b.type, a.type) ? undefined : false;
  }
  if (a.type !== b.type) return false;
  if (a.kind === "sequence" && b.kind === "sequence" && a.type.kind !== "set") {
    if (a.items.length !== b.items.length) return false;
    for (const [at, item] of a.items.entries()) {
      const answer = decideEqual(item, b.items[at] ?? item);
      if (!answer) return answer;
    }
  } else if (a.kind === "mapping" && b.kind === "mapping") {
    if (a.entries.size !== b.entries.size) return false;
    for (const [key, item] of a.entries) {
      const other = b.entries.get(key);
      if (!other || decideEqual(item, other) === false) return false;
    }
  }
  return undefined;
}

function rulesOut(unknown: ValueOf<"unknown">, known: Value): boolean {
  if (violates(known, unknown.refinement)) return true;
  return known.kind !== "null" && !conformsTo(known.type, unknown.type) && !hasOpenType(known);
}

function hasOpenType(value: Value): boolean {
  if (value.whollyKnown || !value.type.hasDynamic) return false;
  if (value.kind === "sequence") return value.items.some(hasOpenType);
  return value.kind !== "mapping" || [...value.entries.values()].some(hasOpenType);
}
