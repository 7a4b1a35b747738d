import type { Block, Mode } from "../addresses/address.ts";
import { type ProviderSource, shortSource } from "../addresses/provider.ts";
import { failure, present } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { settle } from "../graph/concurrency.ts";
import { identical } from "../values/equality.ts";
import type { Revealed } from "../values/value.ts";
import type { SchemaLookup } from "./lifecycle/lookup.ts";
import { accept, type Blame } from "./lifecycle/problems.ts";
import type { Provider, ProviderPackage } from "./provider.ts";
import type { ProviderSchemas, ResourceSchema } from "./schema.ts";

type Loaded = {
  readonly package: ProviderPackage;
  readonly schemas: ProviderSchemas;
  /** Answers whatever needs no configuration, and also serves the first configuration that is asked for. */
  readonly first: Provider;
  firstIsTaken: boolean;
};

const NOUNS = { managed: "resource type", data: "data source", ephemeral: "ephemeral resource" } as const;
const KEYWORDS = { managed: "resource", data: "data", ephemeral: "ephemeral" } as const;

/** The provider processes of one command: one for each configuration. */
export class ProviderPool implements SchemaLookup {
  readonly #loaded = new Map<string, Loaded>();
  readonly #spellings = new Map<string, ProviderSource>();
  readonly #running: Provider[] = [];
  readonly #configured = new Map<string, { readonly config: Revealed; readonly provider: Provider }>();

  /** `stored` are the providers as the state spells them. */
  async load(packages: Iterable<ProviderPackage>, stored: Iterable<ProviderSource>): Promise<void> {
    for (const source of stored) this.#spellings.set(source.id, source);
    const wanted = [...packages].filter(({ source }) => !this.#loaded.has(source.id));
    const { errors } = await settle(
      wanted.map(async (one) => {
        const first = await this.#start(one);
        this.#loaded.set(one.source.id, { package: one, schemas: await first.schemas(), first, firstIsTaken: false });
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
    const advice = other
      ? ` To use its ${NOUNS[other]} of that name, declare it with "${KEYWORDS[other]}".`
      : didYouMean(type, schemas.resourceTypes(mode));
    throw failure(
      `Invalid ${NOUNS[mode]}`,
      `The provider ${shortSource(source)} has no ${NOUNS[mode]} "${type}".${advice}`,
    );
  }

  spelling(source: ProviderSource): ProviderSource {
    return this.#spellings.get(source.id) ?? this.#loaded.get(source.id)?.package.source ?? source;
  }

  /** For validation and functions, which work whether or not the provider is configured. */
  any(source: ProviderSource): Provider {
    return this.#find(source).first;
  }

  /** A process can be configured only once, so apply keeps the plan's only if the configuration is the same. */
  async configure(id: string, source: ProviderSource, config: Revealed, blame: Blame): Promise<Provider> {
    const earlier = this.#configured.get(id);
    if (earlier?.config.whollyKnown && identical(earlier.config, config)) return earlier.provider;
    const loaded = this.#find(source);
    const isTaken = loaded.firstIsTaken;
    loaded.firstIsTaken = true;
    const provider = isTaken ? await this.#start(loaded.package) : loaded.first;
    accept(await provider.validateConfiguration(config), blame);
    accept(await provider.configure(config), blame);
    this.#configured.set(id, { config, provider });
    return provider;
  }

  async interrupt(): Promise<void> {
    await settle(this.#running.map((provider) => provider.interrupt()));
  }

  async close(): Promise<void> {
    await settle(this.#running.splice(0).map((provider) => provider.close()));
  }

  #find(source: ProviderSource): Loaded {
    return present(this.#loaded.get(source.id), `the provider ${source.id}`);
  }

  async #start(one: ProviderPackage): Promise<Provider> {
    const provider = await one.start();
    this.#running.push(provider);
    return provider;
  }
}
