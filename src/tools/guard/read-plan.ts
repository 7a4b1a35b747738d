import { failure } from "../../base/diagnostic.ts";
import { revertedHotfixesJson } from "../../core/explain/json.ts";
import { markSides, sidesOf } from "../../core/plan/guess-copies.ts";
import { changesJson } from "../../core/plan/json/plan.ts";
import type { Change, ImportOutcome, Plan, PlanMode, Sides } from "../../core/plan/plan.ts";
import { FormatError, reasonOf } from "../../formats/format-error.ts";
import type { ActionJson } from "../../formats/plan.ts";
import { compareAddresses, within } from "../../language/addresses/address.ts";
import { parseActionAddress, parseAddress } from "../../language/addresses/parse.ts";
import { isJsonArray, isJsonObject, type Json, parseJson, writeJson } from "../../language/values/json.ts";
import { impliedType, valueFromJson } from "../../language/values/json-codec.ts";
import { markPaths } from "../../language/values/path.ts";
import { compareText } from "../../language/values/text.ts";
import {
  COPIED,
  type Marks,
  nullValue,
  objectValue,
  SENSITIVE,
  tupleValue,
  unknownValue,
  type Value,
  withMarks,
} from "../../language/values/value.ts";
import { copiedPaths, guessAcross } from "../../secrets/copies.ts";
import { untypedValue } from "../../state/untyped.ts";
import type {
  NormalizedChange,
  NormalizedInvocation,
  NormalizedPlan,
  PlumbExtension,
  PriorObject,
} from "./normalized-plan.ts";
import {
  type ChangeRead,
  type ExtensionRead,
  type InvocationRead,
  type ModuleConfigRead,
  type ModuleValuesRead,
  type RepetitionRead,
  type ResourceChangeRead,
  readPlanShape,
} from "./plan-shape.ts";

type Maybe = Json | undefined;

const member = (json: Maybe, name: string): Maybe => (isJsonObject(json) ? (json.get(name) ?? undefined) : undefined);

/** Builds a value from its JSON and the format's two masks, which say what is sensitive and what is unknown. */
function maskedValue(json: Maybe, sensitive: Maybe, unknown?: Maybe): Value {
  if (sensitive === true) return withMarks(maskedValue(json, undefined, unknown), SENSITIVE);
  if (unknown === true) return unknownValue();
  if (isJsonArray(json)) {
    const at = (mask: Maybe, index: number): Maybe => (isJsonArray(mask) ? mask[index] : undefined);
    return tupleValue(json.map((item, index) => maskedValue(item, at(sensitive, index), at(unknown, index))));
  }
  if (!isJsonObject(json)) return valueFromJson(json ?? null, impliedType(json ?? null));
  const keys = new Set([...json.keys(), ...(isJsonObject(unknown) ? unknown.keys() : [])]);
  return objectValue(
    Array.from(keys, (key) => [key, maskedValue(json.get(key), member(sensitive, key), member(unknown, key))]),
  );
}

const readSides = (change: ChangeRead) => ({
  before: maskedValue(change.before, change.before_sensitive),
  after: maskedValue(change.after, change.after_sensitive, change.after_unknown),
});

const ACTIONS = new Set<string>(["no-op", "create", "read", "update", "delete", "forget"] satisfies ActionJson[]);

function readChange(entry: ResourceChangeRead): NormalizedChange {
  const { change, previous_address: previous } = entry;
  const { actions } = change;
  const address = parseAddress(entry.address);
  // An action that guard does not know might destroy something.
  if (actions.length === 0 || !actions.every((action) => ACTIONS.has(action))) {
    throw new FormatError(`${address.id} has the unknown actions ${JSON.stringify(actions)}`);
  }
  return {
    address,
    previous: previous === undefined ? undefined : parseAddress(previous),
    deposed: entry.deposed,
    actions,
    reason: entry.action_reason,
    importing: change.importing !== undefined,
    importedBy: change.importing === undefined ? undefined : maskedValue(change.importing, undefined),
    ...readSides(change),
  };
}

