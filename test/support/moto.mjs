import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const MOTO = fileURLToPath(new URL("../../.tools/references/bin/moto_server", import.meta.url));

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Starts an empty AWS API on loopback. `env` points every AWS client at it. */
export async function startMoto() {
  const port = await freePort();
  const server = spawn(MOTO, ["-H", "127.0.0.1", "-p", String(port)], { stdio: "ignore" });
  await once(server, "spawn");
  const url = `http://127.0.0.1:${port}`;
  const env = {
    AWS_ENDPOINT_URL: url,
    AWS_ACCESS_KEY_ID: "test",
    AWS_SECRET_ACCESS_KEY: "test",
    AWS_EC2_METADATA_DISABLED: "true",
  };
  while (server.exitCode === null && server.signalCode === null) {
    if (await fetch(`${url}/moto-api/`).catch(() => undefined)) return { url, env, stop: () => server.kill() };
    await sleep(100);
  }
  throw new Error("moto_server stopped before it answered");
}
