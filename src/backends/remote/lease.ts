import { diagnosticsOf, type Failure, failure } from "../../diagnostics/diagnostic.ts";
import type { Lock, LockRefusal, LockRequest } from "../../state/store.ts";
import type { Environment } from "../backend.ts";
import { isProvablyGone } from "../process-identity.ts";
import { claimOf, type LockInfo, parseLockInfo, refusalBy, tookOver, withClaim } from "./lock-info.ts";

/** `version` is whatever a conditional write compares. */
export type Versioned = { readonly text: string; readonly version: string };

/** A place for one lock, with compare-and-swap. */
export interface LockSlot {
  readonly name: string;
  /** The time at the storage, as of its last reply, so that no two machines' clocks are ever compared. */
  now(): number;
  read(): Promise<Versioned | undefined>;
  /** Gives the new version, or undefined if the slot no longer has the expected one. No version means empty. */
  swap(text: string, expected: string | undefined): Promise<string | undefined>;
  /** Does nothing if the slot has another version. */
  clear(expected: string): Promise<void>;
}

const DEFAULT_LEASE_SECONDS = 60;
const RENEWALS_PER_LEASE = 4;
/** The storage tells the time in whole seconds. */
const CLOCK_STEP_MS = 1000;

export function leaseLength({ PLUMB_LOCK_LEASE: given }: Environment): number {
  if (!given) return DEFAULT_LEASE_SECONDS * 1000;
  if (/^[1-9]\d{0,4}$/.test(given)) return Number(given) * 1000;
  throw failure("Invalid PLUMB_LOCK_LEASE", "It must be a whole number of seconds, from 1 up.");
}

/** One clock stops while the machine sleeps and the other can be set back, so the longer answer counts. */
function stopwatch(): () => number {
  const [wall, steady] = [Date.now(), performance.now()];
  return () => Math.max(Date.now() - wall, performance.now() - steady);
}

/** A lock that its holder keeps renewing, and that anyone may take once it stops. */
export class Lease implements Lock {
  readonly #slot: LockSlot;
  readonly #info: LockInfo;
  readonly #lengthMs: number;
  #version: string | undefined;
  #age = stopwatch();
  #renewal: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;

  static async take(
    slot: LockSlot,
    info: LockInfo,
    { warn, lengthMs }: LockRequest & { readonly lengthMs: number },
  ): Promise<Lease | LockRefusal> {
    const found = await slot.read();
    const holder = found && parseLockInfo(found.text);
    const claim = holder && claimOf(holder);
    const isGone = claim !== undefined && isProvablyGone(claim);
    const leftMs = (claim?.expires ?? Infinity) - slot.now();
    if (holder && !isGone && !(leftMs < 0)) {
      const lapses = ` Unless it is renewed, that lock lapses in ${Math.ceil(leftMs / 1000)} seconds.`;
      return refusalBy(holder, slot.name, leftMs < Infinity ? lapses : "");
    }
    const lease = new Lease(slot, info, lengthMs, found?.version);
    if (!(await lease.#write())) return refusalBy(parseLockInfo((await slot.read())?.text ?? ""), slot.name);
    if (holder) warn(tookOver(holder, isGone ? "which is no longer running" : "whose lease has run out"));
    // A renewal that cannot get through is tried again. If it matters, `confirm` reports it.
    lease.#timer = setInterval(() => lease.renew().catch(diagnosticsOf), lengthMs / RENEWALS_PER_LEASE).unref();
    return lease;
  }

  private constructor(slot: LockSlot, info: LockInfo, lengthMs: number, version: string | undefined) {
    this.#slot = slot;
    this.#info = info;
    this.#lengthMs = lengthMs;
    this.#version = version;
  }

  /** Rejects unless the lock is still this run's. It costs a request only when the lease is half spent. */
  async confirm(): Promise<void> {
    if (this.#version === undefined || this.#age() > this.#lengthMs / 2) await this.renew();
  }

  /** Like `confirm`, but it always asks, and so also notices a force-unlock. */
  renew(): Promise<void> {
    const attempt = async (): Promise<void> => {
      if (this.#version === undefined || !(await this.#write())) throw this.#lost();
    };
    this.#renewal ??= attempt().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  async release(): Promise<void> {
    clearInterval(this.#timer);
    await this.#renewal?.catch(diagnosticsOf);
    this.#version = undefined;
    // Not every store honours a condition on a delete.
    const found = await this.#ownRecord();
    if (found) await this.#slot.clear(found.version);
  }

  async #ownRecord(): Promise<Versioned | undefined> {
    const found = await this.#slot.read();
    return found && parseLockInfo(found.text).ID === this.#info.ID ? found : undefined;
  }

  async #write(): Promise<boolean> {
    const age = stopwatch();
    const text = JSON.stringify(withClaim(this.#info, Math.round(this.#slot.now()) + this.#lengthMs + CLOCK_STEP_MS));
    let version = await this.#slot.swap(text, this.#version);
    if (version === undefined) {
      // An earlier write may have landed though its reply never came.
      const found = await this.#ownRecord();
      version = found && (await this.#slot.swap(text, found.version));
    }
    this.#version = version;
    this.#age = age;
    return version !== undefined;
  }

  #lost(): Failure {
    return failure(
      "Lost the state lock",
      `The lock on ${this.#slot.name} was removed, or another run took it after its lease ran out. This run starts nothing more.`,
    );
  }
}
