import { failure } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { runProgram } from "../guard/program.ts";
import { type BenchOptions, Finish, onBench, type Verdict } from "./bench.ts";
import type { CanaryCheck } from "./check.ts";
import { generalChecks } from "./general.ts";
import { importChecks } from "./imports.ts";
import { orderingChecks } from "./ordering.ts";
import { targetingChecks } from "./targeting.ts";

const CHECKS: readonly CanaryCheck[] = [...importChecks, ...orderingChecks, ...targetingChecks, ...generalChecks];

export type CanaryResult = {
  readonly name: string;
  readonly promise: string;
  readonly verdict: Verdict;
  readonly detail: string | undefined;
  readonly accepted: boolean;
};

export type CanaryOptions = BenchOptions & {
  /** The names of the checks whose faults are known and tolerated. */
  readonly accepted: readonly string[];
  /** The names of the checks to run. With none, all are run. */
  readonly only: readonly string[];
};

/** A missing feature is no fault. */
export const isFault = ({ verdict }: CanaryResult): boolean => verdict !== "passed" && verdict !== "unsupported";

/** The first line that the engine gives for `version`. */
export async function engineVersion({ engine, env, timeoutMs, signal }: BenchOptions): Promise<string> {
  const command = [...engine, "version"];
  const result = await runProgram({
    command,
    directory: ".",
    env: { ...env, CHECKPOINT_DISABLE: "1" },
    timeoutMs,
    signal,
  });
  if ("status" in result && result.status === 0) return result.stdout.split("\n")[0] ?? "";
  const why = "mishap" in result ? result.mishap : `ended "version" with status ${result.status}`;
  throw failure("Cannot run the engine", `${engine.join(" ")} ${why}.`);
}

export async function* runCanary(options: CanaryOptions): AsyncGenerator<CanaryResult> {
  const { accepted, only, signal } = options;
  const names = CHECKS.map(({ name }) => name);
  const unknown = [...accepted, ...only].find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw failure("Unknown check", `canary has no check "${unknown}".${didYouMean(unknown, names)}`);
  for (const { name, promise, run } of CHECKS.filter((check) => only.length === 0 || only.includes(check.name))) {
    const finish = await onBench(options, run).catch((caught: unknown) =>
      caught instanceof Finish ? caught : Promise.reject(caught),
    );
    if (signal?.aborted) throw failure("Canary interrupted", "Not every check was run.");
    yield {
      name,
      promise,
      verdict: finish?.verdict ?? "passed",
      detail: finish?.message,
      accepted: accepted.includes(name),
    };
  }
}
