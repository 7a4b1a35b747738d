import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Cache } from "../../providers/plugin/options.ts";
import { compareText } from "../../values/text.ts";

// A lock file has two kinds of checksum: `h1:` of a package's files, and `zh:` of the zip archive they came in.

/** A file's times are only as fine as the system's tick, so a very recent change may be followed by an unseen one. */
const SETTLED_MS = 50;

async function sha256Of(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk);
  return hash.digest("hex");
}

export const archiveChecksum = async (path: string): Promise<string> => `zh:${await sha256Of(path)}`;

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
  for (const [name] of files) listing.update(`${await sha256Of(join(directory, name))}  ${name}\n`);
  const checksum = `h1:${listing.digest("base64")}`;
  if (files.every(([, { ctimeMs }]) => ctimeMs < began - SETTLED_MS)) await cache?.write(key, Buffer.from(checksum));
  return checksum;
}

const unpackingKey = (archive: string, content: string): string => `${archive} unpacks to ${content}`;

/** Lets a lock file that has only a `zh:` for this platform, and may not be changed, vouch for the unpacked files. */
export const rememberUnpacking = (cache: Cache, archive: string, content: string): Promise<void> =>
  cache.write(unpackingKey(archive, content), new Uint8Array());

/** Whether files with this checksum are among those that `hashes` allow. No hashes allow anything. */
export async function isAllowed(content: string, hashes: readonly string[], cache: Cache): Promise<boolean> {
  if (hashes.length === 0 || hashes.includes(content)) return true;
  return (await Promise.all(hashes.map((hash) => cache.read(unpackingKey(hash, content))))).some(Boolean);
}
