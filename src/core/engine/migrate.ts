// `init -migrate-state`: copies each workspace's state to a new backend. It first compares both backends without a
// lock and asks the user, then locks each pair of states, checks that the destination is as the user saw it, and
// copies.

import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { failure } from "../../base/diagnostic.ts";
import { writeWorkspace } from "../../state/backends/data-dir.ts";
import { type Backend, DEFAULT_WORKSPACE } from "../../state/backends/open.ts";
import type { Cipher } from "../../state/cipher.ts";
import { editsBetween } from "../../state/edits.ts";
import { readState } from "../../state/recovery.ts";
import { emptyState, type State } from "../../state/state.ts";
import type { StateStore } from "../../state/store.ts";
import { formatState } from "../../state/tfstate.ts";
import { dataDir } from "../../system/environment.ts";
import { onDisk } from "../../system/files.ts";
import type { BackendSpec } from "../plan/plan.ts";
import { backendOf, currentWorkspace, DEFAULT_BACKEND } from "./backend.ts";
import { type LockedState, withLockedState } from "./locked-state.ts";
import type { RunOptions, WorkspaceOptions } from "./options.ts";

/** A workspace whose state the new backend lacks. `overwrites` counts the instances that the copy would replace. */
export type StateCopy = {
  readonly workspace: string;
  readonly from: string;
  readonly to: string;
  readonly overwrites: number;
};

export type MigrationOptions = Pick<RunOptions, "lock" | "lockTimeoutMs" | "signal" | "onEvent"> & {
  /** `-migrate-state`: when the backend has changed, copy its states to the new one. */
  readonly migrateState?: boolean | undefined;
  /** Asked before anything is copied. False leaves both backends as they are. Without it, a copy is an error. */
  readonly approveCopies?: ((copies: readonly StateCopy[]) => Promise<boolean>) | undefined;
};

const isEmpty = ({ instances, outputs, notes }: State): boolean =>
  instances.size + outputs.size + notes.inDoubt.length === 0;

/**
 * Reads a state, and accepts an empty file: Terraform and OpenTofu leave one behind when they migrate a local state.
 */
const readOrEmpty = async (store: StateStore): Promise<State> =>
  (await store.read()) === "" ? emptyState : readState(store);

/** Contents are compared, not settings: another credential or another lock may well lead to the same state. */
const isSameState = (a: State, b: State): boolean => a.lineage === b.lineage && editsBetween(a, b).length === 0;

function refuseLaterState(state: State, existing: State, { from, to }: Pick<StateCopy, "from" | "to">): void {
  if (existing.lineage !== state.lineage || existing.serial <= state.serial) return;
  throw failure(
    "the-new-backend-has-a-later-state",
    `${to} has serial ${existing.serial}, and ${from} only ${state.serial}. To use the later one, run "plumb init -reconfigure".`,
  );
}

/** `replaces` is what the new backend held when the user was asked. */
type PlannedCopy = StateCopy & { readonly target: string; readonly replaces: State };

/** The name that a workspace has in the new backend. */
function targetOf(workspace: string, from: Backend, to: Backend, { env }: WorkspaceOptions): string {
  if (to.soleWorkspace) return to.soleWorkspace;
  if (!to.startsEmpty) return from.soleWorkspace ? DEFAULT_WORKSPACE : workspace;
  const name = workspace === DEFAULT_WORKSPACE ? env.TF_WORKSPACE : workspace;
  if (name) return name;
  throw failure(
    "no-workspace-is-selected",
    "The new backend has no default workspace. Set TF_WORKSPACE to the name that the default state is to have there.",
  );
}

async function neededCopies(
  from: Backend,
  to: Backend,
  workspaces: readonly string[],
  options: WorkspaceOptions,
): Promise<PlannedCopy[]> {
  const copies: PlannedCopy[] = [];
  const sources = new Map<string, string>();
  for (const workspace of workspaces) {
    const source = from.store(workspace);
    const state = await readOrEmpty(source);
    if (isEmpty(state)) {
      // If the new backend is empty too, no migration left this empty file. `readState` then fails and names the
      // backup.
      if (workspace === DEFAULT_WORKSPACE && !to.startsEmpty && isEmpty(await readOrEmpty(to.store(workspace))))
        await readState(source);
      // A name that is taken must show before anything is copied.
      if (workspace !== DEFAULT_WORKSPACE && to.startsEmpty && !from.soleWorkspace && !to.soleWorkspace)
        await to.createWorkspace(workspace);
      continue;
    }
    const target = targetOf(workspace, from, to, options);
    if (sources.has(target)) {
      throw failure(
        "workspaces-not-supported",
        `The workspaces "${sources.get(target)}" and "${workspace}" would both become "${target}" in the new backend.`,
      );
    }
    sources.set(target, workspace);
    if (to.startsEmpty) await to.createWorkspace(target);
    const destination = to.store(target);
    const existing = await readOrEmpty(destination);
    if (isSameState(existing, state)) continue;
    const copy = { workspace, from: source.name, to: destination.name, overwrites: existing.instances.size };
    refuseLaterState(state, existing, copy);
    copies.push({ ...copy, target, replaces: existing });
  }
  return copies;
}

