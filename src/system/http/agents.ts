import type { Agent } from "node:http";
import type { Environment } from "../environment.ts";
import { readText } from "../files.ts";
import { type Proxies, proxyFor } from "./proxy.ts";

/** Certificates and keys are in PEM. */
type TlsSettings = {
  /** The only authorities to trust, in place of the system's. */
  readonly ca?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** The name that the server's certificate must have, if not that of its host. */
  readonly servername?: string | undefined;
  readonly insecure?: boolean | undefined;
};

export type Route = { readonly env: Environment; readonly proxies: Proxies; readonly tls?: TlsSettings | undefined };

const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

/** Terraform trusts what the system trusts, where a company puts its own authority. Node by itself does not. */
export async function systemAuthorities(env: Environment): Promise<string[]> {
  const { SSL_CERT_FILE, SSL_CERT_DIR, NODE_EXTRA_CA_CERTS } = env;
  const { rootCertificates } = await import("node:tls");
  const { readdir } = await import("node:fs/promises");
  const contents = async (paths: readonly string[]): Promise<string[]> =>
    (await Promise.all(paths.map((path) => readText(path).catch(() => undefined)))).flatMap((text) => text || []);
  const filesIn = async (folder: string): Promise<string[]> =>
    (await readdir(folder).catch(() => [])).map((name) => `${folder}/${name}`);
  const [bundle] = await contents(SSL_CERT_FILE ? [SSL_CERT_FILE] : SYSTEM_BUNDLES);
  const inFolders = (await Promise.all((SSL_CERT_DIR?.split(":") ?? []).map(filesIn))).flat();
  const added = await contents(NODE_EXTRA_CA_CERTS ? [...inFolders, NODE_EXTRA_CA_CERTS] : inFolders);
  return [...(bundle ? [bundle] : rootCertificates), ...added];
}

async function tlsOptions({ env, tls: { ca, cert, key, servername, insecure } = {} }: Route): Promise<object> {
  const { createSecureContext } = await import("node:tls");
  const secureContext = createSecureContext({ ca: ca ?? (await systemAuthorities(env)), cert, key });
  return { secureContext, rejectUnauthorized: !insecure, ...(servername && { servername }) };
}

/** Keeps connections to a URL's server open, through the proxy that applies to it. */
export async function agentFor(url: URL, route: Route): Promise<Agent> {
  const proxy = proxyFor(url, route.proxies);
  if (url.protocol === "http:") {
    if (!proxy) return new (await import("node:http")).Agent({ keepAlive: true });
    return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, { keepAlive: true });
  }
  const tls = await tlsOptions(route);
  if (!proxy) return new (await import("node:https")).Agent({ keepAlive: true, ...tls });
  const toProxy = proxy.protocol === "https:" ? await tlsOptions({ ...route, tls: undefined }) : {};
  const agent = new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, { keepAlive: true, ...toProxy });
  const connect = agent.connect.bind(agent);
  // The agent's own options are for the proxy, and these are for the server behind it.
  agent.connect = (request, options) => connect(request, { ...options, ...tls });
  return agent;
}
