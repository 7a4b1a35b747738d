import { limiter } from "../../../base/concurrency.ts";
import type { RootResult } from "../../../formats/roots-results.ts";
import type { Redact } from "../../../secrets/redactor.ts";
import { EngineError, errorText } from "../../engines/run-engine.ts";
import type { Contract } from "../../guard/contract/contract.ts";
import type { Incident } from "../../guard/waivers.ts";
import { Base } from "../../settings/base.ts";
import { deletedResults } from "../deleted.ts";
import type { Repository, Root } from "../repository.ts";
import { bareResult, type Results } from "../results.ts";
import type { RootSelection } from "../selection.ts";
import { EngineCli, type EngineOptions } from "./engine-cli.ts";

export const DEFAULT_AT_ONCE = 4;

/** A flag that is passed on to each `plan`. */
export type PlanFlag = { readonly name: string; readonly value: string };

export type RootsOptions = EngineOptions &
  Incident & {
    readonly atOnce?: number | undefined;
    readonly planFlags?: readonly PlanFlag[] | undefined;
    /** Makes `roots plan` show what `roots destroy` would do. */
    readonly destroy?: boolean | undefined;
    /** The branch or commit whose rules apply too. */
    readonly base?: string | undefined;
    readonly contract?: Contract | undefined;
    /** Called with a root's result when it is planned, and again when it is applied. */
    readonly onResult?: ((result: RootResult) => void) | undefined;
  };

/** What the steps of one command share. */
export type RootsRunner = {
  readonly command: Results["command"];
  readonly repository: Repository;
  readonly selection: RootSelection;
  readonly options: RootsOptions;
  readonly engine: EngineCli;
  readonly base: Base | undefined;
  /**
   * For each planned root, a function that hides its plan's secrets. Terraform and OpenTofu print those that a provider
   * echoes in an error.
   */
  readonly redactors: Map<Root, Redact>;
  /** Runs a task for one root, within the limit of `-jobs`. If the task fails, that becomes the root's result. */
  limited<T extends { readonly result: RootResult }>(
    root: Root,
    task: () => Promise<T>,
  ): Promise<T | { result: RootResult }>;
};

export function failedResult({ redactors }: Pick<RootsRunner, "redactors">, root: Root, caught: unknown): RootResult {
  const text = errorText(caught);
  return bareResult(root.name, "failed", (caught instanceof EngineError && redactors.get(root)?.(text)) || text);
}

export async function withRunner(
  command: Results["command"],
  repository: Repository,
  selection: RootSelection,
  options: RootsOptions,
  work: (runner: RootsRunner) => Promise<readonly RootResult[]>,
): Promise<Results> {
  const { signal, atOnce = DEFAULT_AT_ONCE, onResult } = options;
  const engine = new EngineCli(repository, options);
  const site = { directory: repository.top, env: repository.env };
  const base = options.base === undefined ? undefined : await Base.open(site, options.base, signal);
  const [redactors, jobs] = [new Map<Root, Redact>(), limiter(atOnce)];
  const limited: RootsRunner["limited"] = (root, task) =>
    jobs(async () => {
      if (signal?.aborted) return { result: bareResult(root.name, "held", "The run was interrupted.") };
      const done = await task().catch((caught) => ({ result: failedResult({ redactors }, root, caught) }));
      onResult?.(done.result);
      return done;
    });
  try {
    const results = await work({ command, repository, selection, options, engine, base, redactors, limited });
    const deleted = await deletedResults(selection.deleted, { ...options, base, isMerged: command !== "plan" });
    return { command, roots: [...results, ...deleted] };
  } finally {
    await Promise.all([base?.close(), ...selection.steps.map(({ root }) => engine.discardPlan(root))]);
  }
}
