import type { Diagnostic } from "../base/diagnostic.ts";
import { lineAt, type Range } from "../base/source.ts";
import { bySourcePosition } from "../language/diagnostic-order.ts";
import { type Excerpt, excerptOf } from "./excerpt.ts";
import { counted, escapeControls, wrap } from "./prose.ts";
import type { Style } from "./style.ts";

const LONGEST_LINE = 240;
const MOST_LINES = 20;

/** One line of an excerpt, cut to the surroundings of the underlined part. */
function printCodeLine(line: string, start: number, end: number, style: Style): string {
  const from = line.length > LONGEST_LINE ? Math.max(0, start - LONGEST_LINE / 3) : 0;
  const to = from + LONGEST_LINE;
  const piece = (first: number, last: number): string =>
    escapeControls(line.slice(Math.max(first, from), Math.max(0, Math.min(last, to))));
  const marked = piece(start, end);
  const text = piece(0, start) + (marked && style.underline(marked)) + piece(end, to);
  return `${from > 0 ? "..." : ""}${text}${to < line.length ? "..." : ""}`;
}

function printCode({ code, firstLine, start, end }: Excerpt, style: Style): string[] {
  const lines = code.split("\n");
  let offset = 0;
  const shown = lines.slice(0, MOST_LINES).map((line, at) => {
    const text = printCodeLine(line.replace(/\r$/, ""), start - offset, end - offset, style);
    offset += line.length + 1;
    return `${String(firstLine + at).padStart(4)}: ${text}`;
  });
  return lines.length > MOST_LINES ? [...shown, `      (${counted(lines.length - MOST_LINES, "more line")})`] : shown;
}

function printPlace(at: Range, values: Diagnostic["values"] = [], style: Style): string[] {
  const excerpt = excerptOf(at);
  const heading = `  on ${at.file.name} line ${excerpt.firstLine}${excerpt.context ? `, in ${excerpt.context}` : ""}:`;
  const absence = at.file.text === "" ? "source code not available" : "not shown, since it may hold a secret";
  const code = at.file.text.trim() === "" ? [`  (${absence})`] : printCode(excerpt, style);
  const statements = values.map(({ name, statement }) => `    ${style.grey("│")} ${style.bold(name)} ${statement}`);
  return [
    heading,
    ...code,
    ...(statements.length > 0 ? [`    ${style.grey("├────────────────")}`] : []),
    ...statements,
  ];
}

export function printDiagnostic({ severity, summary, detail, at, address, values }: Diagnostic, style: Style): string {
  const [word, paint] = severity === "error" ? ["Error", style.red] : ["Warning", style.yellow];
  const place = [...(address ? [`  with ${address},`] : []), ...(at ? printPlace(at, values, style) : [])];
  const sections = [
    style.bold(paint(`${word}: `)) + style.bold(escapeControls(summary)),
    place.join("\n"),
    wrap(escapeControls(detail).trimEnd(), style.colored ? style.width - 2 : style.width),
  ];
  const text = sections.filter((section) => section !== "").join("\n\n");
  if (!style.colored) return `\n${text}\n`;
  return `${paint("╷")}\n${text.replace(/^/gm, `${paint("│")} `)}\n${paint("╵")}\n`;
}

function grouped(diagnostics: readonly Diagnostic[], keyOf: (diagnostic: Diagnostic) => string) {
  const groups = new Map<string, [Diagnostic, ...Diagnostic[]]>();
  for (const diagnostic of diagnostics) {
    const key = keyOf(diagnostic);
    if (!groups.get(key)?.push(diagnostic)) groups.set(key, [diagnostic]);
  }
  return [...groups.values()];
}

/** Drops repeats: each instance of a block, and each phase of a run, may report the same problem. */
export const distinct = (diagnostics: readonly Diagnostic[]): Diagnostic[] =>
  grouped(diagnostics, ({ severity, summary, detail, at, address }) =>
    JSON.stringify([severity, summary, detail, at?.file.name, at?.start, address]),
  ).map(([first]) => first);

const depthOf = ({ at }: Diagnostic): number => at?.file.name.split("/").length ?? 0;

/** Warnings come in the order in which providers answer. The root module's files go first here. */
const byPlace = (a: Diagnostic, b: Diagnostic): number => depthOf(a) - depthOf(b) || bySourcePosition(a, b);

// Diagnostics are alike by summary. Those of check blocks hold the user's own messages, so their details must match too.
const groupsOfAlike = (diagnostics: readonly Diagnostic[]) =>
  grouped(distinct(diagnostics), ({ code, summary, detail, at }) =>
    at && !code.startsWith("check-block-") ? summary : summary + detail,
  ).map((group) => group.sort(byPlace));

/** Prints the first of those that are alike, and counts the others. */
export const printConsolidated = (diagnostics: readonly Diagnostic[], style: Style): string =>
  groupsOfAlike(diagnostics)
    .map(([first, ...rest]) => {
      const more =
        rest.length > 0 ? `\n\n(and ${counted(rest.length, `more similar ${first.severity}`)} elsewhere)` : "";
      return printDiagnostic({ ...first, detail: first.detail + more }, style);
    })
    .join("");

export const printEach = (diagnostics: readonly Diagnostic[], style: Style): string =>
  distinct(diagnostics)
    .map((one) => printDiagnostic(one, style))
    .join("");

export function printCompactWarnings(warnings: readonly Diagnostic[], style: Style): string {
  const lines = groupsOfAlike(warnings).map(([{ summary, at }, ...rest]) => {
    const more = rest.length > 0 ? ` (and ${rest.length} more)` : "";
    return `- ${summary}\n${at ? `  on ${at.file.name} line ${lineAt(at.file, at.start).number}${more}\n` : ""}`;
  });
  const advice = "To see the full warning notes, run plumb without -compact-warnings.";
  return lines.length === 0 ? "" : `\n${style.bold(style.yellow("Warnings:"))}\n\n${lines.join("")}\n${advice}\n`;
}
