// Warns of the uses of what a provider has deprecated: a resource type, or one of its attributes or blocks. A whole
// resource holds its deprecated parts too, so passing it on gets the warnings that naming them does.
import { type Diagnostic, warning } from "../../base/diagnostic.ts";
import { getOrCreate } from "../../base/maps.ts";
import type { Range } from "../../base/source.ts";
import { hasInstanceKeys } from "../../config/module.ts";
import type { GraphNode, NodeOf } from "../../config/node.ts";
import { referenceOf } from "../../config/references.ts";
import { expressionsOfBody } from "../../language/syntax/references.ts";
import type { Expression, Traversal } from "../../language/syntax/tree.ts";
import type { BlockSchema, Documented } from "../../providers/schema.ts";
import type { Run } from "../scope/run.ts";

type ResourceNode = NodeOf<"resource">;

function deprecatedUse(name: string, { deprecation }: Documented, at: Range): Diagnostic {
  const advice = deprecation || "See its documentation for what to use instead.";
  return warning("deprecated-value-used", `The provider has deprecated "${name}". ${advice}`, at);
}

const schemaOf = ({ providers }: Run, { provider, block }: ResourceNode): BlockSchema | undefined =>
  providers.provider(provider.ref.source).resource(block.mode, block.type)?.block;

const partNamed = (schema: BlockSchema, name: string): Documented | undefined =>
  schema.attributes.get(name) ?? schema.blocks.get(name)?.schema;

/** The attribute or block that a reference to a resource names. Undefined if it stops at whole instances. */
const nameAfter = (traversal: Traversal): string | undefined =>
  traversal.steps.slice(referenceOf(traversal).steps).find((step) => step.kind === "attribute")?.name;

/** The traversals whose values become part of an expression's value as they are. */
function passedOn(expression: Expression): Traversal[] {
  switch (expression.kind) {
    case "traversal":
      return [expression];
    case "parentheses":
    case "interpolation":
      return passedOn(expression.inner);
    case "tuple":
      return expression.items.flatMap(passedOn);
    case "object":
      return expression.items.flatMap(({ value }) => passedOn(value));
    case "conditional":
      return [expression.whenTrue, expression.whenFalse].flatMap(passedOn);
    case "for": {
      const isElement = ({ root, steps }: Traversal): boolean => root === expression.valueName && steps.length === 0;
      return passedOn(expression.value).flatMap((one) => (isElement(one) ? passedOn(expression.collection) : one));
    }
    default:
      return [];
  }
}

/** The resources of which a traversal in a node gives whole instances, directly or through locals. */
function wholeResourcesBehind(start: GraphNode, first: Traversal): Set<ResourceNode> {
  const resources = new Set<ResourceNode>();
  const pending = new Map([[start, [first]]]);
  for (const [node, traversals] of pending) {
    for (const { to, traversal } of node.edges) {
      if (!traversal || !traversals.includes(traversal)) continue;
      const isWholeLocal = to.kind === "local" && traversal.steps.length === referenceOf(traversal).steps;
      if (isWholeLocal) pending.set(to, passedOn(to.local.expression));
      if (to.kind === "resource" && nameAfter(traversal) === undefined) resources.add(to);
    }
  }
  return resources;
}

function expressionsOf(node: GraphNode): Expression[] {
  if (node.kind === "output") return [node.output.value];
  return node.kind === "resource" ? expressionsOfBody(node.resource.body).map(({ expression }) => expression) : [];
}

const wholeUses = new WeakMap<GraphNode, readonly { traversal: Traversal; resource: ResourceNode }[]>();

const wholeUsesIn = (node: GraphNode) =>
  getOrCreate(wholeUses, node, () =>
    expressionsOf(node)
      .flatMap(passedOn)
      .filter(({ root }) => root !== "var" && root !== "each")
      .flatMap((traversal) =>
        Array.from(wholeResourcesBehind(node, traversal), (resource) => ({ traversal, resource })),
      ),
  );

function warnOfParts(run: Run, node: GraphNode, counts: (resource: ResourceNode) => boolean): void {
  const warnOf = (schema: BlockSchema, name: string, { range }: Traversal): void => {
    const part = partNamed(schema, name);
    if (part?.deprecated) run.warn(deprecatedUse(name, part, range));
  };
  for (const { to, traversal, kind } of node.edges) {
    if (!traversal || kind !== "value" || to.kind !== "resource" || !counts(to)) continue;
    const [schema, name] = [schemaOf(run, to), nameAfter(traversal)];
    if (schema && name !== undefined) warnOf(schema, name, traversal);
  }
  if (!node.edges.some(({ to }) => to.kind === "local" || (to.kind === "resource" && counts(to)))) return;
  for (const { traversal, resource } of wholeUsesIn(node)) {
    const schema = counts(resource) ? schemaOf(run, resource) : undefined;
    if (!schema) continue;
    for (const name of [...schema.attributes.keys(), ...schema.blocks.keys()]) warnOf(schema, name, traversal);
  }
}

/** What validation can tell. A resource with `count` or `for_each` may have no instances, and so no parts to use. */
export function warnOfDeprecatedUses(run: Run, node: GraphNode): void {
  for (const { to, traversal, kind } of node.edges) {
    if (!traversal || kind !== "value" || to.kind !== "resource") continue;
    const schema = schemaOf(run, to);
    if (schema?.deprecated) run.warn(deprecatedUse(to.block.type, schema, traversal.range));
  }
  warnOfParts(run, node, ({ resource }) => !hasInstanceKeys(resource.repetition));
}

/** The rest, once a plan knows the ids of the blocks that have instances. */
export function warnOfDeprecatedInstances(run: Run, blocks: ReadonlySet<string>): void {
  const counts = ({ resource, id }: ResourceNode): boolean => hasInstanceKeys(resource.repetition) && blocks.has(id);
  for (const node of run.configuration.graph.nodes) warnOfParts(run, node, counts);
}
