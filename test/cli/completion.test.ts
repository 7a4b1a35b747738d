import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeUsing } from "../support/programs.ts";
import { PLUMB } from "../support/tools.ts";
import { project, thing } from "./project.ts";
import { screen } from "./screen.ts";

const HOSTILE = "z $(touch pwned) `touch pwned` it's: a=b *!x";

function applied() {
  const here = project({
    "main.tf":
      'variable "region" { default = "" }\noutput "address" { value = 1 }\nmodule "net" { source = "./net" }\n' +
      thing("web", `for_each = toset(["api", ${JSON.stringify(HOSTILE)}])`),
    "net/main.tf": thing("vpc"),
    "live.tfvars": "",
    // Answers requests as plumb does, and records the arguments of anything else.
    "bin/plumb":
      `#!/bin/sh\ncase $1 in __complete|completion) exec "${PLUMB}" "$@";; esac\n` +
      `printf '%s\\n' "$@" > draft; mv draft got\n`,
  });
  here.must("init");
  here.apply();
  here.write({ "new.tf": thing("unapplied") });
  return here;
}

test("offers what fits the place in the line", () => {
  const here = applied();
  const offered = (line) => {
    const { stdout, stderr } = here.must("__complete", "fish", `plumb ${line}`);
    expect(stderr).toBe("");
    return stdout.replace(/\t.*/g, "").trimEnd().split("\n").join(" ");
  };
  expect(offered("workspace ")).toMatch(/^words .*select/);
  expect(offered("plan -")).toContain(" -lock=false ");
  expect(offered("plan -target ")).toContain(" terraform_data.unapplied ");
  expect(offered("state show ")).not.toContain("unapplied");
  expect(offered("state show module.net.terraform_data.vpc ")).toBe("words");
  expect(offered("-chdir=net plan -replace=")).toBe("words -replace=terraform_data.vpc");
  expect(offered("graph -format=")).toBe("words -format=dot -format=mermaid");
  expect(offered("output -json ")).toBe("words address");
  expect(offered("workspace select ")).toBe("words default");
  expect(offered("apply -var a=b ")).toBe("files");
  here.write({ "new.tf": "broken {", "terraform.tfstate": "broken" });
  expect(offered("plan -target=")).toBe("words");
});

const SHELLS = {
  bash: [["bash", "--norc", "--noprofile"], 'PATH=$PWD/bin:$PATH; eval "$(plumb completion bash)"'],
  zsh: [["zsh", "-f"], 'PATH=$PWD/bin:$PATH; autoload compinit; compinit -uD; eval "$(plumb completion zsh)"'],
  fish: [["fish", "--no-config"], "set PATH $PWD/bin $PATH; plumb completion fish | source"],
};

const HOSTILE_ADDRESS = `terraform_data.web["${HOSTILE}"]`;
const CASES = [
  ["works\tsel\t", ["workspace", "select"]],
  ["plan -target=module.net.t\t", ["plan", "-target=module.net.terraform_data.vpc"]],
  ["plan -repl\tterraform_data.u\t", ["plan", "-replace=terraform_data.unapplied"]],
  ["plan -var reg\teu -var-file=li\t", ["plan", "-var", "region=eu", "-var-file=live.tfvars"]],
  [`taint 'terraform_data.web["a\t`, ["taint", 'terraform_data.web["api"]']],
  ['state show terraform_data.web\\[\\"z\t', ["state", "show", HOSTILE_ADDRESS]],
  [`plan -target='terraform_data.web["z\t`, ["plan", `-target=${HOSTILE_ADDRESS}`]],
];

for (const [name, [command, setup]] of Object.entries(SHELLS)) {
  describeUsing(["tmux", name], `completion in ${name}`, () => {
    test("gives plumb the exact words, and runs none of them", async () => {
      const here = applied();
      const terminal = screen(here.directory, command);
      terminal.type(`${setup}; touch ready\r`);
      await expect.poll(() => here.has("ready"), { timeout: 20_000 }).toBe(true);
      for (const [keys, expected] of CASES) {
        terminal.type(`plumb ${keys}\r`);
        await expect.poll(() => here.has("got") || terminal.text(), { timeout: 15_000, interval: 100 }).toBe(true);
        expect.soft(here.read("got").trimEnd().split("\n"), keys).toEqual(expected);
        rmSync(join(here.directory, "got"));
      }
      expect(here.has("pwned")).toBe(false);
    });
  });
}
