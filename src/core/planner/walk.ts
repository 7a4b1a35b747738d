import { andThen, type Eventually } from "../../base/eventually.ts";
import type { Range } from "../../base/source.ts";
import type { GraphNode, NodeOf } from "../../config/node.ts";
import type { Value } from "../../language/values/value.ts";
import type { Progress } from "../plan/progress.ts";
import { ConfiguredProviders } from "../scope/configured-providers.ts";
import { EphemeralResources } from "../scope/ephemeral.ts";
import type { ModuleFrame } from "../scope/frame.ts";
import { blockValue, type Instance } from "../scope/instance.ts";
import type { Run } from "../scope/run.ts";
import { all, Scope } from "../scope/scope.ts";
import { missingObject, storedValue } from "../scope/stored-values.ts";
import type { PlanContext } from "./context.ts";
import { planData } from "./data.ts";
import { dependentsOf } from "./dependents.ts";
import { destroysUnseen, requireValid } from "./destroy.ts";
import { EarlyReads } from "./early-reads.ts";
import { expandImport } from "./imports.ts";
import { requestedInvocations, triggeredInvocations } from "./invocations.ts";
import { planManaged } from "./managed.ts";
import { selectedOutputs } from "./outputs.ts";
import { planOrphansAndDeposed } from "./removal.ts";
import { unknownKeys } from "./unknown-values.ts";

type PlanInputs = Omit<PlanContext, "scope" | "configuredProviders" | "earlyReads" | "progress">;

/** The value of an instance that is not selected: its stored object. No provider is asked about it. */
function leaveOut({ scope, builder, imports }: PlanContext, instance: Instance): Value {
  const { address } = instance;
  imports.settle(address, builder.stored.get(address.id)?.current ? "already-managed" : "not-selected");
  const stored = storedValue(scope.run, builder.stored, address);
  if (stored) builder.leftOut.set(address.id, stored);
  else builder.missing.push(address);
  return stored ?? missingObject(scope.run, instance);
}

/** Evaluates the selected blocks and outputs. Anything else is evaluated only if they refer to it. */
async function planSelected(planning: PlanContext): Promise<void> {
  const { scope, filter, request } = planning;
  const { nodes } = scope.run.configuration.graph;
  const whereSelected = async (node: NodeOf<"resource">): Promise<void> => {
    const frames = await scope.framesOf(node.tree, (module) => filter.mayHaveIn(node.block, module));
    await all(frames.map((frame) => scope.ensure(node, frame)));
  };
  const resources = nodes.flatMap((node) => (node.kind === "resource" && filter.mayHave(node.id) ? [node] : []));
  const variables = filter.isPartial ? [] : nodes.filter(({ kind, tree }) => kind === "variable" && !tree.caller);
  const others = request.mode === "destroy" ? variables : selectedOutputs(planning);
  if (request.mode !== "destroy" && !filter.isPartial) await scope.ensureEverywhere(nodes);
  else await all<unknown>([...resources.map(whereSelected), scope.ensureEverywhere(others)]);
}

/** Starts to plan every selected object. Once that has `ended`, whatever failed is in the scope's errors. */
export function startWalk(
  run: Run,
  progress: Progress,
  inputs: PlanInputs,
): { planning: PlanContext; ended: Promise<void> } {
  const { request, filter, builder, imports, deferrals, rehearsal } = inputs;

  const open = async (instance: Instance): Promise<Value> => {
    const { id } = instance.address;
    if (rehearsal) return rehearsal.reads.get(id)?.value ?? missingObject(run, instance);
    const value = await ephemerals.open(instance);
    builder.reads.set(id, { value });
    return value;
  };
  const triggering: Instance[] = [];
  const planSelectedInstance = (instance: Instance): Promise<Value> => {
    const { address } = instance;
    const plan = (): Promise<Value> =>
      address.block.mode === "ephemeral"
        ? open(instance)
        : (address.block.mode === "data" ? planData : planManaged)(planning, instance);
    if (instance.node.resource.lifecycle.actionTriggers.length > 0) triggering.push(instance);
    return request.allowDeferral ? deferrals.attempt(address, address.block.id, plan) : plan();
  };
  const planInstance = (instance: Instance): Eventually<Value> => {
    const { address } = instance;
    if (address.block.mode === "ephemeral") return planSelectedInstance(instance);
    builder.declared.set(address.id, address);
    return andThen(dependents?.consider(instance), () =>
      filter.has(address) ? planSelectedInstance(instance) : leaveOut(planning, instance),
    );
  };
  const validated: [NodeOf<"variable">, ModuleFrame][] = [];
  const validatesLater = request.mode === "destroy" && !destroysUnseen(inputs);
  const visit = (node: GraphNode, frame: ModuleFrame): Eventually<void> => {
    if (validatesLater && node.kind === "variable" && node.variable.validations.length > 0)
      validated.push([node, frame]);
    if (node.kind === "resource" && request.mode !== "destroy") scope.checks.markReached(node);
    if (node.kind !== "import" || request.mode !== "normal") return;
    return expandImport(scope, node, frame).then((all) => {
      for (const requested of all) imports.add(requested);
    });
  };
  const scope: Scope = new Scope(run, {
    keys: request.mode === "normal" ? "exact" : "tolerant",
    keepsOrder: true,
    conditions: ({ normal: "errors", "refresh-only": "warnings", destroy: "untested" } as const)[request.mode],
    applying: false,
    impure: false,
    pinsFiles: true,
    resource: (node, frame) => blockValue(scope, node, frame, planInstance),
    unknownKeys: (...block) => unknownKeys(planning, ...block),
    visit,
  });
  const onUnknown = (node: NodeOf<"provider">, name: string, at: Range | undefined): void => {
    const used = [...(run.configuration.reach.get(node)?.keys() ?? [])];
    if (!used.some((block) => builder.hasPending(block, "") || builder.upstreamReads.has(block))) return;
    if (request.allowDeferral) throw deferrals.defer("provider", node.id, name, at); // D2
    deferrals.earlyProviders.set(name, node);
  };
  const earlyReads = new EarlyReads(() => planning, run.parallelism);
  const configuredProviders = new ConfiguredProviders(scope, {
    mayDefer: request.allowDeferral,
    onUnknown,
    onConfigured: (ref) => earlyReads.start(ref),
  });
  const ephemerals = new EphemeralResources(scope, configuredProviders, progress);
  const planning: PlanContext = { ...inputs, scope, configuredProviders, earlyReads, progress };
  const dependents = request.withDependents ? dependentsOf(planning) : undefined;

  const planAll = async (): Promise<void> => {
    await planSelected(planning);
    if (rehearsal) return;
    if (request.invoke) builder.invocations = await requestedInvocations(planning, request.invoke);
    else if (request.mode === "normal") builder.invocations = await triggeredInvocations(planning, triggering);
    for (const [node, frame] of validated) {
      if (frame.values.has(node)) await scope.attempt(() => requireValid(scope, node, frame));
    }
    if (deferrals.hasAny) deferrals.findUnreached(scope, filter);
    // After an error the declared instances are not all known, so a stored one could be mistaken for an orphan.
    if (scope.errors.length === 0) {
      await dependents?.considerOrphans();
      await planOrphansAndDeposed(planning);
    }
    const wentEverywhere = !filter.isPartial && request.mode !== "destroy" && !deferrals.hasAny;
    if (wentEverywhere) for (const node of run.configuration.graph.nodes) scope.checks.markReached(node);
  };
  return { planning, ended: planAll().finally(() => earlyReads.ended().then(() => ephemerals.close())) };
}
