// Modules in S3 and in Cloud Storage. They are reached with the backends' own sign-in, from the environment.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { forEachConcurrently } from "../../base/concurrency.ts";
import { diagnosticsOf } from "../../base/diagnostic.ts";
import * as shape from "../../formats/shape.ts";
import { objectValue, stringValue } from "../../language/values/value.ts";
import { signedIn } from "../../state/backends/gcs/credentials.ts";
import { connectToAws } from "../../state/backends/s3/aws.ts";
import { openBucket } from "../../state/backends/s3/bucket.ts";
import { serviceClient } from "../../state/backends/service.ts";
import { type BackendSettings, readSettings } from "../../state/backends/settings.ts";
import { thisMachine } from "../../system/machine.ts";
import type { Installer } from "../installer.ts";
import { parseReply } from "../network/services.ts";
import { InstallError, stopIfInterrupted } from "../problems.ts";

/** `key` is what the source names: an object, or the folder of several. */
export type BucketSource = {
  readonly key: string;
  read(key: string): Promise<Uint8Array>;
  list(prefix: string): Promise<string[]>;
};

const PARALLEL_REQUESTS = 8;
const AWS_HOST = /^(?:(.+)\.)?s3(?:[.-]([\w-]+))?\.amazonaws\.com(?:\.cn)?$/;

function settingsOf(given: Record<string, string | null | undefined>, installer: Installer): BackendSettings {
  const all = objectValue(
    Object.entries(given).flatMap(([name, text]) => (text ? [[name, stringValue(text)] as const] : [])),
  );
  return readSettings(all, installer, { name: "module source", code: "invalid-module-source-address", at: undefined });
}

async function partsOf({ pathname }: URL): Promise<string[]> {
  return (await import("node:querystring")).unescape(pathname).split("/").slice(1);
}

/** A host that is not AWS's own has the bucket in the path. */
async function s3Source(installer: Installer, url: URL): Promise<BucketSource> {
  const [isAws, hosted, region] = AWS_HOST.exec(url.hostname) ?? [];
  const [bucket, ...key] = [...(hosted ? [hosted] : []), ...(await partsOf(url))];
  const query = url.searchParams;
  const settings = settingsOf(
    {
      ...{ bucket, region: region ?? query.get("region") ?? "us-east-1", profile: query.get("aws_profile") },
      ...{
        access_key: query.get("aws_access_key_id"),
        secret_key: query.get("aws_access_key_secret"),
        token: query.get("aws_access_token"),
      },
      ...(!isAws && { endpoint: url.origin, use_path_style: "true" }),
    },
    installer,
  );
  const { download, list } = openBucket(connectToAws(settings, { ...installer, machine: thisMachine }), settings);
  // The backend's failures do not say which module they are about.
  const refused = (caught: unknown): never => {
    stopIfInterrupted(installer.signal);
    throw new InstallError(
      diagnosticsOf(caught)
        .map(({ detail }) => detail)
        .join(" "),
    );
  };
  return {
    key: key.join("/"),
    list: (prefix) => list(prefix).catch(refused),
    read: (name) => download(name, query.get("version") ?? undefined).catch(refused),
  };
}

const PAGE = shape.object({ items: shape.list(shape.object({ name: shape.text })), nextPageToken: shape.anything });

async function gcsSource(installer: Installer, url: URL): Promise<BucketSource> {
  const [storage, , bucket, ...key] = await partsOf(url);
  if (storage !== "storage" || !bucket)
    throw new InstallError("it must be like https://www.googleapis.com/storage/v1/BUCKET/PATH.");
  const send = signedIn(settingsOf({}, installer), installer, serviceClient(installer));
  async function get(path: string, query: Record<string, string>) {
    const address = `https://storage.googleapis.com/storage/v1/b/${encodeURIComponent(bucket ?? "")}/o${path}?${new URLSearchParams(query)}`;
    const reply = await send({ method: "GET", url: new URL(address) });
    if (reply.status !== 200) throw new InstallError(`Cloud Storage answered with status ${reply.status}.`);
    return reply;
  }
  async function list(prefix: string, pageToken = ""): Promise<string[]> {
    const { items, nextPageToken } = parseReply(await get("", { prefix, ...(pageToken && { pageToken }) }), PAGE);
    return [...items.map(({ name }) => name), ...(nextPageToken ? await list(prefix, `${nextPageToken}`) : [])];
  }
  const generation = url.hash ? { generation: url.hash.slice(1) } : undefined;
  return {
    key: key.join("/"),
    list,
    read: async (name) => (await get(`/${encodeURIComponent(name)}`, { alt: "media", ...generation })).body,
  };
}

export const bucketSource = (method: "s3" | "gcs", installer: Installer, url: URL): Promise<BucketSource> =>
  (method === "s3" ? s3Source : gcsSource)(installer, url);

/** Each object under the key becomes a file. */
export async function copyFolder({ key, list, read }: BucketSource, destination: string): Promise<void> {
  const prefix = key.replace(/([^/])$/, "$1/");
  const names = (await list(prefix)).filter((name) => !name.endsWith("/"));
  if (names.length === 0) throw new InstallError("the bucket has nothing under that name.");
  await forEachConcurrently(PARALLEL_REQUESTS, names, async (name) => {
    const inner = name.slice(prefix.length);
    if (inner.split(/[\\/]/).includes(".."))
      throw new InstallError(`the object ${JSON.stringify(name)} would lie outside the package.`);
    await mkdir(dirname(join(destination, inner)), { recursive: true });
    await writeFile(join(destination, inner), await read(name));
  });
}
