import { hash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { writeFiles } from "../../support/scratch.ts";
import { describeWith } from "../../support/tools.ts";
import { storeContract } from "../contract.ts";
import { historyContract } from "../history.ts";
import { backendBlock, project } from "../project.ts";
import { unique } from "../servers.ts";
import { hcpStandIn } from "./hcp-stand-in.ts";
import { useLoopback } from "./loopback.ts";
import { terraform, turnsWithTerraform } from "./turns.ts";

const [HOST, REGISTRY] = ["tfe.example", "registry.example"];
const ONE = { "main.tf": 'resource "terraform_data" "a" {}\noutput "name" { value = terraform.workspace }' };

const loopback = useLoopback(HOST, REGISTRY);
const hcp = hcpStandIn();

beforeAll(async () => loopback.routes.set(HOST, await loopback.serve(hcp.answer)) && undefined);

/** An organization of its own, with workspaces of these names or settings. */
function backendWith(type, workspaces, ...existing) {
  const organization = unique();
  for (const one of existing) hcp.add(organization, one.name ?? one, one.name ? one : {});
  return {
    type,
    settings: { hostname: HOST, organization, workspaces },
    env: { ...loopback.env, TF_TOKEN_tfe_example: "made-up" },
  };
}

const workspaceOf = ({ settings }, name) =>
  hcp.workspaces.find((one) => one.organization === settings.organization && one.name === name);

describe("remote", () => {
  const fresh = async () => backendWith("remote", { name: "app" }, "app");
  storeContract({ fresh }, "remote");
  turnsWithTerraform(fresh, { isJournalLocal: true });

  test("a prefix chooses among the workspaces, and is no part of their local names", async () => {
    const { must, run } = project(
      ONE,
      backendWith("remote", { prefix: "app-" }, "app-dev", "app-prod", "app-test", "my-app-x"),
    );
    expect((await run("init")).output).toMatch(/Choose among dev,\s+prod,\s+test /);
    await must("workspace select prod");
    expect(await must("apply -auto-approve")).toMatch(/name = "prod"/);
    await must("workspace new more");
    await must("workspace delete dev");
    expect(await must("workspace list")).toBe("* more\n  prod\n  test\n\n");
  });
});

describe("cloud", () => {
  const fresh = async () => backendWith("cloud", { name: "app" }, "app");
  turnsWithTerraform(fresh, { isJournalLocal: true });
  historyContract(fresh);

  describeWith("references", "with tags", () => {
    test.each([[["web"]], [{ tier: "web" }]])("%j choose the workspaces, and a new one gets them", async (tags) => {
      const backend = backendWith(
        "cloud",
        { tags },
        { name: "prod", tags: ["web"], bindings: [{ key: "tier", value: "web" }] },
        "other",
      );
      const [ours, theirs] = [project(ONE, backend), project(ONE, backend)];
      await ours.must("init");
      await theirs.must("init", terraform);
      expect(await theirs.must("apply -auto-approve")).toMatch(/name = "prod"/);
      await ours.must("workspace new dev");
      expect(await ours.must("workspace list", terraform)).toMatch(/\* dev\n +prod\n\n/);
    });
  });

  test("a local state moves to a workspace that init creates, with its outputs, and back", async () => {
    const backend = backendWith("cloud", { name: "new" });
    const { must, write } = project(ONE, undefined);
    await must("apply -auto-approve");
    write({ "backend.tf.json": backendBlock(backend) });
    await must("init", { env: backend.env, input: "yes\n" });
    expect(await must("apply -auto-approve", backend)).toMatch(/0 added/);
    expect(hcp.versionsOf(workspaceOf(backend, "new"))[0].outputs).toEqual({
      name: { sensitive: false, type: "string", value: "new" },
    });
    const reader = `data "terraform_remote_state" "it" {\n backend = "remote"\n config = ${JSON.stringify(backend.settings)}\n}
      output "read" { value = data.terraform_remote_state.it.outputs.name }`;
    expect(await project({ "main.tf": reader }).must("plan", backend)).toMatch(/read = "new"/);
    write({ "backend.tf.json": "{}" });
    await must("init -force-copy", backend);
    expect(await must("apply -auto-approve")).toMatch(/0 added[\s\S]*name = "default"/);
  });

  test.each([[["app"]], [{ team: "app" }]])(
    "workspaces with a prefix keep their names and states, and get the tags %j",
    async (tags) => {
      const old = backendWith("remote", { prefix: "app-" }, "app-dev", "app-prod", "dev");
      const { must, write } = project(ONE, old);
      await must("init", { env: { TF_WORKSPACE: "dev" } });
      await must("workspace select dev");
      await must("apply -auto-approve");
      write({
        "backend.tf.json": backendBlock({ type: "cloud", settings: { ...old.settings, workspaces: { tags } } }),
      });
      await must("init -force-copy");
      expect(await must("workspace list")).toBe("* app-dev\n  app-prod\n\n");
      expect(await must("state list")).toBe("terraform_data.a\n");
      expect(hcp.versionsOf(workspaceOf(old, "dev"))).toEqual([]);
    },
  );

  test("a workspace that lacks the tags is not taken for ours, by a migration or by its name", async () => {
    const backend = backendWith("cloud", { tags: ["app"] }, "dev");
    const { must, run, write } = project(ONE, undefined);
    await must("workspace new dev");
    await must("apply -auto-approve");
    write({ "backend.tf.json": backendBlock(backend) });
    expect((await run("init -force-copy", backend)).output).toMatch(/someone\s+else's/);
    expect((await project(ONE, backend).run("init", { env: { TF_WORKSPACE: "dev" } })).output).toMatch(
      /someone\s+else's/,
    );
    hcp.add(backend.settings.organization, "ours", { tags: ["app"] });
    const other = project(ONE, backend);
    await other.must("init");
    for (const command of ["apply -auto-approve", "state list", "state history"])
      expect((await other.run(command, { env: { TF_WORKSPACE: "dev" } })).output).toMatch(/someone\s+else's/);
    expect(hcp.versionsOf(workspaceOf(backend, "dev"))).toEqual([]);
  });

  describeWith("references", "a missing workspace that TF_WORKSPACE names", () => {
    test.each([
      ["cloud", undefined],
      ["cloud", { tags: ["app"] }],
      ["cloud", { name: "typo" }],
      ["remote", { prefix: "app-" }],
    ])("is created under %s with %j only if Terraform creates it", async (type, workspaces) => {
      const outcomeOf = async (engine) => {
        const backend = backendWith(type, workspaces, { name: "app-real", tags: ["app"] });
        const { status } = await project(ONE, backend).run("init -input=false", {
          ...engine,
          env: { TF_WORKSPACE: "typo" },
        });
        return [status, hcp.workspaces.filter((one) => one.organization === backend.settings.organization).length];
      };
      expect(await outcomeOf({})).toEqual(await outcomeOf(terraform));
    });
  });

  test("a workspace that runs remotely is refused with the way out, and its state can still be read", async () => {
    const { must, run } = project(ONE, backendWith("cloud", { name: "app" }, { name: "app", mode: "remote" }));
    await must("init");
    for (const command of ["plan -lock=false", "apply -auto-approve"])
      expect((await run(command)).output).toMatch(/runs remotely[\s\S]*"Local"/);
    await must("apply -auto-approve", { env: { TF_FORCE_LOCAL_BACKEND: "1" } });
    expect(await must("state list")).toBe("terraform_data.a\n");
  });

  test("a token that may not read the state does not find it empty", async () => {
    const { must, run } = project(ONE, await fresh());
    await must("init");
    await must("apply -auto-approve");
    expect((await run("plan", { env: { TF_TOKEN_tfe_example: "blind" } })).output).toMatch(/may not read the state/);
  });
});

describe("login", () => {
  const credentialsPath = ({ directory }) => join(directory, ".terraform.d/credentials.tfrc.json");
  const tokensIn = (place) => JSON.parse(readFileSync(credentialsPath(place), "utf8")).credentials;

  test("keeps a pasted token that the service accepts, beside the others, until logout", async () => {
    const others = { "other.example": { token: "kept" } };
    const backend = { ...backendWith("cloud", { name: "app" }, "app"), env: loopback.env };
    const place = project(
      { ...ONE, ".terraform.d/credentials.tfrc.json": JSON.stringify({ credentials: others }) },
      backend,
    );
    expect((await place.run("init")).output).toMatch(/plumb login tfe.example/);
    expect((await place.run(`login ${HOST}`, { input: "yes\nwrong\n" })).output).toMatch(/does not accept/);
    expect(await place.must(`login ${HOST}`, { input: "yes\nmade-up\n" })).not.toMatch(/made-up/);
    expect(statSync(credentialsPath(place)).mode & 0o777).toBe(0o600);
    await place.must("init");
    await place.must(`logout ${HOST}`);
    expect(tokensIn(place)).toEqual(others);
  });

  test("gets a token by OAuth, and gives it to the credentials helper", async () => {
    let asked = null;
    const registry = ({ url, body }) => {
      if (url.pathname !== "/token")
        return [200, { "login.v1": { client: "cli", authz: "/authorize", token: "/token" } }];
      const sent = new URLSearchParams(`${body}`);
      const isProved = hash("sha256", sent.get("code_verifier"), "base64url") === asked.get("code_challenge");
      return isProved && sent.get("code") === "once" ? [200, { access_token: "issued" }] : [400];
    };
    loopback.routes.set(REGISTRY, await loopback.serve(registry));
    const place = project({ ".terraformrc": 'credentials_helper "file" {}' });
    writeFiles(place.directory, {
      ".terraform.d/plugins/terraform-credentials-file": '#!/bin/sh\n(echo "$@"; cat) > given',
    });
    const { output, ended } = place.start(`login ${REGISTRY}`, { input: "yes\n", env: loopback.env });
    asked = new URL((await vi.waitUntil(() => /https:\S+authorize\S+/.exec(output()), 30_000))[0]).searchParams;
    expect((await fetch(`${asked.get("redirect_uri")}?code=forged&state=other`)).status).toBe(400);
    await fetch(`${asked.get("redirect_uri")}?code=once&state=${asked.get("state")}`);
    expect(await ended).toMatchObject({ status: 0 });
    expect(readFileSync(join(place.directory, "given"), "utf8")).toBe(`store ${REGISTRY}\n{"token":"issued"}`);
  });
});
