// Prints a `Diff` in Terraform's layout. The diff has decided what changes; this file decides what is hidden, how far
// each line is indented, and where the notes go. For an update of one tag:
//
//   ~ resource "aws_vpc" "main" {
//         id   = "vpc-1"                       unchanged, and shown because it identifies the object
//       ~ tags = {
//           ~ "Owner" = "ann" -> "bob"
//             # (2 unchanged elements hidden)
//         }
//         # (7 unchanged attributes hidden)
//     }
//
// A function prints a value from the middle of a line, after its `name = `, to its last character. The caller prints
// the gutter before it (the indent, and `+`, `-` or `~`) and the newline after it.
import { isIdentifier } from "../../language/syntax/lexer.ts";
import { quoteText } from "../../language/values/text.ts";
import { escapeControls } from "../prose.ts";
import type { Style } from "../style.ts";
import type { Diff, DiffEdit, DiffOf } from "./tree.ts";

export type DiffLayout = {
  readonly style: Style;
  /** A plan has a column for `+`, `-` and `~`; a state has none. */
  readonly symbols: boolean;
  readonly showUnchanged: boolean;
  /** The level of the line on which the value starts. */
  readonly depth: number;
  /** Whether a deleted value is followed by `-> null`. */
  readonly nullArrow: boolean;
};

/** Attributes that identify an object. They are printed even when unchanged. */
const IDENTIFYING = new Set(["id", "name", "tags"]);

function symbolOf(edit: DiffEdit, style: Style): string {
  if (edit === "none") return " ";
  return edit === "create" ? style.green("+") : edit === "delete" ? style.red("-") : style.yellow("~");
}

const indent = ({ depth }: DiffLayout): string => "    ".repeat(depth);

/** The start of a line at the layout's depth. */
export const gutter = (layout: DiffLayout, edit: DiffEdit = "none"): string =>
  layout.symbols ? `${indent(layout)}  ${symbolOf(edit, layout.style)} ` : indent(layout);

const deeper = ({ style, symbols, showUnchanged, depth }: DiffLayout, nullArrow: boolean): DiffLayout => ({
  style,
  symbols,
  showUnchanged,
  depth: depth + 1,
  nullArrow,
});
const showingUnchanged = (layout: DiffLayout): DiffLayout => ({ ...layout, showUnchanged: true });
const isHidden = (diff: Diff, layout: DiffLayout): boolean => diff.edit === "none" && !layout.showUnchanged;

const forcesNote = (diff: Diff, { style }: DiffLayout): string =>
  diff.forces ? style.red(" # forces replacement") : "";

const nullNote = (diff: Diff, { nullArrow, style }: DiffLayout): string =>
  diff.edit === "delete" && nullArrow ? ` ${style.grey("-> null")}` : "";

const hiddenNote = (count: number, noun: string, layout: DiffLayout): string =>
  count === 0
    ? ""
    : `${gutter(layout)}${layout.style.grey(`# (${count} unchanged ${noun}${count === 1 ? "" : "s"} hidden)`)}\n`;

function sensitivityWarning(diff: Diff, noun: string, layout: DiffLayout): string {
  if (diff.kind !== "sensitive" || !diff.sensitivityChange) return "";
  const [first, second] = diff.sensitivityChange.toSensitive
    ? ["will be marked as sensitive and will not", "display in UI output after applying this change."]
    : ["will no longer be marked as sensitive", "after applying this change."];
  const start = `${indent(layout)}  # `;
  const same = diff.sensitivityChange.sameValue ? " The value is unchanged." : "";
  return `${start}${layout.style.yellow("Warning")}: this ${noun} ${first}\n${start}${second}${same}\n`;
}

/** Prints a value, with no gutter before it and no newline after it. */
export function printDiff(diff: Diff, layout: DiffLayout): string {
  const arrow = ` ${layout.style.yellow("->")} `;
  const notes = nullNote(diff, layout) + forcesNote(diff, layout);
  switch (diff.kind) {
    case "literal":
      if (diff.edit === "update") return diff.before + arrow + diff.after + notes;
      if (diff.edit === "delete" && diff.before === "null") return diff.before + forcesNote(diff, layout);
      return (diff.edit === "create" ? diff.after : diff.before) + notes;
    case "heredoc": {
      const inner = deeper(layout, false);
      const lines = diff.lines.map(({ edit, text }) => `${gutter(inner, edit)}${escapeControls(text)}\n`).join("");
      return `<<-EOT${forcesNote(diff, layout)}\n${lines}${gutter(layout)}EOT${nullNote(diff, layout)}`;
    }
    case "json":
      return printJson(diff, layout);
    case "swap": {
      const side = { ...layout, nullArrow: false };
      return printDiff(diff.before, side) + arrow + printDiff(diff.after, side);
    }
    case "unknown": {
      const old = diff.before ? printDiff(diff.before, { ...layout, nullArrow: false }) + arrow : "";
      return `${old}(known after apply)${notes}`;
    }
    case "sensitive":
      return `(sensitive value)${notes}`;
    case "write-only":
      return `(write-only attribute)${notes}`;
    case "list":
    case "set":
      return enclose(diff, "[]", printItems(diff, deeper(layout, false)), layout);
    case "map": {
      const inner = deeper(layout, layout.nullArrow && !diff.nested && diff.edit !== "delete");
      return enclose(diff, "{}", printEntries(diff.entries, "element", inner), layout);
    }
    case "object":
      return enclose(diff, "{}", printEntries(diff.entries, "attribute", deeper(layout, diff.nested)), layout);
    case "block":
      return printBlock(diff, layout);
  }
}

