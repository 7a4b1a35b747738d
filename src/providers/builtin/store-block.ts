// The `store` block of terraform_data keeps a write-only input in the state, as `output` or as `sensitive_output`.
// Without a `version` it follows the input. With one it takes the input again only when the version changes.
import { identical } from "../../language/values/equality.ts";
import { boolType, dynamicType } from "../../language/values/type.ts";
import { nullValue, unknownValue, type Value } from "../../language/values/value.ts";
import { attributeSchema, blockSchema, nestedBlock } from "../define-schema.ts";
import { mapFields, partOf } from "../rules/walk.ts";

export const STORE_OUTPUTS = ["output", "sensitive_output"] as const;

export const storeBlock = nestedBlock({
  nesting: "single",
  schema: blockSchema({
    attributes: {
      input: attributeSchema({ type: dynamicType, optional: true, writeOnly: true }),
      version: attributeSchema({ type: dynamicType, optional: true }),
      sensitive: attributeSchema({ type: boolType, optional: true }),
      replace: attributeSchema({ type: boolType, optional: true }),
      output: attributeSchema({ type: dynamicType, computed: true }),
      sensitive_output: attributeSchema({ type: dynamicType, computed: true, sensitive: true }),
    },
  }),
});

export const withFields = (object: Value, fields: Readonly<Record<string, Value>>): Value =>
  mapFields(object, (field, name) => fields[name] ?? field);

function mayBeSet(store: Value, name: "sensitive" | "replace"): boolean {
  const flag = partOf(store, name);
  return flag.kind === "unknown" || (flag.kind === "bool" && flag.value);
}

function holding(store: Value, value: Value): Value {
  if (!partOf(store, "sensitive").whollyKnown)
    return withFields(store, { output: unknownValue(dynamicType), sensitive_output: unknownValue(dynamicType) });
  const [output, sensitive_output] = mayBeSet(store, "sensitive") ? [nullValue(), value] : [value, nullValue()];
  return withFields(store, { output, sensitive_output });
}

const isSame = (a: Value, b: Value): boolean =>
  (a.kind === "null" && b.kind === "null") || (b.whollyKnown && identical(a, b));

/** `prior` is null for a new object. A new value is unknown until the apply, since no plan may hold the input. */
export function planStore(prior: Value, proposed: Value, config: Value): Value {
  if (proposed.kind !== "mapping") return proposed;
  const [input, version] = [partOf(config, "input"), partOf(proposed, "version")];
  const held = partOf(prior, mayBeSet(prior, "sensitive") ? "sensitive_output" : "output");
  const stays = version.kind === "null" ? isSame(held, input) : isSame(partOf(prior, "version"), version);
  // A version that is not known yet may turn out to keep the old value, whose type may be another.
  const type = version.whollyKnown ? input.type : dynamicType;
  return holding(proposed, prior.kind !== "null" && stays ? held : unknownValue(type));
}

/** The outputs whose change replaces the object. */
export const replacingOutputs = (prior: Value, planned: Value): string[] =>
  mayBeSet(planned, "replace")
    ? STORE_OUTPUTS.filter((name) => !isSame(partOf(prior, name), partOf(planned, name)))
    : [];

export const applyStore = (planned: Value, config: Value): Value =>
  planned.whollyKnown ? planned : holding(planned, partOf(config, "input"));
