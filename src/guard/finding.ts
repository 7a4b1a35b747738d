import type { Range } from "../diagnostics/source.ts";
import type { PlanMode } from "../plan/plan.ts";
import type { Matcher } from "./matcher.ts";
import type { Outline } from "./outline.ts";
import type { Replay } from "./replay.ts";
import type { Subject } from "./subject.ts";

export type Level = "fail" | "warn";

/** Each rule, with its level when the settings give none. */
export const RULES = {
  "import-missing": { level: "fail", finds: "A pending import is absent from the plan" },
  "import-creates": { level: "fail", finds: "The target of an import is planned with a create" },
  "cbd-order": { level: "fail", finds: "A create-first resource is planned as delete, then create" },
  "sensitive-identity": { level: "fail", finds: "An import's id or identity holds a sensitive value" },
  "partial-plan": { level: "fail", finds: "The plan covers only part of the configuration" },
  "errored-plan": { level: "fail", finds: "The plan failed before it was complete" },
  "unmatched-address": { level: "fail", finds: "A target, exclusion or -replace matched nothing" },
  protected: { level: "fail", finds: "A protected object is deleted or replaced" },
  "too-many-destroys": { level: "fail", finds: "The plan deletes more objects than are allowed" },
  "reverts-drift": { level: "warn", finds: "The plan undoes a change that was made outside" },
  deposed: { level: "warn", finds: "An object is left over from a replacement that failed" },
  tainted: { level: "warn", finds: "An object is marked as tainted" },
  "loose-version": { level: "warn", finds: "required_version admits a release with known faults" },
} as const satisfies Record<string, { level: Level; finds: string }>;

export type RuleName = keyof typeof RULES;

export type Finding = {
  /** A rule's name, or `policy` or `check`. */
  readonly rule: string;
  readonly level: Level;
  readonly address: string | undefined;
  readonly message: string;
  readonly at: Range | undefined;
};

export type Unchecked = { readonly rule: string; readonly reason: string };

/** All that the rules look at. */
export type Evidence = {
  readonly subject: Subject;
  readonly mode: PlanMode;
  /** Absent when there is no configuration to read. */
  readonly configuration: { readonly outline: Outline; readonly replay: Replay } | undefined;
  readonly lists: { readonly imports: readonly Matcher[]; readonly cbd: readonly Matcher[] };
  readonly limits: { readonly protected: readonly Matcher[]; readonly maxDestroys: number | undefined };
};

type Remark = { readonly address?: string; readonly at?: Range | undefined; readonly atMost?: "warn" };

/** Where a rule puts what it finds, and what it lacks the evidence for. */
export type Verdicts = {
  found(rule: RuleName, message: string, remark?: Remark): void;
  unchecked(rule: RuleName, reason: string): void;
};

export type Rule = (evidence: Evidence, verdicts: Verdicts) => void;

/** Rules that read blocks say so when there are blocks that they could not read. */
export function noteUnread({ configuration }: Evidence, rules: readonly RuleName[], verdicts: Verdicts): void {
  const unread = configuration?.outline.unread;
  if (unread?.length === 0) return;
  const reason = unread
    ? `The files of ${unread.join(", ")} are not there. Run init in the configuration's directory.`
    : "There is no configuration here. Give its directory with -config.";
  for (const rule of rules) verdicts.unchecked(rule, reason);
}
