import { diagnosticsOf } from "../../base/diagnostic.ts";
import type { Address } from "../../language/addresses/address.ts";
import { EPHEMERAL, SKIPPED, unknownValue, type Value, withMarks } from "../../language/values/value.ts";
import { decodeStored } from "../../providers/lifecycle/stored.ts";
import type { ResourceSchema } from "../../providers/schema.ts";
import type { State, StoredObject } from "../../state/state.ts";
import { blockValue, type Instance } from "./instance.ts";
import type { Run } from "./run.ts";
import { type Phase, Scope } from "./scope.ts";

/** A partial plan, its explanation and its check each look up all that it leaves out. */
const decoded = new WeakMap<StoredObject, { readonly schema: ResourceSchema; readonly value: Value }>();

/**
 * An instance's value in the state. Undefined if it has no object, or if its provider would have to upgrade it first.
 */
export function storedValue(run: Run, instances: State["instances"], address: Address): Value | undefined {
  const stored = instances.get(address.id);
  const object = stored?.current;
  if (!object) return undefined;
  try {
    const schema = run.providers.resource(stored.provider.source, address.block);
    if (object.schemaVersion !== schema.version) return undefined;
    const known = decoded.get(object);
    if (known?.schema === schema) return known.value;
    const { value } = decodeStored(object, schema);
    decoded.set(object, { schema, value });
    return value;
  } catch (caught) {
    return void diagnosticsOf(caught);
  }
}

export function unknownObject({ providers }: Run, { node }: Pick<Instance, "node">): Value {
  const { block } = providers.resource(node.provider.ref.source, node.block);
  return withMarks(unknownValue(block.type), node.block.mode === "ephemeral" ? EPHEMERAL : 0);
}

/** The value of an instance that is not selected, and that has no stored value to stand at. */
export const missingObject = (run: Run, instance: Pick<Instance, "node">): Value =>
  withMarks(unknownObject(run, instance), SKIPPED);

/** A scope that changes nothing, in which a resource is whatever `find` gives, or else unknown. */
export function lookupScope(
  run: Run,
  find: (instance: Instance) => Promise<Value> | Value | undefined,
  overrides: Partial<Phase> = {},
): Scope {
  const scope: Scope = new Scope(run, {
    keys: "tolerant",
    keepsOrder: false,
    conditions: "untested",
    applying: false,
    impure: false,
    pinsFiles: false,
    resource: (node, frame) =>
      blockValue(scope, node, frame, (instance) => find(instance) ?? unknownObject(run, instance)),
    ...overrides,
  });
  return scope;
}
