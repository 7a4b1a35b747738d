import { type Failure, failure } from "../../base/diagnostic.ts";
import { didYouMean } from "../../base/suggestion.ts";
import { impliedProviderName } from "../../config/blocks/resource.ts";
import type { NodeOf } from "../../config/node.ts";
import { resolveProvider } from "../../config/providers.ts";
import type { Address } from "../../language/addresses/address.ts";
import { noBlocks } from "../../language/addresses/block-set.ts";
import type { ProviderRef } from "../../language/addresses/provider.ts";
import type { Value } from "../../language/values/value.ts";
import type { ImportKey } from "../../providers/lifecycle/read.ts";
import type { ResourceClient } from "../../providers/lifecycle/resource-client.ts";
import { encodeStored, type LiveObject } from "../../providers/lifecycle/stored.ts";
import type { ResourceSchema } from "../../providers/schema.ts";
import type { State, StoredInstance } from "../../state/state.ts";
import type { Progress } from "../plan/progress.ts";
import type { ConfiguredProviders } from "../scope/configured-providers.ts";
import { type Instance, instancesOf } from "../scope/instance.ts";
import type { Run } from "../scope/run.ts";
import { alreadyReported, type Scope } from "../scope/scope.ts";
import { storedValue } from "../scope/stored-values.ts";
import { expandImport, importKeyOf } from "./imports.ts";
import { withLiveScope } from "./live-scope.ts";
import { importObject } from "./refresh.ts";

// Imports that are made without a plan: by the `import` command, and to generate configuration.

export type ImportedObject = {
  readonly address: Address;
  readonly provider: ProviderRef;
  readonly client: ResourceClient;
  readonly object: LiveObject;
  readonly instance: StoredInstance;
};

type Fetch = (
  address: Address,
  ref: ProviderRef,
  keyFor: (schema: ResourceSchema) => ImportKey,
) => Promise<ImportedObject>;

/** Providers are configured from the stored objects, and from the data sources and ephemeral resources that they use. */
function withImportScope<T>(
  run: Run,
  state: State,
  progress: Progress,
  work: (scope: Scope, configuredProviders: ConfiguredProviders, fetch: Fetch) => Promise<T>,
): Promise<T> {
  const find = ({ address }: Instance): Value | undefined => storedValue(run, state.instances, address);
  return withLiveScope(run, { progress, find }, ({ scope, configuredProviders }) => {
    const fetch: Fetch = async (address, provider, keyFor) => {
      const client = await configuredProviders.clientFor(address, provider);
      const { schema } = client;
      const { object } = await importObject(progress, { address, ref: provider, client }, keyFor(schema));
      const current = encodeStored(object, schema, {
        tainted: false,
        dependencies: noBlocks,
        createBeforeDestroy: false,
      });
      const deposed = state.instances.get(address.id)?.deposed ?? new Map();
      return { address, provider, client, object, instance: { address, provider, current, deposed } };
    };
    return work(scope, configuredProviders, fetch);
  });
}

/** The instance as it is declared, or as far as its keys can be known without a plan. */
async function declaredInstance(
  scope: Scope,
  node: NodeOf<"resource">,
  address: Address,
): Promise<Instance | undefined> {
  const undeclared = (): Failure =>
    failure(
      "configuration-for-import-target-does-not-exist",
      `${address.id} is not among the declared instances of ${node.id}, so the next plan would destroy it.`,
      node.at,
    );
  let frame = scope.root;
  for (const [depth, call] of address.module.path.entries()) {
    const siblings = await scope.children(frame, call);
    if (!siblings) throw alreadyReported();
    if (!frame.calls.get(call)?.expansion.known) return undefined;
    const child = siblings.find(({ instance }) => instance.keys[depth] === address.module.keys[depth]);
    if (!child) throw undeclared();
    frame = child;
  }
  if (!(await scope.prepareFor(node, frame, node.resource.repetition?.expression))) throw alreadyReported();
  const instance = (await instancesOf(scope, node, frame)).find((one) => one.address.id === address.id);
  if (instance || !(await scope.expand(node, frame, node.resource.repetition)).known) return instance;
  throw undeclared();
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
    throw failure("invalid-import-address", "Only a managed resource can be imported.");
  if (!node) {
    const detail = `No resource block declares ${address.block.id}. Add one first.${didYouMean(address.block.id, resources.keys())}`;
    throw failure("configuration-for-import-target-does-not-exist", detail);
  }
  if (state.instances.get(address.id)?.current) {
    throw failure(
      "resource-already-managed",
      `The state has an object at ${address.id}. To import another, first use "plumb state rm".`,
    );
  }
  return withImportScope(run, state, progress, async (scope, configuredProviders, fetch) => {
    const instance = await declaredInstance(scope, node, address);
    const { ref, key } = node.provider;
    if (key && !instance)
      throw failure("invalid-provider-instance-key", `Which provider serves ${address.id} is not known yet.`);
    if (instance && !(await scope.prepareFor(node, instance.frame, key?.expression))) throw alreadyReported();
    const provider = instance
      ? await configuredProviders.refFor(node, instance)
      : { ...ref, source: run.providers.sourceAsStored(ref.source) };
    return (await fetch(address, provider, () => ({ id }))).instance;
  });
}

/** Reads the object of each pending import whose target is not declared. `use` may still ask their providers. */
export function withUndeclared<T>(
  run: Run,
  state: State,
  progress: Progress,
  use: (fetched: readonly ImportedObject[]) => Promise<T>,
): Promise<T> {
  const { graph, root } = run.configuration;
  return withImportScope(run, state, progress, async (scope, _, fetch) => {
    const fetched: ImportedObject[] = [];
    for (const node of graph.nodes) {
      if (node.kind !== "import" || graph.resources.has(node.block.id)) continue;
      const { to, forEach, provider } = node.import;
      if (node.block.module.length > 0 || forEach || to.keys.some(Boolean)) {
        const detail =
          "A block can be generated only in the root module, and only without count or for_each. Write this one by hand.";
        throw failure("configuration-for-import-target-does-not-exist", detail, to.at);
      }
      if (!(await scope.prepare(node, scope.root))) throw alreadyReported();
      const ref = resolveProvider(root, provider ?? { name: impliedProviderName(node.block.type), alias: undefined });
      for (const requested of await expandImport(scope, node, scope.root)) {
        const spelled = { ...ref, source: run.providers.sourceAsStored(ref.source) };
        const one = async (): Promise<unknown> =>
          fetched.push(await fetch(requested.to, spelled, (schema) => importKeyOf(requested, schema)));
        await scope.attempt(one, { address: requested.to.id, at: node.at });
      }
    }
    return use(fetched);
  });
}
