import { type Address, addressOf } from "../addresses/address.ts";
import type { NodeOf } from "../config/node.ts";
import { error, Failure } from "../diagnostics/diagnostic.ts";
import { eachWithin } from "../graph/concurrency.ts";
import type { Channel } from "../providers/lifecycle/channel.ts";
import { accept, withSecrets } from "../providers/lifecycle/problems.ts";
import { marked } from "../providers/lifecycle/stored.ts";
import type { Ignored } from "../providers/rules/ignore-changes.ts";
import { withoutWriteOnly } from "../providers/rules/objects.ts";
import { formatPath, markedPaths } from "../values/path.ts";
import { EPHEMERAL, reveal, unknownValue, type Value } from "../values/value.ts";
import type { Verdict } from "./conditions.ts";
import { requireNothingSkipped } from "./connections.ts";
import { decodeBody } from "./decode.ts";
import { aggregate, type Element, type Expansion } from "./expansion.ts";
import type { Frame, Place } from "./frame.ts";
import { enforce } from "./named-values.ts";
import { alreadyReported, type Scope } from "./scope.ts";

/** One declared instance of a resource block. It is also the place where its expressions are evaluated. */
export type Instance = {
  readonly node: NodeOf<"resource">;
  readonly frame: Frame;
  readonly expansion: Expansion;
  readonly element: Element;
  readonly address: Address;
};

export async function instancesOf(scope: Scope, node: NodeOf<"resource">, frame: Frame): Promise<Instance[]> {
  const expansion = await scope.expand(node, frame, node.resource.repetition);
  return expansion.elements.map((element) => ({
    node,
    frame,
    expansion,
    element,
    address: addressOf(node.block, frame.instance, element.key),
  }));
}

const UNKNOWN = unknownValue();

/** The value of a block, from that of each instance. One that fails does not stop the others. */
export async function blockValue(
  scope: Scope,
  node: NodeOf<"resource">,
  frame: Frame,
  valueFor: (instance: Instance) => Promise<Value> | Value,
): Promise<Value> {
  const instances = await instancesOf(scope, node, frame);
  const values: Value[] = instances.map(() => UNKNOWN);
  let succeeded = true;
  await eachWithin(scope.run.parallelism, instances, async (instance, index) => {
    try {
      values[index] = await valueFor(instance);
    } catch (caught) {
      succeeded = false;
      scope.report(caught, { address: instance.address.id, at: node.at });
    }
  });
  if (!succeeded) throw alreadyReported();
  return aggregate(instances[0]?.expansion ?? (await scope.expand(node, frame, node.resource.repetition)), values);
}

export function ignoredBy({ resource }: NodeOf<"resource">): Ignored {
  const { ignoreChanges } = resource.lifecycle;
  return ignoreChanges === "all" ? "all" : ignoreChanges.map(({ path }) => path);
}

/** The arguments of an instance, once its provider has validated them. */
export async function validConfig(
  scope: Scope,
  instance: Instance,
  { provider, schema, blame }: Pick<Channel, "provider" | "schema" | "blame">,
): Promise<Value> {
  const { mode, type, body } = instance.node.resource;
  const place = mode === "ephemeral" ? { ...instance, unplanned: true } : instance;
  const config = await scope.evaluate(place, (context) => decodeBody(body, schema.block, context));
  requireNothingSkipped(config, instance.address.id);
  const stored =
    mode === "ephemeral" || !(config.deepMarks & EPHEMERAL)
      ? []
      : markedPaths(withoutWriteOnly(schema.block, config), EPHEMERAL);
  if (stored.length > 0) {
    const detail = (name: string): string =>
      `"${name}" is kept in the state, so it cannot take an ephemeral value. Only a write-only argument can.`;
    throw new Failure(
      stored.map((path) =>
        error("Invalid use of ephemeral value", detail(formatPath(path).slice(1)), blame.locate(path)),
      ),
    );
  }
  const reply = await provider.validate(mode, type, reveal(config));
  if (reply.problems.length > 0) accept(reply, withSecrets(blame, marked(schema.block, config)));
  return config;
}

/** Where postconditions and provisioners are evaluated. The other instances of the block may not exist yet. */
export function placeWithSelf(instance: Instance, value: Value): Place {
  const { node, expansion, element } = instance;
  const block = (): Value =>
    aggregate(
      expansion,
      expansion.elements.map((one) => (one === element ? value : UNKNOWN)),
    );
  return { ...instance, self: { value, node, block } };
}

const NO_VERDICTS: readonly Verdict[] = [];

export function testPreconditions(scope: Scope, instance: Instance): Promise<readonly Verdict[]> | readonly Verdict[] {
  const { node, address } = instance;
  const rules = node.resource.lifecycle.preconditions;
  if (rules.length === 0) return NO_VERDICTS;
  return enforce(scope, rules, "Resource precondition failed", { node, id: address.id, place: instance });
}

export function testPostconditions(
  scope: Scope,
  instance: Instance,
  value: Value,
  earlier: readonly Verdict[],
): Promise<unknown> | undefined {
  const { node, address } = instance;
  const rules = node.resource.lifecycle.postconditions;
  if (rules.length === 0) return undefined;
  const place = placeWithSelf(instance, value);
  return enforce(scope, rules, "Resource postcondition failed", { node, id: address.id, place, earlier });
}
