import { Failure, present } from "../../base/diagnostic.ts";
import { blockSet } from "../../language/addresses/block-set.ts";
import { formatPath, withoutSecrets } from "../../language/values/path.ts";
import type { Value } from "../../language/values/value.ts";
import { applyPut } from "../../providers/lifecycle/apply.ts";
import { type Proposal, planObject } from "../../providers/lifecycle/plan.ts";
import { errorAtBlock } from "../../providers/lifecycle/problems.ts";
import type { ResourceClient } from "../../providers/lifecycle/resource-client.ts";
import {
  absent,
  copiesOf,
  decodeStored,
  encodeStored,
  type LiveObject,
  storedJson,
} from "../../providers/lifecycle/stored.ts";
import { resultViolations } from "../../providers/rules/result-violations.ts";
import type { Change } from "../plan/plan.ts";
import { readData, toleratingCheckFailure, unreadData } from "../scope/data-source.ts";
import {
  type Instance,
  ignoredBy,
  placeWithSelf,
  testPostconditions,
  testPreconditions,
  validConfig,
} from "../scope/instance.ts";
import type { ApplyContext } from "./context.ts";
import { runProvisioners } from "./provisioners/run.ts";
import { CREATE_STOPPED, cancelIfStopped } from "./stopping.ts";

export type Put = { readonly change: Change; readonly instance: Instance; readonly client: ResourceClient };

/** Plans again with the final values, and fails if the result differs from what the plan showed. */
async function replan({ change, instance, client }: Put, prior: LiveObject, config: Value): Promise<Proposal> {
  const proposal = await planObject(client, prior, config, ignoredBy(instance.node));
  const violations = [
    ...resultViolations(client.schema.block, change.after, proposal.planned.value),
    ...proposal.replacePaths.map((path) => `${formatPath(path)} now forces a replacement, but an update was planned`),
  ];
  if (violations.length === 0) return proposal;
  const detail =
    `With its final values, ${change.address.id} would not be what the plan showed, so it was left alone:\n` +
    `  ${violations.join("\n  ")}\n\nEither its provider, or that of an object it uses, did not keep to its plan. Make a new plan.`;
  throw new Failure([errorAtBlock("provider-produced-inconsistent-final-plan", detail, client.diagnosticContext)]);
}

async function create(context: ApplyContext, put: Put, config: Value, deposeAs: string | undefined): Promise<Value> {
  const { objects, plan, progress } = context;
  const { change, instance, client } = put;
  const { address } = change;
  const { schema } = client;
  const { planned } = await replan(put, absent(schema), config);
  const blockMetadata = present(plan.blocks.get(address.block.id), "what the block stores");
  const provisioners = instance.node.resource.provisioners.filter(({ when }) => when === "create");

  return progress.track({ address, result: (value) => value }, "create", async () => {
    const settles = await objects.begin({
      action: "create",
      address,
      planned: storedJson(withoutSecrets(planned.value), schema.block.type),
    });
    await cancelIfStopped(context, settles);
    const { object, errors } = await applyPut(client, absent(schema), planned, config);
    // `Stop` may have cut off a request that the service still carried out, so the journal keeps the create as in
    // doubt.
    if (object.value.kind === "null" && context.stopSignal?.aborted) throw new Failure([...errors, CREATE_STOPPED]);
    // Until its provisioners have run the object is half made, and a killed run must leave it marked so.
    const stored = encodeStored(object, schema, {
      ...blockMetadata,
      tainted: errors.length > 0 || provisioners.length > 0,
    });
    await (object.value.kind === "null"
      ? objects.settle(settles)
      : objects.write(change, { object: stored, deposeAs, settles }));
    if (errors.length > 0) throw new Failure(errors);
    if (provisioners.length > 0) {
      await runProvisioners(context, address, provisioners, placeWithSelf(instance, object.value));
      await objects.write(change, { object: { ...stored, tainted: false } });
    }
    return object.value;
  });
}

async function update(context: ApplyContext, put: Put, config: Value): Promise<{ value: Value; empty: boolean }> {
  const { objects, plan, progress } = context;
  const { change, client } = put;
  const { address } = change;
  const stored = present(objects.find(address), address.id);
  const prior = decodeStored(stored, client.schema);
  const metadata = { ...stored, ...plan.blocks.get(address.block.id) };
  const { planned, differs } = await replan(put, prior, config);
  if (differs === "nothing") {
    await objects.write(change, { object: { ...metadata, copies: copiesOf(planned.value) } });
    return { value: planned.value, empty: true };
  }
  const value = await progress.track(
    { address, value: prior.value, result: (result: Value) => result },
    "update",
    async () => {
      const settles = differs === "value" ? await objects.begin({ action: "update", address }) : undefined;
      if (settles !== undefined) await cancelIfStopped(context, settles);
      const { object, errors } =
        differs === "value"
          ? await applyPut(client, prior, planned, config)
          : { object: { ...prior, value: planned.value }, errors: [] };
      // After a failure the object may still use what it used before.
      const dependencies =
        errors.length > 0
          ? blockSet([...stored.dependencies.ids, ...metadata.dependencies.ids])
          : metadata.dependencies;
      await objects.write(change, {
        object: encodeStored(object, client.schema, { ...metadata, dependencies }),
        settles,
      });
      if (errors.length > 0) throw new Failure(errors);
      return object.value;
    },
  );
  return { value, empty: false };
}

/** Creates or updates an object. An update may turn out to have nothing to do. */
export async function putObject(
  context: ApplyContext,
  put: Put,
  deposeAs: string | undefined,
): Promise<"done" | "empty"> {
  const { scope, objects } = context;
  const { change, instance, client } = put;
  const verdicts = await testPreconditions(scope, instance);
  const config = await validConfig(scope, instance, client);
  const { value, empty } = await context.actions.owingActions(change.address, async () =>
    change.action === "update"
      ? update(context, put, config)
      : { value: await create(context, put, config, deposeAs), empty: false },
  );
  await testPostconditions(scope, instance, value, verdicts);
  objects.results.set(change.address.id, value);
  return empty ? "empty" : "done";
}

export async function readDeferred(
  { scope, objects, progress }: ApplyContext,
  { change, instance, client }: Put,
): Promise<void> {
  const { address } = change;
  const verdicts = await testPreconditions(scope, instance);
  const config = await validConfig(scope, instance, client);
  if (!config.whollyKnown) throw new Error(`the configuration of ${address.id} is unknown at apply`);
  const read = await toleratingCheckFailure(scope, instance, () =>
    progress.track({ address, result: ({ value }) => value }, "read", () => readData(client, config)),
  );
  const { value, stored } = read ?? unreadData(client, config);
  await objects.write(change, { object: stored });
  await testPostconditions(scope, instance, value, verdicts);
  objects.results.set(address.id, value);
}

/** Tests the conditions of an unchanged object, now that all they refer to is known. */
export async function retest({ scope, objects }: ApplyContext, instance: Instance, { after }: Change): Promise<void> {
  await testPostconditions(scope, instance, after, await testPreconditions(scope, instance));
  objects.results.set(instance.address.id, after);
}
