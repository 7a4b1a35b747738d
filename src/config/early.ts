import { homedir } from "node:os";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Context, Host } from "../language/context.ts";
import { diskFiles } from "../language/disk.ts";
import { evaluate } from "../language/evaluate.ts";
import type { Traversal } from "../syntax/tree.ts";
import { stringValue, type Value } from "../values/value.ts";
import type { ModuleTree, Variable } from "./module.ts";
import { referenceOf } from "./references.ts";
import { finalValue } from "./variable-value.ts";

/** What is known before any provider runs. */
export type Surroundings = {
  readonly workspace: string;
  readonly invokedFrom: string;
  readonly host: Host;
};

export type EarlyInputs = Surroundings & { rootVariable(variable: Variable): Value };

/** What functions can reach while no provider runs and nothing is planned. */
export const earlyHost = (directory: string, home = homedir()): Host => ({
  directory,
  home,
  files: diskFiles(directory),
  planTime: undefined,
  impure: () => undefined,
  providerFunction: () => undefined,
});

export function pathValue(name: string, tree: ModuleTree, { invokedFrom }: Surroundings): Value {
  let top = tree;
  while (name === "root" && top.caller) top = top.caller.parent;
  return stringValue(name === "cwd" ? invokedFrom : top.directory);
}

/** For a module's source and the backend's settings, which may use variables and locals but no objects. */
export function earlyContext(tree: ModuleTree, inputs: EarlyInputs, resolving: readonly object[] = []): Context {
  const find = (traversal: Traversal): Value | undefined => {
    const reference = referenceOf(traversal);
    if (reference.kind === "path") return pathValue(reference.name, tree, inputs);
    if (reference.kind === "terraform" && reference.name === "workspace") return stringValue(inputs.workspace);
    if (reference.kind === "local") {
      const local = tree.module.locals.get(reference.name);
      if (!local || resolving.includes(local)) return undefined;
      return evaluate(local.expression, earlyContext(tree, inputs, [...resolving, local]));
    }
    const variable = reference.kind === "var" ? tree.module.variables.get(reference.name) : undefined;
    if (!variable || !tree.caller) return variable && inputs.rootVariable(variable);
    const given = tree.caller.call.inputs.get(variable.name)?.expression;
    const value = given && evaluate(given, earlyContext(tree.caller.parent, inputs));
    return finalValue(variable, value, given?.range ?? tree.caller.call.at);
  };
  return {
    host: inputs.host,
    resolve(traversal) {
      const value = find(traversal);
      if (value) return { value, steps: 1 };
      throw failure(
        "Dynamic value in static context",
        "This is needed before anything is planned, so it can use only declared variables, locals and path values.",
        traversal.range,
      );
    },
  };
}
