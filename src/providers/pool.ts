import { settle } from "../base/concurrency.ts";
import { failure, present } from "../base/diagnostic.ts";
import { onAbort } from "../base/interrupts.ts";
import { getOrCreate } from "../base/maps.ts";
import { didYouMean } from "../base/suggestion.ts";
import type { Block, Mode } from "../language/addresses/address.ts";
import { type ProviderSource, shortSource } from "../language/addresses/provider.ts";
import { identical } from "../language/values/equality.ts";
import type { Revealed } from "../language/values/value.ts";
import { forwardingProvider } from "./forwarding.ts";
import type { SchemaLookup } from "./lifecycle/lookup.ts";
import { checkReply, type DiagnosticContext } from "./lifecycle/problems.ts";
import type { Provider, ProviderPackage } from "./provider.ts";
import type { ProviderSchemas, ResourceSchema } from "./schema.ts";

type LoadedProvider = {
  readonly package: ProviderPackage;
  readonly schemas: ProviderSchemas;
  /** Passes calls to the first process, and starts it if there is none. */
  readonly any: Provider;
};

/**
 * A provider's first process. It answers calls that need no configuration, and is then given the first configuration.
 */
type FirstProcess = { readonly started: Promise<Provider>; isTaken: boolean };

const NOUNS = {
  managed: "resource type",
  data: "data source",
  ephemeral: "ephemeral resource",
  list: "list resource",
  action: "action type",
} as const;
const KEYWORDS = { managed: "resource", data: "data", ephemeral: "ephemeral", list: "list", action: "action" } as const;

/** The provider processes of one command: one for each configuration, for the plan and again for the apply. */
export class ProviderPool implements SchemaLookup {
  readonly #loaded = new Map<string, LoadedProvider>();
  readonly #storedSources = new Map<string, ProviderSource>();
  readonly #running = new Set<Provider>();
  readonly #first = new Map<string, FirstProcess>();
  readonly #configured = new Map<string, { readonly config: Revealed; readonly provider: Provider }>();

  #signal: AbortSignal | undefined;
  #stopListening = (): void => {};
  #generation = 0;

  /** Once `signal` is aborted, every provider is asked to stop. */
  constructor(signal?: AbortSignal) {
    this.#stopOn(signal);
  }

  /** Changes when the providers that `configure` has given are ended. */
  get generation(): number {
    return this.#generation;
  }

  /** `stored` are the providers as the state spells them. */
  async load(packages: Iterable<ProviderPackage>, stored: Iterable<ProviderSource>): Promise<void> {
    for (const source of stored) this.#storedSources.set(source.id, source);
    const wanted = [...packages].filter(({ source }) => !this.#loaded.has(source.id));
    const { errors } = await settle(
      wanted.map(async (one) => {
        const any = forwardingProvider(() => this.#firstOf(one).started);
        this.#loaded.set(one.source.id, { package: one, schemas: await any.schemas(), any });
      }),
    );
    if (errors.length > 0) throw errors[0];
  }

  /** The checksum of each provider, by the id of its source. */
  checksums(): Map<string, string> {
    return new Map(Array.from(this.#loaded, ([id, loaded]) => [id, loaded.package.checksum]));
  }

  provider(source: ProviderSource): ProviderSchemas {
    return this.#find(source).schemas;
  }

  resource(source: ProviderSource, { mode, type }: Pick<Block, "mode" | "type">): ResourceSchema {
    const schemas = this.provider(source);
    const schema = schemas.resource(mode, type);
    if (schema) return schema;
    const other = (["managed", "data", "ephemeral"] satisfies Mode[]).find((each) => schemas.resource(each, type));
    const advice =
      other && mode !== "list"
        ? ` To use its ${NOUNS[other]} of that name, declare it with "${KEYWORDS[other]}".`
        : didYouMean(type, schemas.resourceTypes(mode));
    throw failure(
      { code: `invalid-${NOUNS[mode]}`, summary: `Invalid ${NOUNS[mode]}` },
      `The provider ${shortSource(source)} has no ${NOUNS[mode]} "${type}".${advice}`,
    );
  }

  sourceAsStored(source: ProviderSource): ProviderSource {
    return this.#storedSources.get(source.id) ?? this.#loaded.get(source.id)?.package.source ?? source;
  }

  /** For validation and functions, which work whether or not the provider is configured. */
  any(source: ProviderSource): Provider {
    return this.#find(source).any;
  }

  /** A process can be configured only once, so another configuration gets another process. */
  async configure(
    id: string,
    source: ProviderSource,
    config: Revealed,
    diagnosticContext: DiagnosticContext,
    mayDefer = false,
  ): Promise<Provider> {
    const earlier = this.#configured.get(id);
    if (earlier?.config.whollyKnown && identical(earlier.config, config)) return earlier.provider;
    const { package: one } = this.#find(source);
    const first = this.#firstOf(one);
    const starting = first.isTaken ? this.#start(one) : first.started;
    first.isTaken = true;
    const provider = await starting;
    checkReply(await provider.validateConfiguration(config), diagnosticContext);
    checkReply(await provider.configure(config, mayDefer), diagnosticContext);
    this.#configured.set(id, { config, provider });
    return provider;
  }

  /**
   * Ends the providers that the plan configured. They hold the credentials and files of that time, and what they
   * have read since, so apply configures its own. From now on only `stopSignal` stops a provider.
   */
  async beginApply(stopSignal: AbortSignal | undefined): Promise<void> {
    const unused = [...this.#first].filter(([, { isTaken }]) => !isTaken);
    const kept = new Set((await settle(unused.map(([, { started }]) => started))).values);
    this.#first.clear();
    for (const [id, first] of unused) this.#first.set(id, first);
    this.#configured.clear();
    this.#generation++;
    this.#stopOn(stopSignal);
    await this.#end([...this.#running].filter((provider) => !kept.has(provider)));
  }

  async close(): Promise<void> {
    this.#stopListening();
    await this.#end([...this.#running]);
  }

  async #end(providers: readonly Provider[]): Promise<void> {
    for (const provider of providers) this.#running.delete(provider);
    await settle(providers.map((provider) => provider.close()));
  }

  #stopOn(signal: AbortSignal | undefined): void {
    this.#stopListening();
    this.#signal = signal;
    this.#stopListening = onAbort(signal, () => void settle(Array.from(this.#running, (one) => one.interrupt())));
  }

  #firstOf(one: ProviderPackage): FirstProcess {
    return getOrCreate(this.#first, one.source.id, () => ({ started: this.#start(one), isTaken: false }));
  }

  #find(source: ProviderSource): LoadedProvider {
    return present(this.#loaded.get(source.id), `the provider ${source.id}`);
  }

  async #start(one: ProviderPackage): Promise<Provider> {
    const provider = await one.start(this.#signal);
    this.#running.add(provider);
    if (this.#signal?.aborted) await provider.interrupt();
    return provider;
  }
}
