import assert from "node:assert/strict";
import { CREATE_FIRST, scenario, thing, things } from "../support/scenario.ts";
import { actionsOf } from "../support/world.ts";

const net = (generation, ...lines) => thing("net", `immutable = ${generation}`, ...lines);
const ON_NET = "immutable = fake_thing.net.id";

scenario("a replaced chain is torn down from its end, and rebuilt from its start", async ({ apply, cloud }) => {
  await apply(net(1) + thing("vm", ON_NET));
  await apply(net(2) + thing("vm", ON_NET));
  assert.deepEqual(cloud.calls, ["delete vm", "delete net", "create net", "create vm"]);
});

scenario("create_before_destroy spreads to dependencies, and the plan says from where", async ({ apply, cloud }) => {
  await apply(net(1) + thing("vm", ON_NET, CREATE_FIRST));
  const { plan } = await apply(net(2) + thing("vm", ON_NET, CREATE_FIRST));
  assert.deepEqual(cloud.calls, ["create net", "create vm", "delete vm", "delete net"]);
  assert.deepEqual(
    plan.changes.map(({ lateBecauseOf }) => lateBecauseOf),
    ["fake_thing.vm", undefined],
  );
});

scenario("a dependent is updated before the old object goes", async ({ apply, cloud }) => {
  const vm = thing("vm", "mutable = fake_thing.net.id");
  await apply(net(1, CREATE_FIRST) + vm);
  await apply(net(2, CREATE_FIRST) + vm);
  assert.deepEqual(cloud.calls, ["create net", "update vm", "delete net"]);
});

scenario("a removed create_before_destroy dependent goes before its replaced dependency", async ({ apply, cloud }) => {
  await apply(net(1) + thing("vm", ON_NET, CREATE_FIRST));
  await apply(net(2));
  assert.deepEqual(cloud.calls, ["create net", "delete vm", "delete net"]);
});

scenario("a target does not hide the flag of a dependent that it leaves out", async ({ apply, cloud }) => {
  const vm = thing("vm", "mutable = fake_thing.net.id", CREATE_FIRST);
  await apply(net(1) + vm);
  await apply(net(2) + vm, { targets: ["fake_thing.net"] });
  assert.deepEqual(cloud.calls, ["create net", "delete net"]);
});

scenario("a dependency that is reversed between two replacements keeps the stored order", async ({ apply, cloud }) => {
  await apply(net(1) + thing("vm", ON_NET));
  const { plan } = await apply(thing("net", "immutable = fake_thing.vm.id") + thing("vm", "immutable = 2"));
  assert.deepEqual(cloud.calls, ["delete vm", "delete net", "create vm", "create net"]);
  assert.deepEqual(
    plan.waivers.map(({ rule }) => rule),
    ["O6"],
  );
});

scenario("order passes through a resource that does not change", async ({ apply, cloud }) => {
  const chain = (value) =>
    thing("c", `mutable = ${value}`) +
    thing("b", "depends_on = [fake_thing.c]") +
    thing("a", `mutable = ${value}`, "depends_on = [fake_thing.b]");
  await apply(chain(1));
  await apply(chain(2));
  assert.deepEqual(cloud.calls, ["update c", "update a"]);
  assert.ok(cloud.log[0].ended < cloud.log[1].began);
});

scenario("a move keeps the order of an orphan that depended on the old name", async ({ apply, cloud }) => {
  await apply(net(1) + thing("vm", ON_NET));
  await apply(`${thing("network", "immutable = 2")}moved {\nfrom = fake_thing.net\nto = fake_thing.network\n}`);
  assert.deepEqual(cloud.calls, ["delete vm", "delete net", "create network"]);
});

const HOSTED = `provider "fake" {\nalias = "hosted"\nendpoint = fake_thing.net.id\n}\n${thing("app", "provider = fake.hosted")}`;

scenario(
  "a provider is configured from the object that apply made, and outlives its objects",
  async ({ apply, cloud }) => {
    await apply(net(1) + HOSTED);
    const host = cloud.idOf("net");
    assert.equal(cloud.log[1].endpoint.value, host);
    await apply(undefined, { mode: "destroy" });
    assert.deepEqual(cloud.calls, ["delete app", "delete net"]);
    assert.equal(cloud.log[0].endpoint.value, host);
  },
);

