import { readFileSync } from "node:fs";
import type { Agent, IncomingMessage } from "node:http";
import { PLUMB_VERSION } from "../../addresses/release.ts";
import { proxiesOf } from "../../backends/remote/proxy.ts";
import { agentFor } from "../../backends/remote/request.ts";
import { remember } from "../../graph/maps.ts";
import type { Environment } from "../places.ts";

/** Go programs trust what the system trusts, where a company puts its own authority. Node by itself does not. */
const SYSTEM_BUNDLES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];

function contentOf(path: string | undefined): string[] {
  try {
    return path ? [readFileSync(path, "utf8")] : [];
  } catch {
    return [];
  }
}

async function tlsSettings({ SSL_CERT_FILE, NODE_EXTRA_CA_CERTS }: Environment) {
  const { createSecureContext, rootCertificates } = await import("node:tls");
  const system = SSL_CERT_FILE ? contentOf(SSL_CERT_FILE) : SYSTEM_BUNDLES.flatMap(contentOf).slice(0, 1);
  const ca = [...(system.length > 0 ? system : rootCertificates), ...contentOf(NODE_EXTRA_CA_CERTS)];
  return { rejectUnauthorized: true, secureContext: createSecureContext({ ca }) };
}

/** Keeps a connection to each server, through the proxy that the environment names. */
export class Connections {
  readonly #env: Environment;
  readonly #agents = new Map<string, Promise<Agent>>();
  #tls: ReturnType<typeof tlsSettings> | undefined;

  constructor(env: Environment) {
    this.#env = env;
  }

  /** Sends one GET. The promise, or later the reply's stream, fails if the server is silent for `silenceMs`. */
  async get(
    url: URL,
    authorization: string | undefined,
    silenceMs: number,
    signal?: AbortSignal,
  ): Promise<IncomingMessage> {
    const agent = await remember(this.#agents, url.origin, async () => {
      this.#tls ??= tlsSettings(this.#env);
      return agentFor(url, { proxies: proxiesOf(this.#env), tls: await this.#tls });
    });
    const { get } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
    const headers = { "user-agent": `plumb/${PLUMB_VERSION}`, ...(authorization && { authorization }) };
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      let reply: IncomingMessage | undefined;
      const sent = get(url.origin + url.pathname + url.search, { agent, headers });
      // A request that has no socket yet hears of nothing, and a proxy may never give it one.
      const fail = (cause: Error): void => {
        reject(cause);
        (reply ?? sent).destroy(cause);
        stopWatching();
      };
      const interrupt = (): void => fail(new Error("interrupted"));
      const giveUp = (): void => fail(new Error(`the server was silent for ${silenceMs / 1000} seconds`));
      const waiting = setTimeout(giveUp, silenceMs);
      const stopWatching = (): void => {
        clearTimeout(waiting);
        signal?.removeEventListener("abort", interrupt);
      };
      signal?.addEventListener("abort", interrupt);
      sent.on("error", fail).on("close", stopWatching);
      sent.on("response", (response) => {
        clearTimeout(waiting);
        sent.setTimeout(silenceMs, giveUp);
        reply = response;
        resolve(response);
      });
    });
  }

  async close(): Promise<void> {
    await Promise.allSettled(Array.from(this.#agents.values(), async (agent) => (await agent).destroy()));
  }
}
