import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { writeAtomically } from "../backends/files.ts";
import type { Cache } from "../providers/plugin/options.ts";
import { cacheDir, type Site } from "./places.ts";

const FORMAT = "v1";
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;
const CHECK_BYTES = 20;

/** Finds an entry that a crash has torn. It is no defence against forgery: the directory's mode is that. */
const checkOf = (content: Uint8Array): Buffer => createHash("sha1").update(content).digest();

async function removeOld(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    const path = join(folder, name);
    if ((await stat(path)).mtimeMs < Date.now() - KEPT_MS) await rm(path, { force: true });
  }
}

/** One file for each key, in a directory that only its owner can open. Entries last thirty days. */
export function diskCache(directory: string): Cache {
  const folder = join(directory, FORMAT);
  const pathOf = (key: string): string => join(folder, createHash("sha256").update(key).digest("hex"));
  let prepared: Promise<void> | undefined;
  return {
    async read(key) {
      const entry = await readFile(pathOf(key)).catch(() => undefined);
      const content = entry?.subarray(CHECK_BYTES);
      return content && entry?.subarray(0, CHECK_BYTES).equals(checkOf(content)) ? content : undefined;
    },
    async write(key, content) {
      prepared ??= mkdir(folder, { recursive: true, mode: 0o700 })
        .then(() => removeOld(folder))
        .catch(() => {});
      await prepared;
      const entry = Buffer.concat([checkOf(content), content]);
      await writeAtomically(pathOf(key), entry, { mode: 0o600, durable: false }).catch(() => {});
    },
  };
}

const NO_CACHE: Cache = { read: async () => undefined, write: async () => {} };

export function cacheOf(site: Site): Cache {
  const isOff = !["", "0", "false"].includes(site.env.PLUMB_NO_CACHE ?? "");
  return isOff ? NO_CACHE : diskCache(cacheDir(site));
}
