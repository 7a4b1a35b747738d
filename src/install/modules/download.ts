import { createHash } from "node:crypto";
import { copyFile, readFile, stat, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { fileURLToPath } from "node:url";
import { safeUrl } from "../../system/http/client.ts";
import { ARCHIVE_FORMATS, type ArchiveFormat, unpack } from "../archive.ts";
import type { Transfer } from "../events.ts";
import type { Installer } from "../installer.ts";
import { type FetchedDocument, webUrl } from "../network/http.ts";
import { ociRepository } from "../network/oci.ts";
import { InstallError } from "../problems.ts";
import { linkDirectory } from "../staging.ts";
import { bucketSource, copyFolder } from "./buckets.ts";
import { cloneRepository } from "./git.ts";
import { cloneMercurial } from "./mercurial.ts";
import { parseRemoteSource, type RemoteSource } from "./source.ts";

const MAX_INDIRECTIONS = 10;

/** The package goes to `destination`, which lies in `staging`. */
export type DownloadTarget = { readonly staging: string; readonly destination: string; readonly transfer: Transfer };

/** Reads the source address that a server gave. It may be relative to the server's own. */
export const sourceGivenBy = ({ url }: FetchedDocument, location: string): RemoteSource =>
  parseRemoteSource(/^\.{0,2}\//.test(location) ? webUrl(location, url).href : location);

/** Removes a parameter that is meant for us. The others keep their spelling, which a signed URL depends on. */
function takeParameter(url: URL, name: string): string | undefined {
  const value = url.searchParams.get(name) ?? undefined;
  const others = url.search.slice(1).split("&");
  if (value !== undefined) url.search = others.filter((part) => part.split("=")[0] !== name).join("&");
  return value;
}

function takeFormat(url: URL): ArchiveFormat | undefined {
  const named = takeParameter(url, "archive");
  const format = ARCHIVE_FORMATS.find((format) => (named ? format === named : url.pathname.endsWith(`.${format}`)));
  if (format || !named || named === "false") return format;
  throw new InstallError(`plumb does not support "${named}" archives. It has ${ARCHIVE_FORMATS.join(", ")}.`);
}

const ALGORITHMS: Readonly<Record<number, string>> = { 32: "md5", 40: "sha1", 64: "sha256", 128: "sha512" };

async function requireChecksum(path: string, checksum: string): Promise<void> {
  const [, named, expected = ""] = /^(?:(\w+):)?([0-9a-f]+)$/.exec(checksum.toLowerCase()) ?? [];
  const algorithm = ALGORITHMS[expected.length];
  if (!algorithm || (named && named !== algorithm)) {
    throw new InstallError('checksum must be an md5, sha1, sha256 or sha512 digest, as in "sha256:...".');
  }
  const actual = createHash(algorithm)
    .update(await readFile(path))
    .digest("hex");
  if (actual !== expected) throw new InstallError(`the archive's ${algorithm} checksum is ${actual}, not ${expected}.`);
}

function addressIn({ url, headers, body }: FetchedDocument): string {
  const header = headers["x-terraform-get"];
  if (typeof header === "string" && header) return header;
  const tag = body
    .toString()
    .match(/<meta\s[^>]*>/gi)
    ?.find((tag) => /\sname=["']?terraform-get["'\s>]/i.test(tag));
  const [, , content] = /\scontent=(["'])(.*?)\1/is.exec(tag ?? "") ?? [];
  if (content) return content.replaceAll("&amp;", "&");
  throw new InstallError(`${safeUrl(url)} names no module source. If it is an archive, add ?archive=zip or the like.`);
}

function pathOf(url: URL): string {
  try {
    return fileURLToPath(url);
  } catch {
    throw new InstallError("a file URL must hold an absolute path.");
  }
}

/** Gives another source if the URL turns out to point at one. */
async function fetchUrl(
  installer: Installer,
  url: URL,
  { staging, destination, transfer }: DownloadTarget,
): Promise<RemoteSource | undefined> {
  const { services } = installer;
  const [format, checksum] = [takeFormat(url), takeParameter(url, "checksum")];
  const isLocal = url.protocol === "file:";
  if (format) {
    const archive = join(staging, "archive");
    await (isLocal
      ? copyFile(pathOf(url), archive)
      : services.http.download(await services.fileRequest(url), archive, transfer));
    if (checksum) await requireChecksum(archive, checksum);
    await unpack(archive, format, destination, installer);
    return undefined;
  }
  if (checksum) throw new InstallError("only an archive can have a checksum.");
  if (isLocal) {
    if (!(await stat(pathOf(url))).isDirectory()) throw new InstallError("it is neither a directory nor an archive.");
    await linkDirectory(pathOf(url), destination);
    return undefined;
  }
  url.search += `${url.search && "&"}terraform-get=1`;
  const reply = await services.http.read(await services.fileRequest(url));
  return sourceGivenBy(reply, addressIn(reply));
}

async function fetchFromBucket(
  method: "s3" | "gcs",
  installer: Installer,
  url: URL,
  { staging, destination }: DownloadTarget,
): Promise<void> {
  const [format, checksum] = [takeFormat(url), takeParameter(url, "checksum")];
  if (checksum && !format) throw new InstallError("only an archive can have a checksum.");
  const source = await bucketSource(method, installer, url);
  if (!format) return copyFolder(source, destination);
  const archive = join(staging, "archive");
  await writeFile(archive, await source.read(source.key));
  if (checksum) await requireChecksum(archive, checksum);
  await unpack(archive, format, destination, installer);
}

async function fetchFromOci(
  installer: Installer,
  location: string,
  { staging, destination, transfer }: DownloadTarget,
): Promise<void> {
  const [address = "", query] = location.slice("oci://".length).split("?");
  const [[name, reference] = ["tag", "latest"], ...more] = new URLSearchParams(query);
  if (more.length > 0 || name !== (reference.includes(":") ? "digest" : "tag"))
    throw new InstallError("it takes either a tag or a digest, and nothing else.");
  const repository = ociRepository(installer, address);
  const manifest = await repository.manifest(reference, "application/vnd.opentofu.modulepkg");
  if (!manifest)
    throw new InstallError(`the repository has no ${reference.includes(":") ? "digest" : "tag"} ${reference}.`);
  const [{ request, sha256 }, archive] = [repository.archiveOf(manifest), join(staging, "archive")];
  await installer.services.http.download(request, archive, transfer);
  await requireChecksum(archive, sha256);
  await unpack(archive, "zip", destination, installer);
}

/** Fetches a whole package. Resolves to the subdirectory that servers on the way said the module is in. */
export async function downloadPackage(installer: Installer, start: string, download: DownloadTarget): Promise<string> {
  let [address, subdirectory] = [start, ""];
  for (let hops = 0; hops <= MAX_INDIRECTIONS; hops++) {
    const [, forced, location = "", scheme] = /^(?:(\w+)::)?(([\w+.-]+):.*)$/s.exec(address) ?? [];
    const method = (forced ?? scheme ?? "").toLowerCase();
    if (method === "git" || method === "hg") {
      const clone = method === "git" ? cloneRepository : cloneMercurial;
      await clone(installer, location, download.staging, download.destination);
      return subdirectory;
    }
    if (method === "oci") return fetchFromOci(installer, location, download).then(() => subdirectory);
    if (method === "s3" || method === "gcs")
      return fetchFromBucket(method, installer, webUrl(location), download).then(() => subdirectory);
    if (!["http", "https", "file"].includes(method)) {
      throw new InstallError(
        `plumb does not support "${method}" sources. It has registries, git, Mercurial, HTTP, S3, Cloud Storage, OCI and local paths.`,
      );
    }
    const url = scheme === "file" && URL.canParse(location) ? new URL(location) : webUrl(location);
    const next = await fetchUrl(installer, url, download);
    if (!next) return subdirectory;
    [address, subdirectory] = [next.address, posix.join(next.subdirectory, subdirectory)];
  }
  throw new InstallError(`it points on to other sources more than ${MAX_INDIRECTIONS} times.`);
}
