import { failure, Problems, warning } from "../base/diagnostic.ts";
import {
  backendOf,
  configuredBackend,
  currentWorkspace,
  storeForRun,
  storeInLocalFiles,
} from "../core/engine/backend.ts";
import { asking, loadRootModule, warningSender } from "../core/engine/configuration.ts";
import type { LockedState, LockedStateOptions } from "../core/engine/locked-state.ts";
import type { VariableOptions, WorkspaceOptions } from "../core/engine/options.ts";
import { type Address, resourceId } from "../language/addresses/address.ts";
import { parseActionAddress, parseAddress } from "../language/addresses/parse.ts";
import { formatSource, parseProviderSource } from "../language/addresses/provider.ts";
import type { Backend } from "../state/backends/open.ts";
import { type Cipher, looksEncrypted } from "../state/cipher.ts";
import { removeFromState, replaceProvider, setTainted } from "../state/editing/instances.ts";
import { moveInState } from "../state/editing/move.ts";
import { stateToPush } from "../state/editing/push.ts";
import { withGuessedCopies } from "../state/guess-copies.ts";
import { type InstanceFilter, listInstances } from "../state/listing.ts";
import { readState } from "../state/recovery.ts";
import type { DoubtfulCreate, State, StoredInstance, UnfinishedAction } from "../state/state.ts";
import type { StateStore } from "../state/store.ts";
import { formatState, parseState } from "../state/tfstate.ts";
import { latestUnfinished, whatBecameOf, withActions } from "../state/unfinished-actions.ts";
import { AuditLog } from "../tools/guard/audit/log.ts";
import { withAuditedState } from "./audited-state.ts";

/** A backend block may use variables. `stateFile` is used instead of the backend. */
export type StateOptions = VariableOptions & { readonly stateFile?: string | undefined };

export type EditOptions = StateOptions &
  Omit<LockedStateOptions, "operation" | "directory"> & {
    /** Takes the edited state, which leaves the one that was read as it is. */
    readonly stateOut?: string | undefined;
  };

type DryRun = { readonly dryRun?: boolean | undefined };

type ProviderChange = { readonly from: string; readonly to: string; readonly resources: readonly string[] };

export type RecoveryResult = {
  readonly inDoubt: readonly DoubtfulCreate[];
  /** What became of each, in a sentence. */
  readonly unfinishedActions: readonly string[];
  readonly dismissedActions: readonly UnfinishedAction[];
  readonly dismissed: readonly DoubtfulCreate[];
};

async function backendAndCipher(workspaceOptions: WorkspaceOptions, options: VariableOptions) {
  const loaded = loadRootModule(workspaceOptions, options);
  const backend = await configuredBackend(workspaceOptions, loaded);
  return { backend, cipher: await asking(loaded, options.ask, () => loaded.encryption("state")) };
}

export async function backendFor(workspaceOptions: WorkspaceOptions, options: VariableOptions): Promise<Backend> {
  const { backend, cipher } = await backendAndCipher(workspaceOptions, options);
  return backendOf(workspaceOptions, backend, cipher);
}

const wasWritten = ({ lineage, instances }: State): boolean => lineage !== "" || instances.size > 0;

/**
 * Reads and edits the selected state, without a plan. It loads only the root module, and no provider, so it works while
 * the rest of the configuration is broken. Reading takes no lock.
 */
export class StateOperations {
  readonly #options: WorkspaceOptions;

  constructor(workspaceOptions: WorkspaceOptions) {
    this.#options = workspaceOptions;
  }

