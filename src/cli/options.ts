import type { Variable } from "../config/module.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { PlanOptions, RunOptions, VariableOption, VariableOptions } from "../engine/options.ts";
import { printQuestion } from "../views/apply.ts";
import { readAddressFile } from "./address-files.ts";
import type { Session } from "./command.ts";
import { allowsInput } from "./environment.ts";
import { flag, type Given, type Parsed } from "./flags.ts";

export const variableFlags = {
  var: flag.list("'NAME=VALUE'", "Set a variable of the root module; may be repeated"),
  varFile: flag.list("FILE", "Set variables from a file; may be repeated"),
  input: flag.boolean("Do not ask for variables that have no value", true),
};

export const lockFlags = {
  lock: flag.boolean("Do not lock the state, which is unsafe if others may use it", true),
  lockTimeout: flag.duration("Wait this long for the state's lock"),
};

export const runFlags = {
  ...variableFlags,
  ...lockFlags,
  parallelism: flag.count("Run at most this many operations at once (default 10)"),
};

export const testDirectoryFlags = {
  testDirectory: flag.text("DIR", "Look for test files here, besides the module's own directory (default tests)"),
};

export const streamFlags = { json: flag.stream("Print one JSON object a line, and ask for nothing") };

export const selectionFlags = {
  target: flag.list("ADDRESS", "Plan only this resource or module and what it needs; may be repeated"),
  targetFile: flag.list("FILE", "Read targets from a file, one on each line"),
  exclude: flag.list("ADDRESS", "Leave out this resource or module and what needs it; may be repeated"),
  excludeFile: flag.list("FILE", "Read exclusions from a file, one on each line"),
};

export const planningFlags = {
  destroy: flag.boolean("Plan to destroy every managed object"),
  refreshOnly: flag.boolean("Plan only to record in the state what has changed outside"),
  refresh: flag.boolean("Do not read objects again before planning", true),
  ...selectionFlags,
  replace: flag.list("ADDRESS", "Replace this instance even if it has not changed; may be repeated"),
};

export const LACKING_RUN_FLAGS = [
  ...["json-into", "state", "state-out", "backup", "invoke", "allow-deferral"],
  ...["concise", "show-sensitive", "consolidate-warnings", "consolidate-errors"],
];

function variableOption({ key, text }: Given): VariableOption[] {
  if (key === "varFile") return [{ file: text }];
  if (key !== "var") return [];
  const equals = text.indexOf("=");
  const name = text.slice(0, Math.max(equals, 0));
  if (name !== "" && name === name.trim()) return [{ name, text: text.slice(equals + 1) }];
  // The text is not quoted, because it may be a secret that lost its name.
  throw failure(
    "Invalid -var option",
    "-var takes a name, then = with no space before it, then the value, as in -var 'region=eu'.",
  );
}

async function askFor(
  { name, description, sensitive, at }: Variable,
  { terminal, style, signal }: Session,
): Promise<string> {
  const question = printQuestion({ title: `var.${name}`, explanation: description?.trim() ?? "" }, style);
  const answer = await terminal.ask(question, { hidden: sensitive, signal });
  if (answer !== undefined) return answer;
  throw failure(
    "No value for required variable",
    `No value was entered for "${name}". Set it with -var, -var-file or TF_VAR_${name}.`,
    at,
  );
}

export function variableOptions(context: Session & Parsed<typeof variableFlags>): VariableOptions {
  const mayAsk = context.flags.input && !context.streaming && allowsInput(context.env);
  return {
    variables: context.given.flatMap(variableOption),
    ask: mayAsk ? (variable) => askFor(variable, context) : undefined,
  };
}

export function runOptions(context: Session & Parsed<typeof runFlags>): RunOptions {
  const { flags, signal, reporter } = context;
  const { parallelism, lock, lockTimeout } = flags;
  return {
    ...variableOptions(context),
    parallelism,
    lock,
    lockTimeoutMs: lockTimeout,
    signal,
    onEvent: reporter.event,
    onAdvance: reporter.advance,
  };
}

export function selectionOptions({ flags, directory }: Session & Parsed<typeof selectionFlags>) {
  const gather = (typed: readonly string[], files: readonly string[]): string[] => [
    ...typed,
    ...files.flatMap((name) => readAddressFile(directory, name)),
  ];
  const targets = gather(flags.target, flags.targetFile);
  const excludes = gather(flags.exclude, flags.excludeFile);
  if (targets.length === 0 && flags.targetFile.length > 0) {
    throw failure(
      "No targets given",
      `${flags.targetFile.join(", ")} lists no address, and with none the plan would cover everything.`,
    );
  }
  return { targets, excludes };
}

export function planOptions(context: Session & Parsed<typeof runFlags & typeof planningFlags>): PlanOptions {
  const { destroy, refreshOnly, refresh, replace } = context.flags;
  if (destroy && refreshOnly) {
    throw failure(
      "Incompatible plan mode options",
      "A plan either destroys or only refreshes. Drop -destroy or -refresh-only.",
    );
  }
  const mode = destroy ? "destroy" : refreshOnly ? "refresh-only" : "normal";
  return { ...runOptions(context), ...selectionOptions(context), mode, refresh, replace };
}
