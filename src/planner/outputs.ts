import type { Address } from "../addresses/address.ts";
import { selectsBlock } from "../addresses/selector.ts";
import type { Node, NodeOf } from "../config/node.ts";
import type { OutputChange } from "../plan/plan.ts";
import { aggregate } from "../scope/expansion.ts";
import type { Frame } from "../scope/frame.ts";
import { type Instance, instancesOf } from "../scope/instance.ts";
import type { Scope } from "../scope/scope.ts";
import { lookupScope, storedValue, unknownObject } from "../scope/stored-values.ts";
import type { State, StoredOutput } from "../state/state.ts";
import { identical } from "../values/equality.ts";
import { compareText } from "../values/text.ts";
import { nullValue, reveal, SENSITIVE, SKIPPED, type Value, withMarks } from "../values/value.ts";
import type { Planning } from "./planning.ts";

const reachedBy = ({ scope }: Planning, node: Node): string[] => [
  ...(scope.run.configuration.reach.get(node)?.keys() ?? []),
];

const rootOutputs = ({ scope }: Planning): NodeOf<"output">[] =>
  scope.run.configuration.graph.nodes.flatMap((node) => (node.kind === "output" && !node.tree.caller ? [node] : []));

/** A partial plan updates an output only if it rests on resources, and all of them are selected. */
export function selectedOutputs(planning: Planning): NodeOf<"output">[] {
  const { choice, request } = planning;
  const { resources } = planning.scope.run.configuration.graph;
  const keyless = request.excludes.filter(({ pattern }) =>
    [...pattern.calls, pattern.resource].every((step) => (step?.key ?? null) === null),
  );
  const excludes = (id: string): boolean => {
    const node = resources.get(id);
    return node !== undefined && keyless.some((one) => selectsBlock(one, node.block));
  };
  return rootOutputs(planning).filter((node) => {
    const blocks = choice.isPartial ? reachedBy(planning, node) : undefined;
    return !blocks || (blocks.length > 0 && blocks.every((block) => choice.touches(block) && !excludes(block)));
  });
}

function changeOf(name: string, stored: StoredOutput | undefined, value: Value, sensitive: boolean): OutputChange {
  const marks = sensitive || stored?.sensitive ? SENSITIVE : 0;
  const before = stored?.value ?? nullValue();
  const same = stored
    ? value.whollyKnown && identical(before, value) && stored.sensitive === sensitive
    : value.kind === "null";
  const action = same ? "no-op" : stored ? "update" : "create";
  return { name, action, before: withMarks(before, marks), after: withMarks(reveal(value), marks), sensitive };
}

const removalOf = (name: string, stored: StoredOutput): OutputChange => ({
  ...changeOf(name, stored, nullValue(), stored.sensitive),
  action: "delete",
});

/**
 * After a refresh-only plan the outputs describe what exists, so a collection lacks the instances that do not. An
 * output that cannot do without one keeps its stored value.
 */
async function describingWhatExists({ scope: planned, book }: Planning, outputs: readonly Node[]): Promise<Frame> {
  const exists = ({ id }: Address): boolean => book.prior.get(id)?.current !== undefined;
  if ([...book.declared.values()].every(exists)) return planned.root;
  const run = { ...planned.run, warn: () => {} };
  const resource = async (node: NodeOf<"resource">, frame: Frame): Promise<Value> => {
    const declared = await instancesOf(scope, node, frame);
    const expansion = await scope.expand(node, frame, node.resource.repetition);
    const isKept = (one: Instance): boolean => node.block.mode !== "managed" || exists(one.address);
    const last = expansion.kind === "count" ? declared.findLastIndex(isKept) : Infinity;
    const kept = expansion.kind === "for_each" ? declared.filter(isKept) : declared.slice(0, last + 1);
    const values = kept.map((one) => storedValue(run, book.prior, one.address) ?? unknownObject(run, one));
    return aggregate({ ...expansion, elements: kept.map(({ element }) => element) }, values);
  };
  const scope: Scope = lookupScope(run, () => undefined, { resource, pinsFiles: true });
  await scope.ensureEverywhere(outputs);
  return scope.root;
}

export async function outputChanges(planning: Planning, { outputs }: State): Promise<OutputChange[]> {
  const { scope, request, choice } = planning;
  const declared = scope.run.configuration.root.module.outputs;
  const selected = selectedOutputs(planning);
  const { values } = request.mode === "refresh-only" ? await describingWhatExists(planning, selected) : scope.root;
  const goes = (name: string): boolean => !choice.isPartial && (request.mode === "destroy" || !declared.has(name));
  const removals = [...outputs].flatMap(([name, stored]) => (goes(name) ? [removalOf(name, stored)] : []));
  const updates = selected.flatMap((node) => {
    const { name, sensitive } = node.output;
    const value = values.get(node);
    // No apply could work out what rests on an object that is neither there nor selected.
    if (!value || value.deepMarks & SKIPPED || request.mode === "destroy") return [];
    return [changeOf(name, outputs.get(name), value.kind === "null" ? nullValue() : value, sensitive)];
  });
  return [...removals, ...updates].sort((a, b) => compareText(a.name, b.name));
}
