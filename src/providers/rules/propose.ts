// Builds the "proposed new state" that a provider starts its plan from: the configuration, with each unset computed
// attribute taken from the prior object.
//
//   prior      { id = "i-1", name = "old", size = 2 }      id is computed
//   config     { id = null,  name = "new", size = null }
//   proposed   { id = "i-1", name = "new", size = null }
//
// Nested blocks are paired with their prior objects by index or key. Those in a set have neither, so each is paired with
// a prior object that differs from it only in computed attributes.

import { identical } from "../../language/values/equality.ts";
import { mapParts, stepKey } from "../../language/values/path.ts";
import { nullValue, type Revealed, reveal, unknownValue, type Value } from "../../language/values/value.ts";
import type { AttributeSchema, BlockSchema } from "../schema.ts";
import { findAttributes, holdsOne, mapAttributes, mapFields, type Nested, nestedAt, partOf, partsOf } from "./walk.ts";

/** The configuration, with the computed attributes that it leaves unset taken from the prior object. */
export const proposeState = (schema: BlockSchema, prior: Value, config: Value): Revealed =>
  reveal(proposeObject(schema, prior, config));

/** What is known of a data source before it is read. */
export const proposeDataState = (schema: BlockSchema, config: Value): Revealed =>
  reveal(
    mapAttributes(schema, config, ({ computed, type }, { kind }) =>
      computed && kind === "null" ? unknownValue(type) : undefined,
    ),
  );

function proposeObject(schema: BlockSchema, prior: Value, config: Value): Value {
  if (prior.kind !== "mapping") return config;
  return mapFields(config, (configured, name) => {
    const attribute = schema.attributes.get(name);
    const before = partOf(prior, name);
    if (attribute?.computed && configured.kind === "null")
      return wasConfigured(attribute, before) ? configured : before;
    const nested = nestedAt(schema, name);
    return nested ? proposeNested(nested, before, configured) : configured;
  });
}

/** A provider cannot have computed an object that holds arguments, so the user set it, and has now removed it. */
function wasConfigured({ optional, nested }: AttributeSchema, prior: Value): boolean {
  if (!optional || !nested) return false;
  const objects = holdsOne(nested) ? [prior] : partsOf(prior).map(([, object]) => object);
  const isArgument = ({ computed }: AttributeSchema, { kind }: Value): boolean => !computed && kind !== "null";
  return objects.some((object) => findAttributes(nested.schema, object, isArgument).length > 0);
}

function proposeNested(nested: Nested, prior: Value, config: Value): Value {
  const { schema } = nested;
  if (holdsOne(nested)) return proposeObject(schema, prior, config);
  if (nested.nesting !== "set") {
    return mapParts(config, (object, step) => proposeObject(schema, partOf(prior, stepKey(step)), object));
  }
  const unused = prior.kind === "sequence" ? [...prior.items] : [];
  return mapParts(config, (object) => {
    const at = unused.findIndex((candidate) => couldComeFrom(schema, candidate, object));
    const [match = nullValue()] = at < 0 ? [] : unused.splice(at, 1);
    return proposeObject(schema, match, object);
  });
}

/** Whether a prior object differs from a configured one only in computed attributes that are unset. */
function couldComeFrom(schema: BlockSchema, prior: Value, config: Value): boolean {
  if (prior.kind !== "mapping" || config.kind !== "mapping") return identical(prior, config);
  for (const [name, configured] of config.entries) {
    const before = partOf(prior, name);
    if (identical(before, configured) || (configured.kind === "null" && schema.attributes.get(name)?.computed))
      continue;
    const nested = nestedAt(schema, name);
    if (!nested || !allCouldComeFrom(nested, before, configured)) return false;
  }
  return true;
}

function allCouldComeFrom(nested: Nested, prior: Value, config: Value): boolean {
  if (holdsOne(nested)) return couldComeFrom(nested.schema, prior, config);
  const objects = partsOf(config);
  if (nested.nesting === "set" || prior.kind !== config.kind || partsOf(prior).length !== objects.length) return false;
  return objects.every(([step, object]) => couldComeFrom(nested.schema, partOf(prior, stepKey(step)), object));
}
