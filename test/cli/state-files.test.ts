import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { project, thing } from "./project.ts";

const ONE = `variable "v" { default = 1 }\n${thing("a", "input = var.v")}`;

const inputIn = (here, name) => JSON.parse(here.read(name)).resources[0].instances[0].attributes.input.value;

test("-state, -state-out and -backup choose the files, and no other is written", () => {
  const here = project(ONE);
  here.apply("-state=a");
  here.apply("-state=a", "-var=v=2", "-backup=kept");
  expect([inputIn(here, "a"), inputIn(here, "kept")]).toEqual(["2", 1]);

  const source = here.read("a");
  expect(here.run("apply", "-state=a", "-state-out=b", { input: "no\n" }).status).toBe(1);
  expect(here.has("b")).toBe(false);
  here.apply("-state=a", "-state-out=b", "-var=v=2");
  here.must("plan", "-state=a", "-var=v=3", "-out=p");
  here.must("apply", "-state=a", "-state-out=b", "p");
  expect([here.read("a"), inputIn(here, "b"), inputIn(here, "b.backup")]).toEqual([source, "3", "2"]);

  here.must("taint", "-state=a", "-state-out=c", "terraform_data.a");
  expect([here.read("a"), here.read("c")]).toEqual([source, expect.stringContaining("tainted")]);
  expect(here.must("console", "-state=b", { input: "terraform_data.a.input\n" }).stdout).toBe('"3"\n');
  here.must("destroy", "-auto-approve", "-state=b", "-backup=-");
  expect(inputIn(here, "b.backup")).toBe("2");
  expect(here.run("refresh", "-state=a", "-backup=a").said).toContain("would replace a state");
  expect(readdirSync(here.directory).sort()).toEqual(["a", "b", "b.backup", "c", "kept", "main.tf", "p"]);
});

test.each([[["-state=a", "-state-out=b"]], [["-state=b"]]])(
  "-state-out is locked, and after a kill %j finds the work",
  async (flags) => {
    const here = project(thing("old"));
    here.apply("-state=a");
    const waits = 'provisioner "local-exec" { command = "test -e go || { echo now waiting >&2; exec sleep 60; }" }';
    here.write(thing("old") + thing("made") + thing("slow", "input = terraform_data.made.id", waits));
    const run = here.start("apply", "-auto-approve", "-state=a", "-state-out=b");
    await run.until("(local-exec): now waiting");
    expect(here.run("plan", "-state=b").said).toContain("is locked by");
    run.child.kill("SIGKILL");
    await run.ended;

    here.write({ go: "" });
    expect(here.apply(...flags).said).not.toMatch(/terraform_data\.(old|made): Creating/);
    expect([here.list("-state=a").length, here.list("-state=b").length]).toEqual([1, 3]);
  },
);

test("import and workspace new take a state file", () => {
  const here = project({ "elsewhere/main.tf": thing("a") });
  here.must("import", "-config=elsewhere", "-state=a", "terraform_data.a", "x");
  expect(here.run("workspace", "new", "-state=absent", "next").status).toBe(1);
  here.must("workspace", "new", "-state=a", "next");
  expect(here.list()).toEqual(["terraform_data.a"]);
  expect(here.must("env", "show").stdout).toBe("next\n");
});

test("a state that is too long to hold is written, backed up and made shorter again", () => {
  const blocks = Array.from({ length: 10 }, (_, at) => thing(`r${at}`, 'triggers_replace = format("%${var.v}s", "é")'));
  const here = project(`variable "v" {}\n${blocks.join("")}`);
  const lengthsIn = (name) =>
    JSON.parse(here.read(name)).resources.map(({ instances }) => instances[0].attributes.triggers_replace.value.length);
  here.apply("-var=v=2000000");
  here.apply("-var=v=3");
  expect(lengthsIn("terraform.tfstate.backup")).toEqual(Array(10).fill(2_000_000));
  expect(lengthsIn("terraform.tfstate")).toEqual(Array(10).fill(3));
});
