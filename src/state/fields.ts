import { FormatError } from "../formats/format-error.ts";
import { JsonNumber, parseJson, RawJsonText, type WritableJson, writeJson } from "../language/values/json.ts";
import { parsePlain, writePlain } from "../language/values/json-plain.ts";
import type { RawJson, UnknownFields } from "./state.ts";

/** Gives back the text of a part of a document, which is plain or `Json` throughout. */
type Writer = (part: unknown) => RawJson;

const writeExact: Writer = (part) => writeJson(part as WritableJson);

const isText = (value: unknown): value is string => typeof value === "string";
const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) >= 0;

function recordOf(value: unknown): Record<string, unknown> {
  if (value instanceof Map) return Object.fromEntries(value);
  const isRecord =
    typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof JsonNumber);
  if (isRecord) return value as Record<string, unknown>;
  throw new FormatError("an object is expected");
}

const misfit = (name: string, what: string): FormatError => new FormatError(`"${name}" must be ${what}`);

/**
 * The members of a JSON object. Each is checked as it is taken, and what is never taken is `rest`.
 *
 * States and journals are read with this, and not with the schemas of formats/shape.ts. They must keep unknown members
 * and attributes as exact text, and every run reads them, where the schemas take about twice as long.
 */
export class Fields {
  /** Those that have been taken are undefined. */
  readonly #members: Record<string, unknown>;
  readonly #write: Writer;
  #taken = 0;

  static parse(text: string): Fields {
    const plain = parsePlain(text);
    return plain === undefined ? new Fields(parseJson(text), writeExact) : new Fields(plain, writePlain);
  }

  private constructor(object: unknown, write: Writer) {
    this.#members = recordOf(object);
    this.#write = write;
  }

  get names(): string[] {
    return Object.keys(this.#members).filter((name) => this.#members[name] !== undefined);
  }

  has(name: string): boolean {
    return this.#members[name] !== undefined && Object.hasOwn(this.#members, name);
  }

  isNull(name: string): boolean {
    return this.#members[name] === null;
  }

  /** A null counts as absent. */
  take(name: string): unknown {
    if (!this.has(name)) return undefined;
    const value = this.#members[name];
    this.#members[name] = undefined;
    this.#taken++;
    return value ?? undefined;
  }

  raw(name: string): RawJson | undefined {
    const value = this.take(name);
    return value === undefined ? undefined : this.#write(value);
  }

  text(name: string, fallback?: string): string {
    const value = this.take(name) ?? fallback;
    if (isText(value)) return value;
    throw misfit(name, "a string");
  }

  oneOf<const T extends string>(name: string, choices: readonly T[], fallback?: T): T {
    const value = (this.take(name) ?? fallback) as T;
    if (choices.includes(value)) return value;
    throw misfit(name, `one of ${JSON.stringify(choices)}`);
  }

  count(name: string, fallback?: number): number {
    const taken = this.take(name) ?? fallback;
    const value = taken instanceof JsonNumber ? Number(taken.text) : taken;
    if (isCount(value)) return value;
    throw misfit(name, "a whole number");
  }

  flag(name: string): boolean {
    const value = this.take(name) ?? false;
    if (typeof value === "boolean") return value;
    throw misfit(name, "true or false");
  }

  texts(name: string): string[] {
    const value = this.take(name) ?? [];
    if (Array.isArray(value) && value.every(isText)) return value;
    throw misfit(name, "a list of strings");
  }

  object(name: string): Fields {
    return new Fields(this.take(name) ?? {}, this.#write);
  }

  objects(name: string): Fields[] {
    return this.#objectsIn(this.take(name), name);
  }

  /** A list of lists of objects. */
  rows(name: string): Fields[][] {
    return listOf(this.take(name), name).map((row) => this.#objectsIn(row, name));
  }

  rest(): UnknownFields | undefined {
    if (Object.keys(this.#members).length === this.#taken) return undefined;
    return new Map(this.names.map((name) => [name, this.#write(this.#members[name])]));
  }

  #objectsIn(list: unknown, name: string): Fields[] {
    return listOf(list, name).map((item) => new Fields(item, this.#write));
  }
}

/** Go writes an empty list as null. */
function listOf(value: unknown, name: string): readonly unknown[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value;
  throw misfit(name, "a list");
}

/** To spread after the known fields of a record that is being written. */
export const unknownMembers = (fields: UnknownFields | undefined): Record<string, RawJsonText> | undefined =>
  fields && Object.fromEntries(Array.from(fields, ([name, text]) => [name, new RawJsonText(text)]));
