// The building blocks of the plan file. A codec says how one type is written as JSON and read back, and the compiler
// holds it to that type: a field that is added, renamed or removed does not compile until its codec follows.
//
//   record<Link>({ from: text, uses: text, place: text })   writes   ["a.b", "c.d.id", "main.tf:3"]
//
// Names are not written, so the order of the fields is the format. A field that is added goes last and is `optional`,
// and then older files still open. Any other change needs a new format, and a migration in ../file.ts.
import { getOrCreate } from "../../../base/maps.ts";

export type Encoded = null | boolean | number | string | readonly Encoded[];

/** A document is a list of rows, of which the last is the whole. The others hold what is `shared`. */
type DocumentWriter = { readonly rows: Encoded[]; readonly indexes: Map<object, Map<unknown, number>> };

/** `row` is the index of the row that is being read. It can refer only to earlier ones, so no file can hold a cycle. */
type DocumentReader = { readonly rows: readonly unknown[]; readonly decoded: Map<object, unknown[]>; row: number };

export type Codec<T> = {
  readonly write: (value: T, writer: DocumentWriter) => Encoded;
  readonly read: (data: unknown, reader: DocumentReader) => T;
};

export function malformed(expected: string): never {
  throw new Error(`${expected} was expected`);
}

export const itemsOf = (data: unknown): readonly unknown[] => (Array.isArray(data) ? data : malformed("a list"));

export const text: Codec<string> = {
  write: (value) => value,
  read: (data) => (typeof data === "string" ? data : malformed("a string")),
};

export const integer: Codec<number> = {
  write: (value) => value,
  read: (data) => (typeof data === "number" && Number.isInteger(data) ? data : malformed("a whole number")),
};

export const flag: Codec<boolean> = {
  write: (value) => value,
  read: (data) => (typeof data === "boolean" ? data : malformed("true or false")),
};

/** A type that is written as another. */
export const via = <T, Form>(
  codec: Codec<Form>,
  to: (value: T) => NoInfer<Form>,
  from: (form: Form) => NoInfer<T>,
): Codec<T> => ({
  write: (value, writer) => codec.write(to(value), writer),
  read: (data, reader) => from(codec.read(data, reader)),
});

/** A flag that is either set or absent. */
export const mark: Codec<true> = via<true, boolean>(flag, Boolean, (set) => set || malformed("true"));

export const bytes: Codec<Uint8Array> = via(
  text,
  (value: Uint8Array) => Buffer.from(value).toString("base64"),
  (base64) => new Uint8Array(Buffer.from(base64, "base64")),
);

/** The codec that it wraps must never write null. */
export const optional = <T>(codec: Codec<T>): Codec<T | undefined> => ({
  write: (value, writer) => (value === undefined ? null : codec.write(value, writer)),
  read: (data, reader) => (data === null || data === undefined ? undefined : codec.read(data, reader)),
});

export const list = <T>(codec: Codec<T>): Codec<readonly T[]> => ({
  write: (items, writer) => items.map((item) => codec.write(item, writer)),
  read: (data, reader) => itemsOf(data).map((item) => codec.read(item, reader)),
});

/** Keeps the order of its entries. */
export const map = <T>(codec: Codec<T>): Codec<ReadonlyMap<string, T>> => ({
  write: (entries, writer) => Array.from(entries, ([key, item]) => [key, codec.write(item, writer)]),
  read: (data, reader) =>
    new Map(
      itemsOf(data)
        .map(itemsOf)
        .map(([key, item]) => [text.read(key, reader), codec.read(item, reader)]),
    ),
});

/** One of some words, each written as the number beside it. */
export function oneOf<Word extends string>(numbers: Readonly<Record<Word, number>>): Codec<Word> {
  const words = new Map<unknown, Word>((Object.keys(numbers) as Word[]).map((word) => [numbers[word], word]));
  return {
    write: (word) => numbers[word],
    read: (data) => words.get(data) ?? malformed(`one of ${[...words.values()].join(", ")}`),
  };
}

type FieldCodecs<T> = { readonly [Name in keyof Required<T>]: Codec<T[Name]> };

/** The type is never inferred from the fields, which would let a field that they lack go unnoticed. */
export function record<T>(given: NoInfer<FieldCodecs<T>>): Codec<T> {
  const fields: FieldCodecs<T> = given;
  const names = Object.keys(fields) as (keyof T)[];
  return {
    write(value, writer) {
      const row = names.map((name) => fields[name].write(value[name], writer));
      while (row.at(-1) === null) row.pop();
      return row;
    },
    read(data, reader) {
      const row = itemsOf(data);
      // A later release has added a field. To go on without it could apply another plan than was approved.
      if (row.length > names.length) malformed(`a record of ${names.length} fields`);
      const value: Partial<T> = {};
      names.forEach((name, at) => {
        const field = fields[name].read(row[at], reader);
        if (field !== undefined) value[name] = field;
      });
      return value as T;
    },
  };
}

/** The fields of one case of a tagged union. */
export type Case<T, Kind> = T extends { readonly kind: infer Own }
  ? Kind extends Own
    ? Omit<T, "kind">
    : never
  : never;

/** A tagged union, written as the position of its case and then that case's fields. */
export function union<T extends { readonly kind: string }>(
  cases: { readonly [Kind in T["kind"]]: Codec<Case<T, Kind>> },
): Codec<T> {
  const kinds = Object.keys(cases) as T["kind"][];
  const codecOf = (kind: T["kind"]) => cases[kind] as unknown as Codec<T>;
  return {
    write: (value, writer) => [kinds.indexOf(value.kind), codecOf(value.kind).write(value, writer)],
    read(data, reader) {
      const [position, fields] = itemsOf(data);
      const kind = kinds[integer.read(position, reader)] ?? malformed(`one of ${kinds.join(", ")}`);
      return { ...codecOf(kind).read(fields, reader), kind };
    },
  };
}

/** Writes each distinct thing once, in a row of its own. What was shared in memory is shared again when it is read. */
export const shared = <T>(codec: Codec<T>, identityOf: (value: T) => unknown = (value) => value): Codec<T> => ({
  write: (value, writer) =>
    getOrCreate(
      getOrCreate(writer.indexes, codec, () => new Map()),
      identityOf(value),
      () => writer.rows.push(codec.write(value, writer)) - 1,
    ),
  read(data, reader) {
    const [index, outer] = [integer.read(data, reader), reader.row];
    if (index < 0 || index >= outer) malformed("the index of an earlier row");
    const decoded = getOrCreate(reader.decoded, codec, () => new Array(reader.rows.length));
    reader.row = index;
    decoded[index] ??= codec.read(reader.rows[index], reader);
    reader.row = outer;
    return decoded[index] as T;
  },
});

export function writeDocument<T>(codec: Codec<T>, value: T): Encoded {
  const writer: DocumentWriter = { rows: [], indexes: new Map() };
  writer.rows.push(codec.write(value, writer));
  return writer.rows;
}

export function readDocument<T>(codec: Codec<T>, data: unknown): T {
  const rows = itemsOf(data);
  return codec.read(rows.at(-1), { rows, decoded: new Map(), row: rows.length - 1 });
}
