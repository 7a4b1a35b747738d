import type { Configuration } from "../../config/configuration.ts";
import type { Address } from "../../language/addresses/address.ts";
import type { SchemaLookup } from "../../providers/lifecycle/lookup.ts";
import type { State, StoredInstance, StoredObject } from "../../state/state.ts";
import type { Change, ObjectAddress, Plan } from "../plan/plan.ts";
import type { Evaluation } from "./evaluation.ts";
import type { MovedInstance } from "./moves.ts";
import type { Selected } from "./selection.ts";
import type { Uses } from "./uses.ts";

/** A plan, and what the checker has worked out for itself to hold it against. */
export type CheckContext = {
  readonly plan: Plan;
  /** The plan's changes of the objects that are not deposed, by address. */
  readonly changes: ReadonlyMap<string, Change>;
  readonly configuration: Configuration;
  readonly schemas: SchemaLookup;
  /** The state as it is stored. */
  readonly state: State;
  /** The instances of `state`, by the address that moves give them. */
  readonly stored: ReadonlyMap<string, MovedInstance>;
  /** What is deferred does not count as selected. */
  readonly selected: Selected;
  isDeferred(address: Address): boolean;
  readonly uses: Uses;
  readonly evaluation: Evaluation;
};

/** Names one object, in messages and as a key. */
export const objectId = ({ address, deposed }: ObjectAddress): string =>
  deposed === undefined ? address.id : `${address.id} (deposed ${deposed})`;

export function objectAt(instances: State["instances"], { address, deposed }: ObjectAddress): StoredObject | undefined {
  const instance = instances.get(address.id);
  return deposed === undefined ? instance?.current : instance?.deposed.get(deposed);
}

type PlacedObject = ObjectAddress & { readonly object: StoredObject };

/** The current object of an instance, and its deposed ones. */
export function objectsOf({ address, current, deposed }: StoredInstance): PlacedObject[] {
  const objects: PlacedObject[] = current ? [{ address, deposed: undefined, object: current }] : [];
  if (deposed.size > 0) for (const [key, object] of deposed) objects.push({ address, deposed: key, object });
  return objects;
}
