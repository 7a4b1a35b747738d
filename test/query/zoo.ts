import { once } from "node:events";
import http2 from "node:http2";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { decodeMsgpack } from "../../src/language/values/msgpack.ts";
import { objectType, stringType } from "../../src/language/values/type.ts";
import * as wire from "../../src/providers/plugin/messages.ts";
import { bytes, decode, encode, flag, nested, repeated, text } from "../../src/providers/plugin/protobuf.ts";
import { plain } from "../providers/plugin-support.ts";
import { scratch } from "../support/scratch.ts";

const ANIMAL = {
  id: { computed: true },
  name: { required: true },
  pen: { required: true },
  chip: { optional: true, computed: true, sensitive: true },
};
const FILTER = { pen: { optional: true } };

const attributesOf = (flags) => Object.entries(flags).map(([name, own]) => ({ name, type: '"string"', ...own }));
const FIELDS = {
  name: text(1),
  type: text(2),
  required: flag(4),
  optional: flag(5),
  computed: flag(6),
  sensitive: flag(7),
};
const schemaOf = (flags) =>
  encode({ block: bytes(2) }, { block: encode({ all: repeated(nested(2, FIELDS)) }, { all: attributesOf(flags) }) });
const IDENTITY = encode(
  { all: repeated(nested(2, { name: text(1), type: text(2), required: flag(3) })) },
  { all: attributesOf({ name: { required: true } }) },
);

const read = ({ msgpack }, flags) =>
  plain(decodeMsgpack(msgpack, objectType(Object.keys(flags).map((name) => [name, stringType]))));
const json = (data) => ({ json: Buffer.from(JSON.stringify(data)) });
const objectOf = (animal) => ({
  state: json({ id: animal.name, ...animal }),
  identity: { data: json({ name: animal.name }) },
});
const problem = (severity, summary) => ({ diagnostics: [{ severity, summary, detail: "" }] });

/**
 * A provider that speaks the plugin protocol on a socket of its own, and lists `zoo_animal`. It ignores the limit. The
 * pens "broken", "noisy", "nameless" and "endless" make its stream misbehave.
 */
export async function startZoo(animals, protocol = 6) {
  const zoo = { animals, requests: [], hangUps: 0, env: {} };
  const endless = [];
  const find = ({ data }) => zoo.animals.find(({ name }) => name === read(data, { name: 0 }).name);
  const replies = [
    [
      wire.GET_SCHEMA,
      () => ({
        provider: schemaOf({ token: { optional: true } }),
        managed: new Map([["zoo_animal", schemaOf(ANIMAL)]]),
        list: new Map([["zoo_animal", schemaOf(FILTER)]]),
      }),
    ],
    [wire.GET_IDENTITY_SCHEMAS, () => ({ schemas: new Map([["zoo_animal", IDENTITY]]) })],
    [
      wire.VALIDATE_LIST,
      ({ config }) => (Buffer.from(config.msgpack).includes("Capital") ? problem(1, "Pens are in lower case") : {}),
    ],
    [
      wire.IMPORT,
      ({ identity }) =>
        find(identity).isShy
          ? problem(1, "It hides")
          : { objects: [{ type: "zoo_animal", ...objectOf(find(identity)) }] },
    ],
    [wire.READ, ({ state, identity }) => ({ state, identity })],
    [wire.UPGRADE, ({ state }) => ({ state: { json: Buffer.from(state.json) } })],
    [wire.PLAN, ({ proposed, identity }) => ({ state: proposed, identity })],
    [
      wire.STOP,
      () => {
        for (const stream of endless.splice(0)) stream.end();
        return {};
      },
    ],
  ];

  function list({ config, includesObjects, limit }) {
    const { pen } = read(config, FILTER);
    zoo.requests.push({ pen, includesObjects, limit });
    const found = zoo.animals.filter((animal) => pen === null || animal.pen === pen);
    const events = found.map(({ isShy, ...animal }) => ({
      ...objectOf(animal),
      displayName: `${animal.name} in ${animal.pen}`,
    }));
    if (pen?.startsWith("broken")) return [...events, problem(1, `No way into ${pen}`)];
    return pen === "noisy"
      ? [problem(2, "It is loud"), ...events]
      : pen === "nameless"
        ? [{ displayName: "?" }]
        : events;
  }

  const server = http2.createServer().on("stream", async (stream, { ":path": path }) => {
    const chunks = [];
    await once(
      stream.on("error", () => {}).on("data", (chunk) => chunks.push(chunk)),
      "end",
    );
    const request = Buffer.concat(chunks).subarray(5);
    const send = (message) => {
      const prefix = Buffer.alloc(5);
      prefix.writeUInt32BE(message.length, 1);
      stream.write(Buffer.concat([prefix, message]));
    };
    const isCalled = ({ name, protocol5Name = name }) =>
      path === `/tfplugin${protocol}.Provider/${protocol === 5 ? protocol5Name : name}`;
    stream.respond({ ":status": 200, "content-type": "application/grpc" }, { waitForTrailers: true });
    stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": "0" }));
    if (isCalled(wire.LIST)) {
      for (const event of list(decode(wire.LIST.request, request))) send(encode(wire.LIST.response, event));
      if (zoo.requests.at(-1).pen === "endless") return endless.push(stream.on("aborted", () => zoo.hangUps++));
    } else {
      const [method, reply] = replies.find(([one]) => isCalled(one)) ?? [];
      send(method ? encode(method.response, reply(decode(method.request, request))) : new Uint8Array());
    }
    return stream.end();
  });
  const socket = join(scratch(), "zoo");
  await once(server.listen(socket), "listening");
  onTestFinished(() => void server.close());
  const listener = { ProtocolVersion: protocol, Addr: { Network: "unix", String: socket } };
  zoo.env = { TF_REATTACH_PROVIDERS: JSON.stringify({ "hashicorp/zoo": listener }) };
  return zoo;
}
