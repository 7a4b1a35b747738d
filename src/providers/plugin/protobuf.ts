import protobuf from "protobufjs/minimal.js";

// Messages described by tables of fields. Bytes stay slices of the input, so what is not needed is never decoded.

type Wire = number | Uint8Array;

export type Field<T> = {
  readonly number: number;
  /** From every occurrence of the field in a message. */
  read(found: readonly Wire[]): T;
  write(value: T): readonly Wire[];
};

export type Table = { readonly [name: string]: Field<unknown> };
export type Decoded<T extends Table> = { readonly [Name in keyof T]: ReturnType<T[Name]["read"]> };

export class ProtobufError extends Error {}

const VARINT = 0;
const LENGTH_DELIMITED = 2;
const NONE: readonly Wire[] = [];
const NOTHING = new Uint8Array();

/** Every occurrence of each field, by its number. */
function scan(message: Uint8Array): readonly (readonly Wire[] | undefined)[] {
  const found: Wire[][] = [];
  const reader = protobuf.Reader.create(message);
  try {
    while (reader.pos < reader.len) {
      const tag = reader.uint32();
      const wireType = tag & 7;
      const value = wireType === VARINT ? varint(reader) : wireType === LENGTH_DELIMITED ? reader.bytes() : undefined;
      if (value === undefined) reader.skipType(wireType);
      else if (!found[tag >>> 3]?.push(value)) found[tag >>> 3] = [value];
    }
  } catch {
    throw new ProtobufError("the message is not valid protobuf");
  }
  return found;
}

function varint(reader: protobuf.Reader): number {
  const long: number | protobuf.Long = reader.int64();
  return typeof long === "number" ? long : long.high * 2 ** 32 + (long.low >>> 0);
}

export function decode<T extends Table>(table: T, message: Uint8Array = NOTHING): Decoded<T> {
  const found = message.length > 0 ? scan(message) : [];
  const decoded: Record<string, unknown> = {};
  for (const name in table) {
    const field = table[name];
    decoded[name] = field?.read(found[field.number] ?? NONE);
  }
  return decoded as Decoded<T>;
}

export function encode<T extends Table>(table: T, message: Partial<Decoded<T>>): Uint8Array {
  const writer = protobuf.Writer.create();
  for (const name in table) {
    const field = table[name];
    if (!field || message[name] === undefined) continue;
    for (const wire of field.write(message[name])) {
      if (typeof wire === "number") writer.uint32((field.number << 3) | VARINT).int64(wire);
      else writer.uint32((field.number << 3) | LENGTH_DELIMITED).bytes(wire);
    }
  }
  return writer.finish();
}

const isSlice = (wire: Wire): wire is Uint8Array => typeof wire !== "number";
const hasBytes = (wire: Wire): wire is Uint8Array => isSlice(wire) && wire.length > 0;

export const utf8 = (data: Uint8Array = NOTHING): string =>
  (Buffer.isBuffer(data) ? data : Buffer.from(data)).toString();

export const text = (number: number): Field<string> => ({
  number,
  read: (found) => utf8(found.findLast(isSlice)),
  write: (value) => [Buffer.from(value)],
});

export const integer = (number: number): Field<number> => ({
  number,
  read: (found) => found.findLast((wire) => typeof wire === "number") ?? 0,
  write: (value) => [value],
});

export const flag = (number: number): Field<boolean> => ({
  number,
  read: (found) => Boolean(found.at(-1)),
  write: (value) => [Number(value)],
});

/** Undefined when empty, which protobuf does not tell from absent. */
export const bytes = (number: number): Field<Uint8Array | undefined> => ({
  number,
  read: (found) => found.findLast(hasBytes),
  write: (value) => (value ? [value] : []),
});

export const nested = <T extends Table>(number: number, table: T): Field<Decoded<T>> => ({
  number,
  read: (found) => decode(table, found.findLast(isSlice)),
  write: (value) => [encode(table, value)],
});

export const optional = <T>(field: Field<T>): Field<T | undefined> => ({
  number: field.number,
  read: (found) => (found.length > 0 ? field.read(found) : undefined),
  write: (value) => (value === undefined ? [] : field.write(value)),
});

export const repeated = <T>(field: Field<T>): Field<readonly T[]> => ({
  number: field.number,
  read: (found) => found.map((wire) => field.read([wire])),
  write: (values) => values.flatMap(field.write),
});

/** A map from names to messages that are left encoded. */
export function index(number: number): Field<ReadonlyMap<string, Uint8Array>> {
  const entries = repeated(nested(number, { key: text(1), value: bytes(2) }));
  return {
    number,
    read: (found) => new Map(entries.read(found).map(({ key, value }) => [key, value ?? NOTHING])),
    write: (map) => entries.write(Array.from(map, ([key, value]) => ({ key, value }))),
  };
}
