import * as v from "valibot";
import { failure } from "../base/diagnostic.ts";
import { didYouMean } from "../base/suggestion.ts";
import type { VariableOption } from "../config/variables.ts";
import { parseJson } from "../language/values/json.ts";
import { impliedType, valueFromJson } from "../language/values/json-codec.ts";
import { MAX_JSON_DEPTH } from "../language/values/json-plain.ts";
import type { StateMethodOptions } from "./state-types.ts";
import type { ApplyOptions, InitOptions, PlanOptions, TestOptions, WorkspaceOptions } from "./types.ts";

// Options are checked at run time: JavaScript callers have no types, and ignoring a mistyped `targets` would plan
// everything.

type Options = WorkspaceOptions & InitOptions & PlanOptions & ApplyOptions & TestOptions & StateMethodOptions;

/** `wanted` is for the error, in place of valibot's message, which would quote the value. */
type OptionRule<T> = readonly [wanted: string, schema: v.GenericSchema<unknown, T>];

/** True only for a plain object. JSON would lose the content of a Map, a Date or the like. */
const isRecord = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === "[object Object]";

const wholeFrom = (least: number): OptionRule<number> => [
  `a whole number of at least ${least}`,
  v.pipe(v.number(), v.safeInteger(), v.minValue(least)),
];

const BOOLEAN: OptionRule<boolean> = ["true or false", v.boolean()];
const TEXTS: OptionRule<string[]> = ["an array of strings", v.array(v.string())];
const FILE: OptionRule<string> = ["the name of a file", v.pipe(v.string(), v.nonEmpty())];
const ADDRESSES: OptionRule<string[]> = [
  "an array of one address or more: with none, the plan would cover everything",
  v.pipe(v.array(v.string()), v.nonEmpty()),
];
const SIGNAL: OptionRule<AbortSignal> = ["an AbortSignal", v.instance(AbortSignal)];

const RULES: { readonly [Name in keyof Required<Options>]: OptionRule<Options[Name]> } = {
  env: ["an object of strings", v.pipe(v.custom<unknown>(isRecord), v.record(v.string(), v.optional(v.string())))],
  signal: SIGNAL,
  stopSignal: SIGNAL,
  onEvent: ["a function", v.function()],
  // `variablesOf` checks each value, so that its error can name the variable.
  variables: ["an object", v.custom<Options["variables"]>(isRecord)],
  varFiles: TEXTS,
  parallelism: wholeFrom(1),
  lock: BOOLEAN,
  lockTimeoutMs: wholeFrom(0),
  targets: ADDRESSES,
  only: ADDRESSES,
  excludes: TEXTS,
  withDependents: BOOLEAN,
  minimalRefresh: BOOLEAN,
  replace: TEXTS,
  invoke: ["the address of an action", v.string()],
  mode: ['"normal", "destroy" or "refresh-only"', v.picklist(["normal", "destroy", "refresh-only"])],
  refresh: BOOLEAN,
  allowDeferral: BOOLEAN,
  incident: ["a reason, which is kept on record", v.pipe(v.string(), v.trim(), v.nonEmpty())],
  allow: TEXTS,
  contract: ["the text of a contract", v.string()],
  upgrade: BOOLEAN,
  backend: BOOLEAN,
  backendConfig: TEXTS,
  reconfigure: BOOLEAN,
  filter: TEXTS,
  testDirectory: ["a string", v.string()],
  generateConfigOut: FILE,
  generateMovesOut: FILE,
  destination: [
    "an object with variables and varFiles",
    v.strictObject({ variables: v.optional(v.custom<Options["variables"]>(isRecord)), varFiles: v.optional(TEXTS[1]) }),
  ],
  dryRun: BOOLEAN,
  force: BOOLEAN,
  allowMissing: BOOLEAN,
  orCreate: BOOLEAN,
  addresses: TEXTS,
  dismiss: TEXTS,
  journal: ['"merge" or "discard"', v.picklist(["merge", "discard"])],
};

