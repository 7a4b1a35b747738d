import { andThen, type Eventually } from "../../base/eventually.ts";
import { groupBy } from "../../base/maps.ts";
import type { GraphNode, NodeOf } from "../../config/node.ts";
import { type Address, addressOf, type Block, moduleInstance, resourceId } from "../../language/addresses/address.ts";
import { unknownValue, type Value } from "../../language/values/value.ts";
import { idIn, type ModuleFrame } from "../scope/frame.ts";
import { type Instance, instancesOf } from "../scope/instance.ts";
import type { Scope } from "../scope/scope.ts";
import { lookupScope, storedValue, unknownObject } from "../scope/stored-values.ts";
import type { PlanContext } from "./context.ts";
import { expandImport, unplannedImport } from "./imports.ts";

export type Unselected = {
  /** The managed instances that are declared but not selected. */
  readonly declared: readonly Address[];
  /** The managed blocks whose instances could not be worked out, in some instance of their module. */
  readonly unexpanded: readonly Block[];
};

/**
 * Evaluates the blocks and imports that were not planned, against the planned and stored objects, and asks no provider
 * about an object. The result only explains the plan, so an error in such a block is not reported.
 */
export async function inspectUnselected(planning: PlanContext): Promise<Unselected> {
  const { scope: planned, builder, filter, imports, request, deferrals } = planning;
  const run = { ...planned.run, warn: () => {} };
  const declared: Address[] = [];
  const accountedFor = new Set<NodeOf<"import">>();

  const find = (instance: Instance): Value => {
    const { address } = instance;
    if (filter.has(address) && deferrals.has(address)) return unknownObject(run, instance);
    const changed = request.mode === "normal" ? builder.changeAt(address)?.after : undefined;
    return (
      changed ??
      builder.leftOut.get(address.id) ??
      storedValue(run, builder.prior, address) ??
      unknownObject(run, instance)
    );
  };

  /** Evaluates no more than decides which instances a block has. */
  const list = (node: NodeOf<"resource">, frame: ModuleFrame): Eventually<void> => {
    const { repetition } = node.resource;
    const isReady = !repetition || scope.prepareFor(node, frame, repetition.expression);
    const instances = andThen(isReady, (ready) => (ready ? instancesOf(scope, node, frame) : []));
    return andThen(instances, (all) => {
      for (const { address } of all) {
        planned.checks.recordOmitted(node, address.id);
        if (address.block.mode === "managed" && !filter.has(address)) declared.push(address);
      }
    });
  };

  const account = async (node: NodeOf<"import">, frame: ModuleFrame): Promise<void> => {
    const id = idIn(frame, node);
    if (!planned.expansions.has(id)) {
      for (const requested of await expandImport(scope, node, frame))
        imports.add(requested, unplannedImport(planning, requested.to));
      const keys = scope.expansions.get(id);
      if (!keys) return;
      planned.expansions.set(id, keys);
    }
    accountedFor.add(node);
  };

  const visit = (node: GraphNode, frame: ModuleFrame): Eventually<void> => {
    if (node.kind === "import") return account(node, frame);
    if (node.kind !== "resource") planned.checks.recordOmitted(node, idIn(frame, node));
  };
  const scope: Scope = lookupScope(run, find, { visit });
  const isWanted = (node: GraphNode): boolean =>
    node.kind === "import" ||
    (request.mode === "normal" && (node.kind === "resource" || planned.checks.isReached(node)));
  const nodes = run.configuration.graph.nodes.filter(isWanted);
  await scope.ensureEverywhere(nodes.filter(({ kind }) => kind !== "resource"));
  const resources = nodes.filter((node) => node.kind === "resource");
  for (const [tree, blocks] of groupBy(resources, (node) => node.tree)) {
    for (const frame of await scope.framesOf(tree))
      for (const node of blocks) await scope.attempt(() => list(node, frame));
  }

  // An import whose elements cannot be worked out without what was left out is listed by its block.
  for (const node of nodes) {
    if (node.kind !== "import" || accountedFor.has(node)) continue;
    const to = addressOf(node.block, moduleInstance(node.block.module, []), null);
    imports.addUnexpanded(
      { node, to, by: unknownValue() },
      request.mode !== "normal" ? "ignored-by-mode" : deferrals.hasBlock(node.block.id) ? "deferred" : "not-selected",
    );
  }
  const isExpanded = (node: NodeOf<"resource">): boolean => {
    let frames = [scope.root];
    for (const name of node.tree.path) {
      if (!frames.every(({ calls }) => calls.get(name)?.expansion.known)) return false;
      frames = frames.flatMap(({ calls }) => calls.get(name)?.frames ?? []);
    }
    return frames.every(({ instance }) => scope.expansions.has(resourceId(node.block, instance)));
  };
  const unexpanded = nodes.flatMap((node) =>
    node.kind === "resource" &&
    node.block.mode === "managed" &&
    filter.isPartial &&
    !deferrals.hasBlock(node.id) &&
    !isExpanded(node)
      ? node.block
      : [],
  );
  return { declared, unexpanded };
}
