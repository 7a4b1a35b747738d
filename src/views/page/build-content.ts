import { present } from "../../base/diagnostic.ts";
import { groupBy } from "../../base/maps.ts";
import { placeOf } from "../../base/source.ts";
import { changeExplainer } from "../../core/explain/change.ts";
import { provisionersThatRun } from "../../core/explain/destroy-provisioners.ts";
import {
  type Change,
  hasChanges,
  isComplete,
  isReplace,
  type Omission,
  omittedId,
  type Plan,
} from "../../core/plan/plan.ts";
import type { Planned } from "../../core/plan/planned.ts";
import { hideKeys } from "../../secrets/instance-keys.ts";
import type { GuardReport } from "../../tools/guard/guard.ts";
import { INFERRED } from "../causes.ts";
import { countPlanned, plannedCountsText } from "../change-counts.ts";
import { printExplanations } from "../explanations.ts";
import { uncheckedByReason, verdictCounts } from "../guard/text.ts";
import { printAllInvocations } from "../invocations.ts";
import { driftEntries, isShown, outputsSection } from "../plan.ts";
import { counted, escapeControls, objectName } from "../prose.ts";
import { diffOfChange, printPlannedChange, shownChange } from "../resource-change.ts";
import { printWarningsForReview, provisionerText } from "../review.ts";
import { styleFor } from "../style.ts";
import { type PageCauses, pageCausesOf } from "./causes.ts";
import type { ChangeKind, ColorName, PageChange, PageContent, PageOperation, StyledLine } from "./content.ts";
import { whySentences } from "./why.ts";

// The page shows the terminal's own text, colours and all, so the two cannot differ in what they show or hide.
const style = styleFor(true);
const PAINTS: Readonly<Record<string, ColorName>> = {
  1: "bold",
  31: "red",
  32: "green",
  33: "yellow",
  36: "cyan",
  90: "grey",
};

function lineOf(text: string): StyledLine {
  const [start = "", ...rest] = text.split("\x1b[");
  const pieces = rest.map((piece): StyledLine[number] => {
    const end = piece.indexOf("m");
    const paint = PAINTS[piece.slice(0, end)];
    return paint ? [paint, piece.slice(end + 1)] : piece.slice(end + 1);
  });
  return [start, ...pieces].filter((piece) => (typeof piece === "string" ? piece : piece[1]) !== "");
}

const linesOf = (text: string): StyledLine[] =>
  text
    .replace(/^\n+|\n$/g, "")
    .split("\n")
    .map(lineOf);

/** A plan's text says "destroy", so the page never says "delete". */
const inOneWord = (kind: ChangeKind | "delete"): ChangeKind => (kind === "delete" ? "destroy" : kind);

function kindOf({ action, importing, movedFrom }: Change): ChangeKind {
  if (action !== "no-op") return isReplace(action) ? "replace" : inOneWord(action);
  return importing ? "import" : movedFrom ? "move" : "check";
}

/** The changes that the page lists: those in the plan's text, and any other that has an operation. */
function listedChanges({ mode, changes, operations }: Plan): Change[] {
  const worked = new Set(operations.flatMap((operation) => ("change" in operation ? operation.change : [])));
  return changes.filter((change, index) => worked.has(index) || (mode !== "refresh-only" && isShown(change)));
}

function entriesOf(planned: Planned, changes: readonly Change[], causes: PageCauses): PageChange[] {
  const provisioners = groupBy(provisionersThatRun(planned), ({ change }) => change);
  const explain = changeExplainer(planned.plan, planned.configuration);
  return changes.map((change) => {
    const shown = shownChange(change, planned.plan);
    const { address, provider, deposed } = shown;
    const { block: schema } = planned.schemas.resource(provider.source, address.block);
    const at = planned.configuration.graph.resources.get(address.block.id)?.at;
    const kind = kindOf(change);
    return {
      address: objectName(address.id, deposed),
      block: address.block.id,
      kind,
      place: at && placeOf(at),
      why:
        kind === "check"
          ? ["It does not change, but its conditions can be tested only at apply."]
          : [
              ...whySentences(change, explain(change), planned.plan.mode),
              ...(provisioners.get(change) ?? []).map(
                ({ provisioner }) => `Before it is destroyed, this runs: ${provisionerText(provisioner)}`,
              ),
            ].map((line) => hideKeys(line, planned.plan.prior.notes.secretKeys)),
      trail: causes.trailOf(change),
      diff: isShown(change) ? linesOf(printPlannedChange(shown, diffOfChange(change, schema), style)) : [],
    };
  });
}

