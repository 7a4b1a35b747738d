import { chmodSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project } from "../cli/project.ts";
import { scratch } from "../support/scratch.ts";
import { describeWith, realProvider } from "../support/tools.ts";

const NEEDS = 'terraform {\n required_providers {\n big = { source = "example.com/test/big" }\n }\n}\n';
const using = (type, settings = "") =>
  `${NEEDS}provider "big" {\n${settings}\n}\nresource "${type}" "it" {\n provider = big\n${type.startsWith("tls") ? 'algorithm = "ED25519"' : ""}\n}\n`;

/** A root module with one large provider. It runs the real one that a variable names, or else a file. */
function withLargeProvider(configuration, { showsNames = true } = {}) {
  const cases = ["tls", "null"].map((type) => `${type}) exec '${realProvider(`hashicorp/${type}`).executable}' ;;`);
  const names = showsNames ? "TF_PLUGIN_MAGIC_COOKIE SERVICE_ACCESS_TOKEN" : "";
  const path = `example.com/test/big/1.0.0/${realProvider("hashicorp/tls").platform}/terraform-provider-big`;
  const mirror = scratch({
    [path]: `#!/bin/sh\n# ${names}\ncase \${SHAPE_OF_SCHEMAS:-$(cat shape)} in ${cases.join(" ")} esac\nexit 1\n`,
  });
  chmodSync(join(mirror, path), 0o755);
  truncateSync(join(mirror, path), 101 * 2 ** 20);
  const cache = scratch();
  const root = project({ "main.tf": configuration, shape: "tls" }, { PLUMB_CACHE_DIR: cache });
  root.must("init", `-plugin-dir=${mirror}`);
  /** How often the provider was asked for its schemas, and to validate its configuration. */
  const asked = (command, env = {}) => {
    const { stderr } = root.must(...command.split(" "), { env: { TF_LOG: "trace", ...env } });
    const received = stderr.split("\n").filter((line) => line.includes("Received request"));
    const count = (call) => received.filter((line) => line.includes(`tf_rpc="${call}"`)).length;
    return [count("GetProviderSchema"), count("PrepareProviderConfig")];
  };
  return { ...root, asked, cache };
}

const proxy = (url, password) => `proxy {\n url = "${url}"\n username = "me"\n password = "${password}"\n}`;

describeWith("providers", "what a large provider has answered", () => {
  test("serves a job with another id and other credentials, but not one with other settings", () => {
    const root = withLargeProvider(using("tls_private_key", proxy("http://127.0.0.1:1", "first-password")));
    const job = (id) => ({ CI_JOB_ID: id, HOSTNAME: id, TF_VAR_commit: id, SERVICE_ACCESS_TOKEN: `token-${id}` });
    expect(root.asked("plan", job("1"))).toEqual([1, 1]);
    expect(root.asked("apply -auto-approve", job("2"))).toEqual([0, 0]);
    root.write(using("tls_private_key", proxy("http://127.0.0.1:1", "second-password")));
    expect(root.asked("plan", job("2"))).toEqual([0, 1]);
    expect(root.asked("validate", job("3"))).toEqual([1, 1]);
    expect(root.asked("plan", { ...job("4"), BIG_BUILT_AT_RUN_TIME: "1" })).toEqual([1, 1]);
    expect(root.asked("plan", { ...job("5"), PLUMB_NO_CACHE: "1" })).toEqual([1, 1]);

    root.write(using("tls_private_key", proxy("ftp://127.0.0.1:1", "second-password")));
    expect(root.run("plan", { env: job("6") }).said).toContain("Invalid URL scheme");
    const entries = readdirSync(join(root.cache, "v1")).map((name) => readFileSync(join(root.cache, "v1", name)));
    expect(Buffer.concat(entries).toString("latin1")).not.toMatch(/-password|token-\d/);
  });

  test("follows the value of a variable that the binary names", () => {
    const root = withLargeProvider(using("tls_private_key"));
    expect(root.asked("plan", { SHAPE_OF_SCHEMAS: "tls" })).toEqual([1, 1]);
    expect(root.run("plan", { env: { SHAPE_OF_SCHEMAS: "null" } }).said).toContain("Invalid resource type");
    expect(root.asked("plan", { SHAPE_OF_SCHEMAS: "tls" })).toEqual([0, 0]);
  });

  test("is asked for again, before any error is reported, if something else has changed it", () => {
    const root = withLargeProvider(using("tls_private_key"));
    root.must("plan");
    writeFileSync(join(root.directory, "shape"), "null");
    root.write(using("null_resource"));
    expect(root.must("plan").said).toContain("null_resource.it will be created");
    expect(root.asked("plan")).toEqual([0, 0]);
  });

  test("is not kept if the binary hides which variables it reads", () => {
    const root = withLargeProvider(using("tls_private_key"), { showsNames: false });
    expect([root.asked("plan"), root.asked("plan")].flat()).toEqual([1, 1, 1, 1]);
  });
});
