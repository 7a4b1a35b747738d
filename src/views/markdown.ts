import { inert } from "./prose.ts";

/** GitHub refuses a comment of more than 65,536 characters. Bytes are counted, with room for a bot's own header. */
const MOST_BYTES = 60_000;

const fenceFor = (text: string, shortest: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), shortest));

export const abridged = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text;

/** A code span. Nothing inside one is markup, a link or a mention. It must not go in a table, where `|` ends it. */
export function code(text: string, most = 300): string {
  const line = abridged(inert(text).replace(/[\r\n\u2028\u2029]/g, "␤"), most);
  const fence = fenceFor(line, 1);
  const padding = /^[` ]|[` ]$|^$/.test(line) ? " " : "";
  return fence + padding + line + padding + fence;
}

export type Section = { readonly title: string; readonly items: readonly string[] };

/** As many items as fit, in order, so the sections that matter most come first. Each says what it had to leave out. */
export function fitted(head: string, sections: readonly Section[]): string {
  const filled = sections.filter(({ items }) => items.length > 0);
  let room = MOST_BYTES - Buffer.byteLength(head) - 200 * filled.length;
  const bodies = filled.map(({ title, items }) => {
    const shown: string[] = [];
    for (const item of items) {
      const line = `- ${item.replaceAll("\n", "\n  ")}\n`;
      room -= Buffer.byteLength(line);
      if (room < 0) break;
      shown.push(line);
    }
    const more =
      items.length > shown.length ? `- … and ${items.length - shown.length} more, which do not fit here\n` : "";
    return `\n### ${title} (${items.length})\n\n${shown.join("")}${more}`;
  });
  return head + bodies.join("");
}
