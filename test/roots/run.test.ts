import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { jobsOf } from "../../src/tools/roots/waves.ts";
import { project, thing } from "../cli/project.ts";
import { describeWith, tools } from "../support/tools.ts";
import { holding, passingOn, reading, repository, statuses } from "./repository.ts";

const recorded = (repo, name) => JSON.parse(repo.read(`${name}/terraform.tfstate`)).outputs.value?.value;
const running = (command) => `provisioner "local-exec" { command = "${command}" }`;

test("a failure stops only its dependents, and a second run carries on", () => {
  const repo = repository({
    "net/main.tf": holding('"one"', running("test -e ../ready")),
    "app/main.tf": passingOn("net"),
    "other/main.tf": holding("1", running("echo made >> ../log")),
  });
  const first = repo.json("apply", "-auto-approve");
  expect(statuses(first)).toEqual({ net: "failed", other: "applied", app: "blocked" });
  expect(first.roots[0].note).toContain("local-exec provisioner error");

  repo.write({ ready: "" });
  const { stdout } = repo.must("roots", "apply", "-verify", { input: "yes\n" });
  expect(stdout).toContain("3 roots: 2 applied, 1 unchanged.");
  expect([recorded(repo, "app"), repo.read("log")]).toEqual(["one", "made\n"]);
  expect(readdirSync(join(repo.directory, "app/.terraform"))).not.toContain("plumb-roots.tfplan");
});

test("nothing changes until every plan passes guard, also the plan of a root whose inputs will change", () => {
  const replaced = "triggers_replace = data.terraform_remote_state.net.outputs.value";
  const repo = repository({
    "plumb.hcl": 'guard { protected = ["terraform_data.it"] }',
    "net/main.tf": holding('"one"'),
    "app/main.tf": passingOn("net", replaced),
  });
  repo.must("roots", "apply", "-auto-approve");

  repo.write({ "net/main.tf": holding('"two"'), "app/main.tf": passingOn("net", "triggers_replace = 1") });
  expect(statuses(repo.json("apply", "-auto-approve"))).toEqual({ net: "held", app: "refused" });
  expect(recorded(repo, "net")).toBe("one");

  repo.write({ "app/main.tf": passingOn("net", replaced) });
  expect(statuses(repo.json("apply", "-auto-approve", "-base=main"))).toEqual({ net: "held", app: "refused" });
  expect(recorded(repo, "net")).toBe("one");

  repo.must("roots", "apply", "-auto-approve", "-incident=fire", "-allow=protected:terraform_data.it");
  expect(recorded(repo, "app")).toBe("two");
});

test("only a missing output lets a root wait, and an empty choice is not all roots", () => {
  const repo = project({
    "net/main.tf": holding("1"),
    "app/main.tf": passingOn("net") + thing("bad", "nope = 1"),
  });
  const { status, stdout } = repo.run("roots", "apply", "-auto-approve");
  expect([status, stdout]).toEqual([1, expect.stringContaining("2 roots: 1 failed, 1 held.")]);
  expect(repo.must("roots", "apply", "-auto-approve", "-names=[]").stdout).toContain("0 roots.");
  for (const flag of ["-names=", "-base=", "typo"])
    expect(repo.run("roots", "apply", "-auto-approve", flag).status).toBe(1);
  expect(repo.run("roots", "apply", "net", { input: "no\n" }).stdout).toContain("It was not approved.");
  expect(repo.run("roots", "plan", "net", "-engine=absent").said).toContain("absent was not found");
  expect(repo.has("net/terraform.tfstate")).toBe(false);
});

test("a root does not wait for a state that no root will store", () => {
  const repo = project({ "net/main.tf": holding("1"), "app/main.tf": passingOn("net") + reading("absent") });
  expect(repo.run("roots", "apply", "-auto-approve").stdout).toContain("2 roots: 1 failed, 1 held.");
});

