import { createHash } from "node:crypto";
import type { Stats } from "node:fs";
import { mkdir, open, readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomically } from "./files.ts";

/** Keeps bytes between runs. Neither call rejects: a cache that fails is a cache that misses. */
export type Cache = {
  read(key: string): Promise<Uint8Array | undefined>;
  write(key: string, content: Uint8Array): Promise<void>;
};

const FORMAT = "v1";
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;
const CHECK_BYTES = 20;

/** A checksum that detects an entry that is truncated or stored under another key. It is no defence against forgery. */
const checkOf = (key: string, content: Uint8Array): Buffer =>
  createHash("sha1").update(`${key}\0`).update(content).digest();

const isOld = ({ mtimeMs }: Stats): boolean => mtimeMs < Date.now() - KEPT_MS;

/** Entries hold checksums of providers' binaries, so one that another user could have written is ignored. */
const isOwn = ({ uid, mode }: Stats): boolean => !process.getuid || (uid === process.getuid() && (mode & 0o022) === 0);

async function readEntry(path: string): Promise<Buffer | undefined> {
  const file = await open(path);
  try {
    const stats = await file.stat();
    return isOwn(stats) && !isOld(stats) ? await file.readFile() : undefined;
  } finally {
    await file.close();
  }
}

async function removeOld(folder: string): Promise<void> {
  const remove = async (path: string): Promise<void> => (isOld(await stat(path)) ? rm(path) : undefined);
  // Another run may be removing the same files.
  await Promise.allSettled((await readdir(folder)).map((name) => remove(join(folder, name))));
}

/** One file for each key, in a directory that only its owner can open. Entries last thirty days. */
export function diskCache(directory: string): Cache {
  const folder = join(directory, FORMAT);
  const pathOf = (key: string): string => join(folder, createHash("sha256").update(key).digest("hex"));
  let prepared: Promise<void> | undefined;
  return {
    async read(key) {
      const entry = await readEntry(pathOf(key)).catch(() => undefined);
      const content = entry?.subarray(CHECK_BYTES);
      return content && entry?.subarray(0, CHECK_BYTES).equals(checkOf(key, content)) ? content : undefined;
    },
    async write(key, content) {
      prepared ??= mkdir(folder, { recursive: true, mode: 0o700 })
        .then(() => removeOld(folder))
        .catch(() => {});
      await prepared;
      const entry = Buffer.concat([checkOf(key, content), content]);
      await writeAtomically(pathOf(key), entry, { mode: 0o600, durable: false }).catch(() => {});
    },
  };
}
