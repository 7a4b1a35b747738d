// plumb's HTTP/2 against Node's server, which has other habits than the Go one in providers.
import { randomBytes } from "node:crypto";
import { EventEmitter, once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { buffer } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { GrpcChannel } from "../../src/providers/plugin/grpc.ts";
import { Http2Client } from "../../src/providers/plugin/http2/client.ts";
import { encodeHeaders } from "../../src/providers/plugin/http2/hpack.ts";

const GRPC = { ":status": 200, "content-type": "application/grpc" };
const LOST = { message: "the connection ended", status: undefined };

async function socketTo(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const socket = net.connect(server.address().port, "127.0.0.1");
  onTestFinished(() => {
    socket.destroy();
    server.close();
  });
  await once(socket, "connect");
  return socket;
}

const serving = (handle, options) =>
  socketTo(
    http2.createServer(options).on("stream", (stream, headers) =>
      handle(
        stream.on("error", () => {}),
        headers,
      ),
    ),
  );

const channelTo = async (handle, options) => new GrpcChannel(await serving(handle, options));

function answer(stream, body, trailers = { "grpc-status": "0" }) {
  stream.respond(GRPC, { waitForTrailers: true });
  stream.on("wantTrailers", () => stream.sendTrailers(trailers)).end(body);
}

const echo = async (stream) => answer(stream, await buffer(stream.iterator({ destroyOnReturn: false })));

function framed(text) {
  const length = Buffer.alloc(5);
  length.writeUInt32BE(text.length, 1);
  return Buffer.concat([length, Buffer.from(text)]);
}

const call = async (channel, text, path = "/s/Echo") => String(await channel.call(path, Buffer.from(text)));

describe("a call", () => {
  test.each([0, 1, 16_379, 16_380, 65_531, 3_000_000])(
    "of %i bytes arrives whole, and so does its reply",
    async (size) => {
      const message = randomBytes(size);
      const channel = await channelTo(echo);
      expect((await channel.call("/s/Echo", message)).equals(message)).toBe(true);
    },
  );

  test("may have a reply that is larger than the window, more than once", async () => {
    const text = "x".repeat(20 * 2 ** 20);
    const channel = await channelTo((stream) => answer(stream.resume(), framed(text)), { maxSessionMemory: 100 });
    for (const _ of [1, 2]) expect((await call(channel, "")).length).toBe(text.length);
  });

  test("keeps to a narrow window, a limit on streams and padding, beside many others", async () => {
    let [open, mostOpen] = [0, 0];
    const counting = (stream) => {
      mostOpen = Math.max(mostOpen, ++open);
      return echo(stream.on("wantTrailers", () => open--));
    };
    const settings = { initialWindowSize: 100, maxConcurrentStreams: 3 };
    const channel = await channelTo(counting, { settings, paddingStrategy: http2.constants.PADDING_STRATEGY_MAX });
    await call(channel, "so that the settings have come");
    const texts = Array.from({ length: 40 }, (_, index) => `${index},`.repeat(20 * index));
    expect(await Promise.all(texts.map((text) => call(channel, text)))).toEqual(texts);
    expect(mostOpen).toBe(3);
  });

  test("that is refused before its request is read gives the status, and the next one works", async () => {
    const refuse = (stream) => stream.respond({ ...GRPC, "grpc-status": "12" }, { endStream: true });
    const channel = await channelTo((stream, headers) => (headers[":path"] === "/s/Echo" ? echo : refuse)(stream));
    await expect(call(channel, "x".repeat(1e6), "/s/Other")).rejects.toMatchObject({ status: 12 });
    expect(await call(channel, "y".repeat(1e6))).toHaveLength(1e6);
  });

  test("that fails has the server's message, even one that takes several frames", async () => {
    const message = `größe 100% ${randomBytes(20_000).toString("hex")}`;
    const trailers = { "grpc-status": "2", "grpc-message": encodeURIComponent(message) };
    const channel = await channelTo((stream) => answer(stream.resume(), undefined, trailers));
    await expect(call(channel, "")).rejects.toMatchObject({ status: 2, message });
  });

  test("that streams can be cancelled, which the server hears of", async () => {
    const server = new EventEmitter();
    const closed = once(server, "closed");
    const channel = await channelTo((stream) => {
      stream.on("close", () => server.emit("closed", stream.rstCode));
      stream.resume().respond(GRPC);
      stream.write(Buffer.concat([framed("a"), framed("b")]));
    });
    const [enough, received] = [new AbortController(), []];
    const receive = (message) => received.push(String(message)) === 2 && enough.abort();
    await channel.stream("/s/List", Buffer.of(), receive, enough.signal);
    expect([received, ...(await closed)]).toEqual([["a", "b"], http2.constants.NGHTTP2_CANCEL]);
  });

  test("with a compressed reply is refused", async () => {
    const channel = await channelTo((stream) => answer(stream.resume(), Buffer.of(1, 0, 0, 0, 1, 9)));
    await expect(call(channel, "")).rejects.toThrow("compressed");
  });
});

describe("a connection", () => {
  test("answers a ping", async () => {
    const channel = await channelTo((stream) => stream.session.ping((error) => error ?? echo(stream)));
    expect(await call(channel, "pong")).toBe("pong");
  });

  test.each([
    ["resets the stream", (stream) => stream.close(http2.constants.NGHTTP2_INTERNAL_ERROR)],
    ["is destroyed", (stream) => stream.session.destroy()],
    ["ends the reply without a status", (stream) => answer(stream, framed("a"), {})],
  ])("gives no result if the server %s", async (_, handle) => {
    await expect(call(await channelTo(handle), "a")).rejects.toMatchObject(LOST);
  });

  test("that the server is closing finishes the call that it took, and starts no other", async () => {
    const channel = await channelTo((stream) => {
      stream.session.close();
      return echo(stream);
    });
    expect(await call(channel, "first")).toBe("first");
    await expect(call(channel, "second")).rejects.toMatchObject(LOST);
  });

  test.each([
    ["HTTP/1.1", Buffer.from("HTTP/1.1 400 Bad Request\r\n\r\n").toString("hex")],
    ["a header that refers to no entry", "000001 01 04 00000001 ff"],
    ["a header that ends too soon", "000003 01 04 00000001 000561"],
    ["more padding than data", "000001 00 08 00000001 09"],
    ["a short window update", "000001 08 00 00000000 01"],
    ["data inside a block of headers", "000001 01 00 00000001 88  000000 00 00 00000001"],
  ])("ends if the server sends %s", async (_, hex) => {
    const bytes = Buffer.from(hex.replaceAll(" ", ""), "hex");
    const server = net.createServer((socket) => socket.on("error", () => {}).once("data", () => socket.write(bytes)));
    await expect(call(new GrpcChannel(await socketTo(server)), "a")).rejects.toMatchObject(LOST);
  });

  test("reads headers with every byte that they may hold, as the table of earlier ones fills and empties", async () => {
    // Common letters around the byte make the server choose Huffman's code.
    const bytes = Array.from({ length: 256 }, (_, byte) => byte).filter((byte) => byte >= 32 && byte !== 127);
    const headersOf = (byte) => ({
      "x-own": `${"e".repeat(20)}${String.fromCharCode(byte)}e`,
      "x-recurring": `value ${byte % 7}`,
      "content-language": `tongue ${byte % 50}`,
    });
    const respond = (stream, { ":path": path }) =>
      stream.respond(headersOf(Number(path.slice(1))), { endStream: true });
    const client = new Http2Client(await serving(respond));
    for (const byte of bytes) {
      const headers = encodeHeaders({ ":method": "POST", ":scheme": "http", ":authority": "a", ":path": `/${byte}` });
      const got = await new Promise((onEnd) => client.send({ headers, body: Buffer.of(0), onData() {}, onEnd }));
      expect(Object.fromEntries(got)).toMatchObject({ ":status": "200", ...headersOf(byte) });
    }
  });
});
