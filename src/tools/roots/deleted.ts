// The results of the roots that a change takes away. They have no plan, so guard itself never sees them.
import type { RootResult } from "../../formats/roots-results.ts";
import { type Incident, waive } from "../guard/waivers.ts";
import type { Base } from "../settings/base.ts";
import { nestSettings } from "../settings/settings.ts";
import type { DeletedRoot } from "./affected.ts";
import { bareResult } from "./results.ts";

/** After the merge there is no one left to stop, so a weakening is only a warning. */
type Review = Incident & { readonly base: Base | undefined; readonly isMerged: boolean };

const RULE = "weakened-guard";

async function deletedResult({ name, movedTo, hasFiles, isLeftOut }: DeletedRoot, review: Review): Promise<RootResult> {
  if (movedTo) return bareResult(name, "deleted", `Its state is now that of ${movedTo}.`);
  const note = `${hasFiles ? "It no longer counts as a root, so nothing plans or guards it. " : ""}Whatever its state holds still exists.`;
  const rules = isLeftOut ? await review.base?.rulesFor(name, nestSettings([])) : undefined;
  const level = rules ? (rules.guard.levels.get(RULE) ?? "fail") : "off";
  if (level === "off") return bareResult(name, "deleted", note);
  const message = "The roots block of plumb.hcl now leaves it out.";
  const findings = waive(
    [{ rule: RULE, level: review.isMerged ? "warn" : level, message, address: undefined, at: undefined }],
    review,
  ).map(({ rule, level, message }) => ({ rule, level, message }));
  return { ...bareResult(name, findings.some((one) => one.level === "fail") ? "refused" : "deleted", note), findings };
}

export async function deletedResults(deleted: readonly DeletedRoot[], review: Review): Promise<RootResult[]> {
  const results: RootResult[] = [];
  for (const root of deleted) results.push(await deletedResult(root, review));
  return results;
}
