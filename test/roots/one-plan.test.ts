import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { cleanEnv, jsonLines, thing } from "../cli/project.ts";
import { describeWith, tools } from "../support/tools.ts";
import { holding, passingOn, reading, repository, statuses } from "./repository.ts";

const OUTPUTS = "data.terraform_remote_state.net.outputs";
const zones = (...names) => `output "zones" { value = ${JSON.stringify(names)} }`;
const HOSTS = reading("net") + thing("host", `for_each = toset(${OUTPUTS}.zones)`);
const objects = (repo, root) =>
  repo
    .run(`-chdir=${root}`, "state", "list")
    .stdout.split("\n")
    .filter((id) => id.startsWith("terraform_data"));

test("what needs an unknown output is deferred, and only created", () => {
  const net = (generation) =>
    `${thing("vpc", `triggers_replace = ${generation}`)}output "zones" { value = [terraform_data.vpc.id] }`;
  const repo = repository({
    "net/main.tf": net(1),
    "app/main.tf": `${HOSTS}output "value" { value = length(terraform_data.host) }`,
    "dns/main.tf": passingOn("app"),
  });
  const planned = repo.json("plan", "-contract-out=.terraform/c.json");
  expect(planned.roots.map(({ status, deferred }) => [status, deferred])).toEqual([
    ["planned", undefined],
    ["planned", ["terraform_data.host", "output.value"]],
    ["planned", undefined],
  ]);
  repo.must("roots", "apply", "-auto-approve", "-contract=.terraform/c.json");
  const hosts = objects(repo, "app");
  expect(hosts).toHaveLength(1);

  repo.write({ "net/main.tf": net(2) });
  const applied = repo.json("apply", "-auto-approve");
  expect(statuses(applied)).toEqual({ net: "applied", app: "refused", dns: "blocked" });
  expect([applied.roots[1].findings[0], objects(repo, "app")]).toMatchObject([
    { rule: "beyond-contract", address: hosts[0] },
    hosts,
  ]);
  expect(statuses(repo.json("apply", "-auto-approve")).app).toBe("applied");
});

test("a removed output fails the plan if another root reads it, chosen or not", () => {
  const repo = repository({
    "net/main.tf": `${zones("a")}\noutput "spare" { value = 1 }`,
    "app/main.tf": `${reading("net")}locals { net = ${OUTPUTS} }\n${thing("a", "input = [local.net.zones, try(local.net.spare, 0)]")}`,
  });
  repo.must("roots", "apply", "-auto-approve");
  repo.write({ "net/main.tf": "# nothing" });
  expect(statuses(repo.json("plan"))).toEqual({ net: "planned", app: "failed" });
  expect(repo.json("plan", "net").roots).toMatchObject([
    { status: "failed", note: 'It removes the output "zones", which app reads at app/main.tf:7.' },
  ]);
});

test("roots are destroyed from the top, and none from under one that stays", () => {
  const noting = (name) => `provisioner "local-exec" {\n when = destroy\n command = "echo ${name} >> ../log"\n}`;
  const repo = repository({
    "net/main.tf": holding("1", noting("net")),
    "app/main.tf": passingOn("net", noting("app")),
  });
  repo.must("roots", "apply", "-auto-approve");
  expect(repo.run("roots", "destroy", "-auto-approve", "net").said).toContain(
    "app comes after net, and still has objects",
  );
  repo.must("roots", "plan", "-destroy", "-contract-out=.terraform/c.json");
  repo.must("roots", "destroy", "-verify", "-contract=.terraform/c.json", { input: "yes\n" });
  expect(repo.read("log")).toBe("app\nnet\n");
  expect(statuses(repo.json("destroy", "-auto-approve"))).toEqual({ app: "unchanged", net: "unchanged" });
});

test("an address selects in the roots where it matches, and must match in one", () => {
  const repo = repository({
    "plumb.hcl": "guard {}",
    "a/main.tf": thing("x") + thing("z"),
    "b/main.tf": thing("y"),
    "c/main.tf": thing("z"),
  });
  const targets = ["-target=terraform_data.x", "-target=terraform_data.y"];
  expect(statuses(repo.json("plan", "a", targets[0]))).toEqual({ a: "refused" });
  expect(repo.run("roots", "plan", "c", targets[0]).said).toContain("matches nothing in any of these roots");
  repo.must("roots", "apply", "-auto-approve", "-verify", "-incident=fire", "-lock-timeout=3s", ...targets);
  expect(["a", "b", "c"].map((root) => objects(repo, root))).toEqual([["terraform_data.x"], ["terraform_data.y"], []]);
});

