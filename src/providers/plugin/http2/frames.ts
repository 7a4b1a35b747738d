// The frames of HTTP/2, as RFC 9113 lays them out.

export const FRAME = {
  data: 0,
  headers: 1,
  reset: 3,
  settings: 4,
  ping: 6,
  goAway: 7,
  windowUpdate: 8,
  continuation: 9,
} as const;

export const FLAG = { acknowledges: 1, endsStream: 1, endsHeaders: 4, padded: 8, hasPriority: 32 } as const;

export const SETTING = { enablePush: 2, maxConcurrentStreams: 3, initialWindowSize: 4 } as const;

/** Every peer takes a payload of this size, and sends no larger one unless it is asked to. */
export const MAX_PAYLOAD_BYTES = 16_384;

const HEADER_BYTES = 9;
const PRIORITY_BYTES = 5;
const SETTING_BYTES = 6;

export type Frame = {
  readonly type: number;
  readonly flags: number;
  readonly stream: number;
  readonly payload: Buffer;
};

/** The other side broke the protocol. */
export class Http2Error extends Error {}

export function frameHeader(type: number, flags: number, stream: number, length: number): Buffer {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(length * 256 + type, 0);
  header[4] = flags;
  header.writeUInt32BE(stream, 5);
  return header;
}

export function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** A stream's id or a window's increment, without the bit that is reserved. */
export const uint31At = (bytes: Buffer, at: number): number => bytes.readInt32BE(at) & 0x7fffffff;

export const settingsPayload = (settings: ReadonlyMap<number, number>): Buffer =>
  Buffer.concat([...settings].flatMap(([id, value]) => [Buffer.of(0, id), uint32(value)]));

export function* settingsIn(payload: Buffer): Generator<[id: number, value: number]> {
  for (let at = 0; at < payload.length; at += SETTING_BYTES)
    yield [payload.readUInt16BE(at), payload.readUInt32BE(at + 2)];
}

/** What a frame of data or of headers carries, without its padding and its priority. */
export function contentOf({ type, flags, payload }: Frame): Buffer {
  const isPadded = flags & FLAG.padded;
  const start = (isPadded ? 1 : 0) + (type === FRAME.headers && flags & FLAG.hasPriority ? PRIORITY_BYTES : 0);
  if (start === 0) return payload;
  const end = payload.length - (isPadded ? payload.readUInt8(0) : 0);
  if (end < start) throw new Http2Error("a frame is shorter than its padding");
  return payload.subarray(start, end);
}

/** Takes the chunks of a socket, and hands on whole frames. */
export function frameReader(receive: (frame: Frame) => void): (chunk: Buffer) => void {
  let rest: Buffer | undefined;
  return (chunk) => {
    const bytes = rest ? Buffer.concat([rest, chunk]) : chunk;
    let at = 0;
    while (at + HEADER_BYTES <= bytes.length) {
      const lengthAndType = bytes.readUInt32BE(at);
      if (lengthAndType >>> 8 > MAX_PAYLOAD_BYTES) throw new Http2Error("a frame is too large");
      const end = at + HEADER_BYTES + (lengthAndType >>> 8);
      if (end > bytes.length) break;
      const payload = bytes.subarray(at + HEADER_BYTES, end);
      receive({ type: lengthAndType & 0xff, flags: bytes[at + 4] ?? 0, stream: uint31At(bytes, at + 5), payload });
      at = end;
    }
    rest = at < bytes.length ? bytes.subarray(at) : undefined;
  };
}
