import { failure } from "../diagnostics/diagnostic.ts";
import type { WorkspaceOptions } from "../engine/options.ts";
import { Workspace } from "../engine/workspace.ts";
import { type Gate, gateAt, plannedJson } from "../guard/gate.ts";
import type { Plan } from "../plan/plan.ts";
import { printGuardReport } from "../views/guard/text.ts";
import type { Session } from "./command.ts";
import { flag, type Parsed } from "./flags.ts";

export const incidentFlags = {
  incident: flag.text("REASON", "Why a partial plan is called for; guard then lets it pass"),
};

export function incidentOf({ flags: { incident } }: Parsed<typeof incidentFlags>): string | undefined {
  if (incident?.trim() === "") throw failure("Invalid -incident option", "It needs a reason, which is kept on record.");
  return incident;
}

/** The whole JSON needs the providers' schemas, which is why only policies and checks ask for it. */
export async function savedPlanJson(plan: Plan, place: WorkspaceOptions): Promise<string> {
  const workspace = new Workspace(place);
  try {
    return plannedJson(await workspace.describe(plan));
  } finally {
    await workspace.close();
  }
}

export const openGate = (context: Session & Parsed<typeof incidentFlags>): Promise<Gate> =>
  gateAt({
    ...context,
    incident: incidentOf(context),
    onReport: (report) => context.reporter.note(`\n${printGuardReport(report, context.style)}\n`),
  });
