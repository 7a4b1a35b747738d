import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import { steadyMs } from "../base/steady-time.ts";

/** Time, passed in so that a simulation can control it. */
export interface Clock {
  /** Milliseconds since 1970. It can be set back or forward at any moment. */
  wall(): number;
  /** Milliseconds that only grow, but stand still while the machine sleeps. */
  steady(): number;
  /** Ends early, without an error, once the signal is aborted. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** Calls the action later, without keeping the process alive. Returns a function that cancels it. */
  after(ms: number, action: () => void): () => void;
  /** Resolves once all the work that is ready now has run. */
  nextTurn(): Promise<void>;
}

export const systemClock: Clock = {
  wall: () => Date.now(),
  steady: steadyMs,
  sleep: (ms, signal) => sleep(ms, undefined, { signal }).catch(() => {}),
  after(ms, action) {
    const timer = setTimeout(action, ms).unref();
    return () => clearTimeout(timer);
  },
  nextTurn: () => setImmediate(),
};

/** Measures the time from now. Either clock can run short, so the longer answer counts. */
export function elapsedSinceNow(clock: Clock): () => number {
  const [wall, steady] = [clock.wall(), clock.steady()];
  return () => Math.max(clock.wall() - wall, clock.steady() - steady);
}
