import { type BlockSet, blockSet } from "../addresses/block-set.ts";
import { parseJson, writeJson } from "../values/json.ts";
import { typeFromJson, typeToJson } from "../values/json-codec.ts";
import type { Type } from "../values/type.ts";

/**
 * Plain data as a flat table. A row refers to earlier rows by index and the last row is the whole, so whatever is
 * shared in memory, such as a type, an address or an unchanged value, is stored once and is shared again when read.
 */
export type Row =
  | null
  | boolean
  | number
  | string
  | readonly ["undefined"]
  | readonly ["number" | "bigint" | "bytes" | "type", text: string]
  /** A map's rows alternate between key and value. A record's first row is the list of its field names. */
  | readonly ["list" | "set" | "map" | "blocks" | "record", ...rows: number[]];

// These two are interned, so they must be read back through their constructors.
const isType = (data: object): data is Type => "hasDynamic" in data;
const isBlockSet = (data: object): data is BlockSet => "ids" in data && "number" in data;

/** A `Map` would take -0 for 0. */
const NEGATIVE_ZERO = Symbol();

export function toTable(whole: unknown): Row[] {
  const rows: Row[] = [];
  const indexes = new Map<unknown, number>();
  const fieldLists = new Map<string, readonly string[]>();

  const indexOf = (data: unknown): number => {
    const key = Object.is(data, -0) ? NEGATIVE_ZERO : data;
    let index = indexes.get(key);
    if (index === undefined) {
      index = rows.push(rowOf(data)) - 1;
      indexes.set(key, index);
    }
    return index;
  };

  const rowOf = (data: unknown): Row => {
    if (data === undefined) return ["undefined"];
    if (data === null || typeof data === "string" || typeof data === "boolean") return data;
    if (Object.is(data, -0)) return ["number", "-0"];
    if (typeof data === "number") return Number.isFinite(data) ? data : ["number", String(data)];
    if (typeof data === "bigint") return ["bigint", String(data)];
    if (Array.isArray(data)) return ["list", ...data.map(indexOf)];
    if (data instanceof Map) return ["map", ...[...data].flat().map(indexOf)];
    if (data instanceof Set) return ["set", ...[...data].map(indexOf)];
    if (data instanceof Uint8Array) return ["bytes", Buffer.from(data).toString("base64")];
    if (Object.getPrototypeOf(data) !== Object.prototype)
      throw new Error("a plan holds something that is not plain data");
    if (isType(data)) return ["type", writeJson(typeToJson(data))];
    if (isBlockSet(data)) return ["blocks", ...data.ids.map(indexOf)];
    const names = Object.keys(data);
    const fields = fieldLists.get(names.join()) ?? names;
    if (fields === names) fieldLists.set(names.join(), names);
    return ["record", indexOf(fields), ...Object.values(data).map(indexOf)];
  };

  indexOf(whole);
  return rows;
}

function dataOf(row: Row, earlier: readonly unknown[]): unknown {
  if (typeof row !== "object" || row === null) return row;
  const parts = (): unknown[] => row.slice(1).map((index) => earlier[index as number]);
  switch (row[0]) {
    case "undefined":
      return undefined;
    case "number":
      return Number(row[1]);
    case "bigint":
      return BigInt(row[1]);
    case "bytes":
      return new Uint8Array(Buffer.from(row[1], "base64"));
    case "type":
      return typeFromJson(parseJson(row[1]));
    case "list":
      return parts();
    case "set":
      return new Set(parts());
    case "blocks":
      return blockSet(parts() as string[]);
    case "map": {
      const flat = parts();
      return new Map(Array.from({ length: flat.length / 2 }, (_, at) => [flat[2 * at], flat[2 * at + 1]]));
    }
    case "record": {
      const [names, ...fields] = parts();
      return Object.fromEntries((names as string[]).map((name, at) => [name, fields[at]]));
    }
  }
}

export function fromTable(rows: readonly Row[]): unknown {
  const data: unknown[] = [];
  for (const row of rows) data.push(dataOf(row, data));
  return data.at(-1);
}
