import type { Socket } from "node:net";
import { getOrCreate } from "../../base/maps.ts";
import { Http2Client } from "./http2/client.ts";
import { encodeHeaders } from "./http2/hpack.ts";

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
      const all = chunk.length === held ? chunk : Buffer.concat(chunks);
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

function statusOf(headers: ReadonlyMap<string, string>): GrpcError | "ok" {
  const status = headers.get("grpc-status");
  if (status === "0") return "ok";
  if (status === undefined) return new GrpcError("the connection ended");
  const message = (headers.get("grpc-message") ?? `status ${status}`).replace(/(?:%[0-9a-f]{2})+/gi, (run) =>
    Buffer.from(run.replaceAll("%", ""), "hex").toString(),
  );
  return new GrpcError(message, Number(status));
}

const headersFor = (path: string): Buffer =>
  encodeHeaders({
    ":method": "POST",
    ":scheme": "http",
    ":authority": "localhost",
    ":path": path,
    "content-type": "application/grpc",
    te: "trailers",
  });

/** gRPC calls over one HTTP/2 connection. */
export class GrpcChannel {
  readonly #client: Http2Client;
  readonly #headers = new Map<string, Buffer>();

  /** Takes a socket that is already connected. */
  constructor(socket: Socket) {
    this.#client = new Http2Client(socket);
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
      const cancel = this.#client.send({
        headers: getOrCreate(this.#headers, path, () => headersFor(path)),
        body: framed(request),
        onData: unframer(receive, (reason) => {
          reject(new GrpcError(reason, 0));
          cancel();
        }),
        onEnd(headers) {
          const outcome = statusOf(headers);
          if (outcome === "ok") resolve();
          else reject(outcome);
        },
      });
      enough?.addEventListener("abort", () => {
        resolve();
        cancel();
      });
    });
  }

  close(): void {
    this.#client.close();
  }
}
