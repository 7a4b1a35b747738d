import { setMaxListeners } from "node:events";
import { Workspace } from "../api/workspace.ts";
import { Failure, failure } from "../diagnostics/diagnostic.ts";
import type { RunOptions, WorkspaceOptions } from "../engine/options.ts";
import { IncompletePlan } from "../engine/planning.ts";
import type { Plan } from "../plan/plan.ts";
import { messageRedactorOf } from "../plan/redact.ts";
import { PlumbError } from "./error.ts";
import type { GuardReport } from "./formats.ts";
import { checkOptions, type Method, variablesOf } from "./options.ts";
import { plainDiagnostics, plainEvent, unredacted } from "./plain.ts";
import type { ApplyOptions, ApplyResult, RunEvent } from "./types.ts";

/** One call of the library, as its work sees it. */
export type Call = {
  readonly workspace: Workspace;
  /** The caller's options, in the engine's terms. */
  readonly run: RunOptions;
  /** What the error is to carry, should the call fail. */
  readonly particulars: { result?: ApplyResult; guard?: GuardReport };
  emit(event: RunEvent): void;
  hideSecretsOf(plan: Plan): void;
};

/** Checks the options, does the work, ends every provider, and turns the engine's failures into the library's. */
export async function call<T>(
  place: WorkspaceOptions,
  method: Method,
  options: Omit<ApplyOptions, "incident">,
  work: (call: Call) => Promise<T>,
): Promise<T> {
  const workspace = new Workspace(place);
  const stopping = new AbortController();
  const particulars: Call["particulars"] = {};
  const thrownByListener: unknown[] = [];
  let signal: AbortSignal | undefined;
  let redact = unredacted;

  // An exception must not reach the engine, which may be between creating an object and recording it.
  const emit = (event: RunEvent | undefined): void => {
    try {
      if (event && thrownByListener.length === 0) options.onEvent?.(event);
    } catch (caught) {
      thrownByListener.push(caught);
      stopping.abort();
    }
  };
  const hideSecretsOf = (plan: Plan): void => {
    redact = messageRedactorOf(plan);
  };

  try {
    checkOptions(method, options);
    signal = options.signal;
    if (signal?.aborted) throw failure("Operation cancelled", "The signal was aborted before anything had started.");
    // Node prints a warning about a signal with many listeners. This adds none to the caller's, which may be shared.
    const either = AbortSignal.any(signal ? [signal, stopping.signal] : [stopping.signal]);
    setMaxListeners(0, either);
    const run: RunOptions = {
      variables: variablesOf(options),
      parallelism: options.parallelism,
      lock: options.lock,
      lockTimeoutMs: options.lockTimeoutMs,
      signal: either,
      onEvent: (event) => emit(plainEvent(event, redact)),
      onAdvance: ({ total, ...rest }) => emit({ type: "progress", ...rest, ...(total !== undefined && { total }) }),
    };
    const result = await work({ workspace, run, particulars, emit, hideSecretsOf });
    if (thrownByListener.length === 0) return result;
  } catch (caught) {
    if (!(caught instanceof Failure)) throw caught;
    if (caught instanceof IncompletePlan) hideSecretsOf(caught.planned.plan);
    const diagnostics = plainDiagnostics(caught.diagnostics, redact);
    if (thrownByListener.length === 0) throw new PlumbError(diagnostics, { ...particulars, cause: signal?.reason });
  } finally {
    await workspace.close();
  }
  throw thrownByListener[0];
}