  /** Reads the state, including what an interrupted run left in its journal. */
  async read(options: StateOptions = {}): Promise<State> {
    return readState(await this.#store(options));
  }

  /** `name` says where the text came from. It may be in clear even if the state is encrypted, as `pull` gives it. */
  async parse(text: string, name: string, options: VariableOptions = {}): Promise<State> {
    const opened = looksEncrypted(text) ? await this.#cipherOfFiles(options)?.open(Buffer.from(text), name) : undefined;
    return parseState(opened?.plain.toString() ?? text, name);
  }

  /** The text of a state file, or none if nothing has been applied. */
  async pull(options: StateOptions): Promise<string> {
    const state = await this.read(options);
    return wasWritten(state) ? formatState(state) : "";
  }

  async list(options: StateOptions & InstanceFilter): Promise<Address[]> {
    return (await this.instances(options)).map(({ address }) => address);
  }

  async instances(options: StateOptions & InstanceFilter): Promise<StoredInstance[]> {
    return listInstances(await this.#readExisting(options), options);
  }

  /** Finds one instance to show. Its copied secrets are marked. */
  async instance(address: string, options: StateOptions): Promise<{ state: State; instance: StoredInstance }> {
    const { id } = parseAddress(address);
    const state = withGuessedCopies(await this.#readExisting(options));
    const instance = state.instances.get(id);
    if (instance) return { state, instance };
    const advice = '"plumb state list" gives the addresses of all instances.';
    throw failure("no-instance-found-for-the-given-address", `The state has no ${id}. ${advice}`);
  }

  async move(
    from: string,
    to: string,
    options: EditOptions & DryRun & Partial<Record<"destinationFile" | "destinationBackup", string | undefined>>,
  ): Promise<void> {
    const { dryRun, destinationFile } = options;
    const store = await this.#store(options);
    const other = destinationFile ? this.#fileStore(destinationFile, options) : store;
    return this.#lock(store, "state mv", options, async (source) => {
      if (other.name === store.name) {
        const moved = moveInState(source.state, from, to);
        return dryRun ? undefined : source.save(moved.source);
      }
      return this.#lock(other, "state mv", { ...options, backup: options.destinationBackup }, async (destination) => {
        const moved = moveInState(source.state, from, to, destination.state);
        if (dryRun) return;
        // In this order, a failure between the two writes leaves the objects in both states, and never in neither.
        await destination.save(moved.destination);
        await source.save(moved.source);
      });
    });
  }

  /** Forgets objects without destroying them, and resolves to their addresses. */
  remove(addresses: readonly string[], options: EditOptions & DryRun): Promise<readonly Address[]> {
    return this.#edit("state rm", options, async ({ state, save }) => {
      const edited = removeFromState(state, addresses);
      if (!options.dryRun) await save(edited.state);
      const warn = warningSender(options.onEvent);
      for (const text of edited.unmatched) warn(warning("address-matches-nothing", `The state has no ${text}.`));
      return edited.touched;
    });
  }

  /** Resolves to undefined if the object is missing, and that is allowed. */
  setTainted(
    address: string,
    tainted: boolean,
    options: EditOptions & { readonly allowMissing?: boolean | undefined },
  ): Promise<Address | undefined> {
    return this.#edit(tainted ? "taint" : "untaint", options, async ({ state, save }) => {
      const edited = setTainted(state, address, { tainted, allowMissing: options.allowMissing ?? false });
      await save(edited.state);
      const missing = warning("no-such-resource-instance", `The state has no object at ${address}.`);
      if (edited.touched.length === 0) warningSender(options.onEvent)(missing);
      return edited.touched[0];
    });
  }

  push(pushed: State, options: EditOptions & { readonly force?: boolean | undefined }): Promise<void> {
    return this.#edit("state push", options, async ({ state, overwrite }) => {
      const next = stateToPush(state, pushed, options.force ?? false);
      if (next) await overwrite(next);
    });
  }

  /** Resolves to the resources whose provider was replaced, or to undefined if `approve` declines. */
  async replaceProvider(
    from: string,
    to: string,
    options: EditOptions & { approve?(change: ProviderChange): Promise<boolean> },
  ): Promise<readonly string[] | undefined> {
    const [old, next] = [parseProviderSource(from), parseProviderSource(to)];
    return this.#edit("state replace-provider", options, async ({ state, save }) => {
      const edited = replaceProvider(state, old, next);
      const resources = [...new Set(edited.touched.map(({ block, module }) => resourceId(block, module)))];
      const change = { from: formatSource(old), to: formatSource(next), resources };
      if (resources.length > 0 && options.approve && !(await options.approve(change))) return undefined;
      await save(edited.state);
      return resources;
    });
  }

  /** Writes back the work of interrupted runs, and dismisses creates in doubt and unfinished actions. */
  async recover(
    options: EditOptions & { readonly dismiss?: readonly string[] | "all" | undefined },
  ): Promise<RecoveryResult> {
    const { dismiss = [] } = options;
    const named =
      dismiss === "all"
        ? []
        : dismiss.map((text) => (new Problems().attempt(() => parseActionAddress(text)) ?? parseAddress(text)).id);
    return this.#edit("state recover", { ...options, backup: "-" }, async ({ state, save, writeBack }) => {
      await writeBack();
      const all = state.notes.inDoubt;
      const { unfinishedActions: actions = [] } = state.notes;
      const listed = new Set([...all.map(({ address }) => address.id), ...actions.map(({ action }) => action)]);
      const unknown = named.find((id) => !listed.has(id));
      if (unknown) throw failure("no-such-create-in-doubt", `"plumb state recover" does not list ${unknown}.`);
      const dismissed = all.filter(({ address }) => dismiss === "all" || named.includes(address.id));
      const inDoubt = all.filter((doubt) => !dismissed.includes(doubt));
      const dismissedActions = actions.filter(({ action }) => dismiss === "all" || named.includes(action));
      const notes = withActions({ ...state.notes, inDoubt }, { set: [], clear: dismissedActions.map(({ id }) => id) });
      await save({ ...state, notes });
      return {
        inDoubt,
        dismissed,
        unfinishedActions: latestUnfinished(notes).map(whatBecameOf),
        dismissedActions: latestUnfinished({ ...notes, unfinishedActions: dismissedActions }),
      };
    });
  }

  /** Resolves to false if `approve`, which is given the state's name, declines. */
  async forceUnlock(
    id: string,
    options: StateOptions & { readonly approve?: ((name: string) => Promise<boolean>) | undefined },
  ): Promise<boolean> {
    const store = await this.#store(options);
    if (options.approve && !(await options.approve(store.name))) return false;
    await new AuditLog(this.#options).around({ command: "force-unlock" }, () => store.forceUnlock(id));
    return true;
  }

  async #readExisting(options: StateOptions): Promise<State> {
    const state = await this.read(options);
    if (wasWritten(state)) return state;
    throw failure("no-state-file-was-found", "Nothing has been applied in this directory and workspace.");
  }

  async #edit<T>(operation: string, options: EditOptions, work: (locked: LockedState) => Promise<T>): Promise<T> {
    const { stateFile, stateOut } = options;
    if (!stateOut || stateFile) return this.#lock(await this.#store(options, stateOut), operation, options, work);
    const { backend, cipher } = await backendAndCipher(this.#options, options);
    const address = { backend, workspace: currentWorkspace(this.#options) };
    const store = storeForRun(this.#options, address, cipher, { ...options, stateFiles: { stateOut } });
    return this.#lock(store, operation, options, work);
  }

  #lock<T>(
    store: StateStore,
    operation: string,
    options: EditOptions,
    work: (locked: LockedState) => Promise<T>,
  ): Promise<T> {
    return withAuditedState(this.#options, store, { ...options, operation }, work);
  }

  async #store(options: StateOptions, stateOut?: string): Promise<StateStore> {
    if (options.stateFile) return this.#fileStore(options.stateFile, options, stateOut);
    return this.#options.store ?? (await backendFor(this.#options, options)).store(currentWorkspace(this.#options));
  }

  #fileStore(path: string, options: VariableOptions, stateOut?: string): StateStore {
    return storeInLocalFiles(this.#options, path, { stateOut }, this.#cipherOfFiles(options));
  }

  /** A file that is named can be used while the configuration is broken, unless it is encrypted. */
  #cipherOfFiles(options: VariableOptions): Cipher | undefined {
    return new Problems().attempt(() => loadRootModule(this.#options, options))?.encryption("state");
  }
}
