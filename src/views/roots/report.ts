import { groupBy } from "../../base/maps.ts";
import type { RootResult, RootStatus, ShownValue } from "../../formats/roots-results.ts";
import { exitStatusOf, type Results, STATUSES } from "../../tools/roots/results.ts";
import { causeLines } from "../causes.ts";
import { codeSpan, fitSections, nestedItems, withFolds } from "../markdown.ts";
import { counted, escapeControls, listFirst } from "../prose.ts";
import type { Style } from "../style.ts";
import { oneLine } from "./listing.ts";

const TITLES: Readonly<Record<RootStatus, string>> = {
  failed: "Failed",
  refused: "Refused by guard",
  missing: "No result",
  blocked: "Blocked",
  held: "Not applied",
  unsettled: "Applied, but not settled",
  drifted: "Drifted",
  deleted: "Deleted",
  waiting: "Waiting for another root",
  applied: "Applied",
  passed: "Passed",
  planned: "With changes",
  unchanged: "Unchanged",
};

/** From the most severe to the least. */
const ACTIONS = ["destroy", "replace", "missing", "forget", "changed", "update", "create", "invoke", "import", "move"];
const MOST_ATTRIBUTES = 6;

const bySeverity = ({ changes }: RootResult): RootResult["changes"] =>
  changes.toSorted((a, b) => ACTIONS.indexOf(a.action) - ACTIONS.indexOf(b.action));

function tallyOf(result: RootResult): string {
  const groups = groupBy(bySeverity(result), ({ action }) => action);
  const words = (action: string): string => (action === "missing" || action === "changed" ? action : `to ${action}`);
  const counts = Array.from(
    groups,
    ([action, { length }]) => `${length} ${result.status === "applied" ? action : words(action)}`,
  );
  const deferred = result.deferred?.filter((name) => !name.startsWith("output.")) ?? [];
  return [...counts, ...(deferred.length > 0 ? [`${deferred.length} deferred`] : [])].join(", ");
}

const groupsOf = ({ roots }: Results) =>
  (Object.keys(STATUSES) as RootStatus[])
    .map((status) => ({ status, found: roots.filter((root) => root.status === status) }))
    .filter(({ found }) => found.length > 0);

function summaryOf(results: Results): string {
  const counts = groupsOf(results).map(({ status, found }) => `${found.length} ${status}`);
  return `${counted(results.roots.length, "root")}${counts.length > 0 ? `: ${counts.join(", ")}` : ""}.`;
}

const remarksOf = ({ note, findings, warnings = [], causes = [], deferred = [] }: RootResult): string[] => [
  ...(note?.split("\n") ?? []),
  ...findings.map(
    ({ level, rule, address, place, message }) =>
      `${[level.toUpperCase(), rule, address, place && `(${place})`].filter(Boolean).join(" ")}: ${message}`,
  ),
  ...warnings.flatMap(({ summary, detail, address, place }) => [
    ["Warning:", summary, address && `with ${address}`, place && `(${place})`].filter(Boolean).join(" "),
    ...detail.split("\n").flatMap((line) => (line.trim() ? `  ${line}` : [])),
  ]),
  ...causeLines(causes).map((line) => `cause: ${line}`),
  ...deferred.map((address) => `defer ${address}`),
];

const changeLine = ({ action, address, moved_from, attributes }: RootResult["changes"][number]): string =>
  `${action} ${address}${moved_from ? ` (from ${moved_from})` : ""}${attributes.length > 0 ? `: ${listFirst(attributes, MOST_ATTRIBUTES)}` : ""}`;

const NOT_SET = "(not set)";

const valueLine = ({ attribute, before, after }: ShownValue): string =>
  `${attribute} = ${before === NOT_SET ? "" : `${before} -> `}${after}`;

/** Each change with its values, and then the outputs. `signOf` gives what comes before a change's first line. */
const valueLines = (result: RootResult, signOf: (action: string) => string): string[] => [
  ...bySeverity(result).flatMap((change) => [
    signOf(change.action) + changeLine(change),
    ...(change.values ?? []).map((value) => `    ${valueLine(value)}`),
  ]),
  ...(result.outputs ?? []).map((value) => `${signOf("update")}output.${valueLine(value)}`),
];

/** What colours a line in a diff. */
const diffSign = (action: string): string =>
  action === "create" ? "+ " : action === "destroy" || action === "replace" ? "- " : "! ";

const paint = (status: RootStatus, style: Style) =>
  [style.green, style.red, style.yellow][STATUSES[status]] ?? style.bold;

export function printRootProgress(result: RootResult, style: Style): string {
  const tally = tallyOf(result);
  return `${oneLine(result.name)}: ${paint(result.status, style)(result.status)}${tally && ` (${oneLine(tally)})`}\n`;
}

export function printResults(results: Results, style: Style): string {
  const sections = groupsOf(results).map(({ status, found }) => {
    const roots = found.map((root) => {
      const details = [...remarksOf(root), ...valueLines(root, () => "")].map(
        (line) => `${escapeControls(line).replace(/^(?=.)/gm, "    ")}\n`,
      );
      return `  ${style.bold(oneLine(root.name))}\n${details.join("")}`;
    });
    return `\n${paint(status, style)(TITLES[status])}\n${roots.join("")}`;
  });
  return `${sections.join("")}\n${summaryOf(results)}\n`;
}

function itemOf(root: RootResult): string {
  const outputs = (root.outputs ?? []).map(({ attribute }) => `output.${attribute}`);
  const lines = [...remarksOf(root), ...bySeverity(root).map(changeLine), ...outputs].filter(
    (line) => line.trim() !== "",
  );
  const tally = tallyOf(root);
  return [codeSpan(root.name) + (tally && ` ${codeSpan(tally)}`), ...nestedItems(lines)].join("\n");
}

/** A comment for a pull request. All that comes from the repository or an engine is shown as code. */
export function printResultsMarkdown(results: Results): string {
  const verdict = ["passed", "failed", "needs a look"][exitStatusOf(results)];
  const sections = groupsOf(results).map(({ status, found }) => ({ title: TITLES[status], items: found.map(itemOf) }));
  const comment = fitSections(`## plumb roots ${results.command} ${verdict}\n\n${summaryOf(results)}\n`, sections);
  const hasValues = ({ changes, outputs }: RootResult): boolean =>
    !!outputs?.length || changes.some(({ values }) => values?.length);
  const folds = results.roots
    .filter(hasValues)
    .map((root) => ({ title: `Values in ${root.name}`, lines: valueLines(root, diffSign) }));
  return withFolds(comment, folds);
}
