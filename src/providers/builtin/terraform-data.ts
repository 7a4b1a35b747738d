import { randomUUID } from "node:crypto";
import { CodecError } from "../../language/values/codec.ts";
import { identical } from "../../language/values/equality.ts";
import { isJsonObject, parseJson } from "../../language/values/json.ts";
import { impliedType, valueFromJson } from "../../language/values/json-codec.ts";
import { type Path, valueAt } from "../../language/values/path.ts";
import { unknownNotNull } from "../../language/values/refinement.ts";
import { dynamicType, stringType } from "../../language/values/type.ts";
import { type Revealed, reveal, stringValue, unknownValue, type Value } from "../../language/values/value.ts";
import { attributeSchema, blockSchema } from "../define-schema.ts";
import { emptyObject } from "../rules/objects.ts";
import { partOf } from "../rules/walk.ts";
import type { BlockSchema, ResourceSchema } from "../schema.ts";
import { applyStore, planStore, replacingOutputs, STORE_OUTPUTS, storeBlock, withFields } from "./store-block.ts";

export const dataSchemaOf = (hasStore: boolean): ResourceSchema => ({
  version: 0,
  block: blockSchema({
    attributes: {
      id: attributeSchema({ type: stringType, computed: true }),
      input: attributeSchema({ type: dynamicType, optional: true }),
      output: attributeSchema({ type: dynamicType, computed: true }),
      triggers_replace: attributeSchema({ type: dynamicType, optional: true }),
    },
    blocks: hasStore ? { store: storeBlock } : {},
  }),
  identity: {
    version: 0,
    block: blockSchema({ attributes: { id: attributeSchema({ type: stringType, required: true }) } }),
  },
});

const pathOf = (...names: readonly string[]): Path => names.map((attribute) => ({ attribute }));

const READ_ONLY = [pathOf("id"), pathOf("output"), ...STORE_OUTPUTS.map((name) => pathOf("store", name))];

/** The first attribute that only the provider may set, and that the configuration does. */
export const readOnlyPathIn = (config: Value): Path | undefined =>
  READ_ONLY.find((path) => (valueAt(config, path)?.kind ?? "null") !== "null");

/** Leaves an object alone if it has no `store` block. */
function withStore(object: Value, change: (store: Value) => Value): Value {
  const store = partOf(object, "store");
  return store.kind === "mapping" ? withFields(object, { store: change(store) }) : object;
}

export function planData(
  prior: Revealed,
  proposed: Revealed,
  config: Revealed,
): { value: Revealed; requiresReplace: readonly Path[] } {
  if (proposed.kind === "null") return { value: proposed, requiresReplace: [] };
  const differs = (name: string): boolean => !identical(partOf(prior, name), partOf(proposed, name));
  const input = partOf(proposed, "input");
  const priorStore = partOf(prior, "store");
  const planned = withStore(proposed, (store) => planStore(priorStore, store, partOf(config, "store")));
  const outputs = prior.kind === "null" ? [] : replacingOutputs(priorStore, partOf(planned, "store"));
  const requiresReplace = outputs.map((name) => pathOf("store", name));
  if (prior.kind !== "null" && differs("triggers_replace")) requiresReplace.unshift(pathOf("triggers_replace"));
  if (prior.kind === "null" || requiresReplace.length > 0) {
    const output = input.kind === "null" ? input : unknownValue(input.type);
    return { value: reveal(withFields(planned, { id: unknownNotNull(stringType), output })), requiresReplace };
  }
  const value = differs("input") ? withFields(planned, { output: unknownValue(input.type) }) : planned;
  return { value: reveal(value), requiresReplace };
}

export function applyData(planned: Revealed, config: Revealed): Revealed {
  if (planned.kind === "null") return planned;
  const [id, output] = [partOf(planned, "id"), partOf(planned, "output")];
  const object = withFields(planned, {
    id: id.kind === "unknown" ? stringValue(randomUUID()) : id,
    output: output.kind === "unknown" ? partOf(planned, "input") : output,
  });
  return reveal(withStore(object, (store) => applyStore(store, partOf(config, "store"))));
}

export const importData = (schema: BlockSchema, id: Value): Revealed => reveal(withFields(emptyObject(schema), { id }));

/** The triggers become an object, which is what the same braces mean in `triggers_replace`. */
export function dataFromNullResource(schema: BlockSchema, text: string): Revealed {
  const json = parseJson(text);
  if (!isJsonObject(json)) throw new CodecError("an object is required");
  const triggers = json.get("triggers") ?? null;
  return reveal(
    withFields(emptyObject(schema), {
      id: valueFromJson(json.get("id") ?? null, stringType),
      triggers_replace: valueFromJson(triggers, impliedType(triggers)),
    }),
  );
}