const CALL = ["signal", "stopSignal", "onEvent"] as const;
const VARIABLES = [...CALL, "variables", "varFiles"] as const;
const EDIT = [...VARIABLES, "lock", "lockTimeoutMs"] as const;
const LOCKED_RUN = [...EDIT, "parallelism"] as const;
const SELECTION = ["targets", "only", "excludes", "refresh", "minimalRefresh"] as const;

const ACCEPTED = {
  openWorkspace: ["env"],
  init: [...VARIABLES, "upgrade", "backend", "backendConfig", "reconfigure"],
  validate: [],
  plan: [
    ...LOCKED_RUN,
    ...SELECTION,
    "withDependents",
    "mode",
    "replace",
    "invoke",
    "allowDeferral",
    "incident",
    "generateConfigOut",
    "generateMovesOut",
  ],
  loadPlan: ["variables", "varFiles"],
  guard: [...CALL, "incident", "allow", "contract"],
  contract: [],
  apply: [...LOCKED_RUN, "incident", "allow", "contract"],
  drift: [...VARIABLES, "parallelism", ...SELECTION],
  query: [...VARIABLES, "parallelism", "generateConfigOut"],
  test: [...VARIABLES, "parallelism", "filter", "testDirectory"],
  state: VARIABLES,
  outputs: VARIABLES,
  listState: [...VARIABLES, "addresses"],
  pullState: VARIABLES,
  pushState: [...EDIT, "force"],
  move: [...EDIT, "dryRun"],
  transfer: [...LOCKED_RUN, "dryRun", "destination"],
  forget: [...EDIT, "dryRun"],
  taint: [...EDIT, "allowMissing"],
  untaint: [...EDIT, "allowMissing"],
  import: LOCKED_RUN,
  replaceProvider: EDIT,
  recover: [...EDIT, "dismiss", "journal"],
  forceUnlock: VARIABLES,
  workspaces: VARIABLES,
  createWorkspace: VARIABLES,
  selectWorkspace: [...VARIABLES, "orCreate"],
  deleteWorkspace: [...EDIT, "force"],
} as const satisfies Record<string, readonly (keyof Options)[]>;

export type MethodName = keyof typeof ACCEPTED;

export function checkOptions(method: MethodName, options: unknown): void {
  if (!isRecord(options)) throw failure("invalid-option", `The options of ${method} must be an object.`);
  const accepted: readonly (keyof Options)[] = ACCEPTED[method];
  for (const [name, value] of Object.entries(options)) {
    const known = accepted.find((one) => one === name);
    if (!known) throw failure("unknown-option", `${method} has no option "${name}".${didYouMean(name, accepted)}`);
    const [wanted, schema] = RULES[known];
    if (value !== undefined && !v.is(schema, value)) throw failure("invalid-option", `"${name}" takes ${wanted}.`);
  }
}

/** `within` holds the arrays and objects around the value. */
function isJson(value: unknown, within: readonly unknown[] = []): boolean {
  if (value === null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value)) return true;
  if (within.length >= MAX_JSON_DEPTH || within.includes(value)) return false;
  const fits = (part: unknown): boolean => isJson(part, [...within, value]);
  if (Array.isArray(value)) return Array.from(value).every(fits);
  return isRecord(value) && Object.values(value).every((part) => part === undefined || fits(part));
}

export function variablesOf({ variables = {}, varFiles = [] }: Pick<Options, "variables" | "varFiles">) {
  const values = Object.entries(variables).flatMap(([name, given]): VariableOption[] => {
    if (given === undefined) return [];
    if (!isJson(given)) throw failure("invalid-option", `The value of the variable "${name}" is not JSON data.`);
    const json = parseJson(JSON.stringify(given));
    return [{ name, value: valueFromJson(json, impliedType(json)) }];
  });
  return [...varFiles.map((file) => ({ file })), ...values];
}
