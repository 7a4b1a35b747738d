import type { Node } from "../config/node.ts";
import { type Diagnostic, present } from "../diagnostics/diagnostic.ts";
import { runInOrder } from "../graph/concurrency.ts";
import type { AdvanceListener } from "../plan/advance.ts";
import type { OperationOutcome, OperationStatus } from "../plan/outcome.ts";
import { type Change, currentChanges, type Operation } from "../plan/plan.ts";

import { Connections } from "../scope/connections.ts";
import { Leases } from "../scope/ephemeral.ts";
import { type Frame, idIn } from "../scope/frame.ts";
import { blockValue, type Instance } from "../scope/instance.ts";
import type { Run } from "../scope/run.ts";
import { alreadyReported, Scope } from "../scope/scope.ts";
import { storedValue, unknownObject } from "../scope/stored-values.ts";
import type { Recorder } from "../state/recorder.ts";
import { SKIPPED, type Value, withMarks } from "../values/value.ts";
import type { Applying } from "./applying.ts";
import { conclude, ledgerAtStart } from "./conclusion.ts";
import { declaredInstance, requirePlannedKeys } from "./declared.ts";
import { deleteObject } from "./delete.ts";
import { Objects } from "./objects.ts";
import { putObject, readDeferred, retest } from "./put.ts";

const WAITING_OPERATIONS = 64;

type Work = Exclude<Operation, { kind: "start" | "end" }>;

const isWork = (operation: Operation): operation is Work => operation.kind !== "start" && operation.kind !== "end";

/** `started` is called when the operation's turn has come. One that fails before then was blocked. */
async function perform(
  applying: Applying,
  operation: Work,
  change: Change,
  started: () => void,
): Promise<"done" | "empty" | undefined> {
  const { scope, connections, objects } = applying;
  const { address, provider } = change;
  const inTurn = <T>(work: () => Promise<T>): Promise<T> =>
    scope.limited(address, () => {
      if (objects.cannotRecord) throw alreadyReported();
      started();
      return work();
    });
  if (operation.kind === "forget" || (operation.kind === "delete" && address.block.mode === "data")) {
    return void (await inTurn(() => objects.write(change, { object: undefined, deposed: change.deposed })));
  }
  if (operation.kind === "delete") {
    const channel = await connections.channel(address, provider);
    return void (await inTurn(() => deleteObject(applying, change, channel, operation.deposed)));
  }
  const instance = await declaredInstance(applying, address);
  if (operation.kind === "check") return void (await inTurn(() => retest(applying, instance, change)));
  const put = { change, instance, channel: await connections.channel(address, provider, instance.frame) };
  if (operation.kind === "read") return void (await inTurn(() => readDeferred(applying, put)));
  return inTurn(() => putObject(applying, put, operation.kind === "create" ? operation.deposeAs : undefined));
}

async function runOperations(applying: Applying, onAdvance: AdvanceListener | undefined): Promise<OperationOutcome[]> {
  const { plan, scope } = applying;
  const changeOf = ({ change }: Work): Change => present(plan.changes[change], "the change of an operation");
  const statuses = new Map<Operation, OperationStatus>();
  const total = plan.operations.filter(isWork).length;
  let done = 0;
  onAdvance?.({ stage: "apply", done, total });
  const runOperation = async (operation: Operation): Promise<boolean> => {
    if (!isWork(operation)) return true;
    const change = changeOf(operation);
    const at = scope.run.configuration.graph.resources.get(change.address.block.id)?.at;
    const started = (): void => void statuses.set(operation, "failed");
    const work = async (): Promise<unknown> =>
      statuses.set(operation, (await perform(applying, operation, change, started)) ?? "done");
    const succeeded = await scope.attempt(work, { address: change.address.id, at });
    if (statuses.has(operation)) onAdvance?.({ stage: "apply", done: ++done, total });
    return succeeded;
  };
  // Beyond those that have their turn, a few get ready for it.
  await runInOrder(plan.operations, runOperation, scope.run.parallelism + WAITING_OPERATIONS);
  return plan.operations.filter(isWork).map((operation) => ({
    kind: operation.kind,
    address: changeOf(operation).address,
    deposed: operation.kind === "delete" ? operation.deposed : changeOf(operation).deposed,
    status: statuses.get(operation) ?? "blocked",
  }));
}

export type ApplySetting = Pick<Applying, "plan" | "progress" | "env"> & {
  readonly recorder: Recorder;
  readonly onAdvance?: AdvanceListener | undefined;
};

/** Carries out a checked plan, whose prior state has been committed. It decides nothing. */
export async function applyPlan(
  run: Run,
  { plan, progress, env, recorder, onAdvance }: ApplySetting,
): Promise<{ operations: OperationOutcome[]; errors: Diagnostic[] }> {
  const objects = new Objects(plan.prior, recorder);
  const changes = currentChanges(plan.changes);
  const retested = new Set(plan.operations.flatMap((one) => (one.kind === "check" ? plan.changes[one.change] : [])));
  let hasEnded = false;

  // A resource is the result of its put, if it has one, and otherwise its prior object, even once that is deleted.
  const find = (instance: Instance): Promise<Value> | Value => {
    const { address } = instance;
    if (address.block.mode === "ephemeral") return leases.open(instance);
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
  const visit = async (node: Node, frame: Frame): Promise<void> => {
    if (node.kind === "expansion")
      requirePlannedKeys({ plan }, idIn(frame, node), await scope.expand(node, frame, node.call.repetition));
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
    ledgerAtStart(plan, run.configuration.graph.nodes),
  );
  const connections = new Connections(scope);
  const leases = new Leases(scope, connections, progress);
  const applying: Applying = { plan, scope, connections, progress, objects, env };

  try {
    const operations = await runOperations(applying, onAdvance);
    hasEnded = true;
    await scope.attempt(async () => recorder.commit(await conclude(applying)));
    await leases.close();
    return { operations, errors: scope.errors };
  } finally {
    await leases.close();
  }
}
