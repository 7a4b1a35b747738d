import type { Address } from "../../language/addresses/address.ts";
import type { Selector } from "../../language/addresses/selector.ts";
import type { Value } from "../../language/values/value.ts";
import type { PlanMode } from "./plan.ts";

/** What a plan is asked to do. It is not saved: `Plan` keeps the mode, the selection and what `-replace` matched. */
export type PlanRequest = {
  readonly mode: PlanMode;
  readonly refresh: boolean;
  /** Reads only the objects that change or use a change, and those whose ids are in `rereads`. */
  readonly minimalRefresh: boolean;
  readonly rereads: ReadonlySet<string>;
  readonly allowDeferral: boolean;
  readonly targets: readonly Selector[];
  readonly excludes: readonly Selector[];
  readonly only: readonly Selector[];
  readonly withDependents: boolean;
  readonly replace: readonly Selector[];
  /** For `-invoke`. Without a key it stands for all the instances of the action. */
  readonly invoke?: Address | undefined;
  /** For `-after`: takes the arguments of a terraform_remote_state, and gives the outputs that another plan will change. */
  readonly upstream?: ((config: Value) => Promise<Value | undefined>) | undefined;
};

export const isPartial = ({ targets, excludes, only }: PlanRequest): boolean =>
  targets.length + excludes.length + only.length > 0;
