import { expect } from "./bench.ts";
import { APPLY, type CanaryCheck, thing } from "./check.ts";

const calling = (forEach: string, ...inputs: string[]): string =>
  `module "site" {\n  source = "./site"\n  for_each = ${forEach}\n${inputs.map((line) => `  ${line}\n`).join("")}}\n`;

export const targetingChecks: readonly CanaryCheck[] = [
  {
    name: "targeted-dependency-is-applied",
    promise: "A change that -target pulls in is applied, though the target itself has none",
    async run({ stage, plan, must }) {
      const binding = thing("binding", "input = terraform_data.policy.id");
      await stage({ "main.tf": thing("policy", 'input = "may-read"') + binding });
      await must(...APPLY);
      await stage({ "main.tf": thing("policy", 'input = "may-write"') + binding });
      const changes = await plan("-target=terraform_data.binding");
      expect(
        changes.get("terraform_data.policy")?.actions.join() === "update",
        "the dependency's update was not planned",
      );
      await must("apply", "tfplan");
      expect(
        (await must("state", "pull")).stdout.includes("may-write"),
        "the plan showed an update that apply skipped",
      );
    },
  },
  {
    name: "targeted-apply-equals-its-plan",
    promise: "With one module instance targeted, another is destroyed exactly if the plan showed it",
    async run({ stage, plan, must, stateList }) {
      await stage({
        "main.tf": calling("{ kept = 1, retired = 1 }", "release = each.value"),
        "site/main.tf": `variable "release" {}\n${thing("app", "input = var.release")}`,
      });
      await must(...APPLY);
      await stage({ "main.tf": calling("{ kept = 2 }", "release = each.value") });
      const retired = 'module.site["retired"].terraform_data.app';
      const shown = (await plan('-target=module.site["kept"]')).get(retired)?.actions.includes("delete") ?? false;
      await must("apply", "tfplan");
      const remains = (await stateList()).includes(retired);
      expect(
        shown !== remains,
        shown ? "the plan showed a destroy that apply skipped" : "apply destroyed what the plan did not show",
      );
    },
  },
  {
    name: "target-spares-other-instances",
    promise: "Targeting one module instance does not fail on the expressions of another",
    async run({ stage, must }) {
      const locals = "locals {\n  key = terraform_data.key[0].id\n}\n";
      await stage({
        "main.tf": calling('toset(["dev", "prod"])'),
        "site/main.tf": thing("key", "count = 1") + locals + thing("app", "input = local.key"),
      });
      await must("plan", '-target=module.site["dev"]');
    },
  },
  {
    name: "target-with-saved-plan",
    promise: "-target given with a wider saved plan is not ignored in silence",
    async run({ stage, plan, run }) {
      await stage({ "main.tf": thing("wanted") + thing("other") });
      await plan();
      const { output } = await run("apply", "-target=terraform_data.wanted", "tfplan");
      expect(/(Warning|Error):.*target/is.test(output), "apply ran the whole plan and did not mention -target");
    },
  },
  {
    name: "target-typo",
    promise: "A -target that matches nothing is named",
    async run({ stage, run }) {
      await stage({ "main.tf": thing("database") });
      const { output } = await run("plan", "-target=terraform_data.databse");
      expect(output.includes("databse"), "no message names the address that matched nothing");
    },
  },
];
