// As much of HTTP/2 (RFC 9113) as a gRPC client needs. A plan makes four small calls for each object, and node:http2
// makes a duplex stream for each of them. docs/performance.md has what that costs.
import type { Socket } from "node:net";
import {
  contentOf,
  FLAG,
  FRAME,
  type Frame,
  frameHeader,
  frameReader,
  Http2Error,
  MAX_PAYLOAD_BYTES,
  SETTING,
  settingsIn,
  settingsPayload,
  uint31At,
  uint32,
} from "./frames.ts";
import { HeaderDecoder } from "./hpack.ts";

const PREFACE = Buffer.from("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n");
const CONNECTION = 0;
const CANCEL = 8;
const DEFAULT_WINDOW_BYTES = 65_535;
/** Wide enough that the schemas of a large provider come without a pause. */
const WINDOW_BYTES = 2 ** 24;
const NOTHING = Buffer.alloc(0);

export type Http2Request = {
  /** From `encodeHeaders`. */
  readonly headers: Buffer;
  /** Must not be empty. */
  readonly body: Buffer;
  onData(chunk: Buffer): void;
  /** Called once, with the headers and trailers that came, however the request ended. */
  onEnd(headers: ReadonlyMap<string, string>): void;
};

type Stream = {
  readonly request: Http2Request;
  readonly replyHeaders: Map<string, string>;
  /** Zero until the request has been opened. */
  id: number;
  sent: number;
  /** What the server has added to the initial window, less what has been sent. */
  credit: number;
  /** What has come since the server's window was last widened. */
  received: number;
};

export class Http2Client {
  readonly #socket: Socket;
  readonly #decoder = new HeaderDecoder();
  readonly #open = new Map<number, Stream>();
  /** Those that have something left to send, oldest first. */
  readonly #sending = new Set<Stream>();
  #output: Buffer[] = [PREFACE];
  #isFlushDue = false;
  #nextId = 1;
  #takesRequests = true;
  #maxOpen = Infinity;
  #initialWindow = DEFAULT_WINDOW_BYTES;
  #window = DEFAULT_WINDOW_BYTES;
  #received = 0;
  /** A block of headers that goes on in the next frame. */
  #unfinished: Frame | undefined;

