import { OPENTOFU_REGISTRY, type ProviderSource, shortSource } from "../../addresses/provider.ts";
import { warning } from "../../diagnostics/diagnostic.ts";
import type { Installer } from "../installer.ts";
import { type Document, webUrl } from "../network/http.ts";
import { parseReply } from "../network/services.ts";
import { InstallError } from "../problems.ts";
import { isVersionName, type Origin, type Release } from "./origin.ts";
import { verifySignature } from "./signature.ts";

const readDownload = (reply: Document) =>
  parseReply(reply, (fields) => ({
    protocols: fields.texts("protocols"),
    platform: `${fields.text("os")}_${fields.text("arch")}`,
    filename: fields.text("filename"),
    shasum: fields.text("shasum").toLowerCase(),
    url: webUrl(fields.text("download_url"), reply.url),
    sumsUrl: webUrl(fields.text("shasums_url"), reply.url),
    signatureAddress: fields.text("shasums_signature_url", ""),
    keys: fields
      .object("signing_keys")
      .objects("gpg_public_keys")
      .map((key) => key.text("ascii_armor")),
  }));

type Download = ReturnType<typeof readDownload>;

/** The output of `sha256sum`, by file name. */
const parseSums = (document: Buffer): Map<string, string> =>
  new Map(
    Array.from(document.toString().matchAll(/^([0-9a-f]{64})[ \t]+\*?(\S+)\s*$/gim), ([, sum = "", name = ""]) => [
      name,
      sum.toLowerCase(),
    ]),
  );

async function signerOf(
  { services, env, warn }: Installer,
  source: ProviderSource,
  { keys, signatureAddress }: Download,
  { reply, sums }: { reply: Document; sums: Document },
): Promise<string | undefined> {
  if (keys.length === 0) {
    // OpenTofu's registry lacks the keys of many authors, and documents this exception.
    if (source.host !== OPENTOFU_REGISTRY || env.OPENTOFU_ENFORCE_GPG_VALIDATION === "true") {
      throw new InstallError("the registry lists no key with which to check its signature.");
    }
    const detail = `The registry has no key for ${shortSource(source)}, so only its checksum was checked. To refuse such providers, set OPENTOFU_ENFORCE_GPG_VALIDATION=true.`;
    warn(warning("Provider signature was not checked", detail));
    return undefined;
  }
  const signature = await services.http.read({ url: webUrl(signatureAddress, reply.url) });
  const { id, expired } = await verifySignature(sums.body, signature.body, keys);
  if (expired && env.OPENTOFU_ENFORCE_GPG_EXPIRATION === "true") {
    throw new InstallError(`the key ${id} that signed it has expired.`);
  }
  return id;
}

async function releaseIn(
  installer: Installer,
  source: ProviderSource,
  platform: string,
  reply: Document,
): Promise<Release> {
  const download = readDownload(reply);
  const { protocols, filename, shasum, url } = download;
  if (download.platform !== platform)
    throw new InstallError(`the registry offered a package that is not for ${platform}.`);
  if (protocols.length > 0 && !protocols.some((protocol) => /^[56](\.|$)/.test(protocol))) {
    throw new InstallError(
      `it speaks plugin protocol ${protocols.join(", ")}, and plumb speaks 5 and 6. Choose another version.`,
    );
  }
  const sums = await installer.services.http.read({ url: download.sumsUrl });
  const signer = await signerOf(installer, source, download, { reply, sums });
  const listed = parseSums(sums.body);
  if (listed.get(filename) !== shasum) {
    throw new InstallError(`the registry's checksum of ${filename} is not the one in its author's list.`);
  }
  const published = Array.from(listed.values(), (sum) => `zh:${sum}`);
  return { location: { kind: "url", url }, expected: [`zh:${shasum}`], published, signer };
}

/** The provider registry protocol, at the host that each provider's address names. */
export function originRegistries(installer: Installer): Origin {
  const { services } = installer;
  const call = ({ host, namespace, type }: ProviderSource, path: string) =>
    services.call(host, "providers.v1", `${namespace}/${type}/${path}`);
  return {
    kind: "registry",
    nameFor: ({ host }) => (services.hostFor(host, "providers.v1") === host ? host : undefined),
    async versions(source) {
      const reply = await call(source, "versions");
      if (!reply) return [];
      return parseReply(reply, (fields) => {
        for (const text of fields.texts("warnings")) {
          installer.warn(warning("Additional provider information from registry", `${shortSource(source)}: ${text}`));
        }
        return fields
          .objects("versions")
          .map((entry) => entry.text("version"))
          .filter(isVersionName);
      });
    },
    async release(source, version, platform) {
      const reply = await call(source, `${version}/download/${platform.replace("_", "/")}`);
      return reply && releaseIn(installer, source, platform, reply);
    },
  };
}
