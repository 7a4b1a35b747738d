import type { Verification } from "../core/engine/plan-after-apply.ts";
import { attributeName, differences } from "../core/explain/differences.ts";
import type { Change } from "../core/plan/plan.ts";
import { briefValue } from "../language/values/brief.ts";
import { hideKeys } from "../secrets/instance-keys.ts";
import { truncate } from "./markdown.ts";
import { escapeControls } from "./prose.ts";
import type { Style } from "./style.ts";

const LONGEST_VALUE = 200;

const PAST_PARTICIPLES: Readonly<Record<Change["action"], string>> = {
  "no-op": "moved or imported",
  create: "created",
  read: "read",
  update: "updated",
  delete: "destroyed",
  forget: "forgotten",
  "delete-then-create": "replaced",
  "create-then-delete": "replaced",
  "create-then-forget": "replaced",
};

function attributeLines({ before, after }: Change): string[] {
  if (before.kind === "null" || after.kind === "null") return [];
  return differences(before, after).map((one) => {
    const [old, fresh] = [one.before, one.after].map((side) => truncate(briefValue(side), LONGEST_VALUE));
    return `  ${attributeName(one.path)}: ${old} -> ${fresh}`;
  });
}

export function printVerification({ plan, unsettled }: Verification, style: Style): string {
  const lines = [
    ...unsettled.changes.flatMap((one) => [
      `${one.address.id} would be ${PAST_PARTICIPLES[one.action]}`,
      ...attributeLines(one),
    ]),
    ...unsettled.outputs.map(({ name }) => `output.${name} would change`),
  ];
  if (lines.length === 0) return `\n${style.bold(style.green("Verified:"))} a new plan is empty.\n`;
  const list = lines.map((line) => `  ${escapeControls(hideKeys(line, plan.prior.notes.secretKeys))}\n`).join("");
  return `\n${style.bold(style.red("Not settled:"))} the apply succeeded, but a new plan is not empty.\n${list}`;
}