  /** Takes a socket that is already connected. */
  constructor(socket: Socket) {
    this.#socket = socket.setNoDelay();
    const settings = new Map<number, number>().set(SETTING.enablePush, 0).set(SETTING.initialWindowSize, WINDOW_BYTES);
    this.#write(FRAME.settings, 0, CONNECTION, settingsPayload(settings));
    this.#write(FRAME.windowUpdate, 0, CONNECTION, uint32(WINDOW_BYTES - DEFAULT_WINDOW_BYTES));
    const read = frameReader((frame) => this.#receive(frame));
    socket.on("data", (chunk: Buffer) => {
      try {
        read(chunk);
      } catch (caught) {
        // A frame that is too short for its type is read past its end.
        if (!(caught instanceof Http2Error || caught instanceof RangeError)) throw caught;
        this.close();
      }
    });
    socket.on("error", () => this.close()).on("close", () => this.close());
  }

  /** Gives a function that cancels the request. */
  send(request: Http2Request): () => void {
    const stream = { request, replyHeaders: new Map(), id: 0, sent: 0, credit: 0, received: 0 };
    this.#sending.add(stream);
    if (this.#takesRequests) this.#flushSoon();
    else this.#end(stream);
    return () => this.#cancel(stream);
  }

  close(): void {
    this.#socket.destroy();
    this.#endAllAfter(0);
  }

  #write(type: number, flags: number, stream: number, payload: Buffer): void {
    this.#output.push(frameHeader(type, flags, stream, payload.length), payload);
    this.#flushSoon();
  }

  /** All that one turn of the event loop has to say goes in one write, which wakes the server once. */
  #flushSoon(): void {
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    setImmediate(() => {
      for (const stream of this.#sending) this.#advance(stream);
      if (this.#output.length > 0 && !this.#socket.destroyed) this.#socket.write(Buffer.concat(this.#output));
      this.#output = [];
      this.#isFlushDue = false;
    });
  }

  /** Sends as much of a request as the server's limits allow. */
  #advance(stream: Stream): void {
    const { headers, body } = stream.request;
    if (stream.id === 0) {
      if (this.#open.size >= this.#maxOpen) return;
      stream.id = this.#nextId;
      this.#nextId += 2;
      this.#open.set(stream.id, stream);
      this.#write(FRAME.headers, FLAG.endsHeaders, stream.id, headers);
    }
    while (stream.sent < body.length) {
      const room = Math.min(this.#window, this.#initialWindow + stream.credit, MAX_PAYLOAD_BYTES);
      if (room <= 0) return;
      const part = body.subarray(stream.sent, stream.sent + room);
      stream.sent += part.length;
      stream.credit -= part.length;
      this.#window -= part.length;
      this.#write(FRAME.data, stream.sent === body.length ? FLAG.endsStream : 0, stream.id, part);
    }
    this.#sending.delete(stream);
  }

  #receive(frame: Frame): void {
    const { type, flags, payload } = frame;
    const stream = this.#open.get(frame.stream);
    if ((type === FRAME.continuation) !== (this.#unfinished !== undefined))
      throw new Http2Error("a block of headers is broken up");
    switch (type) {
      case FRAME.data:
        this.#receiveData(frame, stream);
        break;
      case FRAME.headers:
      case FRAME.continuation:
        this.#receiveHeaders(frame, stream);
        break;
      case FRAME.reset:
        if (stream) this.#end(stream);
        break;
      case FRAME.settings:
        if (!(flags & FLAG.acknowledges)) this.#receiveSettings(payload);
        break;
      case FRAME.ping:
        if (!(flags & FLAG.acknowledges)) this.#write(FRAME.ping, FLAG.acknowledges, CONNECTION, payload);
        break;
      case FRAME.goAway:
        this.#endAllAfter(uint31At(payload, 0));
        break;
      case FRAME.windowUpdate:
        if (frame.stream === CONNECTION) this.#window += uint31At(payload, 0);
        else if (stream) stream.credit += uint31At(payload, 0);
        break;
    }
    // The frame may have widened a window, or made room for another stream.
    if (this.#sending.size > 0) this.#flushSoon();
  }

  #receiveSettings(payload: Buffer): void {
    for (const [id, value] of settingsIn(payload)) {
      if (id === SETTING.maxConcurrentStreams) this.#maxOpen = value;
      if (id === SETTING.initialWindowSize) this.#initialWindow = value;
    }
    this.#write(FRAME.settings, FLAG.acknowledges, CONNECTION, NOTHING);
  }

  #receiveData(frame: Frame, stream: Stream | undefined): void {
    this.#received = this.#widen(CONNECTION, this.#received + frame.payload.length);
    if (!stream) return;
    stream.received = this.#widen(stream.id, stream.received + frame.payload.length);
    stream.request.onData(contentOf(frame));
    if (frame.flags & FLAG.endsStream) this.#finish(stream);
  }

  /** Gives the server back a window that is half used. Returns how much of it is used now. */
  #widen(id: number, used: number): number {
    if (used < WINDOW_BYTES / 2) return used;
    this.#write(FRAME.windowUpdate, 0, id, uint32(used));
    return 0;
  }

  #receiveHeaders(frame: Frame, stream: Stream | undefined): void {
    const start = this.#unfinished;
    const block = start ? Buffer.concat([start.payload, frame.payload]) : contentOf(frame);
    this.#unfinished = frame.flags & FLAG.endsHeaders ? undefined : { ...(start ?? frame), payload: block };
    if (this.#unfinished) return;
    this.#decoder.decode(block, stream?.replyHeaders ?? new Map());
    if (stream && (start ?? frame).flags & FLAG.endsStream) this.#finish(stream);
  }

  /** A server may answer before it has read the whole request, and then counts the stream as open until it is reset. */
  #finish(stream: Stream): void {
    if (this.#sending.has(stream)) this.#cancel(stream);
    else this.#end(stream);
  }

  #cancel(stream: Stream): void {
    if (this.#open.has(stream.id)) this.#write(FRAME.reset, 0, stream.id, uint32(CANCEL));
    this.#end(stream);
  }

  #end(stream: Stream): void {
    const [wasOpen, wasSending] = [this.#open.delete(stream.id), this.#sending.delete(stream)];
    if (wasOpen || wasSending) stream.request.onEnd(stream.replyHeaders);
  }

  #endAllAfter(lastId: number): void {
    this.#takesRequests = false;
    for (const stream of [...this.#open.values(), ...this.#sending]) {
      if (stream.id === 0 || stream.id > lastId) this.#end(stream);
    }
  }
}
