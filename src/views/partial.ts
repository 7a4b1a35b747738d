import { groupBy } from "../base/maps.ts";
import { addressesFor, type Criterion, hasChanges, hasEffect, type Link, type Plan } from "../core/plan/plan.ts";
import { leftOutLines } from "./left-out.ts";
import { counted, escapeControls, listFirst } from "./prose.ts";
import type { Style } from "./style.ts";

const MOST_NAMED = 20;

function headline({ changes, selection, omissions }: Plan, matched: ReadonlySet<string>): string {
  const targets = [...addressesFor(selection, "target"), ...addressesFor(selection, "only")];
  const selected = new Set(changes.map(({ address }) => address.id)).size;
  const targetsAreUnchanged =
    matched.size > 0 && !changes.some((change) => matched.has(change.address.id) && hasEffect(change));
  const remark = targets.length === 1 ? " The target itself has no changes." : " The targets have no changes.";
  const total = counted(selected + omissions.filter(({ kind }) => kind === "instance").length, "object");
  return `${selected} of ${total} selected.${targetsAreUnchanged && targets.length > 0 ? remark : ""}`;
}

const patternLines = (criteria: readonly Criterion[]): string[] =>
  criteria
    .filter(({ address, matched }) => address.includes("*") && matched.length > 0)
    .map(({ flag, address, matched }) => `-${flag}=${address} matches ${listFirst(matched, MOST_NAMED)}`);

export const linkText = ({ from, uses, place }: Link): string => `${from} uses ${uses}${place ? ` (${place})` : ""}`;

/** Says why each block that no target names is in the plan. A block without changes needs no explanation. */
function inclusionLines(
  { changes }: Plan,
  pulledIn: ReadonlyMap<string, readonly Link[]>,
  matched: ReadonlySet<string>,
): string[] {
  const untargeted = changes.filter((change) => hasEffect(change) && !matched.has(change.address.id));
  return [...groupBy(untargeted, ({ address }) => address.block.id)].flatMap(([block, group]) => {
    const links = pulledIn.get(block) ?? [];
    const ids = [...new Set(group.map(({ address }) => address.id))];
    if (links.length === 0) return [];
    return [
      `${listFirst(ids, 1)} ${ids.length === 1 ? "is" : "are"} included because`,
      ...links.map((link) => `  ${linkText(link)}`),
    ];
  });
}

/** What a partial plan covers and why, or that the last apply was partial. */
export function printPartial(plan: Plan, style: Style): string {
  const { selection } = plan;
  const earlier = hasChanges(plan) ? plan.prior.notes.partialApply : undefined;
  const reminder = earlier
    ? `\n${style.bold("The last apply was partial")} (${earlier.selection.join(" ")}, at ${earlier.at}).\n` +
      `  Some of these changes may be what it left out.\n`
    : "";
  if (selection.kind !== "partial") return reminder;
  const matched = new Set(selection.criteria.flatMap(({ flag, matched }) => (flag === "exclude" ? [] : matched)));
  const lines = [
    ...patternLines(selection.criteria),
    ...inclusionLines(plan, selection.pulledIn, matched),
    ...(selection.dependents
      ? [`Added by -with-dependents: ${listFirst(selection.dependents, MOST_NAMED) || "nothing"}`]
      : []),
    ...leftOutLines(plan),
  ];
  if (plan.incident) lines.push(`Incident: ${escapeControls(plan.incident)}`);
  const body = lines.map((line) => `  ${line}\n`).join("");
  return `\n${style.bold(style.yellow("Partial plan:"))} ${headline(plan, matched)}\n${body}${reminder}`;
}

/** Says what `-minimal-refresh` did not read. */
export function printUnread({ unread }: Plan, style: Style): string {
  if (unread?.refresh !== "minimal" || unread.addresses.length === 0) return "";
  const count = counted(unread.addresses.length, "unchanged object");
  return `\n${style.bold("Not checked for outside changes:")} ${count}, which -minimal-refresh did not read.\n`;
}
