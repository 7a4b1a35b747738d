import { getOrCreate } from "../../base/maps.ts";
import type { Reach } from "../../config/reach.ts";
import { type Address, compareAddresses, enclosingIds, resourceId } from "../../language/addresses/address.ts";
import type { ProviderRef } from "../../language/addresses/provider.ts";
import { compareText } from "../../language/values/text.ts";
import type { Value } from "../../language/values/value.ts";
import { noObjects, type StoredInstance, type StoredObject, withObject } from "../../state/state.ts";
import { type Change, type Invocation, isReplace, type ObjectAddress } from "../plan/plan.ts";
import type { Moves } from "./moves.ts";

const inOrder = (a: ObjectAddress, b: ObjectAddress): number =>
  compareAddresses(a.address, b.address) || compareText(a.deposed ?? "", b.deposed ?? "");

/** Collects the changes, the drift and the prior state of a plan, as its instances are planned in any order. */
export class PlanBuilder {
  /** The stored instances after moves. It never changes. */
  readonly stored: Moves["instances"];
  readonly origins: Moves["origins"];
  /** The stored instances as refresh, imports and reads of data sources leave them. */
  readonly prior: Map<string, StoredInstance>;
  /** Every instance that the configuration was seen to declare, selected or not. */
  readonly declared = new Map<string, Address>();
  /** The stored value of each instance that a selected one uses, but that is not selected. */
  readonly leftOut = new Map<string, Value>();
  /** The instances of that kind that have no stored value. */
  readonly missing: Address[] = [];
  /** What each data source and ephemeral resource gave, and what the former was asked. */
  readonly reads = new Map<string, { readonly config?: Value; readonly value: Value }>();
  /** The instances whose current objects were not read again. */
  readonly unread = new Map<string, Address>();
  invocations: readonly Invocation[] = [];
  #vanished: ObjectAddress[] = [];
  readonly #lastValues = new Map<string, Value>();
  /** The blocks that read outputs which another root has planned. */
  readonly upstreamReads = new Set<string>();
  #changes: Change[] = [];
  #drift: Change[] = [];
  readonly #current = new Map<string, Change>();
  readonly #supersededValue = new Set<string>();
  /** How many instances of a block, under a module instance, have a change or may yet get one. */
  readonly #pending = new Map<string, Map<string, number>>();

  constructor({ instances, origins }: Moves, isSelected: (address: Address) => boolean) {
    this.stored = instances;
    this.origins = origins;
    this.prior = new Map(instances);
    // Orphans are planned last, so a stored object counts as changing until it is found not to.
    for (const { address, current } of instances.values()) if (current && isSelected(address)) this.#count(address, 1);
  }

  get changeCount(): number {
    return this.#changes.length;
  }

  /** Takes in an instance that was not selected at the start. */
  admit(address: Address): void {
    if (this.stored.get(address.id)?.current) this.#count(address, 1);
  }

  isKnown({ id }: Address): boolean {
    return this.declared.has(id) || this.stored.has(id);
  }

  /** Sets or, without an object, removes one object of the prior state. */
  store({ address, deposed: key }: ObjectAddress, provider: ProviderRef, object: StoredObject | undefined): void {
    const { current, deposed, unknownFields } = this.prior.get(address.id) ?? noObjects;
    const instance = withObject({ address, provider, current, deposed, unknownFields }, key, object);
    if (instance.current || instance.deposed.size > 0) this.prior.set(address.id, instance);
    else this.prior.delete(address.id);
  }

  addChange(change: Change): void {
    const { address, action } = change;
    this.#changes.push(change);
    if (change.deposed !== undefined) return;
    this.#current.set(address.id, change);
    // What another root has planned is known now, so nothing has to wait for that read.
    const readsUpstream = change.reason === "read_because_upstream_pending";
    if (readsUpstream) this.upstreamReads.add(address.block.id);
    const isPending = action !== "no-op" && !readsUpstream;
    this.#count(address, Number(isPending) - Number(this.stored.get(address.id)?.current !== undefined));
    if (action === "update" || isReplace(action) || (action === "create" && this.#lastValues.has(address.id))) {
      this.#supersededValue.add(resourceId(address.block, address.module));
    }
  }

  /** Takes back all that was found and planned for some instances, and the changes of some deposed objects. */
  retract(instances: readonly ObjectAddress[], deposed: readonly ObjectAddress[]): void {
    const ids = new Set(instances.map(({ address }) => address.id));
    const objects = new Set(deposed.map((one) => `${one.address.id} ${one.deposed}`));
    const stays = ({ address }: ObjectAddress): boolean => !ids.has(address.id);
    this.#changes = this.#changes.filter((one) => stays(one) && !objects.has(`${one.address.id} ${one.deposed}`));
    this.#drift = this.#drift.filter(stays);
    this.#vanished = this.#vanished.filter(stays);
    for (const id of ids) {
      const stored = this.stored.get(id);
      this.#current.delete(id);
      this.unread.delete(id);
      if (stored) this.prior.set(id, stored);
      else this.prior.delete(id);
    }
  }

  addDrift(change: Change): void {
    this.#drift.push(change);
  }

  /** Records that refresh found an object gone. */
  addVanished({ address, deposed }: ObjectAddress, lastValue: Value): void {
    this.#vanished.push({ address, deposed });
    if (deposed === undefined) this.#lastValues.set(address.id, lastValue);
  }

  /** The stored value of an instance's current object, if refresh found that gone. */
  vanishedValue({ id }: Address): Value | undefined {
    return this.#lastValues.get(id);
  }

  changeAt({ id }: Address): Change | undefined {
    return this.#current.get(id);
  }

  /** Whether any instance of a resource is updated, replaced or created again. */
  hasSuperseded(resource: string): boolean {
    return this.#supersededValue.has(resource);
  }

  hasPending(block: string, under: string): boolean {
    return (this.#pending.get(block)?.get(under) ?? 0) > 0;
  }

  /** Whether any of the blocks that an instance reaches has a change pending, in the module instances that count. */
  hasAnyPending(reached: Reach, { module }: Address): boolean {
    for (const [block, depth] of reached) if (this.hasPending(block, enclosingIds(module)[depth] ?? "")) return true;
    return false;
  }

  changes(): Change[] {
    return this.#changes.toSorted(inOrder);
  }

  vanished(): ObjectAddress[] {
    return this.#vanished.toSorted(inOrder);
  }

  drift(): Change[] {
    return this.#drift.toSorted(inOrder);
  }

  #count({ block, module }: Address, by: number): void {
    if (block.mode !== "managed" || by === 0) return;
    const counts = getOrCreate(this.#pending, block.id, () => new Map<string, number>());
    for (const under of enclosingIds(module)) counts.set(under, (counts.get(under) ?? 0) + by);
  }
}
