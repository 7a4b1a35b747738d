import { append } from "../base/maps.ts";
import { markSides } from "../core/plan/guess-copies.ts";
import { type Action, type Change, hasEffect, isComplete, type Plan } from "../core/plan/plan.ts";
import type { Planned } from "../core/plan/planned.ts";
import type { Path } from "../language/values/path.ts";
import { compareText } from "../language/values/text.ts";
import { dynamicType } from "../language/values/type.ts";
import { reveal, withMarks } from "../language/values/value.ts";
import type { SchemaLookup } from "../providers/lifecycle/lookup.ts";
import { hideKeys } from "../secrets/instance-keys.ts";
import { countPlanned, plannedCountsText } from "./change-counts.ts";
import { exists, type PathTree, pathTree } from "./diff/pair.ts";
import { gutter, printDiff } from "./diff/print.ts";
import { diffValue } from "./diff/values.ts";
import { printExplanations } from "./explanations.ts";
import { printRequestedInvocations, triggeredPrinter } from "./invocations.ts";
import { paragraph, rule } from "./prose.ts";
import { actionSymbol, diffOfChange, printDrift, printPlannedChange, shownChange } from "./resource-change.ts";
import { printReview } from "./review.ts";
import type { Style } from "./style.ts";

const LEGEND: readonly (readonly [Action, string])[] = [
  ["create", "create"],
  ["update", "update in-place"],
  ["delete", "destroy"],
  ["delete-then-create", "destroy and then create replacement"],
  ["create-then-delete", "create replacement and then destroy"],
  ["create-then-forget", "create replacement and then forget"],
  ["read", "read (data resources)"],
];

const schemaOf = ({ provider, address }: Change, schemas: SchemaLookup) =>
  schemas.resource(provider.source, address.block).block;

/** Whether the text of a plan lists a change. Terraform does not show that a data source is dropped. */
export const isShown = (change: Change): boolean =>
  hasEffect(change) && !(change.action === "delete" && change.address.block.mode === "data");

function relevantPaths({ relevant }: Plan): ReadonlyMap<string, PathTree> {
  const paths = new Map<string, Path[]>();
  for (const { resource, path } of relevant) append(paths, resource, path);
  return new Map(Array.from(paths, ([resource, all]) => [resource, pathTree(all)]));
}

/** A refresh-only plan is about drift, so it shows all. Any other shows what may have led to its changes. */
export function driftEntries({ plan, schemas }: Planned, style: Style): string[] {
  const all = plan.mode === "refresh-only";
  const relevant = relevantPaths(plan);
  return plan.drift.flatMap((change) => {
    const paths = relevant.get(change.address.id);
    if (!all && !paths) return [];
    const diff = diffOfChange(change, schemaOf(change, schemas), all ? undefined : paths);
    return diff.edit !== "none" || (all && change.movedFrom) ? printDrift(change, diff, style) : [];
  });
}

function driftSection(entries: readonly string[], { mode }: Plan, style: Style): string {
  const advice =
    mode === "refresh-only"
      ? "This plan only refreshes, so it undoes none of this. " +
        "Applying it records these values in the state and touches no remote object."
      : "The plan below may undo these changes or react to them, " +
        "unless the configuration now agrees with them or lists them in ignore_changes.";
  return [
    `\n${style.bold(style.cyan("Note:"))} ${style.bold("Objects have changed outside of plumb")}\n`,
    paragraph("These objects are no longer as the last apply left them, which may have affected this plan:", style),
    ...entries.map((entry) => `\n${entry}`),
    "\n",
    paragraph(advice, style),
  ].join("");
}

function changesSection(
  plan: Plan,
  changes: readonly Change[],
  schemas: SchemaLookup,
  style: Style,
  heading = "plumb will perform the following actions:",
): string {
  const printTriggered = triggeredPrinter(plan, schemas, style);
  const actions = new Set(changes.map(({ action }) => action));
  const legend = LEGEND.filter(([action]) => actions.has(action))
    .map(([action, meaning]) => `${actionSymbol(action, style)} ${meaning}\n`)
    .join("");
  const entries = changes.map((change) => {
    const shown = shownChange(change, plan);
    const triggered = change.deposed === undefined ? printTriggered(change.address.id) : "";
    return `\n${printPlannedChange(shown, diffOfChange(shown, schemaOf(shown, schemas)), style)}${triggered}`;
  });
  return [
    legend && `\nResource actions are indicated with the following symbols:\n${legend}`,
    `\n${heading}\n`,
    entries.join(""),
    `\n${style.bold("Plan:")} ${plannedCountsText(countPlanned(changes, plan.invocations))}\n`,
    printRequestedInvocations(plan, schemas, style),
  ].join("");
}

