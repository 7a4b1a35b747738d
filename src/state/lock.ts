import { failure, warning } from "../base/diagnostic.ts";
import type { Lock, LockRefusal, LockRequest, StateStore } from "./store.ts";

export type LockOptions = LockRequest & { readonly lockTimeoutMs: number; readonly signal?: AbortSignal | undefined };

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;

/** As Terraform lays it out, since scripts look for the line with the ID. Someone else wrote the values. */
function lockInfoText({ fields = {} }: LockRefusal): string {
  const lines = Object.entries(fields).flatMap(([name, text]) =>
    text && name !== "Info" ? `\n  ${`${name}:`.padEnd(11)}${text.replace(/\p{Cc}/gu, " ")}` : [],
  );
  return lines.length > 0 ? `\n\nLock Info:${lines.join("")}` : "";
}

export async function acquireLock(store: StateStore, options: LockOptions): Promise<Lock> {
  const { lockTimeoutMs, signal, warn } = options;
  const { clock, random } = store.machine;
  const deadline = clock.steady() + lockTimeoutMs;
  for (let attempt = 0; ; attempt++) {
    const outcome = await store.tryLock(options);
    if ("release" in outcome) return outcome;
    const left = deadline - clock.steady();
    if (left > 0 && attempt === 0) warn(warning("waiting-for-the-state-lock", outcome.refusal));
    // The pause is random, so that runs which wait together do not retry together.
    const pause = Math.min(FIRST_PAUSE_MS * 2 ** attempt, LONGEST_PAUSE_MS) * (0.5 + random() / 2);
    if (left > 0) await clock.sleep(Math.min(pause, left), signal);
    if (left <= 0 || signal?.aborted) {
      const advice = lockTimeoutMs > 0 ? "" : " With -lock-timeout, plumb waits for a lock.";
      throw failure("error-acquiring-the-state-lock", outcome.refusal + advice + lockInfoText(outcome));
    }
  }
}
