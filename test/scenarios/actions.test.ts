import assert from "node:assert/strict";
import { objectValue, reveal, stringValue } from "../../src/language/values/value.ts";
import { textAt } from "../support/cloud.ts";
import { CREATE_FIRST, scenario, summaries, thing, things, variables } from "../support/scenario.ts";

/** A `fake_ping` that is called what its block is. */
const ping = (name, ...lines) =>
  `action "fake_ping" "${name}" {\nconfig {\nname = "${name}"\n${lines.join("\n")}\n}\n}\n`;

const trigger = (events, names, more = "") => {
  const actions = names.split(" ").map((name) => `action.fake_ping.${name}`);
  return `action_trigger {\nevents = [${events}]\nactions = [${actions}]\n${more}\n}`;
};

const lifecycle = (...lines) => `lifecycle {\n${lines.join("\n")}\n}`;
const on = (...given) => lifecycle(trigger(...given));

const AROUND = [trigger("after_create, after_update", "after last"), trigger("before_create, before_update", "before")];
const pings =
  ping("before", 'mutable = sensitive("made-up")') + ping("after", "mutable = fake_thing.vm.id") + ping("last");
const vm = (...lines) => pings + thing("vm", ...lines, lifecycle(...AROUND));
const around = (...calls) => ["invoke before", ...calls, "invoke after", "invoke last"];

const unfinished = async ({ state }) =>
  ((await state()).notes.unfinishedActions ?? [])
    .map(({ status, action }) => `${status} ${action.split(".")[2]}`)
    .sort();

scenario("actions run around a create, an update and a replacement, and at no other time", async ({ apply, cloud }) => {
  await apply(vm());
  assert.deepEqual(cloud.calls, around("create vm"));
  assert.equal(textAt(cloud.log[2].config, "mutable"), cloud.idOf("vm"));
  await apply(vm("mutable = 1"));
  assert.deepEqual(cloud.calls, around("update vm"));
  await apply(vm("immutable = 1"));
  assert.deepEqual(cloud.calls, around("delete vm", "create vm"));
  await apply(pings + thing("vm", "immutable = 2", lifecycle("create_before_destroy = true", ...AROUND)));
  assert.deepEqual(cloud.calls, around("create vm", "delete vm"));
  assert.ok(cloud.log.every((one, at) => at === 0 || cloud.log[at - 1].ended < one.began));
  for (const mode of ["normal", "refresh-only"])
    assert.equal((await apply(undefined, { mode })).plan.invocations, undefined);
  await apply(undefined, { mode: "destroy" });
  assert.deepEqual(cloud.calls, ["delete vm"]);
});

scenario("each instance triggers its own action, in its own module, if its condition holds", async (world) => {
  const { plan } = await world.apply({
    "main.tf": 'module "m" {\nsource = "./m"\nfor_each = toset(["a", "b"])\nname = each.key\n}',
    "m/main.tf": `variable "name" {}
      action "fake_ping" "p" {
        count = 3
        config { name = "\${var.name}\${count.index}" }
      }
      ${things("vm", 3, on("after_create", "p[count.index]", "condition = count.index != 1"))}`,
  });
  const invoked = world.cloud.calls.filter((call) => call.startsWith("invoke"));
  assert.deepEqual(invoked.sort(), ["invoke a0", "invoke a2", "invoke b0", "invoke b2"]);
  assert.equal(plan.invocations[3].trigger.resource.id, 'module.m["b"].fake_thing.vm[2]');
});

scenario("an action waits for what it uses, even for a dependent of its resource", async ({ apply, cloud }) => {
  await apply(
    ping("p", "mutable = fake_thing.dns.id") +
      thing("vm", on("after_create", "p")) +
      thing("dns", "mutable = fake_thing.vm.id", CREATE_FIRST),
  );
  assert.deepEqual(cloud.calls, ["create vm", "create dns", "invoke p"]);
});

