import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { describe, expect, onTestFinished, test } from "vitest";
import { freeze, isRunning } from "../support/processes.ts";
import { scratch } from "../support/scratch.ts";
import { describeWith, realProvider } from "../support/tools.ts";
import { bare, blockValue, start } from "./plugin-support.ts";

/** A provider that is a shell script, and that leaves its process id in a file. */
function scripted(body) {
  const directory = scratch({ provider: `#!/bin/sh\necho $$ > pid\n${body}\n` });
  const sockets = scratch();
  return {
    options: { executable: join(directory, "provider"), directory, env: { PATH: process.env.PATH, TMPDIR: sockets } },
    pid: () => Number(readFileSync(join(directory, "pid"), "utf8")),
    sockets,
  };
}

const real = (type) => scripted(`exec '${realProvider(`hashicorp/${type}`).executable}'`);

const onLinux = test.runIf(process.platform === "linux");

describe("a provider that does not start", () => {
  test.each([
    ["exits with an error", "echo no licence >&2; exit 3", /exited with status 3.*no licence/s],
    ["exits quietly", "exit 0", /exited with status 0/],
    ["prints something else", "echo hello; exec sleep 60", /printed "hello" in place of a handshake/],
    ["speaks an old protocol", "echo '1|4|unix|/x|grpc|'; exec sleep 60", /speaks plugin protocol 4/],
    ["names a socket that is not there", 'echo "1|5|unix|$PWD/x|grpc|"; exec sleep 60', /could not be reached/],
    ["listens on TCP without TLS", "echo '1|5|tcp|127.0.0.1:9|grpc|'; exec sleep 60", /would not use TLS/],
    ["hangs", "echo waiting for godot >&2; exec sleep 60", /did not answer within 2 seconds.*waiting for godot/s],
  ])("one that %s is an error, and leaves nothing behind", async (_, body, message) => {
    const { options, pid, sockets } = scripted(body);
    await expect(start("odd", { ...options, startTimeoutMs: 2000 })).rejects.toThrow(message);
    expect(isRunning(pid())).toBe(false);
    expect(readdirSync(sockets)).toEqual([]);
  });

  test("a file that cannot be run is an error", async () => {
    const executable = join(scratch({ provider: "text" }), "provider");
    await expect(start("odd", { executable })).rejects.toThrow(/Failed to start provider.*ermission denied/s);
  });
});

describeWith("providers", "a provider's process", () => {
  test("listens in a private directory, and close ends it", async () => {
    const { options, pid, sockets } = real("null");
    const provider = await start("null", options);
    expect(statSync(join(sockets, readdirSync(sockets)[0])).mode & 0o777).toBe(0o700);
    await provider.close();
    expect(isRunning(pid())).toBe(false);
    expect(readdirSync(sockets)).toEqual([]);
  });

  onLinux("one that is frozen is ended too", async () => {
    const { options, pid } = real("null");
    const provider = await start("null", options);
    await freeze(pid());
    await provider.close();
    expect(isRunning(pid())).toBe(false);
  });

  test("its death fails the call in flight, and later ones", async () => {
    const { options, pid } = real("time");
    const provider = await start("time", options);
    const { block } = (await provider.schemas()).resource("managed", "time_sleep");
    const [config, none] = [blockValue(block, { create_duration: "1h" }), blockValue(block, null)];
    const applying = provider.apply({ type: "time_sleep", prior: none, planned: bare(config), config });
    setTimeout(() => process.kill(pid(), "SIGKILL"), 100);
    await expect(applying).rejects.toThrow(/Plugin did not respond.*killed by SIGKILL before it answered Apply/);
    await expect(provider.validate("managed", "time_sleep", config)).rejects.toThrow(/Plugin did not respond/);
  });

  onLinux("a call that it does not answer after Stop is given up, unless it is an apply", async () => {
    const { options, pid } = real("time");
    const provider = await start("time", options);
    const { block } = (await provider.schemas()).resource("managed", "time_sleep");
    const [config, none] = [blockValue(block, { create_duration: "1ms" }), blockValue(block, null)];
    await freeze(pid());
    const applying = provider.apply({ type: "time_sleep", prior: none, planned: bare(config), config });
    const validating = provider.validate("managed", "time_sleep", config);
    await provider.interrupt();
    await expect(validating).rejects.toThrow(/Operation cancelled/);
    process.kill(pid(), "SIGCONT");
    // Whether the provider finishes or cancels depends on which of the two calls it takes up first.
    await expect(applying).resolves.toHaveProperty("problems");
  });

  test.each([
    ["is serving", () => real("null")],
    ["is still starting", () => scripted("exec sleep 60")],
  ])("one that %s does not outlive a killed engine", async (_, make) => {
    const { options, pid, sockets } = make();
    const outfile = join(options.directory, "engine.cjs");
    const settings = JSON.stringify({ ...options, source: { id: "a/b/c", host: "a", namespace: "b", type: "c" } });
    const contents = `import { startPlugin } from "./src/providers/plugin/start.ts"; startPlugin(${settings});`;
    const resolveDir = fileURLToPath(new URL("../..", import.meta.url));
    buildSync({ stdin: { contents, resolveDir }, bundle: true, platform: "node", outfile });
    const engine = spawn(process.execPath, [outfile], { stdio: "inherit" });
    onTestFinished(() => engine.kill("SIGKILL"));

    await expect.poll(pid, { timeout: 20_000 }).toBeGreaterThan(0);
    await new Promise((resolve) => setTimeout(resolve, 300));
    expect(isRunning(pid())).toBe(true);
    engine.kill("SIGKILL");
    await once(engine, "exit");
    await expect.poll(() => isRunning(pid()), { timeout: 10_000 }).toBe(false);
    await expect.poll(() => readdirSync(sockets), { timeout: 10_000 }).toEqual([]);
  });
});
