import type { ApplyOutcome, OperationOutcome, OperationStatus } from "../core/plan/outcome.ts";
import type { Plan } from "../core/plan/plan.ts";
import { hideKeys } from "../secrets/instance-keys.ts";
import type { State } from "../state/state.ts";
import { type ApplyCommand, appliedLine, countApplied } from "./change-counts.ts";
import { printOutputs } from "./outputs.ts";
import { counted, objectName } from "./prose.ts";
import type { Style } from "./style.ts";

/** The line that ends a successful apply. */
export const printApplySummary = (outcome: ApplyOutcome, command: ApplyCommand, style: Style): string =>
  `\n${style.bold(style.green(appliedLine(countApplied(outcome), command)))}\n`;

const UNFINISHED_STATUSES: readonly OperationStatus[] = ["failed", "blocked", "empty"];

const describe = ({ kind, address, deposed, triggeredBy }: OperationOutcome): string =>
  `${kind} ${objectName(address.id, deposed)}${triggeredBy ? ` (triggered by ${triggeredBy.id})` : ""}`;

/** Names each planned operation that was not carried out. If all were, it prints nothing. */
export function printUnfinishedOperations({ operations, state }: ApplyOutcome, style: Style): string {
  const groups = UNFINISHED_STATUSES.map(
    (wanted) => [wanted, operations.filter(({ status }) => status === wanted)] as const,
  );
  const occurring = groups.filter(([, found]) => found.length > 0);
  if (occurring.length === 0) return "";
  const done = operations.filter(({ status }) => status === "done").length;
  const counts = occurring.map(([status, found]) => `, ${found.length} ${status}`).join("");
  const lines = occurring.flatMap(([status, found]) =>
    found.map((one) => {
      const note = status === "empty" ? ", which had nothing left to change" : "";
      return `  ${`${status}:`.padEnd(9)}${hideKeys(describe(one), state.notes.secretKeys)}${note}\n`;
    }),
  );
  const title = style.bold(`Of ${counted(operations.length, "planned operation")}:`);
  return `\n${title} ${done} done${counts}.\n${lines.join("")}`;
}

export const printAppliedOutputs = (state: State, style: Style): string =>
  state.outputs.size === 0 ? "" : `\n${style.bold(style.green("Outputs:"))}\n\n${printOutputs(state, style)}`;

export type Prompt = { readonly title: string; readonly explanation: string };

export function approvalPrompt({ mode, selection, basis: { workspace } }: Plan): Prompt {
  const where = workspace === "default" ? "" : ` in workspace "${workspace}"`;
  const [title, consequence] = {
    normal: [`Do you want to perform these actions${where}?`, "plumb will perform the actions described above."],
    destroy: [
      `Do you really want to destroy all resources${where}?`,
      "plumb will destroy everything shown above. There is no undo.",
    ],
    "refresh-only": [
      `Do you want to record these changes in the state${where}?`,
      "No real infrastructure will change.",
    ],
    action: [
      `Would you like to invoke the specified actions${where}?`,
      "plumb will invoke the actions described above. There is no undo.",
    ],
  }[selection.kind === "action" ? "action" : mode] as [string, string];
  return { title, explanation: `${consequence}\nOnly 'yes' will be accepted to approve.` };
}

export function printPrompt({ title, explanation }: Prompt, style: Style): string {
  const body = explanation === "" ? "" : `${explanation.replace(/^/gm, "  ")}\n\n`;
  return `${style.bold(title)}\n${body}  ${style.bold("Enter a value:")} `;
}
