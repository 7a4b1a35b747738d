import type { JsonRecord, JsonValue } from "./json.ts";

/**
 * A value in a contract is JSON, in which "(known after apply)" stands for any value, and "(sensitive value)" for any
 * secret. A text that is spelled like one of them gets one more "(" in front. An object leaves out its nulls.
 */
type PromisedValue = JsonValue;

export type ContractChangeJson = {
  readonly address: string;
  /** The key of the object, if it is a deposed one. */
  readonly deposed?: string;
  /** `none` is for an object that is only moved or imported. */
  readonly action: "create" | "update" | "replace" | "destroy" | "forget" | "none";
  readonly create_first?: true;
  /** The replacement forgets the old object, and does not destroy it. */
  readonly forgets_old?: true;
  readonly moved_from?: string;
  /** The `id` or the `identity`. */
  readonly import?: PromisedValue;
  /** The new value at each path that changes, such as `tags.Owner` or `rule[0].port`. */
  readonly attributes?: JsonRecord<PromisedValue>;
  /** The rest of a replaced object, so that a replacement that failed half-way can be finished. */
  readonly kept?: JsonRecord<PromisedValue>;
};

export type ContractOutputJson = {
  readonly name: string;
  readonly action: "create" | "update" | "destroy";
  readonly value?: PromisedValue;
};

/** One run of an action. Those of one instance and event are listed in the order in which they run. */
export type ContractInvocationJson = {
  readonly address: string;
  /** Such as `after_create of aws_instance.web`, or `-invoke`. */
  readonly on: string;
  readonly config: PromisedValue;
};

export type ContractStateJson = {
  readonly backend: string;
  readonly workspace: string;
  /** The backend's settings that tell this state from others, such as `bucket` and `key`. Never a credential. */
  readonly settings: JsonRecord<string>;
  /** Absent for a state that does not exist yet, and in the contract of another engine's plan. */
  readonly lineage?: string;
};

export type ContractRootJson = {
  /** The root module's directory, from the top of the repository. */
  readonly name: string;
  /** Absent if another engine's plan was judged in a directory that is not initialized. */
  readonly state?: ContractStateJson;
  readonly changes: readonly ContractChangeJson[];
  readonly outputs: readonly ContractOutputJson[];
  /** Absent if no action is invoked. */
  readonly invocations?: readonly ContractInvocationJson[];
  /** What waits for a later round. Objects may be created there and an `output.NAME` be set, and nothing else done. */
  readonly deferred?: readonly string[];
};

/** What `-contract-out` writes, and `-contract` reads. */
export type ContractJson = {
  readonly format: "plumb-contract";
  readonly format_version: string;
  readonly roots: readonly ContractRootJson[];
};
