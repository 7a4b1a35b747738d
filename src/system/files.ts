import { access, constants, mkdir, open, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { DiagnosticKind } from "../base/diagnostic.ts";
import { failure } from "../base/diagnostic.ts";
import { decodeText } from "./text.ts";

export const errorCode = (caught: unknown): string | undefined =>
  caught instanceof Error && "code" in caught ? String(caught.code) : undefined;

/** Runs work on files. What the system refuses becomes a `Failure`, whose detail starts with `what`. */
export async function onDisk<T>(kind: DiagnosticKind, what: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (caught) {
    if (!(caught instanceof Error) || errorCode(caught) === undefined) throw caught;
    throw failure(kind, `${what}: ${caught.message}.`);
  }
}

/** The promise's result, or undefined if what it needed does not exist. */
export const ifPresent = <T>(work: Promise<T>): Promise<T | undefined> =>
  work.catch((caught) =>
    errorCode(caught) === "ENOENT" || errorCode(caught) === "ENOTDIR" ? undefined : Promise.reject(caught),
  );

/** For a short call that every run makes. It takes less time than handing it to another thread would. */
export const ifPresentAtOnce = <T>(call: () => T): Promise<T | undefined> => ifPresent((async () => call())());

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

const temporaryBeside = (path: string): string => `${path}.tmp-${process.pid}-${temporaries++}`;

/** The name that a file was to get, if it is an unfinished write of `writeAtomically`. */
export const intendedName = (name: string): string | undefined => /^(.+)\.tmp-\d+-\d+$/s.exec(name)?.[1];

export type FileContent = string | Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array>;

export type WriteOptions = {
  readonly mode?: number;
  /** Sets `mode` as it is, where the umask would otherwise narrow it. */
  readonly ignoresUmask?: boolean;
  readonly durable?: boolean;
};

/** Whoever reads the file, even after a crash, finds all of the old content or all of the new. */
export async function writeAtomically(
  path: string,
  content: FileContent,
  { mode = 0o644, ignoresUmask = false, durable = true }: WriteOptions = {},
): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  const temporary = temporaryBeside(path);
  try {
    await rm(temporary, { force: true });
    const file = await open(temporary, "wx", mode);
    try {
      await writeFile(file, content);
      if (ignoresUmask) await file.chmod(mode);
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

/** Replaces the content of a user's file atomically. A link is followed, the mode is kept, and a read-only file is refused. */
export async function replaceFile(name: string, content: Uint8Array): Promise<void> {
  const path = await realpath(name);
  await access(path, constants.W_OK);
  await writeAtomically(path, content, { mode: (await stat(path)).mode & 0o7777, ignoresUmask: true });
}

export const OUT_OF_FILE_HANDLES =
  'No file handle is left. Raise the limit that "ulimit -n" shows, or lower -parallelism.';

export const isOutOfFileHandles = (caught: unknown): boolean => ["EMFILE", "ENFILE"].includes(errorCode(caught) ?? "");
