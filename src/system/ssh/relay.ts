// ssh cannot use an HTTP proxy by itself, so it connects to a port on loopback, which leads through the proxy.
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import type { Environment } from "../environment.ts";
import { systemAuthorities } from "../http/agents.ts";
import { basicAuthorization } from "../http/client.ts";

export type HttpProxy = { readonly url: URL; readonly user: string | undefined; readonly password: string | undefined };

export async function relayThrough(
  { url, user, password = "" }: HttpProxy,
  host: string,
  port: number,
  env: Environment,
) {
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const trust = url.protocol === "https:" && { ca: await systemAuthorities(env) };
  const path = `${host.includes(":") ? `[${host}]` : host}:${port}`;
  const headers = { host: path, ...(user && { "proxy-authorization": basicAuthorization(user, password) }) };
  const server = createServer((client) => {
    const tunnel = request(url, { method: "CONNECT", path, headers, agent: false, ...trust });
    client.on("error", () => {}).on("close", () => tunnel.destroy());
    tunnel.on("error", () => client.destroy());
    tunnel.end().on("connect", ({ statusCode }, remote: Socket, head: Buffer) => {
      remote.on("error", () => {}).on("close", () => client.end());
      client.on("close", () => remote.destroy());
      if (statusCode !== 200) return void remote.destroy();
      client.write(head);
      remote.pipe(client).pipe(remote);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { port: (server.address() as AddressInfo).port, close: (): void => void server.close() };
}
