import { diagnosticsOf } from "../../diagnostics/diagnostic.ts";
import { placeOf } from "../../diagnostics/source.ts";
import { type GuardReport, guard, outlineOnDisk } from "../../guard/guard.ts";
import { subjectOfJson } from "../../guard/read-plan.ts";
import { DEFAULT_GUARD, type GuardSettings, readSettings } from "../../guard/settings.ts";
import { isManaged, type SubjectChange } from "../../guard/subject.ts";
import { attributeName, differences } from "../../plan/differences.ts";
import type { Redact } from "../../plan/redact.ts";
import type { Repository, Root } from "../repository.ts";
import { bareResult, type RootResult } from "../results.ts";
import { compare } from "../survey/state-place.ts";
import { type Engine, EngineError } from "./engine.ts";

export type Runner = {
  readonly repository: Repository;
  readonly engine: Engine;
  readonly signal: AbortSignal | undefined;
  /** For each root that has a plan, what hides that plan's secrets. Another engine prints those that a provider echoes. */
  readonly redactors: Map<Root, Redact>;
};

function actionOf({ actions, importing, previous }: SubjectChange): string | undefined {
  if (actions.includes("delete")) return actions.includes("create") ? "replace" : "destroy";
  const action = ["forget", "update", "create"].find((one) => actions.includes(one));
  return action ?? (importing ? "import" : previous ? "move" : undefined);
}

function changesIn(changes: readonly SubjectChange[], { redact }: GuardReport): RootResult["changes"] {
  return changes.filter(isManaged).flatMap((change) => {
    const { address, before, after } = change;
    const action = actionOf(change);
    const differing = before.kind === "null" || after.kind === "null" ? [] : differences(before, after);
    const attributes = differing.map(({ path }) => redact(attributeName(path)));
    return action ? { address: redact(address.id), action, attributes } : [];
  });
}

async function judge({ repository: { env }, engine, signal }: Runner, root: Root, settings?: GuardSettings) {
  const directory = engine.directoryOf(root);
  const json = await engine.show(root);
  const plan = {
    subject: subjectOfJson(json, "The plan"),
    outline: outlineOnDisk(directory, env),
    json: async () => json,
  };
  return guard(plan, { directory, env, signal, settings: settings ?? readSettings(directory).guard ?? DEFAULT_GUARD });
}

/** Plans a root that is initialized, and has guard judge the saved plan. */
export async function planRoot(runner: Runner, root: Root): Promise<RootResult> {
  const hasChanges = await runner.engine.plan(root);
  const report = await judge(runner, root);
  const { passed, findings, subject, redact } = report;
  runner.redactors.set(root, redact);
  return {
    name: root.name,
    status: !passed ? "refused" : hasChanges ? "planned" : "unchanged",
    changes: changesIn(subject.changes, report),
    findings: findings.map(({ rule, level, message, address, at }) => ({
      rule,
      level,
      message: redact(message),
      address: address && redact(address),
      place: at && placeOf(at),
    })),
  };
}

/** It takes no lock and runs no policy. Guard serves only to know the secrets. */
export async function driftOfRoot(runner: Runner, root: Root): Promise<RootResult> {
  await runner.engine.plan(root, ["-refresh-only", "-lock=false"]);
  const report = await judge(runner, root, DEFAULT_GUARD);
  const changes = changesIn(report.subject.drift, report).flatMap((change) => {
    if (change.action === "destroy") return { ...change, action: "missing" };
    return change.attributes.length > 0 ? { ...change, action: "changed" } : [];
  });
  return { name: root.name, status: changes.length > 0 ? "drifted" : "unchanged", changes, findings: [] };
}

export function failedResult({ redactors }: Runner, root: Root, caught: unknown): RootResult {
  const { name } = root;
  if (caught instanceof EngineError)
    return bareResult(name, "failed", redactors.get(root)?.(caught.message) ?? caught.message);
  const errors = diagnosticsOf(caught).map(
    ({ summary, detail, at }) => `Error: ${summary}${at ? ` (${placeOf(at)})` : ""}\n${detail}`,
  );
  return bareResult(name, "failed", errors.join("\n\n"));
}

/** Whether a plan failed only for want of a state or an output that these roots declare and have yet to store. */
export function waitsFor({ reads }: Root, upstream: readonly Root[], { status, note = "" }: RootResult): boolean {
  const outputs = new Set(upstream.flatMap((root) => root.outputs));
  const readsUpstream = ({ place }: Root["reads"][number]): boolean =>
    upstream.some(({ state }) => compare(place, state) !== "different");
  // One that the files do not show is in a fetched module, and could read any root.
  const couldReadUpstream = (error: string): boolean => {
    const name = /terraform_remote_state(?:" "|\.)([\w-]+)/.exec(error)?.[1];
    const named = reads.filter((read) => read.name === name);
    return named.length === 0 || named.some(readsUpstream);
  };
  const isAwaited = (error: string): boolean =>
    (error.startsWith("Unable to find remote state") && couldReadUpstream(error)) ||
    (error.startsWith("Unsupported attribute") &&
      outputs.has(/attribute\s+(?:named\s+)?"([^"]+)"/.exec(error)?.[1] ?? ""));
  // OpenTofu adds a progress line that looks like an error to the error itself.
  const errors = note
    .replace(/^Error: .*: Unable to read remote state$/gm, "")
    .split(/^Error: /m)
    .slice(1);
  return status === "failed" && upstream.length > 0 && errors.length > 0 && errors.every(isAwaited);
}
