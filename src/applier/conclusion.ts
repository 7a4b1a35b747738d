import type { Node } from "../config/node.ts";
import type { Plan } from "../plan/plan.ts";
import { unknownsToNull } from "../providers/rules/objects.ts";
import { CheckLedger, conditionsOf } from "../scope/check-ledger.ts";
import { nodeNamed } from "../scope/names.ts";
import { all } from "../scope/scope.ts";
import type { StateEdit } from "../state/recorder.ts";
import type { StoredOutput } from "../state/state.ts";
import { nullValue, reveal, type Value } from "../values/value.ts";
import type { Applying } from "./applying.ts";

/** If what an output rests on failed, it gets its planned value, as in Terraform, or if that is unknown keeps its own. */
async function finalOutputs({ plan, scope }: Applying): Promise<Map<string, StoredOutput>> {
  const outputs = new Map(plan.prior.outputs);
  const finalValue = async (name: string, planned: Value): Promise<Value | undefined> => {
    if (plan.mode !== "normal" || (plan.operations.length === 0 && planned.whollyKnown)) return planned;
    const node = nodeNamed(scope.run, scope.root, `output.${name}`);
    return (await scope.ensure(node, scope.root))
      ? scope.root.values.get(node)
      : planned.whollyKnown
        ? planned
        : undefined;
  };
  await all(
    plan.outputs.map(async ({ name, action, after, sensitive }) => {
      const value = action === "delete" ? after : await finalValue(name, after);
      if (value?.kind === "null") outputs.delete(name);
      // A refresh-only apply creates nothing, so what rests on an object that is not there yet stays null.
      else if (value)
        outputs.set(name, { value: reveal(value.kind === "unknown" ? nullValue() : unknownsToNull(value)), sensitive });
    }),
  );
  return outputs;
}

/** A full apply tests every variable, output and check block again. A partial one must not stray from its selection. */
const retestsAll = ({ mode, selection }: Plan): boolean => mode === "normal" && !selection;

/** The plan's results. Those that apply will test again are unknown until then, and stay so if it never gets there. */
export function ledgerAtStart(plan: Plan, nodes: readonly Node[]): CheckLedger {
  const changing = new Set(plan.changes.flatMap(({ action, address }) => (action === "no-op" ? [] : address.id)));
  const reopened = plan.checks.map((check) => {
    const isOpen = (id: string): boolean => (check.kind === "resource" ? changing.has(id) : retestsAll(plan));
    const objects = check.objects.map((one) =>
      isOpen(one.id) ? ({ ...one, status: "unknown", messages: [] } as const) : one,
    );
    return { ...check, objects };
  });
  return new CheckLedger(nodes, reopened);
}

async function testRemaining({ plan, scope }: Applying): Promise<void> {
  const isDue = (node: Node): boolean => retestsAll(plan) && node.kind !== "resource" && conditionsOf(node).length > 0;
  await scope.ensureEverywhere(scope.run.configuration.graph.nodes.filter(isDue));
}

/** What is written once every operation has ended. */
export async function conclude(applying: Applying): Promise<StateEdit[]> {
  const outputs = await finalOutputs(applying);
  await testRemaining(applying);
  return [
    { kind: "outputs", outputs },
    { kind: "checks", checks: applying.scope.checks.results() },
  ];
}
