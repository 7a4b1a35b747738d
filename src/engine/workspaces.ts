import { writeWorkspace } from "../backends/data-dir.ts";
import { type Backend, checkWorkspaceName, DEFAULT_WORKSPACE } from "../backends/open.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { dataDir } from "../install/places.ts";
import type { WorkspaceOptions } from "./options.ts";
import { currentWorkspace } from "./store.ts";
import { type SurgeryOptions, withLockedState } from "./surgery/session.ts";

// A backend's named states. The class `Workspace` is a directory, which has one of these selected.

function requireSelectable({ env }: WorkspaceOptions, name: string): void {
  checkWorkspaceName(name);
  if (!env.TF_WORKSPACE || env.TF_WORKSPACE === name) return;
  throw failure(
    "The selected workspace is overridden",
    `TF_WORKSPACE selects "${env.TF_WORKSPACE}", so selecting "${name}" would have no effect. Unset the variable.`,
  );
}

async function requireExisting(backend: Backend, name: string, advice: string): Promise<void> {
  const names = await backend.workspaces();
  if (names.includes(name)) return;
  throw failure(`Workspace "${name}" doesn't exist`, `${advice}${didYouMean(name, names)}`);
}

export async function createWorkspace(options: WorkspaceOptions, backend: Backend, name: string): Promise<void> {
  requireSelectable(options, name);
  if ((await backend.workspaces()).includes(name)) {
    throw failure(`Workspace "${name}" already exists`, `To use it, run "plumb workspace select ${name}".`);
  }
  await backend.createWorkspace(name);
  await writeWorkspace(dataDir(options), name);
}

export async function selectWorkspace(options: WorkspaceOptions, backend: Backend, name: string): Promise<void> {
  requireSelectable(options, name);
  await requireExisting(backend, name, 'Create it with "plumb workspace new", or add -or-create.');
  await writeWorkspace(dataDir(options), name);
}

/** Resolves to the addresses of the objects that nothing manages any more, of which there are none without `force`. */
export async function deleteWorkspace(
  options: WorkspaceOptions,
  backend: Backend,
  name: string,
  deletion: SurgeryOptions & { readonly force: boolean },
): Promise<string[]> {
  await requireExisting(backend, name, '"plumb workspace list" gives those that do.');
  if (name === DEFAULT_WORKSPACE) throw failure("Cannot delete the default workspace", "Every backend has it.");
  if (name === (await currentWorkspace(options))) {
    throw failure(`Workspace "${name}" is your active workspace`, "Select another one before you delete it.");
  }
  const abandoned = await withLockedState(backend.store(name), deletion, async ({ state }) =>
    [...state.instances.values(), ...state.notes.inDoubt].flatMap(({ address }) =>
      address.block.mode === "managed" ? address.id : [],
    ),
  );
  if (abandoned.length > 0 && !deletion.force) {
    const list = abandoned.map((id) => `  - ${id}\n`).join("");
    throw failure(
      "Workspace is not empty",
      `"${name}" still manages these objects:\n${list}\nDestroy them first, or use -force to leave them unmanaged.`,
    );
  }
  await backend.deleteWorkspace(name);
  return abandoned;
}
