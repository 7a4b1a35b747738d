import { elapsedSinceNow } from "../../../system/clock.ts";
import type { LockRefusal } from "../../store.ts";
import type { BackendContext } from "../backend.ts";
import type { Locks } from "../leased-store.ts";
import { hold } from "../locks/holding.ts";
import { leaseLength } from "../locks/lease.ts";
import { type LockInfo, newLockInfo, parseLockInfo } from "../locks/lock-info.ts";
import { acquireOrTakeOver, forceOpen, type ServiceLock } from "../locks/service-lock.ts";
import type { Agent } from "./agent.ts";

const SHORTEST_TTL_MS = 10_000;

export function sessionLocks(agent: Agent, folder: string, name: string, context: BackendContext): Locks {
  const { machine, env } = context;
  const [lockKey, infoKey] = [`${folder}.lock`, `${folder}.lockinfo`];

  async function holder(): Promise<LockInfo | undefined> {
    const [lock, described] = await Promise.all([agent.get(lockKey), agent.get(infoKey)]);
    const info = parseLockInfo(described?.value.toString() ?? "");
    if (!lock?.session) return undefined;
    return info.ID === lock.session ? info : { ...parseLockInfo(""), ID: lock.session };
  }

  async function end(session: string): Promise<void> {
    await agent.deleteWhileHeld(lockKey, session, [infoKey]);
    await agent.destroySession(session);
  }

  const lapses = " Unless it is renewed, that lock lapses.";
  const lock: ServiceLock = { name, lapses, holder, end, acquire: (session) => agent.acquire(lockKey, session) };
  return {
    async take(request) {
      const [lengthMs, age] = [Math.max(SHORTEST_TTL_MS, leaseLength(env)), elapsedSinceNow(machine.clock)];
      const id = await agent.createSession(lengthMs / 1000);
      const acquire = async (): Promise<LockRefusal | undefined> => {
        const refusal = await acquireOrTakeOver(lock, id, request, context);
        const info = { ...newLockInfo(request.operation, folder, context), ID: id };
        if (!refusal) await agent.put(infoKey, Buffer.from(JSON.stringify(info)));
        return refusal;
      };
      const renew = async (): Promise<boolean> =>
        (await agent.renewSession(id)) && (await agent.get(lockKey))?.session === id;
      return hold({ id, name, lengthMs, age, acquire, renew, end: () => end(id) }, request, context);
    },
    force: (id) => forceOpen(lock, id),
  };
}
