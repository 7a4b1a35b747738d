// Stands in for Cloud Storage, with versioning on. It has the calls of its JSON and XML APIs that the engines make.
import { hash } from "node:crypto";

const PAGE = 3;

const refusal = (status, message) => [status, { error: { code: status, message } }];

function partsOf({ headers, body }) {
  const [, boundary] = /boundary="?([^";]+)/.exec(headers["content-type"]);
  return body
    .toString("latin1")
    .split(`--${boundary}`)
    .slice(1, -1)
    .map((part) => Buffer.from(part.slice(part.indexOf("\r\n\r\n") + 4, -2), "latin1"));
}

/** `buckets` has every generation of every object, by the bucket's name. */
export function gcsStandIn(buckets, admits = () => true) {
  let generations = 1_700_000_000_000_000;
  const described = ({ name, bucket, generation, timeCreated, bytes }) => ({
    ...{ kind: "storage#object", name, bucket, generation, timeCreated, metageneration: "1", size: `${bytes.length}` },
  });

  function list(all, query) {
    const prefix = query.get("prefix") ?? "";
    const under = all.filter(
      ({ name, isLive }) => name.startsWith(prefix) && (isLive || query.get("versions") === "true"),
    );
    const folderOf = ({ name }) =>
      (query.get("delimiter") && name.slice(0, name.indexOf("/", prefix.length) + 1)) || "";
    const found = under
      .filter((one) => !folderOf(one))
      .toSorted((a, b) => (a.name < b.name ? -1 : Number(a.name > b.name)));
    const from = Number(query.get("pageToken"));
    const nextPageToken = from + PAGE < found.length ? `${from + PAGE}` : undefined;
    const prefixes = from === 0 ? [...new Set(under.map(folderOf).filter(Boolean))] : [];
    return [
      200,
      { kind: "storage#objects", items: found.slice(from, from + PAGE).map(described), prefixes, nextPageToken },
    ];
  }

  return (request) => {
    const {
      method,
      url: { pathname, searchParams: query },
      headers,
    } = request;
    const json = /^(?:\/upload)?\/storage\/v1\/b\/([^/]+)\/o\/?(.*)$/.exec(pathname);
    const [, bucket, encoded] = json ?? /^\/([^/]+)\/(.*)$/.exec(pathname);
    const [metadata, bytes] = method === "POST" ? partsOf(request) : [];
    const name = metadata ? JSON.parse(metadata).name : decodeURIComponent(encoded);
    const all = buckets.get(bucket);
    if (!admits(headers.authorization, name || query.get("prefix"))) return refusal(403, "Access denied.");
    if (!all) return refusal(404, "The specified bucket does not exist.");
    if (!name) return list(all, query);

    const wanted = query.get("generation");
    const found = all.find((one) => one.name === name && (wanted ? one.generation === wanted : one.isLive));
    const condition = query.get("ifGenerationMatch");
    if (!found && method !== "POST") return refusal(404, `No such object: ${bucket}/${name}`);
    if (condition && condition !== (found?.generation ?? "0")) return refusal(412, "A precondition failed.");
    const key = headers["x-goog-encryption-key-sha256"];
    if (method === "GET") {
      if (json && query.get("alt") !== "media") return [200, described(found)];
      return key === found.key
        ? [200, found.bytes, { "x-goog-generation": found.generation }]
        : refusal(400, "The key is wrong.");
    }
    const { md5Hash } = metadata ? JSON.parse(metadata) : {};
    if (md5Hash && md5Hash !== hash("md5", bytes, "base64")) return refusal(400, "The MD5 hash does not match.");
    if (found) found.isLive = false;
    if (method === "DELETE") return [204];
    all.push({
      name,
      bucket,
      bytes,
      key,
      isLive: true,
      generation: `${++generations}`,
      timeCreated: new Date().toISOString(),
    });
    return [200, described(all.at(-1))];
  };
}
