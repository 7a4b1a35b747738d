import { mkdir, realpath, rename } from "node:fs/promises";
import { dirname, join } from "node:path";
import { formatSource, shortSource } from "../../addresses/provider.ts";
import { formatConstraints } from "../../addresses/version.ts";
import { ifPresent } from "../../backends/files.ts";
import { diagnosticsOf, failure, warning } from "../../diagnostics/diagnostic.ts";
import { limiter } from "../../graph/concurrency.ts";
import type { Installer } from "../installer.ts";
import { dataDirName, PLATFORM } from "../places.ts";
import { allOf, explained, stopIfInterrupted } from "../problems.ts";
import { linkDirectory, moveIntoPlace, removeTree, withStaging } from "../staging.ts";
import { isAllowed } from "./checksums.ts";
import { entryFor, mismatch, newEntry, withEntry } from "./entries.ts";
import { type Fetched, fetchPackage } from "./fetch.ts";
import { findInstalled, type Installed, inspectPackage, packageDir, providersDir } from "./installed.ts";
import {
  entriesFor,
  formatEntries,
  LOCK_FILE,
  type LockEntry,
  type LockFile,
  readLockFile,
  writeLockFile,
} from "./lock-file.ts";
import { filesystemMirror } from "./mirrors.ts";
import { type Need, spellingsOf } from "./needs.ts";
import type { Origin } from "./origin.ts";
import { configuredOrigins } from "./origins.ts";
import { type Found, findRelease, lockedVersion, newestVersion, reportSearch } from "./select.ts";

export type ProviderInstallOptions = {
  /** Look only in these mirrors. */
  readonly pluginDirs?: readonly string[] | undefined;
  /** Take the newest allowed versions, whatever is locked. */
  readonly upgrade?: boolean | undefined;
  readonly lockfileReadonly?: boolean | undefined;
};

type Job = Installer & ProviderInstallOptions & { readonly origins: readonly Origin[] };

const AT_ONCE = 4;

const withHashes = (entry: LockEntry, hashes: readonly string[]): LockEntry => ({
  ...entry,
  hashes: [...entry.hashes, ...hashes],
});

type Choice = { readonly version: string; readonly origins: readonly Origin[] };

/** With no lock entry and no origin that answers, what an earlier `init` of any engine installed will do. */
async function chooseVersion(job: Job, need: Need, pin: LockEntry | undefined): Promise<Choice> {
  if (pin && !job.upgrade) return { version: lockedVersion(job, need, pin), origins: job.origins };
  reportSearch(job, need);
  try {
    return { version: await newestVersion(job.origins, need), origins: job.origins };
  } catch (caught) {
    stopIfInterrupted(job.signal);
    const reason = diagnosticsOf(caught)[0]?.detail;
    if (job.upgrade || job.pluginDirs) throw caught;
    const origins = [filesystemMirror(providersDir(job))];
    const version = await newestVersion(origins, need).catch(() => Promise.reject(caught));
    const detail = `${shortSource(need.source)} v${version} was already in ${dataDirName(job)}, and no other could be had. ${reason}`;
    job.warn(warning("Using a provider that was not locked", detail));
    return { version, origins };
  }
}

async function link(job: Job, target: string, { source, version }: LockEntry): Promise<void> {
  const destination = packageDir(providersDir(job), source, version);
  if ((await ifPresent(realpath(destination))) === (await realpath(target))) return;
  await withStaging(providersDir(job), async (staging) => {
    await linkDirectory(target, join(staging, "link"));
    await moveIntoPlace(join(staging, "link"), destination);
  });
}

/** Other runs may be using or filling the cache. A rename never replaces their package, and only a wrong one is moved. */
async function addToCache(job: Job, fetched: Fetched, destination: string, entry: LockEntry): Promise<void> {
  await mkdir(dirname(destination), { recursive: true });
  try {
    await rename(fetched.directory, destination);
  } catch {
    const there = await inspectPackage(destination, entry.source, job.cache);
    if (there?.checksum !== fetched.checksum) await moveIntoPlace(fetched.directory, destination);
  }
}

async function place(job: Job, found: Found, fetched: Fetched, entry: LockEntry): Promise<void> {
  const { pluginCacheDir } = job.config;
  if (!fetched.archive) return link(job, fetched.directory, entry);
  if (!pluginCacheDir)
    return moveIntoPlace(fetched.directory, packageDir(providersDir(job), entry.source, entry.version));
  const cached = packageDir(pluginCacheDir, found.source, found.version);
  await addToCache(job, fetched, cached, entry);
  await link(job, cached, entry);
}

/** A cache is trusted only as far as the lock file vouches for it, unless the user has said otherwise. */
async function fromCache(job: Job, candidates: readonly LockEntry[]): Promise<Installed | undefined> {
  const { pluginCacheDir, cacheMayBreakLockFile } = job.config;
  const vouching = candidates.filter(({ hashes }) => hashes.length > 0 || cacheMayBreakLockFile);
  const cached = pluginCacheDir ? await findInstalled(pluginCacheDir, vouching, job.cache) : undefined;
  if (!cached?.allowed) return undefined;
  await link(job, cached.directory, cached.entry);
  return cached;
}

