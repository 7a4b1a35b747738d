import { createWriteStream } from "node:fs";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { unescape as percentDecoded } from "node:querystring";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "../../backends/files.ts";
import { isLoopback } from "../../backends/remote/proxy.ts";
import { Failure } from "../../diagnostics/diagnostic.ts";
import type { Transfer } from "../events.ts";
import type { Environment } from "../places.ts";
import { InstallError, stopIfInterrupted } from "../problems.ts";
import { Connections } from "./connections.ts";

const MAX_REDIRECTS = 10;
const MAX_DOCUMENT_BYTES = 32 * 2 ** 20;
const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 20_000;
const DEFAULT_RETRIES = 2;
const DEFAULT_TIMEOUT_SECONDS = 30;

/** `authorization` goes to the URL's own origin, and to no other that it redirects to. */
export type Request = { readonly url: URL; readonly authorization?: string | undefined };

/** `url` is where the redirects ended. */
export type Document = {
  readonly url: URL;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
};

type Response = Omit<Document, "body"> & { readonly statusCode: number; readonly body: IncomingMessage };

/** Without the password and the query, which may be a secret too. */
export const shown = (url: URL): string => url.origin + url.pathname;

/** Resolves an address that a server or a user gave. */
export function webUrl(address: string, base?: URL): URL {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new InstallError(`${base ? `${shown(base)} gave an address that` : "the address"} is not an http(s) URL.`);
  }
  if (base?.protocol === "https:" && url.protocol === "http:" && !isLoopback(url)) {
    throw new InstallError(`${shown(base)} points to ${shown(url)}, which is not protected by TLS.`);
  }
  return url;
}

export const basicAuthorization = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`;

const loginIn = ({ username, password }: URL): string | undefined =>
  username || password ? basicAuthorization(percentDecoded(username), percentDecoded(password)) : undefined;

class StatusError extends InstallError {
  readonly status: number;
  readonly retryAfterMs: number;

  constructor({ url, statusCode, headers }: Response) {
    const advice = statusCode === 401 || statusCode === 403 ? " Check the credentials for this host." : "";
    super(`${shown(url)} answered with status ${statusCode}.${advice}`);
    this.status = statusCode;
    this.retryAfterMs = Number(headers["retry-after"]) * 1000 || 0;
  }
}

class ConnectionError extends InstallError {}

function lost(url: URL, caught: unknown): ConnectionError {
  const reason = (caught instanceof Error && caught.message.trim()) || errorCode(caught);
  return new ConnectionError(`the connection to ${shown(url)} failed (${reason}).`);
}

async function* bodyOf({ url, body }: Response): AsyncGenerator<Buffer> {
  try {
    yield* body;
  } catch (caught) {
    throw lost(url, caught);
  }
}

const mayPass = (caught: unknown): boolean =>
  caught instanceof ConnectionError ||
  (caught instanceof StatusError && [408, 429, 500, 502, 503, 504].includes(caught.status));

const countIn = (text: string | undefined): number | undefined =>
  text && /^\d+$/.test(text) ? Number(text) : undefined;

/** GET requests, with proxies, redirects, deadlines and retries. Every failure is an `InstallError`. */
export class Http {
  readonly #env: Environment;
  readonly #signal: AbortSignal | undefined;
  readonly #timeoutMs: number;
  readonly #connections: Connections;

  constructor(env: Environment, signal: AbortSignal | undefined) {
    this.#env = env;
    this.#signal = signal;
    this.#connections = new Connections(env);
    this.#timeoutMs = (countIn(env.TF_REGISTRY_CLIENT_TIMEOUT) || DEFAULT_TIMEOUT_SECONDS) * 1000;
  }

  /** Undefined if the server has no such thing. */
  find(request: Request): Promise<Document | undefined> {
    return this.read(request).catch((caught) =>
      caught instanceof StatusError && caught.status === 404 ? undefined : Promise.reject(caught),
    );
  }

  read(request: Request): Promise<Document> {
    return this.#retrying(request, this.#env.TF_REGISTRY_DISCOVERY_RETRY, async ({ url, headers }, body) => {
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of body) {
        size += chunk.length;
        if (size > MAX_DOCUMENT_BYTES) throw new InstallError(`${shown(url)} sent more than a document can hold.`);
        chunks.push(chunk);
      }
      return { url, headers, body: Buffer.concat(chunks) };
    });
  }

  download(request: Request, path: string, transfer: Transfer): Promise<void> {
    return this.#retrying(request, this.#env.TF_PROVIDER_DOWNLOAD_RETRY, ({ headers }, body) => {
      transfer.bytes = 0;
      transfer.totalBytes = Number(headers["content-length"]) || undefined;
      async function* counted(): AsyncGenerator<Buffer> {
        for await (const chunk of body) {
          transfer.bytes = (transfer.bytes ?? 0) + chunk.length;
          yield chunk;
        }
      }
      return pipeline(counted, createWriteStream(path));
    });
  }

  close(): Promise<void> {
    return this.#connections.close();
  }

  async #retrying<T>(
    request: Request,
    retries: string | undefined,
    consume: (response: Response, body: AsyncIterable<Buffer>) => Promise<T>,
  ): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      try {
        const response = await this.#follow(request);
        return await consume(response, bodyOf(response));
      } catch (caught) {
        stopIfInterrupted(this.#signal);
        if (!mayPass(caught) || attempt >= (countIn(retries) ?? DEFAULT_RETRIES)) throw caught;
        const asked = caught instanceof StatusError ? caught.retryAfterMs : 0;
        const pause = Math.min(Math.max(asked, FIRST_PAUSE_MS * 2 ** attempt), LONGEST_PAUSE_MS);
        await sleep(pause, undefined, { signal: this.#signal }).catch(() => {});
      }
    }
  }

  async #follow(request: Request): Promise<Response> {
    let { url } = request;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      const own = url.origin === request.url.origin ? (loginIn(request.url) ?? request.authorization) : undefined;
      const response = await this.#send(url, loginIn(url) ?? own);
      const { statusCode, headers, body } = response;
      if (statusCode >= 200 && statusCode < 300) return response;
      body.on("error", () => {}).destroy();
      const redirects = [301, 302, 303, 307, 308].includes(statusCode);
      if (!redirects || typeof headers.location !== "string") throw new StatusError(response);
      url = webUrl(headers.location, url);
    }
    throw new InstallError(`${shown(request.url)} redirects more than ${MAX_REDIRECTS} times.`);
  }

  async #send(url: URL, authorization: string | undefined): Promise<Response> {
    try {
      const body = await this.#connections.get(url, authorization, this.#timeoutMs, this.#signal);
      return { url, statusCode: body.statusCode ?? 0, headers: body.headers, body };
    } catch (caught) {
      throw caught instanceof Failure ? caught : lost(url, caught);
    }
  }
}
