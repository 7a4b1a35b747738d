// The store of a backend that can replace a state on the condition that it is unchanged, and whose lock must be renewed.
import { failure } from "../../base/diagnostic.ts";
import { getOrCreate } from "../../base/maps.ts";
import { changedDuringRun, type History, type LockRefusal, type LockRequest, type StateStore } from "../store.ts";
import {
  type Backend,
  type BackendContext,
  checkDeletable,
  checkWorkspaceName,
  type OpeningContext,
  withDefaultFirst,
} from "./backend.ts";
import { dataDirJournals } from "./journals/files.ts";
import { remoteJournals, type SharedParts } from "./journals/placement.ts";
import type { Lease } from "./locks/holding.ts";
import type { Versioned } from "./locks/lease.ts";

/** The place of one state. */
export type Cell = {
  read(): Promise<Versioned | undefined>;
  /** Gives the new version, or undefined if the cell was not as expected. `confirmLock` is for a write in several steps. */
  swap(text: string, expected: Versioned | undefined, confirmLock: () => Promise<void>): Promise<string | undefined>;
  remove(): Promise<void>;
};

export type Locks = {
  take(request: LockRequest): Promise<Lease | LockRefusal>;
  force(id: string): Promise<void>;
};

export type StateSite = {
  readonly name: string;
  readonly cell: Cell;
  /** Undefined if locking is turned off. */
  readonly locks: Locks | undefined;
  /** Undefined if the storage has no place for a journal. */
  readonly journal: SharedParts | undefined;
  readonly history?: History | undefined;
};

export type DeletableStore = StateStore & { delete(): Promise<void> };

const NO_LOCKS: Locks = {
  take: async () => ({ confirm: async () => {}, renew: async () => {}, release: async () => {} }),
  force: () => Promise.reject(failure("failed-to-unlock-state", "The backend is set up without a lock.")),
};

export function leasedStore(site: StateSite, context: BackendContext): DeletableStore {
  const { name, cell, journal, history, locks = NO_LOCKS } = site;
  const journaling = journal ? remoteJournals(context, name, journal) : dataDirJournals(context, name);
  let lease: Lease | undefined;
  /** The cell as this store last saw it. A write replaces that and nothing else. */
  let seen: { readonly found: Versioned | undefined } | undefined;

  async function read(): Promise<string | undefined> {
    seen = { found: await cell.read() };
    return seen.found?.text || undefined;
  }

  const swap = (text: string, expected: Versioned | undefined): Promise<string | undefined> =>
    cell.swap(text, expected, async () => lease?.confirm());

  /** A version also changes with what is no part of the text, such as a label. */
  async function swapIfSameText(text: string, expected: Versioned | undefined): Promise<string | undefined> {
    const found = await cell.read();
    const isSame = (found?.text ?? "") === (expected?.text ?? "") && found?.version !== expected?.version;
    return isSame ? swap(text, found) : undefined;
  }

  return {
    name,
    machine: context.machine,
    ...journaling,
    history,
    hasNoLock: locks === NO_LOCKS,
    read,
    async write(text) {
      if (!seen) await read();
      await lease?.renew();
      const version = (await swap(text, seen?.found)) ?? (await swapIfSameText(text, seen?.found));
      if (version === undefined) throw changedDuringRun(name);
      seen = { found: { text, version } };
    },
    async tryLock(request) {
      const outcome = await locks.take(request);
      if (!("release" in outcome)) return outcome;
      lease = outcome;
      return {
        confirm: outcome.confirm,
        release() {
          lease = undefined;
          return outcome.release();
        },
      };
    },
    forceUnlock: (id) => locks.force(id),
    async delete() {
      for (const found of await journaling.journals.find()) await found.remove();
      await cell.remove();
    },
  };
}

/** A backend in which a workspace exists as soon as its state does. `list` gives their names. */
export function backendOfStores(
  open: (workspace: string) => DeletableStore,
  list: () => Promise<readonly string[]>,
  { blankState }: OpeningContext,
): Backend {
  // A workspace is deleted under its lock, which only the store that took it knows of.
  const stores = new Map<string, DeletableStore>();
  const store = (name: string): DeletableStore => getOrCreate(stores, name, () => open(checkWorkspaceName(name)));
  return {
    store,
    workspaces: async () => withDefaultFirst(await list()),
    async createWorkspace(name) {
      if ((await store(name).read()) === undefined) await store(name).write(await blankState());
    },
    deleteWorkspace: async (name) => store(checkDeletable(name)).delete(),
  };
}
