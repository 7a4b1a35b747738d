import type { Block } from "../../addresses/address.ts";
import type { ProviderSource } from "../../addresses/provider.ts";
import type { ProviderSchemas, ResourceSchema } from "../schema.ts";

/** The schemas of the providers that a run has loaded. */
export interface SchemaLookup {
  provider(source: ProviderSource): ProviderSchemas;
  /** Throws a `Failure` if the provider has no such type. */
  resource(source: ProviderSource, block: Pick<Block, "mode" | "type">): ResourceSchema;
  /** The same provider, under the host that the state has or should have. */
  spelling(source: ProviderSource): ProviderSource;
}
