import { addressOf, type Key, resourceId } from "../addresses/address.ts";
import type { NodeOf } from "../config/node.ts";
import { stepsOf } from "../config/steps.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { remember } from "../graph/maps.ts";
import { type Change, isReplace } from "../plan/plan.ts";
import type { Instance } from "../scope/instance.ts";
import { traversalsOf } from "../syntax/references.ts";
import type { Expression } from "../syntax/tree.ts";
import { identical } from "../values/equality.ts";
import { partAt } from "../values/path.ts";
import { nullValue, type Value } from "../values/value.ts";
import { keyOf } from "./keys.ts";
import type { Planning } from "./planning.ts";

type Trigger = {
  readonly target: NodeOf<"resource">;
  readonly key: Expression | undefined;
  readonly path: readonly (string | Expression)[];
  readonly at: Range;
};

const INVALID = "Invalid replace_triggered_by expression";

function readTrigger({ edges, tree }: NodeOf<"resource">, expression: Expression): Trigger {
  const [type, name, ...rest] = stepsOf(expression) ?? [];
  const target = edges
    .flatMap(({ to }) => (to.kind === "resource" && to.tree === tree && to.block.mode === "managed" ? [to] : []))
    .find(({ block }) => block.type === type && block.name === name);
  const keys = rest.flatMap((step) => (typeof step === "string" ? [] : traversalsOf(step)));
  if (!target || keys.some(({ root }) => root !== "count" && root !== "each")) {
    const detail = "Name a managed resource, an instance or an attribute. A key can use only count.index and each.";
    throw failure(INVALID, detail, expression.range);
  }
  const [first] = rest;
  const key = typeof first === "object" ? first : undefined;
  return { target, key, path: rest.slice(key ? 1 : 0), at: expression.range };
}

const triggers = new WeakMap<NodeOf<"resource">, readonly Trigger[]>();

export const triggersOf = (node: NodeOf<"resource">): readonly Trigger[] =>
  remember(triggers, node, () => node.resource.lifecycle.replaceTriggeredBy.map((one) => readTrigger(node, one)));

/** What a change replaces or updates. An object that vanished and is created again counts; a new one does not. */
function superseded({ book }: Planning, change: Change): Value | undefined {
  if (change.action === "update" || isReplace(change.action)) return change.before;
  return change.action === "create" ? book.vanished.get(change.address.id) : undefined;
}

async function fires(planning: Planning, instance: Instance, { target, key, path, at }: Trigger): Promise<boolean> {
  const { scope, book } = planning;
  const module = instance.frame.instance;
  if (!key && path.length === 0) return book.hasSuperseded(resourceId(target.block, module));

  const evaluate = async (step: Expression): Promise<Key> => keyOf(await scope.value(step, instance), step, INVALID);
  const address = addressOf(target.block, module, key ? await evaluate(key) : null);
  const change = book.changeAt(address);
  if (!change && !book.isKnown(address)) {
    throw failure(INVALID, `${address.id} is neither declared nor in the state, so it can trigger nothing.`, at);
  }
  let before = change && superseded(planning, change);
  if (!change || !before) return false;
  let { after } = change;
  for (const step of path) {
    const part = (typeof step === "string" ? step : await evaluate(step)) ?? "";
    before = partAt(before, part) ?? nullValue();
    after = after.kind === "unknown" ? after : (partAt(after, part) ?? nullValue());
  }
  return path.length === 0 || !(identical(before, after) || (before.kind === "null" && after.kind === "null"));
}

export async function isTriggered(planning: Planning, instance: Instance): Promise<boolean> {
  for (const trigger of triggersOf(instance.node)) if (await fires(planning, instance, trigger)) return true;
  return false;
}
