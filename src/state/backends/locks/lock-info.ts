import { type Diagnostic, type Failure, failure, warning } from "../../../base/diagnostic.ts";
import { LANGUAGE_VERSION } from "../../../base/release.ts";
import type { LockRefusal } from "../../store.ts";
import type { BackendContext } from "../backend.ts";

/** A lock as Terraform and OpenTofu write it, so that each engine can say who holds another's. */
export type LockInfo = Readonly<Record<(typeof FIELDS)[number], string>>;

const FIELDS = ["ID", "Operation", "Info", "Who", "Version", "Created", "Path"] as const;

/** plumb marks its locks in `Info`, and adds the time at which a lease ends, on the storage's clock. */
const PLUMB_MARK = "plumb/1 ";

const OPERATIONS = new Map(
  Object.entries({ plan: "OperationTypePlan", apply: "OperationTypeApply", refresh: "OperationTypeRefresh" }),
);

export const withExpiry = (info: LockInfo, expires: number | undefined): LockInfo => ({
  ...info,
  Info: PLUMB_MARK + JSON.stringify({ expires }),
});

export const newLockInfo = (operation: string, path: string, { env, machine }: BackendContext): LockInfo => ({
  ID: machine.uuid(),
  Operation: OPERATIONS.get(operation) ?? operation,
  Info: `${PLUMB_MARK}{}`,
  Who: `${env.USER ?? env.USERNAME ?? "plumb"}@${machine.hostname()}`,
  Version: LANGUAGE_VERSION,
  Created: new Date(machine.clock.wall()).toISOString(),
  Path: path,
});

function parseObject(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

/** What is missing or damaged is empty. */
export function parseLockInfo(text: string): LockInfo {
  const json = parseObject(text);
  return Object.fromEntries(FIELDS.map((name) => [name, typeof json[name] === "string" ? json[name] : ""])) as LockInfo;
}

/** Undefined for a lock that never lapses, as those of the other engines do not. */
export function expiryOf({ Info }: LockInfo): number | undefined {
  const { expires } = Info.startsWith(PLUMB_MARK) ? parseObject(Info.slice(PLUMB_MARK.length)) : { expires: undefined };
  return typeof expires === "number" ? expires : undefined;
}

export function describeHolder(info: LockInfo): string {
  const operation = info.Operation.replace(/^OperationType/, "").toLowerCase();
  const engine = info.Info.startsWith(PLUMB_MARK) ? "plumb" : "a run of";
  const text = `${engine} ${operation || "?"} (${info.Who || "?"}, since ${info.Created || "?"}, lock ID ${info.ID || "?"})`;
  // Someone else wrote this, and it goes to a terminal.
  return text.replace(/\p{Cc}/gu, " ");
}

export const refusalBy = (holder: LockInfo, name: string, more = ""): LockRefusal => ({
  refusal: `${name} is locked by ${describeHolder(holder)}.${more} If that run is over, "plumb force-unlock ID" removes its lock.`,
  fields: holder,
});

export const refusalByLiveRun = (holder: LockInfo, name: string): LockRefusal => ({
  refusal: `${name} is locked by ${describeHolder(holder)}, which is still running on this machine.`,
  fields: holder,
});

export const tookOver = (holder: LockInfo, why: string): Diagnostic =>
  warning("took-over-a-state-lock", `It was held by ${describeHolder(holder)}, ${why}.`);

export const notLocked = (name: string): Failure => failure("failed-to-unlock-state", `${name} is not locked.`);

export const otherLock = (holder: LockInfo, name: string): Failure =>
  failure("failed-to-unlock-state", `That is not the ID of the lock. ${name} is locked by ${describeHolder(holder)}.`);
