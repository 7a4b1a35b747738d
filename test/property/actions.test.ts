import assert from "node:assert/strict";
import fc from "fast-check";
import { test } from "vitest";
import { Failure } from "../../src/base/diagnostic.ts";
import { scratch } from "../support/scratch.ts";
import { World } from "../support/world.ts";

const SIZE = 4;
const EVENTS = ["before_create", "after_create", "before_update", "after_update"];
const NAMES = Array.from({ length: SIZE }, (_, at) => `r${at}`);

/** `uses` counts only for earlier resources. `actionUses` may name any, so a trigger may need its own resource. */
const resource = fc.record({
  uses: fc.subarray(NAMES),
  actionUses: fc.subarray(NAMES, { maxLength: 2 }),
  events: fc.subarray(EVENTS),
  createsFirst: fc.boolean(),
  edit: fc.constantFrom("none", "mutable", "immutable"),
});

const selection = fc.oneof(
  fc.constant({}),
  fc
    .tuple(fc.constantFrom("targets", "excludes", "only"), fc.constantFrom(...NAMES))
    .map(([flag, name]) => ({ [flag]: [`fake_thing.${name}`] })),
);

const ids = (names) => `[${names.map((name) => `fake_thing.${name}.id`)}]`;

function textOf({ uses, actionUses, events, createsFirst, edit }, at, isEdited) {
  const name = NAMES[at];
  const [own, earlier] = [(field) => isEdited && edit === field, uses.filter((other) => other < name)];
  const trigger = `action_trigger {\nevents = [${events}]\nactions = [action.fake_ping.${name}]\n}`;
  return `action "fake_ping" "${name}" {
      config {
        name = "${name}"
        mutable = ${ids(actionUses)}
      }
    }
    resource "fake_thing" "${name}" {
      name = "${name}"
      mutable = [${own("mutable")}, ${ids(earlier)}]
      immutable = ${own("immutable")}
      lifecycle {
        create_before_destroy = ${createsFirst}
        ${isEdited && events.length > 0 ? trigger : ""}
      }
    }\n`;
}

function assertInvokedAround({ cloud }, { events, actionUses }, name) {
  const own = cloud.log.filter(({ call }) => call.endsWith(` ${name}`));
  const changes = own.filter(({ kind }) => kind !== "invoke").map(({ kind }) => kind);
  const verb = changes.find((kind) => kind !== "delete");
  const due = (side) => (events.includes(`${side}_${verb}`) ? ["invoke"] : []);
  assert.deepEqual(
    own.map(({ kind }) => kind),
    [...due("before"), ...changes, ...due("after")],
  );
  assert.ok(own.every((one, at) => at === 0 || own[at - 1].ended < one.began));
  for (const { config } of own.filter(({ kind }) => kind === "invoke")) {
    const given = config.entries.get("mutable").items.map(({ value }) => value);
    assert.deepEqual(
      given,
      actionUses.map((used) => cloud.idOf(used)),
    );
  }
}

test("whatever is changed and selected, actions run around their changes, with the final values", async () => {
  let invoked = 0;
  const estate = fc.array(resource, { minLength: SIZE, maxLength: SIZE });
  const holds = async (resources, options) => {
    const world = new World(scratch());
    const text = (isEdited) => resources.map((one, at) => textOf(one, at, isEdited)).join("");
    await world.attempt(text(false));
    try {
      assert.deepEqual((await world.attempt(text(true), options)).errors, []);
    } catch (caught) {
      if (caught instanceof Failure && caught.diagnostics.every(({ code }) => code === "cycle")) return;
      throw caught;
    }
    for (const [at, one] of resources.entries()) assertInvokedAround(world, one, NAMES[at]);
    invoked += world.cloud.log.filter(({ kind }) => kind === "invoke").length;
  };
  await fc.assert(fc.asyncProperty(estate, selection, holds), { seed: 18, numRuns: 40 });
  assert.ok(invoked > 10);
});
