import { BlockList, isIP } from "node:net";
import type { Environment } from "../places.ts";
import { InstallError } from "../problems.ts";

const bare = (host: string): string => host.replace(/^\[|\]$/g, "");

export const isLoopback = ({ hostname }: URL): boolean => /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname);

function inNetwork(host: string, network: string, bits: number): boolean {
  const family = isIP(host);
  if (family === 0 || family !== isIP(network) || bits > (family === 4 ? 32 : 128)) return false;
  const kind = family === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(network, bits, kind);
  return list.check(host, kind);
}

/** One entry of `NO_PROXY`. `example.com` covers its subdomains too, and `.example.com` only them. */
function exempts(entry: string, url: URL): boolean {
  const host = bare(url.hostname);
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return inNetwork(host, network, Number(bits));
  const [, name = "", port] = (isIP(entry) === 0 && /^(.*):(\d+)$/.exec(entry)) || ["", entry];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const domain = bare(name).replace(/^\*\./, ".");
  return domain === "*" || host === domain || host.endsWith(domain.startsWith(".") ? domain : `.${domain}`);
}

/** The proxy for a URL, by the rules that Go programs follow. Loopback is never proxied. */
export function proxyFor(url: URL, env: Environment): URL | undefined {
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const setting = env[name] || env[name.toLowerCase()];
  const exemptions = (env.NO_PROXY || env.no_proxy || "").toLowerCase().match(/[^\s,]+/g) ?? [];
  if (!setting || isLoopback(url) || exemptions.some((entry) => exempts(entry, url))) return undefined;
  const address = setting.includes("://") ? setting : `http://${setting}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new InstallError(`${name} must be an http or https URL. plumb supports no other kind of proxy.`);
}
