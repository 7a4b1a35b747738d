import { within } from "../addresses/address.ts";
import { parseAddress } from "../addresses/parse.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import { changesJson } from "../plan/json/plan.ts";
import type { ImportOutcome, Plan, PlanMode } from "../plan/plan.ts";
import { FormatError, reasonOf } from "../state/fields.ts";
import { untypedValue } from "../state/untyped.ts";
import { isJsonArray, isJsonObject, type Json, parseJson, writeJson } from "../values/json.ts";
import { impliedType, valueFromJson } from "../values/json-codec.ts";
import { objectValue, SENSITIVE, tupleValue, unknownValue, type Value, withMarks } from "../values/value.ts";
import type { Contract, PriorObject, Subject, SubjectChange } from "./subject.ts";

type Maybe = Json | undefined;

const member = (json: Maybe, ...names: string[]): Maybe =>
  names.reduce<Maybe>((inner, name) => (isJsonObject(inner) ? (inner.get(name) ?? undefined) : undefined), json);

const membersOf = (json: Maybe): [string, Json][] => (isJsonObject(json) ? [...json] : []);

function listIn(json: Maybe, name: string): readonly Json[] {
  const found = member(json, name) ?? [];
  if (isJsonArray(found)) return found;
  throw new FormatError(`"${name}" is not a list`);
}

function optionalText(json: Maybe, name: string): string | undefined {
  const found = member(json, name);
  if (found === undefined || typeof found === "string") return found;
  throw new FormatError(`"${name}" is not a string`);
}

function textIn(json: Maybe, name: string): string {
  const found = optionalText(json, name);
  if (found === undefined) throw new FormatError(`an entry has no "${name}"`);
  return found;
}

function flagIn(json: Maybe, name: string): boolean | undefined {
  const found = member(json, name);
  if (found === undefined || typeof found === "boolean") return found;
  throw new FormatError(`"${name}" is not true or false`);
}

const textsIn = (json: Maybe, name: string): string[] => listIn(json, name).map(String);

/** Lays the two masks of the format over a value. */
function maskedValue(json: Maybe, sensitive: Maybe, unknown?: Maybe): Value {
  if (sensitive === true) return withMarks(maskedValue(json, undefined, unknown), SENSITIVE);
  if (unknown === true) return unknownValue();
  if (isJsonArray(json)) {
    const at = (mask: Maybe, index: number): Maybe => (isJsonArray(mask) ? mask[index] : undefined);
    return tupleValue(json.map((item, index) => maskedValue(item, at(sensitive, index), at(unknown, index))));
  }
  if (!isJsonObject(json)) return valueFromJson(json ?? null, impliedType(json ?? null));
  const keys = new Set([...json.keys(), ...membersOf(unknown).map(([key]) => key)]);
  return objectValue(
    Array.from(keys, (key) => [key, maskedValue(json.get(key), member(sensitive, key), member(unknown, key))]),
  );
}

const sidesOf = (change: Maybe) => ({
  before: maskedValue(member(change, "before"), member(change, "before_sensitive")),
  after: maskedValue(member(change, "after"), member(change, "after_sensitive"), member(change, "after_unknown")),
});

const ACTIONS = new Set(["no-op", "create", "read", "update", "delete", "forget"]);

function readChange(entry: Json): SubjectChange {
  const change = member(entry, "change");
  const address = parseAddress(textIn(entry, "address"));
  const previous = optionalText(entry, "previous_address");
  const actions = textsIn(change, "actions");
  // An action that guard does not know might destroy something.
  if (actions.length === 0 || !actions.every((action) => ACTIONS.has(action))) {
    throw new FormatError(`${address.id} has the unknown actions ${JSON.stringify(actions)}`);
  }
  return {
    address,
    previous: previous === undefined ? undefined : parseAddress(previous),
    deposed: optionalText(entry, "deposed"),
    actions,
    reason: optionalText(entry, "action_reason"),
    importing: member(change, "importing") !== undefined,
    ...sidesOf(change),
  };
}

const priorIn = (module: Maybe): PriorObject[] => [
  ...listIn(module, "resources").map((entry) => ({
    address: parseAddress(textIn(entry, "address")),
    deposed: optionalText(entry, "deposed_key"),
    tainted: flagIn(entry, "tainted") ?? false,
    value: maskedValue(member(entry, "values"), member(entry, "sensitive_values")),
  })),
  ...listIn(module, "child_modules").flatMap(priorIn),
];

