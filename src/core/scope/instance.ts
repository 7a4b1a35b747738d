import { forEachConcurrently } from "../../base/concurrency.ts";
import { error, Failure } from "../../base/diagnostic.ts";
import { andThen, type Eventually } from "../../base/eventually.ts";
import { aggregate, type Element, type Expansion } from "../../config/expansion.ts";
import type { NodeOf } from "../../config/node.ts";
import { type Address, addressOf } from "../../language/addresses/address.ts";
import { formatPath, markedPaths } from "../../language/values/path.ts";
import { EPHEMERAL, reveal, unknownValue, type Value } from "../../language/values/value.ts";
import { checkReply, withSecrets } from "../../providers/lifecycle/problems.ts";
import type { ResourceClient } from "../../providers/lifecycle/resource-client.ts";
import { marked } from "../../providers/lifecycle/stored.ts";
import type { Ignored } from "../../providers/rules/ignore-changes.ts";
import { withoutWriteOnly } from "../../providers/rules/objects.ts";
import type { ConditionVerdict } from "./conditions.ts";
import { requireNothingSkipped } from "./configured-providers.ts";
import { decodeBody } from "./decode.ts";
import type { ExpressionPlace, ModuleFrame } from "./frame.ts";
import { enforceConditions } from "./named-values.ts";
import { alreadyReported, type Scope } from "./scope.ts";

/** One declared instance of a resource block. It is also the place where its expressions are evaluated. */
export type Instance = {
  readonly node: NodeOf<"resource">;
  readonly frame: ModuleFrame;
  readonly expansion: Expansion;
  readonly element: Element;
  readonly address: Address;
};

const instancesIn = (node: NodeOf<"resource">, frame: ModuleFrame, expansion: Expansion): Instance[] =>
  expansion.elements.map((element) => ({
    node,
    frame,
    expansion,
    element,
    address: addressOf(node.block, frame.instance, element.key),
  }));

export const instancesOf = (scope: Scope, node: NodeOf<"resource">, frame: ModuleFrame): Eventually<Instance[]> =>
  andThen(scope.expand(node, frame, node.resource.repetition), (expansion) => instancesIn(node, frame, expansion));

const UNKNOWN = unknownValue();

/** Builds a block's value from the value of each instance. An instance that fails does not stop the others. */
export function blockValue(
  scope: Scope,
  node: NodeOf<"resource">,
  frame: ModuleFrame,
  valueFor: (instance: Instance) => Eventually<Value>,
): Eventually<Value> {
  return andThen(scope.expand(node, frame, node.resource.repetition), (expansion) => {
    const instances = instancesIn(node, frame, expansion);
    const values: Value[] = instances.map(() => UNKNOWN);
    let found = 0;
    const find = (instance: Instance, index: number): Eventually<boolean> => {
      const keep = (value: Value): void => {
        scope.run.redactor.learn(value);
        values[index] = value;
        found++;
      };
      return scope.attempt(() => andThen(valueFor(instance), keep), { address: instance.address.id, at: node.at });
    };
    const only = instances.length === 1 ? instances[0] : undefined;
    const work = only ? find(only, 0) : forEachConcurrently(scope.run.parallelism, instances, find);
    return andThen<unknown, Value>(work, () => {
      if (found < instances.length) throw alreadyReported();
      return aggregate(expansion, values);
    });
  });
}

export function ignoredBy({ resource }: NodeOf<"resource">): Ignored {
  const { ignoreChanges } = resource.lifecycle;
  return ignoreChanges === "all" ? "all" : ignoreChanges.map(({ path }) => path);
}

/** The arguments of an instance, once its provider has validated them. */
export async function validConfig(
  scope: Scope,
  instance: ExpressionPlace & { readonly node: NodeOf<"resource" | "action">; readonly address: Address },
  { provider, schema, diagnosticContext }: Pick<ResourceClient, "provider" | "schema" | "diagnosticContext">,
): Promise<Value> {
  const { node } = instance;
  const { mode, type } = node.block;
  const { body } = node.kind === "action" ? node.action : node.resource;
  const isKept = mode === "managed" || mode === "data" || mode === "action";
  const place = isKept ? instance : { ...instance, unplanned: true };
  const config = await scope.evaluate(place, (context) => decodeBody(body, schema.block, context));
  requireNothingSkipped(config, instance.address.id);
  scope.run.redactor.learnConfiguration(instance.address.id, marked(schema.block, config));
  const stored =
    !isKept || !(config.deepMarks & EPHEMERAL) ? [] : markedPaths(withoutWriteOnly(schema.block, config), EPHEMERAL);
  if (stored.length > 0) {
    const detail = (name: string): string =>
      `"${name}" is kept in the ${mode === "action" ? "plan" : "state"}, so it cannot take an ephemeral value. Only a write-only argument can.`;
    throw new Failure(
      stored.map((path) =>
        error("invalid-use-of-ephemeral-value", detail(formatPath(path).slice(1)), diagnosticContext.locate(path)),
      ),
    );
  }
  const reply = await provider.validate(mode, type, reveal(config));
  if (reply.problems.length > 0) checkReply(reply, withSecrets(diagnosticContext, marked(schema.block, config)));
  return config;
}

/** Where postconditions and provisioners are evaluated. The other instances of the block may not exist yet. */
export function placeWithSelf(instance: Instance, value: Value): ExpressionPlace {
  const { node, expansion, element } = instance;
  const block = (): Value =>
    aggregate(
      expansion,
      expansion.elements.map((one) => (one === element ? value : UNKNOWN)),
    );
  return { ...instance, self: { value, node, block } };
}

const NO_VERDICTS: readonly ConditionVerdict[] = [];

export function testPreconditions(
  scope: Scope,
  instance: Instance,
): Promise<readonly ConditionVerdict[]> | readonly ConditionVerdict[] {
  const { node, address } = instance;
  const rules = node.resource.lifecycle.preconditions;
  if (rules.length === 0) return NO_VERDICTS;
  return enforceConditions(scope, rules, "resource-precondition-failed", { node, id: address.id, place: instance });
}

export function testPostconditions(
  scope: Scope,
  instance: Instance,
  value: Value,
  earlier: readonly ConditionVerdict[],
): Promise<unknown> | undefined {
  const { node, address } = instance;
  const rules = node.resource.lifecycle.postconditions;
  if (rules.length === 0) return undefined;
  const place = placeWithSelf(instance, value);
  return enforceConditions(scope, rules, "resource-postcondition-failed", { node, id: address.id, place, earlier });
}
