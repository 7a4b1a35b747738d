import { fdatasyncSync, readlinkSync, realpathSync, writeFileSync } from "node:fs";
import { type FileHandle, mkdir, open, readdir, rm } from "node:fs/promises";
import { basename, dirname, join, relative, resolve } from "node:path";
import { failure, warning } from "../diagnostics/diagnostic.ts";
import type { JournalStore, Lock, LockRefusal, LockRequest, StateStore, StoredText } from "../state/store.ts";
import { onDisk, readText, syncDirectory, temporaryMark, writeAtomically } from "./files.ts";
import { type Holder, holds, releaseLockFile, tryLockFile } from "./lock-file.ts";

export type LocalStoreOptions = {
  readonly path: string;
  /** By default `path` with `.backup` added. With "-" there is no backup. */
  readonly backupPath?: string | undefined;
  /** Messages name files relative to this. */
  readonly directory?: string | undefined;
};

/** States and journals hold secrets. */
const PRIVATE = 0o600;
const MAX_LINKS = 40;
/** A disk that is this quick is waited for in place. Handing the wait to another thread adds half as much again. */
const QUICK_SYNC_MS = 2;

/** Follows links, also to a file that does not exist yet, so that a rename replaces the file and not the link. */
function followLinks(path: string): string {
  let target = path;
  try {
    for (let left = MAX_LINKS; left > 0; left--) target = resolve(realpathSync(dirname(target)), readlinkSync(target));
  } catch {
    // It is no link.
  }
  return target;
}

const hiddenBeside = (path: string, suffix: string): string => join(dirname(path), `.${basename(path)}${suffix}`);

export const textFile = (path: string, name: string): StoredText => ({
  name,
  read: () => onDisk("Failed to read state", `${name} cannot be read`, () => readText(path)),
  write: (text) =>
    onDisk("Failed to write state", `${name} cannot be written`, () => writeAtomically(path, text, { mode: PRIVATE })),
});

export function fileJournal(path: string, name: string): JournalStore {
  let file: FileHandle | undefined;
  let isQuick = false;
  const writing = (work: () => Promise<void>): Promise<void> =>
    onDisk("Failed to write the state journal", `${name} cannot be written`, work);
  const close = async (): Promise<void> => {
    // All that was appended is already synced, so a failure here loses nothing.
    await file?.close().catch(() => {});
    file = undefined;
  };
  return {
    name,
    read: textFile(path, name).read,
    append: (text) =>
      writing(async () => {
        if (!file) {
          await mkdir(dirname(path), { recursive: true });
          // Exclusive, since a journal that is already there is that of another run, which ignored the lock.
          file = await open(path, "ax", PRIVATE);
          await syncDirectory(dirname(path));
        }
        const began = performance.now();
        writeFileSync(file.fd, text);
        if (isQuick) fdatasyncSync(file.fd);
        else await file.datasync();
        isQuick = performance.now() - began < QUICK_SYNC_MS;
      }),
    close,
    remove: () =>
      writing(async () => {
        await close();
        await rm(path, { force: true });
      }),
  };
}

/** The references lock with fcntl, which Node cannot see, but they keep this file for as long as they hold the lock. */
async function foreignLock(paths: readonly string[], show: (path: string) => string): Promise<string | undefined> {
  for (const path of paths) {
    const info = await readText(hiddenBeside(path, ".lock.info"));
    if (info === undefined) continue;
    const field = (name: string): string => new RegExp(`"${name}":\\s*"([^"]*)"`).exec(info)?.[1] ?? "unknown";
    return `Terraform or OpenTofu has locked ${show(path)} (${field("Operation")}, by ${field("Who")}, since ${field("Created")}, lock ID ${field("ID")}). If that run is over, delete ${show(hiddenBeside(path, ".lock.info"))}.`;
  }
  return undefined;
}

async function removeUnfinishedWrites(directory: string, { pid }: Holder): Promise<void> {
  for (const name of await readdir(directory)) {
    if (new RegExp(`\\${temporaryMark(pid)}\\d+$`).test(name)) await rm(join(directory, name), { force: true });
  }
}

const describe = ({ operation, pid, host, created, id }: Holder): string =>
  `plumb ${operation} (process ${pid} on ${host}, since ${created}, lock ID ${id})`;

/** A state in a file. Its journal and lock lie beside the file itself, wherever links to it are. */
export function localStore({ path: given, backupPath = `${given}.backup`, directory }: LocalStoreOptions): StateStore {
  const path = followLinks(given);
  const show = (file: string): string => (directory ? relative(directory, file) : file);
  const named = (file: string): StoredText => textFile(followLinks(file), show(file));
  const state = named(given);
  const lockPath = hiddenBeside(path, ".plumb-lock");
  let self: Holder | undefined;

  async function tryLock({ operation, warn }: LockRequest): Promise<Lock | LockRefusal> {
    const foreign = await foreignLock([given, path], show);
    if (foreign) return { refusal: foreign };
    await mkdir(dirname(path), { recursive: true });
    const attempt = await tryLockFile(lockPath, operation);
    if (!attempt.taken) {
      const who = attempt.holder ? describe(attempt.holder) : "another run";
      return { refusal: `${state.name} is locked by ${who}. If that run is over, delete ${show(lockPath)}.` };
    }
    if (attempt.from) {
      warn(warning("Took over a state lock", `It was held by ${describe(attempt.from)}, which is no longer running.`));
      await removeUnfinishedWrites(dirname(path), attempt.from);
    }
    self = attempt.holder;
    return {
      release: () => {
        self = undefined;
        const what = `${show(lockPath)} cannot be removed`;
        return onDisk("Error releasing the state lock", what, () => releaseLockFile(lockPath, attempt.holder));
      },
    };
  }

  /** Terraform keeps the file open while it runs, so its next write would go to the file that ours replaced. */
  async function confirmLock(): Promise<void> {
    if (!self) return;
    const lost = (await holds(lockPath, self)) ? undefined : `${show(lockPath)} was removed while this run held it.`;
    const reason = lost ?? (await foreignLock([given, path], show));
    if (reason) throw failure("Lost the state lock", reason);
  }

  async function forceUnlock(id: string): Promise<void> {
    for (const file of [lockPath, hiddenBeside(given, ".lock.info"), hiddenBeside(path, ".lock.info")]) {
      if (/"id":\s*"([^"]+)"/i.exec((await readText(file)) ?? "")?.[1] === id) return rm(file);
    }
    throw failure("Failed to unlock state", `${state.name} has no lock with that ID.`);
  }

  return {
    ...state,
    forceUnlock: (id) => onDisk("Failed to unlock state", `${state.name} cannot be unlocked`, () => forceUnlock(id)),
    async write(text) {
      await onDisk("Lost the state lock", `${show(lockPath)} cannot be read`, confirmLock);
      await state.write(text);
    },
    journal: fileJournal(`${path}.journal`, show(`${path}.journal`)),
    backup: backupPath === "-" ? undefined : named(backupPath),
    rescue: named(`${given}.recovered`),
    tryLock: (request) =>
      onDisk("Error acquiring the state lock", `${state.name} cannot be locked`, () => tryLock(request)),
  };
}
