import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { test } from "vitest";
import { scratch } from "../support/scratch.ts";
import { describeWith, PLUMB, providers } from "../support/tools.ts";

describeWith("providers", "the user's cache", () => {
  test("is filled by a plan, unless PLUMB_NO_CACHE is set", () => {
    const cwd = scratch({ "main.tf": 'resource "random_pet" "it" {}' });
    const entriesAfterPlan = (PLUMB_NO_CACHE) => {
      const env = {
        PATH: process.env.PATH,
        TF_CLI_CONFIG_FILE: providers.cliConfig,
        PLUMB_CACHE_DIR: scratch(),
        PLUMB_NO_CACHE,
      };
      for (const command of ["init", "plan"]) execFileSync(process.execPath, [PLUMB, command], { cwd, env });
      return readdirSync(env.PLUMB_CACHE_DIR, { recursive: true }).length;
    };
    assert.ok(entriesAfterPlan("0") > 1);
    assert.equal(entriesAfterPlan("1"), 0);
  });
});
