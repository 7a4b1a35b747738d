import assert from "node:assert/strict";
import { plannedCalls } from "../support/world.ts";
import { blockId, hostId, usedBy } from "./model.ts";

// The rules of docs/ordering.md, pair by pair, from the model and the prior state. It knows nothing of barriers.

/** For each operation, every one that it waits for, directly or not. */
export function closureOf({ operations }) {
  const waits = [];
  for (const { after } of operations) waits.push(new Set(after.flatMap((index) => [index, ...waits[index]])));
  return waits;
}

function stepsOf(model, plan) {
  const declared = new Map(model.blocks.map((block) => [blockId(block), usedBy(model, block)]));
  const flagged = new Set(
    model.blocks.flatMap((block) => (block.flagged ? [blockId(block), ...usedBy(model, block)] : [])),
  );
  const steps = plannedCalls(plan).map((step) => {
    const { address, action, deposed } = step.change;
    const instance = plan.prior.instances.get(address.id);
    const object = deposed ? instance.deposed.get(deposed) : instance?.current;
    const isLeftover = deposed || (action === "delete" && plan.mode !== "destroy");
    const isDelete = step.operation.kind === "delete";
    return {
      ...step,
      address,
      isDelete,
      uses: (!isLeftover && declared.get(address.block.id)) || new Set(),
      stored: new Set(object?.dependencies.ids),
      late:
        isDelete &&
        Boolean(deposed || (action === "delete" ? object.createBeforeDestroy : flagged.has(address.block.id))),
    };
  });
  const mentions = (a, b) =>
    a.address.block.id !== b.address.block.id && [a.uses, a.stored].some((set) => set.has(b.address.block.id));
  // An old object that is kept for a later round is late all the same.
  const kept = plan.changes.flatMap(({ keepsOld, address }) => {
    const stored = new Set(plan.prior.instances.get(address.id)?.current?.dependencies.ids);
    return keepsOld ? { address, stored, uses: declared.get(address.block.id), late: true } : [];
  });
  for (let spreading = true; spreading; ) {
    const next = steps.find(
      (step) => step.isDelete && !step.late && [...steps, ...kept].some((other) => other.late && mentions(other, step)),
    );
    if (next) next.late = true;
    spreading = next !== undefined;
  }
  return steps;
}

/** Between blocks of one module, only the same instance of it counts. */
const isIn = (set, from, { address: { block, module } }) =>
  set.has(block.id) &&
  block.id !== from.address.block.id &&
  (block.module.length === 0 || from.address.block.module.length === 0 || module.id === from.address.module.id);

const knows = (a, b) => isIn(a.uses, a, b) || isIn(a.stored, a, b);

/** The rule that puts `a` before `b`, if there is one. */
function ruleFor(model, a, b) {
  const related = knows(a, b) || knows(b, a);
  const sameInstance = a.address.id === b.address.id;
  if (!a.isDelete && !b.isDelete) return isIn(b.uses, b, a) ? "O1" : undefined;
  if (a.isDelete && b.isDelete) return isIn(a.stored, a, b) ? "O4" : knows(a, b) ? "O6" : undefined;
  if (a.isDelete) return a.late ? undefined : sameInstance ? "O2" : related ? "early O5" : undefined;
  if (
    b.change.provider.alias === "hosted" &&
    a.address.block.id === hostId(model) &&
    a.address.block.id !== b.address.block.id
  )
    return "O3";
  return !b.late ? undefined : sameInstance ? "O2" : related ? "late O5" : undefined;
}

const WAIVABLE = new Set(["O4", "early O5", "O6"]);

/** The plan orders every pair that a rule names, and the provider saw that order. Gives the number of such pairs. */
export function assertOrder(model, plan, log) {
  const waits = closureOf(plan);
  const steps = stepsOf(model, plan);
  const entryOf = ({ id, call, operation }) =>
    log.find((entry) => (id ? entry.id === id && entry.kind === operation.kind : entry.call === call));
  const demands = steps.flatMap((a) =>
    steps.flatMap((b) => (a !== b && ruleFor(model, a, b) ? { a, b, rule: ruleFor(model, a, b) } : [])),
  );
  const leadsTo = (from, goal, seen = new Set()) =>
    from === goal ||
    (!seen.has(from) && seen.add(from) && demands.some(({ a, b }) => a === from && leadsTo(b, goal, seen)));

  for (const step of steps) {
    if (step.isDelete) assert.equal(step.operation.late, step.late, `the lateness of ${step.call}`);
    if (step.change.action.includes("-then-") && step.isDelete)
      assert.equal(step.change.action === "create-then-delete", step.late);
  }
  const unmet = demands.filter(({ a, b }) => !waits[b.index].has(a.index));
  for (const { a, b, rule } of unmet) {
    const isShown = plan.waivers.some(
      ({ first, second }) => first.block === a.address.block.id && second.block === b.address.block.id,
    );
    assert.ok(WAIVABLE.has(rule) && isShown, `${rule}: ${a.call} must come before ${b.call}`);
  }
  // A waiver covers a group, so one pair of it must be what closes a cycle.
  if (plan.waivers.length > 0)
    assert.ok(
      unmet.some(({ a, b }) => leadsTo(b, a)),
      "an order was waived without a cycle",
    );
  for (const b of steps) {
    for (const a of steps.filter(({ index }) => waits[b.index].has(index))) {
      assert.ok(leadsTo(a, b), `no rule puts ${a.call} before ${b.call}`);
      const [first, second] = [entryOf(a), entryOf(b)];
      if (first && second) assert.ok(first.ended < second.began, `${b.call} began before ${a.call} had ended`);
    }
  }
  return demands.length;
}
