// What a plan says of the objects that it does not change.
import { groupBy } from "../base/maps.ts";
import { type Action, type Omission, omittedId, type Plan } from "../core/plan/plan.ts";
import { listFirst } from "./prose.ts";

type Instance = Extract<Omission, { kind: "instance" }>;

const MOST_NAMED = 20;

const VERBS: Readonly<Record<Action, string>> = {
  delete: "destroy",
  "delete-then-create": "replace",
  "create-then-delete": "replace",
  "create-then-forget": "replace",
  forget: "forget",
  update: "update",
  create: "create",
  read: "read",
  "no-op": "move",
};

const instancesIn = (omissions: readonly Omission[]): Instance[] => omissions.filter((one) => one.kind === "instance");

const destroys = ({ action }: Instance): boolean => action?.includes("delete") ?? false;

/** Every destroy and replacement is named, and comes first. Of the rest, what the plan's changes use comes next. */
function waitingLines({ blocks }: Plan, waiting: readonly Instance[]): string[] {
  const used = new Set([...blocks.values()].flatMap(({ dependencies }) => dependencies.ids));
  const isUsed = ({ address }: Instance): boolean => used.has(address.block.id);
  const line = (one: Instance): string => `  ${(one.action ? VERBS[one.action] : "change").padEnd(9)}${omittedId(one)}`;
  const losing = waiting.filter(destroys).sort((a, b) => Number(b.action === "delete") - Number(a.action === "delete"));
  const others = waiting.filter((one) => !destroys(one)).sort((a, b) => Number(isUsed(b)) - Number(isUsed(a)));
  const folded = others.length - MOST_NAMED;
  return [
    "Left out, with changes:",
    ...[...losing, ...others.slice(0, MOST_NAMED)].map(line),
    ...(folded > 0 ? [`  and ${folded} more`] : []),
  ];
}

/** What the plan's changes mean for the instances that it leaves out or defers. */
export function consequenceLines(omissions: readonly Omission[]): string[] {
  const instances = instancesIn(omissions);
  const behind = [...groupBy(instances, ({ loses }) => loses?.id).values()].flatMap((users) => {
    const loses = users[0]?.loses;
    const who = `${listFirst(users.map(omittedId), MOST_NAMED)} ${users.length === 1 ? "uses" : "use"}`;
    return loses
      ? `Left behind: ${who} an object that is being ${loses.replaced ? "replaced" : "destroyed"} (${loses.id})`
      : [];
  });
  const triggered = instances.flatMap(({ triggered, reason, address }) => {
    const unless = reason === "deferred" ? "Unless this run goes on to the next round, a" : "A";
    return triggered ? `The trigger of ${address.id} fires now. ${unless} later plan needs -replace for it.` : [];
  });
  const moved = instances.flatMap(({ movedFrom, address }) =>
    movedFrom ? `${movedFrom.id} moves to ${address.id}, and is otherwise left as it is` : [],
  );
  return [...behind, ...triggered, ...moved];
}

export function leftOutLines(plan: Plan): string[] {
  const omissions = plan.omissions.filter(({ reason }) => reason !== "deferred");
  const instances = instancesIn(omissions);
  const waiting = instances.filter(({ differs }) => differs);
  const named = (title: string, some: readonly Omission[]): string[] =>
    some.length > 0 ? [`${title}: ${listFirst(some.map(omittedId), 5)}`] : [];
  return [
    ...(waiting.length > 0 ? waitingLines(plan, waiting) : []),
    ...named(
      "Left out, and this plan cannot tell whether they have changes",
      instances.filter(({ differs }) => differs === undefined),
    ),
    ...named(
      "Left out, with instances that are not known yet",
      omissions.filter(({ kind }) => kind === "block"),
    ),
    ...consequenceLines(omissions),
    ...(instances.length > 0 ? ["What is left out was not refreshed, so it may hold other changes too."] : []),
  ];
}
