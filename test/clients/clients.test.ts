import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { cleanEnv, project, thing } from "../cli/project.ts";
import { describeWith, PLUMB, tools } from "../support/tools.ts";

const client = (name, { directory }, args, input) =>
  spawnSync(tools("clients").program(name), args, { cwd: directory, env: cleanEnv, input, encoding: "utf8" });

describeWith("clients", "real clients", () => {
  test("Terragrunt plans, applies and destroys units that depend on each other", { timeout: 180_000 }, () => {
    const note = (sign, when) =>
      `provisioner "local-exec" {\n when = ${when}\n command = "echo ${sign}\${self.input.name} >> \${self.input.log}"\n}`;
    const unit = (name, more = "") =>
      `include "root" { path = find_in_parent_folders("root.hcl") }\nterraform { source = "../module" }\n${more}\ninputs = { name = ${name} }\n`;
    const units = project({
      "root.hcl": `remote_state {
          backend = "local"
          generate = { path = "backend.tf", if_exists = "overwrite" }
          config = { path = "\${get_terragrunt_dir()}/unit.tfstate" }
        }
        inputs = { log = "\${get_parent_terragrunt_dir()}/log" }`,
      "module/main.tf": `variable "name" { type = string }\nvariable "log" { type = string }
        ${thing("it", "input = { name = var.name, log = var.log }", note("+", "create"), note("-", "destroy"))}
        output "name" { value = terraform_data.it.output.name }`,
      "net/terragrunt.hcl": unit('"net"'),
      "app/terragrunt.hcl": unit(
        '"app-in-${dependency.net.outputs.name}"',
        'dependency "net" {\n  config_path = "../net"\n  mock_outputs = { name = "mock" }\n}',
      ),
    });
    const all = (...command) => {
      const args = ["run", "--all", "--non-interactive", "--no-color", "--tf-path", PLUMB, "--", ...command];
      const { status, stdout, stderr } = client("terragrunt", units, args);
      expect(status, stdout + stderr).toBe(0);
      return stdout + stderr;
    };

    expect(all("plan")).toContain('"app-in-mock"');
    all("apply");
    expect(all("plan", "-detailed-exitcode").match(/No changes/g)).toHaveLength(2);
    all("destroy");
    expect(units.read("log")).toBe("+net\n+app-in-net\n-app-in-net\n-net\n");
  });

  test("conftest judges the JSON of a plan", () => {
    const module = project({
      "main.tf": thing("good", 'input = { owner = "team" }') + thing("bad", 'input = { owner = "" }'),
      "policy/owner.rego": `package main
        deny contains message if {
          some change in input.resource_changes
          "create" in change.change.actions
          change.change.after.input.owner == ""
          message := sprintf("%s has no owner", [change.address])
        }`,
    });
    module.must("plan", "-out=tfplan");
    const json = module.must("show", "-json", "tfplan").stdout;
    const { status, stdout } = client("conftest", module, ["test", "--parser=json", "--output=json", "-"], json);
    expect([status, JSON.parse(stdout)[0].failures.map(({ msg }) => msg)]).toEqual([
      1,
      ["terraform_data.bad has no owner"],
    ]);
  });
});
