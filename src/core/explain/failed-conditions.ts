import type { Diagnostic } from "../../base/diagnostic.ts";
import { getOrCreate } from "../../base/maps.ts";
import type { Range } from "../../base/source.ts";
import type { Configuration } from "../../config/configuration.ts";
import type { GraphNode, ReferenceGraph } from "../../config/node.ts";
import { conditionsOf } from "../scope/check-tracker.ts";

const FAILED_CONDITIONS = new Set([
  "invalid-value-for-variable",
  "resource-precondition-failed",
  "resource-postcondition-failed",
  "module-output-value-precondition-failed",
  "check-block-assertion-failed",
  "check-block-assertion-known-after-apply",
]);

const owners = new WeakMap<ReferenceGraph, Map<Range | undefined, GraphNode>>();

/** The block of each condition, by its place. Of the calls of one module, the first counts. */
const ownersIn = (graph: ReferenceGraph): ReadonlyMap<Range | undefined, GraphNode> =>
  getOrCreate(owners, graph, () => {
    const owned = (node: GraphNode) => conditionsOf(node).map(({ condition }) => [condition.range, node] as const);
    return new Map(graph.nodes.flatMap(owned).reverse());
  });

/** The block whose condition a diagnostic reports as failed. A condition that cannot be evaluated has not failed. */
export function originOf({ code, at, address = "" }: Diagnostic, { graph }: Configuration): GraphNode | undefined {
  if (FAILED_CONDITIONS.has(code)) {
    const origin = ownersIn(graph).get(at);
    if (origin?.kind !== "resource" || origin.resource.check === undefined) return origin;
  }
  const source = graph.resources.get(address.replace(/\[[^\]]*\]/g, ""));
  return source?.resource.check === undefined
    ? undefined
    : graph.named.get(source.tree)?.get(`check.${source.resource.check}`);
}

/** Whether a diagnostic comes from a check block, whose failure is only a warning outside tests. */
export const isFromCheckBlock = (diagnostic: Diagnostic, configuration: Configuration): boolean =>
  originOf(diagnostic, configuration)?.kind === "check";
