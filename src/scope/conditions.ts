import type { Condition } from "../config/module.ts";
import { type Diagnostic, diagnosticsOf, error, failure, warning } from "../diagnostics/diagnostic.ts";
import type { Context } from "../language/context.ts";
import { evaluate } from "../language/evaluate.ts";
import type { CheckStatus } from "../state/state.ts";
import { tryConvert } from "../values/convert.ts";
import { boolType, stringType } from "../values/type.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../values/value.ts";

/** The outcome of one condition. `message` is the author's, if it failed and may be shown. */
export type Verdict = {
  readonly status: CheckStatus;
  readonly message?: string | undefined;
  readonly problems: readonly Diagnostic[];
};

export const FAILED_VALIDATION = "Invalid value for variable";

function messageOf({ message }: Condition, given: Value): Value {
  const text = tryConvert(given, stringType);
  if (text && text.kind !== "null") return text;
  throw failure("Invalid error message", "error_message must be a string.", message.range);
}

/** The message is worked out whatever the result, so that a mistake in it does not wait for the day it is needed. */
function judge(rule: Condition, summary: string, context: Context): Verdict {
  const { range } = rule.condition;
  const result = tryConvert(evaluate(rule.condition, context), boolType);
  const given = evaluate(rule.message, context);
  if (result?.kind === "unknown") return { status: "unknown", problems: [] };
  if (result?.kind !== "bool")
    throw failure(
      summary === FAILED_VALIDATION ? "Invalid variable validation result" : "Invalid condition result",
      "A condition must be true or false.",
      range,
    );
  if (result.value) return { status: "pass", problems: [] };
  const text = messageOf(rule, given);
  const secret = text.marks & SENSITIVE ? "sensitive" : text.marks & EPHEMERAL ? "ephemeral" : undefined;
  const message = text.kind === "string" && !secret ? text.value.trim() : undefined;
  const failed = error(
    summary,
    message ?? "Its error message is not shown, because it holds a secret or is not known yet.",
    range,
  );
  if (!secret) return { status: "fail", message, problems: [failed] };
  const hidden = warning(
    `Error message refers to ${secret} values`,
    "Leave the secret out of the message.",
    rule.message.range,
  );
  return { status: "fail", problems: [failed, hidden] };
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
