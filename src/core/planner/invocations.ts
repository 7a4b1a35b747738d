// Decides which actions a plan invokes: those whose triggers fire (A1 of docs/ordering.md), or the one that `-invoke`
// names. It runs once every instance is planned, since an action may use the resource that triggers it.
import { forEachConcurrently } from "../../base/concurrency.ts";
import { failure, present } from "../../base/diagnostic.ts";
import { didYouMean } from "../../base/suggestion.ts";
import { type ActionReference, isBefore, type TriggerEvent } from "../../config/module.ts";
import type { NodeOf, ReferenceGraph } from "../../config/node.ts";
import { type Address, compareAddresses, enclosingIds, formatKey } from "../../language/addresses/address.ts";
import { traversalsOf } from "../../language/syntax/references.ts";
import { tryConvert } from "../../language/values/convert.ts";
import { aType } from "../../language/values/describe.ts";
import { boolType } from "../../language/values/type.ts";
import { EPHEMERAL, reveal } from "../../language/values/value.ts";
import { checkReply, withSecrets } from "../../providers/lifecycle/problems.ts";
import { marked } from "../../providers/lifecycle/stored.ts";
import { type Action, type Invocation, type InvocationTrigger, isReplace } from "../plan/plan.ts";
import { type ActionInstance, actionElements, actionInstance, keptConfig } from "../scope/action.ts";
import { requireNothingSkipped } from "../scope/configured-providers.ts";
import { type Instance, validConfig } from "../scope/instance.ts";
import { alreadyReported, type Scope } from "../scope/scope.ts";
import type { PlanContext } from "./context.ts";
import { keyOf } from "./keys.ts";

function eventsOf(action: Action | undefined): readonly TriggerEvent[] {
  if (action === "update") return ["before_update", "after_update"];
  return action === "create" || (action && isReplace(action)) ? ["before_create", "after_create"] : [];
}

async function planInvocation(
  { scope, configuredProviders }: PlanContext,
  instance: ActionInstance,
  trigger: InvocationTrigger | undefined,
): Promise<Invocation> {
  const { address, node } = instance;
  const ref = await configuredProviders.refFor(node, instance);
  const client = await configuredProviders.clientFor(address, ref);
  const { provider, type, schema, diagnosticContext } = client;
  return scope.limited(address, async () => {
    const config = await validConfig(scope, instance, client);
    const kept = keptConfig(schema.block, config);
    if (!trigger && !kept.whollyKnown) {
      const detail = `The configuration of ${address.id} is not known, and -invoke creates nothing. First apply what it uses.`;
      throw failure("partially-applied-configuration", detail, node.at);
    }
    const reply = await provider.planAction(type, reveal(config));
    checkReply(reply, withSecrets(diagnosticContext, marked(schema.block, config)));
    return { address, provider: ref, config: kept, trigger };
  });
}

function refuseOwnNames({ trigger: { condition } }: NodeOf<"trigger">, runsBefore: boolean): void {
  for (const { root, range } of condition ? traversalsOf(condition) : []) {
    if (root === "self") throw failure("self-reference-not-allowed", "A trigger's condition cannot use self.", range);
    if (runsBefore && (root === "count" || root === "each")) {
      const detail = `A trigger that runs before its resource cannot use ${root} in its condition.`;
      throw failure(`${root}-reference-not-allowed`, detail, range);
    }
  }
}

async function conditionHolds(scope: Scope, { trigger: { condition } }: NodeOf<"trigger">, instance: Instance) {
  if (!condition) return true;
  const given = await scope.value(condition, instance);
  const value = tryConvert(given, boolType);
  const at = condition.range;
  if (!value)
    throw failure("incorrect-value-type", `A condition must be a bool, but this is ${aType(given.type)}.`, at);
  requireNothingSkipped(given, instance.address.id);
  if (given.marks & EPHEMERAL)
    throw failure("invalid-use-of-ephemeral-value", "The plan keeps what this decides, so it cannot be ephemeral.", at);
  if (value.kind === "unknown")
    throw failure(
      "condition-must-be-known",
      "The plan must say whether these actions run, and this is not known yet.",
      at,
    );
  return value.kind === "bool" && value.value;
}

async function listedAction(scope: Scope, { name, key, at }: ActionReference, instance: Instance) {
  const { frame } = instance;
  const node = scope.run.configuration.graph.named.get(frame.tree)?.get(name);
  if (node?.kind !== "action") throw new Error(`${name} is not an action`);
  const wanted = key ? keyOf(await scope.value(key, instance), key, "invalid-index-expression") : null;
  const element = (await actionElements(scope, node, frame)).get(wanted);
  if (element) return actionInstance(node, frame, element);
  const detail = key
    ? `${name} has no instance ${formatKey(wanted)}.`
    : `${name} has keys, so name one of its instances.`;
  throw failure("reference-to-non-existent-action-instance", detail, at);
}

