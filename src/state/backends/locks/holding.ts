// What every lock that must be renewed has in common: the run shows on this machine that it lives, takes the lock, and
// keeps it. Whatever it got on the way to a refusal or an error, it gives back.
import { diagnosticsOf } from "../../../base/diagnostic.ts";
import { elapsedSinceNow } from "../../../system/clock.ts";
import { announcePresence } from "../../../system/presence.ts";
import type { Lock, LockRefusal, LockRequest } from "../../store.ts";
import type { BackendContext } from "../backend.ts";
import { Heartbeat, type HeartbeatOptions } from "./heartbeat.ts";

export type Lease = Lock & Pick<Heartbeat, "renew">;

/** One run's attempt on a lock. `age` is for one whose time began to run before the attempt. */
type Claim = Pick<HeartbeatOptions, "name" | "lengthMs" | "renew"> &
  Partial<Pick<HeartbeatOptions, "age">> & {
    readonly id: string;
    acquire(): Promise<LockRefusal | undefined>;
    /** Ends no other run's lock. */
    end(): Promise<void>;
  };

/** A lock that has just been taken, and is renewed until it is released. */
export function keptAlive(options: HeartbeatOptions, release: () => Promise<void>): Lease {
  const heartbeat = new Heartbeat(options);
  return {
    confirm: () => heartbeat.confirm(),
    renew: () => heartbeat.renew(),
    release: () => heartbeat.stop().then(release),
  };
}

export async function hold(
  claim: Claim,
  { onLost }: LockRequest,
  { machine }: BackendContext,
): Promise<Lease | LockRefusal> {
  const { clock } = machine;
  const presence = await announcePresence(machine, claim.id);
  const { name, lengthMs, renew, age = elapsedSinceNow(clock) } = claim;
  const release = (): Promise<void> => presence.endAfter(claim.end);
  const refusal = await claim.acquire().catch(async (caught) => {
    await release().catch(diagnosticsOf);
    throw caught;
  });
  return refusal ? release().then(() => refusal) : keptAlive({ name, clock, lengthMs, age, renew, onLost }, release);
}