async function fromOrigin(
  job: Job,
  found: Found,
  locked: readonly LockEntry[],
  rejected: Installed | undefined,
): Promise<LockEntry> {
  const { source, version, signer, published } = found;
  job.report({ kind: "provider-fetch", source, version });
  const root = (found.location.kind !== "directory" && job.config.pluginCacheDir) || providersDir(job);
  return withStaging(root, async (staging) => {
    const fetched = await fetchPackage(job, found, staging);
    const allowing = new Set<LockEntry>();
    for (const entry of locked) {
      const matches = fetched.hashes.some((hash) => entry.hashes.includes(hash));
      if (matches || (await isAllowed(fetched.checksum, entry.hashes, job.cache))) allowing.add(entry);
    }
    // Moving to another build would hide that the installed one fails its checksum.
    if (rejected && !locked.some((entry) => allowing.has(entry))) throw mismatch(rejected.entry);
    const entry = entryFor(found, locked, { allows: (entry) => allowing.has(entry), mayAdd: !job.lockfileReadonly });
    await place(job, found, fetched, entry);
    job.report({ kind: "provider-fetched", source, version, signer });
    return withHashes(entry, [fetched.checksum, ...published]);
  });
}

async function installVersion(job: Job, need: Need, locked: readonly LockEntry[], version: string): Promise<LockEntry> {
  const wanted = locked[0]?.source ?? need.source;
  const current = locked.filter((entry) => entry.version === version);
  const installed = await findInstalled(providersDir(job), current, job.cache);
  const unlocked = spellingsOf(wanted).map((source) => newEntry({ source, version }));
  const reused = installed?.allowed ? installed : await fromCache(job, current.length > 0 ? current : unlocked);
  if (reused)
    job.report({
      kind: "provider-reused",
      source: wanted,
      version,
      from: reused === installed ? "directory" : "cache",
    });
  const entry = reused
    ? withHashes(reused.entry, [reused.checksum])
    : await fromOrigin(job, await findRelease(job.origins, wanted, version, PLATFORM), locked, installed);
  if (installed && installed.entry.source.host !== entry.source.host) await removeTree(installed.directory);
  return entry;
}

async function installProvider(job: Job, need: Need, locked: readonly LockEntry[]): Promise<LockEntry[]> {
  stopIfInterrupted(job.signal);
  const [pin] = locked;
  const { version, origins } = await chooseVersion(job, need, pin);
  const name = `${shortSource(need.source)} v${version}`;
  const entry = await explained("Failed to install provider", name, () =>
    installVersion({ ...job, origins }, need, locked, version),
  );
  if (pin?.version === version && !locked.some(({ source }) => source.host === entry.source.host)) {
    const detail = `${LOCK_FILE} pins ${formatSource(pin.source)} ${version}, whose package is not at hand. plumb installed the same version from OpenTofu's registry, and recorded its checksums in an entry of their own.`;
    job.warn(warning("Provider installed from OpenTofu's registry", detail));
  }
  return withEntry(locked, { ...entry, constraints: formatConstraints(need.constraints) });
}

function requireSameProviders(needs: readonly Need[], lock: LockFile, unused: readonly LockEntry[]): void {
  const changes = [
    ...needs
      .filter(({ source }) => entriesFor(lock, source).length === 0)
      .map(({ source }) => `add ${shortSource(source)}`),
    ...unused.map(({ source }) => `drop ${shortSource(source)}`),
  ];
  if (changes.length === 0) return;
  const detail = `The lock file is read-only, and would have to ${changes.join(", ")}. Run "plumb init" without -lockfile=readonly.`;
  throw failure("Provider dependency changes detected", detail);
}

/** A mirror gives no signed checksums for other platforms, so a new entry from one fails everywhere but here. */
function warnOfOnePlatform({ warn }: Installer, entries: readonly LockEntry[], before: LockFile): void {
  const names = entries
    .filter(({ hashes }) => new Set(hashes).size === 1)
    .filter(({ source, version }) => entriesFor(before, source)[0]?.version !== version)
    .map(({ source }) => shortSource(source));
  if (names.length === 0) return;
  const detail = `The checksums of ${names.join(", ")} are for ${PLATFORM} alone. For another platform, run "plumb providers lock -platform=OS_ARCH".`;
  warn(warning("Incomplete lock file information for providers", detail));
}

/**
 * Puts each provider in the data directory, and brings the lock file up to date once all are there.
 * The entries of providers that are `supplied` some other way, by the id of their source, are left as they are.
 */
export async function installProviders(
  installer: Installer,
  needs: readonly Need[],
  options: ProviderInstallOptions & { readonly supplied: ReadonlySet<string> },
): Promise<void> {
  const lock = readLockFile(installer.directory);
  const others = lock.entries.filter((entry) => !needs.some(({ source }) => source.id === entry.source.id));
  const kept = others.filter(({ source }) => options.supplied.has(source.id));
  if (options.lockfileReadonly)
    requireSameProviders(
      needs,
      lock,
      others.filter((entry) => !kept.includes(entry)),
    );

  const origins = await explained("Failed to install provider", "The places to look cannot be settled", () =>
    configuredOrigins(
      installer,
      needs.map(({ source }) => source),
      options.pluginDirs,
    ),
  );
  const job = { ...installer, ...options, origins };
  const limited = limiter(AT_ONCE);
  const installed = await allOf(
    needs.map((need) => limited(() => installProvider(job, need, entriesFor(lock, need.source)))),
  );

  const entries = [...kept, ...installed.flat()];
  if (formatEntries(entries) === formatEntries(lock.entries)) return;
  if (options.lockfileReadonly) {
    const detail = `${LOCK_FILE} is read-only. Without -lockfile=readonly, its checksums or constraints would be updated.`;
    return installer.warn(warning("Provider lock file not updated", detail));
  }
  await writeLockFile(installer.directory, { ...lock, entries });
  warnOfOnePlatform(installer, entries, lock);
  installer.report({ kind: "lock-file", change: lock.entries.length === 0 ? "created" : "updated" });
}
