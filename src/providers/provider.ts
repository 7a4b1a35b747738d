import type { Mode } from "../language/addresses/address.ts";
import type { ProviderSource } from "../language/addresses/provider.ts";
import type { ProviderFunctionResult } from "../language/evaluation/context.ts";
import type { Path } from "../language/values/path.ts";
import type { Revealed } from "../language/values/value.ts";
import type { ProviderSchemas } from "./schema.ts";

export type ProviderProblem = {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  readonly path: Path | undefined;
};

/** With an error among the problems, the other fields may be nulls. */
export type ProviderReply<T = unknown> = T & { readonly problems: readonly ProviderProblem[] };

/** Only the built-in provider gives `secretPaths`: the parts of another state's outputs that are secret there. */
export type DataReply = ProviderReply<{ readonly value: Revealed; readonly secretPaths?: readonly Path[] }>;

/** An object as a provider sees it. `value` is a typed null where there is no object. */
export type RemoteObject = {
  readonly value: Revealed;
  readonly private: Uint8Array | undefined;
  readonly identity: Revealed | undefined;
};

/** JSON text from a state file, and the version of the schema that it was written under. */
type VersionedJson = { readonly version: number; readonly json: string };

/** `isFlat` is set for the form of Terraform 0.11, in which the JSON is an object of strings. */
export type StoredAttributes = VersionedJson & { readonly isFlat?: boolean | undefined };

type PlanChangeRequest = {
  readonly type: string;
  readonly prior: RemoteObject;
  readonly proposed: Revealed;
  readonly config: Revealed;
  readonly meta?: Revealed | undefined;
};

type PlanChangeReply = ProviderReply<{
  readonly planned: RemoteObject;
  readonly requiresReplace: readonly Path[];
  readonly legacy: boolean;
}>;

type ApplyChangeRequest = {
  readonly type: string;
  readonly prior: Revealed;
  readonly planned: RemoteObject;
  readonly config: Revealed;
  readonly meta?: Revealed | undefined;
};

type MoveRequest = {
  readonly from: { readonly provider: ProviderSource; readonly type: string };
  readonly type: string;
  readonly attributes: StoredAttributes;
  readonly private: Uint8Array | undefined;
  readonly identity: VersionedJson | undefined;
};

export type ListRequest = {
  readonly type: string;
  readonly config: Revealed;
  readonly includesObjects: boolean;
  /** At least 1. */
  readonly limit: number;
};

/** `value` is null unless it was asked for. */
export type ListedObject = { readonly displayName: string; readonly identity: Revealed; readonly value: Revealed };

export type EphemeralLease = { readonly private: Uint8Array | undefined; readonly renewAt: Date | undefined };

/**
 * One running provider, which serves one configuration. What the provider reports comes back as `problems`.
 * A call rejects with a `Failure` only when no answer came, so its outcome is in doubt.
 */
export interface Provider {
  schemas(): Promise<ProviderSchemas>;
  /** For schemas that were recalled: asks for them, and says whether they differ. Later processes get the new ones. */
  recheckSchemas?(): Promise<boolean>;
  validateConfiguration(config: Revealed): Promise<ProviderReply>;
  /** With `mayDefer`, the provider is told in this and every later call that it may put an object off. */
  configure(config: Revealed, mayDefer?: boolean): Promise<ProviderReply>;
  validate(mode: Mode, type: string, config: Revealed): Promise<ProviderReply>;
  upgrade(type: string, attributes: StoredAttributes): Promise<ProviderReply<{ readonly value: Revealed }>>;
  upgradeIdentity(type: string, identity: VersionedJson): Promise<ProviderReply<{ readonly value: Revealed }>>;
  read(type: string, current: RemoteObject, meta?: Revealed): Promise<ProviderReply<{ readonly object: RemoteObject }>>;
  plan(request: PlanChangeRequest): Promise<PlanChangeReply>;
  apply(
    request: ApplyChangeRequest,
  ): Promise<ProviderReply<{ readonly object: RemoteObject; readonly legacy: boolean }>>;
  import(
    type: string,
    by: { readonly id: string } | { readonly identity: Revealed },
  ): Promise<ProviderReply<{ readonly objects: readonly (RemoteObject & { readonly type: string })[] }>>;
  move(request: MoveRequest): Promise<ProviderReply<{ readonly object: RemoteObject }>>;
  readData(type: string, config: Revealed, meta?: Revealed): Promise<DataReply>;
  list(request: ListRequest): Promise<ProviderReply<{ readonly objects: readonly ListedObject[] }>>;
  open(type: string, config: Revealed): Promise<ProviderReply<EphemeralLease & { readonly value: Revealed }>>;
  renew(type: string, lease: EphemeralLease): Promise<ProviderReply<EphemeralLease>>;
  release(type: string, lease: EphemeralLease): Promise<ProviderReply>;
  planAction(type: string, config: Revealed): Promise<ProviderReply>;
  invoke(type: string, config: Revealed, onProgress: (message: string) => void): Promise<ProviderReply>;
  call(name: string, args: readonly Revealed[]): Promise<ProviderFunctionResult>;
  /** Asks the calls in flight to finish early. */
  interrupt(): Promise<void>;
  /** Ends the provider. Never rejects. */
  close(): Promise<void>;
}

/** A provider that can be run: a plugin on disk, the built-in one, or a test's own. */
export type ProviderPackage = {
  /** Spelled as a new state file should have it. */
  readonly source: ProviderSource;
  readonly version: string | undefined;
  /** Tells this build from any other. A saved plan records it. */
  readonly checksum: string;
  /** The signal gives up a start that is under way. */
  start(signal?: AbortSignal): Promise<Provider>;
};
