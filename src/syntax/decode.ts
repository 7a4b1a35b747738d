import { isUtf8 } from "node:buffer";
import { failure } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/source.ts";
import { fileTooLarge, MAX_FILE_BYTES } from "./limits.ts";

/** Reads a file as an editor would: UTF-8 or UTF-16, with or without a byte-order mark, with either line ending. */
export function decodeSource(name: string, bytes: Uint8Array): SourceFile {
  if (bytes.length > MAX_FILE_BYTES) throw fileTooLarge(name);
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const order = utf16Order(buffer);
  const text = decodeText(buffer)
    .replace(/^\uFEFF/, "")
    .replaceAll("\r\n", "\n");
  if (order ? buffer.length % 2 === 0 && text.isWellFormed() : isUtf8(buffer)) return { name, text };

  const file = { name, text: text.toWellFormed() };
  const start = Math.max(0, file.text.indexOf("\uFFFD"));
  const found = order ? "This is not valid UTF-16" : "This is not UTF-8; it may be Latin-1 or Windows-1252";
  throw failure("Invalid character encoding", `${found}. Save the file as UTF-8.`, { file, start, end: start + 1 });
}

/** For files that programs write, which a shell's redirection can still turn into UTF-16. Nothing else is changed. */
export function decodeText(buffer: Buffer): string {
  const order = utf16Order(buffer);
  return order ? decodeUtf16(buffer, order) : buffer.toString("utf8");
}

/** Without a byte-order mark, the zero half of the first character gives UTF-16 away. */
function utf16Order([first, second]: Buffer): "little" | "big" | undefined {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return "little";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return "big";
  return undefined;
}

function decodeUtf16(buffer: Buffer, order: "little" | "big"): string {
  const units = buffer.subarray(0, buffer.length & ~1);
  const text = (order === "little" ? units : Buffer.from(units).swap16()).toString("utf16le");
  return units.length < buffer.length ? `${text}\uFFFD` : text;
}

/** Text in the encoding and with the line ending of the file that it replaces. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const buffer = Buffer.from(original.buffer, original.byteOffset, original.length);
  const order = utf16Order(buffer);
  const before = decodeText(buffer);
  const mark = before.startsWith("\uFEFF") ? "\uFEFF" : "";
  const after = mark + (/^[^\n]*\r\n/.test(before) ? text.replaceAll("\n", "\r\n") : text);
  const bytes = Buffer.from(after, order ? "utf16le" : "utf8");
  return order === "big" ? bytes.swap16() : bytes;
}
