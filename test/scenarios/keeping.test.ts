import assert from "node:assert/strict";
import { expect, test } from "vitest";
import { thing as data, project } from "../cli/project.ts";
import { CREATE_FIRST, scenario, summaries, thing, things } from "../support/scenario.ts";
import { actionsOf } from "../support/world.ts";

const KEEP = "lifecycle { destroy = false }";

for (const [cause, changed, options] of [
  ["an argument", thing("a", "immutable = 2", KEEP), {}],
  ["-replace", thing("a", KEEP), { replace: ["fake_thing.a"] }],
  [
    "an argument, under create_before_destroy",
    thing(
      "a",
      "immutable = 2",
      "lifecycle {\ndestroy = false\ncreate_before_destroy = true\nprevent_destroy = true\n}",
    ),
    {},
  ],
]) {
  scenario(`destroy = false keeps the old object when ${cause} replaces it`, async (world) => {
    await world.apply(thing("a"));
    const plan = await world.plan(changed, options);
    assert.deepEqual(actionsOf(plan), ["create-then-forget fake_thing.a"]);
    assert.ok(summaries(world.warnings).includes("Some objects will no longer be managed"));
    await world.applySaved(plan);
    assert.deepEqual([world.cloud.calls, world.cloud.names], [["create a"], ["a", "a"]]);
    await world.assertSettled({});
  });
}

scenario("the old object stays managed if its successor cannot be made", async ({ apply, attempt, cloud, stored }) => {
  await apply(thing("a", KEEP));
  cloud.failures.set("create a", "error");
  await attempt(thing("a", "immutable = 2", KEEP));
  assert.equal(JSON.parse((await stored("fake_thing.a")).current.attributes).id, cloud.idOf("a"));
});

scenario("what uses a kept object follows its successor", async ({ apply, cloud }) => {
  const users = thing("b", "immutable = fake_thing.a.id") + thing("c", "immutable = fake_thing.a.id", CREATE_FIRST);
  await apply(thing("a", KEEP) + users);
  await apply(thing("a", "immutable = 2", KEEP) + users);
  assert.deepEqual(
    cloud.calls.filter((call) => !call.endsWith("b")),
    ["create a", "create c", "delete c"],
  );
  assert.deepEqual(
    cloud.calls.filter((call) => !call.endsWith("c")),
    ["delete b", "create a", "create b"],
  );
});

scenario("a destroy, a smaller count and a deposed object all forget", async ({ apply, attempt, cloud, addresses }) => {
  await apply(things("a", 2) + thing("b", CREATE_FIRST) + thing("c"));
  cloud.failures.set("delete b", "error");
  await attempt(things("a", 2) + thing("b", "immutable = 2", CREATE_FIRST) + thing("c"));
  const { plan } = await apply(things("a", 1, KEEP) + thing("b", "immutable = 2", KEEP) + thing("c"));
  assert.deepEqual(actionsOf(plan), ["forget fake_thing.a[1]", "forget fake_thing.b (deposed)"]);
  await apply(undefined, { mode: "destroy" });
  assert.deepEqual([cloud.names, await addresses()], [["a0", "a1", "b", "b"], []]);
});

const inModule = (text) => ({ "main.tf": 'module "m" { source = "./m" }', "m/main.tf": text });
const destroying = (from) => `removed {\nfrom = ${from}\nlifecycle { destroy = true }\n}`;

for (const [what, steps, left] of [
  ["the block goes", [inModule("")], ["a"]],
  ["its module is removed", [destroying("module.m")], ["a"]],
  ["a removed block names the resource", [destroying("module.m.fake_thing.a")], []],
  ["the argument goes first", [inModule(thing("a")), inModule("")], []],
  ["the argument goes in an update", [inModule(thing("a", "mutable = 1")), inModule("")], []],
]) {
  scenario(`the state remembers destroy = false, and ${left.length} are left when ${what}`, async (world) => {
    await world.apply(inModule(thing("a")));
    await world.apply(inModule(thing("a", KEEP)));
    for (const step of steps) await world.apply(step);
    assert.deepEqual([world.cloud.names, await world.addresses()], [left, []]);
  });
}

scenario("the checker refuses a plan that would delete what is to be kept", async (world) => {
  await world.apply(thing("a", KEEP));
  for (const [text, action] of [
    ["", "delete"],
    [thing("a", "immutable = 2", KEEP), "delete-then-create"],
  ]) {
    const plan = await world.plan(text);
    const forged = { ...plan, changes: plan.changes.map((change) => ({ ...change, action })) };
    await assert.rejects(world.applySaved(forged), (caught) =>
      /must (forget it|be forgotten)/.test(JSON.stringify(caught.diagnostics)),
    );
  }
});

test("the text, the JSON, the state and a contract all tell a kept object from a destroyed one", () => {
  const { apply, must, run, read, write } = project(data("a", "triggers_replace = 1", KEEP));
  apply();
  expect(JSON.parse(read("terraform.tfstate")).resources[0].instances[0].skip_destroy).toBe(true);
  write(data("a", "triggers_replace = 2", KEEP));
  const { stdout } = must("plan", "-out=kept");
  expect(stdout).toContain('+/. resource "terraform_data" "a"');
  expect(stdout).toContain("Plan: 1 to add, 0 to change, 0 to destroy.");
  expect(JSON.parse(must("show", "-json", "kept").stdout).resource_changes[0].change.actions).toEqual([
    "create",
    "forget",
  ]);
  must("guard", "-contract-out=contract.json", "kept");
  must("guard", "-contract=contract.json", "kept");
  write(data("a", "triggers_replace = 2", CREATE_FIRST));
  must("plan", "-out=destroyed");
  expect(run("guard", "-contract=contract.json", "destroyed").said).toContain(
    "the contract replaces it, forgetting the old object",
  );
  write(data("a", "triggers_replace = 1", KEEP));
  expect(must("destroy", "-auto-approve", "-suppress-forget-errors").said).toContain("0 destroyed");
});
