import { isAbsolute, posix } from "node:path";
import { type Failure, failure } from "../../base/diagnostic.ts";
import type { Range } from "../../base/source.ts";
import { isLocalSource } from "../../config/local-source.ts";
import { OPENTOFU_REGISTRY, TERRAFORM_REGISTRY } from "../../language/addresses/provider.ts";

/** `subdirectory` is the module's place in its package, and is empty for the top. */
type InPackage = { readonly subdirectory: string };

/** `name` is `namespace/name/system`. */
export type RegistrySource = InPackage & { readonly kind: "registry"; readonly host: string; readonly name: string };

/** `address` is a URL with its query, after `git::` or the like where the scheme does not say how to fetch it. */
export type RemoteSource = InPackage & { readonly kind: "remote"; readonly address: string };

export type ModuleSource = { readonly kind: "local"; readonly path: string } | RegistrySource | RemoteSource;

const NAME = "[0-9A-Za-z](?:[\\w-]{0,62}[0-9A-Za-z])?";
const REGISTRY = new RegExp(`^(?:([\\w-]+(?:\\.[\\w-]+)+(?::\\d+)?)/)?(${NAME}/${NAME}/[0-9a-z]{1,64})$`);
const SHORT_FORM = /^(github\.com|bitbucket\.org|gitlab\.com)\/([^/]+\/[^/]+?)(?:\.git)?(?:\/(.*))?$/;
/** These hosts have no registry, so four names there are a repository and a folder. gitlab.com has one. */
const NEVER_A_REGISTRY = /^(github\.com|bitbucket\.org)$/;
/** The address of a git remote helper, such as `codecommit::us-east-1://repository`. */
export const HELPER_FORM = /^([a-z][a-z0-9+.-]*)::/i;
/** A host or a user that starts with a dash could pass for an option of ssh. */
export const URL_WITH_HOST = /^[a-z][a-z0-9+.-]*:\/\/(?![^/]*(?<=[/@])(-|%2d))/i;
const BUCKET_AS_HOST = /^([^/]+)\.(s3(?:[.-][\w-]+)?\.amazonaws\.com)\/(.*)$/s;
const SCP_FORM = /^([\w.][\w.-]*@[^:/]+):\/?(.+)$/;

/** A source may carry a password, or a key or a signature in its query, and none of them is ever shown. */
export const redacted = (address: string): string =>
  address
    .replace(/(:\/\/)(?!git@)[^/@]*@/, "$1***@")
    .replace(/([?&])(?!(?:ref|rev|depth|archive|checksum|tag|digest|version|region)=)([^=&]+)=[^&]*/g, "$1$2=***");

const invalid = (text: string, why: string, at: Range | undefined): Failure =>
  failure("invalid-module-source-address", `"${redacted(text)}" ${why}`, at);

/** Splits `package//subdirectory?query`. The `//` of a scheme is not the one meant. */
function split(text: string): [string, string, string] {
  const [, path = "", query = ""] = /^([^?]*)(.*)$/s.exec(text) ?? [];
  const scheme = path.indexOf("://");
  const mark = path.indexOf("//", scheme < 0 ? 0 : scheme + "://".length);
  return mark < 0 ? [path, "", query] : [path.slice(0, mark), path.slice(mark + 2), query];
}

export function parseRemoteSource(text: string, at?: Range): RemoteSource {
  const [, forced, rest = ""] = /^(?:([a-z0-9]+)::)?(.*)$/is.exec(text) ?? [];
  const [place, inner, query] = split(rest);
  const remote = (implied: string | undefined, url: string, within = ""): RemoteSource => {
    const method = forced ?? implied;
    const address = (method ? `${method}::` : "") + url + query;
    return { kind: "remote", address, subdirectory: checkedSubdirectory(posix.join(within, inner), text, at) };
  };
  if (/^[a-z][a-z0-9+.-]*:\/\//i.test(place) || (forced === "git" && HELPER_FORM.test(place)))
    return remote(undefined, place);
  const [, site, repository, within] = SHORT_FORM.exec(place) ?? [];
  if (site) return remote("git", `https://${site}/${repository}.git`, within);
  const [, login, path] = SCP_FORM.exec(place) ?? [];
  if (login) return remote("git", `ssh://${login}/${path}`);
  if (isAbsolute(place)) return remote(undefined, `file://${place}`);
  // The other engines record the bucket in the path.
  const [, bucket, host, key] = BUCKET_AS_HOST.exec(place) ?? [];
  if (bucket) return remote("s3", `https://${host}/${bucket}/${key}`);
  if (/^[^/]*\.amazonaws\.com\//.test(place)) return remote("s3", `https://${place}`);
  if (place.startsWith("www.googleapis.com/")) return remote("gcs", `https://${place}`);
  throw invalid(text, `is not a registry address or a URL. For a local directory, start with "./".`, at);
}

function checkedSubdirectory(path: string, text: string, at: Range | undefined): string {
  const clean = posix.normalize(`./${path.replaceAll("\\", "/")}`).replace(/\/$/, "");
  if (clean === ".." || clean.startsWith("../")) throw invalid(text, "names a directory outside its package.", at);
  return clean === "." ? "" : clean;
}

function localPath(text: string): string {
  const path = posix.normalize(text.replaceAll("\\", "/")).replace(/\/$/, "");
  return path === ".." ? "../" : path.startsWith("../") ? path : `./${path}`;
}

export function parseModuleSource(text: string, at?: Range): ModuleSource {
  if (isLocalSource(text)) return { kind: "local", path: localPath(text) };
  const [place, inner, query] = split(text);
  const [, host = TERRAFORM_REGISTRY, name] = REGISTRY.exec(place) ?? [];
  if (!name || query || NEVER_A_REGISTRY.test(host)) return parseRemoteSource(text, at);
  return { kind: "registry", host: host.toLowerCase(), name, subdirectory: checkedSubdirectory(inner, text, at) };
}

/** As `modules.json` has it. */
export function formatModuleSource(source: ModuleSource): string {
  if (source.kind === "local") return source.path;
  const inner = source.subdirectory && `//${source.subdirectory}`;
  if (source.kind === "registry") return `${source.host}/${source.name}${inner}`;
  return source.address.replace(/\?|$/, (mark) => inner + mark);
}

/** Whether a record is of this source. Either engine may have written it, with its own registry and order of query. */
export function isRecordOf(source: ModuleSource, recorded: string): boolean {
  // Terraform records "../" as "./..".
  if (source.kind === "local") return isLocalSource(recorded) && localPath(recorded) === source.path;
  const normal = (text: string): string => {
    const [, place = "", query = ""] = /^([^?]*)(.*)$/s.exec(text) ?? [];
    const parameters = new URLSearchParams(query);
    parameters.sort();
    return `${place.startsWith(`${OPENTOFU_REGISTRY}/`) ? place.replace(OPENTOFU_REGISTRY, TERRAFORM_REGISTRY) : place}?${parameters}`;
  };
  return normal(formatModuleSource(source)) === normal(recorded);
}
