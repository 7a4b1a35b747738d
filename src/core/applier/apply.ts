// Runs the operations of a checked plan. The plan fixes what happens and in what order; nothing is decided here.
// Replacing a subnet that has create_before_destroy, and that an instance uses, gives:
//
//   create aws_subnet.a         the old object is kept as deposed
//   update aws_instance.web     after the create
//   delete aws_subnet.a         the deposed object, after the update
//
// An operation starts once all that it waits for have succeeded. If the update fails, the delete is blocked, and
// unrelated operations go on. A create or update is evaluated again with the results so far, and must keep to what the
// plan showed (put.ts). Each call that changes an object is written to the journal before it starts and after it ends,
// so a killed run loses nothing. Outputs and check results are written last.

import { runInOrder } from "../../base/concurrency.ts";
import { type Diagnostic, present } from "../../base/diagnostic.ts";
import { andThen, type Eventually } from "../../base/eventually.ts";
import type { GraphNode } from "../../config/node.ts";
import { SKIPPED, type Value, withMarks } from "../../language/values/value.ts";
import type { Recorder } from "../../state/recorder.ts";
import type { OperationOutcome, OperationStatus } from "../plan/outcome.ts";
import { type Change, currentChanges, type Invocation, type Operation, type Plan } from "../plan/plan.ts";
import type { ProgressCountListener } from "../plan/progress-count.ts";
import { ConfiguredProviders } from "../scope/configured-providers.ts";
import { EphemeralResources } from "../scope/ephemeral.ts";
import { idIn, type ModuleFrame } from "../scope/frame.ts";
import { blockValue, type Instance } from "../scope/instance.ts";
import type { Run } from "../scope/run.ts";
import { alreadyReported, Scope } from "../scope/scope.ts";
import { storedValue, unknownObject } from "../scope/stored-values.ts";
import { ActionLedger } from "./action-ledger.ts";
import type { ApplyContext } from "./context.ts";
import { declaredInstance, requirePlannedKeys } from "./declared.ts";
import { deleteObject } from "./delete.ts";
import { finalStateEdits, initialChecks } from "./final-edits.ts";
import { declaredAction, invoke } from "./invoke.ts";
import { putObject, readDeferred, retest } from "./put.ts";
import { WorkingState } from "./working-state.ts";

const WAITING_OPERATIONS = 64;

type Work = Exclude<Operation, { kind: "start" | "end" }>;

const isWork = (operation: Operation): operation is Work => operation.kind !== "start" && operation.kind !== "end";

const changeOf = ({ changes }: Plan, index: number): Change => present(changes[index], "the change of an operation");

const invocationOf = ({ invocations }: Plan, index: number): Invocation =>
  present(invocations?.[index], "the invocation of an operation");

function subjectOf(plan: Plan, operation: Work): Omit<OperationOutcome, "status"> {
  const { kind } = operation;
  if (kind === "invoke") {
    const { address, trigger } = invocationOf(plan, operation.invocation);
    return { kind, address, deposed: undefined, triggeredBy: trigger?.resource };
  }
  const { address, deposed } = changeOf(plan, operation.change);
  return { kind, address, deposed: kind === "delete" ? operation.deposed : deposed };
}

/**
 * Performs one operation. `started` is called once it has a slot in `-parallelism`; one that fails earlier is reported
 * as blocked.
 */
async function perform(
  context: ApplyContext,
  operation: Work,
  { priority, started }: { readonly priority: number | undefined; started(): void },
): Promise<"done" | "empty" | undefined> {
  const { plan, scope, configuredProviders, objects } = context;
  const { address } = subjectOf(plan, operation);
  const withinParallelism = <T>(work: () => Promise<T>): Promise<T> => {
    const start = (): Promise<T> => {
      if (objects.cannotRecord) throw alreadyReported();
      started();
      return work();
    };
    return scope.limited(address, start, priority);
  };
  if (operation.kind === "invoke") {
    const invocation = invocationOf(plan, operation.invocation);
    const instance = await declaredAction(context, invocation);
    const client = await configuredProviders.clientFor(address, invocation.provider);
    return void (await withinParallelism(() => invoke(context, invocation, instance, client)));
  }
  const change = changeOf(plan, operation.change);
  const { provider } = change;
  if (operation.kind === "forget" || (operation.kind === "delete" && address.block.mode === "data")) {
    return void (await withinParallelism(() => objects.write(change, { object: undefined, deposed: change.deposed })));
  }
  if (operation.kind === "delete") {
    const client = await configuredProviders.clientFor(address, provider);
    return void (await withinParallelism(() => deleteObject(context, change, client, operation.deposed)));
  }
  const instance = await declaredInstance(context, address);
  if (operation.kind === "check") return void (await withinParallelism(() => retest(context, instance, change)));
  const put = { change, instance, client: await configuredProviders.clientFor(address, provider) };
  if (operation.kind === "read") return void (await withinParallelism(() => readDeferred(context, put)));
  return withinParallelism(() => putObject(context, put, operation.kind === "create" ? operation.deposeAs : undefined));
}

