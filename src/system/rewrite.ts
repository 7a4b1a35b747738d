// Rewrites a file in place, so that a kill or a full disk at any step leaves all of the old content or all of the new.
//
// A rename would do that too, but it makes a new file: a lock on the old one then protects nothing, and a Terraform
// that is waiting for that lock goes on to write a file that no longer has a name. So both versions are first saved in
// a draft beside the file. If the file is later found to be a mixture of the two, the draft says what it should be.
import { basename, dirname, join } from "node:path";
import { type Content, contentOf, contentOfFile, repeated } from "./content.ts";
import type { Disk, OpenFile } from "./disk.ts";

/** The content is JSON, which stays valid with spaces after it. */
const PADDING = 0x20;
/** Stands first until the rest is written. A mixture of two states could be valid JSON, which another engine would trust. */
const UNFINISHED = 0;
const LENGTH_BYTES = 6;

type Draft = { readonly before: Buffer; readonly after: Buffer };

export const draftPath = (path: string): string => join(dirname(path), `.${basename(path)}.plumb-draft`);

async function* encodeDraft(before: Content, after: Content): AsyncGenerator<Uint8Array> {
  const length = Buffer.alloc(LENGTH_BYTES);
  length.writeUIntBE(before.length, 0, LENGTH_BYTES);
  yield length;
  yield* before.chunks();
  yield* after.chunks();
}

function decodeDraft(bytes: Buffer): Draft | undefined {
  if (bytes.length < LENGTH_BYTES) return undefined;
  const end = LENGTH_BYTES + bytes.readUIntBE(0, LENGTH_BYTES);
  return { before: bytes.subarray(LENGTH_BYTES, end), after: bytes.subarray(end) };
}

/** What a file that holds `found` stands for, given the draft of its last rewrite. */
function resolve(found: Buffer, { before, after }: Draft): Buffer {
  const lengths = [before.length, after.length];
  if (found.length < Math.min(...lengths) || found.length > Math.max(...lengths)) return found;
  // After a power cut, blocks that were added to a file and not yet written read as zeros.
  const isOld = (byte: number, at: number): boolean =>
    byte === (before[at] ?? PADDING) || (at >= before.length && !byte);
  if (found.length >= before.length && found.every(isOld)) return before;
  const isNew = (byte: number, at: number): boolean =>
    byte === (after[at] ?? PADDING) || (at === 0 && byte === UNFINISHED);
  return found.every((byte, at) => isOld(byte, at) || isNew(byte, at)) ? after : found;
}

const readDraft = async (disk: Disk, path: string): Promise<Draft | undefined> => {
  const bytes = await disk.read(draftPath(path));
  return bytes && decodeDraft(bytes);
};

/** Reads a file that someone else may be rewriting, or was killed while rewriting. */
export async function readRewritable(disk: Disk, path: string): Promise<Buffer | undefined> {
  for (let found = await disk.read(path); found; ) {
    const draft = await readDraft(disk, path);
    // A rewrite that began and ended around the first read has left no draft, but the second read differs.
    const again = await disk.read(path);
    if (again?.equals(found)) return draft ? resolve(found, draft) : found;
    found = again;
  }
  return undefined;
}

async function writeAt(file: OpenFile, position: number, chunks: ReturnType<Content["chunks"]>): Promise<void> {
  let at = position;
  for await (const chunk of chunks) {
    await file.write(chunk, at);
    at += chunk.length;
  }
}

async function overwrite(file: OpenFile, content: Content): Promise<void> {
  const oldLength = file.size();
  let first: Uint8Array | undefined;
  async function* unfinished(): AsyncGenerator<Uint8Array> {
    for await (const chunk of content.chunks()) {
      yield first ? chunk : Buffer.concat([Buffer.of(UNFINISHED), chunk.subarray(1)]);
      first ??= chunk.subarray(0, 1);
    }
    yield* repeated(PADDING, oldLength - (content.length || 1)).chunks();
  }
  // Growing first meets a full disk while the old content is still whole.
  await writeAt(file, oldLength, repeated(PADDING, content.length - oldLength).chunks());
  await writeAt(file, 0, unfinished());
  if (first) await file.write(first, 0);
  await file.truncate(content.length);
  await file.sync();
}

/** Completes or undoes a rewrite that was cut short, for the sake of programs that know nothing of drafts. */
export async function repairFile(disk: Disk, path: string, file: OpenFile): Promise<void> {
  const draft = await readDraft(disk, path);
  if (!draft) return;
  const found = await file.read();
  const content = resolve(found, draft);
  if (!content.equals(found)) await overwrite(file, contentOf(content));
  await disk.remove(draftPath(path));
}

/** The file must have been repaired. */
export async function rewriteFile(disk: Disk, path: string, file: OpenFile, content: Content): Promise<void> {
  await disk.replace(draftPath(path), encodeDraft(contentOfFile(file), content));
  try {
    await overwrite(file, content);
  } catch (caught) {
    // If the repair fails too, the draft stays for the next reader.
    await repairFile(disk, path, file).catch(() => {});
    throw caught;
  }
  await disk.remove(draftPath(path));
}
