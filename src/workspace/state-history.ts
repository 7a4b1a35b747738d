import { resolve } from "node:path";
import { diagnosticsOf, warning } from "../base/diagnostic.ts";
import { currentWorkspace } from "../core/engine/backend.ts";
import { warningSender } from "../core/engine/configuration.ts";
import type { Engine } from "../core/engine/engine.ts";
import type { RunOptions, VariableOptions, WorkspaceOptions } from "../core/engine/options.ts";
import { stateDifferences } from "../core/explain/state-differences.ts";
import type { StateDifferenceJson, StateVersionJson } from "../formats/state-history.ts";
import { editsBetween } from "../state/edits.ts";
import { overlookingDamage, type PastState, pastStates, rolledBack, stateNamed } from "../state/history.ts";
import { objectsOf, type State } from "../state/state.ts";
import type { StateStore } from "../state/store.ts";
import { onDisk, writeAtomically } from "../system/files.ts";
import { withAuditedState } from "./audited-state.ts";
import { backendFor, type EditOptions } from "./state-operations.ts";

type DiffOptions = VariableOptions & Pick<RunOptions, "onEvent">;

function rowOf(past: PastState): StateVersionJson {
  const row = { id: past.id, time: past.time?.toJSON() ?? null };
  if (!past.state) return { ...row, error: past.problem };
  const { serial, lineage, instances } = past.state;
  const objects = [...instances.values()].flatMap((one) =>
    one.address.block.mode === "managed" ? objectsOf(one) : [],
  ).length;
  return { ...row, serial, lineage, objects };
}

/** The earlier versions of the selected state, where its backend keeps them. */
export class StateHistory {
  readonly #options: WorkspaceOptions;
  readonly #engine: Engine;

  constructor(workspaceOptions: WorkspaceOptions, engine: Engine) {
    this.#options = workspaceOptions;
    this.#engine = engine;
  }

  /** Newest first. Each is downloaded, so there is a limit. */
  async list(limit: number, options: VariableOptions): Promise<StateVersionJson[]> {
    const rows: StateVersionJson[] = [];
    for await (const past of pastStates(await this.#store(options))) if (rows.push(rowOf(past)) >= limit) break;
    return rows;
  }

  async diff(from: string, to: string, options: DiffOptions): Promise<StateDifferenceJson[]> {
    const store = await this.#store(options);
    return this.#between(await stateNamed(store, from), await stateNamed(store, to), options);
  }

  /** `approve` is given what would change in the state. Resolves to the new serial, or to why there is none. */
  async rollBack(
    version: string,
    options: EditOptions & { approve(changes: readonly StateDifferenceJson[]): Promise<boolean> },
  ): Promise<number | "declined" | "unchanged"> {
    let damaged: string | undefined;
    const store = overlookingDamage(await this.#store(options), (text) => {
      damaged = text;
    });
    const earlier = await stateNamed(store, version);
    return withAuditedState(
      this.#options,
      store,
      { ...options, operation: "state rollback" },
      async ({ state, overwrite }) => {
        const next = await rolledBack(store, state, earlier);
        if (damaged !== undefined) {
          const detail = `${store.name} is empty or cut short, so the rollback is shown as if it held nothing.`;
          warningSender(options.onEvent)(warning("unreadable-state-file", detail));
        }
        if (editsBetween(state, next).length === 0) return "unchanged";
        if (!(await options.approve(await this.#between(state, next, options)))) return "declined";
        // Elsewhere the backend keeps it as a version.
        if (damaged && store.backup) await this.#setAside(store, damaged);
        await overwrite(next);
        return next.serial;
      },
    );
  }

  async #between(from: State, to: State, { onEvent }: DiffOptions): Promise<StateDifferenceJson[]> {
    const changed = editsBetween(from, to).flatMap((edit) =>
      edit.kind === "put" && from.instances.has(edit.instance.address.id) ? edit.instance : [],
    );
    const instances = new Map(changed.map((one) => [one.address.id, one]));
    const schemas = await this.#engine.schemasFor({ ...to, instances }).catch((caught) => {
      const detail = `Only the providers know which values are secret, so none is shown. ${diagnosticsOf(caught)[0]?.detail}`;
      return void warningSender(onEvent)(warning("values-are-hidden", detail));
    });
    return stateDifferences(from, to, schemas);
  }

  #setAside({ name }: StateStore, text: string): Promise<void> {
    const path = resolve(this.#options.directory, `${name}.${Math.floor(Date.now() / 1000)}.damaged`);
    return onDisk("failed-to-write-the-state-s-backup", "The state was left as it is", () =>
      writeAtomically(path, text, { mode: 0o600 }),
    );
  }

  async #store(options: VariableOptions): Promise<StateStore> {
    return (await backendFor(this.#options, options)).store(currentWorkspace(this.#options));
  }
}
