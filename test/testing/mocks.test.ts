import { expect, test } from "vitest";
import { project, thing } from "../cli/project.ts";
import { describeWith } from "../support/tools.ts";
import { assert, logged, run, verdicts } from "./blocks.ts";

const FILE = 'resource "local_file" "f" {\n  filename = "made.txt"\n  content = "x"\n}\n';

function passes(files, count) {
  const module = project(files);
  module.must("init");
  expect(module.must("test").stdout).toContain(`Success! ${count} passed, 0 failed.`);
  return module;
}

test("override_module stands in for one instance, and the others run", () => {
  const module = passes(
    {
      "main.tf": 'module "m" {\n  source = "./m"\n  for_each = toset(["a", "b"])\n  name = each.key\n}\n',
      "m/main.tf": `variable "name" {}\n${logged("x", "var.name")}output "name" { value = terraform_data.x.output }\noutput "other" { value = 1 }\n`,
      "a.tftest.hcl": `override_module {\n  target = module.m["a"]\n  outputs = { name = "fake" }\n}
        ${run("it", assert('module.m["a"].name == "fake" && module.m["a"].other == null && module.m["b"].name == "b"'))}`,
    },
    1,
  );
  expect(module.read("log")).toBe("+b\n-b\n");
});

test("the override with the most keys wins, and a stray one is reported", () => {
  const override = (target, id) => `override_resource {\n  target = ${target}\n  values = { id = "${id}" }\n}\n`;
  const module = project({
    "main.tf": thing("a", "count = 2"),
    "a.tftest.hcl":
      override("terraform_data.a", "file") +
      override("terraform_data.a[1]", "one") +
      override("terraform_data.typo", "") +
      run("it", override("terraform_data.a", "run"), assert('join(" ", terraform_data.a[*].id) == "run one"')),
  });
  expect(module.must("test").said).toContain("terraform_data.typo is not declared");
});

describeWith("providers", "with real providers", () => {
  test("a mock makes up what is computed, from its defaults and its source, at apply or at plan", () => {
    const module = passes(
      {
        "main.tf": `${FILE}data "local_file" "d" { filename = "absent" }\nresource "time_static" "t" {}\n`,
        "mocks/a.tfmock.hcl": `mock_data "local_file" {\n  defaults = { content = "shared" }\n}
          mock_resource "local_file" {\n  defaults = { id = "shared" }\n}\n`,
        "a.tftest.hcl": `mock_provider "local" {\n  source = "./mocks"\n  mock_resource "local_file" {\n  defaults = { id = "own" }\n}\n}
          mock_provider "time" { override_during = plan }
          ${run("plan", "command = plan", assert('data.local_file.d.content == "shared" && time_static.t.year == 0'))}
          ${run("apply", assert('local_file.f.id == "own" && length(local_file.f.content_md5) == 8'), assert("!fileexists(local_file.f.filename)"))}`,
      },
      2,
    );
    expect(module.has("made.txt")).toBe(false);
  });

  test("a run chooses among the file's providers, which may use variables and earlier runs", () => {
    passes(
      {
        "main.tf": `terraform {\n  required_providers {\n    tls = { source = "hashicorp/tls", configuration_aliases = [tls.other] }\n  }\n}
          resource "tls_private_key" "a" { algorithm = "ED25519" }
          resource "tls_private_key" "b" {\n  provider = tls.other\n  algorithm = "ED25519"\n}\n`,
        "setup/main.tf": 'output "flag" { value = false }\n',
        "a.tftest.hcl": `variables { off = false }
          provider "tls" {\n  proxy { from_env = var.off || run.setup.flag }\n}
          mock_provider "tls" { alias = "fake" }
          mock_provider "unused" {}
          ${run("setup", 'module { source = "./setup" }')}
          ${run("it", "providers = { tls = tls, tls.other = tls.fake }", assert("length(tls_private_key.a.id) == 40 && length(tls_private_key.b.id) == 8"))}`,
      },
      2,
    );
  });

  test("a real object is really destroyed, though the last run overrides it", () => {
    const override = "override_resource { target = local_file.f }";
    const module = passes(
      {
        "main.tf": FILE,
        "a.tftest.hcl": run("real", assert("fileexists(local_file.f.filename)")) + run("fake", override),
      },
      2,
    );
    expect(module.has("made.txt")).toBe(false);
  });

  test("a value that does not fit fails its run and leaves nothing behind", () => {
    const module = project({
      "main.tf": FILE,
      "a.tftest.hcl": `override_resource {\n  target = local_file.f\n  values = { id = [] }\n}\n${run("it")}`,
    });
    module.must("init");
    const { stdout, said } = module.run("test");
    expect(verdicts(stdout)).toEqual(["it fail"]);
    expect(said).toContain('The value for "id" does not fit');
    expect(said).not.toContain("cleaned up manually");
  });
});
