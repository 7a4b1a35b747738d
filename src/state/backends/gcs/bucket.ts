// A bucket of Cloud Storage, through Google's client of the JSON API. An object's version is its generation.
import { hash } from "node:crypto";
import type { storage_v1 } from "@googleapis/storage";
import { onceItSucceeds } from "../../../base/concurrency.ts";
import { type Failure, failure } from "../../../base/diagnostic.ts";
import type { History } from "../../store.ts";
import type { BackendContext } from "../backend.ts";
import { AccessDenied } from "../journals/placement.ts";
import type { Reading } from "../locks/lease.ts";
import type { Objects } from "../objects.ts";
import { asQuoted, fetchThrough, serviceClient, timeOf } from "../service.ts";
import type { BackendSettings } from "../settings.ts";
import { failureIn, signedIn, textOrFile, universeOf } from "./credentials.ts";

export type GcsBucket = Objects & { readonly name: string; historyOf(key: string): History };

type Api = storage_v1.Resource$Objects;
type Answer<Data> = { readonly status: number; readonly data: Data; readonly headers: object };

const headerOf = ({ headers }: Answer<unknown>, name: string): string | undefined =>
  new Headers(headers as Headers).get(name) ?? undefined;

/** An error is JSON, except for a download, where it is text. */
const messageOf = ({ data }: Answer<unknown>): string => asQuoted(`${Object(data).error?.message ?? data ?? ""}`);

function customerKeyHeaders(settings: BackendSettings, context: BackendContext): Record<string, string> {
  const key = textOrFile(settings, context, "encryption_key", "GOOGLE_ENCRYPTION_KEY")?.trim();
  if (!key) return {};
  if (!/^[A-Za-z\d+/]{43}=$/.test(key)) throw settings.invalid("encryption_key", "must be 32 bytes in base64");
  return {
    "x-goog-encryption-algorithm": "AES256",
    "x-goog-encryption-key": key,
    "x-goog-encryption-key-sha256": hash("sha256", Buffer.from(key, "base64"), "base64"),
  };
}

function rootUrlOf(settings: BackendSettings): string {
  const variables = ["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"];
  return `${settings.url("storage_custom_endpoint", ...variables)?.origin ?? `https://storage.${universeOf(settings)}`}/`;
}

export function openBucket(settings: BackendSettings, context: BackendContext): GcsBucket {
  const bucket = settings.required("bucket");
  const customerKey = customerKeyHeaders(settings, context);
  const kmsKeyName = settings.text("kms_encryption_key", "GOOGLE_KMS_ENCRYPTION_KEY");
  if (kmsKeyName && Object.keys(customerKey).length > 0) {
    throw settings.invalid("kms_encryption_key", 'cannot be combined with "encryption_key"');
  }
  const send = signedIn(settings, context, serviceClient(context));
  const common = { rootUrl: rootUrlOf(settings), fetchImplementation: fetchThrough(send), retry: false };
  const api = onceItSucceeds(
    async () => (await import("@googleapis/storage")).storage({ version: "v1", validateStatus: () => true }).objects,
  );

  async function call<Data>(request: (objects: Api) => Promise<Answer<Data>>): Promise<Answer<Data>> {
    return request(await api()).catch((caught) => Promise.reject(failureIn(caught) ?? caught));
  }

  function refused(verb: string, key: string, answer: Answer<unknown>): Failure {
    const detail = `Could not ${verb} gs://${bucket}/${key}: HTTP ${answer.status}. ${messageOf(answer)}`;
    const problem = failure("request-to-cloud-storage-failed", detail);
    return answer.status === 403 ? new AccessDenied(problem.diagnostics) : problem;
  }

  async function download(object: string, generation: string | undefined, isLock = false): Promise<Reading> {
    const options = { ...common, responseType: "text", headers: isLock ? {} : customerKey } as const;
    const answer = await call((objects) => objects.get({ bucket, object, generation, alt: "media" }, options));
    const [version, time] = [headerOf(answer, "x-goog-generation"), timeOf(headerOf(answer, "date"))];
    if (answer.status === 200 && version) return { found: { text: `${answer.data}`, version }, time };
    // A missing bucket must not pass for an empty state.
    if (answer.status === 404 && !/\bbucket (\S+ )?does not exist/i.test(messageOf(answer)))
      return { found: undefined, time };
    throw refused("read", object, answer.status === 200 ? { ...answer, data: "The reply has no generation." } : answer);
  }

  async function listAll(query: storage_v1.Params$Resource$Objects$List): Promise<storage_v1.Schema$Object[]> {
    const items: storage_v1.Schema$Object[] = [];
    let pageToken: string | undefined;
    do {
      const answer = await call((objects) => objects.list({ bucket, delimiter: "/", pageToken, ...query }, common));
      if (answer.status !== 200) throw refused("list", query.prefix ?? "", answer);
      items.push(...(answer.data.items ?? []));
      pageToken = answer.data.nextPageToken ?? undefined;
    } while (pageToken);
    return items;
  }

  return {
    name: bucket,
    // The other engines write their lock without the customer's key.
    get: (key) => download(key, undefined, key.endsWith(".tflock")),
    async put(name, body, { holds, replaces }) {
      const isLock = holds === "lock";
      const request = {
        ...{ bucket, name, kmsKeyName: isLock ? undefined : kmsKeyName },
        ifGenerationMatch: replaces && (replaces.version ?? "0"),
        requestBody: { name, md5Hash: hash("md5", body, "base64") },
        media: { mimeType: holds === "journal" ? "text/plain" : "application/json", body },
      };
      const answer = await call((objects) =>
        objects.insert(request, { ...common, headers: isLock ? {} : customerKey }),
      );
      if (answer.status === 412) return undefined;
      if (answer.status !== 200) throw refused("write", name, answer);
      return answer.data.generation ?? "";
    },
    async delete(object, ifGenerationMatch) {
      const answer = await call((objects) => objects.delete({ bucket, object, ifGenerationMatch }, common));
      if (answer.status >= 300 && ![404, 412].includes(answer.status)) throw refused("delete", object, answer);
    },
    list: async (prefix) => (await listAll({ prefix })).flatMap(({ name }) => name ?? []),
    historyOf: (key) => ({
      list: async () =>
        (await listAll({ prefix: key, versions: true }))
          .filter(({ name }) => name === key)
          .map(({ generation, timeCreated }) => ({ id: `${generation}`, time: new Date(timeCreated ?? 0) }))
          .reverse(),
      read: async (generation) => (await download(key, generation)).found?.text,
    }),
  };
}
