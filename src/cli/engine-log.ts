// What `TF_LOG` shows of the engine. It logs names, counts and times, and never a value, an argument, a header or a
// query, so it has no secret to remove.

import { PLUMB_VERSION } from "../base/release.ts";
import { INSTANCES, Stopwatch } from "../base/stopwatch.ts";
import type { RunEvent } from "../core/plan/events.ts";
import { logPrograms, logRequests } from "../system/activity-log.ts";
import type { Log } from "../system/log.ts";
import { subjectOf } from "../views/progress.ts";

/** Starts the log of one command. The engine tells the stopwatch of each step, and of each call of a provider. */
export function startEngineLog(log: Log, command: string): Stopwatch {
  log("INFO", "plumb", "starting", { command, version: PLUMB_VERSION, node: process.version });
  logRequests(log);
  logPrograms(log);
  return new Stopwatch(0, {
    onLap: (step, ms) => log("INFO", "plumb", "step finished", { step, ms: Math.round(ms) }),
    onMeasure(group, call, ms) {
      // An instance's key may be a secret. Its events are logged instead, which have such keys hidden.
      if (group === INSTANCES) return;
      const fields = { provider: group, call, ms: ms && Math.round(ms) };
      log("TRACE", "plumb.provider", ms === undefined ? "calling" : "call ended", fields);
    },
  });
}

export function logEvent(log: Log, event: RunEvent): void {
  if (event.kind === "warning") log("WARN", "plumb", "warning", { code: event.diagnostic.code });
  else if (!("line" in event)) {
    const message = "activity" in event ? `${event.activity} ${event.kind}` : event.kind;
    log("DEBUG", "plumb", message, { address: subjectOf(event), failed: "failed" in event ? event.failed : undefined });
  }
}
