import type { ProviderSource } from "../../addresses/provider.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Keeps bytes between runs. Neither call rejects: a cache that fails is a cache that misses. */
export type Cache = {
  read(key: string): Promise<Uint8Array | undefined>;
  write(key: string, content: Uint8Array): Promise<void>;
};

export type PluginOptions = {
  readonly executable: string;
  readonly source: ProviderSource;
  /** The provider's working directory. */
  readonly directory: string;
  readonly env: Environment;
  /** Takes the provider's log, a line at a time and without the newline, when `TF_LOG` in `env` asks for one. */
  readonly log?: ((line: string) => void) | undefined;
  /** Where to remember the provider's slow answers, and the checksum that tells its build from any other. */
  readonly memory?: { readonly cache: Cache; readonly checksum: string } | undefined;
  /** By default TLS is used only where providers listen on TCP, which is on Windows. */
  readonly tls?: boolean | undefined;
  readonly startTimeoutMs?: number | undefined;
};
