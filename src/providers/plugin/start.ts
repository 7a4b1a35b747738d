import { shortSource } from "../../addresses/provider.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import type { Provider } from "../provider.ts";
import type { PluginOptions } from "./options.ts";
import type { PluginProcess } from "./process.ts";

/** Runs a provider's binary and connects to it. Rejects with a `Failure`, leaving no process, if it does not start. */
export async function startPlugin(options: PluginOptions): Promise<Provider> {
  const wantsTls = options.tls ?? process.platform === "win32";
  const credentials = wantsTls ? (await import("./certificate.ts")).issueCredentials() : undefined;
  const plugin = await launch(options, credentials?.cert);
  // HTTP/2 and protobuf load while the provider starts, and not at all in a run that needs no plugin.
  const [{ Connection }, { pluginClient }] = await Promise.all([import("./connection.ts"), import("./client.ts")]);
  const connection = await Connection.open(plugin, options, credentials);
  return pluginClient(connection, options);
}

async function launch(options: PluginOptions, certificate: string | undefined): Promise<PluginProcess> {
  const { PluginProcess } = await import("./process.ts");
  try {
    return new PluginProcess(options, certificate);
  } catch (caught) {
    if (!(caught instanceof Error && "syscall" in caught)) throw caught;
    const detail = `The provider ${shortSource(options.source)} could not be run: ${caught.message}.`;
    throw failure("Failed to start provider", detail);
  }
}
