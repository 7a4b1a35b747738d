import { getOrCreate } from "../../base/maps.ts";
import type { Element, Expansion } from "../../config/expansion.ts";
import type { NodeOf } from "../../config/node.ts";
import { type Address, addressOf, type Key } from "../../language/addresses/address.ts";
import type { Value } from "../../language/values/value.ts";
import { marked } from "../../providers/lifecycle/stored.ts";
import { withoutWriteOnly } from "../../providers/rules/objects.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import type { ModuleFrame } from "./frame.ts";
import { alreadyReported, type Scope } from "./scope.ts";

/** One declared instance of an action block. It is also the place where its expressions are evaluated. */
export type ActionInstance = {
  readonly node: NodeOf<"action">;
  readonly frame: ModuleFrame;
  readonly element: Element;
  readonly address: Address;
};

const indexes = new WeakMap<Expansion, ReadonlyMap<Key, Element>>();

/** The instances of an action by their keys, with all that it refers to evaluated. */
export async function actionElements(
  scope: Scope,
  node: NodeOf<"action">,
  frame: ModuleFrame,
): Promise<ReadonlyMap<Key, Element>> {
  if (!(await scope.ensure(node, frame))) throw alreadyReported();
  const expansion = await scope.expand(node, frame, node.action.repetition);
  return getOrCreate(indexes, expansion, () => new Map(expansion.elements.map((element) => [element.key, element])));
}

export const actionInstance = (node: NodeOf<"action">, frame: ModuleFrame, element: Element): ActionInstance => ({
  node,
  frame,
  element,
  address: addressOf(node.block, frame.instance, element.key),
});

/** An action's configuration as a plan keeps it. */
export const keptConfig = (schema: BlockSchema, config: Value): Value =>
  marked(schema, withoutWriteOnly(schema, config));
