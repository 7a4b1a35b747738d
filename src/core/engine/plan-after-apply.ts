import { failure } from "../../base/diagnostic.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import { addressesFor, dependentsIn, hasEffect, invokedBy, type Plan } from "../plan/plan.ts";
import type { Engine } from "./engine.ts";
import type { RunOptions } from "./options.ts";

export type Verification = { readonly plan: Plan; readonly unsettled: Pick<Plan, "changes" | "outputs"> };

/** Plans again as `applied` was planned, but without its `-replace`. `options` supplies any ephemeral variables. */
export async function verify(
  engine: Engine,
  applied: Plan,
  { state }: ApplyOutcome,
  options: RunOptions,
): Promise<Verification> {
  const saved = Array.from(applied.basis.variables, ([name, value]) => ({ name, value }));
  const { plan } = await engine.plan({
    ...options,
    variables: [...(options.variables ?? []), ...saved],
    mode: applied.mode,
    invoke: invokedBy(applied.selection),
    allowDeferral: applied.deferrals !== undefined,
    targets: addressesFor(applied.selection, "target"),
    excludes: addressesFor(applied.selection, "exclude"),
    only: [...addressesFor(applied.selection, "only"), ...(dependentsIn(applied.selection) ?? [])],
    // Send no events: the apply has given every warning already, and lines about refreshing would only be noise.
    onEvent: undefined,
  });
  if (plan.basis.workspace !== applied.basis.workspace || plan.basis.lineage !== state.lineage) {
    const detail = "The plan was applied, but this directory is set up for another state than the plan's.";
    throw failure("cannot-verify-the-apply", detail);
  }
  const changes = (plan.mode === "refresh-only" ? plan.drift : plan.changes).filter(
    (change) => change.address.block.mode === "managed" && hasEffect(change),
  );
  return { plan, unsettled: { changes, outputs: plan.outputs.filter(({ action }) => action !== "no-op") } };
}