scenario("instances of one module do not wait for each other", async ({ attempt, cloud }) => {
  const inner = ["net", "vm"].map((name) =>
    thing(name, name === "vm" ? ON_NET : "").replace(`= "${name}"`, `= "${name}\${var.n}"`),
  );
  cloud.failures.set("create net0", "error");
  const { operations } = await attempt({
    "main.tf": 'module "m" {\nsource = "./m"\ncount = 2\nn = count.index\n}',
    "m/main.tf": `variable "n" {}\n${inner.join("")}`,
  });
  assert.deepEqual(cloud.names, ["net1", "vm1"]);
  assert.deepEqual(
    operations.map(({ status }) => status),
    ["failed", "blocked", "done", "done"],
  );
});

scenario("an old object that cannot be deleted stays deposed until a later apply", async (world) => {
  const { apply, attempt, cloud, stored } = world;
  await apply(net(1, CREATE_FIRST));
  cloud.failures.set("delete net", "error");
  await attempt(net(2, CREATE_FIRST));
  assert.equal((await stored("fake_thing.net")).deposed.size, 1);
  cloud.failures.clear();
  assert.deepEqual(actionsOf((await apply()).plan), ["delete fake_thing.net (deposed)"]);
  assert.deepEqual(cloud.names, ["net"]);
});

scenario(
  "a replacement that cannot be created leaves the old object current",
  async ({ apply, attempt, cloud, stored }) => {
    await apply(net(1, CREATE_FIRST));
    const before = await stored("fake_thing.net");
    cloud.failures.set("create net", "error");
    await attempt(net(2, CREATE_FIRST));
    assert.deepEqual(await stored("fake_thing.net"), before);
  },
);

scenario("N dependents of N resources cost edges in proportion to N", async ({ plan }) => {
  const edgesAt = async (count) => {
    const { operations } = await plan(
      things("a", count) + things("b", count, "mutable = fake_thing.a[count.index].id"),
    );
    return operations.flatMap(({ after }) => after).length;
  };
  assert.ok((await edgesAt(200)) <= 4 * (await edgesAt(50)));
});

const blocks = (count, ...lines) =>
  Array.from({ length: count }, (_, at) => thing(`r${at}`, ...lines.map((line) => line(at)))).join("");
const SHAPES = {
  "a chain": (count, generation, lifecycle) =>
    blocks(
      count,
      (at) => `immutable = ${at > 0 ? `fake_thing.r${at - 1}.id` : generation}`,
      () => lifecycle,
    ),
  "a module that depends on another": (count, generation, lifecycle) => ({
    "main.tf": 'module "a" { source = "./unit" }\nmodule "b" {\n source = "./unit"\n depends_on = [module.a]\n}',
    "unit/main.tf": blocks(
      count,
      () => `immutable = ${generation}`,
      () => lifecycle,
    ),
  }),
};

scenario("creating a chain, or a module that depends on another, takes no spare edge", async ({ plan }) => {
  const edgesOf = async (make) => (await plan(make(40, 1, ""))).operations.flatMap(({ after }) => after).length;
  assert.equal(await edgesOf(SHAPES["a chain"]), 39);
  assert.equal(await edgesOf(SHAPES["a module that depends on another"]), 80);
});

for (const [shape, make] of Object.entries(SHAPES)) {
  scenario(`${shape} is created, replaced and destroyed with edges in proportion to its blocks`, async (world) => {
    const edgesAt = async (count) => {
      const plans = [await world.plan(make(count, 1, ""))];
      await world.apply();
      plans.push(await world.plan(make(count, 2, "")), await world.plan(make(count, 2, CREATE_FIRST)));
      plans.push(await world.plan(undefined, { mode: "destroy" }));
      await world.apply(undefined, { mode: "destroy" });
      return plans.map(({ operations }) => operations.flatMap(({ after }) => after).length);
    };
    const [few, many] = [await edgesAt(15), await edgesAt(45)];
    // An edge for each pair of blocks would make nine times as many.
    assert.deepEqual(
      many.map((edges, at) => edges > 0 && edges < 4 * few[at]),
      [true, true, true, true],
    );
  });
}
