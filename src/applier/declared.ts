import { type Address, resourceId } from "../addresses/address.ts";
import { failure, present } from "../diagnostics/diagnostic.ts";
import { remember } from "../graph/maps.ts";
import type { Expansion } from "../scope/expansion.ts";
import { type Instance, instancesOf } from "../scope/instance.ts";
import { alreadyReported } from "../scope/scope.ts";
import type { Applying } from "./applying.ts";

/** `each.value` may have been unknown, so a block is expanded again. Its keys must be the plan's. */
export function requirePlannedKeys({ plan }: Pick<Applying, "plan">, id: string, { known, elements }: Expansion): void {
  const planned = plan.expansions.get(id);
  if (!planned || (known && planned.length === elements.length && elements.every(({ key }, at) => key === planned[at])))
    return;
  throw failure("Instances differ from the plan", `${id} now has other instances than were planned. Make a new plan.`);
}

const indexes = new WeakMap<Expansion, Promise<ReadonlyMap<string, Instance>>>();

/** The declared instance that a put is about, with all that it refers to worked out. */
export async function declaredInstance(applying: Applying, address: Address): Promise<Instance> {
  const { scope } = applying;
  const node = present(scope.run.configuration.graph.resources.get(address.block.id), address.block.id);
  const frame = await scope.frameOf(address.module);
  if (!(await scope.prepare(node, frame))) throw alreadyReported();
  const expansion = await scope.expand(node, frame, node.resource.repetition);
  const index = async (): Promise<ReadonlyMap<string, Instance>> => {
    requirePlannedKeys(applying, resourceId(address.block, address.module), expansion);
    return new Map((await instancesOf(scope, node, frame)).map((instance) => [instance.address.id, instance]));
  };
  // Every block without repetition has the same expansion, which therefore cannot be a key.
  const instances = await (node.resource.repetition ? remember(indexes, expansion, index) : index());
  return present(instances.get(address.id), address.id);
}
