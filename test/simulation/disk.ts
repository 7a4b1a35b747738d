// One machine's files, with the kernel's locks. Each call is a step that can fail, or be the process's last.
import { basename, dirname } from "node:path";

const systemError = (code) => Object.assign(new Error(`${code}: simulated`), { code });

export class FileSystem {
  files = new Map();
  #inodes = 0;

  create(path, bytes = Buffer.alloc(0)) {
    const inode = { number: ++this.#inodes, bytes, lock: undefined };
    this.files.set(path, inode);
    return inode;
  }
}

function writeInto(inode, bytes, position) {
  const grown = Buffer.alloc(Math.max(inode.bytes.length, position + bytes.length));
  inode.bytes.copy(grown);
  grown.set(bytes, position);
  inode.bytes = grown;
}

/** The `Disk` of a process. */
export function diskOf(process, system) {
  const { world } = process;
  const { files } = system;

  /** Reads are quick and safe, and change nothing that a kill could come between. */
  const look = async (action) => (process.isAlive ? action() : new Promise(() => {}));

  /** `partly` is what is left of a write that a kill or a full disk cuts short. */
  async function step(what, action, partly = () => {}) {
    await process.clock.sleep(world.between(0, 2));
    process.tempt();
    const fails = process.isAlive && world.chance(0.3) && process.injects("writeError");
    process.log(what + (fails || !process.isAlive ? " (cut short)" : ""));
    if (fails || !process.isAlive) partly();
    if (fails) throw systemError("ENOSPC");
    const result = process.isAlive && action();
    if (!process.isAlive || process.isPaused) await process.clock.sleep(0);
    return result;
  }

  function open(path, inode) {
    const file = {
      identity: () => `${inode.number}`,
      isAtItsPath: () => look(() => files.get(path) === inode),
      tryLock: () =>
        step(`lock ${path}`, () => {
          inode.lock ??= file;
          return inode.lock === file;
        }),
      size: () => inode.bytes.length,
      read: (position = 0, length = Infinity) => look(() => inode.bytes.subarray(position, position + length)),
      write: (bytes, position) =>
        step(
          `write ${path}`,
          () => writeInto(inode, bytes, position),
          () => writeInto(inode, bytes.subarray(0, world.between(0, bytes.length)), position),
        ),
      truncate: (length) =>
        step(`truncate ${path}`, () => {
          inode.bytes = inode.bytes.subarray(0, length);
        }),
      sync: () => step(`sync ${path}`, () => {}),
      async close() {
        if (inode.lock === file) inode.lock = undefined;
      },
      process,
    };
    process.onExit.push(file.close);
    return file;
  }

  return {
    read: (path) => look(() => files.get(path)?.bytes),
    async replace(path, content) {
      const chunks = [];
      for await (const chunk of typeof content === "string" || Buffer.isBuffer(content) ? [content] : content)
        chunks.push(Buffer.from(chunk));
      await step(`replace ${path}`, () => void system.create(path, Buffer.concat(chunks)));
    },
    open: (path) => look(() => (files.has(path) ? open(path, files.get(path)) : undefined)),
    create: (path) => step(`create ${path}`, () => (files.has(path) ? undefined : open(path, system.create(path)))),
    syncFolder: () => look(() => {}),
    rename: (from, to) => step(`rename ${from}`, () => void files.set(to, files.get(from)).delete(from)),
    remove: (path) => step(`remove ${path}`, () => void files.delete(path)),
    list: (folder) =>
      look(() => [...files.keys()].filter((path) => dirname(path) === folder).map((path) => basename(path))),
  };
}
