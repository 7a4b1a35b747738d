import { Failure } from "../diagnostics/diagnostic.ts";
import { CodecError } from "../values/codec.ts";
import { JsonError, JsonReader, RawJsonText } from "../values/json.ts";
import type { RawJson, UnknownFields } from "./state.ts";

/** Valid JSON that is not what the format calls for. */
export class FormatError extends Error {}

/** Why stored text could not be read. Anything that does not say so is thrown again. */
export function reasonOf(caught: unknown): string {
  if (caught instanceof FormatError || caught instanceof JsonError || caught instanceof CodecError)
    return caught.message;
  if (caught instanceof Failure) return caught.diagnostics.map(({ detail }) => detail.replace(/\.$/, "")).join("; ");
  throw caught;
}

const isText = (value: unknown): value is string => typeof value === "string";

/** The members of a JSON object, as text. Each is checked as it is taken, and what is never taken is `rest`. */
export class Fields {
  readonly #members = new Map<string, RawJson>();

  /** `stream` may consume a large member itself, and then says so. */
  constructor(source: JsonReader | RawJson, stream?: (name: string, reader: JsonReader) => boolean) {
    const reader = typeof source === "string" ? new JsonReader(source) : source;
    reader.members((name) => stream?.(name, reader) || this.#members.set(name, reader.raw()));
    if (reader !== source) reader.end();
  }

  get names(): string[] {
    return [...this.#members.keys()];
  }

  /** A null counts as absent. */
  raw(name: string): RawJson | undefined {
    const text = this.#members.get(name);
    this.#members.delete(name);
    return text === "null" ? undefined : text;
  }

  text(name: string, fallback?: string): string {
    return this.#checked(name, "a string", isText, fallback);
  }

  oneOf<const T extends string>(name: string, choices: readonly T[], fallback?: T): T {
    const isChoice = (value: unknown): value is T => choices.includes(value as T);
    return this.#checked(name, `one of ${JSON.stringify(choices)}`, isChoice, fallback);
  }

  count(name: string, fallback?: number): number {
    const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) >= 0;
    return this.#checked(name, "a whole number", isCount, fallback);
  }

  flag(name: string): boolean {
    return this.#checked(name, "true or false", (value) => typeof value === "boolean", false);
  }

  texts(name: string): string[] {
    const areTexts = (value: unknown): value is string[] => Array.isArray(value) && value.every(isText);
    return this.#checked(name, "a list of strings", areTexts, []);
  }

  object(name: string): Fields {
    return new Fields(this.raw(name) ?? "{}");
  }

  list<T>(name: string, read: (reader: JsonReader) => T): T[] {
    return readList(new JsonReader(this.raw(name) ?? "[]"), read);
  }

  rest(): UnknownFields | undefined {
    return this.#members.size > 0 ? this.#members : undefined;
  }

  #checked<T>(name: string, what: string, fits: (value: unknown) => value is T, fallback: T | undefined): T {
    const text = this.raw(name);
    const value: unknown = text === undefined ? fallback : JSON.parse(text);
    if (!fits(value)) throw new FormatError(`"${name}" must be ${what}`);
    return value;
  }
}

/** Go writes an empty list as null. */
export function readList<T>(reader: JsonReader, read: (reader: JsonReader) => T): T[] {
  const items: T[] = [];
  if (reader.peek() === "n") reader.value();
  else reader.elements(() => items.push(read(reader)));
  return items;
}

/** To spread after the known fields of a record that is being written. */
export const unknownMembers = (fields: UnknownFields | undefined): Record<string, RawJsonText> | undefined =>
  fields && Object.fromEntries(Array.from(fields, ([name, text]) => [name, new RawJsonText(text)]));
