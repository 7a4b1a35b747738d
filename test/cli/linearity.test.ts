import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { test } from "vitest";
import { WORKLOADS } from "../../bench/workloads.mjs";
import { scratch } from "../support/scratch.ts";

// Not bin/plumb, whose code cache would hide functions from the count.
const BUNDLE = fileURLToPath(new URL("../../dist/plumb.cjs", import.meta.url));

/** How often plumb's functions and blocks ran, as V8's coverage counts them. */
async function workOf(cwd, args) {
  const counts = scratch();
  await promisify(execFile)(process.execPath, [BUNDLE, ...args], {
    cwd,
    env: { NODE_V8_COVERAGE: counts },
    maxBuffer: 2 ** 26,
  });
  const scripts = readdirSync(counts).flatMap((name) => JSON.parse(readFileSync(join(counts, name), "utf8")).result);
  const { functions } = scripts.find(({ url }) => url.endsWith("plumb.cjs"));
  return functions.flatMap(({ ranges }) => ranges).reduce((sum, { count }) => sum + count, 0);
}

const splat = (n) => ({
  target: "terraform_data.b[0]",
  files: {
    "main.tf": `resource "terraform_data" "a" { count = ${n} }
      resource "terraform_data" "b" {
        count = ${n}
        input = element(terraform_data.a[*].id, count.index)
        lifecycle { replace_triggered_by = [terraform_data.a] }
      }`,
  },
});

async function workByPhase({ files, target }) {
  const directory = scratch(files);
  await workOf(directory, ["init"]);
  return {
    apply: await workOf(directory, ["apply", "-auto-approve"]),
    target: await workOf(directory, ["plan", `-target=${target}`, `-replace=${target}`]),
    plan: await workOf(directory, ["plan", "-replace=*.*[*]"]),
    destroy: await workOf(directory, ["destroy", "-auto-approve"]),
  };
}

for (const [name, workload] of Object.entries({ paired: WORKLOADS.paired, modules: WORKLOADS.modules, splat })) {
  test(`four times the instances of "${name}" take about four times the work`, { timeout: 180_000 }, async () => {
    const [small, large] = [await workByPhase(workload(100)), await workByPhase(workload(400))];
    for (const phase of Object.keys(small)) {
      const growth = large[phase] / small[phase];
      // Sorting adds a little, and a slow run writes its state more often. Quadratic work would give 16.
      assert.ok(growth > 2 && growth < 5.5, `${phase} grew ${growth.toFixed(1)} times`);
    }
  });
}

test("a map that each instance of a module is given whole costs work in proportion to its size", async () => {
  const planOf = async (size) => {
    const directory = scratch(WORKLOADS.map(size).files);
    await workOf(directory, ["init"]);
    return workOf(directory, ["plan"]);
  };
  const growth = (await planOf(400)) / (await planOf(100));
  assert.ok(growth > 2 && growth < 5.5, `it grew ${growth.toFixed(1)} times`);
});
