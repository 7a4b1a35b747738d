import { failure } from "../../base/diagnostic.ts";
import { shortSource } from "../../language/addresses/provider.ts";
import type { Provider } from "../provider.ts";
import { rememberingValidation } from "./memory/validation.ts";
import type { PluginOptions } from "./options.ts";
import type { PluginProcess } from "./process.ts";
import type { PluginListener } from "./reattach.ts";

/** HTTP/2 and protobuf load while a provider starts, and not at all in a run that needs no plugin. */
const loadClient = () => Promise.all([import("./connection.ts"), import("./client.ts")]);

/** Runs a provider's binary and connects to it. Rejects with a `Failure`, leaving no process, if it does not start. */
export async function startPlugin(options: PluginOptions, signal?: AbortSignal): Promise<Provider> {
  const wantsTls = options.tls ?? process.platform === "win32";
  const credentials = wantsTls ? (await import("./certificate.ts")).issueCredentials() : undefined;
  const plugin = await launch(options, credentials?.cert);
  const [{ PluginConnection }, { pluginClient }] = await loadClient();
  const connection = await PluginConnection.open(plugin, options, credentials, signal);
  const provider = pluginClient(connection, options);
  return options.memory ? rememberingValidation(provider, options.memory) : provider;
}

/** Connects to a provider that someone else has started. Closing the result leaves it running. */
export async function attachPlugin(
  options: Omit<PluginOptions, "executable">,
  listener: PluginListener,
): Promise<Provider> {
  const [{ PluginConnection }, { pluginClient }] = await loadClient();
  const connection = await PluginConnection.attach(shortSource(options.source), listener);
  // Schemas are shared by executable, and the address is all that identifies this one.
  return pluginClient(connection, { ...options, executable: listener.address });
}

async function launch(options: PluginOptions, certificate: string | undefined): Promise<PluginProcess> {
  const { PluginProcess } = await import("./process.ts");
  try {
    return new PluginProcess(options, certificate);
  } catch (caught) {
    if (!(caught instanceof Error && "syscall" in caught)) throw caught;
    const detail = `The provider ${shortSource(options.source)} could not be run: ${caught.message}.`;
    throw failure("failed-to-start-provider", detail);
  }
}
