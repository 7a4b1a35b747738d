import { formatConstraints } from "../../addresses/version.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { remember } from "../../graph/maps.ts";
import type { Document } from "../network/http.ts";
import { parseReply, type Services } from "../network/services.ts";
import { newestAllowed } from "../newest.ts";
import { InstallError } from "../problems.ts";
import { sourceGivenBy } from "./download.ts";
import type { Wanted } from "./locate.ts";
import type { RegistrySource, RemoteSource } from "./source.ts";

export type Resolved = { readonly version: string; readonly source: RemoteSource };

const versionsIn = (reply: Document): string[] =>
  parseReply(reply, (fields) => {
    const [own] = fields.objects("modules");
    return own?.objects("versions").map((entry) => entry.text("version")) ?? [];
  });

/** OpenTofu's registry answers in the body, and others in a header. */
function locationIn(reply: Document): string {
  const header = reply.headers["x-terraform-get"];
  const isJson = reply.body.toString().trimStart().startsWith("{");
  const location = (isJson && parseReply(reply, (fields) => fields.text("location", ""))) || header;
  if (typeof location === "string" && location) return location;
  throw new InstallError("the registry did not say where to download it.");
}

/** The module registry protocol. Gives a function that picks a version and finds its package; it asks nothing twice. */
export function moduleRegistries(services: Services): (source: RegistrySource, wanted: Wanted) => Promise<Resolved> {
  const replies = new Map<string, Promise<Document | undefined>>();
  return async ({ host: named, name }, { constraints, request: { call } }) => {
    const host = services.hostFor(named, "modules.v1");
    const ask = (path: string) =>
      remember(replies, `${host}/${name}/${path}`, () => services.call(host, "modules.v1", `${name}/${path}`));
    const listing = await ask("versions");
    if (!listing) {
      const detail = `${host} has no module ${name}. If that is a local directory, write "./${name}".`;
      throw failure("Module not found", detail, call.source.range);
    }
    const versions = versionsIn(listing);
    const version = newestAllowed(versions, constraints);
    if (!version) {
      const detail = `No version of ${name} matches "${formatConstraints(constraints)}". The newest release on ${host} is ${newestAllowed(versions, []) ?? "none"}.`;
      throw failure("Unresolvable module version constraint", detail, (call.version ?? call.source).range);
    }
    const reply = await ask(`${version}/download`);
    if (!reply) throw new InstallError(`the registry lists version ${version}, but has no package for it.`);
    return { version: version.replace(/^v/, ""), source: sourceGivenBy(reply, locationIn(reply)) };
  };
}
