import { failure } from "../diagnostics/diagnostic.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { VariableOption } from "../engine/options.ts";
import { parseJson } from "../values/json.ts";
import { impliedType, valueFromJson } from "../values/json-codec.ts";
import { MAX_JSON_DEPTH } from "../values/json-plain.ts";
import type { ApplyOptions, InitOptions, PlanOptions, WorkspaceOptions } from "./types.ts";

// Types do not bind a caller in JavaScript, and a mistyped `targets` that was ignored would plan everything.

type Rule = readonly [wanted: string, accepts: (value: unknown) => boolean];
type Options = WorkspaceOptions & InitOptions & PlanOptions & ApplyOptions;

const isText = (value: unknown): value is string => typeof value === "string";
const isTexts = (value: unknown): value is string[] => Array.isArray(value) && Array.from(value).every(isText);
/** Not a Map, a Date or the like, whose content JSON would lose. */
const isRecord = (value: unknown): value is Record<string, unknown> =>
  Object.prototype.toString.call(value) === "[object Object]";
const wholeFrom = (least: number): Rule => [
  `a whole number of at least ${least}`,
  (value) => Number.isSafeInteger(value) && Number(value) >= least,
];

const BOOLEAN: Rule = ["true or false", (value) => typeof value === "boolean"];
const TEXTS: Rule = ["an array of strings", isTexts];

const RULES: Readonly<Record<keyof Options, Rule>> = {
  env: [
    "an object of strings",
    (value) => isRecord(value) && Object.values(value).every((one) => one === undefined || isText(one)),
  ],
  signal: ["an AbortSignal", (value) => value instanceof AbortSignal],
  onEvent: ["a function", (value) => typeof value === "function"],
  variables: ["an object", isRecord],
  varFiles: TEXTS,
  parallelism: wholeFrom(1),
  lock: BOOLEAN,
  lockTimeoutMs: wholeFrom(0),
  targets: [
    "an array of one address or more: with none, the plan would cover everything",
    (value) => isTexts(value) && value.length > 0,
  ],
  excludes: TEXTS,
  replace: TEXTS,
  mode: [
    '"normal", "destroy" or "refresh-only"',
    (value) => value === "normal" || value === "destroy" || value === "refresh-only",
  ],
  refresh: BOOLEAN,
  incident: ["a reason, which is kept on record", (value) => isText(value) && value.trim() !== ""],
  upgrade: BOOLEAN,
  backend: BOOLEAN,
  backendConfig: TEXTS,
  reconfigure: BOOLEAN,
};

const CALL = ["signal", "onEvent"] as const;
const VARIABLES = [...CALL, "variables", "varFiles"] as const;
const LOCKED_RUN = [...VARIABLES, "parallelism", "lock", "lockTimeoutMs"] as const;

const ACCEPTED = {
  openWorkspace: ["env"],
  init: [...VARIABLES, "upgrade", "backend", "backendConfig", "reconfigure"],
  validate: [],
  plan: [...LOCKED_RUN, "targets", "excludes", "mode", "refresh", "replace"],
  loadPlan: [],
  guard: [...CALL, "incident"],
  apply: [...LOCKED_RUN, "incident"],
  drift: [...VARIABLES, "parallelism", "targets", "excludes"],
  state: VARIABLES,
} as const satisfies Record<string, readonly (keyof Options)[]>;

export type Method = keyof typeof ACCEPTED;

export function checkOptions(method: Method, options: unknown): void {
  if (!isRecord(options)) throw failure("Invalid option", `The options of ${method} must be an object.`);
  const accepted: readonly (keyof Options)[] = ACCEPTED[method];
  for (const [name, value] of Object.entries(options)) {
    const known = accepted.find((one) => one === name);
    if (!known) throw failure("Unknown option", `${method} has no option "${name}".${didYouMean(name, accepted)}`);
    const [wanted, accepts] = RULES[known];
    if (value !== undefined && !accepts(value)) throw failure("Invalid option", `"${name}" takes ${wanted}.`);
  }
}

/** `within` holds the arrays and objects around the value. */
function isJson(value: unknown, within: readonly unknown[] = []): boolean {
  if (value === null || isText(value) || typeof value === "boolean" || Number.isFinite(value)) return true;
  if (within.length >= MAX_JSON_DEPTH || within.includes(value)) return false;
  const fits = (part: unknown): boolean => isJson(part, [...within, value]);
  if (Array.isArray(value)) return Array.from(value).every(fits);
  return isRecord(value) && Object.values(value).every((part) => part === undefined || fits(part));
}

export function variablesOf({ variables = {}, varFiles = [] }: Pick<Options, "variables" | "varFiles">) {
  const values = Object.entries(variables).flatMap(([name, given]): VariableOption[] => {
    if (given === undefined) return [];
    if (!isJson(given)) throw failure("Invalid option", `The value of the variable "${name}" is not JSON data.`);
    const json = parseJson(JSON.stringify(given));
    return [{ name, value: valueFromJson(json, impliedType(json)) }];
  });
  return [...varFiles.map((file) => ({ file })), ...values];
}