test("a root without changes has its state record what the configuration now says", () => {
  const others = `variable "token" { ephemeral = true }\n${thing("other")}`;
  const repo = project({
    "plumb.hcl": 'root "a" { var_files = ["a.tfvars"] }',
    "a.tfvars": 'token = "made-up"',
    "a/main.tf": others + thing("kept"),
  });
  repo.must("roots", "apply", "-auto-approve");
  const lifecycle = "lifecycle {\ndestroy = false\ncreate_before_destroy = true\n}";
  repo.write({ "a/main.tf": others + thing("kept", "depends_on = [terraform_data.other]", lifecycle) });
  expect(repo.must("-chdir=a", "plan", "-var=token=x").said).toContain("terraform_data.kept would be destroyed");

  const { stdout } = repo.must("roots", "apply", "-format=json", "-auto-approve");
  expect(JSON.parse(stdout).roots).toEqual([
    { name: "a", status: "unchanged", changes: [], outputs: [], findings: [] },
  ]);
  expect(JSON.parse(repo.read("a/terraform.tfstate")).resources[0].instances).toMatchObject([
    { skip_destroy: true, create_before_destroy: true, dependencies: ["terraform_data.other"] },
  ]);
  repo.write({ "a/main.tf": others + thing("kept") });
  expect(repo.must("-chdir=a", "plan", "-var=token=x").said).toContain("terraform_data.kept would be forgotten");
});

test("a root without changes takes its new encryption key", () => {
  const repo = project({ "a/main.tf": thing("a") });
  repo.must("roots", "apply", "-auto-approve");
  repo.write({
    "a/key.tf": `terraform {
      encryption {
        key_provider "pbkdf2" "main" { passphrase = "a-long-made-up-passphrase" }
        method "aes_gcm" "main" { keys = key_provider.pbkdf2.main }
        method "unencrypted" "old" {}
        state {
          method = method.aes_gcm.main
          fallback { method = method.unencrypted.old }
        }
      }
    }`,
  });
  expect(repo.must("roots", "apply", "-auto-approve").stdout).toContain("1 unchanged");
  expect(JSON.parse(repo.read("a/terraform.tfstate"))).toHaveProperty("encrypted_data");
});

function expectWarningsInReports(...flags) {
  const repo = project({
    "a/main.tf": `variable "key" {
      default   = "a-made-up-secret"
      sensitive = true
    }
    check "up" {
      assert {
        condition     = var.key == ""
        error_message = "It is down for \${nonsensitive(var.key)}."
      }
    }`,
  });
  const text = repo.must("roots", "plan", "-out=results.json", ...flags).stdout;
  const markdown = repo.must("roots", "report", "-format=markdown", "results.json").stdout;
  expect(JSON.parse(repo.read("results.json")).roots[0].warnings).toMatchObject([
    { summary: "Check block assertion failed", place: "main.tf:7" },
  ]);
  for (const report of [text, markdown, repo.read("results.json")]) {
    expect(report).toContain("It is down for");
    expect(report).not.toContain("a-made-up-secret");
  }
}

test("a plan's warnings are in every report, without secrets", () => expectWarningsInReports());

test("-verify names what does not settle", () => {
  const repo = project({ "a/main.tf": thing("a", "input = uuid()") });
  const { status, said } = repo.run("roots", "apply", "-auto-approve", "-verify");
  expect([status, said]).toEqual([2, expect.stringContaining("next plan is not empty. terraform_data.a input")]);
});

test("an interrupt stops the running apply, which saves its state, and starts no other", async () => {
  const wait = running("touch ../waiting; for i in $(seq 600); do test -e ../go && exit; sleep 0.05; done");
  const repo = project({ "a/main.tf": holding("1", wait), "b/main.tf": holding("1") });
  const run = repo.start("roots", "apply", "-auto-approve", "-jobs=1");
  await expect.poll(() => repo.has("waiting"), { timeout: 30_000 }).toBe(true);
  run.child.kill("SIGINT");
  expect((await run.ended).status).toBe(1);
  expect([repo.has("a/terraform.tfstate"), repo.has("b/terraform.tfstate")]).toEqual([true, false]);
});

