import { setTimeout as sleep } from "node:timers/promises";
import { failure, warning } from "../diagnostics/diagnostic.ts";
import type { Lock, LockRequest, StateStore } from "./store.ts";

export type LockOptions = LockRequest & { readonly lockTimeoutMs: number; readonly signal?: AbortSignal | undefined };

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

export async function acquireLock(store: StateStore, options: LockOptions): Promise<Lock> {
  const { lockTimeoutMs, signal, warn } = options;
  const deadline = performance.now() + lockTimeoutMs;
  for (let attempt = 0; ; attempt++) {
    const outcome = await store.tryLock(options);
    if ("release" in outcome) return outcome;
    const left = deadline - performance.now();
    if (left <= 0 || signal?.aborted) {
      throw failure("Error acquiring the state lock", `${outcome.refusal} With -lock-timeout, plumb waits for a lock.`);
    }
    if (attempt === 0) warn(warning("Waiting for the state lock", outcome.refusal));
    // At random, so that runs which wait together do not retry together.
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
    await sleep(Math.min(pause, left), undefined, { signal }).catch(() => {});
  }
}
