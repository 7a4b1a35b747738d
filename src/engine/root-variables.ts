import type { Module } from "../config/module.ts";
import { type Diagnostic, error, Problems, warning } from "../diagnostics/diagnostic.ts";
import type { Basis } from "../plan/plan.ts";
import { identical } from "../values/equality.ts";
import type { Value } from "../values/value.ts";
import type { VariableOption, WorkspaceOptions } from "./options.ts";
import { type Given, givenByOptions, givenVariables, missingValue, rootValue } from "./variables.ts";

type Declared = Module["variables"];
type Warn = (warning: Diagnostic) => void;

/** Converted and marked. With `allowsMissing`, a variable without a value is left out, and so is unknown. */
export function rootValues(
  declared: Declared,
  given: ReadonlyMap<string, Given>,
  { allowsMissing = false } = {},
): Map<string, Value> {
  const problems = new Problems();
  const values = new Map<string, Value>();
  for (const [name, variable] of declared) {
    if (allowsMissing && !variable.default && !given.has(name)) continue;
    problems.attempt(() => values.set(name, rootValue(variable, given.get(name))));
  }
  problems.throwIfFailed();
  return values;
}

export function warnOfDeprecated(declared: Declared, given: ReadonlyMap<string, Given>, warn: Warn): void {
  for (const [name, { deprecated, at }] of declared) {
    if (deprecated !== undefined && given.has(name)) warn(warning("Deprecated variable got a value", deprecated, at));
  }
}

/** What a plan keeps of its variables. */
export function savedVariables(
  declared: Declared,
  given: ReadonlyMap<string, Given>,
): Pick<Basis, "variables" | "ephemeralVariables"> {
  const variables = new Map<string, Value>();
  const ephemeralVariables: string[] = [];
  for (const [name, variable] of declared) {
    const value = given.get(name)?.value() ?? variable.default;
    if (value && !variable.ephemeral) variables.set(name, value);
    else if (given.has(name) && value?.kind !== "null") ephemeralVariables.push(name);
  }
  return { variables, ephemeralVariables };
}

export const givenInPlan = ({ variables }: Basis): Map<string, Given> =>
  new Map(Array.from(variables, ([name, value]) => [name, { value: () => value, at: undefined }]));

/** The plan's own variables, and the ephemeral ones as they are given now. An option may repeat a value, not change it. */
export function givenForSavedPlan(
  workspace: WorkspaceOptions,
  declared: Declared,
  basis: Basis,
  options: readonly VariableOption[],
  warn: Warn,
): Map<string, Given> {
  const problems = new Problems();
  const given = givenInPlan(basis);
  for (const [name, repeated] of givenByOptions(workspace.directory, declared, options, warn)) {
    const variable = declared.get(name);
    if (
      !variable ||
      variable.ephemeral ||
      identical(rootValue(variable, repeated), rootValue(variable, given.get(name)))
    )
      continue;
    const detail = `The plan was made with another value for "${name}". Leave it out here, or make a new plan.`;
    problems.add(error("Can't change variable when applying a saved plan", detail));
  }
  const ephemeral = [...declared.values()].filter((variable) => variable.ephemeral);
  const now = ephemeral.length > 0 ? givenVariables(workspace, declared, options, () => {}) : undefined;
  for (const variable of ephemeral) {
    const value = now?.get(variable.name);
    if (value) given.set(variable.name, value);
    else if (basis.ephemeralVariables.includes(variable.name)) {
      const detail = `The ephemeral variable "${variable.name}" was set for the plan, which does not keep it. Set it again.`;
      problems.add({ ...missingValue(variable), detail });
    }
  }
  problems.throwIfFailed();
  return given;
}
