import { present } from "../../diagnostics/diagnostic.ts";
import { placeOf } from "../../diagnostics/source.ts";
import type { Planned } from "../../engine/planning.ts";
import type { GuardReport } from "../../guard/guard.ts";
import { type Change, hasChanges, isReplace, type Plan } from "../../plan/plan.ts";
import { escapedInPlan, type Secrets } from "../diff/secrets.ts";
import { printExplanations } from "../explanations.ts";
import { uncheckedByReason, verdictCounts } from "../guard/text.ts";
import { driftEntries, isShown, outputsSection } from "../plan.ts";
import { counted, inert } from "../prose.ts";
import { diffOfChange, printPlannedChange } from "../resource-change.ts";
import { styleFor } from "../style.ts";
import { plannedCounts, tallyOfChanges } from "../tally.ts";
import type { Content, Entry, Kind, Line, Paint, Step } from "./content.ts";
import { explainer } from "./why.ts";

// The page shows the terminal's own text, colours and all, so the two cannot differ in what they show or hide.
const style = styleFor(true);
const PAINTS: Readonly<Record<string, Paint>> = {
  1: "bold",
  31: "red",
  32: "green",
  33: "yellow",
  36: "cyan",
  90: "grey",
};

function lineOf(text: string): Line {
  const [start = "", ...rest] = text.split("\x1b[");
  const pieces = rest.map((piece): Line[number] => {
    const end = piece.indexOf("m");
    const paint = PAINTS[piece.slice(0, end)];
    return paint ? [paint, piece.slice(end + 1)] : piece.slice(end + 1);
  });
  return [start, ...pieces].filter((piece) => (typeof piece === "string" ? piece : piece[1]) !== "");
}

const linesOf = (text: string): Line[] =>
  text
    .replace(/^\n+|\n$/g, "")
    .split("\n")
    .map(lineOf);

function kindOf({ action, importing, movedFrom }: Change): Kind {
  if (action !== "no-op") return isReplace(action) ? "replace" : action;
  return importing ? "import" : movedFrom ? "move" : "check";
}

/** Those that the text shows, and any other that has an operation. */
function listedChanges({ mode, changes, operations }: Plan): Change[] {
  const worked = new Set(operations.flatMap((operation) => ("change" in operation ? operation.change : [])));
  return changes.filter((change, index) => worked.has(index) || (mode !== "refresh-only" && isShown(change)));
}

function entriesOf(planned: Planned, changes: readonly Change[], escaped: Secrets): Entry[] {
  const why = explainer(planned);
  return changes.map((change) => {
    const { address, provider, deposed } = change;
    const { block: schema } = planned.schemas.resource(provider.source, address.block);
    const at = planned.configuration.graph.resources.get(address.block.id)?.at;
    const kind = kindOf(change);
    return {
      address: address.id + (deposed ? ` (deposed object ${deposed})` : ""),
      block: address.block.id,
      kind,
      place: at && placeOf(at),
      why: kind === "check" ? ["It does not change, but its conditions can be tested only at apply."] : why(change),
      diff: isShown(change) ? linesOf(printPlannedChange(change, diffOfChange(change, schema, escaped), style)) : [],
    };
  });
}

function stepsOf({ operations, changes }: Plan, listed: readonly Change[]): Step[] {
  const entries = new Map<Change | undefined, number>(listed.map((change, index) => [change, index]));
  return operations.map((operation) => {
    const { after } = operation;
    if (!("change" in operation)) return { after };
    const entry = present(entries.get(changes[operation.change]), "the entry of an operation");
    return { after, work: { kind: operation.kind, entry } };
  });
}

function headlineOf(plan: Plan): string {
  if (!hasChanges(plan)) return "No changes";
  if (plan.mode === "refresh-only") return `${counted(plan.drift.length, "outside change")} to record`;
  return plannedCounts(tallyOfChanges(plan.changes)).replace(/\.$/, "");
}

const guardOf = (report: GuardReport): Content["guard"] => ({
  passed: report.passed,
  counts: verdictCounts(report),
  findings: report.findings.map(({ level, rule, address, at, message }) => ({
    level,
    rule,
    address,
    place: at && placeOf(at),
    message: inert(message),
  })),
  unchecked: uncheckedByReason(report).map(({ rules, reason }) => `${rules}: ${reason}`),
});

export function contentOf(planned: Planned, report: GuardReport): Content {
  const { plan } = planned;
  const escaped = escapedInPlan(plan);
  const changes = listedChanges(plan);
  const sections = Object.entries({
    Notes: printExplanations(plan, style),
    Outputs: outputsSection(plan, escaped, style),
    "Changed outside of plumb": driftEntries(planned, escaped, style).join("\n"),
  });
  return {
    headline: headlineOf(plan),
    facts: [
      ...(plan.mode === "normal" ? [] : [`${plan.mode} plan`]),
      `workspace ${plan.basis.workspace}`,
      `planned ${plan.basis.time.replace("T", " ").replace("Z", " UTC")}`,
    ],
    isPartial: plan.selection !== undefined,
    entries: entriesOf(planned, changes, escaped),
    steps: stepsOf(plan, changes),
    guard: guardOf(report),
    sections: sections.filter(([, text]) => text !== "").map(([title, text]) => ({ title, lines: linesOf(text) })),
  };
}
