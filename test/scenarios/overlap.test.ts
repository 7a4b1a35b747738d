import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { stringValue } from "../../src/language/values/value.ts";
import { scenario, thing, things } from "../support/scenario.ts";

const link = (at, ...lines) => thing(`link${at}`, at > 0 ? `mutable = fake_thing.link${at - 1}.id` : "", ...lines);
const chain = (length) => Array.from({ length }, (_, at) => link(at)).join("");

/** Makes each refresh slow, and notes the most that were under way at once. */
function slowReads(cloud) {
  const seen = { now: 0, most: 0 };
  cloud.clearCalls();
  cloud.duringRefresh = async () => {
    seen.most = Math.max(seen.most, ++seen.now);
    await sleep(10);
    seen.now--;
  };
  return seen;
}

scenario("the objects of a chain are read together, once each, and within -parallelism", async (world) => {
  await world.apply(chain(9));
  world.cloud.edit("link7", { mutable: stringValue("drifted") });
  for (const parallelism of [1, 4]) {
    const seen = slowReads(world.cloud);
    const plan = await world.plan(undefined, { parallelism });
    assert.equal(seen.most, parallelism);
    assert.deepEqual(
      world.cloud.reads.toSorted(),
      Array.from({ length: 9 }, (_, at) => `refresh link${at}`),
    );
    const changed = plan.changes.filter(({ action }) => action !== "no-op");
    assert.deepEqual(
      [...changed, ...plan.drift].map(({ address }) => address.id),
      ["fake_thing.link7", "fake_thing.link7"],
    );
  }
});

scenario("an object is not read before the data sources and ephemeral resources that it uses", async (world) => {
  const sources = `
    data "fake_lookup" "login" { name = fake_thing.link2.name }
    ephemeral "fake_token" "tunnel" { name = "to-\${fake_thing.link2.name}" }`;
  const users =
    thing("a", "depends_on = [data.fake_lookup.login]") + thing("b", "depends_on = [ephemeral.fake_token.tunnel]");
  await world.apply(`${chain(3)}${users}${thing("c", "mutable = fake_thing.a.id")}${sources}`);
  slowReads(world.cloud);
  await world.plan();
  const at = (call) => world.cloud.reads.indexOf(call);
  assert.ok(at("read link2") >= 0 && at("read link2") < Math.min(at("refresh a"), at("refresh c")));
  assert.ok(at("open to-link2") >= 0 && at("open to-link2") < at("refresh b"));
});

scenario("an object is not read before what a depends_on on its way lists", async (world) => {
  await world.apply(chain(3) + thing("a", "depends_on = [fake_thing.link2]") + thing("b", "mutable = fake_thing.a.id"));
  const ended = [];
  world.cloud.duringRefresh = async (name) => ended.push(await sleep(name === "link2" ? 30 : 0, name));
  await world.plan();
  assert.deepEqual(ended.slice(0, 3), ["link0", "link1", "link2"]);
});

scenario("an object that an early read misses is read again after those that it refers to", async (world) => {
  await world.apply(chain(2));
  const { cloud } = world;
  const id = cloud.idOf("link1");
  const hidden = cloud.objects.get(id);
  cloud.objects.delete(id);
  cloud.duringRefresh = async (name) => name === "link0" && cloud.objects.set(id, await sleep(30, hidden));
  const plan = await world.plan();
  assert.deepEqual([...plan.drift, ...plan.changes.filter(({ action }) => action !== "no-op")], []);
});

scenario("nothing is read early that the plan would not read", async (world) => {
  await world.apply(chain(3) + thing("kept") + thing("other"));
  const forgetting = `${chain(3)}${thing("other")}removed {\n from = fake_thing.kept\n lifecycle { destroy = false }\n}`;
  const readsOf = async (options) => {
    world.cloud.clearCalls();
    await world.plan(forgetting, options);
    return world.cloud.reads.map((call) => call.replace("refresh ", "")).sort();
  };
  assert.deepEqual(await readsOf({}), ["link0", "link1", "link2", "other"]);
  assert.deepEqual(await readsOf({ targets: ["fake_thing.link1"] }), ["link0", "link1"]);
  assert.deepEqual(await readsOf({ refresh: false }), []);
});

scenario("of the operations that are ready, those with the longest chain behind them start first", async (world) => {
  await world.apply(things("a", 100) + chain(4), { parallelism: 2 });
  const positions = [0, 1, 2].map((at) => world.cloud.calls.indexOf(`create link${at}`));
  assert.ok(Math.max(...positions) < 50, `${positions}`);
});
