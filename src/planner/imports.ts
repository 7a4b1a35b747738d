import { type Address, addressOf, childInstance, compareAddresses, type Key } from "../addresses/address.ts";
import type { Import } from "../config/module.ts";
import type { NodeOf } from "../config/node.ts";
import { type Diagnostic, error, failure, warning } from "../diagnostics/diagnostic.ts";
import { placeOf } from "../diagnostics/source.ts";
import { groupBy } from "../graph/maps.ts";
import type { ImportOutcome } from "../plan/plan.ts";
import type { ImportKey } from "../providers/lifecycle/read.ts";
import type { ResourceSchema } from "../providers/schema.ts";
import type { Frame } from "../scope/frame.ts";
import type { Scope } from "../scope/scope.ts";
import { ConversionError, convert, tryConvert } from "../values/convert.ts";
import { fingerprint } from "../values/set-order.ts";
import { objectType, stringType } from "../values/type.ts";
import { EPHEMERAL, SENSITIVE, type Value } from "../values/value.ts";
import { keyOf } from "./keys.ts";

/** One element of an import block. `by` is its id or identity, which matters only if the import is pending. */
export type Wanted = { readonly node: NodeOf<"import">; readonly to: Address; readonly by: Value };

function requireKeyKind({ run }: Scope, { block, import: { to } }: NodeOf<"import">, key: Key): void {
  const kind = run.configuration.graph.resources.get(block.id)?.resource.repetition?.kind;
  const wanted = kind === "count" ? "a number" : kind === "for_each" ? "a string" : "nothing";
  const found = key === null ? "nothing" : `a ${typeof key}`;
  if (found === wanted) return;
  throw failure(
    "Invalid import 'to' expression",
    `${block.id} takes ${wanted} as its key, but this gives ${found}.`,
    to.at,
  );
}

/** The elements of an import block in one instance of its module. */
export async function expandImport(scope: Scope, node: NodeOf<"import">, frame: Frame): Promise<Wanted[]> {
  const { forEach, to, by } = node.import;
  const { elements } = await scope.expand(node, frame, forEach && { kind: "for_each", expression: forEach });
  const wanted: Wanted[] = [];
  for (const element of elements) {
    const place = { frame, element };
    const keys: Key[] = [];
    for (const key of to.keys)
      keys.push(key ? keyOf(await scope.value(key, place), key, "Invalid import address") : null);
    requireKeyKind(scope, node, keys.at(-1) ?? null);
    const module = to.block.module.reduce(
      (parent, name, depth) => childInstance(parent, name, keys[depth] ?? null),
      frame.instance,
    );
    wanted.push({
      node,
      to: addressOf(node.block, module, keys.at(-1) ?? null),
      by: await scope.value(by.expression, place),
    });
  }
  return wanted;
}

function identityOf(given: Value, { identity }: ResourceSchema, invalid: (detail: string) => Error): Value {
  if (!identity) throw invalid("This resource type has no identity. Import it by id.");
  const attributes = [...identity.block.attributes];
  const stray =
    given.kind === "mapping"
      ? [...given.entries.keys()].find((name) => !identity.block.attributes.has(name))
      : undefined;
  if (stray !== undefined) throw invalid(`The identity of this resource type has no attribute "${stray}".`);
  const optional = new Set(attributes.flatMap(([name, { required }]) => (required ? [] : name)));
  try {
    return convert(
      given,
      objectType(
        attributes.map(([name, { type }]) => [name, type]),
        optional,
      ),
    );
  } catch (caught) {
    if (!(caught instanceof ConversionError)) throw caught;
    throw invalid(`The identity does not fit this resource type: ${caught.message}.`);
  }
}

