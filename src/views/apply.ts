import type { ApplyOutcome, OperationOutcome } from "../plan/outcome.ts";
import type { PlanMode } from "../plan/plan.ts";
import { printOutputs } from "./outputs.ts";
import type { Style } from "./style.ts";

/** The line that ends a successful apply. */
export function printApplySummary({ operations, imported }: ApplyOutcome, mode: PlanMode, style: Style): string {
  const done = (wanted: OperationOutcome["kind"]): number =>
    operations.filter(
      ({ kind, status, address }) => kind === wanted && status === "done" && address.block.mode === "managed",
    ).length;
  const imports = imported > 0 ? `${imported} imported, ` : "";
  const line =
    mode === "destroy"
      ? `Destroy complete! Resources: ${done("delete")} destroyed.`
      : `Apply complete! Resources: ${imports}${done("create")} added, ${done("update")} changed, ${done("delete")} destroyed.`;
  return `\n${style.bold(style.green(line))}\n`;
}

export const printAppliedOutputs = ({ state }: ApplyOutcome, style: Style): string =>
  state.outputs.size === 0 ? "" : `\n${style.bold(style.green("Outputs:"))}\n\n${printOutputs(state.outputs)}`;

export type Question = { readonly title: string; readonly explanation: string };

export function approvalQuestion(mode: PlanMode, workspace: string): Question {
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
  }[mode] as [string, string];
  return { title, explanation: `${consequence}\nOnly 'yes' will be accepted to approve.` };
}

export function printQuestion({ title, explanation }: Question, style: Style): string {
  const body = explanation === "" ? "" : `${explanation.replace(/^/gm, "  ")}\n\n`;
  return `${style.bold(title)}\n${body}  ${style.bold("Enter a value:")} `;
}
