import type { Address } from "../addresses/address.ts";
import { noBlocks } from "../addresses/block-set.ts";
import type { ProviderRef } from "../addresses/provider.ts";
import { impliedProviderName } from "../config/blocks/resource.ts";
import type { NodeOf } from "../config/node.ts";
import { resolveProvider } from "../config/providers.ts";
import { failure, present } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { Progress } from "../plan/progress.ts";
import type { ImportKey } from "../providers/lifecycle/read.ts";
import { encodeStored } from "../providers/lifecycle/stored.ts";
import type { ResourceSchema } from "../providers/schema.ts";
import { Connections } from "../scope/connections.ts";
import { readData } from "../scope/data-source.ts";
import { Leases } from "../scope/ephemeral.ts";
import type { Frame } from "../scope/frame.ts";
import { type Instance, instancesOf, validConfig } from "../scope/instance.ts";
import type { Run } from "../scope/run.ts";
import { alreadyReported, type Scope } from "../scope/scope.ts";
import { lookupScope, storedValue, unknownObject } from "../scope/stored-values.ts";
import type { State, StoredInstance } from "../state/state.ts";
import type { Value } from "../values/value.ts";
import { expandImport, importKeyOf } from "./imports.ts";
import { importObject } from "./refresh.ts";

// Imports that are made without a plan: by the `import` command, and to generate configuration.

export type Fetched = {
  readonly address: Address;
  readonly provider: ProviderRef;
  readonly schema: ResourceSchema;
  readonly value: Value;
  readonly instance: StoredInstance;
};

type Fetch = (address: Address, ref: ProviderRef, keyFor: (schema: ResourceSchema) => ImportKey) => Promise<Fetched>;

/** Providers are configured from the stored objects, and from the data sources and ephemeral resources that they use. */
async function fetching<T>(
  run: Run,
  state: State,
  progress: Progress,
  work: (scope: Scope, connections: Connections, fetch: Fetch) => Promise<T>,
): Promise<T> {
  const read = async (instance: Instance): Promise<Value> => {
    const { address, node, frame } = instance;
    const channel = await connections.channel(address, await connections.refFor(node, instance), frame);
    const config = await validConfig(scope, instance, channel);
    if (!config.whollyKnown) return unknownObject(run, instance);
    return (await progress.track({ address, result: ({ value }) => value }, "read", () => readData(channel, config)))
      .value;
  };
  const scope: Scope = lookupScope(run, (instance) => {
    const { mode } = instance.address.block;
    return mode === "managed"
      ? storedValue(run, state.instances, instance.address)
      : mode === "data"
        ? read(instance)
        : leases.open(instance);
  });
  const connections = new Connections(scope);
  const leases = new Leases(scope, connections, progress);
  const fetch: Fetch = async (address, provider, keyFor) => {
    const channel = await connections.channel(address, provider);
    const { schema } = channel;
    const { object } = await importObject(progress, { address, ref: provider, channel }, keyFor(schema));
    const current = encodeStored(object, schema, {
      tainted: false,
      dependencies: noBlocks,
      createBeforeDestroy: false,
    });
    const deposed = state.instances.get(address.id)?.deposed ?? new Map();
    return { address, provider, schema, value: object.value, instance: { address, provider, current, deposed } };
  };

  let result: T | undefined;
  try {
    await scope.attempt(async () => (result = await work(scope, connections, fetch)));
  } finally {
    await leases.close();
  }
  scope.throwIfFailed();
  return present(result, "the result of an import");
}

/** The instance as it is declared, or as far as its keys can be known without a plan. */
async function declaredInstance(
  scope: Scope,
  node: NodeOf<"resource">,
  address: Address,
): Promise<Instance | undefined> {
  const isOnTheWay = ({ keys }: Frame["instance"]): boolean =>
    keys.every((key, depth) => key === address.module.keys[depth]);
  const [frame] = await scope.framesOf(node.tree, isOnTheWay);
  if (frame && !(await scope.prepareFor(node, frame, node.resource.repetition?.expression))) throw alreadyReported();
  const instance = frame && (await instancesOf(scope, node, frame)).find((one) => one.address.id === address.id);
  const isKnown = frame ? (await scope.expand(node, frame, node.resource.repetition)).known : false;
  if (instance || !isKnown) return instance;
  const detail = `${address.id} is not among the declared instances of ${node.id}, so the next plan would destroy it.`;
  throw failure("Configuration for import target does not exist", detail, node.at);
}

export async function importDirectly(
  run: Run,
  state: State,
  progress: Progress,
  address: Address,
  id: string,
): Promise<StoredInstance> {
  const { resources } = run.configuration.graph;
  const node = resources.get(address.block.id);
  if (address.block.mode !== "managed")
    throw failure("Invalid import address", "Only a managed resource can be imported.");
  if (!node) {
    const detail = `No resource block declares ${address.block.id}. Add one first.${didYouMean(address.block.id, resources.keys())}`;
    throw failure("Configuration for import target does not exist", detail);
  }
  if (state.instances.get(address.id)?.current) {
    throw failure(
      "Resource already managed",
      `The state has an object at ${address.id}. To import another, first use "plumb state rm".`,
    );
  }
  return fetching(run, state, progress, async (scope, connections, fetch) => {
    const instance = await declaredInstance(scope, node, address);
    const { ref, key } = node.provider;
    if (key && !instance)
      throw failure("Invalid provider instance key", `Which provider serves ${address.id} is not known yet.`);
    if (instance && !(await scope.prepareFor(node, instance.frame, key?.expression))) throw alreadyReported();
    const provider = instance
      ? await connections.refFor(node, instance)
      : { ...ref, source: run.providers.spelling(ref.source) };
    return (await fetch(address, provider, () => ({ id }))).instance;
  });
}

/** Reads the object of each pending import whose target is not declared. */
export function fetchUndeclared(run: Run, state: State, progress: Progress): Promise<Fetched[]> {
  const { graph, root } = run.configuration;
  return fetching(run, state, progress, async (scope, _, fetch) => {
    const fetched: Fetched[] = [];
    for (const node of graph.nodes) {
      if (node.kind !== "import" || graph.resources.has(node.block.id)) continue;
      const { to, forEach, provider } = node.import;
      if (node.block.module.length > 0 || forEach || to.keys.some(Boolean)) {
        const detail =
          "A block can be generated only in the root module, and only without count or for_each. Write this one by hand.";
        throw failure("Configuration for import target does not exist", detail, to.at);
      }
      if (!(await scope.prepare(node, scope.root))) throw alreadyReported();
      const ref = resolveProvider(root, provider ?? { name: impliedProviderName(node.block.type), alias: undefined });
      for (const wanted of await expandImport(scope, node, scope.root)) {
        const spelled = { ...ref, source: run.providers.spelling(ref.source) };
        const one = async (): Promise<unknown> =>
          fetched.push(await fetch(wanted.to, spelled, (schema) => importKeyOf(wanted, schema)));
        await scope.attempt(one, { address: wanted.to.id, at: node.at });
      }
    }
    return fetched;
  });
}
