import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { failure, present } from "../../../base/diagnostic.ts";
import { type Content, contentOf, contentOfFile, sha256Of } from "../../../system/content.ts";
import type { Disk, OpenFile } from "../../../system/disk.ts";
import { intendedName, onDisk } from "../../../system/files.ts";
import { draftPath, readRewritable, repairFile, rewriteFile } from "../../../system/rewrite.ts";
import { decodeText } from "../../../system/text.ts";
import {
  changedDuringRun,
  type Lock,
  type LockRefusal,
  type LockRequest,
  lostLock,
  REMINDER_PREFIX,
  type StateStore,
  type StoredText,
  type Streaming,
} from "../../store.ts";
import type { BackendContext } from "../backend.ts";
import { dataDirJournals, fileSink, findFile } from "../journals/files.ts";
import { describeHolder, newLockInfo, notLocked, tookOver } from "../locks/lock-info.ts";
import { backupsOf } from "./history.ts";
import {
  infoPath,
  isHolderAlive,
  type LockedFile,
  lockStateFile,
  openOrCreate,
  readHolder,
  writeHolder,
} from "./lock.ts";

const MAX_LINKS = 40;

/** Follows links, also to a file that does not exist yet. */
export function followLinks(path: string): string {
  let target = path;
  try {
    for (let left = MAX_LINKS; left > 0; left--) target = resolve(realpathSync(dirname(target)), readlinkSync(target));
  } catch {
    // It is no link.
  }
  return target;
}

const reading = async (name: string, read: () => Promise<Buffer | undefined>): Promise<string | undefined> => {
  const bytes = await onDisk("failed-to-read-state", `${name} cannot be read`, read);
  return bytes && decodeText(bytes);
};

const writing = (name: string, write: () => Promise<void>): Promise<void> =>
  onDisk("failed-to-write-state", `${name} cannot be written`, write);

const backupFile = (disk: Disk, path: string, name: string): StoredText => ({
  name,
  read: () => reading(name, () => disk.read(path)),
  write: (text) => writing(name, () => disk.replace(path, text)),
});

/** What a killed run was writing holds secrets, and is of no use. */
async function removeUnfinishedWrites(disk: Disk, path: string): Promise<void> {
  const own = [basename(draftPath(path)), `${basename(path)}.backup`];
  for (const name of await disk.list(dirname(path))) {
    if (own.includes(intendedName(name) ?? "")) await disk.remove(join(dirname(path), name));
  }
}