function stepsOf({ operations, changes }: Plan, entries: ReadonlyMap<Change | undefined, number>): PageOperation[] {
  return operations.map((operation) => {
    const { after } = operation;
    if (!("change" in operation)) return { after };
    const entry = present(entries.get(changes[operation.change]), "the entry of an operation");
    return { after, work: { kind: inOneWord(operation.kind), entry } };
  });
}

const OMITTED = { "not-targeted": "no target selects it", excluded: "excluded", deferred: "deferred to a later round" };

function remarksOn(omission: Omission): string[] {
  if (omission.kind !== "instance") return omission.kind === "block" ? ["its instances are not known yet"] : [];
  const { differs, loses } = omission;
  return [
    ...(differs ? ["its configuration has changes"] : []),
    ...(loses ? [`it uses ${loses.id}, which is ${loses.replaced ? "replaced" : "destroyed"}`] : []),
  ];
}

/** Those with something to remark on come first. */
function leftOutOf({ omissions, prior }: Plan): PageContent["leftOut"] {
  const shown = (text: string): string => hideKeys(text, prior.notes.secretKeys);
  return omissions
    .map((omission) => ({ omission, remarks: remarksOn(omission) }))
    .sort((a, b) => b.remarks.length - a.remarks.length)
    .map(({ omission, remarks }) => ({
      address: shown(objectName(omittedId(omission), omission.kind === "deposed" ? omission.deposed : undefined)),
      note: shown([OMITTED[omission.reason], ...remarks].join("; ")),
    }));
}

function headlineOf(plan: Plan): string {
  if (!hasChanges(plan)) return "No changes";
  if (plan.mode === "refresh-only" && !plan.invocations)
    return `${counted(plan.drift.length, "outside change")} to record`;
  return plannedCountsText(countPlanned(plan.changes, plan.invocations)).replace(/\.$/, "");
}

const guardOf = (report: GuardReport): PageContent["guard"] => ({
  passed: report.passed,
  counts: verdictCounts(report),
  findings: report.findings.map(({ level, rule, address, at, message }) => ({
    level,
    rule,
    address,
    place: at && placeOf(at),
    message: escapeControls(message),
  })),
  unchecked: uncheckedByReason(report).map(({ rules, reason }) => `${rules}: ${reason}`),
});

export function pageContentOf(planned: Planned, report: GuardReport): PageContent {
  const { plan } = planned;
  const changes = listedChanges(plan);
  const indexes = new Map(changes.map((change, index) => [change, index]));
  const causes = pageCausesOf(planned, indexes);
  const sections = Object.entries({
    "Before you approve": printWarningsForReview(planned, style),
    "Actions to invoke": printAllInvocations(plan, planned.schemas, style),
    Notes: printExplanations(plan, style),
    Outputs: outputsSection(plan, style),
    "Changed outside of plumb": driftEntries(planned, style).join("\n"),
  });
  return {
    headline: headlineOf(plan),
    facts: [
      ...(plan.mode === "normal" ? [] : [`${plan.mode} plan`]),
      `workspace ${plan.basis.workspace}`,
      `planned ${plan.basis.time.replace("T", " ").replace("Z", " UTC")}`,
    ],
    isPartial: !isComplete(plan) && plan.selection.kind !== "action",
    causes: causes.all,
    inferredNote: INFERRED,
    leftOut: leftOutOf(plan),
    entries: entriesOf(planned, changes, causes),
    steps: stepsOf(plan, indexes),
    guard: guardOf(report),
    sections: sections
      .filter(([, text]) => text !== "")
      .map(([title, text]) => ({ title, lines: linesOf(hideKeys(text, plan.prior.notes.secretKeys)) })),
  };
}
