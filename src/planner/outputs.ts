import type { Node, NodeOf } from "../config/node.ts";
import type { OutputChange } from "../plan/plan.ts";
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
  const excludes = (block: string): boolean => request.excludes.length > 0 && choice.matched.has(block);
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

export function outputChanges(planning: Planning, { outputs }: State): OutputChange[] {
  const { scope, request, choice } = planning;
  const declared = scope.run.configuration.root.module.outputs;
  const selected = selectedOutputs(planning);
  const goes = (name: string): boolean => !choice.isPartial && (request.mode === "destroy" || !declared.has(name));
  const removals = [...outputs].flatMap(([name, stored]) => (goes(name) ? [removalOf(name, stored)] : []));
  const updates = selected.flatMap((node) => {
    const { name, sensitive } = node.output;
    const value = scope.root.values.get(node);
    // No apply could work out what rests on an object that is neither there nor selected.
    if (!value || value.deepMarks & SKIPPED || request.mode === "destroy") return [];
    return [changeOf(name, outputs.get(name), value.kind === "null" ? nullValue() : value, sensitive)];
  });
  return [...removals, ...updates].sort((a, b) => compareText(a.name, b.name));
}