/** The destination was not locked while the user was asked, so the answer holds only if it is still the same. */
async function copyState(state: State, { state: existing, overwrite }: LockedState, copy: PlannedCopy): Promise<void> {
  if (isSameState(existing, state)) return;
  refuseLaterState(state, existing, copy);
  if (editsBetween(existing, copy.replaces).length > 0) {
    throw failure(
      "the-new-backend-has-changed",
      `Something has written ${copy.to} since plumb looked at it, so it was left alone. Run "plumb init" again.`,
    );
  }
  // Never reuse a serial: a stale saved plan could then pass for a fresh one.
  await overwrite(
    existing.lineage === state.lineage ? { ...state, serial: Math.max(state.serial, existing.serial + 1) } : state,
  );
}

/** Backs up and removes a migrated local state. If it stayed, a later init would offer to copy it over newer work. */
async function removeLocalState(store: StateStore, state: State, directory: string): Promise<void> {
  await store.backup?.write(formatState(state));
  await onDisk("failed-to-remove-the-local-state", store.name, () =>
    rm(resolve(directory, store.name), { force: true }),
  );
}

/** Copies every workspace's state, holding both locks. If it is cut short, running it again does the rest. */
export async function migrateStates(
  workspaceOptions: WorkspaceOptions,
  change: { readonly from: BackendSpec; readonly to: BackendSpec; readonly cipher: Cipher | undefined },
  options: MigrationOptions,
): Promise<void> {
  const [from, to] = [
    backendOf(workspaceOptions, change.from, change.cipher),
    backendOf(workspaceOptions, change.to, change.cipher),
  ];
  const adopted = new Map<string, string | undefined>();
  for (const name of await from.workspaces()) adopted.set(name, await to.adopt?.(from.store(name)));
  const workspaces = [...adopted.keys()].filter((name) => !adopted.get(name));
  const copies = await neededCopies(from, to, workspaces, workspaceOptions);
  if (copies.length > 0 && !options.approveCopies) {
    throw failure(
      "can-t-ask-approval-for-state-migration-when-interactive-input-is-disabled",
      `The new backend lacks ${copies.map((copy) => copy.from).join(", ")}. To copy, add -force-copy; to leave it behind, use -reconfigure.`,
    );
  }
  if (copies.length > 0 && !(await options.approveCopies?.(copies))) {
    if (options.signal?.aborted) throw failure("interrupted", "No state was copied, and the backend was not changed.");
    return;
  }

  const { directory } = workspaceOptions;
  for (const copy of copies) {
    const { workspace, overwrites } = copy;
    const source = from.store(workspace);
    const replaced = join(dataDir(workspaceOptions), "plumb", `replaced-${workspace}-${Date.now()}.tfstate`);
    const locking = { ...options, directory, operation: "migration", backup: overwrites > 0 ? replaced : "-" };
    await withLockedState(source, locking, async ({ state }) => {
      await withLockedState(to.store(copy.target), locking, (destination) => copyState(state, destination, copy));
      if (change.from === DEFAULT_BACKEND) await removeLocalState(source, state, directory);
    });
  }
  const selected = currentWorkspace(workspaceOptions);
  const renamed =
    to.soleWorkspace ?? adopted.get(selected) ?? (from.soleWorkspace && !to.startsEmpty ? DEFAULT_WORKSPACE : selected);
  if (renamed !== selected) await writeWorkspace(dataDir(workspaceOptions), renamed);
  if (from.soleWorkspace || to.soleWorkspace) return;
  for (const name of workspaces) if (name !== DEFAULT_WORKSPACE) await to.createWorkspace(name);
}
