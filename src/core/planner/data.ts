import { Failure } from "../../base/diagnostic.ts";
import { getOrCreate } from "../../base/maps.ts";
import { BlockDepths } from "../../config/block-depths.ts";
import { type Edge, expansionName, type GraphNode, type NodeOf } from "../../config/node.ts";
import { type Reach, reachThrough } from "../../config/reach.ts";
import { entriesOf } from "../../language/functions/parameters.ts";
import { identical } from "../../language/values/equality.ts";
import { objectValue, type Value } from "../../language/values/value.ts";
import { absent } from "../../providers/lifecycle/stored.ts";
import type { Reason } from "../plan/plan.ts";
import { conditionsOf } from "../scope/check-tracker.ts";
import { type DataRead, readData, toleratingCheckFailure, unreadData } from "../scope/data-source.ts";
import { type Instance, testPostconditions, testPreconditions, validConfig } from "../scope/instance.ts";
import { nodeNamed } from "../scope/names.ts";
import type { Run } from "../scope/run.ts";
import { missingObject, storedValue, unknownObject } from "../scope/stored-values.ts";
import type { PlanContext } from "./context.ts";
import { destroysUnseen } from "./destroy.ts";
import type { ObjectHandle } from "./refresh.ts";

/** The blocks whose pending changes put off a read, beside the depth of the module instance in which they count. */
function watchedBy(run: Run, node: NodeOf<"resource">): Reach {
  const { graph, reach } = run.configuration;
  // A condition could fail on a value that is about to change, so with conditions every block that is reached counts.
  if (conditionsOf(node).length > 0) return reach.get(node) ?? BlockDepths.none;
  const own = node.edges.filter(
    ({ kind, to }) => kind === "depends_on" || (kind === "value" && to.kind === "resource"),
  );
  const inherited: Edge[] = [];
  for (let { caller } = node.tree; caller; caller = caller.parent.caller) {
    const call = nodeNamed(run, { tree: caller.parent }, expansionName(caller.call.name));
    inherited.push(...call.edges.filter(({ kind }) => kind === "depends_on"));
  }
  // A module, output or variable counts with all that it reaches. A resource that is named directly counts alone.
  const opened = [...own.filter(({ to }) => to.kind !== "resource"), ...inherited];
  const beyond = new Map(opened.map(({ to }) => [to, reach.get(to) ?? BlockDepths.none]));
  return reachThrough(graph, [...own, ...inherited], beyond);
}

const watched = new WeakMap<GraphNode, Reach>();

const usesUpstream = ({ scope, builder }: PlanContext, node: GraphNode): boolean =>
  [...builder.upstreamReads].some((block) => scope.run.configuration.reach.get(node)?.has(block));

/** Whether a change that is pending puts off the read of a data source. */
export const awaitsChange = ({ scope, builder }: PlanContext, { node, address }: Instance): boolean =>
  builder.hasAnyPending(
    getOrCreate(watched, node, () => watchedBy(scope.run, node)),
    address,
  );

function whyDeferred(planning: PlanContext, instance: Instance, config: Value): Reason | undefined {
  if (!config.whollyKnown) return "read_because_config_unknown";
  return planning.request.mode === "normal" && awaitsChange(planning, instance)
    ? "read_because_dependency_pending"
    : undefined;
}

async function readOrDefer(planning: PlanContext, instance: Instance, { ref, client }: ObjectHandle): Promise<Value> {
  const { scope, builder, request, progress } = planning;
  const { address, node } = instance;
  const { schema } = client;
  const verdicts = await testPreconditions(scope, instance);
  const config = await validConfig(scope, instance, client);
  const planRead = (reason: Reason, after: Value): void =>
    builder.addChange({ address, provider: ref, action: "read", reason, before: absent(schema).value, after });

  const putOff = async (reason: Reason, after = unreadData(client, config).value): Promise<Value> => {
    // What was read earlier is out of date. Only a destroy keeps it, for the providers that it configures.
    if (request.mode !== "destroy") builder.store({ address }, ref, undefined);
    if (request.mode === "normal") planRead(reason, after);
    await testPostconditions(scope, instance, after, verdicts);
    return after;
  };

  const reason = whyDeferred(planning, instance, config);
  if (reason) return putOff(reason);
  const outputs = address.block.type === "terraform_remote_state" ? await request.upstream?.(config) : undefined;
  if (outputs) {
    const unread = unreadData(client, config).value;
    return putOff("read_because_upstream_pending", objectValue([...entriesOf(unread), ["outputs", outputs]]));
  }

  if (planning.rehearsal) {
    const earlier = planning.rehearsal.reads.get(address.id);
    return earlier?.config && identical(earlier.config, config) ? earlier.value : missingObject(scope.run, instance);
  }

  let read: DataRead | undefined;
  try {
    read = await toleratingCheckFailure(scope, instance, () =>
      progress.track({ address, result: ({ value }) => value }, "read", () => readData(client, config)),
    );
  } catch (caught) {
    // It may look for an object that the other root has yet to make.
    if (caught instanceof Failure && usesUpstream(planning, node)) return putOff("read_because_dependency_pending");
    throw caught;
  }
  const { value } = read ?? unreadData(client, config);
  builder.store({ address }, ref, read?.stored);
  builder.reads.set(address.id, { config, value });
  if (node.resource.check !== undefined && request.mode === "normal") planRead("read_because_check_nested", value);
  await testPostconditions(scope, instance, value, verdicts);
  return value;
}

export async function planData(planning: PlanContext, instance: Instance): Promise<Value> {
  const { scope, configuredProviders, request } = planning;
  const { address, node } = instance;
  if (request.mode === "destroy" && node.resource.check !== undefined) return unknownObject(scope.run, instance);
  if (destroysUnseen(planning))
    return storedValue(scope.run, planning.builder.stored, address) ?? unknownObject(scope.run, instance);
  const ref = await configuredProviders.refFor(node, instance);
  const handle = { address, ref, client: await configuredProviders.clientFor(address, ref) };
  return scope.limited(address, () => readOrDefer(planning, instance, handle));
}
