import { type ModulePath, modulePathId } from "../addresses/address.ts";
import { type Diagnostic, error, failure, Problems } from "../diagnostics/diagnostic.ts";
import type { SourceFile } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { remember } from "../graph/maps.ts";
import { evaluate } from "../language/evaluate.ts";
import type { Expression } from "../syntax/tree.ts";
import { type EarlyInputs, earlyContext } from "./early.ts";
import type { Module, ModuleCall, ModuleTree } from "./module.ts";
import { checkPassedProviders } from "./providers.ts";
import { readModule } from "./read-module.ts";
import type { Sources } from "./sources.ts";

export const MAX_MODULE_DEPTH = 100;
export const MAX_MODULE_CALLS = 50_000;

export type ModuleRequest = {
  readonly path: ModulePath;
  readonly call: ModuleCall;
  readonly source: string;
  readonly version: string | undefined;
  readonly parentDirectory: string;
};

/** Gives the directory that holds a called module, or throws a `Failure`. */
export type Locator = (request: ModuleRequest) => string;

export type LoadedModules = {
  readonly root: ModuleTree;
  /** By the id of their paths, each after its parent. */
  readonly trees: ReadonlyMap<string, ModuleTree>;
  readonly files: readonly SourceFile[];
};

/** Reads directories as modules. One that is called many times is read once. */
export type ModuleReader = {
  read(directory: string): Module | undefined;
  readonly files: readonly SourceFile[];
};

export function moduleReader(sources: Sources, level: string, warn: (warning: Diagnostic) => void): ModuleReader {
  const modules = new Map<string, Module | null>();
  const files: SourceFile[] = [];
  const read = (directory: string): Module | null => {
    const found = sources(directory);
    if (!found) return null;
    files.push(...found);
    return readModule(found, level, warn);
  };
  return { files, read: (directory) => remember(modules, directory, () => read(directory)) ?? undefined };
}

export function rootTree(reader: ModuleReader, directory = "."): ModuleTree {
  const module = reader.read(directory);
  if (!module) throw failure("Failed to read module directory", "The working directory does not exist.");
  return { path: [], directory, module, caller: undefined, children: new Map() };
}

function earlyText(expression: Expression, what: string, parent: ModuleTree, inputs: EarlyInputs): string {
  const value = evaluate(expression, earlyContext(parent, inputs));
  if (value.kind === "string" && !value.marks) return value.value;
  const detail = `A module's ${what} must be a string that is known in advance and is not sensitive.`;
  throw failure(`Invalid module ${what}`, detail, expression.range);
}

function checkInputs(call: ModuleCall, { variables }: Module, problems: Problems): void {
  for (const [name, { nameRange }] of call.inputs) {
    if (variables.has(name)) continue;
    const detail = `An argument named "${name}" is not expected here.${didYouMean(name, variables.keys())}`;
    problems.add(error("Unsupported argument", detail, nameRange));
  }
  for (const [name, variable] of variables) {
    if (variable.default || call.inputs.has(name)) continue;
    problems.add(error("Missing required argument", `The module needs a value for "${name}".`, call.at));
  }
}

function requireFinite(request: ModuleRequest, directory: string, parent: ModuleTree, loaded: number): void {
  const { path, call } = request;
  for (let above: ModuleTree | undefined = parent; above; above = above.caller?.parent) {
    if (above.directory !== directory) continue;
    const detail = `${modulePathId(path)} is the module in "${directory}", which is already being called here.`;
    throw failure("Module calls itself", detail, call.source.range);
  }
  if (path.length <= MAX_MODULE_DEPTH && loaded < MAX_MODULE_CALLS) return;
  const detail = `The limits are ${MAX_MODULE_DEPTH} levels of modules and ${MAX_MODULE_CALLS} calls in all.`;
  throw failure("Too many modules", detail, call.at);
}

export function loadModules(
  reader: ModuleReader,
  locate: Locator,
  inputs: EarlyInputs,
  rootDirectory = ".",
): LoadedModules {
  const problems = new Problems();
  const trees = new Map<string, ModuleTree>();

  const adopt = (tree: Omit<ModuleTree, "children">): ModuleTree => {
    const children = new Map<string, ModuleTree>();
    const parent: ModuleTree = { ...tree, children };
    trees.set(modulePathId(tree.path), parent);
    for (const call of tree.module.calls.values()) {
      if (trees.size >= MAX_MODULE_CALLS && problems.failed) break;
      problems.attempt(() => children.set(call.name, loadChild(parent, call)));
    }
    return parent;
  };

  const loadChild = (parent: ModuleTree, call: ModuleCall): ModuleTree => {
    const source = earlyText(call.source, "source", parent, inputs);
    const version = call.version && earlyText(call.version, "version", parent, inputs);
    const request = { path: [...parent.path, call.name], call, source, version, parentDirectory: parent.directory };
    const directory = locate(request);
    requireFinite(request, directory, parent, trees.size);
    const module = reader.read(directory);
    if (!module) {
      const detail = `The directory "${directory}" does not exist. Correct the source, or run "plumb init".`;
      throw failure("Unreadable module directory", detail, call.source.range);
    }
    checkInputs(call, module, problems);
    const child = adopt({ path: request.path, directory, module, caller: { parent, call, source } });
    checkPassedProviders(child, problems);
    return child;
  };

  const root = adopt(rootTree(reader, rootDirectory));
  problems.throwIfFailed();
  return { root, trees, files: reader.files };
}
