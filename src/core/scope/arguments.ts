// Evaluates the arguments of single instances, to compare them between scopes in which resources have other values.
import { diagnosticsOf } from "../../base/diagnostic.ts";
import { getOrCreate } from "../../base/maps.ts";
import type { NodeOf } from "../../config/node.ts";
import { type Address, resourceId } from "../../language/addresses/address.ts";
import { identical } from "../../language/values/equality.ts";
import { reveal, SKIPPED, type Value } from "../../language/values/value.ts";
import { ignoreChanges } from "../../providers/rules/ignore-changes.ts";
import { withoutWriteOnly } from "../../providers/rules/objects.ts";
import { decodeBody } from "./decode.ts";
import { type Instance, ignoredBy, instancesOf } from "./instance.ts";
import type { Scope } from "./scope.ts";

/** `isSkipped`: they rest on an object that does not exist and is not selected. */
export type Arguments = { readonly value: Value; readonly isSkipped: boolean };

const orNothing = (caught: unknown): undefined => void diagnosticsOf(caught);

/** The arguments that a plan would act on, given the instance's `stored` value. Undefined if they have an error. */
export async function argumentsOf(scope: Scope, instance: Instance, stored?: Value): Promise<Arguments | undefined> {
  const { node } = instance;
  const { block } = scope.run.providers.resource(node.provider.ref.source, node.block);
  const decode = async () => scope.evaluate(instance, (context) => decodeBody(node.resource.body, block, context));
  const written = await decode().catch(orNothing);
  if (!written) return undefined;
  const heeded = stored ? ignoreChanges(block, reveal(stored), reveal(written), ignoredBy(node)) : reveal(written);
  return { value: withoutWriteOnly(block, heeded), isSkipped: (written.deepMarks & SKIPPED) !== 0 };
}

export const sameArguments = (a: Arguments | undefined, b: Arguments | undefined): boolean =>
  a && b ? a.isSkipped === b.isSkipped && identical(a.value, b.value) : a === b;

/** Finds declared instances by address, with all that they refer to evaluated. It evaluates no other module instance. */
export function instanceFinder(scope: Scope): (address: Address) => Promise<Instance | undefined> {
  const resources = new Map<string, Promise<ReadonlyMap<string, Instance> | undefined>>();
  const index = async (node: NodeOf<"resource">, { module }: Address): Promise<ReadonlyMap<string, Instance>> => {
    const frame = await scope.findFrame(module);
    const instances = frame && (await scope.prepare(node, frame)) ? await instancesOf(scope, node, frame) : [];
    return new Map(instances.map((instance) => [instance.address.id, instance]));
  };
  return async (address) => {
    const node = scope.run.configuration.graph.resources.get(address.block.id);
    if (!node) return undefined;
    const id = resourceId(address.block, address.module);
    return (await getOrCreate(resources, id, () => index(node, address).catch(orNothing)))?.get(address.id);
  };
}
