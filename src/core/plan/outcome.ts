import type { Diagnostic } from "../../base/diagnostic.ts";
import type { Address } from "../../language/addresses/address.ts";
import type { State } from "../../state/state.ts";

/**
 * `blocked`: something that it waits for did not succeed, or the run was stopped. `empty`: an update had nothing to do.
 */
export type OperationStatus = "done" | "failed" | "blocked" | "empty";

export type OperationOutcome = {
  readonly kind: "create" | "update" | "read" | "check" | "forget" | "delete" | "invoke";
  readonly address: Address;
  readonly deposed: string | undefined;
  /** For an invocation, the instance that triggers it. */
  readonly triggeredBy?: Address | undefined;
  readonly status: OperationStatus;
};

/** The result of an apply, with one entry for each planned operation that is not a barrier. */
export type ApplyOutcome = {
  readonly operations: readonly OperationOutcome[];
  readonly imported: number;
  readonly state: State;
  /** Empty exactly when the apply succeeded. */
  readonly errors: readonly Diagnostic[];
};

/** The outcome of the last round of an apply, with the operations and imports of the earlier ones too. */
export const afterRounds = (earlier: readonly ApplyOutcome[], last: ApplyOutcome): ApplyOutcome => ({
  ...last,
  operations: [...earlier, last].flatMap(({ operations }) => operations),
  imported: earlier.reduce((sum, { imported }) => sum + imported, last.imported),
});