function readInvocation({ lifecycle_action_trigger: trigger, ...entry }: InvocationRead): NormalizedInvocation {
  const indexOf = (json: Maybe): number => Number(writeJson(json ?? null)) || 0;
  return {
    address: parseActionAddress(entry.address),
    trigger: trigger && {
      resource: parseAddress(trigger.triggering_resource_address),
      event: trigger.action_trigger_event.replace(/\B(?=[A-Z])/g, "_").toLowerCase(),
      turn: [indexOf(trigger.action_trigger_block_index), indexOf(trigger.actions_list_index)],
    },
    config: maskedValue(entry.config_values ?? new Map(), entry.config_sensitive, entry.config_unknown),
  };
}

/** Terraform lists invocations in no fixed order. "before" has to come ahead of "after". */
const inTurn = (
  { trigger: a, ...first }: NormalizedInvocation,
  { trigger: b, ...second }: NormalizedInvocation,
): number =>
  a && b
    ? compareAddresses(a.resource, b.resource) ||
      compareText(b.event, a.event) ||
      a.turn[0] - b.turn[0] ||
      a.turn[1] - b.turn[1]
    : compareAddresses(first.address, second.address);

const priorIn = ({ resources, child_modules }: ModuleValuesRead): PriorObject[] => [
  ...resources.map((entry) => ({
    address: parseAddress(entry.address),
    deposed: entry.deposed_key,
    tainted: entry.tainted,
    value: maskedValue(entry.values, entry.sensitive_values),
  })),
  ...child_modules.flatMap(priorIn),
];

const isSingle = (block: RepetitionRead): boolean =>
  (block.count_expression ?? block.for_each_expression ?? block.enabled_expression) === undefined;

const unrepeatedIn = ({ resources, module_calls }: ModuleConfigRead, id: string): string[] => [
  ...resources.filter((entry) => entry.mode === "managed" && isSingle(entry)).map(({ address }) => within(id, address)),
  ...[...module_calls].flatMap(([name, call]) =>
    isSingle(call) ? unrepeatedIn(call.module, within(id, `module.${name}`)) : [],
  ),
];

const readPlumbExtension = ({
  mode,
  selection,
  unmatched,
  deferred,
  imports,
  incident,
  not_read,
  also_moved,
  reverted_hotfixes,
}: ExtensionRead): PlumbExtension => ({
  mode: mode as PlanMode,
  incident,
  unread: not_read.addresses,
  selection: [
    ...selection.targets.map((text) => `-target=${text}`),
    ...selection.only.map((text) => `-only=${text}`),
    ...selection.excludes.map((text) => `-exclude=${text}`),
  ],
  unmatched,
  revertedHotfixes: reverted_hotfixes,
  deferred: deferred.map(({ address }) => address),
  alsoMoved: also_moved.map((one) => ({
    address: parseAddress(one.address),
    previous: parseAddress(one.previous_address),
  })),
  imports: imports.map(({ address, outcome }) => ({
    to: parseAddress(address),
    outcome: outcome as ImportOutcome["outcome"],
  })),
});

function readPlan(json: Json): NormalizedPlan {
  const plan = readPlanShape(json);
  const root = plan.configuration.root_module;
  const variables = Array.from(
    plan.variables,
    ([name, { value }]) => [name, maskedValue(value, root.variables.get(name)?.sensitive)] as const,
  );
  const decided = plan.checks
    .flatMap(({ instances }) => instances)
    .filter(({ status }) => status === "pass" || status === "fail");
  return {
    version: plan.terraform_version,
    timestamp: plan.timestamp,
    errored: plan.errored,
    complete: plan.complete,
    changes: plan.resource_changes.map(readChange),
    drift: plan.resource_drift.map(readChange),
    invocations: plan.action_invocations.map(readInvocation).sort(inTurn),
    prior: priorIn(plan.prior_state.values.root_module),
    variables: new Map(variables),
    outputs: new Map(
      Array.from(plan.output_changes, ([name, change]) => [name, { actions: change.actions, ...readSides(change) }]),
    ),
    checks: new Map(decided.map(({ address, status }) => [address.to_display, status])),
    unrepeated: unrepeatedIn(root, ""),
    plumb: plan.plumb && readPlumbExtension(plan.plumb),
  };
}

/** A move is a change, also of an object that the plan otherwise leaves alone. */
function withAllMoves(plan: NormalizedPlan): NormalizedPlan {
  if (!plan.plumb?.alsoMoved.length) return plan;
  const stored = new Map(plan.prior.flatMap(({ address, deposed, value }) => (deposed ? [] : [[address.id, value]])));
  const moves = plan.plumb.alsoMoved.map(({ address, previous }): NormalizedChange => {
    const value = stored.get(address.id) ?? nullValue();
    const unchanged = { actions: ["no-op"], before: value, after: value, reason: undefined, deposed: undefined };
    return { address, previous, ...unchanged, importing: false, importedBy: undefined };
  });
  return { ...plan, changes: [...plan.changes, ...moves] };
}

