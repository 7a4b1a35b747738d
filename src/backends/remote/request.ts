import type { Agent, IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { PLUMB_VERSION } from "../../addresses/release.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { errorCode } from "../files.ts";
import { type Proxies, proxyFor } from "./proxy.ts";

export type Request = {
  readonly method: string;
  readonly url: URL;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | undefined;
};

export type Reply = { readonly status: number; readonly headers: IncomingHttpHeaders; readonly text: string };

export type Network = {
  readonly proxies: Proxies;
  /** In PEM, apart from `rejectUnauthorized`. */
  readonly tls: {
    readonly rejectUnauthorized: boolean;
    readonly ca?: string | undefined;
    readonly cert?: string | undefined;
    readonly key?: string | undefined;
  };
  readonly retries: number;
  readonly firstPauseMs: number;
  readonly longestPauseMs: number;
};

/** A large state may take any time, as long as its bytes keep moving. */
export const SILENCE_MS = 30_000;

/** Without the user, the password and the query, any of which may be a credential. */
export const safeName = ({ origin, pathname }: URL): string => origin + pathname;

export async function agentFor(url: URL, { proxies, tls }: Pick<Network, "proxies" | "tls">): Promise<Agent> {
  const proxy = proxyFor(url, proxies);
  const secure = url.protocol === "https:";
  if (!proxy)
    return new (secure ? await import("node:https") : await import("node:http")).Agent({ keepAlive: true, ...tls });
  if (!secure) return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, { keepAlive: true });
  const agent = new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, { keepAlive: true });
  const connect = agent.connect.bind(agent);
  // The agent's own options are for the proxy, and these are for the server behind it.
  agent.connect = (request, options) => connect(request, { ...options, ...tls });
  return agent;
}

async function exchange({ method, url, headers, body }: Request, agent: Agent): Promise<Reply> {
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const length = body === undefined ? {} : { "content-length": Buffer.byteLength(body) };
  return new Promise((resolve, reject) => {
    const all = { "user-agent": `plumb/${PLUMB_VERSION}`, ...headers, ...length };
    const sent = request(url, { method, agent, headers: all });
    const fail = (caught: Error): void => {
      clearTimeout(connecting);
      reject(caught);
      sent.destroy();
    };
    const giveUp = (): void =>
      fail(Object.assign(new Error(`no answer for ${SILENCE_MS / 1000} seconds`), { code: "ETIMEDOUT" }));
    // A socket's own timeout starts only once it is connected, through any proxy.
    const connecting = setTimeout(giveUp, SILENCE_MS);
    sent.on("socket", (socket) => {
      if (socket.connecting) socket.once("connect", () => clearTimeout(connecting));
      else clearTimeout(connecting);
    });
    sent.setTimeout(SILENCE_MS, giveUp).on("error", fail);
    sent.on("response", (reply) => {
      const chunks: Buffer[] = [];
      reply.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", fail);
      reply.on("end", () =>
        resolve({ status: reply.statusCode ?? 0, headers: reply.headers, text: Buffer.concat(chunks).toString() }),
      );
    });
    sent.end(body);
  });
}

/** A bad certificate or header will be as bad the next time. */
const mayPass = (caught: Error): boolean => /^E(?!RR_|PROTO)|^HPE_/.test(errorCode(caught) ?? "");

export const isServerTrouble = ({ status }: Reply): boolean =>
  status === 408 || status === 429 || (status >= 500 && status !== 501);

/** `prepare` runs for each attempt, so that a signature is always fresh. Resolves to the last reply, good or bad. */
export type Send = (
  prepare: () => Request | Promise<Request>,
  isWorthRetrying?: (reply: Reply) => boolean,
) => Promise<Reply>;

/** Retries with exponential backoff and jitter, and waits as long as a Retry-After header asks. */
export function sender(network: Network): Send {
  const agents = new Map<string, Agent>();
  async function attempt(request: Request): Promise<Reply> {
    const agent = agents.get(request.url.origin) ?? (await agentFor(request.url, network));
    agents.set(request.url.origin, agent);
    return exchange(request, agent);
  }
  return async (prepare, isWorthRetrying = isServerTrouble) => {
    for (let tries = 1; ; tries++) {
      const request = await prepare();
      const outcome = await attempt(request).catch((caught: Error) => caught);
      const again = outcome instanceof Error ? mayPass(outcome) : isWorthRetrying(outcome);
      if (!again || tries > network.retries) {
        if (!(outcome instanceof Error)) return outcome;
        const detail = `${request.method} ${safeName(request.url)} failed after ${tries} attempt(s)`;
        throw failure("Failed to reach the backend", `${detail}: ${outcome.message || errorCode(outcome)}.`);
      }
      const asked = outcome instanceof Error ? 0 : Number(outcome.headers["retry-after"]) * 1000 || 0;
      const backoff = network.firstPauseMs * 2 ** (tries - 1) * (1 + Math.random());
      await sleep(Math.min(Math.max(asked, backoff), network.longestPauseMs));
    }
  };
}
