import type { ProviderSource } from "../../language/addresses/provider.ts";
import type { Environment } from "../../system/environment.ts";
import type { Memory } from "./memory/memory.ts";

export type PluginOptions = {
  readonly executable: string;
  readonly source: ProviderSource;
  /** The provider's working directory. */
  readonly directory: string;
  readonly env: Environment;
  /** Takes the provider's log, a line at a time and without the newline, when `TF_LOG` in `env` asks for one. */
  readonly log?: ((line: string) => void) | undefined;
  readonly memory?: Memory | undefined;
  /** By default TLS is used only where providers listen on TCP, which is on Windows. */
  readonly tls?: boolean | undefined;
  readonly startTimeoutMs?: number | undefined;
};
