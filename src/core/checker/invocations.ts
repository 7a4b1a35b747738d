// Verifies A1 to A3 of docs/ordering.md: each invocation has a cause, each cause has its invocation, and the order holds.
// Conditions, keys and configurations are evaluated again, with the plan's values for resources.

import { diagnosticsOf } from "../../base/diagnostic.ts";
import { getOrCreate, groupBy } from "../../base/maps.ts";
import type { ActionReference, ActionTrigger } from "../../config/module.ts";
import type { GraphNode } from "../../config/node.ts";
import { type Address, enclosingIds, formatKey, resourceId, within } from "../../language/addresses/address.ts";
import { parseActionAddress } from "../../language/addresses/parse.ts";
import { providerBlockId } from "../../language/addresses/provider.ts";
import { tryConvert } from "../../language/values/convert.ts";
import { markedPaths } from "../../language/values/path.ts";
import { boolType } from "../../language/values/type.ts";
import { EPHEMERAL, SENSITIVE, SKIPPED } from "../../language/values/value.ts";
import { writeOnlyPaths } from "../../providers/rules/objects.ts";
import { resultViolations } from "../../providers/rules/result-violations.ts";
import { type Action, type Change, type Invocation, invocationName, invokedBy, type Plan } from "../plan/plan.ts";
import { actionElements, keptConfig } from "../scope/action.ts";
import { instanceFinder } from "../scope/arguments.ts";
import { decodeBody } from "../scope/decode.ts";
import type { Instance } from "../scope/instance.ts";
import type { Scope } from "../scope/scope.ts";
import type { CheckContext } from "./context.ts";
import type { Precedence } from "./precedence.ts";
import { isHidden } from "./safety.ts";
import type { Uses } from "./uses.ts";

const VERBS: Partial<Record<Action, string>> = {
  create: "create",
  "delete-then-create": "create",
  "create-then-delete": "create",
  "create-then-forget": "create",
  update: "update",
};

const spell = ({ address, trigger }: Invocation): string =>
  `${trigger?.event} ${trigger?.block} ${trigger?.position} ${address.id}`;

/** Undefined if the plan does not hold what the condition rests on. */
async function holds(scope: Scope, { condition }: ActionTrigger, instance: Instance): Promise<boolean | undefined> {
  if (!condition) return true;
  const value = tryConvert(await scope.value(condition, instance), boolType);
  return value?.kind === "unknown" ? undefined : value?.kind === "bool" && value.value;
}

async function idOf(scope: Scope, { name, key }: ActionReference, instance: Instance): Promise<string> {
  const value = key && (await scope.value(key, instance));
  const written = value?.kind === "string" ? value.value : value?.kind === "number" ? Number(value.value) : null;
  return within(instance.address.module.id, name + formatKey(written));
}

/** What a change must invoke, in order. Where a condition cannot be worked out again, `planned` is believed. */
async function dueFor(
  scope: Scope,
  instance: Instance,
  { action }: Change,
  planned: readonly Invocation[],
): Promise<string[]> {
  const due: string[] = [];
  for (const event of [`before_${VERBS[action]}`, `after_${VERBS[action]}`]) {
    for (const node of scope.run.configuration.graph.triggers.get(instance.node.id) ?? []) {
      const { trigger, index } = node;
      if (!trigger.events.some((one) => one === event)) continue;
      const verdict = (await scope.prepare(node, instance.frame)) ? await holds(scope, trigger, instance) : undefined;
      if (!(verdict ?? planned.some((one) => one.trigger?.block === index))) continue;
      for (const [position, reference] of trigger.actions.entries())
        due.push(`${event} ${index} ${position} ${await idOf(scope, reference, instance)}`);
    }
  }
  return due;
}

async function triggerFaults({ plan, changes, configuration }: CheckContext, scope: Scope): Promise<string[]> {
  const byResource = groupBy(plan.invocations ?? [], ({ trigger }) => trigger?.resource.id);
  const find = instanceFinder(scope);
  const faults: string[] = [];
  for (const [id, change] of changes) {
    if (!VERBS[change.action] || !configuration.graph.triggers.has(change.address.block.id)) continue;
    const planned = byResource.get(id) ?? [];
    byResource.delete(id);
    const instance = await find(change.address);
    const due =
      instance && (await dueFor(scope, instance, change, planned).catch((caught) => void diagnosticsOf(caught)));
    if (due && due.join() !== planned.map(spell).join()) faults.push(`${id} must invoke [${due.join(", ")}]`);
  }
  return [...faults, ...[...byResource.values()].flat().map((one) => `${invocationName(one)} has no cause`)];
}

