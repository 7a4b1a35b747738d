// Evaluates again the expressions that decide what is in a plan: `count` and `for_each`, imports, the keys in
// `replace_triggered_by`, and root outputs. A resource stands for the value that the plan gives it. The arguments of
// resources are not evaluated, since only a provider can say what they lead to.
import { diagnosticsOf } from "../../base/diagnostic.ts";
import { isPending } from "../../base/eventually.ts";
import { elementAt, SINGLE } from "../../config/expansion.ts";
import type { GraphNode, NodeOf } from "../../config/node.ts";
import { stepsOf } from "../../config/steps.ts";
import { type Address, addressOf, type Key, moduleInstance } from "../../language/addresses/address.ts";
import type { Expression } from "../../language/syntax/tree.ts";
import type { Value } from "../../language/values/value.ts";
import type { Change, Plan } from "../plan/plan.ts";
import { detachedFrame, type ExpressionPlace, type ModuleFrame } from "../scope/frame.ts";
import { type Instance, instancesOf } from "../scope/instance.ts";
import type { Run } from "../scope/run.ts";
import { all, type Scope } from "../scope/scope.ts";
import { lookupScope, missingObject, storedValue } from "../scope/stored-values.ts";
import type { Selected } from "./selection.ts";

/** One element of an import block, with its id or identity. */
type ImportElement = { readonly node: NodeOf<"import">; readonly to: Address; readonly by: Value };

/** An element of `replace_triggered_by`: a resource in the same module instance, a key, and a path into the object. */
export type Trigger = { readonly resource: string; readonly key: Key; readonly path: readonly (string | number)[] };

/** Whatever could not be evaluated is absent, and so proves nothing. */
export type Evaluation = {
  /** As `Plan.expansions`. */
  readonly expansions: ReadonlyMap<string, readonly Key[]>;
  readonly imports: readonly ImportElement[];
  /** By the id of the instance that they would replace. */
  readonly triggers: ReadonlyMap<string, readonly Trigger[]>;
  /** The same for the instances that the plan omits. */
  readonly omittedTriggers: ReadonlyMap<string, readonly Trigger[]>;
  readonly outputs: ReadonlyMap<string, Value>;
  /** For whatever else has to be evaluated with the plan's values. */
  readonly scope?: Scope;
};

const NOTHING: Evaluation = {
  expansions: new Map(),
  imports: [],
  triggers: new Map(),
  omittedTriggers: new Map(),
  outputs: new Map(),
};

async function keyAt(
  scope: Scope,
  expression: Expression,
  place: ExpressionPlace,
): Promise<string | number | undefined> {
  const value = await scope.value(expression, place);
  if (value.kind === "string") return value.value;
  return value.kind === "number" && typeof value.value === "number" ? value.value : undefined;
}

async function importElements(scope: Scope, node: NodeOf<"import">, frame: ModuleFrame): Promise<ImportElement[]> {
  if (!(await scope.prepare(node, frame))) return [];
  const { forEach, to, by } = node.import;
  const { elements } = await scope.expand(node, frame, forEach && { kind: "for_each", expression: forEach });
  const found: ImportElement[] = [];
  for (const element of elements) {
    const place = { frame, element };
    const written = await all(to.keys.map(async (key) => (key ? keyAt(scope, key, place) : null)));
    const keys = written.filter((key) => key !== undefined);
    if (keys.length < written.length) continue;
    const module = moduleInstance(node.block.module, [...frame.instance.keys, ...keys]);
    const address = addressOf(node.block, module, keys.at(-1) ?? null);
    found.push({ node, to: address, by: await scope.value(by.expression, place) });
  }
  return found;
}

async function triggersOf(scope: Scope, instance: Instance): Promise<Trigger[] | undefined> {
  const triggers: Trigger[] = [];
  for (const expression of instance.node.resource.lifecycle.replaceTriggeredBy) {
    const [type, name, ...steps] = stepsOf(expression) ?? [];
    const written = await all(
      steps.map(async (step) => (typeof step === "string" ? step : keyAt(scope, step, instance))),
    );
    const path = written.filter((step) => step !== undefined);
    if (path.length < written.length) return undefined;
    const key = typeof steps[0] === "object" ? (path.shift() ?? null) : null;
    triggers.push({ resource: `${type}.${name}`, key, path });
  }
  return triggers;
}

/** The state keeps a number as decimal text, so a fraction that is read back may differ in its last bits. */
export function hasFraction(value: Value): boolean {
  if (value.kind === "number") return !Number.isSafeInteger(value.value);
  if (value.kind === "sequence") return value.items.some(hasFraction);
  return value.kind === "mapping" && [...value.entries.values()].some(hasFraction);
}

