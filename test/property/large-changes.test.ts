import assert from "node:assert/strict";
import { test } from "vitest";
import { memoryStore } from "../../src/tools/test/memory-store.ts";
import { scratch } from "../support/scratch.ts";
import { World } from "../support/world.ts";
import { editModel, filesOf, randomModel, randomness } from "./model.ts";
import { assertOrder, closureOf } from "./oracle.ts";

// A history changes a few blocks at a time. Barriers are shared, and build on one another, only where many change.

const CASES = Number(process.env.LARGE_CHANGE_CASES ?? 25);
const EDGES_TO_CUT = 4;

const isShared = ({ group }) => group?.like !== undefined;

/** How many pairs of operations are ordered, barriers aside. */
function orderedPairs(plan) {
  const isWork = (index) => !plan.operations[index].group;
  return closureOf(plan).flatMap((earlier, index) => (isWork(index) ? [...earlier].filter(isWork) : [])).length;
}

/** The plan without one edge, for each edge to or from a shared barrier. */
const withEdgeCut = ({ operations, ...plan }) =>
  operations.flatMap((operation, index) =>
    operation.after
      .filter((earlier) => isShared(operation) || isShared(operations[earlier]))
      .map((earlier) => ({ ...operation, after: operation.after.filter((other) => other !== earlier) }))
      .map((cut) => ({ ...plan, operations: operations.with(index, cut) })),
  );

async function applyAndJudge(world, model, options, { random, tally }) {
  const plan = await world.plan(filesOf(model), options);
  // A waiver covers all the edges between two blocks, so one of those may go unnoticed.
  const mutants = plan.waivers.length === 0 ? withEdgeCut(plan) : [];
  for (let left = mutants.length > 0 ? EDGES_TO_CUT : 0; left > 0; left--) {
    const mutant = random.pick(mutants);
    if (orderedPairs(mutant) === orderedPairs(plan)) continue;
    await assert.rejects(world.applySaved(mutant), /failed its check/);
    tally.refused++;
  }
  assert.deepEqual((await world.applySaved(plan)).errors, []);
  assertOrder(model, plan, world.cloud.log);
  const shared = plan.operations.filter(isShared);
  tally.waivers += plan.waivers.length;
  for (const { kind, after } of shared)
    tally[kind] += after.filter(
      (index) => isShared(plan.operations[index]) && plan.operations[index].kind === kind,
    ).length;
}

test("a change of many blocks has the order of the rules and no other, and is refused with less", {
  timeout: 600_000,
}, async () => {
  const tally = { start: 0, end: 0, waivers: 0, refused: 0 };
  for (let seed = 1; seed <= CASES; seed++) {
    const random = randomness(seed);
    const world = new World(scratch(), memoryStore("the state"));
    const model = randomModel(random, 9);
    try {
      await world.apply(filesOf(model));
      for (let edits = 0; edits < 3; edits++) editModel(model, random);
      for (const block of model.blocks) if (random.chance(0.7)) block.immutable++;
      await applyAndJudge(world, model, {}, { random, tally });
      editModel(model, random);
      await applyAndJudge(world, model, { mode: "destroy" }, { random, tally });
    } catch (cause) {
      throw new Error(`Seed ${seed} failed with:\n${Object.values(filesOf(model)).join("\n# m/main.tf\n")}`, { cause });
    }
  }
  for (const [kind, count] of Object.entries(tally)) assert.ok(count > 0, `no case had any ${kind}`);
});