test("validate and test need no backend, and a Terragrunt unit is refused", () => {
  const repo = repository({
    "a/main.tf": `terraform {\n backend "http" {}\n}\n${holding("1")}`,
    "a/a.tftest.hcl": 'run "r" {\n assert {\n condition = output.value == 2\n error_message = "not two"\n }\n}',
    "unit/terragrunt.hcl": 'terraform { source = "..//shared" }',
    "shared/main.tf": thing("a"),
  });
  const validated = repo.run("roots", "validate");
  expect(validated.said).toMatch(/leaves out Terragrunt's units: unit\/terragrunt.hcl/);
  expect(validated.said).toMatch(/Failed shared Error: Terragrunt unit .* Passed a 2 roots/);
  expect(repo.json("test", "a").roots).toMatchObject([{ status: "failed", note: expect.stringContaining("not two") }]);
});

test("the comment folds the values, as text, without secrets, and within the limit", () => {
  const hostile = "```\\n</details> @everyone";
  const repo = repository({
    "<b>@a/main.tf": thing("a", `input = { note = "${hostile}", key = sensitive("made-up-secret") }`),
    "big/main.tf": thing("b", "count = 700", 'input = join("", range(60))'),
  });
  const { stdout } = repo.must("roots", "plan", "-format=markdown");
  expect(Buffer.byteLength(stdout)).toBeLessThan(60_000);
  expect(stdout).toContain(`<summary><code>Values in &#60;b&#62;&#64;a</code></summary>

\`\`\`\`diff
+ create terraform_data.a
    input.key = (sensitive value)
    input.note = "${hostile}"
\`\`\`\``);
  expect(stdout).toMatch(/more lines, which do not fit here\n```\n\n<\/details>/);
});

test("a change to the engine's version, a policy or the guard affects the roots below it", () => {
  const guard = 'guard {\n policy "p" { paths = ["rules"] }\n}\n';
  const repo = repository({
    "live/plumb.hcl": guard,
    "live/rules/a.rego": "",
    "live/a/main.tf": "",
    "test-env/main.tf": "",
  });
  const affectedBy = (files) => {
    repo.write(files);
    const names = repo.json("affected", "-base=HEAD").roots.map(({ name }) => name);
    repo.commit();
    return names;
  };
  expect(affectedBy({ ".terraform-version": "1.15.5" })).toEqual(["live/a", "test-env"]);
  expect(affectedBy({ "live/rules/a.rego": "package main" })).toEqual(["live/a"]);
  expect(affectedBy({ "live/plumb.hcl": `# a remark\n${guard}` })).toEqual([]);
  expect(affectedBy({ "live/plumb.hcl": "" })).toEqual(["live/a"]);
});

describeWith("clients", "with Terraform as the engine", () => {
  test("a root whose inputs will change waits, and is shown before it is applied", () => {
    const engine = `-engine=${tools("clients").program("terraform")}`;
    const repo = repository({
      "plumb.hcl": 'audit { path = "log" }',
      "net/main.tf": zones("a", "b"),
      "app/main.tf": HOSTS,
    });
    repo.must("roots", "apply", "-auto-approve");
    repo.write({ "net/main.tf": zones("a"), log: "" });
    const { status, said } = repo.run("roots", "apply", engine, { input: "yes\nno\n" });
    expect(said).toMatch(/1 waiting, 1 planned.*destroy terraform_data.host\["b"\].*Its final plan was not approved/);
    expect([status, objects(repo, "app").length]).toEqual([1, 2]);
    expect(jsonLines(repo.read("log"))).toMatchObject([{ command: "apply", directory: "net", result: "applied" }]);
  });

  test("a sensitive output stays hidden in the root that reads it, as does a copy of a secret map", () => {
    const terraform = tools("clients").program("terraform");
    const key = (text) => `output "key" {\n value = "${text}"\n sensitive = true\n}\noutput "zone" { value = "north" }`;
    const app =
      reading("net") +
      thing("a", `input = { url = "pg://\${${OUTPUTS}.key}@db", zone = ${OUTPUTS}.zone }`) +
      thing("b", 'input = { map = sensitive({ made-up-name = "x" }) }');
    const repo = repository({ "net/main.tf": key("made-up-old"), "app/main.tf": app });
    repo.must("roots", "apply", "-auto-approve", `-engine=${terraform}`);
    repo.write({
      "net/main.tf": key("made-up-new"),
      "app/main.tf": app + thing("c", "input = terraform_data.b.output"),
    });
    repo.must("roots", "apply", "-auto-approve", `-engine=${terraform}`, "net");
    const report = repo.must("roots", "plan", `-engine=${terraform}`, "app", "-contract-out=c.json").stdout;
    execFileSync(terraform, ["plan", "-out=p"], { cwd: join(repo.directory, "app"), env: cleanEnv });
    const comment = repo.must("-chdir=app", "guard", "p", `-engine=${terraform}`, "-format=markdown").stdout;
    expect(report).toContain('output = {"url" = (sensitive value), "zone" = "north"}');
    expect(report + comment + repo.read("c.json")).not.toContain("made-up");
  });
});

test("-only narrows every root, and -with-dependents and -minimal-refresh are passed on", () => {
  const files = (version) => ({
    "plumb.hcl": 'guard {}\naudit { path = "audit.jsonl" }',
    "a/main.tf":
      thing("host", `triggers_replace = ${version}`) +
      thing("rule", "input = terraform_data.host.id") +
      thing("log", `input = ${version}`),
    "b/main.tf": thing("other", `input = ${version}`),
  });
  const repo = repository(files(1));
  repo.must("roots", "apply", "-auto-approve");
  repo.write(files(2));
  const flags = ["-auto-approve", "-only=terraform_data.host", "-with-dependents", "-minimal-refresh"];
  expect(statuses(repo.json("apply", ...flags))).toEqual({ a: "refused", b: "unchanged" });
  const { roots } = repo.json("apply", ...flags, "-incident=INC-1", "-verify");
  expect(roots.map(({ changes }) => changes.map(({ address }) => address))).toEqual([
    ["terraform_data.host", "terraform_data.rule"],
    [],
  ]);
  const selection = { only: ["terraform_data.host"], dependents: ["terraform_data.rule"] };
  expect(jsonLines(repo.read("audit.jsonl")).slice(2)).toMatchObject(
    ["refused", "applied", "settled"].map((result) => ({ ...selection, result })),
  );
});

test("a trigger that fires at a deferred object is not lost between a root's rounds", () => {
  const root = (version) =>
    thing("app", `input = ${version}`) +
    thing(
      "job",
      "count = terraform_data.app.output > 0 ? 1 : 0",
      "lifecycle { replace_triggered_by = [terraform_data.app] }",
    );
  const repo = repository({ "a/main.tf": root(1) });
  repo.must("roots", "apply", "-auto-approve", "-allow-deferral");
  repo.write({ "a/main.tf": root(2) });
  expect(repo.json("apply", "-auto-approve", "-allow-deferral").roots).toMatchObject([
    { status: "refused", note: expect.stringContaining("again, with -replace='terraform_data.job[0]',") },
  ]);
});

test("a root that a change excludes is a weakening, and a move names its origin", () => {
  const repo = repository({ "a/main.tf": thing("x"), "b/main.tf": thing("x") });
  repo.must("roots", "apply", "-auto-approve", "b");
  repo.write({
    "plumb.hcl": 'roots { exclude = ["a"] }',
    "b/main.tf": `${thing("y")}moved {\n from = terraform_data.x\n to = terraform_data.y\n}`,
  });
  const { status, said } = repo.run("roots", "plan", "-base=main", "-out=.terraform/results.json");
  expect([status, said]).toEqual([1, expect.stringMatching(/a It no longer counts as a root.* FAIL weakened-guard/)]);
  expect(said).toContain("move terraform_data.y (from terraform_data.x)");
  const reported = (...flags) => repo.run("roots", "report", "-base=main", ...flags, ".terraform/results.json").status;
  expect([reported(), reported("-incident=retired", "-allow=weakened-guard"), reported("-every-commit")]).toEqual([
    1, 0, 0,
  ]);
});
