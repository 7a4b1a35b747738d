import { childInstance, type ModuleInstance, modulePathId, rootInstance, within } from "../addresses/address.ts";
import type { ModuleTree } from "../config/module.ts";
import type { Node } from "../config/node.ts";
import type { Expression } from "../syntax/tree.ts";
import type { Value } from "../values/value.ts";
import type { Element, Expansion } from "./expansion.ts";

export type Call = { readonly expansion: Expansion; readonly frames: readonly Frame[] };

/** One instance of a module during one phase, and what has been worked out in it so far. */
export type Frame = {
  readonly tree: ModuleTree;
  readonly instance: ModuleInstance;
  /** The calling instance, and which element of the call this is. */
  readonly caller: { readonly frame: Frame; readonly element: Element } | undefined;
  readonly values: Map<Node, Value>;
  readonly calls: Map<string, Call>;
  /** Subexpressions that are the same for every instance of their block. */
  readonly shared: Map<Expression, Value>;
};

/** Where an expression is evaluated. */
export type Place = {
  readonly frame: Frame;
  readonly element?: Element | undefined;
  /** In a postcondition or a provisioner: the object, and what the name of its own block stands for. */
  readonly self?: { readonly value: Value; readonly node?: Node | undefined; readonly block?: () => Value } | undefined;
  /** For what no plan records, such as a provider's credentials: files are read as they are now. */
  readonly unplanned?: boolean | undefined;
};

const emptyFrame = (tree: ModuleTree, instance: ModuleInstance, caller: Frame["caller"]): Frame => ({
  tree,
  instance,
  caller,
  values: new Map(),
  calls: new Map(),
  shared: new Map(),
});

export const rootFrame = (tree: ModuleTree): Frame => emptyFrame(tree, rootInstance, undefined);

export const childFrame = (frame: Frame, tree: ModuleTree, element: Element): Frame =>
  emptyFrame(tree, childInstance(frame.instance, tree.path.at(-1) ?? "", element.key), { frame, element });

/** For an object whose module instance may be gone. Nothing but `path`, `terraform` and the place's own names resolve. */
export const detachedFrame = (tree: ModuleTree, instance: ModuleInstance): Frame =>
  emptyFrame(tree, instance, undefined);

export function enclosing(frame: Frame, depth: number): Frame {
  let found = frame;
  while (found.caller && found.tree.path.length > depth) found = found.caller.frame;
  return found;
}

/** A node's address in one instance of its module. A call's expansion goes by the name of the call. */
export function idIn({ instance, tree }: Frame, node: Node): string {
  if (node.kind === "expansion") return within(instance.id, `module.${node.call.name}`);
  return instance.id ? instance.id + node.id.slice(modulePathId(tree.path).length) : node.id;
}
