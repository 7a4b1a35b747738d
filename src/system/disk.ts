import * as fs from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { steadyMs } from "../base/steady-time.ts";
import { tryLockFile } from "./file-lock.ts";
import { type FileContent, ifPresentAtOnce, syncDirectory, writeAtomically } from "./files.ts";

/** The files that hold states, journals and locks. It is passed in so that a simulation can fail any step. */
export interface Disk {
  /** Undefined if there is no such file. */
  read(path: string): Promise<Buffer | undefined>;
  /** Creates or replaces a file that only its owner may read. It is all or nothing, and durable once it resolves. */
  replace(path: string, content: FileContent): Promise<void>;
  /** Opens a file to read and write it. Undefined if there is no such file. */
  open(path: string): Promise<OpenFile | undefined>;
  /** Creates an empty file, by default for its owner alone, and its folder. Undefined if it exists already. */
  create(path: string, access?: "public"): Promise<OpenFile | undefined>;
  /** Makes the names in a folder as durable as the files' content. */
  syncFolder(path: string): Promise<void>;
  rename(from: string, to: string): Promise<void>;
  /** It is no error if the file is missing. */
  remove(path: string): Promise<void>;
  /** The names in a folder, of which a missing folder has none. */
  list(folder: string): Promise<readonly string[]>;
}

export interface OpenFile {
  /** Tells this file from every other, even from a copy of it. Undefined if another user owns it. */
  identity(): string | undefined;
  /** Whether the path that it was opened by still leads to it. */
  isAtItsPath(): Promise<boolean>;
  /** Takes the kernel's lock, which lasts until the file is closed or the process dies. */
  tryLock(): Promise<boolean>;
  size(): number;
  /** All of it, or at most `length` bytes from `position`. */
  read(position?: number, length?: number): Promise<Buffer>;
  write(bytes: Uint8Array, position: number): Promise<void>;
  truncate(length: number): Promise<void>;
  sync(): Promise<void>;
  close(): Promise<void>;
}

const PRIVATE = 0o600;
/** A disk that syncs this quickly is waited for on the main thread: handing the wait to another adds half as much. */
const QUICK_SYNC_MS = 2;

function openFile(path: string, fd: number): OpenFile {
  const own = fs.fstatSync(fd, { bigint: true });
  let syncsQuickly = false;
  let isOpen = true;
  return {
    identity: () => (Number(own.uid) === (process.getuid?.() ?? 0) ? `${own.dev}:${own.ino}` : undefined),
    async isAtItsPath() {
      const found = fs.statSync(path, { bigint: true, throwIfNoEntry: false });
      return found?.dev === own.dev && found.ino === own.ino;
    },
    tryLock: async () => tryLockFile(fd),
    size: () => fs.fstatSync(fd).size,
    async read(position = 0, most = fs.fstatSync(fd).size) {
      const bytes = Buffer.allocUnsafe(most);
      let length = 0;
      for (let count = -1; count !== 0 && length < bytes.length; length += count) {
        count = fs.readSync(fd, bytes, length, bytes.length - length, position + length);
      }
      return bytes.subarray(0, length);
    },
    async write(bytes, position) {
      for (let done = 0; done < bytes.length; ) done += fs.writeSync(fd, bytes, done, undefined, position + done);
    },
    truncate: async (length) => fs.ftruncateSync(fd, length),
    async sync() {
      const began = steadyMs();
      if (syncsQuickly) fs.fdatasyncSync(fd);
      else await promisify(fs.fdatasync)(fd);
      syncsQuickly = steadyMs() - began < QUICK_SYNC_MS;
    },
    async close() {
      // A descriptor's number is reused, so closing it twice could close another file.
      if (!isOpen) return;
      isOpen = false;
      fs.closeSync(fd);
    },
  };
}

export const systemDisk: Disk = {
  read: (path) => ifPresentAtOnce(() => fs.readFileSync(path)),
  replace: (path, content) => writeAtomically(path, content, { mode: PRIVATE }),
  open: (path) => ifPresentAtOnce(() => openFile(path, fs.openSync(path, "r+"))),
  async create(path, access) {
    fs.mkdirSync(dirname(path), { recursive: true });
    try {
      return openFile(path, fs.openSync(path, "wx+", access ? 0o666 : PRIVATE));
    } catch (caught) {
      if ((caught as NodeJS.ErrnoException).code === "EEXIST") return undefined;
      throw caught;
    }
  },
  syncFolder: syncDirectory,
  rename: async (from, to) => fs.renameSync(from, to),
  remove: (path) => ifPresentAtOnce(() => void fs.unlinkSync(path)),
  list: async (folder) => (await ifPresentAtOnce(() => fs.readdirSync(folder))) ?? [],
};
