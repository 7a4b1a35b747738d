import { mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { failure } from "../diagnostics/diagnostic.ts";
import { decodeText } from "../syntax/decode.ts";

export const errorCode = (caught: unknown): string | undefined =>
  caught instanceof Error && "code" in caught ? String(caught.code) : undefined;

/** Runs work on files. What the system refuses becomes a `Failure`, whose detail starts with `what`. */
export async function onDisk<T>(summary: string, what: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (caught) {
    if (!(caught instanceof Error) || errorCode(caught) === undefined) throw caught;
    throw failure(summary, `${what}: ${caught.message}.`);
  }
}

/** The promise's result, or undefined if what it needed does not exist. */
export const ifPresent = <T>(work: Promise<T>): Promise<T | undefined> =>
  work.catch((caught) =>
    errorCode(caught) === "ENOENT" || errorCode(caught) === "ENOTDIR" ? undefined : Promise.reject(caught),
  );

export const readText = (path: string): Promise<string | undefined> => ifPresent(readFile(path).then(decodeText));

/** Makes a file's name as durable as its content. */
export async function syncDirectory(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const directory = await open(path, "r");
  try {
    await directory.sync();
  } catch (caught) {
    // Some network and virtual file systems have no such operation.
    if (errorCode(caught) !== "EINVAL" && errorCode(caught) !== "ENOTSUP") throw caught;
  } finally {
    await directory.close();
  }
}

let temporaries = 0;

/** The start of the names of one process's unfinished writes, by which they can be cleared away after it dies. */
export const temporaryMark = (pid: number): string => `.tmp-${pid}-`;

export const temporaryBeside = (path: string): string => `${path}${temporaryMark(process.pid)}${temporaries++}`;

export type WriteOptions = { readonly mode?: number; readonly durable?: boolean };

/** Whoever reads the file, even after a crash, finds all of the old content or all of the new. */
export async function writeAtomically(
  path: string,
  content: string | Uint8Array,
  { mode = 0o644, durable = true }: WriteOptions = {},
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const temporary = temporaryBeside(path);
  try {
    await rm(temporary, { force: true });
    const file = await open(temporary, "wx", mode);
    try {
      await file.writeFile(content);
      if (durable) await file.sync();
    } finally {
      await file.close();
    }
    await rename(temporary, path);
  } catch (caught) {
    await rm(temporary, { force: true }).catch(() => {});
    throw caught;
  }
  if (durable) await syncDirectory(dirname(path));
}
