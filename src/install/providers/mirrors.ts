import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { formatSource, type ProviderSource } from "../../addresses/provider.ts";
import { ifPresent } from "../../backends/files.ts";
import { isLoopback } from "../../backends/remote/proxy.ts";
import { shown, webUrl } from "../network/http.ts";
import { asFolder, parseReply, type Services } from "../network/services.ts";
import { InstallError } from "../problems.ts";
import { isPlatformName, isVersionName, type Origin, type Release } from "./origin.ts";

export const archiveName = ({ type }: ProviderSource, version: string, platform: string): string =>
  `terraform-provider-${type}_${version}_${platform}.zip`;

export function parseArchiveName(
  { type }: ProviderSource,
  name: string,
): { version: string; platform: string } | undefined {
  const [, named, version = "", platform = ""] = /^terraform-provider-([^_]+)_([^_]+)_(.+)\.zip$/.exec(name) ?? [];
  return named === type && isVersionName(version) && isPlatformName(platform) ? { version, platform } : undefined;
}

/** People name these folders by hand, and a provider's address has no case. */
export async function folderOf(root: string, { host, namespace, type }: ProviderSource): Promise<string | undefined> {
  let folder = root;
  for (const part of [host, namespace, type]) {
    const names = (await ifPresent(readdir(folder))) ?? [];
    const name = names.includes(part) ? part : names.find((candidate) => candidate.toLowerCase() === part);
    if (!name) return undefined;
    folder = join(folder, name);
  }
  return folder;
}

const unsigned = (location: Release["location"], expected: readonly string[] = []): Release => ({
  location,
  expected,
  published: [],
  signer: undefined,
});

/** Holds `HOST/NAMESPACE/TYPE/`, and in that either zip archives or `VERSION/PLATFORM/` directories. */
export const filesystemMirror = (root: string): Origin => ({
  kind: "filesystem_mirror",
  nameFor: () => root,
  async versions(source) {
    const folder = await folderOf(root, source);
    const names = (folder && (await ifPresent(readdir(folder)))) || [];
    return names.map((name) => parseArchiveName(source, name)?.version ?? name).filter(isVersionName);
  },
  async release(source, version, platform) {
    const folder = await folderOf(root, source);
    if (!folder) return undefined;
    const locations = [
      { kind: "directory", path: join(folder, version, platform) },
      { kind: "archive", path: join(folder, archiveName(source, version, platform)) },
    ] as const;
    const location = locations.find(({ path }) => existsSync(path));
    return location && unsigned(location);
  },
});

/** The provider network mirror protocol. The mirror's token goes with requests for its indexes, not its archives. */
export function networkMirror(address: string, services: Services): Origin {
  const index = (source: ProviderSource, name: string) => {
    const base = asFolder(webUrl(address));
    if (base.protocol !== "https:" && !isLoopback(base)) {
      throw new InstallError(`the mirror ${shown(base)} must be reached by https.`);
    }
    return services.find(base.host, new URL(`./${formatSource(source)}/${name}.json`, base));
  };
  return {
    kind: "network_mirror",
    nameFor: () => shown(webUrl(address)),
    async versions(source) {
      const reply = await index(source, "index");
      return reply ? parseReply(reply, (fields) => fields.object("versions").names.filter(isVersionName)) : [];
    },
    async release(source, version, platform) {
      const reply = await index(source, version);
      if (!reply) return undefined;
      return parseReply(reply, (fields) => {
        const archive = fields.object("archives").object(platform);
        if (archive.names.length === 0) return undefined;
        return unsigned({ kind: "url", url: webUrl(archive.text("url"), reply.url) }, archive.texts("hashes"));
      });
    },
  };
}