/** What the provider is asked for. A plan shows it, so it cannot be a secret. */
export function importKeyOf({ node, by }: Wanted, schema: ResourceSchema): ImportKey {
  const { kind, expression }: Import["by"] = node.import.by;
  const invalid = (detail: string): Error => failure(`Invalid import ${kind} argument`, detail, expression.range);
  if (by.deepMarks & EPHEMERAL) throw invalid(`The ${kind} is kept in the plan, so it cannot be ephemeral.`);
  if (by.deepMarks & SENSITIVE) {
    throw invalid(
      `The ${kind} is shown in the plan, so it cannot be sensitive. If it is no secret, wrap it in nonsensitive().`,
    );
  }
  if (!by.whollyKnown) throw invalid(`The ${kind} depends on values that are known only after apply.`);
  if (by.kind === "null") throw invalid(`The ${kind} cannot be null.`);
  if (kind === "identity") return { identity: identityOf(by, schema, invalid) };
  const id = tryConvert(by, stringType);
  if (id?.kind !== "string" || id.value === "") throw invalid("The id must be a string that is not empty.");
  return { id: id.value };
}

type Entry = { readonly wanted: Wanted; outcome: ImportOutcome["outcome"] | undefined };

/** Every import of a plan. Each is entered before its target is planned, and must end with an outcome. */
export class Imports {
  readonly #entries = new Map<string, Entry>();

  add(wanted: Wanted, outcome?: ImportOutcome["outcome"]): void {
    const { to, node } = wanted;
    const earlier = this.#entries.get(to.id)?.wanted.node.import.at;
    if (earlier) {
      const detail = `${to.id} is also the target of the import at ${placeOf(earlier)}. An instance can be imported only once.`;
      throw failure(`Duplicate import configuration for "${to.id}"`, detail, node.import.to.at);
    }
    this.#entries.set(to.id, { wanted, outcome });
  }

  /** For a block whose elements are not known, of which `to` gives only the resource. */
  addUnexpanded(wanted: Wanted, outcome: ImportOutcome["outcome"]): void {
    this.#entries.set(wanted.node.id, { wanted, outcome });
  }

  /** Gives the import that is aimed at an address, if there is one, and records what becomes of it. */
  settle({ id }: Address, outcome: ImportOutcome["outcome"]): Wanted | undefined {
    const entry = this.#entries.get(id);
    if (entry) entry.outcome = outcome;
    return entry?.wanted;
  }

  /** Those whose targets planning never came to. */
  unsettled(): Wanted[] {
    return [...this.#entries.values()].flatMap(({ wanted, outcome }) => (outcome ? [] : [wanted]));
  }

  outcomes(): ImportOutcome[] {
    return [...this.#entries.values()]
      .flatMap(({ wanted: { node, to }, outcome }) =>
        outcome ? [{ place: placeOf(node.import.at), to, outcome }] : [],
      )
      .sort((a, b) => compareAddresses(a.to, b.to));
  }

  /** Two addresses for one object would fight over it, and destroying either would destroy both. */
  duplicates(providerOf: (wanted: Wanted) => string): Diagnostic[] {
    const comparable = [...this.#entries.values()].filter(({ wanted }) => wanted.by.whollyKnown);
    const objectOf = ({ wanted }: Entry): string =>
      `${providerOf(wanted)} ${wanted.to.block.type} ${fingerprint(wanted.by)}`;
    return [...groupBy(comparable, objectOf).values()].flatMap((same) => {
      const pending = same.find(({ outcome }) => outcome === "imported")?.wanted;
      if (!pending || same.length < 2) return [];
      const addresses = same.map(({ wanted }) => wanted.to).sort(compareAddresses);
      const detail =
        `These imports have the same ${pending.node.import.by.kind}: ${addresses.map(({ id }) => id).join(", ")}. ` +
        "Each address would manage, and could destroy, the same object.";
      return warning("One object is imported to several addresses", detail, pending.node.import.by.expression.range);
    });
  }
}

export const importTargetMissing = ({ node, to }: Wanted): Diagnostic =>
  error(
    "Configuration for import target does not exist",
    `${to.id} is not among the declared instances of ${to.block.id}. Add the key, or correct "to".`,
    node.import.to.at,
  );