function* requestedFaults({ expansions, invocations = [] }: Plan, wanted: Address): Generator<string> {
  const action = resourceId(wanted.block, wanted.module);
  const keys = expansions.get(action)?.filter((key) => wanted.key === null || key === wanted.key);
  const planned = invocations.map(({ address, trigger }) => (trigger ? "" : address.id));
  if (keys?.map((key) => action + formatKey(key)).join() !== planned.join())
    yield `the plan does not invoke exactly ${wanted.id}`;
}

/** What can be known of the configuration from the plan's values must be what the plan holds. */
async function configFaults(
  { configuration, schemas }: CheckContext,
  scope: Scope,
  one: Invocation,
): Promise<string[]> {
  const { address, provider, config } = one;
  const node = configuration.graph.actions.get(address.block.id);
  const name = invocationName(one);
  if (!node || providerBlockId(node.provider.ref) !== providerBlockId(provider)) return [`${name} is not declared so`];
  const { block } = schemas.resource(provider.source, address.block);
  if (config.deepMarks & (EPHEMERAL | SKIPPED) || [...writeOnlyPaths(block, config)].length > 0)
    return [`${name} holds a value that no plan may keep`];
  const around = enclosingIds(address.module);
  const [frame] = await scope.framesOf(node.tree, ({ id, path }) => id === around[path.length]);
  const elements = frame && (await actionElements(scope, node, frame));
  if (!frame || !(await scope.expand(node, frame, node.action.repetition)).known) return [];
  const element = elements?.get(address.key);
  if (!element) return [`${name} is not declared`];
  const written = await scope.evaluate({ frame, element }, (context) => decodeBody(node.action.body, block, context));
  const kept = keptConfig(block, written);
  const isAsWritten = resultViolations(block, kept, config).length === 0;
  if (!isAsWritten) return [`${name} is not planned as it is configured`];
  // An unknown here may stand for a value of which only a part is secret, or none.
  const secret = kept.whollyKnown ? markedPaths(kept, SENSITIVE) : [];
  return secret.every((path) => isHidden(config, path)) ? [] : [`${name} has lost a mark`];
}

export async function invocationFaults(context: CheckContext): Promise<string[]> {
  const { plan, evaluation } = context;
  const { invocations = [], operations, selection, mode } = plan;
  const { scope } = evaluation;
  const invoked = operations.flatMap((one) => (one.kind === "invoke" ? one.invocation : [])).sort((a, b) => a - b);
  if (invoked.join() !== [...invocations.keys()].join()) return ["invocations and operations do not correspond"];
  if (!scope) return invocations.map((one) => `${invocationName(one)} has no cause`);
  const requested = invokedBy(selection);
  if (requested && mode !== "refresh-only") return [`a ${mode} plan has -invoke`];
  const faults = requested
    ? [...requestedFaults(plan, parseActionAddress(requested))]
    : await triggerFaults(context, scope);
  for (const one of invocations)
    faults.push(...((await configFaults(context, scope, one).catch((caught) => void diagnosticsOf(caught))) ?? []));
  return faults;
}

export function* invocationOrderFaults(
  { operations, changes, invocations = [] }: Plan,
  actions: ReadonlyMap<string, GraphNode>,
  uses: Uses,
  precedence: Precedence,
): Generator<string> {
  if (invocations.length === 0) return;
  const indexes = new Map<number, number>();
  const ownOperations = new Map<string, number[]>();
  for (const [index, operation] of operations.entries()) {
    if (operation.kind === "invoke") indexes.set(operation.invocation, index);
    const change = "change" in operation ? changes[operation.change] : undefined;
    if (change && change.deposed === undefined) getOrCreate(ownOperations, change.address.id, () => []).push(index);
  }
  const latest = new Map<string, number>();
  for (const [at, one] of invocations.entries()) {
    const [index = -1, node] = [indexes.get(at), actions.get(one.address.block.id)];
    const puts = [...(node ? uses.ofNode(node) : [])].flatMap(
      ([block, depth]) => precedence.groups(block, enclosingIds(one.address.module)[depth] ?? "")?.put ?? [],
    );
    for (const { block } of precedence.unordered(index, "after", puts))
      yield `A2: ${invocationName(one)} must come after ${block}`;
    if (!one.trigger) continue;
    const { resource, event } = one.trigger;
    const previous = latest.get(resource.id);
    latest.set(resource.id, index);
    const isPlaced = (own: number): boolean =>
      event.startsWith("before") ? precedence.waitsDirectly(own, index) : precedence.waitsDirectly(index, own);
    const isInTurn = previous === undefined || precedence.waitsDirectly(index, previous);
    if (!isInTurn || !ownOperations.get(resource.id)?.every(isPlaced))
      yield `A3: ${invocationName(one)} is out of order`;
  }
}
