import { conditionsOf } from "../scope/check-ledger.ts";
import { nodeNamed } from "../scope/names.ts";
import { all } from "../scope/scope.ts";
import type { StateEdit } from "../state/recorder.ts";
import type { StoredOutput } from "../state/state.ts";
import { reveal, type Value } from "../values/value.ts";
import type { Applying } from "./applying.ts";

/** An output keeps its stored value if what it rests on failed. */
async function finalOutputs({ plan, scope }: Applying, succeeded: boolean): Promise<Map<string, StoredOutput>> {
  const outputs = new Map(plan.prior.outputs);
  const finalValue = async (name: string, planned: Value): Promise<Value | undefined> => {
    if (plan.mode !== "normal" || (plan.operations.length === 0 && planned.whollyKnown)) return planned;
    const node = nodeNamed(scope.run, scope.root, `output.${name}`);
    return (await scope.ensure(node, scope.root)) ? scope.root.values.get(node) : undefined;
  };
  await all(
    plan.outputs.map(async ({ name, action, after, sensitive }) => {
      if (action === "delete" && !succeeded && plan.mode !== "destroy") return;
      const value = action === "delete" ? after : await finalValue(name, after);
      if (value?.kind === "null") outputs.delete(name);
      else if (value?.whollyKnown) outputs.set(name, { value: reveal(value), sensitive });
    }),
  );
  return outputs;
}

/** Tests the conditions that no operation came to: those of variables, outputs and check blocks. */
async function testRemaining({ plan, scope }: Applying): Promise<void> {
  const reached = new Set(plan.checks.flatMap(({ id, objects }) => (objects.length > 0 ? id : [])));
  const undecided = new Set(plan.checks.flatMap(({ id, status }) => (status === "unknown" ? id : [])));
  const nodes = scope.run.configuration.graph.nodes.filter(
    (node) =>
      node.kind !== "resource" &&
      conditionsOf(node).length > 0 &&
      reached.has(node.id) &&
      (node.kind === "check" || undecided.has(node.id)),
  );
  await all(nodes.map((node) => scope.ensureBelow(node, scope.root)));
}

/** What is written once every operation has ended. */
export async function conclude(applying: Applying, succeeded: boolean): Promise<StateEdit[]> {
  const outputs = await finalOutputs(applying, succeeded);
  if (applying.plan.mode === "normal") await testRemaining(applying);
  return [
    { kind: "outputs", outputs },
    { kind: "checks", checks: applying.scope.checks.results() },
  ];
}
