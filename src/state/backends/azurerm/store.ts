import { forgetRun } from "../../../system/presence.ts";
import type { LockRefusal, LockRequest } from "../../store.ts";
import type { BackendContext } from "../backend.ts";
import { type Cell, type DeletableStore, type Locks, leasedStore } from "../leased-store.ts";
import { hold } from "../locks/holding.ts";
import { leaseLength } from "../locks/lease.ts";
import { type LockInfo, newLockInfo, parseLockInfo, refusalBy, tookOver } from "../locks/lock-info.ts";
import { acquireOrTakeOver, forceOpen, type ServiceLock } from "../locks/service-lock.ts";
import { journalObjects, type Objects } from "../objects.ts";
import type { Container, Metadata } from "./container.ts";

/** `leaseId` is set while this store holds the lock. */
type StateBlob = {
  readonly container: Container;
  readonly key: string;
  readonly name: string;
  leaseId?: string | undefined;
};

const HOLDER = "terraformlockid";
/** Azure takes no lease that is shorter or longer. */
const [SHORTEST_LEASE_MS, LONGEST_LEASE_MS] = [15_000, 60_000];

const holderIn = (metadata: Metadata = {}): LockInfo =>
  parseLockInfo(Buffer.from(metadata[HOLDER] ?? "", "base64").toString());

function blobLocks(blob: StateBlob, context: BackendContext): Locks {
  const { container, key, name } = blob;
  const lengthMs = (): number => Math.min(Math.max(SHORTEST_LEASE_MS, leaseLength(context.env)), LONGEST_LEASE_MS);

  const lock: ServiceLock = {
    name,
    async acquire(id) {
      const lease = (): Promise<boolean> => container.acquireLease(key, id, lengthMs() / 1000);
      if (await lease()) return true;
      if (await container.describe(key)) return false;
      // Only a blob can be leased.
      await container.upload(key, "", { replaces: { version: undefined } });
      return lease();
    },
    async holder() {
      const found = await container.describe(key);
      return found?.isLeased ? holderIn(found.metadata) : undefined;
    },
    async end(id) {
      const { [HOLDER]: holder, ...others } = (await container.describe(key))?.metadata ?? {};
      if (holder) await container.setMetadata(key, others, id);
      await container.releaseLease(key, id);
    },
  };

  /** False if the lease has already lapsed. */
  async function sign(info: LockInfo, { warn }: LockRequest): Promise<boolean> {
    const { metadata = {} } = (await container.describe(key)) ?? {};
    const former = holderIn(metadata);
    if (former.ID) warn(tookOver(former, "whose lease has run out"));
    await forgetRun(context.machine, former.ID);
    return container.setMetadata(
      key,
      { ...metadata, [HOLDER]: Buffer.from(JSON.stringify(info)).toString("base64") },
      info.ID,
    );
  }

  return {
    take(request) {
      const info = newLockInfo(request.operation, name, context);
      const id = info.ID;
      let isRefused = false;
      const acquire = async (): Promise<LockRefusal | undefined> => {
        const refusal =
          (await acquireOrTakeOver(lock, id, request, context)) ??
          ((await sign(info, request)) ? undefined : refusalBy(holderIn(), name));
        if (refusal) isRefused = true;
        else blob.leaseId = id;
        return refusal;
      };
      const end = async (): Promise<void> => {
        if (isRefused) return;
        blob.leaseId = undefined;
        await lock.end(id);
      };
      const renew = (): Promise<boolean> => container.renewLease(key, id);
      return hold({ id, name, lengthMs: lengthMs(), acquire, renew, end }, request, context);
    },
    force: (id) => forceOpen(lock, id),
  };
}

function stateCell(blob: StateBlob, keepsSnapshots: boolean): Cell {
  const { container, key } = blob;
  let metadata: Metadata | undefined;
  let owesSnapshot = keepsSnapshots;
  return {
    async read() {
      const found = await container.download(key);
      metadata = found?.metadata;
      return found;
    },
    async swap(text, expected) {
      // Once in a run, since the later writes replace only its own progress.
      if (owesSnapshot && expected?.text) await container.snapshot(key, blob.leaseId);
      owesSnapshot = false;
      return container.upload(key, text, { replaces: { version: expected?.version }, leaseId: blob.leaseId, metadata });
    },
    remove: () => container.delete(key, blob.leaseId),
  };
}

/** Enough for a journal, whose writes have no conditions. */
const blobsAsObjects = (container: Container): Objects => ({
  get: async (key) => ({ found: await container.download(key), time: undefined }),
  put: (key, text) => container.upload(key, text, {}),
  delete: (key) => container.delete(key),
  list: container.list,
});

export function azureStore(
  container: Container,
  key: string,
  keepsSnapshots: boolean,
  context: BackendContext,
): DeletableStore {
  const blob = { container, key, name: container.url + key };
  return leasedStore(
    {
      name: blob.name,
      cell: stateCell(blob, keepsSnapshots),
      locks: blobLocks(blob, context),
      // The other engines take every blob that starts with "KEYenv:" for a workspace, so the key cannot come first.
      journal: journalObjects(blobsAsObjects(container), `.plumb-journal/${key}/`, container.url),
      history: container.historyOf(key),
    },
    context,
  );
}
