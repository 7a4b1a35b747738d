// Checks that a later value keeps to a planned one. Apply uses it twice: on the new plan that it makes with the final
// values, and on the object that the provider returns.
//
//   planned                     later
//   "web"                       "web"     valid
//   "web"                       "WEB"     a violation: a known value changed
//   unknown string              "i-123"   valid
//   unknown, prefix "arn:"      "i-123"   a violation: it does not fit the refinement

import { aType } from "../../language/values/describe.ts";
import { identical } from "../../language/values/equality.ts";
import { type Path, partAt, stepKey } from "../../language/values/path.ts";
import { violates } from "../../language/values/refinement.ts";
import { fingerprint } from "../../language/values/set-order.ts";
import { conformsTo } from "../../language/values/type.ts";
import type { Value } from "../../language/values/value.ts";
import type { BlockSchema } from "../schema.ts";
import { violation } from "./plan-violations.ts";
import { nestedAt, partOf, partsOf } from "./walk.ts";

/**
 * Where a later value breaks the promise of a planned one: what was known must hold, and what was unknown must fit
 * its type and refinement. It may still be unknown. Each message gives a path, and never a value.
 */
export function resultViolations(schema: BlockSchema, planned: Value, actual: Value): string[] {
  if (planned.kind !== "mapping" || actual.kind !== "mapping") return compare(planned, actual, []);
  let violations: string[] = [];
  planned.entries.forEach((promised, attribute) => {
    const delivered = partOf(actual, attribute);
    const found = promised === delivered ? [] : compare(promised, delivered, [{ attribute }]);
    if (found.length === 0) return;
    // The keys of a sensitive map are secret too.
    const secret = schema.attributes.get(attribute)?.sensitive || nestedAt(schema, attribute)?.schema.hasSensitive;
    violations = violations.concat(
      secret || promised.deepMarks ? violation([{ attribute }], "differs from the plan") : found,
    );
  });
  return violations;
}

function compare(planned: Value, actual: Value, path: Path): string[] {
  const broken = (what: string): string[] => [violation(path, what)];
  const retyped = (): string[] => broken(`was planned as ${aType(planned.type)}, but now has another type`);
  if (planned.kind === "unknown") {
    if (actual.type.kind !== "dynamic" && !conformsTo(actual.type, planned.type)) return retyped();
    return violates(actual, planned.refinement) ? broken("is outside the range that was planned") : [];
  }
  if (actual.kind === "unknown") return broken("was known, but is now unknown");
  if (planned.kind === "null") return actual.kind === "null" ? [] : broken("was null, but now has a value");
  if (actual.kind === "null") return broken("had a value, but is now null");
  if (planned.whollyKnown && identical(planned, actual)) return [];
  if (planned.type.kind !== actual.type.kind) return retyped();
  if (planned.kind !== "sequence" && planned.kind !== "mapping") return broken("differs from the plan");
  if (planned.kind === "sequence" && actual.kind === "sequence" && planned.type.kind === "set") {
    return setsAgree(planned.items, actual.items) ? [] : broken("has other elements than were planned");
  }
  const pathTo = (key: string | number): Path => [
    ...path,
    planned.type.kind === "object" ? { attribute: String(key) } : { key },
  ];
  const kept = partsOf(planned).flatMap(([step, promised]) => {
    const part = partAt(actual, stepKey(step));
    return part ? compare(promised, part, pathTo(stepKey(step))) : violation(pathTo(stepKey(step)), "has vanished");
  });
  const added = partsOf(actual).filter(([step]) => !partAt(planned, stepKey(step)));
  return [...kept, ...added.map(([step]) => violation(pathTo(stepKey(step)), "has appeared"))];
}

/** Elements with unknown parts may turn out equal, so a set can shrink, but each side must account for the other. */
function setsAgree(planned: readonly Value[], actual: readonly Value[]): boolean {
  if (actual.length > planned.length) return false;
  const knownOf = (items: readonly Value[]): Set<string> =>
    new Set(items.filter((item) => item.whollyKnown).map(fingerprint));
  const [promised, delivered] = [knownOf(planned), knownOf(actual)];
  const fits = (before: Value, after: Value): boolean => compare(before, after, []).length === 0;
  return (
    planned.every((before) => delivered.has(fingerprint(before)) || actual.some((after) => fits(before, after))) &&
    actual.every((after) => promised.has(fingerprint(after)) || planned.some((before) => fits(before, after)))
  );
}
