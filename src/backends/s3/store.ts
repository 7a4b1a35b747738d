import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { diagnosticsOf, failure } from "../../diagnostics/diagnostic.ts";
import { limiter, settle } from "../../graph/concurrency.ts";
import { changedDuringRun, type StateStore } from "../../state/store.ts";
import type { Place } from "../backend.ts";
import { Lease, type LockSlot, leaseLength } from "../remote/lease.ts";
import { guarded, localJournal, rescueFile, wantsLocalJournal } from "../remote/local-files.ts";
import { newLockInfo, notLocked, otherLock, parseLockInfo } from "../remote/lock-info.ts";
import { type Parts, partsJournal } from "../remote/parts-journal.ts";
import type { Settings } from "../settings.ts";
import type { Aws } from "./aws.ts";
import { type Bucket, JOURNAL_SUFFIX } from "./bucket.ts";
import { tableEntries } from "./table.ts";

export type S3 = { readonly aws: Aws; readonly bucket: Bucket; readonly settings: Settings; readonly place: Place };

const PARALLEL_REQUESTS = 32;
const DIGEST_PAUSES_MS = [100, 400, 1500];

const md5 = (text: string): string => createHash("md5").update(text).digest("hex");

async function inParallel<T>(names: readonly string[], work: (name: string) => Promise<T>): Promise<T[]> {
  const limit = limiter(PARALLEL_REQUESTS);
  const { values, errors } = await settle(names.map((name) => limit(() => work(name))));
  if (errors.length > 0) throw errors[0];
  return values;
}

function journalObjects({ bucket, settings }: S3, key: string, confirmLock: () => Promise<unknown>): Parts {
  const prefix = key + JOURNAL_SUFFIX;
  return {
    name: `s3://${bucket.name}/${prefix}`,
    async load() {
      const found = await inParallel(await bucket.list(prefix), async (part) => {
        const object = await bucket.get(part);
        return object ? [[part.slice(prefix.length), object.text] as const] : [];
      });
      return new Map(found.flat());
    },
    async create(name, text) {
      await confirmLock();
      const version = await bucket.put(prefix + name, text, {
        expected: undefined,
        tags: settings.pairs("state_tags"),
      });
      // The record may be what lets an operation start, and this process may have been paused since it last looked.
      await confirmLock();
      return version !== undefined;
    },
    async remove(names) {
      await confirmLock();
      await inParallel(names, (name) => bucket.delete(prefix + name));
    },
  };
}

function lockFile({ aws, bucket, settings }: S3, stateKey: string): LockSlot {
  const key = `${stateKey}.tflock`;
  return {
    name: `s3://${bucket.name}/${stateKey}`,
    now: aws.now,
    read: () => bucket.get(key),
    swap: (text, expected) =>
      bucket.put(key, text, { expected, tags: settings.pairs("lock_tags"), needsCondition: true }),
    clear: (expected) => bucket.delete(key, expected),
  };
}

export function s3Store(s3: S3, key: string): StateStore & { delete(): Promise<void> } {
  const { aws, bucket, settings, place } = s3;
  const path = `${bucket.name}/${key}`;
  const name = `s3://${path}`;
  const tableName = settings.text("dynamodb_table");
  const table = tableName ? tableEntries(aws, tableName, path) : undefined;
  const slots = [settings.flag("use_lockfile") && lockFile(s3, key), table?.lock].filter((slot) => !!slot);
  let leases: Lease[] = [];
  const confirmLock = (): Promise<unknown> => Promise.all(leases.map((lease) => lease.confirm()));
  const journal = wantsLocalJournal(place)
    ? guarded(localJournal(place, name), confirmLock)
    : partsJournal(journalObjects(s3, key, confirmLock));
  /** The object as this store last saw it. A write replaces that and nothing else. */
  let seen: { readonly version: string | undefined } | undefined;

  async function read(): Promise<string | undefined> {
    for (let attempt = 0; ; attempt++) {
      const [object, digest] = await Promise.all([bucket.get(key), table?.readDigest()]);
      seen = { version: object?.version };
      if (!digest || (object && digest === md5(object.text))) return object?.text;
      const pause = DIGEST_PAUSES_MS[attempt];
      if (pause === undefined) {
        throw failure(
          "State data in S3 does not have the expected content",
          `${name} does not match its digest in the table "${tableName}", so it was changed or deleted by other means. If it is right as it is, delete the item "${path}-md5".`,
        );
      }
      await sleep(pause);
    }
  }

  async function release(): Promise<void> {
    const { errors } = await settle(leases.map((lease) => lease.release()));
    leases = [];
    if (errors.length > 0) throw errors[0];
  }

  return {
    name,
    journal,
    rescue: rescueFile(place),
    isRemote: true,
    hasNoLock: slots.length === 0,
    read,
    async write(text) {
      if (!seen) await read();
      await Promise.all(leases.map((lease) => lease.renew()));
      // No digest is better than the wrong one, which a crash between the two writes would leave.
      await table?.writeDigest(undefined);
      const version = await bucket.put(key, text, { expected: seen?.version, tags: settings.pairs("state_tags") });
      if (version === undefined) throw changedDuringRun(name);
      seen = { version };
      await table?.writeDigest(md5(text));
    },
    async tryLock(request) {
      const info = newLockInfo(request.operation, path, place.env);
      try {
        for (const slot of slots) {
          const outcome = await Lease.take(slot, info, { ...request, lengthMs: leaseLength(place.env) });
          if ("refusal" in outcome) return release().then(() => outcome);
          leases.push(outcome);
        }
        return { release };
      } catch (caught) {
        await release().catch(diagnosticsOf);
        throw caught;
      }
    },
    async forceUnlock(id) {
      const found = await Promise.all(slots.map(async (slot) => ({ slot, lock: await slot.read() })));
      const held = found.flatMap(({ slot, lock }) => (lock ? { slot, ...lock, info: parseLockInfo(lock.text) } : []));
      const matching = held.filter(({ info }) => info.ID === id);
      if (matching.length === 0) throw held[0] ? otherLock(held[0].info, name) : notLocked(name);
      for (const { slot, version } of matching) await slot.clear(version);
    },
    async delete() {
      await journal.read();
      await journal.remove();
      await table?.writeDigest(undefined);
      await bucket.delete(key);
    },
  };
}
