import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { onDisk } from "../backends/files.ts";
import { type Backend, DEFAULT_WORKSPACE } from "../backends/open.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import { dataDir } from "../install/places.ts";
import { editsBetween } from "../state/edits.ts";
import { readState } from "../state/recovery.ts";
import { emptyState, type State } from "../state/state.ts";
import type { StateStore } from "../state/store.ts";
import { formatState } from "../state/tfstate.ts";
import type { RunOptions, WorkspaceOptions } from "./options.ts";
import { type BackendName, backendOf, DEFAULT_BACKEND } from "./store.ts";
import { withLockedState } from "./surgery/session.ts";

/** A workspace whose state the new backend lacks. `overwrites` is how many instances are in its place there. */
export type Copy = {
  readonly workspace: string;
  readonly from: string;
  readonly to: string;
  readonly overwrites: number;
};

export type MigrationOptions = Pick<RunOptions, "lock" | "lockTimeoutMs" | "signal" | "onEvent"> & {
  /** `-migrate-state`: when the backend has changed, copy its states to the new one. */
  readonly migrateState?: boolean | undefined;
  /** Asked before anything is copied. False leaves both backends as they are. Without it, a copy is an error. */
  readonly approveCopies?: ((copies: readonly Copy[]) => Promise<boolean>) | undefined;
};

const isEmpty = ({ instances, outputs, notes }: State): boolean =>
  instances.size + outputs.size + notes.inDoubt.length === 0;

/** The references leave an empty file behind when they migrate a local state, which is no sign of a crash. */
const peek = async (store: StateStore): Promise<State> => ((await store.read()) === "" ? emptyState : readState(store));

/** Contents are compared, not settings: another credential or another lock may well lead to the same state. */
async function neededCopies(from: Backend, to: Backend, workspaces: readonly string[]): Promise<Copy[]> {
  const copies: Copy[] = [];
  for (const workspace of workspaces) {
    const state = await peek(from.store(workspace));
    if (isEmpty(state)) {
      // With nothing in the new backend either, an empty file is no leftover, and reading it names its backup.
      if (workspace === DEFAULT_WORKSPACE && isEmpty(await peek(to.store(workspace))))
        await readState(from.store(workspace));
      continue;
    }
    const there = await peek(to.store(workspace));
    if (there.lineage === state.lineage && editsBetween(there, state).length === 0) continue;
    const [source, target] = [from.store(workspace).name, to.store(workspace).name];
    if (there.lineage === state.lineage && there.serial > state.serial) {
      throw failure(
        "The new backend has a later state",
        `${target} has serial ${there.serial}, and ${source} only ${state.serial}. To use the later one, run "plumb init -reconfigure".`,
      );
    }
    copies.push({ workspace, from: source, to: target, overwrites: there.instances.size });
  }
  return copies;
}

/** Left in place, it would be offered for migration again, over whatever the new backend has gained by then. */
async function retire(store: StateStore, state: State, directory: string): Promise<void> {
  await store.backup?.write(formatState(state));
  await onDisk("Failed to remove the local state", store.name, () =>
    rm(resolve(directory, store.name), { force: true }),
  );
}

/** Copies every workspace's state, holding both locks. If it is cut short, running it again does the rest. */
export async function migrateStates(
  options: WorkspaceOptions,
  change: { readonly from: BackendName; readonly to: BackendName },
  run: MigrationOptions,
): Promise<void> {
  const [from, to] = [backendOf(options, change.from), backendOf(options, change.to)];
  const workspaces = await from.workspaces();
  const copies = await neededCopies(from, to, workspaces);
  if (copies.length > 0 && !run.approveCopies) {
    throw failure(
      "Can't ask approval for state migration when interactive input is disabled",
      `The new backend lacks ${copies.map((copy) => copy.from).join(", ")}. To copy, add -force-copy; to leave it behind, use -reconfigure.`,
    );
  }
  if (copies.length > 0 && !(await run.approveCopies?.(copies))) {
    if (run.signal?.aborted) throw failure("Interrupted", "No state was copied, and the backend was not changed.");
    return;
  }

  const { directory } = options;
  for (const { workspace, overwrites } of copies) {
    const source = from.store(workspace);
    const replaced = join(dataDir(options), "plumb", `replaced-${workspace}-${Date.now()}.tfstate`);
    const locking = { ...run, directory, operation: "migration", backup: overwrites > 0 ? replaced : "-" };
    await withLockedState(source, locking, async ({ state }) => {
      await withLockedState(to.store(workspace), locking, ({ overwrite }) => overwrite(state));
      if (change.from === DEFAULT_BACKEND) await retire(source, state, directory);
    });
  }
  // Workspaces with nothing in them come along too, where the new backend has any.
  for (const name of change.to.type === "http" ? [] : workspaces.slice(1)) await to.createWorkspace(name);
}
