import { type Failure, failure } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";

export const CURLY_QUOTE = /[\u2018-\u201f]/;
const CONFLICT_MARK = /^(?:<{7}|={7}|>{7}|\|{7})(?:\s|$)/;

export const isConflictMark = (text: string, at: number): boolean =>
  (at === 0 || text[at - 1] === "\n") && CONFLICT_MARK.test(text.slice(at, at + 8));

export const codePointName = (code: number): string => `U+${code.toString(16).toUpperCase().padStart(4, "0")}`;

/** Names what word processors, web pages and merges leave in a file, if that is what stands at this offset. */
export function pastedDebris(text: string, offset: number, at: Range): Failure | undefined {
  if (isConflictMark(text, offset)) {
    return failure(
      "Unresolved merge conflict",
      "This line is a conflict mark. Keep one side and remove the marks.",
      at,
    );
  }
  const character = text.charAt(offset);
  const invalid = (what: string, advice: string): Failure =>
    failure("Invalid character", `This is ${what} (${codePointName(character.charCodeAt(0))}). ${advice}`, at);
  if (character === "\r") return invalid("a carriage return alone", "Save the file with LF or CRLF line endings.");
  if (text.startsWith("```", offset)) return invalid("a Markdown code fence", "Remove the line.");
  if (CURLY_QUOTE.test(character)) return invalid("a curly quote", 'Replace it with a straight one (").');
  if (/[\u00a0\u202f]/.test(character)) return invalid("a non-breaking space", "Replace it with a plain space.");
  if (/[\u2000-\u200f\u2060\u3000\ufeff]/.test(character)) return invalid("an invisible character", "Remove it.");
  return undefined;
}
