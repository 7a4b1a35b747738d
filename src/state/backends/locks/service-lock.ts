// A lock that the service itself grants and lets lapse, as Azure's lease and Consul's session do. It cannot be swapped,
// so that of a run which died on this machine is first ended, and then taken like any free one.
import { forgetRun, livenessOf } from "../../../system/presence.ts";
import type { LockRefusal, LockRequest } from "../../store.ts";
import type { BackendContext } from "../backend.ts";
import { type LockInfo, notLocked, otherLock, refusalBy, refusalByLiveRun, tookOver } from "./lock-info.ts";

export type ServiceLock = {
  readonly name: string;
  /** A sentence for a refusal, if every holder's lock lapses. */
  readonly lapses?: string;
  /** False if it is not free. */
  acquire(id: string): Promise<boolean>;
  holder(): Promise<LockInfo | undefined>;
  /** Does nothing unless the lock has this ID. */
  end(id: string): Promise<void>;
};

export async function acquireOrTakeOver(
  lock: ServiceLock,
  id: string,
  { warn }: LockRequest,
  { machine }: BackendContext,
): Promise<LockRefusal | undefined> {
  const { name, lapses } = lock;
  if (await lock.acquire(id)) return undefined;
  const holder = await lock.holder();
  if (holder) {
    const liveness = await livenessOf(machine, holder.ID);
    if (liveness === "running") return refusalByLiveRun(holder, name);
    if (liveness === "unknown") return refusalBy(holder, name, lapses);
    await lock.end(holder.ID);
    await forgetRun(machine, holder.ID);
  }
  if (await lock.acquire(id)) return holder && void warn(tookOver(holder, "which is no longer running"));
  const winner = await lock.holder();
  // After a session has lapsed, Consul keeps its lock from everyone for a few seconds more.
  return winner ? refusalBy(winner, name, lapses) : { refusal: `${name} was locked a moment ago.` };
}

export async function forceOpen({ name, holder, end }: Omit<ServiceLock, "acquire">, id: string): Promise<void> {
  const found = await holder();
  if (found?.ID !== id) throw found ? otherLock(found, name) : notLocked(name);
  await end(id);
}
