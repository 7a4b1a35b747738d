import { blockSet } from "../addresses/block-set.ts";
import { Failure, present } from "../diagnostics/diagnostic.ts";
import type { Change } from "../plan/plan.ts";
import { applyPut } from "../providers/lifecycle/apply.ts";
import type { Channel } from "../providers/lifecycle/channel.ts";
import { type Proposal, planObject } from "../providers/lifecycle/plan.ts";
import { blamed } from "../providers/lifecycle/problems.ts";
import { absent, decodeStored, encodeStored, type LiveObject, storedJson } from "../providers/lifecycle/stored.ts";
import { resultViolations } from "../providers/rules/result-violations.ts";
import { readData, toleratingCheckFailure, unreadData } from "../scope/data-source.ts";
import {
  type Instance,
  ignoredBy,
  placeWithSelf,
  testPostconditions,
  testPreconditions,
  validConfig,
} from "../scope/instance.ts";
import { formatPath, mapParts } from "../values/path.ts";
import { nullValue, type Value } from "../values/value.ts";
import type { Applying } from "./applying.ts";
import { runProvisioners } from "./provisioners.ts";

export type Put = { readonly change: Change; readonly instance: Instance; readonly channel: Channel };

/** Plans again with the final values, and holds the answer to what the plan showed. */
async function confirm({ change, instance, channel }: Put, prior: LiveObject, config: Value): Promise<Proposal> {
  const proposal = await planObject(channel, prior, config, ignoredBy(instance.node));
  const violations = [
    ...resultViolations(channel.schema.block, change.after, proposal.planned.value),
    ...proposal.replacePaths.map((path) => `${formatPath(path)} now forces a replacement, but an update was planned`),
  ];
  if (violations.length === 0) return proposal;
  const detail =
    `With its final values, ${change.address.id} would not be what the plan showed, so it was left alone:\n` +
    `  ${violations.join("\n  ")}\n\nEither its provider, or that of an object it uses, did not keep to its plan. Make a new plan.`;
  throw new Failure([blamed("Provider produced inconsistent final plan", detail, channel.blame)]);
}

const withoutSecrets = (value: Value): Value =>
  value.marks ? nullValue(value.type) : value.deepMarks ? mapParts(value, withoutSecrets) : value;

async function create(applying: Applying, put: Put, config: Value, deposeAs: string | undefined): Promise<Value> {
  const { objects, plan, progress } = applying;
  const { change, instance, channel } = put;
  const { address } = change;
  const { schema } = channel;
  const { planned } = await confirm(put, absent(schema), config);
  const facts = present(plan.blocks.get(address.block.id), "what the block stores");
  const provisioners = instance.node.resource.provisioners.filter(({ when }) => when === "create");

  return progress.track({ address, result: (value) => value }, "create", async () => {
    const settles = await objects.begin({
      action: "create",
      address,
      planned: storedJson(withoutSecrets(planned.value), schema.block.type),
    });
    const { object, errors } = await applyPut(channel, absent(schema), planned, config);
    // Until its provisioners have run the object is half made, and a killed run must leave it marked so.
    const stored = encodeStored(object, schema, { ...facts, tainted: errors.length > 0 || provisioners.length > 0 });
    await (object.value.kind === "null"
      ? objects.settle(settles)
      : objects.write(change, { object: stored, deposeAs, settles }));
    if (errors.length > 0) throw new Failure(errors);
    if (provisioners.length > 0) {
      await runProvisioners(applying, address, provisioners, placeWithSelf(instance, object.value));
      await objects.write(change, { object: { ...stored, tainted: false } });
    }
    return object.value;
  });
}

async function update(
  { objects, plan, progress }: Applying,
  put: Put,
  config: Value,
): Promise<{ value: Value; empty: boolean }> {
  const { change, channel } = put;
  const { address } = change;
  const stored = present(objects.find(address), address.id);
  const prior = decodeStored(stored, channel.schema);
  const standing = { ...stored, ...plan.blocks.get(address.block.id) };
  const { planned, differs } = await confirm(put, prior, config);
  if (differs === "nothing") {
    await objects.write(change, { object: standing });
    return { value: prior.value, empty: true };
  }
  const value = await progress.track(
    { address, value: prior.value, result: (result: Value) => result },
    "update",
    async () => {
      const settles = differs === "value" ? await objects.begin({ action: "update", address }) : undefined;
      const { object, errors } =
        differs === "value"
          ? await applyPut(channel, prior, planned, config)
          : { object: { ...prior, value: planned.value }, errors: [] };
      // After a failure the object may still use what it used before.
      const dependencies =
        errors.length > 0
          ? blockSet([...stored.dependencies.ids, ...standing.dependencies.ids])
          : standing.dependencies;
      await objects.write(change, {
        object: encodeStored(object, channel.schema, { ...standing, dependencies }),
        settles,
      });
      if (errors.length > 0) throw new Failure(errors);
      return object.value;
    },
  );
  return { value, empty: false };
}

/** Creates or updates an object. An update may turn out to have nothing to do. */
export async function putObject(applying: Applying, put: Put, deposeAs: string | undefined): Promise<"done" | "empty"> {
  const { scope, objects } = applying;
  const { change, instance, channel } = put;
  const verdicts = await testPreconditions(scope, instance);
  const config = await validConfig(scope, instance, channel);
  const { value, empty } =
    change.action === "update"
      ? await update(applying, put, config)
      : { value: await create(applying, put, config, deposeAs), empty: false };
  await testPostconditions(scope, instance, value, verdicts);
  objects.results.set(change.address.id, value);
  return empty ? "empty" : "done";
}

export async function readDeferred(
  { scope, objects, progress }: Applying,
  { change, instance, channel }: Put,
): Promise<void> {
  const { address } = change;
  const verdicts = await testPreconditions(scope, instance);
  const config = await validConfig(scope, instance, channel);
  if (!config.whollyKnown) throw new Error(`the configuration of ${address.id} is unknown at apply`);
  const read = await toleratingCheckFailure(scope, instance, () =>
    progress.track({ address, result: ({ value }) => value }, "read", () => readData(channel, config)),
  );
  const { value, stored } = read ?? unreadData(channel, config);
  await objects.write(change, { object: stored });
  await testPostconditions(scope, instance, value, verdicts);
  objects.results.set(address.id, value);
}

/** Tests the conditions of an unchanged object, now that all they refer to is known. */
export async function retest({ scope, objects }: Applying, instance: Instance, { after }: Change): Promise<void> {
  await testPostconditions(scope, instance, after, await testPreconditions(scope, instance));
  objects.results.set(instance.address.id, after);
}
