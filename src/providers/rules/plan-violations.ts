import { identical } from "../../values/equality.ts";
import { formatPath, type Path, partAt, stepKey } from "../../values/path.ts";
import { lengthBounds } from "../../values/refinement.ts";
import type { Value } from "../../values/value.ts";
import type { AttributeSchema, BlockSchema } from "../schema.ts";
import { holdsOne, type Nested, partOf, partsOf } from "./walk.ts";

type Place = { readonly path: Path; readonly prior: Value; readonly config: Value; readonly planned: Value };

export const violation = (path: Path, what: string): string => `${formatPath(path) || "The object"} ${what}`;

/** Where a provider's plan departs from the configuration. Each message gives a path, and never a value. */
export const planViolations = (schema: BlockSchema, prior: Value, config: Value, planned: Value): string[] =>
  checkObject(schema, { path: [], prior, config, planned });

const same = (a: Value, b: Value): boolean =>
  identical(a, b) || (a.kind === b.kind && (a.kind === "null" || a.kind === "unknown"));

function descend({ path, prior, config, planned }: Place, step: Path[number]): Place {
  const key = stepKey(step);
  return {
    path: [...path, step],
    prior: partOf(prior, key),
    config: partOf(config, key),
    planned: partOf(planned, key),
  };
}

/** For a null or an unknown on either side, which leaves nothing inside to compare. */
function checkPresence({ path, config, planned }: Place): string[] | undefined {
  const isHollow = ({ kind }: Value): boolean => kind === "null" || kind === "unknown";
  if (!isHollow(config) && !isHollow(planned)) return undefined;
  const describe = (value: Value): string => (isHollow(value) ? value.kind : "present");
  if (config.kind === planned.kind) return [];
  return [violation(path, `is ${describe(config)} in the configuration, but was planned as ${describe(planned)}`)];
}

function checkObject(schema: BlockSchema, place: Place): string[] {
  const absent = checkPresence(place);
  if (absent) return absent;
  const found: string[] = [];
  schema.attributes.forEach((own, attribute) => {
    const isAsConfigured = !own.writeOnly && same(partOf(place.planned, attribute), partOf(place.config, attribute));
    if (!isAsConfigured) found.push(...checkAttribute(own, descend(place, { attribute })));
  });
  return [
    ...found,
    ...[...schema.blocks].flatMap(([attribute, own]) => checkNested(own, descend(place, { attribute }))),
  ];
}

function checkAttribute(attribute: AttributeSchema, place: Place): string[] {
  const { path, prior, config, planned } = place;
  if (attribute.writeOnly) return planned.kind === "null" ? [] : [violation(path, "is write-only, but was planned")];
  if (config.kind === "null") {
    return attribute.computed ? [] : [violation(path, "is neither set nor computed, but was planned with a value")];
  }
  // Keeping the prior value is how a provider says that the configured one means the same.
  if (prior.kind !== "null" && identical(planned, prior)) return [];
  const differs = violation(path, "was planned with a value other than the configured one");
  if (!attribute.nested) return [differs];
  const inner = checkNested(attribute.nested, place);
  return attribute.sensitive && inner.length > 0 ? [differs] : inner;
}

function checkNested(nested: Nested, place: Place): string[] {
  if (holdsOne(nested)) return checkObject(nested.schema, place);
  const absent = checkPresence(place);
  if (absent) return absent;
  const { path, config, planned } = place;
  const [[least, most], [plannedLeast, plannedMost]] = [lengthBounds(config), lengthBounds(planned)];
  if (plannedMost < least || plannedLeast > most) {
    return [violation(path, `has ${most} elements in the configuration, but ${plannedMost} in the plan`)];
  }
  // The elements of a set cannot be paired once the provider has filled them in.
  if (nested.nesting === "set") return [];
  return partsOf(config).flatMap(([step]) =>
    partAt(planned, stepKey(step))
      ? checkObject(nested.schema, descend(place, step))
      : violation([...path, step], "is in the configuration, but not in the plan"),
  );
}
