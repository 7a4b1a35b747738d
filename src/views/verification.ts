import type { Verification } from "../engine/verify.ts";
import { attributeName, differences } from "../plan/differences.ts";
import type { Change } from "../plan/plan.ts";
import { type Redact, redactorOfPlan } from "../plan/redact.ts";
import { briefValue } from "./brief.ts";
import { abridged } from "./markdown.ts";
import { inert } from "./prose.ts";
import type { Style } from "./style.ts";

const LONGEST_VALUE = 200;

const DEEDS: Readonly<Record<Change["action"], string>> = {
  "no-op": "moved or imported",
  create: "created",
  read: "read",
  update: "updated",
  delete: "destroyed",
  forget: "forgotten",
  "delete-then-create": "replaced",
  "create-then-delete": "replaced",
};

function attributeLines({ before, after }: Change, redact: Redact): string[] {
  if (before.kind === "null" || after.kind === "null") return [];
  return differences(before, after).map((one) => {
    const [old, fresh] = [one.before, one.after].map((side) => abridged(briefValue(side, redact), LONGEST_VALUE));
    return `  ${redact(attributeName(one.path))}: ${old} -> ${fresh}`;
  });
}

export function printVerification({ plan, unsettled }: Verification, style: Style): string {
  const redact = redactorOfPlan(plan);
  const lines = [
    ...unsettled.changes.flatMap((one) => [
      `${one.address.id} would be ${DEEDS[one.action]}`,
      ...attributeLines(one, redact),
    ]),
    ...unsettled.outputs.map(({ name }) => `output.${name} would change`),
  ];
  if (lines.length === 0) return `\n${style.bold(style.green("Verified:"))} a new plan is empty.\n`;
  const list = lines.map((line) => `  ${inert(line)}\n`).join("");
  return `\n${style.bold(style.red("Not settled:"))} the apply succeeded, but a new plan is not empty.\n${list}`;
}
