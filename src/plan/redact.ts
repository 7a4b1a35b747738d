import type { Diagnostic } from "../diagnostics/diagnostic.ts";
import { type Redact, redactorOf, replacing, SHORTEST_INSIDE_WORDS, secretsOf } from "../providers/secrets.ts";
import type { Value } from "../values/value.ts";
import type { Plan } from "./plan.ts";

export { type Redact, redactorOf };

const valuesOf = ({ changes, drift, outputs }: Plan): Value[] =>
  [...changes, ...drift, ...outputs].flatMap(({ before, after }) => [before, after]);

export const redactorOfPlan = (plan: Plan): Redact => redactorOf(valuesOf(plan));

const SHORTEST_IN_PROSE = 8;

/** Gentler, since a message must stay readable: a secret that may be an ordinary word is removed only in quotes. */
export function messageRedactorOf(plan: Plan): Redact {
  const forms = Array.from(secretsOf(valuesOf(plan)), (secret) =>
    secret.length < SHORTEST_IN_PROSE ? `"${secret}"` : secret,
  );
  return replacing(forms.filter(({ length }) => length >= SHORTEST_INSIDE_WORDS));
}

export const redactedDiagnostic = ({ summary, detail, values, ...rest }: Diagnostic, redact: Redact): Diagnostic => ({
  ...rest,
  summary: redact(summary),
  detail: redact(detail),
  values: values?.map(({ name, statement }) => ({ name, statement: redact(statement) })),
});
