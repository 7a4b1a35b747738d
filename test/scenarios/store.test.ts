import assert from "node:assert/strict";
import { expect, test } from "vitest";
import { project } from "../cli/project.ts";
import { scenario, summaries, variables } from "../support/scenario.ts";
import { actionsOf } from "../support/world.ts";

const TOKEN = 'variable "token" { ephemeral = true }\n';
const storing = (...lines) =>
  `${TOKEN}resource "terraform_data" "a" {\nstore {\ninput = var.token\n${lines.join("\n")}\n}\n}\n`;

/** Applies, and gives the action and then the two outputs. */
async function step({ apply, stored }, text, token) {
  const { plan } = await apply(text, variables({ token }));
  const { store } = JSON.parse((await stored("terraform_data.a")).current.attributes);
  assert.equal(store?.input ?? null, null);
  return [plan.changes[0].action, store?.output?.value, store?.sensitive_output?.value];
}

scenario("a store follows its input, in place or by replacement", async (world) => {
  assert.deepEqual(await step(world, storing(), "one"), ["create", "one", undefined]);
  assert.deepEqual(await step(world, storing(), "two"), ["update", "two", undefined]);
  assert.deepEqual(await step(world, storing("replace = true"), "two"), ["update", "two", undefined]);
  assert.deepEqual(await step(world, storing("replace = true"), "six"), ["delete-then-create", "six", undefined]);
});

scenario("a store with a version takes its input only when that changes", async (world) => {
  await step(world, storing("version = 1"), "one");
  assert.deepEqual(await step(world, storing("version = 1"), "two"), ["no-op", "one", undefined]);
  assert.deepEqual(await step(world, storing("version = 1", "sensitive = true"), "two"), ["update", undefined, "one"]);
  assert.deepEqual(await step(world, storing("version = 2", "sensitive = true"), "two"), ["update", undefined, "two"]);
  const late = `${storing("version = terraform_data.b.output")}resource "terraform_data" "b" { input = 2 }`;
  assert.deepEqual(await step(world, late, "six"), ["update", "two", undefined]);
});

scenario(
  "a store can be added to an object and taken from it, and other roots have no such attribute",
  async (world) => {
    const plain = `${TOKEN}resource "terraform_data" "a" {}`;
    await step(world, plain, "one");
    assert.doesNotMatch((await world.stored("terraform_data.a")).current.attributes, /store/);
    assert.deepEqual(await step(world, storing(), "one"), ["update", "one", undefined]);
    assert.deepEqual(await step(world, plain, "one"), ["update", undefined, undefined]);
    assert.deepEqual(await step(world, storing("replace = true"), "one"), ["delete-then-create", "one", undefined]);
    assert.deepEqual(actionsOf((await world.apply("")).plan), ["delete terraform_data.a"]);
  },
);

scenario("only the input of a store takes an ephemeral value, and its outputs take none", async ({ refusal }) => {
  const refused = async (line) => summaries(await refusal(storing(line), variables({ token: "one" })));
  assert.deepEqual(await refused("version = var.token"), ["Invalid use of ephemeral value"]);
  assert.match((await refused("output = 1")).join(), /read-only|unconfigurable/);
});

test.each(["true", "false"])(
  "a saved plan stores the value given at apply, and prints none (sensitive = %s)",
  (sensitive) => {
    const { must, read } = project(storing(`sensitive = ${sensitive}`));
    const runs = [
      must("plan", "-out=plan", "-var=token=first-secret"),
      must("show", "-json", "plan"),
      must("apply", "-var=token=second-secret", "plan"),
      must("show"),
      must("plan", "-var=token=third-secret"),
    ];
    expect(runs.map(({ said }) => said).join()).not.toContain("-secret");
    expect(read("terraform.tfstate").match(/\w+-secret/g)).toEqual(["second-secret"]);
  },
);
