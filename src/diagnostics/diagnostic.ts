import type { Range } from "./source.ts";

/** A problem, as data. The summary is a fixed phrase; the detail says what was found and what to do. */
export type Diagnostic = {
  readonly severity: "error" | "warning";
  readonly code: string;
  readonly summary: string;
  readonly detail: string;
  readonly at?: Range | undefined;
  /** The object that was being worked on, such as `aws_vpc.main[0]`. */
  readonly address?: string | undefined;
  /** What the names in the failing expression stood for. Never holds a sensitive value. */
  readonly values?: readonly { readonly name: string; readonly statement: string }[] | undefined;
};

// Quoted names and whatever follows a colon vary between occurrences, so they are no part of the code.
const codeOf = (summary: string): string =>
  summary
    .replace(/"[^"]*"|:.*/gs, "")
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, " ")
    .trim()
    .replaceAll(" ", "-");

export const error = (summary: string, detail: string, at?: Range): Diagnostic => ({
  severity: "error",
  code: codeOf(summary),
  summary,
  detail,
  at,
});

export const warning = (summary: string, detail: string, at?: Range): Diagnostic => ({
  ...error(summary, detail, at),
  severity: "warning",
});

export const isError = (diagnostic: Diagnostic): boolean => diagnostic.severity === "error";

/** Carries a user's mistakes up to whoever reports them. Any other exception is a bug in plumb. */
export class Failure extends Error {
  readonly diagnostics: readonly Diagnostic[];

  constructor(diagnostics: readonly Diagnostic[]) {
    // try() and can() make failures routine, and a stack trace is most of their cost.
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = 0;
    super(diagnostics.map(({ summary, detail }) => `${summary}: ${detail}`).join("\n"));
    Error.stackTraceLimit = limit;
    this.diagnostics = diagnostics;
  }
}

export const failure = (summary: string, detail: string, at?: Range): Failure =>
  new Failure([error(summary, detail, at)]);

/** The diagnostics of a caught `Failure`. Anything else is thrown again. */
export function diagnosticsOf(caught: unknown): readonly Diagnostic[] {
  if (caught instanceof Failure) return caught.diagnostics;
  throw caught;
}

/** Gathers the problems of independent steps, so that one run reports them all. */
export class Problems {
  readonly all: Diagnostic[] = [];
  #failed = false;

  get failed(): boolean {
    return this.#failed;
  }

  readonly add = (diagnostic: Diagnostic): void => {
    this.all.push(diagnostic);
    this.#failed ||= isError(diagnostic);
  };

  /** Runs a step. If it fails, its problems are kept and the result is undefined. */
  attempt<T>(step: () => T): T | undefined {
    try {
      return step();
    } catch (caught) {
      diagnosticsOf(caught).forEach(this.add);
      return undefined;
    }
  }

  throwIfFailed(): void {
    if (this.#failed) throw new Failure(this.all);
  }
}

/** For what our own code guarantees to be present. */
export function present<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`${what} is missing`);
  return value;
}
