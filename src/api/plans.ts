import { Engine } from "../engine/engine.ts";
import type { WorkspaceOptions } from "../engine/options.ts";
import type { Planned } from "../engine/planning.ts";
import { type Guarded, guardedPlan, outlineOnDisk } from "../guard/guard.ts";
import type { Subject } from "../guard/subject.ts";
import { planJson } from "../plan/json/plan.ts";
import type { Plan } from "../plan/plan.ts";
import { writeJson } from "../values/json.ts";

/** One of plumb's plans. One that was only decoded lacks the schemas, which take the providers to get. */
export type OwnPlan = Planned | { readonly plan: Plan };

/** Any engine's `show -json` of a plan, and what guard read from it. */
export type PrintedPlan = { readonly text: string; readonly subject: Subject };

export const plannedJson = ({ plan, configuration, schemas }: Planned): string =>
  writeJson(planJson(plan, configuration.root, schemas));

export const jsonOf = async (own: OwnPlan, place: WorkspaceOptions): Promise<string> =>
  plannedJson("schemas" in own ? own : await new Engine(place).describe(own.plan));

export const guarded = (given: OwnPlan | PrintedPlan, place: WorkspaceOptions): Guarded =>
  "plan" in given
    ? guardedPlan(given.plan, () => jsonOf(given, place))
    : { subject: given.subject, outline: outlineOnDisk(place.directory, place.env), json: async () => given.text };
