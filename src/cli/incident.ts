import { failure } from "../diagnostics/diagnostic.ts";
import { flag, type Parsed } from "./flags.ts";

export const incidentFlags = {
  incident: flag.text("REASON", "Why a partial plan is called for; guard then lets it pass"),
};

export function incidentOf({ flags: { incident } }: Parsed<typeof incidentFlags>): string | undefined {
  if (incident?.trim() === "") throw failure("Invalid -incident option", "It needs a reason, which is kept on record.");
  return incident;
}
