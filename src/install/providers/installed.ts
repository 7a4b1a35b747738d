import { readdir, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { formatSource, type ProviderSource } from "../../language/addresses/provider.ts";
import { compareText } from "../../language/values/text.ts";
import type { Cache } from "../../system/cache.ts";
import { dataDir, type Site } from "../../system/environment.ts";
import { ifPresent, onDisk } from "../../system/files.ts";
import { PLATFORM } from "../paths.ts";
import { checksumOfFiles, contentChecksum, isAllowed } from "./checksums.ts";
import type { LockEntry } from "./lock-file.ts";

export const providersDir = (site: Site): string => join(dataDir(site), "providers");

/** The layout of `.terraform/providers`, of the plugin cache and of an unpacked mirror. */
export const packageDir = (root: string, source: ProviderSource, version: string, platform = PLATFORM): string =>
  join(root, formatSource(source), version, platform);

async function findExecutable(directory: string, { type }: ProviderSource): Promise<string | undefined> {
  const stem = `terraform-provider-${type}`;
  for (const name of ((await ifPresent(readdir(directory))) ?? []).sort(compareText)) {
    const fits = name === stem || name.startsWith(`${stem}_`) || name.startsWith(`${stem}.`);
    if (fits && (await ifPresent(stat(join(directory, name))))?.isFile()) return join(directory, name);
  }
  return undefined;
}

export type UnpackedPackage = {
  readonly directory: string;
  readonly executable: string;
  readonly checksum: string;
};

const inspect = (
  directory: string,
  source: ProviderSource,
  checksumOf: (executable: string) => Promise<string>,
): Promise<UnpackedPackage | undefined> =>
  onDisk("failed-to-read-provider-package", `${directory} cannot be read`, async () => {
    const executable = await findExecutable(directory, source);
    return executable ? { directory, executable, checksum: await checksumOf(executable) } : undefined;
  });

/** Undefined if the directory does not hold the provider. */
export const inspectPackage = (
  directory: string,
  source: ProviderSource,
  cache: Cache,
): Promise<UnpackedPackage | undefined> => inspect(directory, source, () => contentChecksum(directory, cache));

/** A development build may lie among anything, such as a whole source tree, so only the executable counts. */
export const inspectOverride = (
  directory: string,
  source: ProviderSource,
  cache: Cache,
): Promise<UnpackedPackage | undefined> =>
  inspect(directory, source, (executable) => checksumOfFiles(directory, [basename(executable)], cache));

export type InstalledPackage = UnpackedPackage & { readonly entry: LockEntry; readonly allowed: boolean };

/** The package under `root` of the first entry that has one. An entry without checksums proves nothing, so it is tried last. */
export async function findInstalled(
  root: string,
  entries: readonly LockEntry[],
  cache: Cache,
): Promise<InstalledPackage | undefined> {
  for (const entry of entries.toSorted((a, b) => Number(a.hashes.length === 0) - Number(b.hashes.length === 0))) {
    const found = await inspectPackage(packageDir(root, entry.source, entry.version), entry.source, cache);
    if (found) return { ...found, entry, allowed: await isAllowed(found.checksum, entry.hashes, cache) };
  }
  return undefined;
}
