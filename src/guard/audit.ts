import { appendFile, mkdir } from "node:fs/promises";
import { hostname, userInfo } from "node:os";
import { dirname, relative } from "node:path";
import { PLUMB_VERSION } from "../addresses/release.ts";
import { onDisk } from "../backends/files.ts";
import type { Environment } from "../engine/options.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import type { Plan } from "../plan/plan.ts";
import type { Finding } from "./finding.ts";
import { runProgram } from "./program.ts";
import { repositoryRoot } from "./settings.ts";

const FORMAT_VERSION = 1;
const GIT_TIMEOUT_MS = 10_000;

export type AuditEntry = {
  readonly plan: Plan;
  readonly incident: string | undefined;
  readonly findings: readonly Finding[];
  /** `refused`: guard stopped it. `aborted`: it ended with an error, and gave no account of its operations. */
  readonly outcome: ApplyOutcome | "refused" | "aborted";
};

type Site = { readonly directory: string; readonly env: Environment };

const append = (path: string, text: string): Promise<void> =>
  onDisk("Failed to write the audit log", `${path} cannot be written`, async () => {
    await mkdir(dirname(path), { recursive: true });
    await appendFile(path, text, { flush: true });
  });

/** An apply that could not be recorded must not start. */
export const requireWritableLog = (path: string): Promise<void> => append(path, "");

function userName(env: Environment): string | null {
  const named = env.PLUMB_ACTOR || env.GITHUB_ACTOR || env.GITLAB_USER_LOGIN;
  try {
    return named || userInfo().username;
  } catch {
    // A container's user may have no name.
    return env.USER ?? null;
  }
}

async function commitOf(site: Site): Promise<string | null> {
  const result = await runProgram({ ...site, command: ["git", "rev-parse", "HEAD"], timeoutMs: GIT_TIMEOUT_MS });
  return "status" in result && result.status === 0 ? result.stdout.trim() : null;
}

/** Appends one line of JSON. It holds addresses and actions, and never a value. */
export async function recordApply(
  path: string,
  site: Site,
  { plan, incident, findings, outcome }: AuditEntry,
): Promise<void> {
  const { directory, env } = site;
  const planned = plan.changes.filter(
    ({ action, importing, movedFrom }) => action !== "no-op" || importing || movedFrom,
  );
  const operations = typeof outcome === "string" ? [] : outcome.operations;
  const line = {
    version: FORMAT_VERSION,
    time: new Date().toISOString(),
    plumb: PLUMB_VERSION,
    user: userName(env),
    host: hostname(),
    commit: await commitOf(site),
    directory: relative(repositoryRoot(directory) ?? dirname(path), directory) || ".",
    workspace: plan.basis.workspace,
    mode: plan.mode,
    targets: plan.selection?.targets ?? [],
    excludes: plan.selection?.excludes ?? [],
    replace: plan.replace,
    reason: incident ?? null,
    result: typeof outcome === "string" ? outcome : outcome.errors.length > 0 ? "failed" : "applied",
    findings: findings.map(({ rule, level, address = null }) => ({ rule, level, address })),
    planned: planned.map(({ address, deposed, action, importing, movedFrom }) => ({
      address: address.id,
      deposed,
      action,
      importing: importing && true,
      moved_from: movedFrom?.id,
    })),
    done: operations.map(({ address, deposed, kind, status }) => ({
      address: address.id,
      deposed,
      action: kind,
      status,
    })),
  };
  await append(path, `${JSON.stringify(line)}\n`);
}
