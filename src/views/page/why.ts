import type { ChangeExplanation, Inclusion } from "../../core/explain/change.ts";
import type { Change, PlanMode, Reason } from "../../core/plan/plan.ts";
import { type Path, stepKey } from "../../language/values/path.ts";
import { linkText } from "../partial.ts";
import { listFirst } from "../prose.ts";
import { deleteReason } from "../resource-change.ts";

const REASONS: Readonly<Partial<Record<Reason, string>>> = {
  replace_because_tainted: "It is tainted, by a create that failed or by hand.",
  replace_by_request: "-replace names it.",
  replace_by_triggers: "Something in its replace_triggered_by changes.",
  read_because_config_unknown: "Its arguments are not known until apply.",
  read_because_dependency_pending: "It depends on something that has changes pending.",
  read_because_upstream_pending: "The plan of another root changes the outputs that it reads.",
  read_because_check_nested: "A check block reads it again at the end of the apply.",
};

/** Names only the top-level attributes on some paths, since a deeper key may be a secret. */
const attributesIn = (paths: readonly Path[]): string =>
  listFirst([...new Set(paths.flatMap(([first]) => (first ? String(stepKey(first)) : [])))], 8);

function actionSentence(change: Change, { drift, updated }: ChangeExplanation, mode: PlanMode): string | undefined {
  const { action, reason, deposed, replacePaths = [] } = change;
  const stated = reason && REASONS[reason];
  if (stated) return stated;
  if (deposed) return "It is left over from a replacement that failed part of the way.";
  switch (action) {
    case "no-op":
    case "read":
      return undefined;
    case "create":
      return drift?.action === "delete"
        ? "It was destroyed outside of plumb, and the configuration still has it."
        : "The configuration has it, and the state does not.";
    case "forget":
      return "The configuration lets it go with destroy = false. The real object stays.";
    case "delete":
      return mode === "destroy"
        ? "This plan destroys all that it covers."
        : `It goes because ${deleteReason(change) ?? "the configuration no longer has it"}.`;
    case "update": {
      const names = attributesIn(updated.map(({ path }) => path));
      return names ? `These attributes change: ${names}.` : "Only a mark of sensitivity, or an empty value, changes.";
    }
    default:
      return `The provider cannot change this in place: ${attributesIn(replacePaths) || "the object"}.`;
  }
}

function inclusionSentence(inclusion: Inclusion): string {
  if (inclusion.kind === "targeted") return `-target=${inclusion.target} selects it.`;
  return `No target names it. It is included because ${inclusion.links.map(linkText).join(", and ")}.`;
}

/** Says why a change is in the plan, in sentences. */
export function whySentences(change: Change, explanation: ChangeExplanation, mode: PlanMode): string[] {
  const { action, movedFrom, importing, lateBecauseOf } = change;
  const { importBlock, changingDependencies, inclusion } = explanation;
  const reverted = attributesIn(explanation.reverted.map(({ path }) => path));
  return [
    importing && `The import block at ${importBlock} brings it into the state.`,
    movedFrom && `The state has it as ${movedFrom.id}.`,
    actionSentence(change, explanation, mode),
    reverted && `This undoes a change that was made outside of plumb: ${reverted}.`,
    changingDependencies.length > 0 &&
      `Its block depends on others that have changes: ${listFirst(changingDependencies, 5)}.`,
    action === "create-then-delete" &&
      `The new object comes first, by the create_before_destroy of ${lateBecauseOf ?? "its own block"}.`,
    action === "create-then-forget" && "The old object stays, unmanaged, since its block has destroy = false.",
    inclusion && inclusionSentence(inclusion),
  ].filter((sentence): sentence is string => Boolean(sentence));
}
