import type { Node, NodeOf } from "../config/node.ts";
import type { Progress } from "../plan/progress.ts";
import { Connections } from "../scope/connections.ts";
import { Leases } from "../scope/ephemeral.ts";
import type { Frame } from "../scope/frame.ts";
import { blockValue, type Instance } from "../scope/instance.ts";
import type { Run } from "../scope/run.ts";
import { all, Scope } from "../scope/scope.ts";
import { storedValue, unknownObject } from "../scope/stored-values.ts";
import { SKIPPED, type Value, withMarks } from "../values/value.ts";
import { planData } from "./data.ts";
import { expandImport } from "./imports.ts";
import { planManaged } from "./managed.ts";
import { selectedOutputs } from "./outputs.ts";
import type { Planning } from "./planning.ts";
import { planLeftovers } from "./removal.ts";

type Preparation = Omit<Planning, "scope" | "connections" | "progress">;

/** An instance that the selection leaves out is what the state says, and no provider hears of it. */
function skip({ scope, book, imports }: Planning, instance: Instance): Value {
  const { address } = instance;
  imports.settle(address, book.stored.get(address.id)?.current ? "already-managed" : "not-selected");
  const stored = storedValue(scope.run, book.stored, address);
  if (stored) book.leftOut.set(address.id, stored);
  return stored ?? withMarks(unknownObject(scope.run, instance), SKIPPED);
}

/** Starts from what is selected. All else is worked out only if that needs it. */
async function planSelected(planning: Planning): Promise<void> {
  const { scope, choice, request } = planning;
  const { nodes } = scope.run.configuration.graph;
  const whereSelected = async (node: NodeOf<"resource">): Promise<void> => {
    const frames = await scope.framesOf(node.tree, (module) => choice.enters(node.block, module));
    await all(frames.map((frame) => scope.ensure(node, frame)));
  };
  const resources = nodes.flatMap((node) => (node.kind === "resource" && choice.touches(node.id) ? [node] : []));
  const variables = nodes.filter(({ kind, tree }) => kind === "variable" && !tree.caller);
  const others = request.mode === "destroy" ? variables : [...variables, ...selectedOutputs(planning)];
  if (request.mode !== "destroy" && !choice.isPartial) await scope.ensureEverywhere(nodes);
  else await all<unknown>([...resources.map(whereSelected), scope.ensureEverywhere(others)]);
}

/** Plans every selected object. Whatever fails is in the scope's errors. */
export async function walk(run: Run, progress: Progress, preparation: Preparation): Promise<Planning> {
  const { request, choice, book, imports } = preparation;

  const planInstance = async (instance: Instance): Promise<Value> => {
    const { address } = instance;
    if (address.block.mode === "ephemeral") return leases.open(instance);
    book.declared.set(address.id, address);
    if (!choice.has(address)) return skip(planning, instance);
    return (address.block.mode === "data" ? planData : planManaged)(planning, instance);
  };
  const visit = async (node: Node, frame: Frame): Promise<void> => {
    if (node.kind === "resource" && request.mode !== "destroy") scope.checks.reach(node);
    if (node.kind !== "import" || request.mode !== "normal") return;
    for (const wanted of await expandImport(scope, node, frame)) imports.add(wanted);
  };
  const scope: Scope = new Scope(run, {
    keys: request.mode === "normal" ? "exact" : "tolerant",
    keepsOrder: true,
    conditions: ({ normal: "errors", "refresh-only": "warnings", destroy: "untested" } as const)[request.mode],
    applying: false,
    impure: false,
    pinsFiles: true,
    resource: (node, frame) => blockValue(scope, node, frame, planInstance),
    visit,
  });
  const connections = new Connections(scope);
  const leases = new Leases(scope, connections, progress);
  const planning: Planning = { ...preparation, scope, connections, progress };

  try {
    await planSelected(planning);
    // After a failure nobody knows what is declared, and so nobody knows what is an orphan.
    if (scope.errors.length === 0) await planLeftovers(planning);
  } finally {
    await leases.close();
  }
  const wentEverywhere = !choice.isPartial && request.mode !== "destroy";
  for (const node of wentEverywhere ? run.configuration.graph.nodes : []) scope.checks.reach(node);
  return planning;
}
