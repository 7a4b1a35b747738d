import { failure } from "../../base/diagnostic.ts";
import { andThen, type Eventually } from "../../base/eventually.ts";
import { getOrCreate } from "../../base/maps.ts";
import type { Range } from "../../base/source.ts";
import { type Element, SINGLE } from "../../config/expansion.ts";
import type { Repetition } from "../../config/module.ts";
import type { NodeOf } from "../../config/node.ts";
import { sourceOfProvider } from "../../config/providers.ts";
import { type Address, formatKey, type Key, modulePathId } from "../../language/addresses/address.ts";
import { formatProviderRef, type ProviderRef, providerBlockId, providerId } from "../../language/addresses/provider.ts";
import type { Body } from "../../language/syntax/tree.ts";
import { tryConvert } from "../../language/values/convert.ts";
import { stringType } from "../../language/values/type.ts";
import { COPIED, type Revealed, reveal, SKIPPED, type Value } from "../../language/values/value.ts";
import type { DiagnosticContext } from "../../providers/lifecycle/problems.ts";
import type { ResourceClient } from "../../providers/lifecycle/resource-client.ts";
import { marked } from "../../providers/lifecycle/stored.ts";
import type { Provider } from "../../providers/provider.ts";
import type { BlockSchema } from "../../providers/schema.ts";
import { decodeBody } from "./decode.ts";
import { detachedFrame, type ExpressionPlace, enclosingFrame, type ModuleFrame } from "./frame.ts";
import { rangeAt } from "./layout.ts";
import { alreadyReported, type Scope } from "./scope.ts";

type BlockSource = { readonly body: Body; readonly at: Range };

/** `source` is absent for an object that nothing declares. */
export function diagnosticContextFor(
  { run }: Scope,
  address: string,
  schema: BlockSchema,
  source: BlockSource | undefined,
): DiagnosticContext {
  return {
    address,
    locate: (path) => source && (rangeAt(source.body, schema, path) ?? source.at),
    secrets: [],
    warn: run.warn,
  };
}

export function requireNothingSkipped(config: Value, address: string): void {
  if (!(config.deepMarks & SKIPPED)) return;
  throw failure(
    "partial-plan-needs-an-object-that-it-leaves-out",
    `${address} uses what is not selected and has no value to stand at, so apply could never work it out.`,
  );
}

export const providerRepetition = ({ block }: NodeOf<"provider">): Repetition | undefined =>
  block?.forEach && { kind: "for_each", expression: block.forEach };

/** The body for a provider that has no block. Decoding it still reports missing required arguments. */
function emptyBody(ref: ProviderRef): Body {
  const file = { name: `<${formatProviderRef(ref)}>`, text: "" };
  return { kind: "native", attributes: [], blocks: [], range: { file, start: 0, end: 0 } };
}

/** How a plan follows its providers, which may have to wait for a later round. */
export type Planner = {
  readonly mayDefer: boolean;
  onConfigured?(ref: ProviderRef): void;
  /** Hears of a configuration that is not known, and throws if its provider must wait. */
  onUnknown(node: NodeOf<"provider">, name: string, at: Range | undefined): void;
};

/** The configured providers of one phase. Each is configured on first use. */
export class ConfiguredProviders {
  readonly #scope: Scope;
  readonly #providers = new Map<string, Promise<Provider | undefined>>();
  readonly #refsAsStored = new Map<ProviderRef, ProviderRef>();
  readonly #ready = new WeakMap<ProviderRef, Provider>();

  readonly #planner: Planner | undefined;

  constructor(scope: Scope, planner?: Planner) {
    this.#scope = scope;
    this.#planner = planner;
  }

