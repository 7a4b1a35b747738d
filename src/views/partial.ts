import { groupBy } from "../graph/maps.ts";
import { type Change, hasChanges, type Plan, type Selection } from "../plan/plan.ts";
import { counted, someOf } from "./prose.ts";
import type { Style } from "./style.ts";

const MOST_NAMED = 20;

const doesSomething = ({ action, importing, movedFrom }: Change): boolean =>
  action !== "no-op" || importing !== undefined || movedFrom !== undefined;

function headline({ changes }: Plan, { targets, leftOut }: Selection, matched: ReadonlySet<string>): string {
  const selected = new Set(changes.map(({ address }) => address.id)).size;
  const idle = matched.size > 0 && !changes.some((change) => matched.has(change.address.id) && doesSomething(change));
  const remark = targets.length === 1 ? " The target itself has no changes." : " The targets have no changes.";
  const total = counted(selected + leftOut.length, "object");
  return `${selected} of ${total} selected.${idle && targets.length > 0 ? remark : ""}`;
}

function patternLines({ targets, matched }: Selection): string[] {
  const flag = targets.length > 0 ? "-target" : "-exclude";
  return [...matched]
    .filter(([typed, ids]) => typed.includes("*") && ids.length > 0)
    .map(([typed, ids]) => `${flag}=${typed} matches ${someOf(ids, MOST_NAMED)}`);
}

/** Only what changes needs an explanation. */
function inclusionLines({ changes }: Plan, { targets, pulledIn }: Selection, matched: ReadonlySet<string>): string[] {
  if (targets.length === 0) return [];
  const unasked = changes.filter((change) => doesSomething(change) && !matched.has(change.address.id));
  return [...groupBy(unasked, ({ address }) => address.block.id)].flatMap(([block, group]) => {
    const links = pulledIn.get(block) ?? [];
    const ids = [...new Set(group.map(({ address }) => address.id))];
    if (links.length === 0) return [];
    return [
      `${someOf(ids, 1)} ${ids.length === 1 ? "is" : "are"} included because`,
      ...links.map(({ from, uses, place }) => `  ${from} uses ${uses}${place ? ` (${place})` : ""}`),
    ];
  });
}

function omissionLines({ leftOut, leftBehind }: Selection): string[] {
  const differing = leftOut.filter(({ differs }) => differs).map(({ id }) => id);
  const behind = Array.from(
    groupBy(leftBehind, ({ uses }) => uses),
    ([uses, users]) => {
      const who = `${someOf(
        users.map(({ id }) => id),
        MOST_NAMED,
      )} ${users.length === 1 ? "uses" : "use"}`;
      return `Left behind: ${who} an object that is being ${users[0]?.replaced ? "replaced" : "destroyed"} (${uses})`;
    },
  );
  return [
    ...(differing.length > 0 ? [`Left out, with changes in the configuration: ${someOf(differing, 1)}`] : []),
    ...behind,
    ...(leftOut.length > 0 ? ["What is left out was not refreshed, so it may hold other changes too."] : []),
  ];
}

/** What a partial plan covers and why, or that the last apply was partial. */
export function printPartial(plan: Plan, style: Style): string {
  const { selection } = plan;
  const earlier = hasChanges(plan) ? plan.prior.notes.partialApply : undefined;
  const reminder = earlier
    ? `\n${style.bold("The last apply was partial")} (${earlier.selection.join(" ")}, at ${earlier.at}).\n` +
      `  Some of these changes may be what it left out.\n`
    : "";
  if (!selection) return reminder;
  const matched = new Set([...selection.matched.values()].flat());
  const lines = [...patternLines(selection), ...inclusionLines(plan, selection, matched), ...omissionLines(selection)];
  const body = lines.map((line) => `  ${line}\n`).join("");
  return `\n${style.bold(style.yellow("Partial plan:"))} ${headline(plan, selection, matched)}\n${body}${reminder}`;
}
