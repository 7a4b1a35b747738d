import { randomUUID } from "node:crypto";
import { LANGUAGE_VERSION } from "../../addresses/release.ts";
import { type Diagnostic, type Failure, failure, warning } from "../../diagnostics/diagnostic.ts";
import type { LockRefusal } from "../../state/store.ts";
import type { Environment } from "../backend.ts";
import { type ProcessIdentity, thisProcess } from "../process-identity.ts";

/** A lock as the references write it, so that each engine can say who holds another's. */
export type LockInfo = Readonly<Record<(typeof FIELDS)[number], string>>;

const FIELDS = ["ID", "Operation", "Info", "Who", "Version", "Created", "Path"] as const;

/** What plumb adds, in `Info`. `expires` is on the storage's clock. A lock without it is never taken over. */
export type Claim = ProcessIdentity & { readonly expires?: number };

const CLAIM_PREFIX = "plumb/1 ";

const OPERATIONS = new Map(
  Object.entries({ plan: "OperationTypePlan", apply: "OperationTypeApply", refresh: "OperationTypeRefresh" }),
);

export const withClaim = (info: LockInfo, expires?: number): LockInfo => ({
  ...info,
  Info: CLAIM_PREFIX + JSON.stringify({ ...thisProcess(), expires }),
});

export const newLockInfo = (operation: string, path: string, env: Environment): LockInfo =>
  withClaim({
    ID: randomUUID(),
    Operation: OPERATIONS.get(operation) ?? operation,
    Info: "",
    Who: `${env.USER ?? env.USERNAME ?? "plumb"}@${thisProcess().host}`,
    Version: LANGUAGE_VERSION,
    Created: new Date().toISOString(),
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

export function claimOf({ Info }: LockInfo): Claim | undefined {
  const claim = Info.startsWith(CLAIM_PREFIX) ? parseObject(Info.slice(CLAIM_PREFIX.length)) : {};
  return Number.isSafeInteger(claim.pid) && Number(claim.pid) > 0 ? (claim as Claim) : undefined;
}

function describe(info: LockInfo): string {
  const operation = info.Operation.replace(/^OperationType/, "").toLowerCase();
  const engine = claimOf(info) ? "plumb" : "a run of";
  const text = `${engine} ${operation || "?"} (${info.Who || "?"}, since ${info.Created || "?"}, lock ID ${info.ID || "?"})`;
  // Someone else wrote this, and it goes to a terminal.
  return text.replace(/\p{Cc}/gu, " ");
}

export const refusalBy = (holder: LockInfo, name: string, more = ""): LockRefusal => ({
  refusal: `${name} is locked by ${describe(holder)}.${more} If that run is over, "plumb force-unlock ID" removes its lock.`,
});

export const tookOver = (holder: LockInfo, why: string): Diagnostic =>
  warning("Took over a state lock", `It was held by ${describe(holder)}, ${why}.`);

export const notLocked = (name: string): Failure => failure("Failed to unlock state", `${name} is not locked.`);

export const otherLock = (holder: LockInfo, name: string): Failure =>
  failure("Failed to unlock state", `That is not the ID of the lock. ${name} is locked by ${describe(holder)}.`);
