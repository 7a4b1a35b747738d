import type { CountedCauseJson } from "./causes.ts";

export type RootStatus =
  | "failed"
  | "refused"
  | "missing"
  | "blocked"
  | "held"
  | "unsettled"
  | "drifted"
  | "deleted"
  | "waiting"
  | "applied"
  | "passed"
  | "planned"
  | "unchanged";

/** Each side is as a plan prints it, on one line, and may be cut short. A secret is "(sensitive value)". */
export type ShownValue = { readonly attribute: string; readonly before: string; readonly after: string };

/** Only plumb's own warnings have a `code`. `place` is `file:line`. */
export type RootWarning = {
  readonly code?: string | undefined;
  readonly summary: string;
  readonly detail: string;
  readonly address?: string | undefined;
  readonly place?: string | undefined;
};

export type RootResult = {
  readonly name: string;
  readonly status: RootStatus;
  /** An engine's errors, or why the root did not run. */
  readonly note?: string | undefined;
  readonly changes: readonly {
    readonly address: string;
    readonly action: string;
    readonly moved_from?: string | undefined;
    readonly attributes: readonly string[];
    readonly values?: readonly ShownValue[] | undefined;
  }[];
  /** Of a plan with many changes, largest first. */
  readonly causes?: readonly CountedCauseJson[] | undefined;
  /** The outputs that change. `attribute` is the name. */
  readonly outputs?: readonly ShownValue[] | undefined;
  /** The blocks that cannot be planned until a root before this one is applied. */
  readonly deferred?: readonly string[] | undefined;
  /** What the engine warned of while it planned. */
  readonly warnings?: readonly RootWarning[] | undefined;
  readonly findings: readonly {
    readonly rule: string;
    readonly level: string;
    readonly message: string;
    readonly address?: string | undefined;
    readonly place?: string | undefined;
  }[];
};

/** What the commands that run roots save with `-out` or print as JSON, and `roots report` reads. */
export type RootsResultsJson = {
  readonly format_version: string;
  readonly command: "plan" | "apply" | "destroy" | "drift" | "init" | "validate" | "test";
  readonly roots: readonly RootResult[];
};
