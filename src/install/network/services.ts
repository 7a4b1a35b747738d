import { OPENTOFU_REGISTRY, TERRAFORM_REGISTRY } from "../../addresses/provider.ts";
import { remember } from "../../graph/maps.ts";
import { Fields, reasonOf } from "../../state/fields.ts";
import { type CliConfig, normalHost } from "../cli-config.ts";
import type { Site } from "../places.ts";
import { InstallError } from "../problems.ts";
import { tokenFor } from "./credentials.ts";
import { type Document, Http, shown, webUrl } from "./http.ts";

export type ServiceId = "providers.v1" | "modules.v1";

/** Reads a JSON reply. `read` throws a `FormatError` for what the protocol does not allow. */
export function parseReply<T>({ url, body }: Document, read: (fields: Fields) => T): T {
  try {
    return read(Fields.parse(body.toString()));
  } catch (caught) {
    if (caught instanceof InstallError) throw caught;
    throw new InstallError(`the reply of ${shown(url)} does not follow the protocol: ${reasonOf(caught)}.`);
  }
}

export const asFolder = (url: URL): URL => new URL(url.pathname.replace(/\/?$/, "/"), url);

/** The services of registry hosts, found by discovery and called with the user's token for each host. */
export class Services {
  readonly http: Http;
  readonly #site: Site;
  readonly #config: CliConfig;
  readonly #tokens = new Map<string, Promise<string | undefined>>();
  readonly #discovered = new Map<string, Promise<Document | undefined>>();

  constructor(site: Site, config: CliConfig, signal: AbortSignal | undefined) {
    this.http = new Http(site.env, signal);
    this.#site = site;
    this.#config = config;
  }

  /**
   * The host to ask for what an address names. HashiCorp's terms allow its registry only for use with Terraform, so
   * OpenTofu's stands in for it, unless a `host` block sends that name to a server of the user's choice.
   */
  hostFor(host: string, service: ServiceId): string {
    const isRedirected = this.#config.services.get(host)?.has(service);
    return host === TERRAFORM_REGISTRY && !isRedirected ? OPENTOFU_REGISTRY : host;
  }

  /** Fetches a URL with the token of `host`. Undefined if there is no such thing. */
  async find(host: string, url: URL): Promise<Document | undefined> {
    const token = await remember(this.#tokens, host, () => tokenFor(normalHost(host), this.#site, this.#config));
    return this.http.find({ url, authorization: token && `Bearer ${token}` });
  }

  /** Fetches a path under one of a host's services. */
  async call(host: string, service: ServiceId, path: string): Promise<Document | undefined> {
    return this.find(host, new URL(`./${path}`, asFolder(await this.#locate(host, service))));
  }

  async #locate(host: string, service: ServiceId): Promise<URL> {
    const wellKnown = webUrl(`https://${host}/.well-known/terraform.json`);
    const configured = this.#config.services.get(normalHost(host))?.get(service);
    if (configured) return webUrl(configured, URL.canParse(configured) ? undefined : wellKnown);
    const document = await remember(this.#discovered, host, () => this.find(host, wellKnown));
    const address = document && parseReply(document, (fields) => fields.text(service, ""));
    if (address) return webUrl(address, document.url);
    throw new InstallError(`${host} does not offer the service ${service}, so it is not such a registry.`);
  }
}
