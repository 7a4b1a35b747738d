import type { Address } from "../language/addresses/address.ts";
import type { CheckResult, Notes, RawJson, StoredInstance, StoredOutput, UnfinishedAction } from "./state.ts";

/** Adds or replaces some unfinished actions, and drops others by their ids. */
export type ActionsEdit = {
  readonly kind: "actions";
  readonly set: readonly UnfinishedAction[];
  readonly clear: readonly string[];
};

/** Each edit holds the whole of what it sets, so replaying it twice does no harm. */
export type StateEdit =
  | { readonly kind: "put"; readonly instance: StoredInstance }
  | { readonly kind: "drop"; readonly address: Address }
  | { readonly kind: "outputs"; readonly outputs: ReadonlyMap<string, StoredOutput> }
  | { readonly kind: "checks"; readonly checks: readonly CheckResult[] }
  | { readonly kind: "notes"; readonly notes: Notes }
  | ActionsEdit;

/** What is about to be asked of a provider. `planned` has no secrets and no unknowns. */
export type Intent =
  | { readonly action: "create"; readonly address: Address; readonly planned: RawJson }
  | { readonly action: "update" | "delete"; readonly address: Address };

/** The way to change a locked state. Each promise resolves once its record would survive a crash. */
export interface Recorder {
  /** Gives the number by which a commit settles this intent. A create that is never settled stays in doubt. */
  begin(intent: Intent): Promise<number>;
  /** All edits land together or not at all. A `put` that brings a new current object ends any doubt about its address. */
  commit(edits: readonly StateEdit[], settles?: number): Promise<void>;
}
