import type { Address } from "../../addresses/address.ts";
import { attributeName, revertedEdits } from "../../plan/differences.ts";
import { type Evidence, noteUnread, type Rule } from "../finding.ts";
import { constantOf, lifecycleSetting, resourceBlockOf } from "../outline.ts";
import { deletes, isManaged } from "../subject.ts";

const remarkOn = (address: Address, { configuration }: Evidence) => ({
  address: address.id,
  at: resourceBlockOf(configuration?.outline, address.block)?.header,
});

export const orderRule: Rule = (evidence, verdicts) => {
  const deleteFirst = evidence.subject.changes.filter(({ actions }) => actions.join() === "delete,create");
  if (deleteFirst.length > 0) noteUnread(evidence, ["cbd-order"], verdicts);
  for (const { address } of deleteFirst) {
    const block = resourceBlockOf(evidence.configuration?.outline, address.block);
    const flagged = block && constantOf(lifecycleSetting(block.body, "create_before_destroy")) === "true";
    if (!flagged && !evidence.lists.cbd.some(({ matches }) => matches(address))) continue;
    const why = flagged ? "It sets create_before_destroy" : "It is listed as create-first";
    verdicts.found(
      "cbd-order",
      `${why}, but the plan destroys it before it creates its successor.`,
      remarkOn(address, evidence),
    );
  }
};

export const destroyRules: Rule = (evidence, verdicts) => {
  const { subject, limits } = evidence;
  const deleting = subject.changes.filter(deletes);
  for (const { address, previous, actions, deposed } of deleting) {
    // A move must not carry an object out of its protection in the plan that destroys it.
    const pattern = limits.protected.find(({ matches }) => matches(address) || (previous && matches(previous)));
    if (!pattern) continue;
    const deed = actions.includes("create") ? "replaces it" : deposed ? "destroys its deposed object" : "destroys it";
    verdicts.found(
      "protected",
      `It is protected by ${pattern.text}, and the plan ${deed}.`,
      remarkOn(address, evidence),
    );
  }
  if (limits.maxDestroys !== undefined && deleting.length > limits.maxDestroys) {
    const message = `The plan destroys or replaces ${deleting.length} objects, and the limit is ${limits.maxDestroys}.`;
    verdicts.found("too-many-destroys", message);
  }
};

export const driftRule: Rule = (evidence, verdicts) => {
  const { changes, drift } = evidence.subject;
  const planned = new Map(changes.filter(({ deposed }) => !deposed).map((change) => [change.address.id, change]));
  for (const outside of drift.filter(({ deposed }) => !deposed)) {
    const change = planned.get(outside.address.id);
    if (!change) continue;
    const names = revertedEdits(outside, change).map(({ path }) => attributeName(path));
    const remark = remarkOn(change.address, evidence);
    if (names.length > 0)
      verdicts.found("reverts-drift", `The plan undoes an outside change to ${names.join(", ")}.`, remark);
    if (deletes(outside) && change.actions.includes("create")) {
      verdicts.found("reverts-drift", "The object was deleted outside, and the plan creates it again.", remark);
    }
  }
};

export const leftoverRules: Rule = (evidence, verdicts) => {
  const { prior, changes } = evidence.subject;
  for (const { address, deposed } of [...prior, ...changes].filter(isManaged)) {
    const message = `Deposed object ${deposed} is left over from a replacement that did not finish.`;
    if (deposed) verdicts.found("deposed", message, remarkOn(address, evidence));
  }
  const tainted = [
    ...prior.filter((object) => object.tainted && !object.deposed),
    ...changes.filter(({ reason }) => reason === "replace_because_tainted"),
  ];
  for (const { address } of tainted) {
    verdicts.found("tainted", "The object is tainted, so an apply replaces it.", remarkOn(address, evidence));
  }
};