const isSingle = (entry: Json): boolean =>
  !membersOf(entry).some(([name]) => /^(count|for_each|enabled)_expression$/.test(name));

const singletonsIn = (module: Maybe, id: string): string[] => [
  ...listIn(module, "resources")
    .filter((entry) => member(entry, "mode") === "managed" && isSingle(entry))
    .map((entry) => within(id, textIn(entry, "address"))),
  ...membersOf(member(module, "module_calls")).flatMap(([name, call]) =>
    isSingle(call) ? singletonsIn(member(call, "module"), within(id, `module.${name}`)) : [],
  ),
];

const readContract = (json: Json): Contract => ({
  mode: textIn(json, "mode") as PlanMode,
  selection: [
    ...textsIn(member(json, "selection"), "targets").map((text) => `-target=${text}`),
    ...textsIn(member(json, "selection"), "excludes").map((text) => `-exclude=${text}`),
  ],
  unmatched: textsIn(json, "unmatched"),
  imports: listIn(json, "imports").map((entry) => ({
    to: parseAddress(textIn(entry, "address")),
    outcome: textIn(entry, "outcome") as ImportOutcome["outcome"],
  })),
});

function readSubject(json: Json): Subject {
  const root = member(json, "configuration", "root_module");
  const contract = member(json, "plumb");
  const variables = membersOf(member(json, "variables")).map(
    ([name, entry]) =>
      [name, maskedValue(member(entry, "value"), member(root, "variables", name, "sensitive"))] as const,
  );
  return {
    errored: flagIn(json, "errored"),
    complete: flagIn(json, "complete"),
    changes: listIn(json, "resource_changes").map(readChange),
    drift: listIn(json, "resource_drift").map(readChange),
    prior: priorIn(member(json, "prior_state", "values", "root_module")),
    variables: new Map(variables),
    outputs: membersOf(member(json, "output_changes")).flatMap(([, change]) => Object.values(sidesOf(change))),
    singletons: singletonsIn(root, ""),
    contract: contract === undefined ? undefined : readContract(contract),
  };
}

const HOW = 'guard reads a plan that plumb saved, or what "show -json PLANFILE" prints in any engine.';

/** Says what a text is, if it is something other than the JSON of a plan. */
function otherKind(text: string): string | undefined {
  const start = text.trimStart();
  if (start === "") return "is empty";
  if (/^\{.*"@level"/.test(start.slice(0, 200))) return 'is the stream of messages that "plan -json" prints';
  if (start.startsWith("{") || start.startsWith("[")) return undefined;
  return /\bPlan: \d+ to |No changes\./.test(text) ? "is the text of a plan" : "is not JSON";
}

function otherJson(json: Json): string | undefined {
  const has = (name: string): boolean => member(json, name) !== undefined;
  const version = member(json, "format_version");
  if (has("lineage")) return "is a state file";
  if (typeof version !== "string") return "is JSON, but has no format_version";
  if (has("provider_schemas")) return "holds the schemas of providers";
  if (has("valid")) return "is the result of validate";
  if (!has("planned_values") && !has("resource_changes")) return 'is what "show -json" prints for a state';
  return /^[01]\./.test(version) ? undefined : `has format_version ${version}, which is newer than guard`;
}

/** Reads any engine's `show -json`. The failure says what the text is instead. */
export function subjectOfJson(text: string, name: string): Subject {
  let kind = otherKind(text);
  try {
    if (!kind) {
      const json = parseJson(text);
      kind = otherJson(json);
      if (!kind) return readSubject(json);
    }
  } catch (caught) {
    kind = `is cut short or damaged (${reasonOf(caught)})`;
  }
  throw failure("Not a plan", `${name} ${kind}. ${HOW}`);
}

/** It goes through the same reader as other engines' plans, and needs no provider. */
export function subjectOfPlan(plan: Plan): Subject {
  const prior = [...plan.prior.instances.values()].flatMap(({ address, current, deposed }) =>
    [...(current ? [[undefined, current] as const] : []), ...deposed].map(([key, object]) => ({
      address,
      deposed: key,
      tainted: object.tainted,
      value: untypedValue(object),
    })),
  );
  return { ...readSubject(parseJson(writeJson(changesJson(plan)))), prior };
}
