// Checks a provider's plan against the configuration. A provider may fill in computed attributes that the user left
// unset, and may keep a prior value that it takes to mean the same as the configured one. It may change nothing else:
//
//   attribute      configured   prior    planned
//   name           "web"        null     "web"     valid
//   name           "WEB"        "web"    "web"     valid: the provider keeps the prior value
//   name           "WEB"        null     "web"     a violation
//   id, computed   null         null     unknown   valid
//   size           null         null     1         a violation, since size is not computed
//
// A write-only attribute must be planned as null, and nested blocks must keep their number. Providers on the older SDK
// break these rules routinely, so lifecycle/plan.ts checks only their write-only attributes.

import { identical } from "../../language/values/equality.ts";
import { formatPath, type Path, partAt, stepKey } from "../../language/values/path.ts";
import { lengthBounds } from "../../language/values/refinement.ts";
import type { Value } from "../../language/values/value.ts";
import type { AttributeSchema, BlockSchema } from "../schema.ts";
import { holdsOne, type Nested, partOf, partsOf } from "./walk.ts";

type ValuesAtPath = { readonly path: Path; readonly prior: Value; readonly config: Value; readonly planned: Value };

export const violation = (path: Path, what: string): string => `${formatPath(path) || "The object"} ${what}`;

/** Where a provider's plan departs from the configuration. Each message gives a path, and never a value. */
export const planViolations = (schema: BlockSchema, prior: Value, config: Value, planned: Value): string[] =>
  checkObject(schema, { path: [], prior, config, planned });

const same = (a: Value, b: Value): boolean =>
  identical(a, b) || (a.kind === b.kind && (a.kind === "null" || a.kind === "unknown"));

function descend({ path, prior, config, planned }: ValuesAtPath, step: Path[number]): ValuesAtPath {
  const key = stepKey(step);
  return {
    path: [...path, step],
    prior: partOf(prior, key),
    config: partOf(config, key),
    planned: partOf(planned, key),
  };
}

const isNullOrUnknown = ({ kind }: Value): boolean => kind === "null" || kind === "unknown";

/** Compares values of which one is null or unknown. Undefined if both have content, which the caller then compares. */
function checkPresence({ path, config, planned }: ValuesAtPath): string[] | undefined {
  if (!isNullOrUnknown(config) && !isNullOrUnknown(planned)) return undefined;
  const describe = (value: Value): string => (isNullOrUnknown(value) ? value.kind : "present");
  if (config.kind === planned.kind) return [];
  return [violation(path, `is ${describe(config)} in the configuration, but was planned as ${describe(planned)}`)];
}

function checkObject(schema: BlockSchema, values: ValuesAtPath): string[] {
  const absent = checkPresence(values);
  if (absent) return absent;
  const found: string[] = [];
  schema.attributes.forEach((own, attribute) => {
    const configured = partOf(values.config, attribute);
    const isLeftToProvider = own.computed && configured.kind === "null";
    if (own.writeOnly || !(isLeftToProvider || same(partOf(values.planned, attribute), configured)))
      found.push(...checkAttribute(own, descend(values, { attribute })));
  });
  schema.blocks.forEach((own, attribute) => {
    found.push(...checkNested(own, descend(values, { attribute })));
  });
  return found;
}

function checkAttribute(attribute: AttributeSchema, values: ValuesAtPath): string[] {
  const { path, prior, config, planned } = values;
  if (attribute.writeOnly) return planned.kind === "null" ? [] : [violation(path, "is write-only, but was planned")];
  if (config.kind === "null") return [violation(path, "is neither set nor computed, but was planned with a value")];
  // Keeping the prior value is how a provider says that the configured one means the same.
  if (prior.kind !== "null" && identical(planned, prior)) return [];
  const differs = violation(path, "was planned with a value other than the configured one");
  if (!attribute.nested) return [differs];
  const inner = checkNested(attribute.nested, values);
  return attribute.sensitive && inner.length > 0 ? [differs] : inner;
}

function checkNested(nested: Nested, values: ValuesAtPath): string[] {
  if (holdsOne(nested)) return checkObject(nested.schema, values);
  const absent = checkPresence(values);
  if (absent) return absent;
  const { path, config, planned } = values;
  const [[least, most], [plannedLeast, plannedMost]] = [lengthBounds(config), lengthBounds(planned)];
  if (plannedMost < least || plannedLeast > most) {
    return [violation(path, `has ${most} elements in the configuration, but ${plannedMost} in the plan`)];
  }
  // The elements of a set cannot be paired once the provider has filled them in.
  if (nested.nesting === "set") return [];
  return partsOf(config).flatMap(([step]) =>
    partAt(planned, stepKey(step))
      ? checkObject(nested.schema, descend(values, step))
      : violation([...path, step], "is in the configuration, but not in the plan"),
  );
}
