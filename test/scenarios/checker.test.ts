import assert from "node:assert/strict";
import { reveal } from "../../src/language/values/value.ts";
import { CREATE_FIRST, scenario, thing, things } from "../support/scenario.ts";
import { scratch } from "../support/scratch.ts";
import { World } from "../support/world.ts";

// Each mistake is made in a sound plan that is then saved and applied. test/property/checker.test.ts generates more.

const stack = (generation) =>
  things("net", 2, `immutable = ${generation}`) +
  things("vm", 2, "immutable = fake_thing.net[count.index].id") +
  thing("lb", `immutable = ${generation}`, CREATE_FIRST) +
  thing("db", 'password = "hunter2"') +
  (generation > 1 ? `${thing("old")}import {\nto = fake_thing.old\nid = "planted-old"\n}` : "");

const indexOf = ({ changes }, id) => changes.findIndex(({ address }) => address.id === `fake_thing.${id}`);
const withChange = (plan, id, fields) => ({
  ...plan,
  changes: plan.changes.with(indexOf(plan, id), { ...plan.changes[indexOf(plan, id)], ...fields }),
});
const withOperations = (plan, alter) => ({
  ...plan,
  operations: plan.operations.map((one) => ({ ...one, ...alter(one) })),
});
const isOf = (plan, operation, kind, id) => operation.kind === kind && operation.change === indexOf(plan, id);
const IDLE = { kind: "start", group: { phase: "put", block: "", under: "" } };
const without = (plan, kind, id) => ({
  ...plan,
  operations: plan.operations.map((one) => (isOf(plan, one, kind, id) ? { ...IDLE, after: one.after } : one)),
});

const MISTAKES = {
  "a dropped import": [
    /does not have one outcome/,
    (plan) => ({ ...withChange(plan, "old", { importing: undefined }), imports: [] }),
  ],
  "an import's target that is created": [
    /is to be created, but is the target/,
    (plan) => withChange(plan, "old", { action: "create", importing: undefined }),
  ],
  "a dropped operation": [
    /fake_thing.vm\[1\] is shown as delete-then-create/,
    (plan) => without(plan, "create", "vm[1]"),
  ],
  "a dropped change": [
    /stored object fake_thing.vm\[1\] has no change/,
    (plan) => ({ ...plan, changes: plan.changes.slice(0, -1) }),
  ],
  "a flipped replacement": [
    /fake_thing.lb is shown as delete-then-create/,
    (plan) => withChange(plan, "lb", { action: "delete-then-create" }),
  ],
  "a delete that does not wait for its create": [
    /O2/,
    (plan) => withOperations(plan, (one) => isOf(plan, one, "delete", "lb") && { after: [] }),
  ],
  "a create that does not wait for what it uses": [
    /O1: the put operation of fake_thing.vm\[0\]/,
    (plan) => withOperations(plan, (one) => one.kind === "start" && one.group.phase === "put" && { after: [] }),
  ],
  "a delete that does not wait for those of its users": [
    /O4: the early operation of fake_thing.vm\[0\] must come before the early ones of fake_thing.net/,
    (plan) => withOperations(plan, (one) => isOf(plan, one, "delete", "net[0]") && { after: [] }),
  ],
  "a barrier that misses a member": [
    /O5/,
    (plan) =>
      withOperations(plan, (one) => one.kind === "end" && one.group.phase === "early" && { after: one.after.slice(1) }),
  ],
  "a waiver without a cycle": [
    /has no opposing path/,
    (plan) => ({
      ...plan,
      waivers: [
        {
          rule: "O4",
          first: { phase: "early", block: "fake_thing.vm", under: "" },
          second: { phase: "early", block: "fake_thing.net", under: "" },
          opposing: [],
        },
      ],
    }),
  ],
  "a lost mark": [
    /password has lost its mark/,
    (plan) => withChange(plan, "db", { after: reveal(plan.changes[indexOf(plan, "db")].after) }),
  ],
  "a change that no target leads to": [
    /fake_thing.lb is planned, but is not selected/,
    (plan) => ({
      ...plan,
      selection: {
        kind: "partial",
        criteria: [{ flag: "target", address: "fake_thing.db", matched: [] }],
        pulledIn: new Map(),
      },
    }),
  ],
  "a change in a refresh-only plan": [/a refresh-only plan would/, (plan) => ({ ...plan, mode: "refresh-only" })],
};

for (const [mistake, [finding, make]] of Object.entries(MISTAKES)) {
  scenario(`a plan with ${mistake} is refused before any call`, async ({ apply, plan, applySaved, cloud }) => {
    await apply(stack(1));
    cloud.plant("old");
    const sound = await plan(stack(2));
    await assert.rejects(applySaved(make(sound)), finding);
    assert.deepEqual(cloud.calls, []);
    assert.deepEqual((await applySaved(sound)).errors, []);
  });
}

scenario("a saved plan that loses an orphan is refused against the stored state", async (world) => {
  await world.apply(thing("kept") + thing("orphan"));
  const sound = await world.plan(thing("kept"));
  const instances = new Map([...sound.prior.instances].filter(([id]) => id !== "fake_thing.orphan"));
  const unsound = { ...sound, prior: { ...sound.prior, instances }, changes: [sound.changes[0]], operations: [] };
  await assert.rejects(world.applySaved(unsound), /fake_thing.orphan would be dropped from the state/);
  assert.deepEqual(await world.addresses(), ["fake_thing.kept", "fake_thing.orphan"]);
});

scenario("a saved plan whose outputs hold paths passes in another directory", async ({ plan, cloud }) => {
  const sound = await plan(`${thing("vm")}output "places" { value = [path.cwd, abspath("a")] }`);
  const elsewhere = new World(scratch());
  assert.deepEqual((await elsewhere.applySaved(sound)).errors, []);
  assert.deepEqual([cloud.names, elsewhere.cloud.names], [[], ["vm"]]);
});