/** The value that the planner had for an instance, or undefined if the plan does not hold it exactly. */
function plannedValue(plan: Plan, run: Run, instance: Instance, isSelected: boolean): Value | undefined {
  const { mode } = instance.address.block;
  // A refresh-only plan does not say which of its data sources it could read.
  if (mode === "ephemeral" || (mode === "data" && plan.mode !== "normal")) return undefined;
  const stored = storedValue(run, plan.prior.instances, instance.address);
  if (isSelected) return stored && !hasFraction(stored) ? stored : undefined;
  return stored ?? (plan.mode === "normal" ? missingObject(run, instance) : undefined);
}

/** A run that evaluates as the planner's did. Undefined for a plan that does not record its directories. */
export function runAsPlanned({ basis: { directories } }: Plan, now: Run): Run | undefined {
  if (!directories) return undefined;
  const { working: directory, invokedFrom, home } = directories;
  const host = { ...now.workspaceContext.host, directory, home };
  return { ...now, workspaceContext: { ...now.workspaceContext, invokedFrom, host }, warn: () => {} };
}

/** A block with one instance and no triggers has nothing to evaluate. */
const isPlain = (node: GraphNode): boolean =>
  node.kind === "resource" && !node.resource.repetition && node.resource.lifecycle.replaceTriggeredBy.length === 0;

export async function evaluateAgain(
  plan: Plan,
  now: Run,
  changes: ReadonlyMap<string, Change>,
  selected: Selected,
  isDeferred: (address: Address) => boolean,
): Promise<Evaluation> {
  const run = runAsPlanned(plan, now);
  // A destroy takes every selected object, whatever is declared.
  if (!run || plan.mode === "destroy") return NOTHING;

  const inexact = new Set<string>();
  const valueFor = (instance: Instance): Value | undefined => {
    const { address } = instance;
    const value = isDeferred(address)
      ? undefined
      : (changes.get(address.id)?.after ?? plannedValue(plan, run, instance, selected.has(address)));
    if (!value) inexact.add(address.block.id);
    return value;
  };
  const scope = lookupScope(run, valueFor, { pinsFiles: true });

  const imports: ImportElement[] = [];
  const triggers = new Map<string, readonly Trigger[]>();
  const omittedTriggers = new Map<string, readonly Trigger[]>();
  const visit = async (node: GraphNode, frame: ModuleFrame): Promise<void> => {
    if (node.kind === "import") for (const one of await importElements(scope, node, frame)) imports.push(one);
    if (node.kind !== "resource") return;
    const { repetition, lifecycle } = node.resource;
    if (repetition && !(await scope.prepareFor(node, frame, repetition.expression))) return;
    await scope.expand(node, frame, repetition);
    if (lifecycle.replaceTriggeredBy.length === 0) return;
    for (const instance of await instancesOf(scope, node, frame)) {
      const found = await triggersOf(scope, instance);
      if (found) triggers.set(instance.address.id, found);
    }
  };
  const { named, nodes, resources } = run.configuration.graph;
  for (const [tree, members] of named) {
    // Without changes to account for, a refresh-only plan has only its outputs to prove.
    if (plan.mode !== "normal") break;
    const wanted = [...members.values()].filter(
      (node) => "block" in node && node.kind !== "provider" && node.kind !== "action" && selected.mayHave(node.block),
    );
    for (const frame of await scope.framesOf(tree)) {
      for (const node of wanted) {
        const visited = scope.attempt(() =>
          isPlain(node) ? scope.expand(node, frame, undefined) : visit(node, frame),
        );
        if (isPending(visited)) await visited;
      }
    }
  }

  // The block of an instance that is left out or deferred may not be expanded, so it has only its key.
  for (const one of plan.mode === "normal" ? plan.omissions : []) {
    const node = one.kind === "instance" ? resources.get(one.address.block.id) : undefined;
    if (one.kind !== "instance" || !node?.resource.lifecycle.replaceTriggeredBy.length) continue;
    const { address } = one;
    const frame = detachedFrame(node.tree, address.module);
    const instance = { node, frame, address, expansion: SINGLE, element: elementAt(address.key) };
    const found = await triggersOf(scope, instance).catch((caught) => void diagnosticsOf(caught));
    if (found) omittedTriggers.set(address.id, found);
  }

  const rootOutputs = nodes.filter((node) => node.kind === "output").filter(({ tree }) => !tree.caller);
  await scope.ensureEverywhere(rootOutputs);
  const outputs = new Map<string, Value>();
  for (const node of rootOutputs) {
    const value = scope.root.values.get(node);
    const isExact = [...(run.configuration.reach.get(node)?.keys() ?? [])].every((block) => !inexact.has(block));
    if (value && isExact) outputs.set(node.output.name, value);
  }
  return { expansions: scope.expansions, imports, triggers, omittedTriggers, outputs, scope };
}
