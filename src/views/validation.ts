import { type Diagnostic, isError } from "../diagnostics/diagnostic.ts";
import { lineAt, type Range, type SourceFile } from "../diagnostics/source.ts";
import { type WritableJson, writeJson } from "../values/json.ts";
import { excerptOf } from "./excerpt.ts";
import type { Style } from "./style.ts";

const bytesIn = (text: string, length: number): number => Buffer.byteLength(text.slice(0, length));

function position(file: SourceFile, offset: number): WritableJson {
  const line = lineAt(file, offset);
  return {
    line: line.number,
    column: [...file.text.slice(line.start, offset)].length + 1,
    byte: bytesIn(file.text, offset),
  };
}

function snippet(at: Range, values: Diagnostic["values"] = []): WritableJson {
  const { context, code, firstLine, start, end } = excerptOf(at);
  return {
    context: context ?? null,
    code,
    start_line: firstLine,
    highlight_start_offset: bytesIn(code, start),
    highlight_end_offset: bytesIn(code, end),
    values: values.map(({ name, statement }) => ({ traversal: name, statement })),
  };
}

export const diagnosticJson = ({ severity, summary, detail, address, at, values }: Diagnostic): WritableJson => ({
  severity,
  summary,
  detail,
  address,
  range: at && { filename: at.file.name, start: position(at.file, at.start), end: position(at.file, at.end) },
  snippet: at && snippet(at, values),
});

export function printValidationAsJson(diagnostics: readonly Diagnostic[]): string {
  const errors = diagnostics.filter(isError).length;
  const report = {
    format_version: "1.0",
    valid: errors === 0,
    error_count: errors,
    warning_count: diagnostics.length - errors,
    diagnostics: diagnostics.map(diagnosticJson),
  };
  return `${writeJson(report, "  ")}\n`;
}

export function printValid(warned: boolean, style: Style): string {
  const caveat = warned ? ", but there were some validation warnings as shown above" : "";
  return `${style.bold(style.green("Success!"))} The configuration is valid${caveat}.\n\n`;
}
