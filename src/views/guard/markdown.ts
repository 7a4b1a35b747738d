import { placeOf } from "../../diagnostics/source.ts";
import type { Finding } from "../../guard/finding.ts";
import type { GuardReport } from "../../guard/guard.ts";
import { isManaged, type SubjectChange } from "../../guard/subject.ts";
import { attributeName, differences } from "../../plan/differences.ts";
import { briefValue } from "../brief.ts";
import { code, fitted } from "../markdown.ts";
import { uncheckedByReason, verdictCounts } from "./text.ts";

const MOST_ATTRIBUTES = 8;
const LONGEST_VALUE = 120;
const LONGEST_MESSAGE = 2000;

/** From the most severe to the least. */
const KINDS = ["Destroy", "Replace", "Forget", "Update", "Create", "Import", "Move"] as const;

function kindOf({ actions, importing, previous }: SubjectChange): (typeof KINDS)[number] | undefined {
  if (actions.includes("delete")) return actions.includes("create") ? "Replace" : "Destroy";
  if (actions.includes("forget")) return "Forget";
  if (actions.includes("update")) return "Update";
  if (actions.includes("create")) return "Create";
  return importing ? "Import" : previous ? "Move" : undefined;
}

function attributeLines({ before, after }: SubjectChange, redact: GuardReport["redact"]): string[] {
  if (before.kind === "null" || after.kind === "null") return [];
  // What is only recomputed says the least, so it comes last.
  const found = differences(before, after).sort(
    (a, b) => Number(a.after?.kind === "unknown") - Number(b.after?.kind === "unknown"),
  );
  const lines = found.slice(0, MOST_ATTRIBUTES).map((one) => {
    const [old, fresh] = [one.before, one.after].map((side) => code(briefValue(side, redact), LONGEST_VALUE));
    return `- ${code(redact(attributeName(one.path)))}: ${old} → ${fresh}`;
  });
  return found.length > lines.length ? [...lines, `- … and ${found.length - lines.length} more`] : lines;
}

function changeItem(change: SubjectChange, redact: GuardReport["redact"]): string {
  const { address, previous, deposed, importing, actions } = change;
  const remarks = [
    deposed && "a deposed object",
    importing && actions.join() !== "no-op" && "imported first",
    previous && `moved from ${code(redact(previous.id))}`,
    actions.join() === "create,delete" && "the new object is created first",
  ].filter(Boolean);
  const head = code(redact(address.id)) + (remarks.length > 0 ? ` (${remarks.join("; ")})` : "");
  return [head, ...attributeLines(change, redact)].join("\n");
}

function findingItem({ rule, address, message, at }: Finding, redact: GuardReport["redact"]): string {
  const head = [`**${rule}**`, address && code(redact(address)), at && `at ${code(placeOf(at))}`].filter(Boolean);
  return [
    head.join(" "),
    ...redact(message)
      .split("\n")
      .map((line) => `- ${code(line, LONGEST_MESSAGE)}`),
  ].join("\n");
}

/** A comment for a pull request. All that comes from the plan, the configuration or a policy is inside code spans. */
export function printGuardMarkdown(report: GuardReport): string {
  const { passed, findings, subject, redact } = report;
  const changes = subject.changes.filter(isManaged);
  const groups = KINDS.map((title) => ({ title, found: changes.filter((change) => kindOf(change) === title) }));
  const counts = groups.map(
    ({ title, found }) => (title === "Import" ? changes.filter(({ importing }) => importing) : found).length,
  );
  const row = (cells: readonly (string | number)[]): string => `| ${cells.join(" | ")} |\n`;
  const head = `## Guard ${passed ? "passed" : "failed"}\n\n${verdictCounts(report)}.\n\n`;
  const ofLevel = (wanted: Finding["level"]): string[] =>
    findings.filter(({ level }) => level === wanted).map((finding) => findingItem(finding, redact));
  const changeSections = groups.map(({ title, found }) => ({
    title,
    items: found.map((change) => changeItem(change, redact)),
  }));
  return fitted(head + row(KINDS) + row(KINDS.map(() => "---:")) + row(counts), [
    { title: "Failures", items: ofLevel("fail") },
    { title: "Warnings", items: ofLevel("warn") },
    {
      title: "Not checked",
      items: uncheckedByReason(report).map(({ rules, reason }) => `${rules}: ${code(redact(reason))}`),
    },
    ...changeSections,
  ]);
}
