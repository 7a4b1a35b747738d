import { resolve } from "node:path";
import { parseProviderSource } from "../addresses/provider.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import { PLATFORM } from "../install/places.ts";
import { readLockFile } from "../install/providers/lock-file.ts";
import { filesystemMirror, networkMirror } from "../install/providers/mirrors.ts";
import type { Need } from "../install/providers/needs.ts";
import { isPlatformName } from "../install/providers/origin.ts";
import { remembering } from "../install/providers/origins.ts";
import { fillMirror, lockPlatforms } from "../install/providers/platforms.ts";
import { originRegistries } from "../install/providers/registry.ts";
import { loadWorkspaceConfiguration } from "./configuration.ts";
import { type InstallOptions, installing } from "./init.ts";
import type { WorkspaceOptions } from "./options.ts";
import { pluginsNeeded } from "./packages.ts";

// Both commands go to each provider's own registry, whatever provider_installation says.

/** Platforms are such as `darwin_arm64`. By default there is one: this machine's. */
type PlatformOptions = InstallOptions & { readonly platforms?: readonly string[] | undefined };

export type LockProvidersOptions = PlatformOptions & {
  /** Source addresses. By default, every provider that the configuration needs. */
  readonly providers?: readonly string[] | undefined;
  /** A directory or a URL, to take the packages from in place of their registries. */
  readonly mirror?: { readonly path: string } | { readonly url: string } | undefined;
};

export type MirrorProvidersOptions = PlatformOptions & {
  readonly target: string;
  /** False takes the newest allowed versions, whatever is locked. */
  readonly useLockFile?: boolean | undefined;
};

function platformsOf({ platforms = [] }: PlatformOptions): string[] {
  const invalid = platforms.find((platform) => !isPlatformName(platform));
  if (invalid === undefined) return platforms.length > 0 ? [...new Set(platforms)] : [PLATFORM];
  throw failure("Invalid target platform", `"${invalid}" is not a system and a processor, such as linux_amd64.`);
}

function chosenAmong(needs: readonly Need[], names: readonly string[]): readonly Need[] {
  const chosen = names.map((name) => {
    const need = needs.find(({ source }) => source.id === parseProviderSource(name).id);
    if (need) return need;
    throw failure("Invalid provider argument", `The configuration does not need the provider ${name}.`);
  });
  return chosen.length > 0 ? [...new Set(chosen)] : needs;
}

/** `plumb providers lock`. Resolves to whether the lock file changed. */
export async function lockProviders(options: WorkspaceOptions, run: LockProvidersOptions = {}): Promise<boolean> {
  const platforms = platformsOf(run);
  const needs = pluginsNeeded(options, await loadWorkspaceConfiguration(options, run), undefined);
  const { mirror, providers = [] } = run;
  return installing(options, run, (installer) => {
    const origin = !mirror
      ? originRegistries(installer)
      : "url" in mirror
        ? networkMirror(mirror.url, installer.services)
        : filesystemMirror(resolve(options.directory, mirror.path));
    return lockPlatforms({ ...installer, origin: remembering(origin), platforms }, chosenAmong(needs, providers));
  });
}

/** `plumb providers mirror`. */
export async function mirrorProviders(options: WorkspaceOptions, run: MirrorProvidersOptions): Promise<void> {
  const platforms = platformsOf(run);
  const needs = pluginsNeeded(options, await loadWorkspaceConfiguration(options, run), undefined);
  const lock = run.useLockFile === false ? undefined : readLockFile(options.directory);
  await installing(options, run, (installer) => {
    const job = { ...installer, origin: remembering(originRegistries(installer)), platforms };
    return fillMirror(job, needs, resolve(options.directory, run.target), lock);
  });
}
