import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "./project.ts";

const fixture = (name) => readFileSync(new URL(`fixtures/${name}`, import.meta.url));

// If this fails after a release, do not record the file again: raise FORMAT in src/plan/file.ts and convert.
test("a plan in format 1 is still shown, judged and applied", () => {
  const { must, run, list } = project({
    tfplan: fixture("plan-format-1/tfplan"),
    "terraform.tfstate": fixture("plan-format-1/state.json"),
  });
  const { stdout } = must("show", "tfplan");
  expect(stdout).toContain("Plan: 1 to import, 1 to add, 1 to change, 2 to destroy.");
  expect(stdout).not.toContain("made-up");
  expect(JSON.parse(must("show", "-json", "tfplan").stdout).plumb.selection.excludes).toEqual([
    "terraform_data.skipped",
  ]);
  expect(run("guard", "tfplan").stdout).toContain("FAIL partial-plan");
  must("apply", "tfplan");
  expect(list()).toEqual(['terraform_data.imported["k"]', "terraform_data.new", "terraform_data.replaced"]);
  expect(must("output", "-raw", "big").stdout).toBe("9007199254740993");
});
