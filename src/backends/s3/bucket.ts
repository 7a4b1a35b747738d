import { createHash } from "node:crypto";
import { type Failure, failure } from "../../diagnostics/diagnostic.ts";
import type { Versioned } from "../remote/lease.ts";
import { LOCAL_JOURNAL_ADVICE } from "../remote/local-files.ts";
import type { Reply } from "../remote/request.ts";
import type { Settings } from "../settings.ts";
import { type Aws, describeReply, errorName, xmlTexts } from "./aws.ts";

export const JOURNAL_SUFFIX = ".plumb-journal/";

type Headers = Readonly<Record<string, string>>;

export type PutOptions = {
  /** The ETag that the object must have. Without one, it must not exist. */
  readonly expected: string | undefined;
  readonly tags: readonly [key: string, value: string][];
  /** A lock is worthless without its condition. Other writes may go ahead on a store that has none. */
  readonly needsCondition?: boolean;
};

export type Bucket = {
  readonly name: string;
  get(key: string): Promise<Versioned | undefined>;
  /** Gives the new ETag, or undefined if the object was not as expected. */
  put(key: string, text: string, options: PutOptions): Promise<string | undefined>;
  delete(key: string, expected?: string): Promise<void>;
  list(prefix: string): Promise<string[]>;
};

const NOT_IMPLEMENTED = 501;

const encode = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);

const queryOf = (pairs: Iterable<readonly [string, string]>): string =>
  Array.from(pairs, (pair) => pair.map(encode).join("=")).join("&");

function addressOf(name: string, endpoint: URL, settings: Settings): string {
  const { protocol, host, hostname, pathname } = endpoint;
  const path = pathname.replace(/\/?$/, "/");
  // A certificate's wildcard covers only one label, and an address has no subdomains.
  const fitsInHost = /^[a-z0-9][a-z0-9-]+[a-z0-9]$/.test(name) && !/^[\d.]+$|^\[/.test(hostname);
  const inPath = !fitsInHost || settings.flag("use_path_style") || settings.flag("force_path_style");
  return inPath ? `${protocol}//${host}${path}${encode(name)}/` : `${protocol}//${name}.${host}${path}`;
}

function encryptionOf(settings: Settings): { readonly onRead: Headers; readonly onWrite: Headers } {
  const header = "x-amz-server-side-encryption";
  const customerKey = settings.text("sse_customer_key", "AWS_SSE_CUSTOMER_KEY");
  const kmsKey = settings.text("kms_key_id");
  if (customerKey && kmsKey) throw settings.invalid("kms_key_id", 'cannot be combined with "sse_customer_key"');
  if (customerKey && !/^[A-Za-z\d+/]{43}=$/.test(customerKey)) {
    throw settings.invalid("sse_customer_key", "must be 32 bytes in base64");
  }
  // As in the references, neither key has any effect without `encrypt`.
  if (!settings.flag("encrypt")) return { onRead: {}, onWrite: {} };
  if (kmsKey) return { onRead: {}, onWrite: { [header]: "aws:kms", [`${header}-aws-kms-key-id`]: kmsKey } };
  if (!customerKey) return { onRead: {}, onWrite: { [header]: "AES256" } };
  const both = {
    [`${header}-customer-algorithm`]: "AES256",
    [`${header}-customer-key`]: customerKey,
    [`${header}-customer-key-md5`]: createHash("md5").update(customerKey, "base64").digest("base64"),
  };
  return { onRead: both, onWrite: both };
}

export function openBucket(aws: Aws, settings: Settings): Bucket {
  const name = settings.required("bucket");
  const address = addressOf(name, aws.endpoint("s3"), settings);
  const { onRead, onWrite } = encryptionOf(settings);
  const acl = settings.text("acl");
  const urlOf = (key: string): URL => new URL(address + key.split("/").map(encode).join("/"));

  function refused(verb: string, key: string, reply: Reply): Failure {
    const isJournal = reply.status === 403 && key.includes(JOURNAL_SUFFIX);
    const needs = `plumb needs to list, get, put and delete ${key.replace(/[^/]*$/, "*")}. ${LOCAL_JOURNAL_ADVICE}`;
    const detail = `Could not ${verb} s3://${name}/${key}: ${describeReply(reply)}`;
    return failure("Request to S3 failed", isJournal ? `${detail} ${needs}` : detail);
  }

  async function get(key: string): Promise<Versioned | undefined> {
    const reply = await aws.call("s3", { method: "GET", url: urlOf(key), headers: onRead });
    if (reply.status === 200) return { text: reply.text, version: reply.headers.etag ?? "" };
    // Any other 404, such as for a missing bucket, must not pass for an empty state.
    if (errorName(reply) === "NoSuchKey") return undefined;
    throw refused("read", key, reply);
  }

  const conditionFailed = (reply: Reply): boolean => reply.status === 412 || errorName(reply) === "NoSuchKey";

  return {
    name,
    get,
    async put(key, body, { expected, tags, needsCondition }) {
      const digest = createHash("sha256").update(body).digest();
      const headers = {
        "content-type": key.includes(JOURNAL_SUFFIX) ? "text/plain" : "application/json",
        "x-amz-content-sha256": digest.toString("hex"),
        ...(!settings.flag("skip_s3_checksum") && { "x-amz-checksum-sha256": digest.toString("base64") }),
        ...(acl && { "x-amz-acl": acl }),
        ...(tags.length > 0 && { "x-amz-tagging": queryOf(tags) }),
        ...onWrite,
      };
      const put = (more: Headers): Promise<Reply> =>
        aws.call("s3", { method: "PUT", url: urlOf(key), headers: { ...headers, ...more }, body });
      let reply = await put(expected === undefined ? { "if-none-match": "*" } : { "if-match": expected });
      if (reply.status === NOT_IMPLEMENTED && !needsCondition) reply = await put({});
      if (reply.status === 200) return reply.headers.etag ?? "";
      if (!conditionFailed(reply)) throw refused("write", key, reply);
      // A retry fails its condition if the first attempt landed and only its reply was lost.
      const found = await get(key);
      return found?.text === body ? found.version : undefined;
    },
    async delete(key, expected) {
      const remove = (headers: Headers): Promise<Reply> =>
        aws.call("s3", { method: "DELETE", url: urlOf(key), headers });
      let reply = await remove(expected ? { "if-match": expected } : {});
      if (reply.status === NOT_IMPLEMENTED && expected) reply = await remove({});
      if (reply.status >= 300 && !conditionFailed(reply)) throw refused("delete", key, reply);
    },
    async list(prefix) {
      const keys: string[] = [];
      let token: string | undefined;
      do {
        const query = { "list-type": "2", prefix, ...(token && { "continuation-token": token }) };
        const reply = await aws.call("s3", {
          method: "GET",
          url: new URL(`${address}?${queryOf(Object.entries(query))}`),
        });
        if (reply.status !== 200) throw refused("list", prefix, reply);
        keys.push(...xmlTexts(reply.text, "Key"));
        [token] = xmlTexts(reply.text, "NextContinuationToken");
      } while (token);
      return keys;
    },
  };
}