scenario(
  "an action before a replacement keeps its place, and the plan shows what gives way",
  async ({ apply, cloud }) => {
    const stack = (size) =>
      thing("net", `mutable = ${size}`) +
      ping("backup", "mutable = fake_thing.net.mutable") +
      thing("vm", `immutable = ${size}`, on("before_create", "backup"));
    await apply(stack(1));
    const { plan } = await apply(stack(2));
    assert.deepEqual(cloud.calls, ["update net", "invoke backup", "delete vm", "create vm"]);
    assert.deepEqual(new Set(plan.waivers.map(({ rule }) => rule)), new Set(["O5"]));
  },
);

scenario(
  "an action that needs its resource is a cycle only once it is to run before it",
  async ({ apply, refusal }) => {
    const stack = (size) =>
      ping("p", "mutable = fake_thing.vm.id") + thing("vm", `mutable = ${size}`, on("before_update", "p"));
    await apply(stack(1));
    assert.deepEqual(summaries(await refusal(stack(2))), ["Cycle: fake_thing.vm, action.fake_ping.p"]);
  },
);

scenario("a failure before the change stops it, and leaves nothing owed", async (world) => {
  for (const call of ["invoke before", "create vm"]) {
    world.cloud.failures = new Map([[call, "error"]]);
    await world.attempt(vm());
    assert.equal(world.cloud.calls.at(-1), call);
    assert.deepEqual([await world.addresses(), await unfinished(world)], [[], []]);
  }
});

scenario("a failure after the change spares its dependents, and is told until the action has run", async (world) => {
  const { cloud, attempt, apply } = world;
  cloud.failures.set("invoke after", "error");
  const { errors } = await attempt(vm() + thing("dns", "mutable = fake_thing.vm.id"));
  assert.deepEqual([summaries(errors), cloud.names], [["Error when invoking action"], ["dns", "vm"]]);
  assert.deepEqual(await unfinished(world), ["failed after", "owed last"]);

  cloud.failures.clear();
  await apply();
  assert.deepEqual([cloud.calls, world.warnings.map(({ code }) => code)], [[], Array(2).fill("action-did-not-finish")]);
  await apply(undefined, { invoke: "action.fake_ping.after" });
  assert.deepEqual(await unfinished(world), ["owed last"]);
  await apply(vm("immutable = 1"));
  assert.deepEqual(await unfinished(world), []);
});

scenario("an update that fails after it has changed its object still owes its actions", async (world) => {
  await world.apply(vm());
  world.cloud.failures.set("update vm", "error");
  await world.attempt(vm("mutable = 1"));
  assert.deepEqual(await unfinished(world), []);
  world.cloud.failures.clear();
  world.cloud.quirks.set("apply vm", { mutable: stringValue("not as planned") });
  await world.attempt();
  assert.deepEqual([world.cloud.calls.at(-1), await unfinished(world)], ["update vm", ["owed after", "owed last"]]);
});

scenario("an action whose provider gives no answer is remembered as started", async (world) => {
  world.cloud.failures.set("invoke before", "silence");
  await world.attempt(vm());
  assert.deepEqual(await unfinished(world), ["started before"]);
});

scenario("runs that leave one action undone keep one note of it, which tells if it may have run", async (world) => {
  await world.apply(vm());
  for (const [run, how] of ["silence", "error", "error"].entries()) {
    world.cloud.failures.set("invoke after", how);
    await world.attempt(vm(`mutable = ${run}`));
  }
  world.cloud.failures.set("update vm", "error");
  await world.attempt(vm("mutable = 3"));
  assert.deepEqual(await unfinished(world), ["failed after", "owed last"]);
  await world.plan();
  assert.equal(world.warnings.length, 2);
  assert.match(world.warnings[1].detail, /failed at .* An earlier invocation, at .* may have run/);
});

