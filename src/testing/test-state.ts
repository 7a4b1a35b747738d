import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { type Diagnostic, diagnosticsOf } from "../diagnostics/diagnostic.ts";
import { applyWith } from "../engine/applying.ts";
import type { RunOptions } from "../engine/options.ts";
import { planWith } from "../engine/planning.ts";
import { withSession } from "../engine/run.ts";
import { dataDir } from "../install/places.ts";
import type { ApplyOutcome } from "../plan/outcome.ts";
import type { Plan } from "../plan/plan.ts";
import type { Run } from "../scope/run.ts";
import type { StateSession } from "../state/session.ts";
import { emptyState, type State } from "../state/state.ts";
import { formatState } from "../state/tfstate.ts";
import { memoryStore } from "./memory-store.ts";
import type { Leftovers } from "./results.ts";
import { type Cast, forCleanup, onStage, type Stage } from "./stage.ts";

/** The state that the runs with one key share, and what it takes to destroy what is in it. */
export class TestState {
  readonly #store = memoryStore("the test's state");
  /** The addresses of the objects that a real provider made or imported. */
  readonly #real = new Set<string>();
  #session: StateSession | undefined;
  #lastApplied: Cast | undefined;

  /** It is current even in the middle of an apply. */
  get state(): State {
    return this.#session?.state ?? emptyState;
  }

  get lastApplied(): Cast | undefined {
    return this.#lastApplied;
  }

  async apply(cast: Cast, { standIns, options }: Stage, run: Run, plan: Plan): Promise<ApplyOutcome> {
    this.#lastApplied = cast;
    for (const { address, provider, action, movedFrom, importing } of plan.changes) {
      if (movedFrom && this.#real.delete(movedFrom.id)) this.#real.add(address.id);
      if (!importing && !action.includes("create")) continue;
      if (standIns.pretends(address, provider)) this.#real.delete(address.id);
      else this.#real.add(address.id);
    }
    return withSession(this.#store, "test", options, (session) => {
      this.#session = session;
      return applyWith(cast.file.outside.workspace, session, run, plan, options);
    });
  }

  /** With the module, variables and providers of the last run that applied. No interrupt stops it. */
  async destroy({ parallelism }: Pick<RunOptions, "parallelism">): Promise<readonly Diagnostic[]> {
    if (!this.#lastApplied || this.#objects().length === 0) return [];
    const cast = forCleanup(this.#lastApplied);
    return onStage(cast, { parallelism, heard: [], real: this.#real }, async (stage) => {
      const { pool, prepared, options } = stage;
      const { workspace } = cast.file.outside;
      const { planned, run } = await planWith(workspace, pool, prepared, this.state, { ...options, mode: "destroy" });
      return (await this.apply(cast, stage, run, planned.plan)).errors;
    }).catch(diagnosticsOf);
  }

  /** Writes the state to a file if it still has objects. It waits for nothing, so it can run as the process ends. */
  abandon(): Leftovers | undefined {
    const objects = this.#objects();
    if (!this.#lastApplied || objects.length === 0) return undefined;
    const { file, run } = this.#lastApplied;
    const { workspace } = file.outside;
    const left = { file: file.file.name, run: run.name, objects };
    const name = `${left.file.replaceAll("/", "-")}-${run.name}-${Date.now()}.tfstate`;
    const path = join(dataDir(workspace), "test-leftovers", name);
    try {
      // Outputs may be ephemeral, and destroying the objects does not need them.
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, formatState({ ...this.state, outputs: new Map() }), { mode: 0o600, flag: "wx" });
      return { ...left, savedTo: relative(workspace.directory, path) };
    } catch {
      // The list of objects matters more than the reason.
      return { ...left, savedTo: undefined };
    }
  }

  #objects(): Leftovers["objects"] {
    const { instances, notes } = this.state;
    const stored = [...instances.values()]
      .filter(({ address }) => address.block.mode === "managed")
      .flatMap(({ address, current, deposed }) =>
        [...(current ? [undefined] : []), ...deposed.keys()].map((key) => ({ address: address.id, deposed: key })),
      );
    return [...stored, ...notes.inDoubt.map(({ address }) => ({ address: address.id, deposed: undefined }))];
  }
}
