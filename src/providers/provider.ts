import type { Mode } from "../addresses/address.ts";
import type { ProviderSource } from "../addresses/provider.ts";
import type { ProviderFunctionResult } from "../language/context.ts";
import type { Path } from "../values/path.ts";
import type { Revealed } from "../values/value.ts";
import type { ProviderSchemas } from "./schema.ts";

export type ProviderProblem = {
  readonly severity: "error" | "warning";
  readonly summary: string;
  readonly detail: string;
  readonly path: Path | undefined;
};

/** With an error among the problems, the other fields may be nulls. */
export type Reply<T = unknown> = T & { readonly problems: readonly ProviderProblem[] };

/** An object as a provider sees it. `value` is a typed null where there is no object. */
export type RemoteObject = {
  readonly value: Revealed;
  readonly private: Uint8Array | undefined;
  readonly identity: Revealed | undefined;
};

/** JSON text from a state file, and the version of the schema that it was written under. */
export type Versioned = { readonly version: number; readonly json: string };

export type PlanRequest = {
  readonly type: string;
  readonly prior: RemoteObject;
  readonly proposed: Revealed;
  readonly config: Revealed;
  readonly meta?: Revealed | undefined;
};

export type PlanReply = Reply<{
  readonly planned: RemoteObject;
  readonly requiresReplace: readonly Path[];
  readonly legacy: boolean;
}>;

export type ApplyRequest = {
  readonly type: string;
  readonly prior: Revealed;
  readonly planned: RemoteObject;
  readonly config: Revealed;
  readonly meta?: Revealed | undefined;
};

export type MoveRequest = {
  readonly from: { readonly provider: ProviderSource; readonly type: string };
  readonly type: string;
  readonly attributes: Versioned;
  readonly private: Uint8Array | undefined;
  readonly identity: Versioned | undefined;
};

export type Lease = { readonly private: Uint8Array | undefined; readonly renewAt: Date | undefined };

/**
 * One running provider, which serves one configuration. What the provider reports comes back as `problems`.
 * A call rejects with a `Failure` only when no answer came, so its outcome is in doubt.
 */
export interface Provider {
  schemas(): Promise<ProviderSchemas>;
  validateConfiguration(config: Revealed): Promise<Reply>;
  configure(config: Revealed): Promise<Reply>;
  validate(mode: Mode, type: string, config: Revealed): Promise<Reply>;
  upgrade(type: string, attributes: Versioned): Promise<Reply<{ readonly value: Revealed }>>;
  upgradeIdentity(type: string, identity: Versioned): Promise<Reply<{ readonly value: Revealed }>>;
  read(type: string, current: RemoteObject, meta?: Revealed): Promise<Reply<{ readonly object: RemoteObject }>>;
  plan(request: PlanRequest): Promise<PlanReply>;
  apply(request: ApplyRequest): Promise<Reply<{ readonly object: RemoteObject; readonly legacy: boolean }>>;
  import(
    type: string,
    by: { readonly id: string } | { readonly identity: Revealed },
  ): Promise<Reply<{ readonly objects: readonly (RemoteObject & { readonly type: string })[] }>>;
  move(request: MoveRequest): Promise<Reply<{ readonly object: RemoteObject }>>;
  readData(type: string, config: Revealed, meta?: Revealed): Promise<Reply<{ readonly value: Revealed }>>;
  open(type: string, config: Revealed): Promise<Reply<Lease & { readonly value: Revealed }>>;
  renew(type: string, lease: Lease): Promise<Reply<Lease>>;
  release(type: string, lease: Lease): Promise<Reply>;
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
  start(): Promise<Provider>;
};