/** The longest chain of work that begins with each operation. The apply cannot end before the longest has. */
function chainLengths(operations: readonly Operation[]): number[] {
  const lengths = operations.map(() => 0);
  for (let index = operations.length - 1; index >= 0; index--) {
    const operation = present(operations[index], "an operation");
    const length = (lengths[index] ?? 0) + (isWork(operation) ? 1 : 0);
    lengths[index] = length;
    for (const earlier of operation.after) lengths[earlier] = Math.max(lengths[earlier] ?? 0, length);
  }
  return lengths;
}

async function runOperations(
  context: ApplyContext,
  onProgressCount: ProgressCountListener | undefined,
): Promise<OperationOutcome[]> {
  const { plan, scope } = context;
  const { resources, actions } = scope.run.configuration.graph;
  const statuses = new Map<Operation, OperationStatus>();
  const total = plan.operations.filter(isWork).length;
  const chains = chainLengths(plan.operations);
  let done = 0;
  onProgressCount?.({ stage: "apply", done, total });
  const runOperation = async (operation: Operation, index: number): Promise<boolean> => {
    if (!isWork(operation)) return true;
    const { id, block } = subjectOf(plan, operation).address;
    const at = (resources.get(block.id) ?? actions.get(block.id))?.at;
    const started = (): void => void statuses.set(operation, "failed");
    const work = async (): Promise<unknown> =>
      statuses.set(operation, (await perform(context, operation, { priority: chains[index], started })) ?? "done");
    const succeeded = await scope.attempt(work, { address: id, at });
    if (statuses.has(operation)) onProgressCount?.({ stage: "apply", done: ++done, total });
    return succeeded;
  };
  // More operations are let in than can run, so that the next ones have their references ready when a slot frees.
  await runInOrder(plan.operations, runOperation, scope.run.parallelism + WAITING_OPERATIONS, chains);
  return plan.operations
    .filter(isWork)
    .map((operation) => Object.assign(subjectOf(plan, operation), { status: statuses.get(operation) ?? "blocked" }));
}

export type ApplyInputs = Pick<ApplyContext, "plan" | "progress" | "env" | "stopSignal"> & {
  readonly recorder: Recorder;
  readonly onProgressCount?: ProgressCountListener | undefined;
};

/** Carries out a checked plan, whose prior state has been committed. It decides nothing. */
export async function applyPlan(
  run: Run,
  { plan, progress, env, recorder, onProgressCount, stopSignal }: ApplyInputs,
): Promise<{ operations: OperationOutcome[]; errors: Diagnostic[] }> {
  const objects = new WorkingState(plan.prior, recorder);
  const changes = currentChanges(plan.changes);
  const retested = new Set(plan.operations.map((one) => (one.kind === "check" ? plan.changes[one.change] : undefined)));
  let hasEnded = false;

  // A reference gives the result of the instance's create, update or read. Without one it gives the prior object, even
  // after its delete.
  const find = (instance: Instance): Promise<Value> | Value => {
    const { address } = instance;
    if (address.block.mode === "ephemeral") return ephemerals.open(instance);
    const change = changes.get(address.id);
    if (change?.action === "no-op" && !retested.has(change)) return change.after;
    if (!change || change.action === "delete" || change.action === "forget") {
      const missing = (): Value => withMarks(unknownObject(run, instance), plan.mode === "normal" ? SKIPPED : 0);
      return storedValue(run, plan.prior.instances, address) ?? missing();
    }
    const result = objects.results.get(address.id);
    if (result) return result;
    throw hasEnded ? alreadyReported() : new Error(`${address.id} was read before its operation had finished`);
  };
  const visit = (node: GraphNode, frame: ModuleFrame): Eventually<void> => {
    if (node.kind !== "expansion") return;
    const expansion = scope.expand(node, frame, node.call.repetition);
    return andThen(expansion, (found) => requirePlannedKeys({ plan }, idIn(frame, node), found));
  };
  const scope: Scope = new Scope(
    run,
    {
      keys: "tolerant",
      keepsOrder: false,
      conditions: plan.mode === "destroy" ? "untested" : "errors",
      applying: true,
      impure: true,
      pinsFiles: true,
      resource: (node, frame) => blockValue(scope, node, frame, find),
      visit,
    },
    initialChecks(plan, run.configuration.graph.nodes),
  );
  const configuredProviders = new ConfiguredProviders(scope);
  const ephemerals = new EphemeralResources(scope, configuredProviders, progress);
  const actions = new ActionLedger(plan, objects);
  const context: ApplyContext = { plan, scope, configuredProviders, progress, objects, actions, env, stopSignal };

  try {
    const operations = await runOperations(context, onProgressCount);
    hasEnded = true;
    await scope.attempt(async () => recorder.commit(await finalStateEdits(context)));
    await ephemerals.close();
    return { operations, errors: scope.errors };
  } finally {
    await ephemerals.close();
  }
}
