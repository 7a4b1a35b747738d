import { backendHash, readBackendRecord, readWorkspace } from "../backends/data-dir.ts";
import {
  type Backend,
  type BackendConfiguration,
  checkWorkspaceName,
  isSameBackend,
  openBackend,
} from "../backends/open.ts";
import { type EarlyInputs, earlyContext } from "../config/early.ts";
import type { ModuleTree } from "../config/module.ts";
import { failure, Problems } from "../diagnostics/diagnostic.ts";
import { dataDir } from "../install/places.ts";
import { evaluate } from "../language/evaluate.ts";
import type { ReadRemoteState } from "../providers/builtin/remote-state.ts";
import { readState } from "../state/recovery.ts";
import type { StateStore } from "../state/store.ts";
import { readAttributes } from "../syntax/body.ts";
import type { Value } from "../values/value.ts";
import type { WorkspaceOptions } from "./options.ts";

/** What a backend block is read from. Its settings may use variables and locals, which come from `inputs`. */
export type BackendSource = { readonly root: ModuleTree; readonly inputs: EarlyInputs };

/** Names a backend as plain data, for a saved plan. The settings may hold credentials. */
export type BackendName = { readonly type: string; readonly settings: ReadonlyMap<string, Value> };

/** What a configuration without a backend block uses. */
export const DEFAULT_BACKEND: BackendName = { type: "local", settings: new Map() };

/** `TF_WORKSPACE`, or else the one that `workspace select` chose. */
export function currentWorkspace(options: WorkspaceOptions): string {
  const { TF_WORKSPACE } = options.env;
  return TF_WORKSPACE ? checkWorkspaceName(TF_WORKSPACE) : readWorkspace(dataDir(options));
}

/** The root module's backend block, evaluated. It lacks whatever `-backend-config` adds. */
export function declaredBackend({ root, inputs }: BackendSource): BackendConfiguration | undefined {
  const block = root.module.backend;
  if (!block) return undefined;
  const problems = new Problems();
  const settings = new Map<string, Value>();
  for (const [name, { expression }] of readAttributes(block.body)) {
    problems.attempt(() => {
      const value = evaluate(expression, earlyContext(root, inputs));
      if (value.deepMarks) {
        const detail = "Backend settings are stored as plain text, so none may be sensitive or ephemeral.";
        throw failure("Backend config contains sensitive values", detail, expression.range);
      }
      if (value.kind !== "null") settings.set(name, value);
    });
  }
  problems.throwIfFailed();
  return { type: block.type, settings, at: block.at };
}

/** The backend that `init` set up. Fails if the configuration now asks for another. */
export async function configuredBackend(options: WorkspaceOptions, configuration: BackendSource): Promise<BackendName> {
  const declared = declaredBackend(configuration);
  const record = await readBackendRecord(dataDir(options));
  if (!declared && !record) return DEFAULT_BACKEND;
  const hash = declared && (await backendHash(declared));
  // OpenTofu hashes another list of settings.
  if (record && (record.hash === hash || (declared && isSameBackend(declared, record))))
    return { type: record.type, settings: record.settings };
  const reason = !record
    ? `The "${declared?.type}" backend has not been set up in this directory.`
    : declared
      ? "The backend block has changed since the last init."
      : `The last init set up the "${record.type}" backend, and the configuration no longer has its block.`;
  throw failure('Backend initialization required, please run "plumb init"', `${reason} Nothing was changed.`);
}

/** Touches no storage. */
export const backendOf = (options: WorkspaceOptions, backend: BackendName): Backend =>
  openBackend({ ...backend, directory: options.directory, env: options.env });

/** The state that a saved plan was made from, whatever the directory is now set up for. */
export const storeOf = (options: WorkspaceOptions, backend: BackendName, workspace: string): StateStore =>
  backendOf(options, backend).store(workspace);

/** The state of the current workspace, in the configured backend. */
export const openStore = async (options: WorkspaceOptions, configuration: BackendSource): Promise<StateStore> =>
  storeOf(options, await configuredBackend(options, configuration), currentWorkspace(options));

/** For `terraform_remote_state`. It sees what an interrupted run left in the journal, and takes no lock. */
export const remoteStateReader =
  (options: WorkspaceOptions): ReadRemoteState =>
  async (type, config, workspace) => {
    const entries = config.kind === "mapping" ? [...config.entries] : [];
    const settings = new Map(entries.filter(([, { kind }]) => kind !== "null"));
    const state = await readState(storeOf(options, { type, settings }, workspace));
    return state.lineage || state.outputs.size > 0 ? state.outputs : undefined;
  };