export function outputsSection({ outputs }: Plan, style: Style): string {
  const layout = { style, symbols: true, showUnchanged: false, depth: 0, nullArrow: true };
  const width = outputs.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  const lines = outputs
    .filter(({ action }) => action !== "no-op")
    .sort((a, b) => compareText(a.name, b.name))
    .flatMap(({ name, before, after }) => {
      // Mark both sides if either is sensitive: Terraform gives no warning when an output becomes sensitive.
      const marks = before.marks | after.marks;
      const [old, fresh] = [before, after].map((side) => (exists(side) ? withMarks(side, marks) : undefined));
      if (!old && !fresh) return [];
      const diff = diffValue({ before: old, after: fresh }, dynamicType);
      return diff.edit === "none"
        ? []
        : `${gutter(layout, diff.edit)}${name.padEnd(width)} = ${printDiff(diff, layout)}\n`;
    });
  return lines.length === 0 ? "" : `\nChanges to Outputs:\n${lines.join("")}`;
}

const NO_CHANGES = {
  normal: [
    "Your infrastructure matches the configuration.",
    "plumb compared the real objects with the configuration, and there is nothing to do.",
  ],
  destroy: ["No objects need to be destroyed.", "Nothing has been created yet, or all of it is already gone."],
  "refresh-only": [
    "Your infrastructure still matches the configuration.",
    "plumb read the real objects again, and they are as the state records them.",
  ],
} as const;

function printChanges(planned: Planned, style: Style): string {
  const { plan, schemas } = planned;
  const changes = plan.mode === "refresh-only" ? [] : plan.changes.filter(isShown);
  const outputsChange = plan.outputs.some(({ action }) => action !== "no-op");
  const empty = changes.length === 0 && !outputsChange && !plan.invocations;
  const entries = empty && plan.mode !== "refresh-only" ? [] : driftEntries(planned, style);
  const drift = entries.length > 0 ? driftSection(entries, plan, style) : "";
  if (empty && drift) return drift;
  if (empty && plan.deferrals) return `\n${style.bold("No changes yet.")} What is deferred below may have some.\n`;
  if (empty) {
    const [headline, whole] = NO_CHANGES[plan.mode];
    const explanation =
      plan.selection.kind === "action"
        ? `${plan.selection.address} has no instances to invoke.`
        : !isComplete(plan)
          ? "That holds only for what this partial plan selected."
          : plan.unread?.addresses.length
            ? "That holds for the objects as the state records them. Not all were read again."
            : whole;
    return `\n${style.bold(`${style.green("No changes.")} ${headline}`)}\n${paragraph(explanation, style)}`;
  }
  const start = drift && drift + rule(style);
  const outputs = outputsSection(plan, style);
  if (changes.length > 0 || plan.invocations) return start + changesSection(plan, changes, schemas, style) + outputs;
  const advice = "Applying this plan saves the new output values in the state and changes no real infrastructure.";
  return start + outputs + paragraph(advice, style);
}

function withSecretsShown(plan: Plan): Plan {
  const shown = (changes: readonly Change[]): Change[] =>
    markSides(changes, reveal).map(({ importing, ...change }) => ({
      ...change,
      importing: importing && "id" in importing ? { id: importing.id } : importing,
    }));
  const prior = { ...plan.prior, notes: { ...plan.prior.notes, secretKeys: undefined } };
  return {
    ...plan,
    prior,
    changes: shown(plan.changes),
    drift: shown(plan.drift),
    outputs: markSides(plan.outputs, reveal),
    invocations: plan.invocations?.map((one) => ({ ...one, config: reveal(one.config) })),
  };
}

/** Up to the `Plan:` line and the outputs, the text is Terraform's. What plumb has to add comes after a rule. */
export function printPlan(planned: Planned, style: Style): string {
  const plan = style.showsSensitive ? withSecretsShown(planned.plan) : planned.plan;
  const additions = printReview(planned, style) + printExplanations(plan, style);
  const text = printChanges({ ...planned, plan }, style) + (additions && rule(style) + additions);
  return hideKeys(text, plan.prior.notes.secretKeys);
}

/** Prints the changes that had been planned when planning failed. */
export function printIncompletePlan({ plan, schemas }: Planned, style: Style): string {
  const changes = plan.changes.filter(isShown);
  const heading = "plumb planned the following actions, but then encountered a problem:";
  return changes.length === 0
    ? `\n${style.bold(style.red("Planning failed."))} plumb encountered an error while generating this plan.\n`
    : changesSection(plan, changes, schemas, style, heading);
}

/** Tells the user how to apply a plan that has changes. */
export function printNextStep(savedTo: string | undefined, style: Style): string {
  const text =
    savedTo === undefined
      ? 'Note: This plan was not saved with -out, so "plumb apply" will make a new one, which may differ.'
      : `Saved the plan to: ${savedTo}\n\nTo perform exactly these actions, run the following command to apply:\n` +
        `    plumb apply ${JSON.stringify(savedTo)}`;
  return rule(style) + paragraph(text, style);
}
