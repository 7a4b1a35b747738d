import { failure } from "../diagnostics/diagnostic.ts";
import { printQuestion, type Question } from "../views/apply.ts";
import type { Session } from "./command.ts";

/** True only for the answer "yes". An interrupt is a no. */
export async function confirm(question: Question, { terminal, style, signal }: Session): Promise<boolean> {
  const answer = await terminal.ask(`\n${printQuestion(question, style)}`, { hidden: false, signal });
  if (answer !== undefined || signal.aborted) return answer?.trim() === "yes";
  throw failure(
    "error asking for approval: EOF",
    "The input ended with no answer. To go ahead without being asked, use -auto-approve.",
  );
}
