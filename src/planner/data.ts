import { enclosingIds } from "../addresses/address.ts";
import { type Edge, expansionName, type Node, type NodeOf } from "../config/node.ts";
import { type Reach, reachThrough } from "../config/reach.ts";
import { remember } from "../graph/maps.ts";
import type { Reason } from "../plan/plan.ts";
import { absent } from "../providers/lifecycle/stored.ts";
import { conditionsOf } from "../scope/check-ledger.ts";
import { readData, toleratingCheckFailure, unreadData } from "../scope/data-source.ts";
import { type Instance, testPostconditions, testPreconditions, validConfig } from "../scope/instance.ts";
import { nodeNamed } from "../scope/names.ts";
import type { Run } from "../scope/run.ts";
import { unknownObject } from "../scope/stored-values.ts";
import type { Value } from "../values/value.ts";
import type { Planning } from "./planning.ts";
import type { Subject } from "./refresh.ts";

/** The blocks whose pending changes put off a read, beside the depth of the module instance in which they count. */
function watchedBy(run: Run, node: NodeOf<"resource">): Reach {
  const { reach } = run.configuration;
  // Its conditions could fail on values that are about to change, however it comes by them.
  if (conditionsOf(node).length > 0) return reach.get(node) ?? new Map();
  const own = node.edges.filter(
    ({ kind, to }) => kind === "depends_on" || (kind === "value" && to.kind === "resource"),
  );
  const inherited: Edge[] = [];
  for (let { caller } = node.tree; caller; caller = caller.parent.caller) {
    const call = nodeNamed(run, { tree: caller.parent }, expansionName(caller.call.name));
    inherited.push(...call.edges.filter(({ kind }) => kind === "depends_on"));
  }
  // Whatever is named stands for all that is behind it, except a resource that the data source names itself.
  const opened = [...own.filter(({ to }) => to.kind !== "resource"), ...inherited];
  return reachThrough([...own, ...inherited], new Map(opened.map(({ to }) => [to, reach.get(to) ?? new Map()])));
}

const watched = new WeakMap<Node, Reach>();

function whyDeferred(
  { scope, book, request }: Planning,
  { node, address }: Instance,
  config: Value,
): Reason | undefined {
  if (!config.whollyKnown) return "read_because_config_unknown";
  if (request.mode !== "normal") return undefined;
  for (const [block, depth] of remember(watched, node, () => watchedBy(scope.run, node))) {
    if (book.hasPending(block, enclosingIds(address.module)[depth] ?? "")) return "read_because_dependency_pending";
  }
  return undefined;
}

async function readOrDefer(planning: Planning, instance: Instance, { ref, channel }: Subject): Promise<Value> {
  const { scope, book, request, progress } = planning;
  const { address, node } = instance;
  const { schema } = channel;
  const verdicts = await testPreconditions(scope, instance);
  const config = await validConfig(scope, instance, channel);
  const planRead = (reason: Reason, after: Value): void =>
    book.addChange({ address, provider: ref, action: "read", reason, before: absent(schema).value, after });

  const reason = whyDeferred(planning, instance, config);
  if (reason) {
    const after = unreadData(channel, config).value;
    if (request.mode === "normal") {
      book.store({ address }, ref, undefined);
      planRead(reason, after);
    }
    await testPostconditions(scope, instance, after, verdicts);
    return after;
  }

  const read = await toleratingCheckFailure(scope, instance, () =>
    progress.track({ address, result: ({ value }) => value }, "read", () => readData(channel, config)),
  );
  const { value } = read ?? unreadData(channel, config);
  book.store({ address }, ref, read?.stored);
  if (node.resource.check !== undefined && request.mode === "normal") planRead("read_because_check_nested", value);
  await testPostconditions(scope, instance, value, verdicts);
  return value;
}

export async function planData(planning: Planning, instance: Instance): Promise<Value> {
  const { scope, connections, request } = planning;
  const { address, node, frame } = instance;
  if (request.mode === "destroy" && node.resource.check !== undefined) return unknownObject(scope.run, instance);
  const ref = await connections.refFor(node, instance);
  const subject = { address, ref, channel: await connections.channel(address, ref, frame) };
  return scope.limited(address, () => readOrDefer(planning, instance, subject));
}
