import type { Diagnostic } from "../base/diagnostic.ts";
import { steadyMs } from "../base/steady-time.ts";
import type { ProviderSource } from "../language/addresses/provider.ts";

type ProviderVersion = { readonly source: ProviderSource; readonly version: string };

/** What installation is doing, for whoever shows progress. */
export type InstallEvent =
  | { readonly kind: "module"; readonly key: string; readonly directory: string }
  | { readonly kind: "module-download"; readonly key: string; readonly address: string; readonly version: string }
  /** `constraints` is empty where any version will do. */
  | { readonly kind: "provider-search"; readonly source: ProviderSource; readonly constraints: string }
  | { readonly kind: "provider-locked"; readonly source: ProviderSource }
  | (ProviderVersion & { readonly kind: "provider-reused"; readonly from: "directory" | "cache" })
  /** `platform` is given where the package is not for installing here. */
  | (ProviderVersion & { readonly kind: "provider-fetch"; readonly platform?: string })
  /** `signer` is the id of the key that signed the package's checksum. */
  | (ProviderVersion & {
      readonly kind: "provider-fetched";
      readonly platform?: string;
      readonly signer: string | undefined;
    })
  | { readonly kind: "lock-file"; readonly name: string; readonly change: "created" | "updated" | "removed" }
  /** Sent every few seconds during a download. */
  | (Transfer & { readonly kind: "progress"; readonly subject: string; readonly elapsedMs: number });

export type Transfer = { bytes?: number; totalBytes?: number | undefined };

export type Observer = {
  report(event: InstallEvent): void;
  warn(diagnostic: Diagnostic): void;
  /** Stops downloads. What they had fetched is thrown away. */
  readonly signal: AbortSignal | undefined;
};

const PROGRESS_MS = 3000;

/** Reports on work for as long as it lasts. The work may fill in how much it has received. */
export async function withProgress<T>(
  { report }: Observer,
  subject: string,
  work: (transfer: Transfer) => Promise<T>,
): Promise<T> {
  const transfer: Transfer = {};
  const began = steadyMs();
  const tell = (): void => report({ kind: "progress", subject, elapsedMs: steadyMs() - began, ...transfer });
  const timer = setInterval(tell, PROGRESS_MS);
  try {
    return await work(transfer);
  } finally {
    clearInterval(timer);
  }
}
