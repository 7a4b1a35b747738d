// A state in a workspace of HCP Terraform. The service's lock has no ID and never lapses, so plumb names its run in the
// lock's reason, and looks there before each write and before it unlocks.
import { diagnosticsOf, failure } from "../../../base/diagnostic.ts";
import { elapsedSinceNow } from "../../../system/clock.ts";
import { announcePresence, forgetRun, livenessOf } from "../../../system/presence.ts";
import { type LockRefusal, type LockRequest, Unavailable } from "../../store.ts";
import type { BackendContext } from "../backend.ts";
import { type Cell, type DeletableStore, type Locks, leasedStore } from "../leased-store.ts";
import { keptAlive } from "../locks/holding.ts";
import { leaseLength } from "../locks/lease.ts";
import { describeHolder, type LockInfo, newLockInfo, notLocked, tookOver } from "../locks/lock-info.ts";
import { asQuoted } from "../service.ts";
import type { HcpWorkspace } from "./workspace.ts";

/** The service refuses to unlock while it is still processing the last state. */
const UNLOCK_PAUSES_MS = [500, 1000, 2000, 4000, 8000];

const reasonFor = (info: LockInfo): string => `Locked by ${describeHolder(info)}`;
const runIn = (reason = ""): string => /^Locked by plumb .* lock ID ([\w-]+)\)$/.exec(reason)?.[1] ?? "";

function workspaceLocks(workspace: HcpWorkspace, context: BackendContext): Locks {
  const { machine, env, signal } = context;
  const { name, lockId } = workspace;

  /** A service that gives no reason leaves only the run's own knowledge that it has the lock. */
  async function isHeldBy(id: string, isKnownToHold: boolean): Promise<boolean> {
    const { isLocked, reason } = await workspace.status();
    return isLocked && (reason === undefined ? isKnownToHold : runIn(reason) === id);
  }

  async function end(id: string, isKnownToHold: boolean, attempt = 0): Promise<void> {
    if (!(await isHeldBy(id, isKnownToHold))) return;
    await workspace.unlock().catch(async (caught) => {
      const pause = UNLOCK_PAUSES_MS[attempt];
      if (!(caught instanceof Unavailable) || pause === undefined) throw caught;
      await machine.clock.sleep(pause, signal);
      return end(id, isKnownToHold, attempt + 1);
    });
  }

  async function acquire(info: LockInfo, { warn }: LockRequest): Promise<LockRefusal | undefined> {
    if (await workspace.lock(reasonFor(info))) return undefined;
    const { reason } = await workspace.status();
    const holder = runIn(reason);
    // A request that was sent twice fails against its own first copy.
    if (holder === info.ID) return undefined;
    const liveness = await livenessOf(machine, holder, () => end(holder, false).then(() => forgetRun(machine, holder)));
    if (liveness === "ended" && (await workspace.lock(reasonFor(info)))) {
      return void warn(tookOver({ ...info, Operation: "run", Created: "", ID: holder }, "which is no longer running"));
    }
    const who = holder
      ? asQuoted(reason ?? "").replace(/^L/, "l")
      : `locked by another run or user${reason ? ` (${asQuoted(reason)})` : ""}`;
    const advice =
      liveness === "running"
        ? ", which is still running on this machine."
        : `. If that is over, "plumb force-unlock ${lockId}" removes the lock.`;
    return { refusal: `${name} is ${who}${advice}`, fields: { ID: lockId } };
  }

  return {
    async take(request) {
      const info = newLockInfo(request.operation, "", context);
      const presence = await announcePresence(machine, info.ID);
      const age = elapsedSinceNow(machine.clock);
      const refusal = await acquire(info, request).catch(async (caught) => {
        await end(info.ID, false).catch(diagnosticsOf);
        // The request may yet land.
        await presence.abandon();
        throw caught;
      });
      if (refusal) return presence.remove().then(() => refusal);
      const renew = (): Promise<boolean> => isHeldBy(info.ID, true);
      const options = { ...request, name, clock: machine.clock, lengthMs: leaseLength(env), age, renew };
      return keptAlive(options, () => presence.endAfter(() => end(info.ID, true)));
    },
    async force(id) {
      const { isLocked, reason } = await workspace.status();
      if (!isLocked) throw notLocked(name);
      if (id !== lockId && id !== runIn(reason))
        throw failure("failed-to-unlock-state", `The ID of this lock is ${lockId}.`);
      await workspace.forceUnlock();
    },
  };
}

const versionsOf = (workspace: HcpWorkspace): Cell => ({
  read: () => workspace.current(),
  async swap(text, expected) {
    const version = await workspace.addVersion(text, expected?.text);
    if (version !== undefined || (await workspace.status()).isLocked) return version;
    throw failure(
      "failed-to-write-state",
      `Only the holder of its lock can write ${workspace.name}. Drop -lock=false.`,
    );
  },
  remove: () => workspace.delete(),
});

export function hcpStore(workspace: HcpWorkspace, context: BackendContext): DeletableStore {
  const { name, history } = workspace;
  const site = {
    name,
    history,
    cell: versionsOf(workspace),
    locks: workspaceLocks(workspace, context),
    journal: undefined,
  };
  return {
    ...leasedStore(site, context),
    async admitRun() {
      if (context.env.TF_FORCE_LOCAL_BACKEND || !(await workspace.status()).runsRemotely) return;
      throw failure(
        "workspace-runs-remotely",
        `Plans and applies of ${name} run on the service, with variables and credentials that plumb would lack here. ` +
          'To run them here, set the workspace\'s execution mode to "Local", or set TF_FORCE_LOCAL_BACKEND=1 and give the variables yourself.',
      );
    },
  };
}
