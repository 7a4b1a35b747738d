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
  readonly #processes = new Set<Promise<Provider>>();
  readonly #early = new Map<string, ProviderPackage>();
  readonly #forApply = new Map<string, FirstProcess>();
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

  get startedEarly(): ReadonlyMap<string, ProviderPackage> {
    return this.#early;
  }

  /** Starts providers that will probably be loaded. If one fails to start, `load` says so. */
  startEarly(packages: readonly ProviderPackage[]): void {
    for (const one of packages) {
      this.#early.set(one.source.id, one);
      this.#firstOf(one);
    }
  }

  /** Starts the processes that `beginApply` would otherwise wait for. Nothing is asked of them until then. */
  startForApply(sources: Iterable<ProviderSource>): void {
    for (const source of sources) {
      if (!this.#first.get(source.id)?.isTaken) continue;
      getOrCreate(this.#forApply, source.id, () => ({
        started: this.#start(this.#find(source).package),
        isTaken: false,
      }));
    }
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

  /**
   * Asks for the schemas that were recalled from an earlier run. If any differs, it empties the pool, which can then
   * be loaded again, and says so.
   */
  async recheckSchemas(): Promise<boolean> {
    const recalled = [...this.#loaded.values()].filter(({ schemas }) => schemas.areRecalled);
    // A value of the wrong shape may have crashed the processes that are there.
    const { values } = await settle(recalled.map(async (one) => (await this.#start(one.package)).recheckSchemas?.()));
    if (!values.includes(true)) return false;
    for (const held of [this.#loaded, this.#first, this.#forApply, this.#configured]) held.clear();
    this.#generation++;
    await this.#endAllBut([]);
    return true;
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
    const unused = [...this.#first, ...this.#forApply].filter(([, { isTaken }]) => !isTaken);
    for (const held of [this.#first, this.#forApply, this.#configured]) held.clear();
    for (const [id, first] of unused) this.#first.set(id, first);
    this.#generation++;
    this.#stopOn(stopSignal);
    await this.#endAllBut(unused.map(([, { started }]) => started));
  }

  async close(): Promise<void> {
    this.#stopListening();
    await this.#endAllBut([]);
  }

  async #endAllBut(kept: readonly Promise<Provider>[]): Promise<void> {
    const ending = [...this.#processes].filter((started) => !kept.includes(started));
    for (const started of ending) this.#processes.delete(started);
    await settle(ending.map(async (started) => (await started).close()));
  }

  #stopOn(signal: AbortSignal | undefined): void {
    this.#stopListening();
    this.#signal = signal;
    const interrupt = async (started: Promise<Provider>): Promise<void> => (await started).interrupt();
    this.#stopListening = onAbort(signal, () => void settle(Array.from(this.#processes, interrupt)));
  }

  #firstOf(one: ProviderPackage): FirstProcess {
    return getOrCreate(this.#first, one.source.id, () => ({ started: this.#start(one), isTaken: false }));
  }

  #find(source: ProviderSource): LoadedProvider {
    return present(this.#loaded.get(source.id), `the provider ${source.id}`);
  }

  #start(one: ProviderPackage): Promise<Provider> {
    const started = one.start(this.#signal).then(async (provider) => {
      if (this.#signal?.aborted) await provider.interrupt();
      return provider;
    });
    this.#processes.add(started);
    // Whoever needs the process hears that it did not start, and there may be nobody.
    started.catch(() => {});
    return started;
  }
}
