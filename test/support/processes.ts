import { readdirSync, readFileSync } from "node:fs";
import { vi } from "vitest";

export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    // In a container with no init, nobody collects an orphan that has died.
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Stops a process, on Linux. Its threads run on for a moment after the signal is sent, so this waits for each. */
export async function freeze(pid) {
  process.kill(pid, "SIGSTOP");
  const threads = `/proc/${pid}/task`;
  const isStopped = (thread) => /\) T /.test(readFileSync(`${threads}/${thread}/stat`, "utf8"));
  await vi.waitUntil(() => readdirSync(threads).every(isStopped), 20_000);
}
