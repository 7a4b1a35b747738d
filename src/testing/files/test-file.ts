import type { Mode } from "../../addresses/address.ts";
import type { Pattern } from "../../addresses/pattern.ts";
import type { Condition, LocalProvider, ModuleCall, Variable } from "../../config/module.ts";
import type { Range } from "../../diagnostics/source.ts";
import type { PlanOptions } from "../../engine/options.ts";
import type { Attribute, Body, Expression } from "../../syntax/tree.ts";

/** Values for what a provider would have computed. */
export type Preset = {
  readonly values: Expression | undefined;
  /** When they become known. Absent, it is as the mock provider says, or else at apply. */
  readonly during: "plan" | "apply" | undefined;
  readonly at: Range;
};

/** For a module, the values are its outputs. */
export type Override = Preset & { readonly target: Pattern };

export type Mock = {
  /** By `presetKey`. */
  readonly defaults: ReadonlyMap<string, Preset>;
  readonly overrides: readonly Override[];
  readonly during: Preset["during"];
};

export const presetKey = (mode: Mode, type: string): string => `${mode} ${type}`;

export type TestProvider = { readonly name: string; readonly alias: string | undefined; readonly at: Range } & (
  | { readonly kind: "real"; readonly body: Body }
  | { readonly kind: "mock"; readonly mock: Mock }
);

/** An entry of `expect_failures`. `name` is that of its node, and `instance` its address if it has a key. */
export type Expectation = { readonly name: string; readonly instance: string | undefined; readonly at: Range };

export type RunBlock = {
  readonly name: string;
  readonly at: Range;
  readonly command: "plan" | "apply";
  readonly planOptions: Pick<PlanOptions, "mode" | "refresh" | "targets" | "replace">;
  readonly variables: ReadonlyMap<string, Attribute>;
  /** The module to run in place of the one under test. */
  readonly module: ModuleCall | undefined;
  readonly providers: readonly { readonly inChild: LocalProvider; readonly inParent: LocalProvider }[] | undefined;
  readonly assertions: readonly Condition[];
  readonly expected: readonly Expectation[];
  readonly overrides: readonly Override[];
  /** Runs with the same key work on the same state. */
  readonly stateKey: string;
  readonly parallel: boolean;
};

export type TestFile = {
  /** From the working directory. */
  readonly name: string;
  /** Its `variable` blocks, which give types and defaults to values from outside. */
  readonly declared: ReadonlyMap<string, Variable>;
  readonly variables: ReadonlyMap<string, Attribute>;
  /** By `name` or `name.alias`. */
  readonly providers: ReadonlyMap<string, TestProvider>;
  readonly overrides: readonly Override[];
  readonly runs: readonly RunBlock[];
};
