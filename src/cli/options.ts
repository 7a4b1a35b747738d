import { failure } from "../base/diagnostic.ts";
import type { Variable } from "../config/module.ts";
import type { VariableOption } from "../config/variables.ts";
import type { PlanOptions, RunOptions, VariableOptions } from "../core/engine/options.ts";
import type { StateFiles } from "../state/backends/local/named-files.ts";
import { printPrompt } from "../views/apply.ts";
import { readAddressFile } from "./address-files.ts";
import type { CommandContext } from "./command.ts";
import { allowsInput } from "./environment.ts";
import { flag, type GivenFlag, type ParsedArguments } from "./flags.ts";

export const givenVariableFlags = {
  var: flag.list("'NAME=VALUE'", "Set a variable of the root module; may be repeated"),
  varFile: flag.list("FILE", "Set variables from a file; may be repeated"),
};

export const variableFlags = {
  ...givenVariableFlags,
  input: flag.boolean("Do not ask for variables that have no value", true),
};

export const lockFlags = {
  lock: flag.boolean("Do not lock the state, which is unsafe if others may use it", true),
  lockTimeout: flag.duration("Wait this long for the state's lock"),
};

export const runFlags = {
  ...variableFlags,
  ...lockFlags,
  parallelism: flag.limit("Run at most this many operations at once (default 10)"),
};

export const testDirectoryFlags = {
  testDirectory: flag.text("DIR", "Look for test files here, besides the module's own directory (default tests)"),
};

export const onlyJsonFlags = { json: flag.boolean("Print JSON, which is the only format") };

export const remoteVersionFlags = { ignoreRemoteVersion: flag.boolean("Has no effect, since it is for remote runs") };

export const localStateFlags = {
  state: flag.text("FILE", "Read and write this file in place of the local state"),
  stateOut: flag.text("FILE", "Write the new local state here, and leave the one that was read"),
  backup: flag.text("FILE", 'Keep the local state that is replaced in this file, or with "-" nowhere'),
};

export const selectionFlags = {
  target: flag.list("ADDRESS", "Plan only this resource or module and what it needs; may be repeated"),
  only: flag.list("ADDRESS", "Plan exactly this resource or module, and nothing that it needs; may be repeated"),
  targetFile: flag.list("FILE", "Read targets from a file, one on each line"),
  exclude: flag.list("ADDRESS", "Leave out this resource or module and what needs it; may be repeated"),
  excludeFile: flag.list("FILE", "Read exclusions from a file, one on each line"),
};

export const refreshFlags = {
  refresh: flag.boolean("Do not read objects again before planning", true),
  minimalRefresh: flag.boolean("Read again only the objects that change, or that use one that does"),
};

export const planningFlags = {
  destroy: flag.boolean("Plan to destroy every managed object"),
  refreshOnly: flag.boolean("Plan only to record in the state what has changed outside"),
  ...refreshFlags,
  allowDeferral: flag.boolean("Leave what cannot be planned yet for a later round"),
  ...selectionFlags,
  withDependents: flag.boolean("Also select the instances whose plan changes because of the selected ones"),
  replace: flag.list("ADDRESS", "Replace this instance even if it has not changed; may be repeated"),
  invoke: flag.list("ADDRESS", "Invoke this action, and change no object"),
};

type VariableFlagNames = { readonly text: string; readonly file: string };

function variableOption({ key, text }: GivenFlag, names: VariableFlagNames): VariableOption[] {
  if (key === names.file) return [{ file: text }];
  if (key !== names.text) return [];
  const equals = text.indexOf("=");
  const name = text.slice(0, Math.max(equals, 0));
  if (name !== "" && name === name.trim()) return [{ name, text: text.slice(equals + 1) }];
  // The text is not quoted, because it may be a secret that lost its name.
  throw failure(
    "invalid-var-option",
    "-var takes a name, then = with no space before it, then the value, as in -var 'region=eu'.",
  );
}

async function askFor(
  { name, description, sensitive, at }: Variable,
  { terminal, style, signal }: CommandContext,
): Promise<string> {
  const question = printPrompt({ title: `var.${name}`, explanation: description?.trim() ?? "" }, style);
  const answer = await terminal.ask(question, { hidden: sensitive, signal });
  if (answer !== undefined) return answer;
  throw failure(
    "no-value-for-required-variable",
    `No value was entered for "${name}". Set it with -var, -var-file or TF_VAR_${name}.`,
    at,
  );
}

/** The variables that two flags give, in the order in which they were typed. */
export const givenVariablesUnder = (given: readonly GivenFlag[], names: VariableFlagNames): VariableOption[] =>
  given.flatMap((one) => variableOption(one, names));

/** For a command that never asks for a variable. */
export const givenVariables = ({ given }: ParsedArguments<typeof givenVariableFlags>): VariableOptions => ({
  variables: givenVariablesUnder(given, { text: "var", file: "varFile" }),
});

export function variableOptions(context: CommandContext & ParsedArguments<typeof variableFlags>): VariableOptions {
  const mayAsk = context.flags.input && !context.streaming && allowsInput(context.env);
  return {
    ...givenVariables(context),
    ask: mayAsk ? (variable) => askFor(variable, context) : undefined,
  };
}

type RunCommandContext = CommandContext & ParsedArguments<typeof runFlags> & { readonly flags: StateFiles };

export function runOptions(context: RunCommandContext): RunOptions {
  const { flags, signal, stopSignal, reporter } = context;
  const { parallelism, lock, lockTimeout, state, stateOut, backup } = flags;
  return {
    ...variableOptions(context),
    stateFiles: { state, stateOut, backup },
    parallelism,
    lock,
    lockTimeoutMs: lockTimeout,
    signal,
    stopSignal,
    stopwatch: context.workspaceOptions.stopwatch,
    onEvent: reporter.event,
    onProgressCount: reporter.progressCount,
  };
}

export function selectionOptions({ flags, directory }: CommandContext & ParsedArguments<typeof selectionFlags>) {
  const gather = (typed: readonly string[], files: readonly string[]): string[] => [
    ...typed,
    ...files.flatMap((name) => readAddressFile(directory, name)),
  ];
  const targets = gather(flags.target, flags.targetFile);
  const excludes = gather(flags.exclude, flags.excludeFile);
  if (targets.length === 0 && flags.targetFile.length > 0) {
    throw failure(
      "no-targets-given",
      `${flags.targetFile.join(", ")} lists no address, and with none the plan would cover everything.`,
    );
  }
  return { targets, excludes, only: flags.only };
}

export function planOptions(context: RunCommandContext & ParsedArguments<typeof planningFlags>): PlanOptions {
  const { destroy, refreshOnly, refresh, minimalRefresh, replace, allowDeferral, withDependents } = context.flags;
  if (destroy && refreshOnly) {
    throw failure(
      "incompatible-plan-mode-options",
      "A plan either destroys or only refreshes. Drop -destroy or -refresh-only.",
    );
  }
  const [invoke, another] = context.flags.invoke;
  if (another !== undefined) throw failure("invalid-combination-of-arguments", "Give -invoke one action at a time.");
  const mode = destroy ? "destroy" : refreshOnly ? "refresh-only" : "normal";
  const selection = { ...selectionOptions(context), withDependents };
  return { ...runOptions(context), ...selection, mode, refresh, minimalRefresh, replace, allowDeferral, invoke };
}
