import { randomUUID } from "node:crypto";
import { link, rm, writeFile } from "node:fs/promises";
import { errorCode, readText, temporaryBeside } from "./files.ts";
import { isProvablyGone, type ProcessIdentity, thisProcess } from "./process-identity.ts";

export type Holder = ProcessIdentity & { readonly id: string; readonly operation: string; readonly created: string };

export type LockAttempt =
  | { readonly taken: true; readonly holder: Holder; readonly from: Holder | undefined }
  /** The holder is undefined if the file does not say. */
  | { readonly taken: false; readonly holder: Holder | undefined };

function parseHolder(text: string): Holder | undefined {
  try {
    const holder = JSON.parse(text) as Holder;
    return Number.isSafeInteger(holder.pid) && holder.pid > 0 && /^[0-9a-f-]{36}$/.test(holder.id) ? holder : undefined;
  } catch {
    return undefined;
  }
}

export const holds = async (path: string, { id }: Holder): Promise<boolean> =>
  parseHolder((await readText(path)) ?? "")?.id === id;

export async function releaseLockFile(path: string, holder: Holder): Promise<void> {
  if (await holds(path, holder)) await rm(path, { force: true });
}

/** By a link where the file system has them, so that no crash can leave a lock that names nobody. */
async function createExclusively(path: string, text: string): Promise<boolean> {
  const temporary = temporaryBeside(path);
  try {
    await writeFile(temporary, text, { flush: true });
    await link(temporary, path).catch(() => writeFile(path, text, { flag: "wx" }));
    return true;
  } catch (caught) {
    if (errorCode(caught) === "EEXIST") return false;
    throw caught;
  } finally {
    await rm(temporary, { force: true });
  }
}

/** Takes a lock that is free, or whose holder is provably gone. */
export async function tryLockFile(path: string, operation: string): Promise<LockAttempt> {
  const self: Holder = { id: randomUUID(), operation, created: new Date().toISOString(), ...thisProcess() };
  let from: Holder | undefined;
  for (let missed = false; !(await createExclusively(path, `${JSON.stringify(self)}\n`)); ) {
    const text = await readText(path);
    if (text === undefined && !missed) {
      missed = true;
      continue;
    }
    const holder = parseHolder(text ?? "");
    if (!holder || !isProvablyGone(holder)) return { taken: false, holder };
    // Two runs may both find the holder dead. The right to remove its lock is itself a lock, or the slower of them
    // would remove the new lock of the faster.
    const claimPath = `${path}.${holder.id.slice(0, 8)}`;
    const claim = await tryLockFile(claimPath, operation);
    if (!claim.taken) return claim;
    await releaseLockFile(path, holder);
    await releaseLockFile(claimPath, claim.holder);
    from = holder;
  }
  return { taken: true, holder: self, from };
}
