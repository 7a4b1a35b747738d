import { removalOf } from "../config/removed.ts";
import { Failure, present } from "../diagnostics/diagnostic.ts";
import type { Change } from "../plan/plan.ts";
import { applyDelete } from "../providers/lifecycle/apply.ts";
import type { Channel } from "../providers/lifecycle/channel.ts";
import { decodeStored, encodeStored } from "../providers/lifecycle/stored.ts";
import { elementAt } from "../scope/expansion.ts";
import { detachedFrame } from "../scope/frame.ts";
import type { Value } from "../values/value.ts";
import type { Applying } from "./applying.ts";
import { runProvisioners } from "./provisioners.ts";

/** Those of the object's own block or, once that is gone, of the `removed` block that names it. */
async function runDestroyProvisioners(applying: Applying, { address }: Change, value: Value): Promise<void> {
  const { configuration } = applying.scope.run;
  const node = configuration.graph.resources.get(address.block.id);
  const removal = node ? undefined : removalOf(configuration, address.block);
  const tree = node?.tree ?? removal?.tree;
  const provisioners = (node?.resource ?? removal?.removed)?.provisioners.filter(({ when }) => when === "destroy");
  if (!tree || !provisioners) return;
  const place = { frame: detachedFrame(tree, address.module), element: elementAt(address.key), self: { value } };
  await runProvisioners(applying, address, provisioners, place);
}

export async function deleteObject(
  applying: Applying,
  change: Change,
  channel: Channel,
  deposed: string | undefined,
): Promise<void> {
  const { objects, progress } = applying;
  const { address } = change;
  const stored = present(objects.find(address, deposed), `the object to delete at ${address.id}`);
  const prior = {
    ...decodeStored(stored, channel.schema),
    ...(change.action === "delete" && { private: change.private }),
  };
  await progress.track({ address, deposed, value: prior.value }, "delete", async () => {
    const settles = await objects.begin({ action: "delete", address });
    // A tainted object was never set up, and a deposed one has a successor that the same commands would harm.
    if (!stored.tainted && deposed === undefined) await runDestroyProvisioners(applying, change, prior.value);
    const { object, errors } = await applyDelete(channel, prior);
    const left =
      object === prior
        ? stored
        : object.value.kind === "null"
          ? undefined
          : encodeStored(object, channel.schema, stored);
    await objects.write(change, { object: left, deposed, settles });
    if (errors.length > 0) throw new Failure(errors);
  });
}