test("report fails for a root whose job left no result, and keeps names as text", () => {
  const name = "@team `x` <b>";
  const repo = repository({ [`${name}/main.tf`]: thing("a"), "b/main.tf": "" });
  repo.must("roots", "plan", name, "-out=results/1.json");
  repo.write({ "results/2.json": "" });
  const { status, stdout } = repo.run("roots", "report", "-all", "-format=markdown", "results");
  expect([status, stdout]).toEqual([1, expect.stringContaining("### No result (1)\n\n- `b`")]);
  expect(stdout).toContain(`- \`\`${name}\`\``);
  expect(repo.run("roots", "report", "results").said).toContain("Not a file of results");
});

test("jobs keep within the limits, and every root runs once, after all that it depends on", () => {
  const graphs = fc.array(fc.array(fc.nat(), { maxLength: 2 }), { maxLength: 60, size: "max" });
  const limits = fc.record({ waves: fc.integer({ min: 1, max: 5 }), jobs: fc.integer({ min: 1, max: 30 }) });
  const holds = (graph, limit) => {
    const steps = graph.map((picks, name) => ({ root: { name }, after: name ? picks.map((pick) => pick % name) : [] }));
    const { waves } = jobsOf(steps, limit);
    expect([waves.length <= limit.waves, waves.flat().length <= limit.jobs]).toEqual([true, true]);
    expect(waves.flat(2).sort((a, b) => a - b)).toEqual([...graph.keys()]);
    waves.forEach((jobs, wave) => {
      for (const job of jobs) {
        const before = (at) => [...waves.slice(0, wave).flat(2), ...job.slice(0, at)];
        expect(job.every((name, at) => steps[name].after.every((other) => before(at).includes(other)))).toBe(true);
      }
    });
  };
  fc.assert(fc.property(graphs, limits, holds), { seed: 7, numRuns: 200 });
});

describeWith("clients", "with Terraform as the engine", () => {
  test("it applies in order, with variable files, and finds drift without showing a value", () => {
    const engine = `-engine=${tools("clients").program("terraform")}`;
    const repo = repository({
      "plumb.hcl": 'root "net" { var_files = ["common.tfvars"] }',
      "common.tfvars": 'text = "hunter2"',
      "net/main.tf": `variable "text" {}\n${holding("var.text")}resource "local_file" "f" {\n  filename = "f"\n  content = var.text\n}\n`,
      "app/main.tf": passingOn("net"),
    });
    expect(statuses(repo.json("apply", "-auto-approve", engine))).toEqual({ net: "applied", app: "applied" });
    expect(recorded(repo, "app")).toBe("hunter2");

    rmSync(join(repo.directory, "net/f"));
    for (const flags of [[engine], []]) {
      const { status, stdout } = repo.run("roots", "drift", "net", ...flags);
      expect([status, stdout]).toEqual([2, "\nDrifted\n  net\n    missing local_file.f\n\n1 root: 1 drifted.\n"]);
    }
  });

  test("its warnings are in every report, without secrets", () =>
    expectWarningsInReports(`-engine=${tools("clients").program("terraform")}`));

  test("a secret that a provider echoes in an error stays out of the report", () => {
    const repo = repository({
      "a/main.tf": 'resource "local_file" "f" {\n  filename = sensitive("hunter2-hunter2")\n  content = ""\n}\n',
      "a/hunter2-hunter2/in-the-way": "",
    });
    const [{ note }] = repo.json("apply", "-auto-approve", `-engine=${tools("clients").program("terraform")}`).roots;
    expect(note).toContain("is a directory");
    expect(note).not.toContain("hunter2");
  });
});

describeWith("clients", "with OpenTofu as the engine", () => {
  test("a root waits for a state that does not exist yet", () => {
    const repo = repository({ "net/main.tf": holding("1"), "app/main.tf": passingOn("net") });
    const engine = `-engine=${tools("clients").program("tofu")}`;
    expect(statuses(repo.json("apply", "-auto-approve", engine))).toEqual({ net: "applied", app: "applied" });
  });
});
