import { MAX_JSON_DEPTH, writePlain } from "./json-plain.ts";

/** A number whose text a double would change. */
export class JsonNumber {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** Compact JSON text, which the writer splices in without decoding it. */
export class RawJsonText {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

/** A map, since a JavaScript object reorders numeric keys and treats `__proto__` specially. */
export type JsonObject = ReadonlyMap<string, Json>;
export type Json = null | boolean | string | number | JsonNumber | readonly Json[] | JsonObject;

/** Plain records suit keys that are fixed in our source. Undefined fields are left out. */
export type WritableJson =
  Json | RawJsonText | readonly WritableJson[] | ReadonlyMap<string, WritableJson | undefined> | WritableRecord;

type WritableRecord = { readonly [key: string]: WritableJson | undefined };

export const isJsonObject = (json: Json | undefined): json is JsonObject => json instanceof Map;
export const isJsonArray = (json: Json | undefined): json is readonly Json[] => Array.isArray(json);

/** The message never quotes the text, which may hold secrets. */
export class JsonError extends Error {
  readonly offset: number;

  constructor(message: string, offset: number) {
    super(message);
    this.offset = offset;
  }
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const SMALL_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;

/** Reads any JSON without loss, and says where it is wrong. */
class JsonReader {
  readonly #text: string;
  #at = 0;
  #depth = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** The first character of what comes next; empty at the end. */
  peek(): string {
    const text = this.#text;
    let at = this.#at;
    for (let code = text.charCodeAt(at); code === 32 || code === 10 || code === 13 || code === 9; ) {
      code = text.charCodeAt(++at);
    }
    this.#at = at;
    return text.charAt(at);
  }

  value(): Json {
    const first = this.peek();
    if (first === '"') return this.#string();
    if (first === "{") {
      const object = new Map<string, Json>();
      this.#members((key) => object.set(key, this.value()));
      return object;
    }
    if (first === "[") {
      const array: Json[] = [];
      this.#separated("[", "]", () => array.push(this.value()));
      return array;
    }
    const literal = first === "n" ? "null" : first === "t" ? "true" : "false";
    if (this.#text.startsWith(literal, this.#at)) {
      this.#at += literal.length;
      return first === "n" ? null : first === "t";
    }
    NUMBER.lastIndex = this.#at;
    if (!NUMBER.test(this.#text)) throw this.#expected("a value");
    const digits = this.#text.slice(this.#at, NUMBER.lastIndex);
    this.#at = NUMBER.lastIndex;
    return SMALL_INTEGER.test(digits) ? Number(digits) : new JsonNumber(digits);
  }

  /** Reads an object. `read` must consume each member's value. */
  #members(read: (key: string) => void): void {
    this.#separated("{", "}", () => {
      if (this.peek() !== '"') throw this.#expected("a key in double quotes");
      const key = this.#string();
      this.#consume(":");
      read(key);
    });
  }

  end(): void {
    if (this.peek() !== "") throw this.#expected("the end of the text");
  }

  #separated(open: string, close: string, read: () => void): void {
    this.#consume(open);
    if (++this.#depth > MAX_JSON_DEPTH) throw new JsonError(`nesting is deeper than ${MAX_JSON_DEPTH}`, this.#at);
    if (this.peek() !== close) {
      for (read(); this.peek() === ","; read()) this.#at++;
    }
    this.#consume(close);
    this.#depth--;
  }

  #consume(character: string): void {
    if (this.peek() !== character) throw this.#expected(`"${character}"`);
    this.#at++;
  }

  #string(): string {
    const start = this.#at;
    if (!this.#passString()) return this.#text.slice(start + 1, this.#at - 1);
    return (JSON.parse(this.#text.slice(start, this.#at)) as string).toWellFormed();
  }

  /** Moves past a string, and tells whether it has escapes. */
  #passString(): boolean {
    const text = this.#text;
    let escaped = false;
    let at = this.#at + 1;
    for (let code = text.charCodeAt(at); code !== QUOTE; code = text.charCodeAt(at)) {
      if (code === BACKSLASH) {
        ESCAPE.lastIndex = at;
        if (!ESCAPE.test(text)) throw this.#expected("a valid escape sequence", at + 1);
        at = ESCAPE.lastIndex;
        escaped = true;
      } else if (code >= 0x20) at++;
      else throw this.#expected("a closing quote", at);
    }
    this.#at = at + 1;
    return escaped;
  }

  #expected(what: string, at = this.#at): JsonError {
    return new JsonError(at < this.#text.length ? `expected ${what}` : "unexpected end of the text", at);
  }
}

export function parseJson(text: string): Json {
  const reader = new JsonReader(text);
  const json = reader.value();
  reader.end();
  return json;
}

/** The offset of the quote that closes the string which opens at `start`. */
function closingQuote(text: string, start: number): number {
  let at = start + 1;
  for (let code = text.charCodeAt(at); code !== QUOTE && at < text.length; code = text.charCodeAt(at)) {
    at += code === BACKSLASH ? 2 : 1;
  }
  return at;
}

function indented(text: string, margin: string, indent: string): string {
  let laidOut = "";
  let kept = 0;
  let here = margin;
  const outer: string[] = [];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = closingQuote(text, at);
    else if (character === "," || character === ":") {
      laidOut += text.slice(kept, at + 1) + (character === ":" ? " " : here);
      kept = at + 1;
    } else if (character === "}" || character === "]") {
      here = outer.pop() ?? margin;
      laidOut += text.slice(kept, at) + here;
      kept = at;
    } else if (character === "{" || character === "[") {
      if (text[at + 1] === "}" || text[at + 1] === "]") at++;
      else {
        outer.push(here);
        here += indent;
        laidOut += text.slice(kept, at + 1) + here;
        kept = at + 1;
      }
    }
  }
  return laidOut + text.slice(kept);
}

const PLAIN_TEXT = /^[ !#-%'-;=?-[\]-~]*$/;

export const quoted = (text: string): string => (PLAIN_TEXT.test(text) ? `"${text}"` : writePlain(text.toWellFormed()));

function written(json: WritableJson, margin: string, indent: string): string {
  if (typeof json === "string") return quoted(json);
  if (typeof json === "number" && !Number.isFinite(json)) throw new Error("JSON has no infinity and no NaN");
  if (typeof json !== "object" || json === null) return `${json}`;
  if (Array.isArray(json)) return json.length > 0 ? writtenItems(json, margin, indent) : "[]";
  if (json instanceof JsonNumber) return json.text;
  if (json instanceof RawJsonText) return indent ? indented(json.text, margin, indent) : json.text;
  const inner = margin + indent;
  let body = "";
  if (json instanceof Map) for (const key of json.keys()) body = withMember(body, key, json.get(key), inner, indent);
  else for (const key in json) body = withMember(body, key, (json as WritableRecord)[key], inner, indent);
  return body ? `{${body}${margin}}` : "{}";
}

function writtenItems(items: readonly WritableJson[], margin: string, indent: string): string {
  const inner = margin + indent;
  return `[${inner}${items.map((item) => written(item, inner, indent)).join(`,${inner}`)}${margin}]`;
}

function withMember(body: string, key: string, json: WritableJson | undefined, margin: string, indent: string): string {
  if (json === undefined) return body;
  return `${body}${body && ","}${margin}${quoted(key)}${indent ? ": " : ":"}${written(json, margin, indent)}`;
}

/** Escapes and indents as Go does, so that files compare byte for byte with those of Terraform and OpenTofu. */
export const writeJson = (json: WritableJson, indent = "", margin = ""): string =>
  written(json, indent ? `\n${margin}` : "", indent);
