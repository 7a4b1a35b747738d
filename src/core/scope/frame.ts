import type { Element, Expansion } from "../../config/expansion.ts";
import type { ModuleTree } from "../../config/module.ts";
import type { GraphNode } from "../../config/node.ts";
import {
  childInstance,
  type ModuleInstance,
  modulePathId,
  resourceId,
  rootInstance,
  within,
} from "../../language/addresses/address.ts";
import type { Expression } from "../../language/syntax/tree.ts";
import type { Value } from "../../language/values/value.ts";

type ExpandedCall = { readonly expansion: Expansion; readonly frames: readonly ModuleFrame[] };

/** One instance of a module during one phase, and what has been worked out in it so far. */
export type ModuleFrame = {
  readonly tree: ModuleTree;
  readonly instance: ModuleInstance;
  /** The calling instance, and which element of the call this is. */
  readonly caller: { readonly frame: ModuleFrame; readonly element: Element } | undefined;
  readonly values: Map<GraphNode, Value>;
  readonly calls: Map<string, ExpandedCall>;
  /** Subexpressions that are the same for every instance of their block. */
  readonly shared: Map<Expression, Value>;
};

/** Where an expression is evaluated. */
export type ExpressionPlace = {
  readonly frame: ModuleFrame;
  readonly element?: Element | undefined;
  /** In a postcondition or a provisioner: the object, and what the name of its own block stands for. */
  readonly self?:
    | { readonly value: Value; readonly node?: GraphNode | undefined; readonly block?: () => Value }
    | undefined;
  /**
   * Set for expressions that no plan records, such as a provider's credentials. They read files from the disk as it is
   * now.
   */
  readonly unplanned?: boolean | undefined;
};

const emptyFrame = (tree: ModuleTree, instance: ModuleInstance, caller: ModuleFrame["caller"]): ModuleFrame => ({
  tree,
  instance,
  caller,
  values: new Map(),
  calls: new Map(),
  shared: new Map(),
});

export const rootFrame = (tree: ModuleTree): ModuleFrame => emptyFrame(tree, rootInstance, undefined);

export const childFrame = (frame: ModuleFrame, tree: ModuleTree, element: Element): ModuleFrame =>
  emptyFrame(tree, childInstance(frame.instance, tree.path.at(-1) ?? "", element.key), { frame, element });

/**
 * A frame for an object whose module instance may be gone. Only `path`, `terraform`, `self`, `count` and `each` resolve
 * in it.
 */
export const detachedFrame = (tree: ModuleTree, instance: ModuleInstance): ModuleFrame =>
  emptyFrame(tree, instance, undefined);

export function enclosingFrame(frame: ModuleFrame, depth: number): ModuleFrame {
  let found = frame;
  while (found.caller && found.tree.path.length > depth) found = found.caller.frame;
  return found;
}

/** A node's address in one instance of its module. A call's expansion goes by the name of the call. */
export function idIn({ instance, tree }: Pick<ModuleFrame, "instance" | "tree">, node: GraphNode): string {
  if (node.kind === "expansion") return within(instance.id, `module.${node.call.name}`);
  if (node.kind === "resource") return resourceId(node.block, instance);
  return instance.id ? instance.id + node.id.slice(modulePathId(tree.path).length) : node.id;
}