  /** The configuration that serves one instance of a resource or an action. */
  refFor({ provider }: NodeOf<"resource" | "action">, place: ExpressionPlace): Eventually<ProviderRef> {
    const ref = getOrCreate(this.#refsAsStored, provider.ref, () => ({
      ...provider.ref,
      source: this.#scope.run.providers.sourceAsStored(provider.ref.source),
    }));
    if (!provider.key) return ref;
    const { expression, call } = provider.key;
    const caller = call && enclosingFrame(place.frame, call.path.length).caller;
    return andThen(this.#scope.value(expression, caller ?? place), (value) => {
      const key = tryConvert(value, stringType);
      if (key?.kind === "string" && !(key.marks & ~COPIED)) return { ...ref, key: key.value };
      const detail = "The key of a provider instance must be a known string that is not sensitive.";
      throw failure("invalid-provider-instance-key", detail, expression.range);
    });
  }

  /**
   * Configures a provider on first use. Call this outside `Scope.limited`: the configuration may wait for other
   * resources, which need a free slot.
   */
  async provider(ref: ProviderRef): Promise<Provider> {
    const provider = await getOrCreate(this.#providers, providerId(ref), async () => {
      let configured: Provider | undefined;
      const at = this.#scope.run.configuration.graph.providers.get(providerBlockId(ref))?.at;
      const where = { address: formatProviderRef(ref), at };
      await this.#scope.attempt(async () => (configured = await this.#configure(ref)), where);
      if (configured) this.#planner?.onConfigured?.(ref);
      return configured;
    });
    if (!provider) throw alreadyReported();
    this.#ready.set(ref, provider);
    return provider;
  }

  async clientFor(address: Address, ref: ProviderRef): Promise<ResourceClient> {
    const { configuration, providers, mocks } = this.#scope.run;
    const node = configuration.graph.resources.get(address.block.id);
    const schema = providers.resource(ref.source, address.block);
    const diagnosticContext = diagnosticContextFor(
      this.#scope,
      address.id,
      schema.block,
      node?.resource ?? configuration.graph.actions.get(address.block.id)?.action,
    );
    const tree = node?.tree ?? configuration.trees.get(modulePathId(address.block.module));
    const meta = tree?.module.providerMeta.size
      ? await this.#meta(ref, detachedFrame(tree, address.module))
      : undefined;
    const provider =
      (mocks && (await mocks.provider(address, ref))) ?? this.#ready.get(ref) ?? (await this.provider(ref));
    return { provider, type: address.block.type, schema, meta, diagnosticContext };
  }

  async #meta({ source }: ProviderRef, frame: ModuleFrame): Promise<Revealed | undefined> {
    const { module } = frame.tree;
    const [, body] = [...module.providerMeta].find(([name]) => sourceOfProvider(module, name).id === source.id) ?? [];
    if (!body) return undefined;
    const schema = this.#scope.run.providers.provider(source).meta;
    if (schema) return reveal(await this.#scope.evaluate({ frame }, (context) => decodeBody(body, schema, context)));
    throw failure("provider-doesn-t-support-provider-meta", "Remove this block.", body.range);
  }

  async #configure(ref: ProviderRef): Promise<Provider> {
    const scope = this.#scope;
    const { configuration, providers } = scope.run;
    const node = configuration.graph.providers.get(providerBlockId(ref));
    const name = formatProviderRef(ref);
    if (!node && (ref.alias !== undefined || ref.module.length > 0)) {
      const detail = `The state has objects that ${name} manages, but no block declares it. Restore the block until they are gone.`;
      throw failure("provider-configuration-not-present", detail);
    }
    const [frame] = node ? await scope.framesOf(node.tree) : [scope.root];
    if (!frame || (node && !(await scope.prepare(node, frame)))) throw alreadyReported();
    const element = await this.#instance(node, frame, ref.key ?? null, name);
    const schema = providers.provider(ref.source).configuration;
    const body = node?.block?.body ?? emptyBody(ref);
    const config = await scope.evaluate({ frame, element, unplanned: true }, (context) =>
      decodeBody(body, schema, context),
    );
    requireNothingSkipped(config, name);
    if (node && !config.whollyKnown) {
      const [unknown = ""] =
        config.kind === "mapping" ? ([...config.entries].find(([, part]) => !part.whollyKnown) ?? []) : [];
      this.#planner?.onUnknown(node, name, rangeAt(body, schema, [{ attribute: unknown }]) ?? node.at);
    }
    const markedConfig = marked(schema, config);
    scope.run.redactor.learn(markedConfig);
    const diagnosticContext = { ...diagnosticContextFor(scope, name, schema, node?.block), secrets: [markedConfig] };
    // No later round would know more of a configuration that is unknown here, so its provider must not wait for one.
    const mayDefer = (this.#planner?.mayDefer ?? false) && config.whollyKnown;
    return providers.configure(providerId(ref), ref.source, reveal(config), diagnosticContext, mayDefer);
  }

  async #instance(node: NodeOf<"provider"> | undefined, frame: ModuleFrame, key: Key, name: string): Promise<Element> {
    const { elements } = node ? await this.#scope.expand(node, frame, providerRepetition(node)) : SINGLE;
    const element = elements.find((one) => one.key === key);
    if (element) return element;
    const detail =
      key === null
        ? `${name} has for_each, so whatever uses it must name one of its instances.`
        : `${name} is needed, but its block has no instance ${formatKey(key)}. An instance must outlive its objects.`;
    throw failure("provider-instance-not-present", detail);
  }
}
