import { placeOf } from "../../base/source.ts";
import { countedCauses } from "../../core/explain/causes/json.ts";
import { attributeName, differences } from "../../core/explain/differences.ts";
import { briefValue } from "../../language/values/brief.ts";
import { hideKeys, type SecretKeys } from "../../secrets/instance-keys.ts";
import type { Finding } from "../../tools/guard/finding.ts";
import type { GuardReport } from "../../tools/guard/guard.ts";
import {
  forgetsOld,
  isManaged,
  type NormalizedChange,
  occasionOf,
  summaryActionOf,
} from "../../tools/guard/normalized-plan.ts";
import { causeLines } from "../causes.ts";
import { codeSpan, fitSections } from "../markdown.ts";
import { uncheckedByReason, verdictCounts } from "./text.ts";

const MOST_ATTRIBUTES = 8;
const LONGEST_VALUE = 120;
const LONGEST_MESSAGE = 2000;

/** From the most severe to the least. */
const KINDS = ["Destroy", "Replace", "Forget", "Update", "Create", "Import", "Move"] as const;

function attributeLines({ before, after }: NormalizedChange): string[] {
  if (before.kind === "null" || after.kind === "null") return [];
  // Attributes that only become unknown tell a reviewer the least, so they come last.
  const found = differences(before, after).sort(
    (a, b) => Number(a.after?.kind === "unknown") - Number(b.after?.kind === "unknown"),
  );
  const lines = found.slice(0, MOST_ATTRIBUTES).map((one) => {
    const [old, fresh] = [one.before, one.after].map((side) => codeSpan(briefValue(side), LONGEST_VALUE));
    return `- ${codeSpan(attributeName(one.path))}: ${old} → ${fresh}`;
  });
  return found.length > lines.length ? [...lines, `- … and ${found.length - lines.length} more`] : lines;
}

function changeItem(change: NormalizedChange, secretKeys: SecretKeys): string {
  const { address, previous, deposed, importing, actions } = change;
  const remarks = [
    deposed && "a deposed object",
    importing && actions.join() !== "no-op" && "imported first",
    previous && `moved from ${codeSpan(hideKeys(previous.id, secretKeys))}`,
    actions.join() === "create,delete" && "the new object is created first",
    forgetsOld(change) && "the old object is forgotten, not destroyed",
  ].filter(Boolean);
  const head = codeSpan(hideKeys(address.id, secretKeys)) + (remarks.length > 0 ? ` (${remarks.join("; ")})` : "");
  return [head, ...attributeLines(change)].join("\n");
}

function findingItem({ rule, address, message, at }: Finding, redact: GuardReport["redact"]): string {
  const head = [`**${rule}**`, address && codeSpan(redact(address)), at && `at ${codeSpan(placeOf(at))}`].filter(
    Boolean,
  );
  return [
    head.join(" "),
    ...redact(message)
      .split("\n")
      .map((line) => `- ${codeSpan(line, LONGEST_MESSAGE)}`),
  ].join("\n");
}

/** A comment for a pull request. All that comes from the plan, the configuration or a policy is inside code spans. */
export function printGuardMarkdown(report: GuardReport): string {
  const { passed, findings, plan, redact } = report;
  const changes = plan.changes.filter(isManaged);
  const groups = KINDS.map((title) => ({
    title,
    found: changes.filter((change) => summaryActionOf(change) === title.toLowerCase()),
  }));
  const counts = groups.map(
    ({ title, found }) => (title === "Import" ? changes.filter(({ importing }) => importing) : found).length,
  );
  const row = (cells: readonly (string | number)[]): string => `| ${cells.join(" | ")} |\n`;
  const head = `## Guard ${passed ? "passed" : "failed"}\n\n${verdictCounts(report)}.\n\n`;
  const ofLevel = (wanted: Finding["level"]): string[] =>
    findings.filter(({ level }) => level === wanted).map((finding) => findingItem(finding, redact));
  const changeSections = groups.map(({ title, found }) => ({
    title,
    items: found.map((change) => changeItem(change, plan.secretKeys)),
  }));
  return fitSections(head + row(KINDS) + row(KINDS.map(() => "---:")) + row(counts), [
    { title: "Failures", items: ofLevel("fail") },
    { title: "Warnings", items: ofLevel("warn") },
    {
      title: "Not checked",
      items: uncheckedByReason(report).map(({ rules, reason }) => `${rules}: ${codeSpan(redact(reason))}`),
    },
    { title: "Causes", items: causeLines(countedCauses(report.causes ?? [])).map((line) => codeSpan(line)) },
    ...changeSections,
    {
      title: "Invoke",
      items: plan.invocations.map((one) =>
        codeSpan(hideKeys(`${one.address.id} (${occasionOf(one)})`, plan.secretKeys)),
      ),
    },
    {
      title: "In the contract, and not in the plan",
      items: report.contract?.leftOver.map((one) => codeSpan(one)) ?? [],
    },
  ]);
}