async function fire(planning: PlanContext, node: NodeOf<"trigger">, instance: Instance): Promise<Invocation[]> {
  const { scope, builder } = planning;
  const { address, frame } = instance;
  const events = eventsOf(builder.changeAt(address)?.action).filter((event) => node.trigger.events.includes(event));
  // As in Terraform, a full plan checks the keys of a trigger that does not fire.
  if (events.length === 0 && planning.filter.isPartial) return [];
  if (events.length > 0) refuseOwnNames(node, events.some(isBefore));
  if (!(await scope.prepare(node, frame))) {
    const canTell = events.length > 0 && (await scope.prepareFor(node, frame, node.trigger.condition));
    if (events.length === 0 || (canTell && !(await conditionHolds(scope, node, instance)))) return [];
    throw alreadyReported();
  }
  const actions: ActionInstance[] = [];
  for (const reference of node.trigger.actions) actions.push(await listedAction(scope, reference, instance));
  if (events.length === 0 || !(await conditionHolds(scope, node, instance))) return [];
  if (events.some(isBefore) && scope.run.configuration.graph.circularTriggers.has(node)) {
    throw failure(
      { code: "cycle", summary: `Cycle: ${node.owner.id}, ${node.trigger.actions.map(({ name }) => name).join(", ")}` },
      `These actions are to run before ${address.id}, but they or their condition need it. Run them after it, or remove the reference.`,
      node.at,
    );
  }
  const invocations: Invocation[] = [];
  for (const event of events) {
    for (const [position, action] of actions.entries()) {
      const trigger = { resource: address, event, block: node.index, position };
      invocations.push(await planInvocation(planning, action, trigger));
    }
  }
  return invocations;
}

const runsBefore = ({ trigger }: Invocation): boolean => trigger !== undefined && isBefore(trigger.event);

/** `instances` are the selected ones that have triggers. */
export async function triggeredInvocations(
  planning: PlanContext,
  instances: readonly Instance[],
): Promise<Invocation[]> {
  const { scope, builder } = planning;
  const planned = instances
    .filter(({ address }) => builder.changeAt(address))
    .sort((a, b) => compareAddresses(a.address, b.address));
  const found = planned.map((): Invocation[] => []);
  await forEachConcurrently(scope.run.parallelism, planned, async (instance, index) => {
    const own: Invocation[] = [];
    for (const node of present(scope.run.configuration.graph.triggers.get(instance.node.id), "its triggers")) {
      const where = { address: instance.address.id, at: node.at };
      const isPlanned = await scope.attempt(async () => own.push(...(await fire(planning, node, instance))), where);
      // What stops without an error waits for a later round. By then the change is made, and would trigger nothing.
      if (isPlanned || scope.errors.length > 0) continue;
      const detail = `This trigger needs something that is deferred, and ${instance.address.id} is not. List that in its depends_on.`;
      scope.report(failure("action-needs-what-is-deferred", detail), where);
    }
    found[index] = [...own.filter(runsBefore), ...own.filter((one) => !runsBefore(one))];
  });
  return found.flat();
}

/** The action that `-invoke` names. */
export function requestedAction({ actions }: ReferenceGraph, { block }: Address): NodeOf<"action"> {
  const node = actions.get(block.id);
  if (node) return node;
  throw failure("invalid-action", `${block.id} is not declared.${didYouMean(block.id, actions.keys())}`);
}

export async function requestedInvocations(planning: PlanContext, wanted: Address): Promise<Invocation[]> {
  const { scope } = planning;
  const node = requestedAction(scope.run.configuration.graph, wanted);
  const around = enclosingIds(wanted.module);
  const [frame] = await scope.framesOf(node.tree, ({ id, path }) => id === around[path.length]);
  const invocations: Invocation[] = [];
  const plan = async (): Promise<void> => {
    const all = frame ? [...(await actionElements(scope, node, frame)).values()] : [];
    const elements = all.filter(({ key }) => wanted.key === null || key === wanted.key);
    if (!frame || (wanted.key !== null && elements.length === 0))
      throw failure("invalid-action", `There is no ${wanted.id}. Check the keys in its address.`);
    if (!(await scope.expand(node, frame, node.action.repetition)).known) {
      const detail = `The instances of ${wanted.id} are not known, and -invoke creates nothing. First apply what it uses.`;
      throw failure("partially-applied-configuration", detail);
    }
    for (const element of elements)
      invocations.push(await planInvocation(planning, actionInstance(node, frame, element), undefined));
  };
  if (scope.errors.length === 0) await scope.attempt(plan, { at: node.at });
  return invocations;
}
