import { modulePathId } from "../addresses/address.ts";
import { savedSources } from "../config/sources.ts";
import { failure, present } from "../diagnostics/diagnostic.ts";
import type { Basis } from "../plan/plan.ts";
import type { ProviderPool } from "../providers/pool.ts";
import type { State } from "../state/state.ts";
import { type LoadedWorkspace, type LoadOptions, loadWorkspaceConfiguration } from "./configuration.ts";
import type { WorkspaceOptions } from "./options.ts";
import { currentWorkspace } from "./store.ts";

/** The configuration that a plan carries. The disk has no say, and its warnings were given when it was planned. */
export const loadSaved = (
  workspace: WorkspaceOptions,
  basis: Basis,
  given: LoadOptions["given"],
): Promise<LoadedWorkspace> =>
  loadWorkspaceConfiguration(workspace, {
    sources: savedSources(basis.sources),
    locate: ({ path }) => present(basis.moduleDirectories.get(modulePathId(path)), "the directory of a module"),
    workspace: basis.workspace,
    given,
  });

export function requireSameWorkspace(workspace: WorkspaceOptions, basis: Basis): void {
  const selected = currentWorkspace(workspace);
  if (selected === basis.workspace) return;
  const detail = `The plan is for the workspace "${basis.workspace}", but "${selected}" is selected. Select that one first.`;
  throw failure("Saved plan is for another workspace", detail);
}

export function requireSameState({ lineage, serial }: Basis, state: State): void {
  if (lineage !== "" && state.lineage !== lineage) {
    throw failure(
      "Saved plan does not match the given state",
      "The plan was made from an unrelated state. Make a new plan.",
    );
  }
  if (state.lineage !== lineage || state.serial !== serial) {
    throw failure("Saved plan is stale", "The state has changed since the plan was made. Make a new plan.");
  }
}

export function requireSameProviders({ providers }: Basis, pool: ProviderPool): void {
  const changed = [...pool.checksums()].flatMap(([id, checksum]) =>
    (providers.get(id) ?? checksum) === checksum ? [] : id,
  );
  if (changed.length === 0) return;
  const detail = `The plan was made with another build of ${changed.join(", ")}. Install that build, or make a new plan.`;
  throw failure("Inconsistent dependency lock file", detail);
}
