import { localName } from "../language/addresses/address.ts";
import { type BodyExpression, expressionsOfBody, traversalsOf } from "../language/syntax/references.ts";
import type { Body, Expression, Traversal } from "../language/syntax/tree.ts";
import type { Condition, Repetition } from "./module.ts";
import type { Edge, GraphNode } from "./node.ts";

/** One use of a reference in a block, and what is allowed at that position. */
export type ReferenceUse = {
  readonly traversal: Traversal;
  readonly kind: Edge["kind"];
  /** Decides whether `count` or `each` has a meaning. */
  readonly repetition?: Repetition["kind"] | undefined;
  /** Set in postconditions and provisioners, which run once the object exists and so may refer to it. */
  readonly allowsSelf?: boolean;
  /** Set for an argument of the module's call, whose names resolve in the parent module. */
  readonly inCaller?: boolean;
  /**
   * Set for a resource's `connection` block, which may never be evaluated. Terraform accepts undeclared names there.
   */
  readonly unevaluated?: boolean;
  /** Set in the content of a `dynamic` block. As in Terraform, a mistake there counts only if the block has elements. */
  readonly inDynamicBlock?: boolean;
};

type UseContext = Omit<ReferenceUse, "traversal">;

const useOf = (
  traversal: Traversal,
  { kind, repetition, allowsSelf = false, inCaller = false, unevaluated = false, inDynamicBlock = false }: UseContext,
): ReferenceUse => ({ traversal, kind, repetition, allowsSelf, inCaller, unevaluated, inDynamicBlock });

const inExpressions = (expressions: readonly (Expression | undefined)[], context: UseContext): ReferenceUse[] =>
  expressions.flatMap((expression) =>
    expression ? traversalsOf(expression).map((traversal) => useOf(traversal, context)) : [],
  );

const freeTraversals = ({ expression, hidden }: BodyExpression): Traversal[] =>
  traversalsOf(expression).filter(({ root }) => !hidden.has(root));

export const traversalsOfBody = (body: Body): Traversal[] => expressionsOfBody(body).flatMap(freeTraversals);

const inBody = (body: Body | undefined, context: UseContext): ReferenceUse[] =>
  (body ? expressionsOfBody(body) : []).flatMap((written) => {
    const own = written.hidden.size > 0 ? { ...context, inDynamicBlock: true } : context;
    return freeTraversals(written).map((traversal) => useOf(traversal, own));
  });

const inConditions = (conditions: readonly Condition[], context: UseContext): ReferenceUse[] =>
  inExpressions(
    conditions.flatMap(({ condition, message }) => [condition, message]),
    context,
  );

const listed = (dependsOn: readonly Traversal[]): ReferenceUse[] =>
  dependsOn.map((traversal) => ({ traversal, kind: "depends_on" }));

const VALUE: UseContext = { kind: "value" };

export function referenceUsesOf(node: GraphNode): ReferenceUse[] {
  switch (node.kind) {
    case "variable": {
      const call = node.tree.caller?.call;
      const given = call?.inputs.get(node.variable.name)?.expression;
      return [
        ...inExpressions([given], { kind: "value", inCaller: true, repetition: call?.repetition?.kind }),
        ...inConditions(node.variable.validations, VALUE),
      ];
    }
    case "local":
      return inExpressions([node.local.expression], VALUE);
    case "output": {
      const { value, preconditions, dependsOn } = node.output;
      return [...inExpressions([value], VALUE), ...inConditions(preconditions, VALUE), ...listed(dependsOn)];
    }
    case "expansion": {
      const { repetition, providers = [], dependsOn } = node.call;
      const keys = providers.map(({ inParent }) => inParent.key);
      return [
        ...inExpressions([repetition?.expression], VALUE),
        ...inExpressions(keys, { ...VALUE, repetition: repetition?.kind }),
        ...listed(dependsOn),
      ];
    }
    case "module":
      return [];
    case "resource": {
      const { body, repetition, provider, lifecycle, provisioners, connection, dependsOn } = node.resource;
      const instance = { ...VALUE, repetition: repetition?.kind };
      const allowsSelf = { ...instance, allowsSelf: true };
      return [
        ...inExpressions([repetition?.expression], VALUE),
        ...inBody(body, instance),
        ...inExpressions([provider.key], instance),
        ...inExpressions(lifecycle.replaceTriggeredBy, { ...instance, kind: "order" }),
        ...inConditions(lifecycle.preconditions, instance),
        ...inConditions(lifecycle.postconditions, allowsSelf),
        ...provisioners.flatMap((provisioner) => inBody(provisioner.body, allowsSelf)),
        ...provisioners.flatMap((provisioner) => inBody(provisioner.connection, allowsSelf)),
        ...inBody(connection, { ...allowsSelf, kind: "order", unevaluated: true }),
        ...listed(dependsOn),
      ];
    }
    case "action": {
      const { body, repetition, provider } = node.action;
      const instance = { ...VALUE, repetition: repetition?.kind };
      return [
        ...inExpressions([repetition?.expression], VALUE),
        ...inBody(body, instance),
        ...inExpressions([provider.key], instance),
      ];
    }
    case "trigger": {
      const { condition, actions } = node.trigger;
      const repetition = node.tree.module.resources.get(localName(node.owner))?.repetition?.kind;
      // `self` is refused only once the trigger fires, as in Terraform.
      return inExpressions([condition, ...actions.map(({ key }) => key)], { ...VALUE, repetition, allowsSelf: true });
    }
    case "provider": {
      const { forEach, body } = node.block ?? {};
      return [...inExpressions([forEach], VALUE), ...inBody(body, { ...VALUE, repetition: forEach && "for_each" })];
    }
    case "check":
      return inConditions(node.check.assertions, VALUE);
    case "import": {
      const { forEach, to, by } = node.import;
      const element: UseContext = { ...VALUE, repetition: forEach && "for_each" };
      return [...inExpressions([forEach], VALUE), ...inExpressions([...to.keys, by.expression], element)];
    }
  }
}
