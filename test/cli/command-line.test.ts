import { statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, thing } from "./project.ts";

const ECHO = `variable "v" {\n  default = "default"\n}\noutput "v" {\n  value = var.v\n}\n`;

describe("flags", () => {
  test.each([[["-var=v=x"]], [["--var=v=x"]], [["-var", "v=x"]], [["--var", "v=x"]]])("%j sets a variable", (flag) => {
    const { apply, must } = project(ECHO);
    apply(...flag);
    expect(must("output", "-raw", "v").stdout).toBe("x");
  });

  test.each([
    [["plan", "-targt=a.b"], "Did you mean -target?"],
    [["plan", "-parallelism=-1"], "a whole number"],
    [["roots", "plan", "-jobs=0"], "a whole number above zero"],
    [["plan", "-lock-timeout=5"], "a duration such as"],
    [["plan", "-out"], "flag needs an argument"],
    [["destroy", "-invoke=x"], "plumb does not support -invoke"],
    [["plan", "somewhere"], "use -chdir"],
    [["plan", "-destroy", "-refresh-only"], "Incompatible plan mode options"],
    [["plan", "-with-dependents"], "adds to what -only or -target selects"],
    [["plann"], 'Did you mean "plan"?'],
    [["stacks"], 'plumb does not support "stacks"'],
    [["state", "mv", "a.b"], "SOURCE DESTINATION"],
    [["-chdir=absent", "plan"], "no such file or directory"],
  ])("%j is refused", (args, message) => {
    const { status, said, stdout } = project(ECHO).run(...args);
    expect({ status, stdout }).toEqual({ status: 1, stdout: "" });
    expect(said).toContain(message);
  });

  test("a -var without a name is not echoed, since it may be a secret", () => {
    const { status, said } = project(ECHO).run("plan", "-var", "hunter2");
    expect(status).toBe(1);
    expect(said).not.toContain("hunter2");
  });

  test("every listed command has help", () => {
    const { must } = project({});
    const listing = must("-help").stdout.split("Global options")[0];
    const names = [...listing.matchAll(/^ {2}([a-z-]+(?: [a-z-]+)?) {2,}[A-Z]/gm)].map(([, name]) => name);
    expect(names).toEqual(expect.arrayContaining(["plan", "state mv", "workspace new", "providers schema", "guard"]));
    for (const name of names) expect(must(...name.split(" "), "-help").stdout).toContain(`] ${name} [options]`);
  });
});

describe("environment", () => {
  test("TF_CLI_ARGS_name comes before typed flags, and both outrank TF_VAR_", () => {
    const { apply, must } = project(ECHO, { TF_VAR_v: "environment" });
    const env = { TF_CLI_ARGS_apply: `-var 'v=two words'` };
    const applied = (...args) => apply(...args) && must("output", "-raw", "v").stdout;
    expect([applied(), applied({ env }), applied("-var=v=typed", { env })]).toEqual([
      "environment",
      "two words",
      "typed",
    ]);
  });

  test("colour is on unless NO_COLOR or -no-color says otherwise", () => {
    const { must } = project(thing("a"));
    expect(must("plan", { env: { NO_COLOR: "" } }).stdout).toContain("\x1b[");
    expect(must("plan").stdout).not.toContain("\x1b[");
    expect(must("plan", "-no-color", { env: { NO_COLOR: "" } }).stdout).not.toContain("\x1b[");
  });

  test("TF_IN_AUTOMATION drops the advice on what to type next", () => {
    const { must } = project(thing("a"));
    expect(must("plan", "-out=p").stdout).toContain('plumb apply "p"');
    expect(must("plan", "-out=p", { env: { TF_IN_AUTOMATION: "1" } }).stdout).not.toContain("plumb apply");
  });
});

describe("prompts", () => {
  test("only yes approves", () => {
    const { run, list } = project(thing("a"));
    expect(run("apply", { input: "y\n" })).toMatchObject({
      status: 1,
      said: expect.stringContaining("Apply cancelled."),
    });
    expect(run("apply")).toMatchObject({ status: 1, said: expect.stringContaining("-auto-approve") });
    expect(list()).toEqual([]);
    expect(run("apply", { input: "yes\n" }).status).toBe(0);
    expect(list()).toEqual(["terraform_data.a"]);
  });

  test("a missing variable is asked for, unless input is off", () => {
    const { run, must } = project(`variable "v" {}\noutput "v" {\n  value = var.v\n}\n`);
    for (const off of [["-input=false", {}], [{ env: { TF_INPUT: "0" } }]]) {
      const { status, said } = run("plan", ...off);
      expect(status).toBe(1);
      expect(said).not.toContain("Enter a value");
    }
    must("apply", { input: "typed\nyes\n" });
    expect(must("output", "-raw", "v").stdout).toBe("typed");
  });
});

describe("saved plans", () => {
  test("-detailed-exitcode gives 2 until the plan is applied, which works once", () => {
    const { run, must, directory } = project(thing("a"));
    expect(run("plan", "-detailed-exitcode", "-out=p").status).toBe(2);
    expect(statSync(join(directory, "p")).mode & 0o777).toBe(0o600);
    must("apply", "p");
    must("plan", "-detailed-exitcode");
    expect(run("apply", "p")).toMatchObject({ status: 1, said: expect.stringContaining("Saved plan is stale") });
  });

  test("flags that shape a plan must match the saved one", () => {
    const { run, must, list } = project(thing("wanted") + thing("other"));
    must("plan", "-out=whole");
    for (const flag of ["-target=terraform_data.wanted", "-exclude=terraform_data.other", "-destroy"]) {
      expect(run("apply", flag, "whole")).toMatchObject({ status: 1, said: expect.stringContaining("does not match") });
    }
    expect(list()).toEqual([]);
    must("plan", "-out=part", "-target=terraform_data.wanted");
    must("apply", "-target=terraform_data.wanted", "part");
    expect(list()).toEqual(["terraform_data.wanted"]);
  });

  test("a file that changed since the plan is named, and nothing is applied", () => {
    const { run, must, write, list } = project({
      "main.tf": thing("page", 'input = file("body.txt")'),
      "body.txt": "reviewed",
    });
    must("plan", "-out=p");
    write({ "body.txt": "edited" });
    expect(run("apply", "p")).toMatchObject({ status: 1, said: expect.stringContaining("body.txt") });
    expect(list()).toEqual([]);
  });

  test.each([
    ["PK\x03\x04rest", "from another engine"],
    ["plumb-plan 1 0.1.0 abc\ncut", "Damaged plan file"],
    ["plumb-plan 99 9.0.0 abc\n", "Unsupported plan file format"],
    ["{}", "Not a plan file"],
  ])("%j is refused as a plan", (content, message) => {
    const ran = project({ "main.tf": thing("a"), p: content }).run("apply", "p");
    expect(ran).toMatchObject({ status: 1, said: expect.stringContaining(message) });
  });
});

describe("signals", () => {
  test("an interrupt at the question is a no", async () => {
    const { start, list, must } = project(thing("a"));
    const { child, until, ended } = start("apply");
    await until("Enter a value");
    child.kill("SIGINT");
    expect(await ended).toMatchObject({ status: 1, output: expect.stringContaining("Apply cancelled.") });
    expect(list()).toEqual([]);
    expect(must("plan").said).not.toContain("lock");
  });
});
