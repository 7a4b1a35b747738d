import { expect } from "./bench.ts";
import { APPLY, type CanaryCheck, outputBlock, thing } from "./check.ts";

export const generalChecks: readonly CanaryCheck[] = [
  {
    name: "convergence",
    promise: "The plan after an apply is empty, and so is the state after a destroy",
    async run({ stage, must, run, stateList }) {
      const pool = thing("pool", "count = 2", 'input = { name = "n${count.index}", parent = terraform_data.root.id }');
      await stage({
        "main.tf": thing("root", "input = [1, 0.1, null]") + pool + outputBlock("all", "terraform_data.pool[*].output"),
      });
      await must(...APPLY);
      expect((await stateList()).length === 3, "apply did not create three objects");
      expect((await run("plan", "-detailed-exitcode")).status === 0, "the plan after the apply is not empty");
      await must("destroy", "-auto-approve");
      expect((await stateList()).length === 0, "destroy left objects in the state");
    },
  },
  {
    name: "state-show-odd-input",
    promise: '"state show" prints odd keys and values, and refuses bad addresses without a crash',
    async run({ stage, must, run }) {
      const odd = 'input = { none = null, empty = [], text = "a\\nb", hidden = sensitive({ a = [1] }) }';
      await stage({ "main.tf": thing("odd", 'for_each = toset(["a.b [c]"])', odd) });
      await must(...APPLY);
      const { stdout } = await must("state", "show", 'terraform_data.odd["a.b [c]"]');
      expect(stdout.includes('resource "terraform_data" "odd"'), "the instance was not shown");
      for (const address of [
        "terraform_data.odd",
        "terraform_data.odd[",
        "terraform_data.odd[0]",
        "module.absent",
        "data.a.b",
      ]) {
        const { status } = await run("state", "show", address);
        expect(status === 1, `"state show ${address}" ended with status ${status}`);
      }
    },
  },
  {
    name: "refresh-only-with-a-new-instance",
    promise: "-refresh-only works while the configuration has an instance that is not created yet",
    async run({ stage, must }) {
      const zones = (list: string): string =>
        thing("subnet", `for_each = toset(${list})`) +
        outputBlock("ids", `[for zone in ${list} : terraform_data.subnet[zone].id]`);
      await stage({ "main.tf": zones('["east"]') });
      await must(...APPLY);
      await stage({ "main.tf": zones('["east", "west"]') });
      await must("plan", "-refresh-only");
    },
  },
  {
    name: "copied-secret-stays-hidden",
    promise: "A plan does not print a secret that a provider copied to another attribute",
    async run({ stage, must }) {
      await stage({ "main.tf": `variable "token" {\n  sensitive = true\n}\n${thing("holder", "input = var.token")}` });
      await must(...APPLY, "-var=token=canary-secret-1");
      const { output } = await must("plan", "-var=token=canary-secret-2");
      expect(output.includes("terraform_data.holder"), "the change was not planned");
      expect(!output.includes("canary-secret"), "the plan prints the sensitive value");
    },
  },
  {
    name: "file-changed-after-plan",
    promise: "A file that changes between plan and apply is neither applied nor blamed on the provider",
    async run({ stage, plan, run }) {
      await stage({ "main.tf": thing("page", 'input = file("body.txt")'), "body.txt": "reviewed" });
      await plan();
      await stage({ "body.txt": "edited-later" });
      const { output } = await run("apply", "tfplan");
      expect(
        !(await run("state", "pull")).stdout.includes("edited-later"),
        "content that was never planned was applied",
      );
      expect(!/bug\s+in\s+the\s+provider/.test(output), "the error blames the provider");
    },
  },
];
