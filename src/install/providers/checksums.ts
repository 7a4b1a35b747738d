import { createHash } from "node:crypto";
import { type BigIntStats, createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { compareText } from "../../language/values/text.ts";
import type { Cache } from "../../system/cache.ts";
import { sha256Of } from "../../system/content.ts";

// A lock file has two kinds of checksum: `h1:` of a package's files, and `zh:` of the zip archive they came in.

/** File times have limited resolution, so a file that changed this recently could change again and keep its times. */
const SETTLED_MS = 50;

/** A file system that counts in whole seconds, or gives every file one fixed time, cannot show that a file changed. */
const wouldShowChange = ({ ctimeMs, ctimeNs }: BigIntStats, now: number): boolean =>
  ctimeNs % 1_000_000_000n !== 0n && ctimeMs < now - SETTLED_MS;

const sha256OfFile = (path: string): Promise<string> =>
  sha256Of({ chunks: () => createReadStream(path, { highWaterMark: 1 << 22 }) });

export const archiveChecksum = async (path: string): Promise<string> => `zh:${await sha256OfFile(path)}`;

async function filesIn(root: string, prefix = ""): Promise<string[]> {
  const names: string[] = [];
  for (const entry of await readdir(join(root, prefix), { withFileTypes: true })) {
    names.push(...(entry.isDirectory() ? await filesIn(root, `${prefix}${entry.name}/`) : [prefix + entry.name]));
  }
  return names;
}

export const contentChecksum = async (directory: string, cache?: Cache): Promise<string> =>
  checksumOfFiles(directory, await filesIn(directory), cache);

/** Go's directory hash. The cache knows it for as long as each file keeps its inode, size and times. */
export async function checksumOfFiles(directory: string, names: readonly string[], cache?: Cache): Promise<string> {
  const began = Date.now();
  const files = await Promise.all(
    names
      .toSorted(compareText)
      .map(async (name) => [name, await stat(join(directory, name), { bigint: true })] as const),
  );
  const stamps = files.map(([name, file]) => [name, file.dev, file.ino, file.size, file.mtimeNs, file.ctimeNs].join());
  const key = `checksum of ${JSON.stringify(stamps)}`;
  const known = await cache?.read(key);
  if (known) return Buffer.from(known).toString();

  const listing = createHash("sha256");
  for (const [name] of files) listing.update(`${await sha256OfFile(join(directory, name))}  ${name}\n`);
  const checksum = `h1:${listing.digest("base64")}`;
  if (files.every(([, file]) => wouldShowChange(file, began))) await cache?.write(key, Buffer.from(checksum));
  return checksum;
}

const unpackingKey = (archive: string, content: string): string => `${archive} unpacks to ${content}`;

/**
 * Caches which files an archive unpacks to, so that a read-only lock file with only a `zh:` checksum can verify them.
 */
export const rememberUnpacking = (cache: Cache, archive: string, content: string): Promise<void> =>
  cache.write(unpackingKey(archive, content), new Uint8Array());

/** Whether a lock entry's `hashes` allow files with this checksum. An empty list allows any. */
export async function isAllowed(content: string, hashes: readonly string[], cache: Cache): Promise<boolean> {
  if (hashes.length === 0 || hashes.includes(content)) return true;
  return (await Promise.all(hashes.map((hash) => cache.read(unpackingKey(hash, content))))).some(Boolean);
}
