import { type Address, addressOf } from "../addresses/address.ts";
import type { NodeOf } from "../config/node.ts";
import { error, Failure } from "../diagnostics/diagnostic.ts";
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
import { all, alreadyReported, type Scope } from "./scope.ts";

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

/** The value of a block, from that of each instance. One that fails does not stop the others. */
export async function blockValue(
  scope: Scope,
  node: NodeOf<"resource">,
  frame: Frame,
  valueFor: (instance: Instance) => Promise<Value> | Value,
): Promise<Value> {
  const values: Value[] = [];
  const succeeded = await all(
    (await instancesOf(scope, node, frame)).map((instance, index) =>
      scope.attempt(async () => (values[index] = await valueFor(instance)), {
        address: instance.address.id,
        at: node.at,
      }),
    ),
  );
  if (!succeeded.every(Boolean)) throw alreadyReported();
  return aggregate(await scope.expand(node, frame, node.resource.repetition), values);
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
  const place = { ...instance, unplanned: mode === "ephemeral" };
  const config = await scope.evaluate(place, (context) => decodeBody(body, schema.block, context));
  requireNothingSkipped(config, instance.address.id);
  const stored = mode === "ephemeral" ? [] : markedPaths(withoutWriteOnly(schema.block, config), EPHEMERAL);
  if (stored.length > 0) {
    const detail = (name: string): string =>
      `"${name}" is kept in the state, so it cannot take an ephemeral value. Only a write-only argument can.`;
    throw new Failure(
      stored.map((path) =>
        error("Invalid use of ephemeral value", detail(formatPath(path).slice(1)), blame.locate(path)),
      ),
    );
  }
  accept(await provider.validate(mode, type, reveal(config)), withSecrets(blame, marked(schema.block, config)));
  return config;
}

/** Where postconditions and provisioners are evaluated. The other instances of the block may not exist yet. */
export function placeWithSelf(instance: Instance, value: Value): Place {
  const { node, expansion, element } = instance;
  const block = (): Value =>
    aggregate(
      expansion,
      expansion.elements.map((one) => (one === element ? value : unknownValue())),
    );
  return { ...instance, self: { value, node, block } };
}

export const testPreconditions = (scope: Scope, instance: Instance): Promise<Verdict[]> =>
  enforce(scope, instance.node.resource.lifecycle.preconditions, "Resource precondition failed", {
    node: instance.node,
    id: instance.address.id,
    place: instance,
  });

export const testPostconditions = (scope: Scope, instance: Instance, value: Value, earlier: readonly Verdict[]) =>
  enforce(scope, instance.node.resource.lifecycle.postconditions, "Resource postcondition failed", {
    node: instance.node,
    id: instance.address.id,
    place: placeWithSelf(instance, value),
    earlier,
  });
