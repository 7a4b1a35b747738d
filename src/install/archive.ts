import { spawn } from "node:child_process";
import { constants, createReadStream, createWriteStream } from "node:fs";
import { copyFile, mkdir, realpath, symlink } from "node:fs/promises";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { PassThrough, type Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import type { ReadEntry as TarEntry } from "tar";
import type { Options, Entry as ZipEntry, ZipFile } from "yauzl";
import { Failure } from "../diagnostics/diagnostic.ts";
import { InstallError, stopIfInterrupted } from "./problems.ts";

const FORMATS = {
  zip: "zip",
  tar: "tar",
  "tar.gz": "tar",
  tgz: "tar",
  "tar.bz2": "bzip2",
  "tar.tbz2": "bzip2",
  tbz2: "bzip2",
  "tar.xz": "xz",
  txz: "xz",
} as const;

export type ArchiveFormat = keyof typeof FORMATS;
export const ARCHIVE_FORMATS = Object.keys(FORMATS) as readonly ArchiveFormat[];

const MAX_ENTRIES = 200_000;
const MAX_GIGABYTES = 8;
const MAX_LINK_BYTES = 4096;

type Entry = { readonly name: string } & (
  | { readonly kind: "directory" }
  | {
      readonly kind: "file";
      readonly executable: boolean;
      readonly size: number;
      readonly content: Readable;
    }
  | { readonly kind: "symlink" | "hardlink"; readonly target: string }
);

async function* zipEntries(path: string): AsyncGenerator<Entry> {
  const { default: yauzl } = await import("yauzl");
  const zip = await promisify<string, Options, ZipFile>(yauzl.open)(path, { lazyEntries: true, autoClose: false });
  const next = (): Promise<ZipEntry | undefined> =>
    new Promise((resolve, reject) => {
      for (const event of ["entry", "end", "error"]) zip.removeAllListeners(event);
      zip.on("entry", resolve).on("end", resolve).on("error", reject).readEntry();
    });
  const open = promisify<ZipEntry, Readable>(zip.openReadStream.bind(zip));
  try {
    for (let entry = await next(); entry; entry = await next()) {
      const { fileName: name, uncompressedSize: size } = entry;
      const mode = entry.externalFileAttributes >>> 16;
      const isLink = (mode & constants.S_IFMT) === constants.S_IFLNK && size <= MAX_LINK_BYTES;
      if (name.endsWith("/")) yield { kind: "directory", name };
      else if (isLink) yield { kind: "symlink", name, target: await text(await open(entry)) };
      else yield { kind: "file", name, size, executable: (mode & 0o111) !== 0, content: await open(entry) };
    }
  } finally {
    zip.close();
  }
}

/** Node has no decoder for bzip2 or xz, so the system's programs do that. */
async function decompress(program: string, path: string): Promise<string> {
  const child = spawn(program, ["-d", "-c", "--", path], { stdio: ["ignore", "pipe", "ignore"] });
  const succeeded = new Promise((ended) =>
    child.on("error", () => ended(false)).on("close", (code) => ended(code === 0)),
  );
  let size = 0;
  async function* limited(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      size += chunk.length;
      requireSmall(0, size);
      yield chunk;
    }
  }
  await pipeline(child.stdout, limited, createWriteStream(`${path}.tar`));
  if (await succeeded) return `${path}.tar`;
  throw new InstallError(`the archive is damaged, or the program "${program}" that it needs is not installed.`);
}

function entryOf({ path: name, type, size, mode = 0, linkpath: target = "" }: TarEntry, content: Readable): Entry {
  if (/^(Old|Contiguous)?File$/.test(type))
    return { kind: "file", name, size, executable: (mode & 0o111) !== 0, content };
  content.resume();
  if (type === "Directory") return { kind: "directory", name };
  if (type === "SymbolicLink" || type === "Link")
    return { kind: type === "Link" ? "hardlink" : "symlink", name, target };
  throw new InstallError(`the archive holds ${JSON.stringify(name)}, which is not a file or a directory.`);
}

/** The parser undoes gzip by itself, and gives an entry once the one before it is drained. */
async function* tarEntries(path: string): AsyncGenerator<Entry> {
  const { Parser } = await import("tar");
  const parser = new Parser({ strict: true });
  const input = createReadStream(path).on("error", (cause) => parser.abort(cause));
  const entries = new PassThrough({ objectMode: true }).on("error", () => {});
  let content: PassThrough | undefined;
  parser.on("entry", (entry: TarEntry) => {
    content = new PassThrough().on("error", () => {});
    entries.write([entry, entry.pipe(content)]);
  });
  // The entry that is being written would otherwise wait for ever for the rest of its content.
  parser.on("error", (cause) => [entries, content].map((stream) => stream?.destroy(cause)));
  parser.on("end", () => entries.end());
  input.pipe(parser);
  try {
    for await (const [entry, bytes] of entries) yield entryOf(entry, bytes);
  } finally {
    input.destroy();
  }
}

function requireSmall(entries: number, bytes: number): void {
  if (entries <= MAX_ENTRIES && bytes <= MAX_GIGABYTES * 2 ** 30) return;
  throw new InstallError(`the archive holds more than ${MAX_ENTRIES} files or ${MAX_GIGABYTES} GiB.`);
}

export function isInside(root: string, path: string): boolean {
  const way = relative(root, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

const escapes = (name: string): InstallError =>
  new InstallError(`the archive holds ${JSON.stringify(name)}, which does not lead to a place inside it.`);

/** Writes entries under a root. Links are made last, so nothing is ever written through one. */
function extractor(root: string, signal: AbortSignal | undefined) {
  const links: { name: string; target: string }[] = [];
  let [entries, bytes] = [0, 0];
  const placeOf = (name: string): string => {
    if (/^([/\\]|[a-z]:)/i.test(name) || name.split(/[/\\]/).includes("..")) throw escapes(name);
    return join(root, name);
  };
  return {
    async take(entry: Entry): Promise<void> {
      bytes += entry.kind === "file" ? entry.size : 0;
      requireSmall(++entries, bytes);
      stopIfInterrupted(signal);
      const path = placeOf(entry.name);
      await mkdir(entry.kind === "directory" ? path : dirname(path), { recursive: true });
      if (entry.kind === "symlink") links.push(entry);
      if (entry.kind === "hardlink") await copyFile(placeOf(entry.target), path);
      if (entry.kind !== "file") return;
      await pipeline(entry.content, createWriteStream(path, { mode: entry.executable ? 0o755 : 0o644 }), { signal });
    },
    async finish(): Promise<void> {
      for (const { name, target } of links) await symlink(target, placeOf(name));
      for (const { name } of links) {
        const real = await realpath(placeOf(name)).catch(() => undefined);
        if (!real || !isInside(await realpath(root), real)) throw escapes(name);
      }
    },
  };
}

/** Unpacks into a new directory, and never writes outside it. On failure the caller removes what is there. */
export async function unpack(path: string, format: ArchiveFormat, root: string, signal?: AbortSignal): Promise<void> {
  await mkdir(root);
  const { take, finish } = extractor(root, signal);
  const reader = FORMATS[format];
  try {
    const plain = reader === "zip" || reader === "tar" ? path : await decompress(reader, path);
    for await (const entry of reader === "zip" ? zipEntries(plain) : tarEntries(plain)) await take(entry);
    await finish();
  } catch (caught) {
    stopIfInterrupted(signal);
    if (caught instanceof InstallError || caught instanceof Failure || !(caught instanceof Error)) throw caught;
    throw new InstallError(`the ${format} archive cannot be unpacked (${caught.message}).`);
  }
}
