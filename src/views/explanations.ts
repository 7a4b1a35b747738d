import { attributeName } from "../core/explain/differences.ts";
import { outsideChangesOf, revertedEdits } from "../core/explain/outside/reverts.ts";
import { currentChanges, type Group, type ImportOutcome, type Plan, type Waiver } from "../core/plan/plan.ts";
import { printDeferred } from "./deferred.ts";
import { printPartial, printUnread } from "./partial.ts";
import { listFirst } from "./prose.ts";
import type { Style } from "./style.ts";

export const section = (title: string, lines: readonly string[], style: Style): string =>
  lines.length === 0 ? "" : `\n${style.bold(title)}\n${lines.map((line) => `  ${line}\n`).join("")}`;

const OUTCOMES: Readonly<Record<ImportOutcome["outcome"], string>> = {
  imported: "will be imported",
  "already-managed": "is already managed",
  "not-selected": "is not selected, so it is not imported",
  "ignored-by-mode": "is not imported by a plan of this kind",
  deferred: "is deferred, so a later round imports it",
};

const importLines = ({ imports }: Plan): string[] =>
  imports.map(({ to, outcome, place }) => `${to.id} ${OUTCOMES[outcome]} (${place})`);

const createFirstLines = ({ changes }: Plan): string[] =>
  changes.flatMap(({ address, action, lateBecauseOf }) =>
    action === "create-then-delete" && lateBecauseOf
      ? `${address.id} inherits create_before_destroy from ${lateBecauseOf}`
      : [],
  );

function replacePatternLines({ replace, changes }: Plan): string[] {
  const patterns = replace.filter((typed) => typed.includes("*"));
  const ids = changes.filter(({ reason }) => reason === "replace_by_request").map(({ address }) => address.id);
  return patterns.length > 0 && ids.length > 0 ? [`${patterns.join(", ")}: ${listFirst(ids, 20)}`] : [];
}

function revertLines(plan: Plan): string[] {
  const drift = [...outsideChangesOf(plan).values()];
  if (drift.length === 0) return [];
  const planned = currentChanges(plan.changes);
  return drift.flatMap((outside) => {
    const change = planned.get(outside.address.id);
    const names = change ? revertedEdits(outside, change).map(({ path }) => attributeName(path)) : [];
    return names.length > 0 ? `${outside.address.id}: ${listFirst(names, 5)}` : [];
  });
}

const describeGroup = ({ phase, block }: Group): string =>
  `${phase === "put" ? "creating or updating" : "destroying"} ${block}`;

function waiverLines({ first, second, opposing }: Waiver, { operations, changes, invocations }: Plan): string[] {
  const steps = opposing.flatMap((index) => {
    const operation = operations[index];
    if (operation?.kind === "invoke") return `invoke ${invocations?.[operation.invocation]?.address.id}`;
    return operation && "change" in operation ? `${operation.kind} ${changes[operation.change]?.address.id}` : [];
  });
  return [
    `${describeGroup(second)} does not wait for ${describeGroup(first)}`,
    ...(steps.length > 0 ? [`  because this order must hold: ${steps.join(", then ")}`] : []),
  ];
}

/** All that plumb adds to the text of a plan. */
export const printExplanations = (plan: Plan, style: Style): string =>
  [
    printPartial(plan, style),
    printDeferred(plan, style),
    printUnread(plan, style),
    section("Matched by -replace:", replacePatternLines(plan), style),
    section('Outside changes that this plan reverts ("plumb drift" has other ways out):', revertLines(plan), style),
    section("Import blocks:", importLines(plan), style),
    section("Created before the old object is destroyed:", createFirstLines(plan), style),
    section(
      "Order given up to avoid a cycle:",
      plan.waivers.flatMap((waiver) => waiverLines(waiver, plan)),
      style,
    ),
  ].join("");
