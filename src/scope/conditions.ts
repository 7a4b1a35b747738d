import type { Condition } from "../config/module.ts";
import { type Diagnostic, diagnosticsOf, error, failure } from "../diagnostics/diagnostic.ts";
import type { Context } from "../language/context.ts";
import { evaluate } from "../language/evaluate.ts";
import type { CheckStatus } from "../state/state.ts";
import { tryConvert } from "../values/convert.ts";
import { boolType, stringType } from "../values/type.ts";
import { EPHEMERAL, SENSITIVE } from "../values/value.ts";

/** The outcome of one condition. `message` is the author's, if it failed and may be shown. */
export type Verdict = {
  readonly status: CheckStatus;
  readonly message?: string | undefined;
  readonly problems: readonly Diagnostic[];
};

/** Undefined if the message cannot be shown. */
function messageOf({ message }: Condition, context: Context): string | undefined {
  const text = tryConvert(evaluate(message, context), stringType);
  if (!text || text.kind === "null")
    throw failure("Invalid error message", "error_message must be a string.", message.range);
  return text.kind === "string" && !(text.marks & (SENSITIVE | EPHEMERAL)) ? text.value.trim() : undefined;
}

function judge(rule: Condition, summary: string, context: Context): Verdict {
  const { range } = rule.condition;
  const result = tryConvert(evaluate(rule.condition, context), boolType);
  if (result?.kind === "unknown") return { status: "unknown", problems: [] };
  if (result?.kind !== "bool") throw failure("Invalid condition result", "A condition must be true or false.", range);
  if (result.value) return { status: "pass", problems: [] };
  const message = messageOf(rule, context);
  const detail = message ?? "Its error message is not shown, because it holds a secret or is not known yet.";
  return { status: "fail", message, problems: [error(summary, detail, range)] };
}

/** Every condition is tested, so that one run reports all that fail. `summary` heads each failure. */
export const testConditions = (rules: readonly Condition[], summary: string, context: Context): Verdict[] =>
  rules.map((rule) => {
    try {
      return judge(rule, summary, context);
    } catch (caught) {
      return { status: "error", problems: diagnosticsOf(caught) };
    }
  });

export const asWarning = (diagnostic: Diagnostic): Diagnostic => ({ ...diagnostic, severity: "warning" });
