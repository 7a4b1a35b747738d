import { createHash } from "node:crypto";
import type { OpenFile } from "./disk.ts";

const CHUNK_BYTES = 1 << 20;

/** Bytes that may be too many to hold at once. They can be gone through any number of times. */
export type Content = { readonly length: number; chunks(): Iterable<Uint8Array> | AsyncIterable<Uint8Array> };

export const contentOf = (bytes: Uint8Array): Content => ({ length: bytes.length, chunks: () => [bytes] });

/** What a file holds, for as long as nobody writes it. */
export function contentOfFile(file: OpenFile): Content {
  const length = file.size();
  return {
    length,
    async *chunks() {
      for (let at = 0; at < length; at += CHUNK_BYTES) yield await file.read(at, Math.min(CHUNK_BYTES, length - at));
    },
  };
}

export const repeated = (byte: number, length: number): Content => ({
  length,
  *chunks() {
    for (let left = length; left > 0; left -= CHUNK_BYTES) yield Buffer.alloc(Math.min(CHUNK_BYTES, left), byte);
  },
});

export async function sha256Of(content: Pick<Content, "chunks">): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of content.chunks()) hash.update(chunk);
  return hash.digest("hex");
}