/** A state in a file. Its journal lies beside the file itself, wherever links to it are. A null backup is none. */
export function localStore(
  given: string,
  context: BackendContext,
  backup: string | null = `${given}.backup`,
): StateStore {
  const { machine, directory } = context;
  const { disk } = machine;
  const [path, name] = [followLinks(given), relative(directory, given)];
  const [journalPath, doubtsPath] = [`${path}.journal`, `${path}.doubts`];
  const spares = dataDirJournals(context, relative(directory, path));
  let locked: LockedFile | undefined;
  let infoFile: OpenFile | undefined;
  /** The SHA-256 of what was last read or written. */
  let lastSeen: string | undefined;

  async function confirm({ file }: LockedFile): Promise<void> {
    const isThere = await onDisk("lost-the-state-lock", `${name} cannot be checked`, () => file.isAtItsPath());
    if (!isThere) throw lostLock(`${name} was removed or replaced while this run held its lock.`);
  }

  /** A run with -lock=false may fill the file between the look and the removal. */
  async function removeEmpty(file: OpenFile): Promise<void> {
    await disk.remove(path);
    const late = await file.read();
    if (late.length > 0) await disk.replace(path, late);
  }

  async function release(held: LockedFile): Promise<void> {
    locked = undefined;
    try {
      if (await infoFile?.isAtItsPath()) await disk.remove(infoPath(given));
      const isThere = await held.file.isAtItsPath();
      if (!isThere || !held.isNew) return;
      await repairFile(disk, path, held.file);
      if (held.file.size() === 0) await removeEmpty(held.file);
    } finally {
      await infoFile?.close();
      await held.file.close();
    }
  }

  async function tryLock({ operation, warn }: LockRequest): Promise<Lock | LockRefusal> {
    const held = await lockStateFile(disk, path);
    if (!held || (await isHolderAlive(disk, given))) {
      if (held) await release(held);
      const holder = await readHolder(disk, given);
      return {
        refusal: `${name} is locked by ${holder ? describeHolder(holder) : "another run"}. The lock ends with that process.`,
        fields: holder,
      };
    }
    try {
      const dead = await readHolder(disk, given);
      if (dead) {
        warn(tookOver(dead, "which is no longer running"));
        await removeUnfinishedWrites(disk, path);
      }
      await repairFile(disk, path, held.file);
      infoFile = await writeHolder(disk, given, newLockInfo(operation, name, context));
    } catch (caught) {
      await release(held).catch(() => {});
      throw caught;
    }
    locked = held;
    return {
      confirm: () => confirm(held),
      release: () => onDisk("error-releasing-the-state-lock", `${name} cannot be unlocked`, () => release(held)),
    };
  }

  async function heldFile(held: LockedFile): Promise<OpenFile> {
    await confirm(held);
    await repairFile(disk, path, held.file);
    return held.file;
  }

  async function readBytes(): Promise<Buffer | undefined> {
    const bytes = await (locked ? (await heldFile(locked)).read() : readRewritable(disk, path));
    lastSeen = await sha256Of(contentOf(bytes ?? Buffer.of()));
    return locked?.isNew && bytes?.length === 0 ? undefined : bytes;
  }

  async function replaceContent(file: OpenFile, content: Content, hash: string): Promise<void> {
    await repairFile(disk, path, file);
    if (lastSeen && (await sha256Of(contentOfFile(file))) !== lastSeen) throw changedDuringRun(name);
    await rewriteFile(disk, path, file, content);
    lastSeen = hash;
  }

  const streaming: Streaming = {
    holds: (hash) =>
      onDisk("failed-to-read-state", `${name} cannot be read`, async () => {
        if (!locked || (await sha256Of(contentOfFile(await heldFile(locked)))) !== hash) return false;
        lastSeen = hash;
        return true;
      }),
    async backUp() {
      const { file } = present(locked, "the locked file");
      if (backup === null) return;
      await writing(relative(directory, backup), () => disk.replace(followLinks(backup), contentOfFile(file).chunks()));
    },
    write: (content) =>
      writing(name, async () => {
        if (locked) return replaceContent(locked.file, content, content.hash);
        const { file } = await openOrCreate(disk, path);
        await replaceContent(file, content, content.hash).finally(() => file.close());
      }),
  };

  async function write(text: string): Promise<void> {
    const content = contentOf(Buffer.from(text));
    await streaming.write({ ...content, hash: await sha256Of(content) });
  }

  return {
    name,
    machine,
    read: () => reading(name, readBytes),
    write: Object.assign(write, { streaming }),
    journals: {
      find: async () =>
        (
          await Promise.all([findFile(context, journalPath), findFile(context, doubtsPath), spares.journals.find()])
        ).flat(),
      start: (run) => fileSink(context, run.startsWith(REMINDER_PREFIX) ? doubtsPath : journalPath, true),
    },
    spareJournal: spares.spareJournal,
    history: backupsOf(given),
    backup: backup === null ? undefined : backupFile(disk, followLinks(backup), relative(directory, backup)),
    tryLock: (request) => onDisk("error-acquiring-the-state-lock", `${name} cannot be locked`, () => tryLock(request)),
    forceUnlock: () =>
      onDisk("failed-to-unlock-state", `${name} cannot be unlocked`, async () => {
        const file = await disk.open(path);
        const isFree = !file || (await file.tryLock().finally(() => file.close()));
        if (isFree) throw notLocked(name);
        throw failure(
          "failed-to-unlock-state",
          `The lock on ${name} ends with the process that holds it. End that process.`,
        );
      }),
  };
}
