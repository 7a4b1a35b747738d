// How a backend calls its service, by itself or under an SDK: through plumb's HTTP client, which obeys the proxies and
// authorities that Terraform does, and hears interrupts.
import { error } from "../../base/diagnostic.ts";
import type { Route } from "../../system/http/agents.ts";
import { HttpClient, type HttpReply, type HttpRequest, isServerTrouble, safeUrl } from "../../system/http/client.ts";
import { proxiesOf } from "../../system/http/proxy.ts";
import { Unavailable } from "../store.ts";
import type { BackendContext } from "./backend.ts";
import { unreachable } from "./unreachable.ts";

export type Reply = HttpReply<Buffer>;

/** Rejects if the service cannot be reached, or is still in trouble after the retries. */
export type Send = (request: HttpRequest & { readonly retries?: number }) => Promise<Reply>;

const RETRYING = { retries: 5, firstPauseMs: 200, longestPauseMs: 10_000 };

export function serviceClient({ env, signal }: Pick<BackendContext, "env" | "signal">, route?: Partial<Route>): Send {
  const client = new HttpClient({ env, signal, proxies: proxiesOf(env), ...route });
  return async ({ retries = RETRYING.retries, ...request }) => {
    const { buffer } = await import("node:stream/consumers");
    const reply = await client
      .send({ ...RETRYING, retries, request: () => request, readBody: ({ body }) => buffer(body) })
      .catch(unreachable);
    if (!isServerTrouble(reply)) return reply;
    const said = `${reply.headers["content-type"]}`.includes("html") ? "" : asQuoted(reply.body.toString());
    const detail = `${safeUrl(reply.url)} keeps answering HTTP ${reply.status}. ${said}`.trim();
    throw new Unavailable([error("failed-to-reach-the-backend", detail)]);
  };
}

/** The service's time as it answered. */
export const timeOf = (date: string | null | undefined): number | undefined => Date.parse(date ?? "") || undefined;

/** Someone else wrote this, and it goes to a terminal. */
export const asQuoted = (text: string): string =>
  text
    .replace(/\p{Cc}+/gu, " ")
    .trim()
    .slice(0, 400);

/** For an SDK that takes a `fetch`. */
export const fetchThrough =
  (send: Send): typeof fetch =>
  async (input, init) => {
    const request = new Request(input, { ...init, duplex: "half" });
    const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
    const { authorization, ...headers } = Object.fromEntries(request.headers);
    const credentials = authorization ? { authorization } : undefined;
    // Nothing here would unpack the reply.
    delete headers["accept-encoding"];
    const reply = await send({ method: request.method, url: new URL(request.url), headers, credentials, body });
    return new Response(reply.body.length > 0 ? new Uint8Array(reply.body) : null, {
      status: reply.status,
      headers: Object.entries(reply.headers).map(([name, value]): [string, string] => [name, `${value}`]),
    });
  };
