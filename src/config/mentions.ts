import { expressionsOfBody, traversalsOf } from "../syntax/references.ts";
import type { Body, Expression, Traversal } from "../syntax/tree.ts";
import type { Condition, Repetition } from "./module.ts";
import type { Edge, Node } from "./node.ts";

/** A reference, and what its place in a block allows. */
export type Mention = {
  readonly traversal: Traversal;
  readonly kind: Edge["kind"];
  /** Decides whether `count` or `each` has a meaning. */
  readonly repetition?: Repetition["kind"] | undefined;
  /** Evaluated once the object exists, so it may name that object. */
  readonly afterwards?: boolean;
  /** Written in the call of the node's module, and so resolved in the parent. */
  readonly inCaller?: boolean;
};

type Place = Omit<Mention, "traversal">;

const mentionAt = (
  traversal: Traversal,
  { kind, repetition, afterwards = false, inCaller = false }: Place,
): Mention => ({ traversal, kind, repetition, afterwards, inCaller });

const inExpressions = (expressions: readonly (Expression | undefined)[], place: Place): Mention[] =>
  expressions.flatMap((expression) =>
    expression ? traversalsOf(expression).map((traversal) => mentionAt(traversal, place)) : [],
  );

export const traversalsOfBody = (body: Body): Traversal[] =>
  expressionsOfBody(body).flatMap(({ expression, hidden }) =>
    traversalsOf(expression).filter(({ root }) => !hidden.has(root)),
  );

const inBody = (body: Body | undefined, place: Place): Mention[] =>
  body ? traversalsOfBody(body).map((traversal) => mentionAt(traversal, place)) : [];

const inConditions = (conditions: readonly Condition[], place: Place): Mention[] =>
  inExpressions(
    conditions.flatMap(({ condition, message }) => [condition, message]),
    place,
  );

const listed = (dependsOn: readonly Traversal[]): Mention[] =>
  dependsOn.map((traversal) => ({ traversal, kind: "depends_on" }));

const VALUE: Place = { kind: "value" };

export function mentionsOf(node: Node): Mention[] {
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
      const { body, repetition, provider, lifecycle, provisioners, dependsOn } = node.resource;
      const instance = { ...VALUE, repetition: repetition?.kind };
      const afterwards = { ...instance, afterwards: true };
      return [
        ...inExpressions([repetition?.expression], VALUE),
        ...inBody(body, instance),
        ...inBody(node.tree.module.providerMeta.get(provider.name), VALUE),
        ...inExpressions([provider.key], instance),
        ...inExpressions(lifecycle.replaceTriggeredBy, { ...instance, kind: "order" }),
        ...inConditions(lifecycle.preconditions, instance),
        ...inConditions(lifecycle.postconditions, afterwards),
        ...provisioners.flatMap((provisioner) => inBody(provisioner.body, afterwards)),
        ...listed(dependsOn),
      ];
    }
    case "provider": {
      const { forEach, body } = node.block ?? {};
      return [...inExpressions([forEach], VALUE), ...inBody(body, { ...VALUE, repetition: forEach && "for_each" })];
    }
    case "check":
      return inConditions(node.check.assertions, VALUE);
    case "import": {
      const { forEach, to, by } = node.import;
      const element: Place = { ...VALUE, repetition: forEach && "for_each" };
      return [...inExpressions([forEach], VALUE), ...inExpressions([...to.keys, by.expression], element)];
    }
  }
}