/**
 * Plan JSON does not mark the secrets that a provider copied, so they are guessed from the values that it does mark.
 */
function withGuessedCopies(plan: NormalizedPlan): NormalizedPlan {
  const { changes, drift, prior } = plan;
  const guess = guessAcross([...sidesOf([...changes, ...drift]), ...prior.map(({ value }) => value)]);
  const outputs = new Map(
    Array.from(plan.outputs, ([name, change]) => [
      name,
      { ...change, before: guess.output(change.before), after: guess.output(change.after) },
    ]),
  );
  const invocations = plan.invocations.map((one) => ({ ...one, config: guess.output(one.config) }));
  return {
    ...plan,
    invocations,
    changes: markSides(changes, guess.object),
    drift: markSides(drift, guess.object),
    outputs,
  };
}

const withCopiesFrom = <Read extends Sides>(original: Sides | undefined, read: Read): Read => {
  const side = (name: keyof Sides): Value => markPaths(read[name], original ? copiedPaths(original[name]) : [], COPIED);
  return { ...read, before: side("before"), after: side("after"), typed: original };
};

/** The JSON does not say that an import's id or identity is secret. */
function importMarks(change: Change | undefined): Marks {
  const key = change?.importing;
  return key && ("id" in key ? key.isSecret : key.identity.deepMarks) ? COPIED : 0;
}

/** Gives changes that were read from JSON the marks of copied secrets that the plan has for them. */
function withCopiesOf(own: readonly Change[], read: readonly NormalizedChange[]): NormalizedChange[] {
  const idOf = ({ address, deposed }: Change | NormalizedChange): string => `${address.id} ${deposed ?? ""}`;
  const byId = new Map(own.map((change) => [idOf(change), change]));
  return read.map((change) => {
    const original = byId.get(idOf(change));
    const { importedBy } = change;
    return {
      ...withCopiesFrom(original, change),
      importedBy: importedBy && withMarks(importedBy, importMarks(original)),
    };
  });
}

const ACCEPTED_INPUT = 'plumb reads a plan that plumb saved, or what "show -json PLANFILE" prints in any engine.';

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
export function normalizePlanJson(text: string, name: string): NormalizedPlan {
  let kind = otherKind(text);
  try {
    if (!kind) {
      const json = parseJson(text);
      kind = otherJson(json);
      if (!kind) return withGuessedCopies(withAllMoves(readPlan(json)));
    }
  } catch (caught) {
    kind = `is cut short or damaged (${reasonOf(caught)})`;
  }
  throw failure("not-a-plan", `${name} ${kind}. ${ACCEPTED_INPUT}`);
}

/** Converts a plan of plumb's. It goes through the same JSON reader as other engines' plans, and needs no provider. */
export function normalizePlan(plan: Plan): NormalizedPlan {
  const prior = [...plan.prior.instances.values()].flatMap(({ address, current, deposed }) =>
    [...(current ? [[undefined, current] as const] : []), ...deposed].map(([key, object]) => ({
      address,
      deposed: key,
      tainted: object.tainted,
      value: untypedValue(object),
    })),
  );
  const outputs = new Map(plan.outputs.map((output) => [output.name, output]));
  const configs = new Map(plan.invocations?.map(({ address, config }) => [address.id, config]));
  const read = readPlan(parseJson(writeJson(changesJson(plan))));
  return withAllMoves({
    ...read,
    prior,
    changes: withCopiesOf(plan.changes, read.changes),
    drift: withCopiesOf(plan.drift, read.drift),
    invocations: read.invocations.map((one) => ({ ...one, config: configs.get(one.address.id) ?? one.config })),
    outputs: new Map(Array.from(read.outputs, ([name, change]) => [name, withCopiesFrom(outputs.get(name), change)])),
    plumb: read.plumb && { ...read.plumb, revertedHotfixes: revertedHotfixesJson(plan) },
    secretKeys: plan.prior.notes.secretKeys,
    staleEchoes: plan.prior.notes.staleEchoes,
  });
}
