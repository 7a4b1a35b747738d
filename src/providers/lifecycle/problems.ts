import { type Diagnostic, error, Failure, isError } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/source.ts";
import { formatNumber } from "../../values/number.ts";
import type { Path } from "../../values/path.ts";
import { quoteText } from "../../values/text.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../../values/value.ts";
import type { Reply } from "../provider.ts";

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

function collectSecrets(value: Value, inside: boolean, found: Set<string>): void {
  const secret = inside || (value.marks & (SENSITIVE | EPHEMERAL)) !== 0;
  if (!secret && !(value.deepMarks & (SENSITIVE | EPHEMERAL))) return;
  if (value.kind === "string") found.add(value.value).add(quoteText(value.value).slice(1, -1));
  else if (value.kind === "number") found.add(formatNumber(value.value));
  else if (value.kind === "sequence") for (const item of value.items) collectSecrets(item, secret, found);
  else if (value.kind === "mapping") for (const item of value.entries.values()) collectSecrets(item, secret, found);
}

/** A shorter secret is hidden only where it stands alone, or it would blot out parts of ordinary words. */
const SHORTEST_EMBEDDED = 4;

/** Text from a provider or a command, which never saw the marks and may quote what it was given. */
export function scrubbed(text: string, secrets: readonly Value[]): string {
  const found = new Set<string>();
  for (const value of secrets) collectSecrets(value, false, found);
  let rest = [text];
  for (const secret of [...found].filter((one) => one.trim() !== "").sort((a, b) => b.length - a.length)) {
    const alone = (): RegExp => new RegExp(`(?<!\\w)${secret.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?!\\w)`);
    const separator = secret.length < SHORTEST_EMBEDDED ? alone() : secret;
    rest = rest.flatMap((part) => part.split(separator));
  }
  return rest.join("(sensitive value)");
}

export function diagnose({ problems }: Reply, { address, locate, secrets, warn }: Blame): Diagnostic[] {
  const all = problems.map(({ severity, summary, detail, path = [] }) => ({
    ...error(scrubbed(summary, secrets), scrubbed(detail, secrets), locate(path)),
    severity,
    address,
  }));
  for (const diagnostic of all) if (!isError(diagnostic)) warn(diagnostic);
  return all.filter(isError);
}

/** Passes on a reply's warnings, and throws its errors. */
export function accept<Answer extends Reply>(reply: Answer, blame: Blame): Answer {
  if (reply.problems.length === 0) return reply;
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
