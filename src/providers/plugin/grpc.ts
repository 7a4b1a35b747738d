import http2 from "node:http2";
import type { Duplex } from "node:stream";

export const UNIMPLEMENTED = 12;

/** A call that failed. With no `status`, the connection ended before the server gave one. */
export class GrpcError extends Error {
  readonly status: number | undefined;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

const PREFIX_BYTES = 5;
const MEGABYTE = 2 ** 20;
const WINDOW_BYTES = 16 * MEGABYTE;
const MAX_MESSAGE_MEGABYTES = 256;

function framed(message: Uint8Array): Buffer {
  const frame = Buffer.allocUnsafe(PREFIX_BYTES + message.length);
  frame[0] = 0;
  frame.writeUInt32BE(message.length, 1);
  frame.set(message, PREFIX_BYTES);
  return frame;
}

/** Takes the chunks of a stream and hands on whole messages. A long message is copied once. */
function unframer(receive: (message: Buffer) => void, refuse: (reason: string) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = PREFIX_BYTES;
  return (chunk) => {
    chunks.push(chunk);
    held += chunk.length;
    while (held >= needed) {
      const all = Buffer.concat(chunks);
      const length = all.readUInt32BE(1);
      if (all[0] !== 0 || length > MAX_MESSAGE_MEGABYTES * MEGABYTE) {
        refuse(`the reply is compressed, or larger than ${MAX_MESSAGE_MEGABYTES} MB`);
        return;
      }
      const end = PREFIX_BYTES + length;
      const complete = held >= end;
      if (complete) receive(all.subarray(PREFIX_BYTES, end));
      chunks = [complete ? all.subarray(end) : all];
      held -= complete ? end : 0;
      needed = complete ? PREFIX_BYTES : end;
    }
  };
}

function statusOf(headers: http2.IncomingHttpHeaders): GrpcError | "ok" | undefined {
  const status = headers["grpc-status"];
  if (status === undefined) return undefined;
  const message = String(headers["grpc-message"] ?? `status ${status}`);
  const decoded = message.replace(/(?:%[0-9a-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll("%", ""), "hex").toString(),
  );
  return status === "0" ? "ok" : new GrpcError(decoded, Number(status));
}

/** gRPC calls over one HTTP/2 connection. */
export class GrpcChannel {
  readonly #session: http2.ClientHttp2Session;

  /** Takes a socket that is already connected. */
  constructor(socket: Duplex) {
    this.#session = http2.connect("http://localhost", {
      createConnection: () => socket,
      settings: { initialWindowSize: WINDOW_BYTES },
      maxSessionMemory: 4 * MAX_MESSAGE_MEGABYTES,
    });
    this.#session.once("connect", () => {
      if (!this.#session.destroyed) this.#session.setLocalWindowSize(WINDOW_BYTES);
    });
    // Each call in flight hears of a broken connection through its own stream.
    this.#session.on("error", () => {});
  }

  async call(path: string, request: Uint8Array): Promise<Buffer> {
    const replies: Buffer[] = [];
    await this.stream(path, request, (reply) => replies.push(reply));
    if (!replies[0]) throw new GrpcError("the reply is empty", 0);
    return replies[0];
  }

  /** Once `enough` is aborted the call is cancelled, and counts as complete. */
  stream(path: string, request: Uint8Array, receive: (message: Buffer) => void, enough?: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      let outcome: GrpcError | "ok" | undefined;
      const lost = (): GrpcError => new GrpcError("the connection ended");
      if (this.#session.destroyed || this.#session.closed) throw lost();
      const stream = this.#session.request({
        ":method": "POST",
        ":path": path,
        "content-type": "application/grpc",
        te: "trailers",
      });
      const noteStatus = (headers: http2.IncomingHttpHeaders): void => {
        outcome ??= statusOf(headers);
      };
      const refuse = (reason: string): void => {
        outcome = new GrpcError(reason, 0);
        stream.destroy();
      };
      enough?.addEventListener("abort", () => {
        outcome ??= "ok";
        stream.close(http2.constants.NGHTTP2_CANCEL);
      });
      stream.on("response", noteStatus).on("trailers", noteStatus).on("data", unframer(receive, refuse));
      stream.on("error", () => {});
      stream.on("close", () => (outcome === "ok" ? resolve() : reject(outcome ?? lost())));
      stream.end(framed(request));
    });
  }

  close(): void {
    this.#session.destroy();
  }
}
