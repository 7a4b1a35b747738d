import { once } from "node:events";
import net from "node:net";
import { type Failure, failure } from "../../base/diagnostic.ts";
import { unlessAborted, withTimeout } from "../../base/interrupts.ts";
import { shortSource } from "../../language/addresses/provider.ts";
import type { TlsCredentials } from "./certificate.ts";
import { GrpcChannel, GrpcError, UNIMPLEMENTED } from "./grpc.ts";
import { APPLY, INVOKE_ACTION, type Protocol, type RpcMethod, STDIO_DATA, STOP } from "./messages.ts";
import type { PluginOptions } from "./options.ts";
import type { PluginProcess } from "./process.ts";
import { type Decoded, decode, encode, type Table } from "./protobuf.ts";
import type { PluginListener } from "./reattach.ts";

const START_TIMEOUT_MS = 60_000;
const SHUTDOWN_GRACE_MS = 2000;
const STOP_INTERVAL_MS = 1000;
/** How many times a call that changes nothing is asked to stop before it is given up. */
const STOPS_BEFORE_GIVING_UP = 3;
const EMPTY = new Uint8Array();

const HANDSHAKE = /^1\|(\d+)\|(unix|tcp)\|([^|]+)\|(\w+)(?:\|([^|]*))?/;

function endpointOf(network: string | undefined, address: string): net.NetConnectOpts {
  if (network === "unix") return { path: address };
  const colon = address.lastIndexOf(":");
  return { host: address.slice(0, colon).replace(/^\[|\]$/g, ""), port: Number(address.slice(colon + 1)) };
}

function withOutputTail(plugin: PluginProcess | undefined, sentence: string): string {
  const tail = plugin?.output.tail();
  return tail ? `${sentence} Its last output was:\n\n${tail}` : sentence;
}

/** Throws an `Error` whose message completes the sentence "The provider ...". */
async function dial(plugin: PluginProcess, credentials: TlsCredentials | undefined): Promise<[Protocol, net.Socket]> {
  const line = await plugin.handshake;
  const [, version, network, address = "", rpc, certificate] = HANDSHAKE.exec(line) ?? [];
  if (version === undefined) throw new Error(`printed ${JSON.stringify(line.slice(0, 200))} in place of a handshake`);
  if ((version !== "5" && version !== "6") || rpc !== "grpc") {
    throw new Error(`speaks plugin protocol ${version} over ${rpc}, and plumb speaks 5 and 6 over grpc`);
  }
  if (credentials ? !certificate : network === "tcp") throw new Error("would not use TLS, so any user could call it");
  const endpoint = endpointOf(network, address);
  try {
    const socket = credentials ? await secureSocket(endpoint, credentials, certificate ?? "") : net.connect(endpoint);
    await once(socket, credentials ? "secureConnect" : "connect");
    return [version === "5" ? 5 : 6, socket];
  } catch (caught) {
    throw new Error(`could not be reached (${(caught as Error).message})`);
  }
}

async function secureSocket(
  endpoint: net.NetConnectOpts,
  credentials: TlsCredentials,
  trusted: string,
): Promise<net.Socket> {
  const [tls, { pemOf }] = await Promise.all([import("node:tls"), import("./certificate.ts")]);
  const ca = pemOf(Buffer.from(trusted, "base64"));
  return tls.connect({ ...endpoint, ...credentials, ca, servername: "localhost", ALPNProtocols: ["h2"] });
}

type CallInFlight = { stopsLeft: number; giveUp(): void };

/** Calls to one running provider. */
export class PluginConnection {
  readonly protocol: Protocol;
  /** Such as `hashicorp/aws`. */
  readonly name: string;
  /** Undefined if someone else started the provider, which is then theirs to end. */
  readonly #plugin: PluginProcess | undefined;
  readonly #channel: GrpcChannel;
  readonly #calls = new Set<CallInFlight>();
  #stopTimer: NodeJS.Timeout | undefined;
  #closed: Promise<void> | undefined;

  static async open(
    plugin: PluginProcess,
    options: PluginOptions,
    credentials: TlsCredentials | undefined,
    signal: AbortSignal | undefined,
  ): Promise<PluginConnection> {
    const name = shortSource(options.source);
    const timeout = options.startTimeoutMs ?? START_TIMEOUT_MS;
    const dialled = dial(plugin, credentials).catch((caught: Error) => caught.message);
    const outcome = await withTimeout(timeout, unlessAborted(signal, Promise.race([dialled, plugin.ended])));
    if (typeof outcome === "object") return new PluginConnection(name, plugin, ...outcome);
    await plugin.kill();
    if (signal?.aborted)
      throw failure("operation-cancelled", `The run was interrupted while the provider ${name} started.`);
    const reason = outcome ?? `did not answer within ${timeout / 1000} seconds`;
    throw failure(
      "failed-to-start-provider",
      withOutputTail(plugin, `The provider ${name}, at ${options.executable}, ${reason}.`),
    );
  }