scenario("a target brings what its actions use, and -only and -exclude leave that as it is", async (world) => {
  const stack = (size) =>
    thing("db", `mutable = ${size}`) +
    thing("other") +
    'data "fake_lookup" "d" { name = "db" }\n' +
    ping("p", "mutable = [fake_thing.db.mutable, fake_thing.db.id, data.fake_lookup.d.name]") +
    thing("vm", `mutable = ${size}`, on("after_create, after_update", "p"));
  const [refusal] = await world.refusal(stack(1), { only: ["fake_thing.vm"] });
  assert.match(refusal.detail, /fake_thing.db, which does not exist yet/);
  await world.apply(stack(1), { targets: ["fake_thing.vm"] });
  assert.deepEqual(world.cloud.calls.toSorted(), ["create db", "create vm", "invoke p"]);
  await world.apply(stack(2), { only: ["fake_thing.vm"] });
  assert.deepEqual([world.cloud.calls, world.cloud.reads.includes("read db")], [["update vm", "invoke p"], true]);
  await world.apply(stack(3), { excludes: ["fake_thing.db", "fake_thing.other"] });
  assert.equal(textAt(world.cloud.log[1].config.entries.get("mutable"), 0), 1);
  await world.apply(stack(4), { targets: ["fake_thing.db"] });
  assert.deepEqual(world.cloud.calls, ["update db"]);
});

scenario("-invoke reads what the action uses, and changes nothing", async ({ apply, refusal, cloud }) => {
  const invoke = "action.fake_ping.p";
  const stack = (size) =>
    thing("vm", `mutable = ${size}`) + thing("other") + ping("p", "mutable = fake_thing.vm.mutable");
  assert.deepEqual(summaries(await refusal(stack(1), { invoke })), ["Partially applied configuration"]);
  await apply(stack(1));
  cloud.edit("vm", { mutable: stringValue("outside") });
  await apply(stack(2), { invoke, refresh: false });
  assert.deepEqual([cloud.reads, textAt(cloud.log[0].config, "mutable")], [[], 1]);
  await apply(stack(2), { invoke });
  assert.deepEqual([cloud.reads, cloud.calls], [["refresh vm"], ["invoke p"]]);
  assert.equal(textAt(cloud.log[0].config, "mutable"), "outside");
  for (const wrong of [{ mode: "destroy" }, { targets: ["fake_thing.vm"] }, { replace: ["fake_thing.vm"] }])
    assert.deepEqual(summaries(await refusal(undefined, { invoke, ...wrong })), ["Invalid combination of arguments"]);
  for (const absent of [`${invoke}[0]`, `${invoke}q`, `module.m.${invoke}`])
    assert.deepEqual(summaries(await refusal(undefined, { invoke: absent })), ["Invalid action"]);
});

scenario("a deferred resource takes its actions to a later round, and none is dropped", async (world) => {
  const late =
    thing("net") + things("vm", "length(fake_thing.net.id) > 0 ? 1 : 0") + ping("p", "mutable = fake_thing.vm");
  const options = { allowDeferral: true };
  const refused = await world.refusal(late + thing("dns", on("after_create", "p")), options);
  assert.deepEqual(summaries(refused), ["Action needs what is deferred"]);
  const { rounds } = await world.apply(late + thing("dns", on("before_create", "p")), options);
  assert.deepEqual(
    rounds.map(({ log }) => log.map(({ call }) => call)),
    [["create net"], ["create vm0", "invoke p", "create dns"]],
  );
});

scenario("a write-only argument reaches the provider, and neither the plan nor the progress", async (world) => {
  const stack = `variable "key" { ephemeral = true }\n${ping("p", "password_wo = var.key")}`;
  const plan = await world.plan(stack + thing("vm", on("after_create", "p")), variables({ key: "first-made-up" }));
  assert.equal(textAt(plan.invocations[0].config, "password_wo"), undefined);
  await world.applySaved(plan, variables({ key: "second-made-up" }));
  assert.equal(textAt(world.cloud.log[1].config, "password_wo"), "second-made-up");
  assert.equal(world.events.find(({ kind }) => kind === "action-output").line, "pinging with (sensitive value)");
});

