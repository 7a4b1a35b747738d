import { type Diagnostic, error, Failure, isError } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/source.ts";
import type { Path } from "../../values/path.ts";
import type { Value } from "../../values/value.ts";
import type { Reply } from "../provider.ts";
import { redactorOf } from "../secrets.ts";

/** Whose problem it is when a provider reports one. */
export type Blame = {
  readonly address: string;
  /** Where an attribute, or with no path the block, is written. */
  locate(path: Path): Range | undefined;
  /** Values whose marked parts the provider's words may not repeat. */
  readonly secrets: readonly Value[];
  warn(warning: Diagnostic): void;
};

export const withSecrets = ({ address, locate, secrets, warn }: Blame, ...more: readonly Value[]): Blame => ({
  address,
  locate,
  secrets: secrets.concat(more),
  warn,
});

export function diagnose({ problems }: Reply, { address, locate, secrets, warn }: Blame): Diagnostic[] {
  if (problems.length === 0) return [];
  const redact = redactorOf(secrets);
  const all = problems.map(({ severity, summary, detail, path = [] }) => ({
    ...error(redact(summary), redact(detail), locate(path)),
    severity,
    address,
  }));
  for (const diagnostic of all) if (!isError(diagnostic)) warn(diagnostic);
  return all.filter(isError);
}

/** Passes on a reply's warnings, and throws its errors. */
export function accept<Answer extends Reply>(reply: Answer, blame: Blame): Answer {
  const errors = diagnose(reply, blame);
  if (errors.length > 0) throw new Failure(errors);
  return reply;
}

export const blamed = (summary: string, detail: string, { address, locate }: Blame): Diagnostic => ({
  ...error(summary, detail, locate([])),
  address,
});

/** A reply that breaks the protocol's rules. `violations` name paths, and never values. */
export const providerFault = (summary: string, violations: readonly string[], blame: Blame): Diagnostic =>
  blamed(
    summary,
    `The provider's answer for ${blame.address} breaks the rules that all providers must keep:\n` +
      `${violations.map((violation) => `  ${violation}`).join("\n")}\n\nThis is a fault in the provider.`,
    blame,
  );
