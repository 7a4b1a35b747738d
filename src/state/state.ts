import { type Address, compareAddresses } from "../language/addresses/address.ts";
import type { BlockSet } from "../language/addresses/block-set.ts";
import type { ProviderRef } from "../language/addresses/provider.ts";
import { markedPaths, markPaths, type Path } from "../language/values/path.ts";
import { COPIED, type Revealed, reveal, type Value } from "../language/values/value.ts";
import type { SecretKeys } from "../secrets/instance-keys.ts";

/** Compact JSON text. Only the provider's schema can say what it means, so it is not parsed here. */
export type RawJson = string;

/** Fields that another engine wrote and plumb does not know. They survive a round trip. */
export type UnknownFields = ReadonlyMap<string, RawJson>;

export type StoredObject = {
  readonly attributes: RawJson;
  /** Set if the attributes are in the form of Terraform 0.11: strings under keys such as `tags.%` and `ports.0`. */
  readonly isFlat?: boolean | undefined;
  readonly schemaVersion: number;
  readonly identity: { readonly version: number; readonly json: RawJson } | undefined;
  readonly private: Uint8Array | undefined;
  readonly tainted: boolean;
  readonly sensitive: readonly Path[];
  /** Its copied secrets. Absent if it holds no secret at all, or if another engine wrote it. */
  readonly copies?: readonly Path[] | undefined;
  readonly dependencies: BlockSet;
  readonly createBeforeDestroy: boolean;
  /** Its block had `destroy = false` when it was last applied. That holds once the block is gone. */
  readonly skipDestroy?: true | undefined;
  readonly unknownFields?: UnknownFields | undefined;
};

/** Holds at least one object. */
export type StoredInstance = {
  readonly address: Address;
  readonly provider: ProviderRef;
  readonly current: StoredObject | undefined;
  /** Old objects that a create-first replacement has not deleted yet. */
  readonly deposed: ReadonlyMap<string, StoredObject>;
  /** Those of the resource that holds this instance. */
  readonly unknownFields?: UnknownFields | undefined;
};

export const noObjects: Omit<StoredInstance, "address" | "provider"> = {
  current: undefined,
  deposed: new Map(),
  unknownFields: undefined,
};

export function objectsOf(instance: StoredInstance | undefined): StoredObject[] {
  const objects = instance?.current ? [instance.current] : [];
  return instance?.deposed.size ? [...objects, ...instance.deposed.values()] : objects;
}

/** With the current object, or a deposed one, set or else removed. */
export function withObject(
  instance: StoredInstance,
  deposedKey: string | undefined,
  object: StoredObject | undefined,
): StoredInstance {
  const { address, provider, current, unknownFields } = instance;
  if (deposedKey === undefined) return { address, provider, current: object, deposed: instance.deposed, unknownFields };
  const deposed = new Map(instance.deposed);
  if (object) deposed.set(deposedKey, object);
  else deposed.delete(deposedKey);
  return { address, provider, current, deposed, unknownFields };
}

export type StoredOutput = {
  readonly value: Revealed;
  readonly sensitive: boolean;
  /** Its copied secrets. */
  readonly copies?: readonly Path[] | undefined;
  readonly unknownFields?: UnknownFields | undefined;
};

export const storedOutput = (value: Value, sensitive: boolean): StoredOutput => ({
  value: reveal(value),
  sensitive,
  ...(value.deepMarks & COPIED && { copies: markedPaths(value, COPIED) }),
});

/** With the marks of its copied secrets. */
export const outputValue = ({ value, copies = [] }: StoredOutput): Value => markPaths(value, copies, COPIED);

export type CheckStatus = "pass" | "fail" | "error" | "unknown";

/** The conditions of one block, and their outcome for each of its instances. */
export type CheckResult = {
  readonly kind: "resource" | "output" | "check" | "var";
  /** Without keys, such as `module.app.var.size`. */
  readonly id: string;
  readonly status: CheckStatus;
  readonly objects: readonly {
    readonly id: string;
    readonly status: CheckStatus;
    readonly messages: readonly string[];
    /** What to print in their place, if they hold a secret. Only a plan keeps this. */
    readonly shown?: readonly string[] | undefined;
  }[];
};

/** A create whose object may exist, and is not in the state. The address and `began` identify it. */
export type DoubtfulCreate = {
  readonly address: Address;
  readonly planned: RawJson;
  readonly began: string;
  /** Another run has since stored an object at the address. Creating one there again settles nothing. */
  readonly displaced?: boolean | undefined;
  /** What the provider called the object, if it is known to have been made, such as `id=vpc-12`. */
  readonly label?: string | undefined;
};

/** An invocation that a run had to make, and did not see succeed. */
export type UnfinishedAction = {
  readonly id: string;
  /** `owed`: its resource was being changed, and it had not started. `started`: nobody knows how it ended. */
  readonly status: "owed" | "started" | "failed";
  readonly action: string;
  /** The instance that triggered it, and the event. Absent for `-invoke`. */
  readonly resource?: string | undefined;
  readonly event?: string | undefined;
  readonly at: string;
  /** When an earlier invocation of the same started, whose end nobody knows. */
  readonly unansweredAt?: string | undefined;
};

/** An outside change that the state has taken in, and that nobody has kept or reverted yet. */
export type Hotfix = {
  readonly address: Address;
  readonly id: string | undefined;
  /** What was last applied, for each attribute that has changed. Undefined if the object was deleted. */
  readonly applied: ReadonlyMap<string, RawJson> | undefined;
  /** Those of the attributes that hold a secret. */
  readonly secret: readonly string[];
};

/** Facts that outlive a run. They are stored under the `plumb` key, when there are any. */
export type Notes = {
  readonly inDoubt: readonly DoubtfulCreate[];
  /** The last partial apply, until a full one follows it. `selection` holds its flags, as typed. */
  readonly partialApply: { readonly at: string; readonly selection: readonly string[] } | undefined;
  /** The instances whose keys are copied secrets. */
  readonly secretKeys?: SecretKeys;
  readonly hotfixes?: readonly Hotfix[] | undefined;
  /** Attributes that still list what another resource has withdrawn, each as an address, a space and a name. */
  readonly staleEchoes?: readonly string[] | undefined;
  readonly unfinishedActions?: readonly UnfinishedAction[] | undefined;
};

export type State = {
  /** Empty for a state that has never been written. */
  readonly lineage: string;
  readonly serial: number;
  /** By `address.id`. */
  readonly instances: ReadonlyMap<string, StoredInstance>;
  readonly outputs: ReadonlyMap<string, StoredOutput>;
  readonly checks: readonly CheckResult[];
  readonly notes: Notes;
  /** The release that wrote the file. */
  readonly writtenBy?: string | undefined;
  readonly unknownFields?: UnknownFields | undefined;
};

export const emptyState: State = {
  lineage: "",
  serial: 0,
  instances: new Map(),
  outputs: new Map(),
  checks: [],
  notes: { inDoubt: [], partialApply: undefined },
};

export const instancesInOrder = (state: State): StoredInstance[] =>
  [...state.instances.values()].sort((a, b) => compareAddresses(a.address, b.address));