function enclose(diff: Diff, brackets: "[]" | "{}", body: string, layout: DiffLayout): string {
  if (body === "") return brackets + nullNote(diff, layout) + forcesNote(diff, layout);
  const [open, close] = brackets;
  const note = diff.kind === "set" && diff.nested ? "" : forcesNote(diff, layout);
  return `${open}${note}\n${body}${gutter(layout)}${close}${nullNote(diff, layout)}`;
}

function printJson(diff: DiffOf<"json">, layout: DiffLayout): string {
  const { content } = diff;
  const onlySpacing = diff.edit === "update" && content.edit === "none";
  const inner = deeper(onlySpacing ? showingUnchanged(layout) : layout, false);
  const text = printDiff(content, inner);
  const spacing = onlySpacing ? ` # whitespace changes${diff.forces ? " force replacement" : ""}` : "";
  const forcing = onlySpacing ? "" : forcesNote(diff, layout);
  if (!text.includes("\n")) return `jsonencode(${text})${spacing}${forcing}`;
  const start = gutter(inner, content.edit === "update" ? "update" : "none");
  return `jsonencode(${spacing}\n${start}${text}${forcing}\n${gutter(layout)})${nullNote(diff, layout)}`;
}

function printItems({ kind, nested, items, forces }: DiffOf<"list" | "set">, layout: DiffLayout): string {
  // In a plain list position matters, so a change is drawn between its neighbours.
  const inContext = kind === "list" && !nested;
  const changes = (at: number): boolean => (items[at]?.edit ?? "none") !== "none";
  let text = "";
  let hidden = 0;
  for (const [at, item] of items.entries()) {
    if (isHidden(item, layout) && !(inContext && (changes(at - 1) || changes(at + 1)))) {
      hidden++;
      continue;
    }
    if (inContext) {
      text += hiddenNote(hidden, "element", layout);
      hidden = 0;
    }
    const shown = kind === "set" && nested && forces ? { ...item, forces } : item;
    const value = printDiff(shown, item.edit === "none" ? showingUnchanged(layout) : layout);
    text += `${sensitivityWarning(item, "attribute value", layout)}${gutter(layout, item.edit)}${value},\n`;
  }
  return text + hiddenNote(hidden, "element", layout);
}

const nameOf = (key: string): string => (isIdentifier(key) ? key : quoteText(key));

/** A map's entries are elements, and always have their keys quoted. */
function printEntries(entries: ReadonlyMap<string, Diff>, noun: "attribute" | "element", layout: DiffLayout): string {
  const rows: { key: string; diff: Diff; name: string; bytes: number }[] = [];
  let width = 0;
  entries.forEach((diff, key) => {
    const name = noun === "element" ? quoteText(key) : nameOf(key);
    const bytes = Buffer.byteLength(name);
    rows.push({ key, diff, name, bytes });
    width = Math.max(width, bytes);
  });
  let text = "";
  let hidden = 0;
  for (const { key, diff, name, bytes } of rows) {
    const own = noun === "attribute" && IDENTIFYING.has(key) ? showingUnchanged(layout) : layout;
    if (isHidden(diff, own)) hidden++;
    else {
      const start = sensitivityWarning(diff, "attribute value", layout) + gutter(layout, diff.edit);
      const characters = bytes === name.length ? bytes : [...name].length;
      text += `${start}${name}${" ".repeat(width - characters)} = ${printDiff(diff, own)}\n`;
    }
  }
  return text + hiddenNote(hidden, noun, layout);
}

function printNestedBlock(diff: Diff, layout: DiffLayout): string {
  if (diff.kind !== "sensitive") return printDiff(diff, layout);
  const start = `${indent(deeper(layout, true))}  # `;
  const why =
    `${start}At least one attribute in this block is (or was) sensitive,\n` +
    `${start}so its contents will not be displayed.`;
  return `{${forcesNote(diff, layout)}\n${why}\n${gutter(layout)}}`;
}

function printBlock(diff: DiffOf<"block">, layout: DiffLayout): string {
  const inner = deeper(layout, true);
  let body = printEntries(diff.attributes, "attribute", inner);
  let hidden = 0;
  for (const [type, entries] of diff.blocks) {
    const shown = entries.filter((entry) => !isHidden(entry.diff, inner));
    hidden += entries.length - shown.length;
    if (shown.length > 0 && diff.attributes.size > 0) body += "\n";
    for (const { diff: block, label } of shown) {
      const header = label === undefined ? nameOf(type) : `${nameOf(type)} ${quoteText(label)}`;
      const start = sensitivityWarning(block, "block", inner) + gutter(inner, block.edit);
      body += `${start}${header} ${printNestedBlock(block, inner)}\n`;
    }
  }
  if (hidden > 0) body += `\n${hiddenNote(hidden, "block", inner)}`;
  if (body === "") return `{}${forcesNote(diff, layout)}`;
  return `{${forcesNote(diff, layout)}\n${body}${gutter(layout)}}`;
}