const REFUSALS = {
  'Invalid "event" value before_destroy': thing("a", on("before_destroy", "p")),
  'Duplicate "after_create" event': thing("a", on("after_create, after_create", "p")),
  "No events specified": thing("a", on("", "p")),
  "action_trigger actions references non-existent action": thing("a", on("after_create", "q")),
  "Reference to non-existent action instance": thing("a", on("after_update", "p[0]")),
  "Invalid action expression": thing("a", on("after_create", "p[*]")),
  "Invalid index expression": things("a", 1, on("after_create", "p[count.index+1]")),
  "Invalid reference": 'output "o" { value = action.fake_ping.p }',
  "Invalid depends_on Action Reference": thing("a", "depends_on = [action.fake_ping.p]"),
  "Self reference not allowed": thing("a", on("after_create", "p", 'condition = self.name == ""')),
  "Count reference not allowed": things("a", 1, on("before_create", "p", "condition = count.index == 0")),
  "Condition must be known": thing("a", on("after_create", "p", 'condition = fake_thing.a.id == "x"')),
  "Incorrect value type": thing("a", on("after_create", "p", "condition = 1")),
  "Invalid use of ephemeral value": ping("q", "mutable = terraform.applying"),
  "Missing required argument": 'action "fake_ping" "q" {}',
  "Invalid action type": 'action "fake_pong" "q" {}',
  "Invalid data resource lifecycle nested block": `data "fake_lookup" "d" {\n${on("after_create", "p")}\n}`,
};

scenario("each mistake in an action or a trigger is named", async ({ refusal }) => {
  for (const [summary, text] of Object.entries(REFUSALS))
    assert.deepEqual(summaries(await refusal(ping("p") + text)), [summary]);
});

const withInvocation = (plan, at, fields) => ({
  ...plan,
  invocations: plan.invocations.with(at, { ...plan.invocations[at], ...fields }),
});
const unordered = (plan, isHit) => ({
  ...plan,
  operations: plan.operations.map((one) => (isHit(one) ? { ...one, after: [] } : one)),
});
const IDLE = { kind: "start", group: { phase: "put", block: "", under: "" } };

const MISTAKES = [
  [/do not correspond/, (plan) => ({ ...plan, operations: [...plan.operations, plan.operations.at(-1)] })],
  [
    /fake_thing.vm must invoke/,
    (plan) => ({
      ...plan,
      invocations: plan.invocations.slice(0, -1),
      operations: plan.operations.map((one) => (one.invocation === 2 ? { ...IDLE, after: one.after } : one)),
    }),
  ],
  [/has no cause/, (plan) => withInvocation(plan, 0, { trigger: undefined })],
  [
    /not planned as it is configured/,
    (plan) => {
      const config = objectValue([...plan.invocations[0].config.entries, ["name", stringValue("other")]]);
      return withInvocation(plan, 0, { config });
    },
  ],
  [/has lost a mark/, (plan) => withInvocation(plan, 0, { config: reveal(plan.invocations[0].config) })],
  [/A2: action.fake_ping.after/, (plan) => unordered(plan, (one) => one.invocation === 1)],
  [/A3: action.fake_ping.last/, (plan) => unordered(plan, (one) => one.invocation === 2)],
  [/A3: action.fake_ping.before/, (plan) => unordered(plan, (one) => one.kind === "create")],
];

scenario("the checker refuses an invocation that is added, dropped, altered or out of order", async (world) => {
  const plan = await world.plan(vm());
  for (const [fault, spoil] of MISTAKES) await assert.rejects(world.applySaved(spoil(plan)), fault);
  assert.deepEqual(world.cloud.names, []);
});
