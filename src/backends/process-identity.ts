import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { errorCode } from "./files.ts";

/** Enough to tell a process from any other, although ids are reused. What a system cannot say is empty. */
export type ProcessIdentity = {
  readonly pid: number;
  readonly host: string;
  readonly machine: string;
  readonly boot: string;
  /** An id means nothing in another container. */
  readonly namespace: string;
  readonly started: string;
};

function orEmpty(read: () => string): string {
  try {
    return read().trim();
  } catch {
    return "";
  }
}

const contentOf = (path: string): string => orEmpty(() => readFileSync(path, "utf8"));

/** Fields 3 and 22 of proc(5). The command's name comes before them, and may hold spaces. */
function statusOf(pid: number): { readonly state: string; readonly started: string } {
  const stat = contentOf(`/proc/${pid}/stat`);
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state: fields[0] ?? "", started: fields[19] ?? "" };
}

export const thisProcess = (): ProcessIdentity => ({
  pid: process.pid,
  host: hostname(),
  machine: contentOf("/etc/machine-id"),
  boot: contentOf("/proc/sys/kernel/random/boot_id"),
  namespace: orEmpty(() => readlinkSync("/proc/self/ns/pid")),
  started: statusOf(process.pid).started,
});

/** False whenever there is any doubt, as there is about a process on another machine. */
export function isProvablyGone(other: ProcessIdentity): boolean {
  const self = thisProcess();
  if (other.host !== self.host || other.machine !== self.machine) return false;
  if (other.boot !== self.boot) return Boolean(other.boot && self.boot && self.machine);
  if (other.namespace !== self.namespace) return false;
  try {
    process.kill(other.pid, 0);
  } catch (caught) {
    if (errorCode(caught) === "ESRCH") return true;
  }
  const { state, started } = statusOf(other.pid);
  return state === "Z" || Boolean(started && other.started && started !== other.started);
}
