// A lock in storage that has only compare-and-swap. Its holder keeps renewing it.
//
// It is taken from a holder only if that holder cannot act again: either it ran on this machine and is dead, or its lease
// has lapsed, before which a live holder stops its own work. Times are the storage's, so no runner's clock is trusted.
import { failure } from "../../../base/diagnostic.ts";
import type { Environment } from "../../../system/environment.ts";
import { forgetRun, livenessOf } from "../../../system/presence.ts";
import type { LockRefusal, LockRequest } from "../../store.ts";
import type { BackendContext } from "../backend.ts";
import { hold, type Lease } from "./holding.ts";
import {
  expiryOf,
  type LockInfo,
  newLockInfo,
  notLocked,
  otherLock,
  parseLockInfo,
  refusalBy,
  refusalByLiveRun,
  tookOver,
  withExpiry,
} from "./lock-info.ts";

/** `version` is whatever a conditional write compares. */
export type Versioned = { readonly text: string; readonly version: string };

/** `time` is the storage's as it answered, if it said. */
export type Reading = { readonly found: Versioned | undefined; readonly time: number | undefined };

/** A place for one lock. */
export interface LockSlot {
  read(): Promise<Reading>;
  /** Resolves to false if the slot no longer has the expected version. No version means empty. */
  swap(text: string, expected: string | undefined): Promise<boolean>;
  /** Does nothing if the slot has another version. */
  clear(expected: string): Promise<void>;
}

/** A state may be locked in several slots at once. `path` goes in the lock, and `name` in messages. */
export type Slots = { readonly slots: readonly LockSlot[]; readonly name: string; readonly path: string };

const DEFAULT_LEASE_SECONDS = 60;
/** The storage tells the time in whole seconds. */
const CLOCK_STEP_MS = 1000;
const SWAP_ATTEMPTS = 4;

export function leaseLength({ PLUMB_LOCK_LEASE: given }: Environment): number {
  if (!given) return DEFAULT_LEASE_SECONDS * 1000;
  if (/^[1-9]\d{0,4}$/.test(given)) return Number(given) * 1000;
  throw failure("invalid-plumb-lock-lease", "It must be a whole number of seconds, from 1 up.");
}

const holderIn = ({ found }: Reading): LockInfo | undefined => found && parseLockInfo(found.text);

const leaseText = ({ time }: Reading, info: LockInfo, lengthMs: number): string =>
  JSON.stringify(withExpiry(info, time && time + lengthMs + CLOCK_STEP_MS));

/** A swap can fail against its own first copy, or against an earlier one of this run that landed late. */
async function renewSlot(slot: LockSlot, info: LockInfo, lengthMs: number): Promise<boolean> {
  let sent: string | undefined;
  for (let attempt = 0; attempt < SWAP_ATTEMPTS; attempt++) {
    const reading = await slot.read();
    if (holderIn(reading)?.ID !== info.ID) return false;
    if (reading.found?.text === sent) return true;
    sent = leaseText(reading, info, lengthMs);
    if (await slot.swap(sent, reading.found?.version)) return true;
  }
  throw failure("failed-to-renew-the-state-lock", "The storage keeps refusing a conditional write.");
}

async function releaseSlot(slot: LockSlot, { ID }: LockInfo): Promise<void> {
  const reading = await slot.read();
  if (reading.found && holderIn(reading)?.ID === ID) await slot.clear(reading.found.version);
}

type Attempt = LockRequest & { readonly info: LockInfo; readonly name: string; readonly lengthMs: number };

/** Resolves to a refusal, or to the ID of the holder that it replaced, if any. */
async function takeSlot(slot: LockSlot, attempt: Attempt, { machine }: BackendContext): Promise<LockRefusal | string> {
  const { info, name, lengthMs, warn } = attempt;
  const reading = await slot.read();
  const holder = holderIn(reading);
  const liveness = holder && (await livenessOf(machine, holder.ID));
  const leftMs = ((holder && expiryOf(holder)) ?? Infinity) - (reading.time ?? -Infinity);
  if (holder && liveness === "running") return refusalByLiveRun(holder, name);
  if (holder && liveness === "unknown" && leftMs >= 0) {
    const lapses = ` Unless it is renewed, that lock lapses in ${Math.ceil(leftMs / 1000)} seconds.`;
    return refusalBy(holder, name, leftMs < Infinity ? lapses : "");
  }
  if (!(await slot.swap(leaseText(reading, info, lengthMs), reading.found?.version))) {
    // A request that was sent twice fails against its own first copy.
    const winner = holderIn(await slot.read());
    if (winner?.ID !== info.ID) return refusalBy(winner ?? parseLockInfo(""), name);
  }
  if (holder) warn(tookOver(holder, liveness === "ended" ? "which is no longer running" : "whose lease has run out"));
  return holder?.ID ?? "";
}

function takeLease(
  { slots, name, path }: Slots,
  request: LockRequest,
  context: BackendContext,
): Promise<Lease | LockRefusal> {
  const [info, lengthMs] = [newLockInfo(request.operation, path, context), leaseLength(context.env)];
  const tried: LockSlot[] = [];
  async function acquire(): Promise<LockRefusal | undefined> {
    const replaced = new Set<string>();
    for (const slot of slots) {
      tried.push(slot);
      const outcome = await takeSlot(slot, { ...request, info, name, lengthMs }, context);
      if (typeof outcome !== "string") {
        tried.pop();
        return outcome;
      }
      replaced.add(outcome);
    }
    for (const id of replaced) await forgetRun(context.machine, id);
    return undefined;
  }
  async function end(): Promise<void> {
    const outcomes = await Promise.allSettled(tried.map((slot) => releaseSlot(slot, info)));
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
  }
  const renew = async (): Promise<boolean> =>
    (await Promise.all(slots.map((slot) => renewSlot(slot, info, lengthMs)))).every(Boolean);
  return hold({ id: info.ID, name, lengthMs, acquire, renew, end }, request, context);
}

async function forceUnlock({ slots, name }: Slots, id: string): Promise<void> {
  const readings = await Promise.all(slots.map(async (slot) => ({ slot, ...(await slot.read()) })));
  const held = readings.flatMap(({ slot, found }) =>
    found ? { slot, ...found, info: parseLockInfo(found.text) } : [],
  );
  const matching = held.filter(({ info }) => info.ID === id);
  if (matching.length === 0) throw held[0] ? otherLock(held[0].info, name) : notLocked(name);
  for (const { slot, version } of matching) await slot.clear(version);
}

export const leasesIn = (slots: Slots, context: BackendContext) => ({
  take: (request: LockRequest) => takeLease(slots, request, context),
  force: (id: string) => forceUnlock(slots, id),
});
