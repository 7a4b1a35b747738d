import { expect, test } from "vitest";
import { describeWith } from "../support/tools.ts";
import { jsonLines, project, thing } from "./project.ts";

const shell = (name, script, more = "") => `action "local_command" "${name}" {
  config {
    command   = "sh"
    arguments = ["-c", "${script}"]
    ${more}
  }
}\n`;

const after = (...names) => `lifecycle {
  action_trigger {
    events  = [after_create]
    actions = [${names.map((name) => `action.local_command.${name}`)}]
  }
}`;

function initialized(files) {
  const site = project(files);
  site.must("init");
  return site;
}

describeWith("providers", "actions of a real provider", () => {
  test("a killed run's actions are told of, even after another engine's write, and none runs again", async () => {
    const wait = "echo slow >> log; for n in $(seq 300); do [ -e go ] && break; sleep 0.1; done";
    const site = initialized(
      shell("slow", wait) + shell("next", "echo next >> log") + thing("a", after("slow", "next")),
    );
    const { child, ended } = site.start("apply", "-auto-approve");
    await expect.poll(() => site.has("log"), { timeout: 30_000 }).toBe(true);
    child.kill("SIGKILL");
    await ended;
    site.write({ go: "" });

    const { said } = site.apply();
    expect(said).toMatch(/slow \(after_create of terraform_data.a\) started at .* It may have run/);
    expect(said).toContain("next (after_create of terraform_data.a) has not run");
    expect(site.read("log")).toBe("slow\n");

    const { plumb: _, ...state } = JSON.parse(site.read("terraform.tfstate"));
    site.write({ "terraform.tfstate": JSON.stringify({ ...state, serial: state.serial + 1 }) });
    expect(site.apply("-invoke=action.local_command.next").said).toContain("slow did not finish");
    expect(site.must("state", "recover", "-dismiss=action.local_command.slow").stdout).toBe(
      "Dismissed action.local_command.slow\n",
    );
    expect([site.must("plan").said.includes("Warning"), site.read("log")]).toEqual([false, "slow\nnext\n"]);
  });

  test("a contract binds the invocations, and no report or progress shows a secret", () => {
    const stack = (script, ...names) =>
      'variable "key" {\n sensitive = true\n default = "a-made-up-secret"\n}\n' +
      shell("one", script, "stdin = var.key") +
      shell("two", "true") +
      thing("a", after(...names));
    const site = initialized(stack("cat", "one", "two"));
    site.must("plan", "-out=plan", "-contract-out=contract.json");
    const comment = site.must("guard", "-format=markdown", "plan").stdout;
    expect(comment).toContain("action.local_command.one (after_create of terraform_data.a)");
    const refusal = (...args) => {
      const { status, said } = site.run("apply", "-auto-approve", "-contract=contract.json", ...args);
      return status === 1 && said;
    };
    expect(refusal("-invoke=action.local_command.two")).toContain("invokes it on -invoke, and the contract does not");
    site.write(stack("cat; true", "two", "one", "two"));
    expect(refusal()).toMatch(/another order.*more often/);
    site.write(stack("cat; true", "one"));
    expect(refusal()).toContain('arguments is ["-c","cat; true"], and the contract has ["-c","cat"]');

    site.write(stack("cat", "one"));
    expect(refusal()).toContain("the contract invokes action.local_command.two on after_create, and the plan does not");

    site.write(stack("cat", "one", "two"));
    const { stdout } = site.apply("-contract=contract.json", "-json");
    const messages = jsonLines(stdout);
    expect(messages.find(({ type }) => type === "action_progress").hook.message.trim()).toBe("(sensitive value)");
    expect(messages.findLast(({ type }) => type === "change_summary").changes.action_invocation).toBe(2);
    expect(stdout + comment + site.read("contract.json")).not.toContain("a-made-up-secret");
  });

  test("an interrupt during an action is not blamed on the provider", async () => {
    const site = initialized(shell("slow", "touch began; exec sleep 20") + thing("a", after("slow")));
    const { child, ended } = site.start("apply", "-auto-approve");
    await expect.poll(() => site.has("began"), { timeout: 30_000 }).toBe(true);
    child.kill("SIGINT");
    const { status, output } = await ended;
    expect([status, output]).toEqual([1, expect.stringContaining("The run was stopped during")]);
    expect(site.must("plan").said).toContain("It may have run");
  });

  test("a mock provider invokes nothing", () => {
    const site = initialized({
      "main.tf": shell("one", "touch ran") + thing("a", after("one")),
      "a.tftest.hcl": 'mock_provider "local" {}\nrun "mocked" {}',
    });
    expect([site.must("test").said.includes("1 passed"), site.has("ran")]).toEqual([true, false]);
  });
});
