import { type Address, formatKey, type Key } from "../addresses/address.ts";
import { formatProviderRef, type ProviderRef, providerBlockId, providerId } from "../addresses/provider.ts";
import type { Repetition } from "../config/module.ts";
import type { NodeOf } from "../config/node.ts";
import { sourceOfProvider } from "../config/providers.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { remember } from "../graph/maps.ts";
import type { Channel } from "../providers/lifecycle/channel.ts";
import type { Blame } from "../providers/lifecycle/problems.ts";
import { marked } from "../providers/lifecycle/stored.ts";
import type { Provider } from "../providers/provider.ts";
import type { BlockSchema } from "../providers/schema.ts";
import type { Body } from "../syntax/tree.ts";
import { tryConvert } from "../values/convert.ts";
import { stringType } from "../values/type.ts";
import { type Revealed, reveal, SKIPPED, type Value } from "../values/value.ts";
import { decodeBody } from "./decode.ts";
import { type Element, SINGLE } from "./expansion.ts";
import { enclosing, type Frame, type Place } from "./frame.ts";
import { rangeAt } from "./layout.ts";
import { alreadyReported, type Scope } from "./scope.ts";

type Source = { readonly body: Body; readonly at: Range };

/** `source` is absent for an object that nothing declares. */
export function blameFor({ run }: Scope, address: string, schema: BlockSchema, source: Source | undefined): Blame {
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
    "Partial plan needs an object that it leaves out",
    `${address} uses an instance that does not exist yet and is not selected, so apply could never work it out. ` +
      "Select that instance too.",
  );
}

export const providerRepetition = ({ block }: NodeOf<"provider">): Repetition | undefined =>
  block?.forEach && { kind: "for_each", expression: block.forEach };

/** What a provider is configured with when no block declares it. Its required arguments are still missed. */
function emptyBody(ref: ProviderRef): Body {
  const file = { name: `<${formatProviderRef(ref)}>`, text: "" };
  return { kind: "native", attributes: [], blocks: [], range: { file, start: 0, end: 0 } };
}

/** The configured providers of one phase. Each is configured on first use. */
export class Connections {
  readonly #scope: Scope;
  readonly #providers = new Map<string, Promise<Provider | undefined>>();
  readonly #spelled = new Map<ProviderRef, ProviderRef>();
  readonly #ready = new WeakMap<ProviderRef, Provider>();

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  /** The configuration that serves one instance of a resource block. */
  async refFor({ provider }: NodeOf<"resource">, place: Place): Promise<ProviderRef> {
    const ref = remember(this.#spelled, provider.ref, () => ({
      ...provider.ref,
      source: this.#scope.run.providers.spelling(provider.ref.source),
    }));
    if (!provider.key) return ref;
    const { expression, call } = provider.key;
    const caller = call && enclosing(place.frame, call.path.length).caller;
    const key = tryConvert(await this.#scope.value(expression, caller ?? place), stringType);
    if (key?.kind === "string" && !key.marks) return { ...ref, key: key.value };
    const detail = "The key of a provider instance must be a known string that is not sensitive.";
    throw failure("Invalid provider instance key", detail, expression.range);
  }

  /** Call this before taking a turn in the run's parallelism: a provider's configuration may need other objects. */
  async provider(ref: ProviderRef): Promise<Provider> {
    const provider = await remember(this.#providers, providerId(ref), async () => {
      let configured: Provider | undefined;
      const at = this.#scope.run.configuration.graph.providers.get(providerBlockId(ref))?.at;
      const where = { address: formatProviderRef(ref), at };
      await this.#scope.attempt(async () => (configured = await this.#configure(ref)), where);
      return configured;
    });
    if (!provider) throw alreadyReported();
    this.#ready.set(ref, provider);
    return provider;
  }

  /** `frame` is absent for an object whose module instance is not declared. */
  async channel(address: Address, ref: ProviderRef, frame?: Frame): Promise<Channel> {
    const { configuration, providers, standIns } = this.#scope.run;
    const node = configuration.graph.resources.get(address.block.id);
    const schema = providers.resource(ref.source, address.block);
    const blame = blameFor(this.#scope, address.id, schema.block, node?.resource);
    const meta = frame?.tree.module.providerMeta.size ? await this.#meta(ref, frame) : undefined;
    const provider =
      (standIns && (await standIns.provider(address, ref))) ?? this.#ready.get(ref) ?? (await this.provider(ref));
    return { provider, type: address.block.type, schema, meta, blame };
  }

  async #meta({ source }: ProviderRef, frame: Frame): Promise<Revealed | undefined> {
    const { module } = frame.tree;
    const [, body] = [...module.providerMeta].find(([name]) => sourceOfProvider(module, name).id === source.id) ?? [];
    if (!body) return undefined;
    const schema = this.#scope.run.providers.provider(source).meta;
    if (schema) return reveal(await this.#scope.evaluate({ frame }, (context) => decodeBody(body, schema, context)));
    throw failure("Provider doesn't support provider_meta", "Remove this block.", body.range);
  }

  async #configure(ref: ProviderRef): Promise<Provider> {
    const scope = this.#scope;
    const { configuration, providers } = scope.run;
    const node = configuration.graph.providers.get(providerBlockId(ref));
    const name = formatProviderRef(ref);
    if (!node && (ref.alias !== undefined || ref.module.length > 0)) {
      const detail = `The state has objects that ${name} manages, but no block declares it. Restore the block until they are gone.`;
      throw failure("Provider configuration not present", detail);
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
    const blame = { ...blameFor(scope, name, schema, node?.block), secrets: [marked(schema, config)] };
    return providers.configure(providerId(ref), ref.source, reveal(config), blame);
  }

  async #instance(node: NodeOf<"provider"> | undefined, frame: Frame, key: Key, name: string): Promise<Element> {
    const { elements } = node ? await this.#scope.expand(node, frame, providerRepetition(node)) : SINGLE;
    const element = elements.find((one) => one.key === key);
    if (element) return element;
    const detail =
      key === null
        ? `${name} has for_each, so whatever uses it must name one of its instances.`
        : `${name} is needed, but its block has no instance ${formatKey(key)}. An instance must outlive its objects.`;
    throw failure("Provider instance not present", detail);
  }
}
