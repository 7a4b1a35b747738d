import { type Address, compareAddresses, enclosingIds, resourceId } from "../addresses/address.ts";
import type { ProviderRef } from "../addresses/provider.ts";
import { remember } from "../graph/maps.ts";
import { type Change, isReplace } from "../plan/plan.ts";
import { noObjects, type StoredInstance, type StoredObject, withObject } from "../state/state.ts";
import { compareText } from "../values/text.ts";
import type { Value } from "../values/value.ts";
import type { Moves } from "./moves.ts";

/** One object of an instance: the current one, or a deposed one. */
export type Slot = { readonly address: Address; readonly deposed?: string | undefined };

const inOrder = (a: Change, b: Change): number =>
  compareAddresses(a.address, b.address) || compareText(a.deposed ?? "", b.deposed ?? "");

/** What planning has found and decided so far. */
export class Book {
  /** The stored instances after moves. It never changes. */
  readonly stored: Moves["instances"];
  readonly origins: Moves["origins"];
  /** The same, as refresh, imports and reads leave them. */
  readonly prior: Map<string, StoredInstance>;
  /** Every instance that the configuration was seen to declare, selected or not. */
  readonly declared = new Map<string, Address>();
  /** The last value of each object that refresh found gone. */
  readonly vanished = new Map<string, Value>();
  /** The stored value of each instance that the walk came to and left out. */
  readonly leftOut = new Map<string, Value>();
  readonly #changes: Change[] = [];
  readonly #drift: Change[] = [];
  readonly #current = new Map<string, Change>();
  readonly #superseded = new Set<string>();
  /** How many instances of a block, under a module instance, have a change or may yet get one. */
  readonly #pending = new Map<string, Map<string, number>>();

  constructor({ instances, origins }: Moves, isSelected: (address: Address) => boolean) {
    this.stored = instances;
    this.origins = origins;
    this.prior = new Map(instances);
    // Orphans are planned last, so a stored object counts as changing until it is found not to.
    for (const { address, current } of instances.values()) if (current && isSelected(address)) this.#count(address, 1);
  }

  isKnown({ id }: Address): boolean {
    return this.declared.has(id) || this.stored.has(id);
  }

  /** Sets or, without an object, removes one object of the prior state. */
  store({ address, deposed: key }: Slot, provider: ProviderRef, object: StoredObject | undefined): void {
    const instance = withObject({ ...noObjects, ...this.prior.get(address.id), address, provider }, key, object);
    if (instance.current || instance.deposed.size > 0) this.prior.set(address.id, instance);
    else this.prior.delete(address.id);
  }

  addChange(change: Change): void {
    const { address, action } = change;
    this.#changes.push(change);
    if (change.deposed !== undefined) return;
    this.#current.set(address.id, change);
    this.#count(address, Number(action !== "no-op") - Number(this.stored.get(address.id)?.current !== undefined));
    if (action === "update" || isReplace(action) || (action === "create" && this.vanished.has(address.id))) {
      this.#superseded.add(resourceId(address.block, address.module));
    }
  }

  addDrift(change: Change): void {
    this.#drift.push(change);
  }

  changeAt({ id }: Address): Change | undefined {
    return this.#current.get(id);
  }

  /** Whether any instance of a resource is updated, replaced or created again. */
  hasSuperseded(resource: string): boolean {
    return this.#superseded.has(resource);
  }

  hasPending(block: string, under: string): boolean {
    return (this.#pending.get(block)?.get(under) ?? 0) > 0;
  }

  changes(): Change[] {
    return this.#changes.toSorted(inOrder);
  }

  drift(): Change[] {
    return this.#drift.toSorted(inOrder);
  }

  #count({ block, module }: Address, by: number): void {
    if (block.mode !== "managed" || by === 0) return;
    const counts = remember(this.#pending, block.id, () => new Map<string, number>());
    for (const under of enclosingIds(module)) counts.set(under, (counts.get(under) ?? 0) + by);
  }
}
