import { posix } from "node:path";
import { referenceOf } from "../../config/references.ts";
import { Problems } from "../../diagnostics/diagnostic.ts";
import { argumentOf } from "../../guard/outline.ts";
import type { Bindings, Host, Resolved } from "../../language/context.ts";
import { evaluate } from "../../language/evaluate.ts";
import type { Body, Expression, Traversal } from "../../syntax/tree.ts";
import { toDouble } from "../../values/number.ts";
import { numberValue, objectValue, reveal, stringValue, unknownValue, type Value } from "../../values/value.ts";
import { blocksOfType, type Sketch } from "./sketch.ts";

const MOST_ELEMENTS = 2000;

export const bind = (outer: Bindings | undefined, name: string, value: Value): Bindings => ({ name, value, outer });

export const textIn = (value: Value | undefined): string | undefined =>
  value?.kind === "string" ? value.value : undefined;

/** The keys and values of a collection. One unknown pair stands for those that cannot be listed. */
export function elementsOf(collection: Value): (readonly [key: Value, value: Value])[] {
  const isSet = collection.type.kind === "set";
  const pairs =
    collection.kind === "mapping"
      ? Array.from(collection.entries, ([key, value]) => [stringValue(key), value] as const)
      : collection.kind === "sequence"
        ? collection.items.map((item, index) => [isSet ? item : numberValue(index), item] as const)
        : undefined;
  return pairs && pairs.length <= MOST_ELEMENTS ? pairs : [[unknownValue(), unknownValue()]];
}

/** One instance of a module, as far as it can be evaluated without providers or state. All else is unknown. */
export class Site {
  /** From the top of the repository, as is `root`. */
  readonly directory: string;
  readonly root: string;
  readonly sketch: Sketch;
  readonly host: Host;
  readonly #input: (name: string) => Value | undefined;
  readonly #known = new Map<string, Value>();

  constructor(place: Pick<Site, "directory" | "root" | "sketch" | "host">, input: (name: string) => Value | undefined) {
    this.directory = place.directory;
    this.root = place.root;
    this.sketch = place.sketch;
    this.host = place.host;
    this.#input = input;
  }

  value(expression: Expression, bindings?: Bindings): Value {
    const context = { host: this.host, bindings, resolve: (traversal: Traversal) => this.#resolve(traversal) };
    return reveal(new Problems().attempt(() => evaluate(expression, context)) ?? unknownValue());
  }

  argument(body: Body, name: string, bindings?: Bindings): Value | undefined {
    const expression = argumentOf(body, name);
    return expression && this.value(expression, bindings);
  }

  /** What `each` or `count` stands for in each instance of a block. */
  instances(body: Body): (Bindings | undefined)[] {
    const [collection, count] = [this.argument(body, "for_each"), this.argument(body, "count")];
    if (collection) {
      // A variable's type is not applied, so a list here is one that was declared as a set.
      const isList = collection.kind === "sequence";
      return elementsOf(collection).map(([key, value]) =>
        bind(
          undefined,
          "each",
          objectValue([
            ["key", isList ? value : key],
            ["value", value],
          ]),
        ),
      );
    }
    const length = count?.kind === "number" ? toDouble(count.value) : Number.NaN;
    if (!(length <= MOST_ELEMENTS)) return [undefined];
    return Array.from({ length }, (_, index) => bind(undefined, "count", objectValue([["index", numberValue(index)]])));
  }

  #resolve(traversal: Traversal): Resolved {
    const reference = referenceOf(traversal);
    const { kind, steps } = reference;
    if (kind === "path") {
      const module = posix.relative(`/${this.root}`, `/${this.directory}`) || ".";
      const path = { module, cwd: this.host.directory }[reference.name] ?? ".";
      return { value: stringValue(path), steps };
    }
    if (kind !== "var" && kind !== "local") return { value: unknownValue(), steps };
    const key = `${kind}.${reference.name}`;
    if (!this.#known.has(key)) {
      // A name that is reached again while it is being worked out is unknown.
      this.#known.set(key, unknownValue());
      this.#known.set(
        key,
        (kind === "var" ? this.#variable(reference.name) : this.#local(reference.name)) ?? unknownValue(),
      );
    }
    return { value: this.#known.get(key) ?? unknownValue(), steps };
  }

  #variable(name: string): Value | undefined {
    const given = this.#input(name);
    if (given && given.kind !== "null") return given;
    const block = blocksOfType(this.sketch, "variable").find(({ labels }) => labels[0] === name);
    const fallback = block && this.argument(block.body, "default");
    // Whether a null gives way to the default is up to `nullable`.
    return given && fallback && fallback.kind !== "null" ? undefined : (given ?? fallback);
  }

  #local(name: string): Value | undefined {
    const local = this.sketch.locals.get(name);
    return local && this.value(local.expression);
  }
}