  /** Connects to a provider that is running already. */
  static async attach(name: string, { protocol, network, address }: PluginListener): Promise<PluginConnection> {
    try {
      const socket = net.connect(endpointOf(network, address));
      await once(socket, "connect");
      return new PluginConnection(name, undefined, protocol, socket);
    } catch (caught) {
      const detail = `TF_REATTACH_PROVIDERS says that ${name} listens at ${address}, where it cannot be reached (${(caught as Error).message}). Start it again, or unset the variable.`;
      throw failure("failed-to-start-provider", detail);
    }
  }

  private constructor(name: string, plugin: PluginProcess | undefined, protocol: Protocol, socket: net.Socket) {
    this.name = name;
    this.protocol = protocol;
    this.#plugin = plugin;
    this.#channel = new GrpcChannel(socket);
    if (!plugin) return;
    void plugin.ended.then(() => this.#channel.close());
    // A provider's stdout and stderr arrive on this stream. The provider blocks if nobody reads it.
    const record = plugin.output.reader();
    const printed = (message: Uint8Array): void => record(decode(STDIO_DATA, message).data);
    this.#channel.stream("/plugin.GRPCStdio/StreamStdio", EMPTY, printed).catch(() => {});
  }

  /** The encoded reply, or undefined if the provider lacks the method. */
  send<Request extends Table>(
    method: RpcMethod<Request>,
    request: Partial<Decoded<Request>>,
  ): Promise<Uint8Array | undefined> {
    return this.#track(method, (name) => this.#call(name, encode(method.request, request)));
  }

  /** Hands on each encoded message of the reply. False if the provider lacks the method. */
  async stream<Request extends Table>(
    method: RpcMethod<Request>,
    request: Partial<Decoded<Request>>,
    receive: (message: Uint8Array) => void,
    enough?: AbortSignal,
  ): Promise<boolean> {
    const encoded = encode(method.request, request);
    const start = (name: string) => this.#channel.stream(this.#pathOf(name), encoded, receive, enough).then(() => true);
    return (await this.#track(method, start)) ?? false;
  }

  async #track<T>(
    method: Pick<RpcMethod, "name" | "protocol5Name">,
    start: (name: string) => Promise<T>,
  ): Promise<T | undefined> {
    const name = this.#nameOf(method);
    // The answer to an apply or an action may be the only record of what it did, so it is awaited however long it takes.
    const call: CallInFlight = {
      stopsLeft: method.name === APPLY.name || method.name === INVOKE_ACTION.name ? Infinity : STOPS_BEFORE_GIVING_UP,
      giveUp() {},
    };
    this.#calls.add(call);
    try {
      return await new Promise((resolve, reject) => {
        call.giveUp = () =>
          reject(
            failure(
              "operation-cancelled",
              `The run was interrupted, and the provider ${this.name} had not answered ${name}.`,
            ),
          );
        start(name).then(resolve, reject);
      });
    } catch (caught) {
      if (!(caught instanceof GrpcError)) throw caught;
      if (caught.status === UNIMPLEMENTED) return undefined;
      throw await this.#explain(name, caught);
    } finally {
      this.#calls.delete(call);
    }
  }

  /** Asks the calls in flight to finish early. The SDKs cancel only calls that they have begun, so it asks again. */
  interrupt(): void {
    if (this.#stopTimer || this.#closed) return;
    // A provider that is gone has stopped, and its calls in flight report how.
    const stop = (): void => void this.#call(this.#nameOf(STOP), EMPTY).catch(() => {});
    stop();
    this.#stopTimer = setInterval(() => {
      for (const call of this.#calls) if (--call.stopsLeft === 0) call.giveUp();
      if (this.#calls.size > 0) stop();
    }, STOP_INTERVAL_MS).unref();
  }

  #nameOf({ name, protocol5Name }: Pick<RpcMethod, "name" | "protocol5Name">): string {
    return (this.protocol === 5 && protocol5Name) || name;
  }

  #call(name: string, request: Uint8Array): Promise<Uint8Array> {
    return this.#channel.call(this.#pathOf(name), request);
  }

  #pathOf(name: string): string {
    return `/tfplugin${this.protocol}.Provider/${name}`;
  }

  close(): Promise<void> {
    this.#closed ??= this.#shutDown();
    return this.#closed;
  }

  async #shutDown(): Promise<void> {
    clearInterval(this.#stopTimer);
    if (!this.#plugin) return this.#channel.close();
    // A successful shutdown drops the connection, so this call's error is ignored.
    this.#channel.call("/plugin.GRPCController/Shutdown", EMPTY).catch(() => {});
    if (!(await withTimeout(SHUTDOWN_GRACE_MS, this.#plugin.ended))) await this.#plugin.kill();
  }

  async #explain(method: string, { status, message }: GrpcError): Promise<Failure> {
    const subject = `The provider ${this.name}`;
    if (status !== undefined) return failure("plugin-error", `${subject} failed in ${method}: ${message}.`);
    if (this.#closed) return failure("plugin-did-not-respond", `${subject} was stopped before it answered ${method}.`);
    const how =
      (this.#plugin && (await withTimeout(SHUTDOWN_GRACE_MS, this.#plugin.ended))) ?? "dropped its connection";
    return failure(
      "plugin-did-not-respond",
      withOutputTail(this.#plugin, `${subject} ${how} before it answered ${method}.`),
    );
  }
}
