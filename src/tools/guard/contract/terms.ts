import { failure } from "../../../base/diagnostic.ts";
import type { OutlineTree } from "../../../config/outline-tree.ts";
import { unlessEmpty } from "../../../core/plan/json/values.ts";
import type { Sides } from "../../../core/plan/plan.ts";
import { mapParts } from "../../../language/values/path.ts";
import { unknownValue, type Value } from "../../../language/values/value.ts";
import { publicTexts } from "../../../secrets/search.ts";
import {
  forgetsOld,
  isManaged,
  type NormalizedChange,
  type NormalizedPlan,
  occasionOf,
  summaryActionOf,
} from "../normalized-plan.ts";
import { promisesOf } from "./attributes.ts";
import { type Concealment, concealmentOf } from "./concealment.ts";
import type { ChangeTerms, InvocationTerms, OutputTerms, RootTerms } from "./contract.ts";
import type { Subject } from "./subject.ts";
import { promiseOf } from "./values.ts";

/** A change as a contract names it, with the values that its promises are made from or tested on. */
export type Effect = Pick<
  ChangeTerms,
  "address" | "deposed" | "action" | "create_first" | "forgets_old" | "moved_from"
> &
  Sides & { readonly importedBy: Value | undefined; readonly change: NormalizedChange };

export type OutputEffect = Pick<OutputTerms, "name" | "action"> & Sides;

function effectOf(change: NormalizedChange, hide: Concealment): Effect[] {
  const summary = summaryActionOf(change);
  if (!summary || !isManaged(change)) return [];
  const { address, deposed, actions, previous, importedBy, typed = change } = change;
  return [
    {
      change,
      address: hide.address(address.id),
      deposed,
      action: summary === "import" || summary === "move" ? "none" : summary,
      create_first: actions.join() === "create,delete" || undefined,
      forgets_old: forgetsOld(change) || undefined,
      moved_from: previous && hide.address(previous.id),
      importedBy: importedBy && hide.value(importedBy),
      before: hide.object(typed.before),
      after: hide.object(typed.after),
    },
  ];
}

/** All that a plan changes. Reading a data source changes nothing. */
export function effectsOf(plan: NormalizedPlan): { changes: Effect[]; outputs: OutputEffect[] } {
  const hide = concealmentOf(plan);
  const outputs = [...plan.outputs].flatMap(([name, change]): OutputEffect[] => {
    const { actions, typed = change } = change;
    const action = actions.includes("delete")
      ? "destroy"
      : (["create", "update"] as const).find((one) => actions.includes(one));
    return action ? [{ name, action, before: hide.value(typed.before), after: hide.value(typed.after) }] : [];
  });
  return { changes: plan.changes.flatMap((change) => effectOf(change, hide)), outputs };
}

export type InvocationEffect = Pick<InvocationTerms, "address" | "on"> & { readonly config: Value };

export function invocationsOf(plan: NormalizedPlan): InvocationEffect[] {
  const hide = concealmentOf(plan);
  return plan.invocations.map((one) => ({
    address: hide.address(one.address.id),
    on: hide.address(occasionOf(one)),
    config: hide.value(one.config),
  }));
}

function changeTerms({
  address,
  deposed,
  action,
  create_first,
  forgets_old,
  moved_from,
  importedBy,
  before,
  after,
}: Effect): ChangeTerms {
  const promises = action === "none" || after.kind === "null" ? undefined : promisesOf(before, after);
  return {
    address,
    deposed,
    action,
    create_first,
    forgets_old,
    moved_from,
    import: importedBy && promiseOf(importedBy),
    attributes: promises?.changed,
    kept: action === "replace" ? promises?.kept : undefined,
  };
}

/** An output that reaches something deferred has no entry in the plan. */
function deferredIn(plan: NormalizedPlan, outline: OutlineTree | undefined): string[] | undefined {
  if (!plan.plumb?.deferred.length) return undefined;
  const outputs = [...(outline?.root.module.outputs.keys() ?? [])].filter((name) => !plan.outputs.has(name));
  return [...new Set(plan.plumb.deferred.map(concealmentOf(plan).address)), ...outputs.map((name) => `output.${name}`)];
}

/** No later plan gives the same `plantimestamp()`, so it is promised as `timestamp()` is. */
function withoutTime(value: Value, time: string | undefined): Value {
  if (time === undefined || !publicTexts(value).includes(time)) return value;
  return value.kind === "string" ? unknownValue(value.type) : mapParts(value, (part) => withoutTime(part, time));
}

export function termsOf(plan: NormalizedPlan, { name, state }: Subject, outline: OutlineTree | undefined): RootTerms {
  if (plan.errored)
    throw failure("failed-to-write-the-contract", "Planning failed, so the plan is not all that would happen.");
  const { changes, outputs } = effectsOf(plan);
  return {
    name,
    state,
    changes: changes.map((effect) => changeTerms({ ...effect, after: withoutTime(effect.after, plan.timestamp) })),
    outputs: outputs.map(({ name, action, after }) => ({
      name,
      action,
      value: action === "destroy" ? undefined : promiseOf(withoutTime(after, plan.timestamp)),
    })),
    invocations: unlessEmpty(
      invocationsOf(plan).map((one) => ({ ...one, config: promiseOf(withoutTime(one.config, plan.timestamp)) })),
    ),
    deferred: deferredIn(plan, outline),
  };
}
