import { present } from "../../base/diagnostic.ts";
import type { Value } from "../../language/values/value.ts";
import type { ResourceClient } from "../../providers/lifecycle/resource-client.ts";
import type { Progress } from "../plan/progress.ts";
import { ConfiguredProviders, type Planner } from "../scope/configured-providers.ts";
import { readData } from "../scope/data-source.ts";
import { EphemeralResources } from "../scope/ephemeral.ts";
import { type Instance, validConfig } from "../scope/instance.ts";
import type { Run } from "../scope/run.ts";
import type { Phase, Scope } from "../scope/scope.ts";
import { lookupScope, unknownObject } from "../scope/stored-values.ts";

/** A scope outside any plan that reads data sources and opens ephemeral resources as they are needed. */
export type LiveScope = {
  readonly scope: Scope;
  readonly configuredProviders: ConfiguredProviders;
  clientOf(instance: Instance): Promise<ResourceClient>;
};

type LiveOptions = {
  readonly progress: Progress;
  readonly phase?: Partial<Phase>;
  readonly planner?: Planner;
  /** The value of any other instance. Undefined stands for an unknown object. */
  find(instance: Instance, live: LiveScope): Promise<Value> | Value | undefined;
};

/** Rejects with every error that the scope met. */
export async function withLiveScope<T>(
  run: Run,
  { progress, phase, planner, find }: LiveOptions,
  work: (live: LiveScope) => Promise<T>,
): Promise<T> {
  const read = async (instance: Instance): Promise<Value> => {
    const { address } = instance;
    const client = await live.clientOf(instance);
    const config = await validConfig(scope, instance, client);
    if (!config.whollyKnown) return unknownObject(run, instance);
    return (await progress.track({ address, result: ({ value }) => value }, "read", () => readData(client, config)))
      .value;
  };
  const valueFor = (instance: Instance): Promise<Value> | Value | undefined => {
    const { mode } = instance.address.block;
    return mode === "data" ? read(instance) : mode === "ephemeral" ? ephemerals.open(instance) : find(instance, live);
  };
  const scope: Scope = lookupScope(run, valueFor, phase);
  const configuredProviders = new ConfiguredProviders(scope, planner);
  const ephemerals = new EphemeralResources(scope, configuredProviders, progress);
  const live: LiveScope = {
    scope,
    configuredProviders,
    clientOf: async (instance) =>
      configuredProviders.clientFor(instance.address, await configuredProviders.refFor(instance.node, instance)),
  };

  let result: T | undefined;
  try {
    await scope.attempt(async () => (result = await work(live)));
  } finally {
    await ephemerals.close();
  }
  scope.throwIfFailed();
  return present(result, "the result of the work");
}
