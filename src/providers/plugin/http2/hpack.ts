// Header blocks, as RFC 7541 compresses them. Their text has one character for each byte.
import { Http2Error } from "./frames.ts";
import { decodeHuffman } from "./huffman.ts";

type Header = { readonly name: string; readonly value: string };

const STATIC_TABLE: readonly Header[] = `
  :authority :method=GET :method=POST :path=/ :path=/index.html :scheme=http :scheme=https :status=200 :status=204
  :status=206 :status=304 :status=400 :status=404 :status=500 accept-charset accept-encoding=gzip,+deflate
  accept-language accept-ranges accept access-control-allow-origin age allow authorization cache-control
  content-disposition content-encoding content-language content-length content-location content-range content-type
  cookie date etag expect expires from host if-match if-modified-since if-none-match if-range if-unmodified-since
  last-modified link location max-forwards proxy-authenticate proxy-authorization range referer refresh retry-after
  server set-cookie strict-transport-security transfer-encoding user-agent vary via www-authenticate`
  .trim()
  .split(/\s+/)
  .map((entry) => entry.replace("+", " ").split("="))
  .map(([name = "", value = ""]) => ({ name, value }));

const MAX_TABLE_SIZE = 4096;
const MAX_SHORT_LENGTH = 126;

const sizeOf = ({ name, value }: Header): number => name.length + value.length + 32;

function shortLiteral(text: string): string {
  if (text.length > MAX_SHORT_LENGTH) throw new Error(`the header ${text} is too long`);
  return String.fromCharCode(text.length) + text;
}

/** Spells every header out, so that the block is the same however often it is sent. */
export const encodeHeaders = (headers: Readonly<Record<string, string>>): Buffer =>
  Buffer.from(
    Object.entries(headers)
      .map(([name, value]) => `\0${shortLiteral(name)}${shortLiteral(value)}`)
      .join(""),
    "latin1",
  );

/** Reads the blocks of one connection. It must be given all of them, in order, since each builds on those before. */
export class HeaderDecoder {
  /** Newest first. */
  readonly #table: Header[] = [];
  #size = 0;
  #capacity = MAX_TABLE_SIZE;
  #block: Buffer = Buffer.alloc(0);
  #at = 0;

  decode(block: Buffer, into: Map<string, string>): void {
    this.#block = block;
    for (this.#at = 0; this.#at < block.length; ) {
      const header = this.#next(block[this.#at] ?? 0);
      if (header) into.set(header.name, header.value);
    }
  }

  #next(first: number): Header | undefined {
    if (first >= 0x80) return this.#entry(this.#integer(0x7f));
    if (first < 0x20) return this.#literal(this.#integer(0x0f));
    const added = first >= 0x40 ? this.#literal(this.#integer(0x3f)) : undefined;
    if (added) {
      this.#table.unshift(added);
      this.#size += sizeOf(added);
    } else this.#capacity = Math.min(this.#integer(0x1f), MAX_TABLE_SIZE);
    for (let oldest = this.#table.at(-1); oldest && this.#size > this.#capacity; oldest = this.#table.at(-1)) {
      this.#table.pop();
      this.#size -= sizeOf(oldest);
    }
    return added;
  }

  #entry(index: number): Header {
    const found = index > STATIC_TABLE.length ? this.#table[index - STATIC_TABLE.length - 1] : STATIC_TABLE[index - 1];
    if (!found) throw new Http2Error("a header refers to no entry");
    return found;
  }

  #literal(nameIndex: number): Header {
    return { name: nameIndex === 0 ? this.#text() : this.#entry(nameIndex).name, value: this.#text() };
  }

  #text(): string {
    const isHuffman = (this.#block[this.#at] ?? 0) >= 0x80;
    const length = this.#integer(0x7f);
    const bytes = this.#block.subarray(this.#take(length), this.#at);
    return isHuffman ? decodeHuffman(bytes) : bytes.toString("latin1");
  }

  /** A number that fills the `mask` of its first byte goes on in the next ones, seven bits in each. */
  #integer(mask: number): number {
    let value = this.#byte() & mask;
    for (let more = value === mask, scale = 1; more; scale *= 0x80) {
      const byte = this.#byte();
      value += (byte & 0x7f) * scale;
      more = byte >= 0x80;
    }
    return value;
  }

  #byte(): number {
    return this.#block[this.#take(1)] ?? 0;
  }

  #take(length: number): number {
    if (!(this.#at + length <= this.#block.length)) throw new Http2Error("a header block ends too soon");
    this.#at += length;
    return this.#at - length;
  }
}
