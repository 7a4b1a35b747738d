import { once } from "node:events";
import net from "node:net";
import { shortSource } from "../../addresses/provider.ts";
import { type Failure, failure } from "../../diagnostics/diagnostic.ts";
import type { Credentials } from "./certificate.ts";
import { Channel, GrpcError, UNIMPLEMENTED } from "./grpc.ts";
import { type Method, type Protocol, STDIO_DATA } from "./messages.ts";
import type { PluginOptions } from "./options.ts";
import { type PluginProcess, within } from "./process.ts";
import { type Decoded, decode, encode, type Table } from "./protobuf.ts";

const START_TIMEOUT_MS = 60_000;
const SHUTDOWN_GRACE_MS = 2000;
const EMPTY = new Uint8Array();

const HANDSHAKE = /^1\|(\d+)\|(unix|tcp)\|([^|]+)\|(\w+)(?:\|([^|]*))?/;

function withLastWords(plugin: PluginProcess, sentence: string): string {
  const words = plugin.output.lastWords();
  return words ? `${sentence} Its last output was:\n\n${words}` : sentence;
}

/** Throws an `Error` whose message completes the sentence "The provider ...". */
async function dial(plugin: PluginProcess, credentials: Credentials | undefined): Promise<[Protocol, net.Socket]> {
  const line = await plugin.handshake;
  const [, version, network, address = "", rpc, certificate] = HANDSHAKE.exec(line) ?? [];
  if (version === undefined) throw new Error(`printed ${JSON.stringify(line.slice(0, 200))} in place of a handshake`);
  if ((version !== "5" && version !== "6") || rpc !== "grpc") {
    throw new Error(`speaks plugin protocol ${version} over ${rpc}, and plumb speaks 5 and 6 over grpc`);
  }
  if (credentials ? !certificate : network === "tcp") throw new Error("would not use TLS, so any user could call it");
  const colon = address.lastIndexOf(":");
  const place =
    network === "unix" ? { path: address } : { host: address.slice(0, colon), port: Number(address.slice(colon + 1)) };
  try {
    const socket = credentials ? await secureSocket(place, credentials, certificate ?? "") : net.connect(place);
    await once(socket, credentials ? "secureConnect" : "connect");
    return [version === "5" ? 5 : 6, socket];
  } catch (caught) {
    throw new Error(`could not be reached (${(caught as Error).message})`);
  }
}

async function secureSocket(place: net.NetConnectOpts, credentials: Credentials, trusted: string): Promise<net.Socket> {
  const [tls, { pemOf }] = await Promise.all([import("node:tls"), import("./certificate.ts")]);
  const ca = pemOf(Buffer.from(trusted, "base64"));
  return tls.connect({ ...place, ...credentials, ca, servername: "localhost", ALPNProtocols: ["h2"] });
}

/** Calls to one running provider. */
export class Connection {
  readonly protocol: Protocol;
  /** Such as `hashicorp/aws`. */
  readonly name: string;
  readonly #plugin: PluginProcess;
  readonly #channel: Channel;
  #closed: Promise<void> | undefined;

  static async open(
    plugin: PluginProcess,
    options: PluginOptions,
    credentials: Credentials | undefined,
  ): Promise<Connection> {
    const name = shortSource(options.source);
    const timeout = options.startTimeoutMs ?? START_TIMEOUT_MS;
    const dialled = dial(plugin, credentials).catch((caught: Error) => caught.message);
    const outcome = await within(timeout, Promise.race([dialled, plugin.ended]));
    if (typeof outcome === "object") return new Connection(name, plugin, ...outcome);
    await plugin.kill();
    const reason = outcome ?? `did not answer within ${timeout / 1000} seconds`;
    throw failure(
      "Failed to start provider",
      withLastWords(plugin, `The provider ${name}, at ${options.executable}, ${reason}.`),
    );
  }

  private constructor(name: string, plugin: PluginProcess, protocol: Protocol, socket: net.Socket) {
    this.name = name;
    this.protocol = protocol;
    this.#plugin = plugin;
    this.#channel = new Channel(socket);
    void plugin.ended.then(() => this.#channel.close());
    // What provider code prints comes this way, and blocks the provider if nobody listens.
    const record = plugin.output.reader();
    const printed = (message: Uint8Array): void => record(decode(STDIO_DATA, message).data);
    this.#channel.stream("/plugin.GRPCStdio/StreamStdio", EMPTY, printed).catch(() => {});
  }

  /** The encoded reply, or undefined if the provider lacks the method. */
  async send<Request extends Table>(
    method: Method<Request>,
    request: Partial<Decoded<Request>>,
  ): Promise<Uint8Array | undefined> {
    const name = (this.protocol === 5 && method.oldName) || method.name;
    try {
      return await this.#channel.call(`/tfplugin${this.protocol}.Provider/${name}`, encode(method.request, request));
    } catch (caught) {
      if (!(caught instanceof GrpcError)) throw caught;
      if (caught.status === UNIMPLEMENTED) return undefined;
      throw await this.#explain(name, caught);
    }
  }

  close(): Promise<void> {
    this.#closed ??= this.#shutDown();
    return this.#closed;
  }

  async #shutDown(): Promise<void> {
    // Success is the connection dropping, so the call's own outcome says nothing.
    this.#channel.call("/plugin.GRPCController/Shutdown", EMPTY).catch(() => {});
    if (!(await within(SHUTDOWN_GRACE_MS, this.#plugin.ended))) await this.#plugin.kill();
  }

  async #explain(method: string, { status, message }: GrpcError): Promise<Failure> {
    const subject = `The provider ${this.name}`;
    if (status !== undefined) return failure("Plugin error", `${subject} failed in ${method}: ${message}.`);
    if (this.#closed) return failure("Plugin did not respond", `${subject} was stopped before it answered ${method}.`);
    const how = (await within(SHUTDOWN_GRACE_MS, this.#plugin.ended)) ?? "dropped its connection";
    return failure(
      "Plugin did not respond",
      withLastWords(this.#plugin, `${subject} ${how} before it answered ${method}.`),
    );
  }
}
