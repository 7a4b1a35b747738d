import { type Diagnostic, error, failure } from "../../base/diagnostic.ts";
import { placeOf } from "../../base/source.ts";
import type { ImportBlock } from "../../config/module.ts";
import type { NodeOf } from "../../config/node.ts";
import {
  type Address,
  addressOf,
  childInstance,
  compareAddresses,
  type Key,
} from "../../language/addresses/address.ts";
import { ConversionError, convert, tryConvert } from "../../language/values/convert.ts";
import { objectType, stringType } from "../../language/values/type.ts";
import { COPIED, EPHEMERAL, SENSITIVE, SKIPPED, type Value } from "../../language/values/value.ts";
import type { ImportKey } from "../../providers/lifecycle/read.ts";
import type { ResourceSchema } from "../../providers/schema.ts";
import type { ImportOutcome } from "../plan/plan.ts";
import type { ModuleFrame } from "../scope/frame.ts";
import type { Scope } from "../scope/scope.ts";
import type { PlanContext } from "./context.ts";
import { keyOf } from "./keys.ts";

/** One element of an import block. `by` is its id or identity, which matters only if the import is pending. */
export type ImportRequest = { readonly node: NodeOf<"import">; readonly to: Address; readonly by: Value };

function requireKeyKind({ run }: Scope, { block, import: { to } }: NodeOf<"import">, key: Key): void {
  const kind = run.configuration.graph.resources.get(block.id)?.resource.repetition?.kind;
  const expected = kind === "count" ? "a number" : kind === "for_each" ? "a string" : "nothing";
  const found = key === null ? "nothing" : `a ${typeof key}`;
  if (found === expected) return;
  throw failure(
    "invalid-import-to-expression",
    `${block.id} takes ${expected} as its key, but this gives ${found}.`,
    to.at,
  );
}

/** The elements of an import block in one instance of its module. */
export async function expandImport(scope: Scope, node: NodeOf<"import">, frame: ModuleFrame): Promise<ImportRequest[]> {
  const { forEach, to, by } = node.import;
  const { elements } = await scope.expand(node, frame, forEach && { kind: "for_each", expression: forEach });
  const requested: ImportRequest[] = [];
  for (const element of elements) {
    const place = { frame, element };
    const keys: Key[] = [];
    for (const key of to.keys)
      keys.push(key ? keyOf(await scope.value(key, place), key, "invalid-import-address") : null);
    requireKeyKind(scope, node, keys.at(-1) ?? null);
    const module = to.block.module.reduce(
      (parent, name, depth) => childInstance(parent, name, keys[depth] ?? null),
      frame.instance,
    );
    requested.push({
      node,
      to: addressOf(node.block, module, keys.at(-1) ?? null),
      by: await scope.value(by.expression, place),
    });
  }
  return requested;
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

/** The id or identity that the provider is asked to import. A sensitive id is hidden, and an identity cannot be. */
export function importKeyOf({ node, by }: Omit<ImportRequest, "to">, schema: ResourceSchema): ImportKey {
  const { kind, expression }: ImportBlock["by"] = node.import.by;
  const invalid = (detail: string): Error =>
    failure(
      { code: `invalid-import-${kind}-argument`, summary: `Invalid import ${kind} argument` },
      detail,
      expression.range,
    );
  if (by.deepMarks & EPHEMERAL) throw invalid(`The ${kind} is kept in the plan, so it cannot be ephemeral.`);
  if (kind === "identity" && by.deepMarks & SENSITIVE) {
    throw invalid(
      `The ${kind} is shown in the plan, so it cannot be sensitive. If it is no secret, wrap it in nonsensitive().`,
    );
  }
  if (!by.whollyKnown) {
    const advice = by.deepMarks & SKIPPED ? "Select what it uses too." : "-allow-deferral imports it in a later round.";
    throw invalid(`The ${kind} depends on values that are known only after apply. ${advice}`);
  }
  if (by.kind === "null") throw invalid(`The ${kind} cannot be null.`);
  if (kind === "identity") return { identity: identityOf(by, schema, invalid) };
  const id = tryConvert(by, stringType);
  if (id?.kind !== "string" || id.value === "") throw invalid("The id must be a string that is not empty.");
  return { id: id.value, ...(id.marks & (COPIED | SENSITIVE) && { isSecret: true }) };
}

/** What becomes of an import whose target the plan does not change. */
export function unplannedImport(
  { request, builder, filter, deferrals }: PlanContext,
  to: Address,
): ImportOutcome["outcome"] {
  if (request.mode !== "normal") return "ignored-by-mode";
  if (builder.stored.get(to.id)?.current) return "already-managed";
  return filter.has(to) && deferrals.has(to) ? "deferred" : "not-selected";
}

export type SettledImport = ImportRequest & Pick<ImportOutcome, "outcome">;

type Entry = { readonly requested: ImportRequest; outcome: ImportOutcome["outcome"] | undefined };

/** Every import of a plan. Each is entered before its target is planned, and must end with an outcome. */
export class Imports {
  readonly #entries = new Map<string, Entry>();

  add(requested: ImportRequest, outcome?: ImportOutcome["outcome"]): void {
    const { to, node } = requested;
    const earlier = this.#entries.get(to.id)?.requested.node.import.at;
    if (earlier) {
      const detail = `${to.id} is also the target of the import at ${placeOf(earlier)}. An instance can be imported only once.`;
      throw failure(
        { code: "duplicate-import-configuration-for", summary: `Duplicate import configuration for "${to.id}"` },
        detail,
        node.import.to.at,
      );
    }
    this.#entries.set(to.id, { requested, outcome });
  }

  /** Records an import block whose elements are not known. Its `to` has no keys. */
  addUnexpanded(requested: ImportRequest, outcome: ImportOutcome["outcome"]): void {
    this.#entries.set(requested.node.id, { requested, outcome });
  }

  /** Gives the import that is aimed at an address, if there is one, and records what becomes of it. */
  settle({ id }: Address, outcome: ImportOutcome["outcome"]): ImportRequest | undefined {
    const entry = this.#entries.get(id);
    if (entry) entry.outcome = outcome;
    return entry?.requested;
  }

  /** The imports that have no outcome yet, because their targets were never planned. */
  unsettled(): ImportRequest[] {
    return [...this.#entries.values()].flatMap(({ requested, outcome }) => (outcome ? [] : [requested]));
  }

  outcomes(): ImportOutcome[] {
    return [...this.#entries.values()]
      .flatMap(({ requested: { node, to }, outcome }) =>
        outcome ? [{ place: placeOf(node.import.at), to, outcome }] : [],
      )
      .sort((a, b) => compareAddresses(a.to, b.to));
  }

  /** Every import that has an outcome. */
  settled(): SettledImport[] {
    return [...this.#entries.values()].flatMap(({ requested, outcome }) => (outcome ? { ...requested, outcome } : []));
  }
}

export const importTargetMissing = ({ node, to }: ImportRequest): Diagnostic =>
  error(
    "configuration-for-import-target-does-not-exist",
    `${to.id} is not among the declared instances of ${to.block.id}. Add the key, or correct "to".`,
    node.import.to.at,
  );
