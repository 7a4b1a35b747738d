// The servers that some workloads talk to. Each gives its URL, the variables that point clients at it, and a way to stop.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { startMoto } from "../test/support/moto.mjs";

const LATENCY_MS = 200;

/** The first call to EC2 loads that service, which no engine should be charged for. */
async function startWarmMoto() {
  const moto = await startMoto();
  const authorization =
    "AWS4-HMAC-SHA256 Credential=test/20200101/us-east-1/ec2/aws4_request, SignedHeaders=host, Signature=0";
  await fetch(moto.url, {
    method: "POST",
    headers: { authorization },
    body: new URLSearchParams({ Action: "DescribeVpcs", Version: "2016-11-15" }),
  });
  return moto;
}

/** A REST collection that takes as long to answer as a cloud does. */
async function startSlowApi() {
  const things = new Map();
  const server = createServer(async (request, reply) => {
    const creates = request.method === "POST";
    const [posted] = await Promise.all([creates && json(request), sleep(LATENCY_MS)]);
    const id = creates ? `t${things.size}` : request.url.split("/")[2];
    if (creates) things.set(id, { ...posted, id });
    reply.writeHead(things.has(id) ? 200 : 404).end(JSON.stringify(things.get(id) ?? {}));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, env: {}, stop: () => server.close() };
}

export const SERVICES = { aws: startWarmMoto, remote: startSlowApi };
