import { type Code, SUMMARIES } from "./diagnostic-codes.ts";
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
  /** Set if the text was built with regard to marks. It then quotes no secret, and needs no redaction. */
  readonly followsMarks?: true;
  readonly isFromProvider?: true;
  /** On a warning about a deprecated variable or output: the kind of module that declares it. */
  readonly deprecatedBy?: "local-module" | "fetched-module";
};

/**
 * What kind of problem it is. Usually that is a code, whose summary is listed in diagnostic-codes.ts. A summary that names
 * something is given together with its code.
 */
export type DiagnosticKind = Code | { readonly code: string; readonly summary: string };

/** A code may be built around a name, such as `for_each`. */
const inKebabCase = (code: string): string =>
  code
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, " ")
    .trim()
    .replaceAll(" ", "-");

const summaryOf = (kind: DiagnosticKind): string => (typeof kind === "string" ? SUMMARIES[kind] : kind.summary);

export const hasCode = (diagnostic: Diagnostic, code: Code): boolean => diagnostic.code === code;

export const error = (kind: DiagnosticKind, detail: string, at?: Range): Diagnostic => ({
  severity: "error",
  code: typeof kind === "string" ? kind : inKebabCase(kind.code),
  summary: summaryOf(kind),
  detail,
  at,
});

export const warning = (kind: DiagnosticKind, detail: string, at?: Range): Diagnostic => ({
  ...error(kind, detail, at),
  severity: "warning",
});

export const isError = (diagnostic: Diagnostic): boolean => diagnostic.severity === "error";

/** The exception for errors in a user's input. Any other exception is a bug in plumb. */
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

export const failure = (kind: DiagnosticKind, detail: string, at?: Range): Failure =>
  new Failure([error(kind, detail, at)]);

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

/** Asserts that a value is defined. A missing one is a bug in plumb, not a user's error. */
export function present<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`${what} is missing`);
  return value;
}

/** A list for the detail of a diagnostic, one indented line each. Those past `most` are only counted. */
export const listed = (lines: readonly string[], most = 10): string =>
  [...lines.slice(0, most), ...(lines.length > most ? [`and ${lines.length - most} more`] : [])]
    .map((line) => `  ${line}`)
    .join("\n");
