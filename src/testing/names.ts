import { posix } from "node:path";
import type { Surroundings } from "../config/early.ts";
import type { Module, Variable } from "../config/module.ts";
import { type Diagnostic, Failure, failure, Problems, warning } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import type { VariableOption, WorkspaceOptions } from "../engine/options.ts";
import { automaticFiles, type Given, givenVariables, rootValue } from "../engine/variables.ts";
import { remember } from "../graph/maps.ts";
import type { Context, Resolved } from "../language/context.ts";
import { evaluate } from "../language/evaluate.ts";
import { anyConstraint } from "../language/type-constraint.ts";
import { testConditions } from "../scope/conditions.ts";
import { parseExpression } from "../syntax/parse.ts";
import type { Attribute, Traversal } from "../syntax/tree.ts";
import { objectValue, SENSITIVE, type Value, withMarks } from "../values/value.ts";
import { nameIn, namesAfter, sharedTraversals, traversalsOfRun } from "./files/references.ts";
import type { RunBlock, TestFile } from "./files/test-file.ts";

export type Outside = {
  readonly workspace: WorkspaceOptions;
  readonly surroundings: Surroundings;
  readonly testDirectory: string;
  readonly variables: readonly VariableOption[];
};

/** What all the runs of one file can name. */
export type FileNames = {
  readonly file: TestFile;
  readonly outside: Outside;
  /** The outputs of each run that has ended. */
  readonly outputs: Map<string, ReadonlyMap<string, Value>>;
  /** Each of the file's variables is worked out once, so that `uuid()` gives every run the same. */
  readonly values: Map<string, Value>;
};

const untyped = (name: string, at: Range): Variable => ({
  ...{ name, at, constraint: anyConstraint, takesLiteralText: true, nullable: true, validations: [] },
  ...{ default: undefined, description: undefined, deprecated: undefined, sensitive: false, ephemeral: false },
});

/** With no type to go by, text from an option or the environment is an expression if it can be read as one. */
function undeclaredValue(given: Given): Value {
  const value = given.value();
  if (given.at || value.kind !== "string") return value;
  return new Problems().attempt(() => evaluate(parseExpression({ name: "", text: value.value }), {})) ?? value;
}

/** The variable files that load by themselves in the test directory, for the tests that are in it. */
function directoryFiles({ file, outside: { workspace, testDirectory } }: FileNames): VariableOption[] {
  if (testDirectory === "." || posix.dirname(file.name) !== testDirectory) return [];
  return automaticFiles(workspace.directory, testDirectory);
}

/** From the environment, variable files and options. A test may use a value that its module does not declare. */
function givenOutside(names: FileNames, run: RunBlock, module: Module): Map<string, Given> {
  const { file, outside } = names;
  const mentioned = namesAfter("var", [...sharedTraversals(file), ...traversalsOfRun(run)]);
  const declared = new Map([
    ...mentioned.map((name) => [name, untyped(name, run.at)] as const),
    ...module.variables,
    ...file.declared,
  ]);
  const options = outside.variables.filter((option) => "file" in option || declared.has(option.name));
  return givenVariables(outside.workspace, declared, [...options, ...directoryFiles(names)], () => {});
}

/** The variables of one run, and the names that the test file's own expressions may use in it. */
export class RunNames {
  readonly #names: FileNames;
  readonly #run: RunBlock;
  readonly #module: Module;
  readonly #outside: Map<string, Given>;
  readonly #own = new Map<string, Value>();

  constructor(names: FileNames, run: RunBlock, module: Module) {
    this.#names = names;
    this.#run = run;
    this.#module = module;
    this.#outside = givenOutside(names, run, module);
  }

  /** The run's own value for a variable, or else the file's, or else the one from outside. */
  variable(name: string): Value | undefined {
    const own = this.#run.variables.get(name);
    return own ? remember(this.#own, name, () => this.#known(own, this.shared)) : this.#ofFile(name);
  }

  /** For a run's `variables` and the file's provider blocks, where a run's own variables are not visible. */
  get shared(): Context {
    return this.#context((name) => this.#ofFile(name));
  }

  /** For mocks and overrides. */
  get own(): Context {
    return this.#context((name) => this.variable(name));
  }

  /** What the module is given. */
  given(): Map<string, Given> {
    const given = new Map<string, Given>();
    for (const name of this.#module.variables.keys()) {
      const value = this.variable(name);
      const written = this.#run.variables.get(name) ?? this.#names.file.variables.get(name);
      if (value) given.set(name, { value: () => value, at: written?.expression.range ?? this.#outside.get(name)?.at });
    }
    return given;
  }

  /** Warns of each of the run's variables that nothing reads, which is what a misspelt name looks like. */
  unused(): Diagnostic[] {
    const read = new Set(namesAfter("var", traversalsOfRun(this.#run)));
    const { variables } = this.#module;
    return [...this.#run.variables.values()]
      .filter(({ name }) => !variables.has(name) && !read.has(name))
      .map(({ name, nameRange }) => {
        const detail = `The module does not declare "${name}".${didYouMean(name, variables.keys())}`;
        return warning("Value for undeclared variable", detail, nameRange);
      });
  }

  #ofFile(name: string): Value | undefined {
    const { file, values } = this.#names;
    const written = file.variables.get(name);
    if (!written) return this.#fromOutside(name);
    const context = this.#context((used) => (used === name ? this.#fromOutside(used) : this.#ofFile(used)));
    return remember(values, name, () => this.#known(written, context));
  }

  #fromOutside(name: string): Value | undefined {
    const [declared, given] = [this.#names.file.declared.get(name), this.#outside.get(name)];
    if (!declared) {
      const inModule = this.#module.variables.get(name);
      return (
        given && (inModule ? withMarks(given.value(), inModule.sensitive ? SENSITIVE : 0) : undeclaredValue(given))
      );
    }
    const value = rootValue(declared, given);
    const context = this.#context((used) => (used === name ? value : this.#outside.get(used)?.value()));
    const problems = testConditions(declared.validations, "Invalid value for variable", context).flatMap(
      (verdict) => verdict.problems,
    );
    if (problems.length > 0) throw new Failure(problems);
    return value;
  }

  #known({ name, expression }: Attribute, context: Context): Value {
    const value = evaluate(expression, context);
    if (value.whollyKnown) return value;
    const detail = `The value for "${name}" is known only after an apply, and the run that it comes from only plans.`;
    throw failure("Reference to unknown value", detail, expression.range);
  }

  #context(variable: (name: string) => Value | undefined): Context {
    const { host } = this.#names.outside.surroundings;
    const resolve = (traversal: Traversal): Resolved => {
      const { root, range } = traversal;
      if (root === "run") return outputsOfRun(this.#names, traversal);
      if (root !== "var") {
        const detail = "Outside an assertion, a test file can refer only to variables and to earlier runs.";
        throw failure("Invalid reference", detail, range);
      }
      const value = variable(nameIn(traversal));
      if (value) return { value, steps: 1 };
      const detail = `"${nameIn(traversal)}" is not set in the file's variables block, by an option, or in a variable file.`;
      throw failure("Reference to unavailable variable", detail, range);
    };
    return { resolve, host: { ...host, planTime: new Date(), impure: (compute) => compute() } };
  }
}

export function outputsOfRun({ outputs }: FileNames, traversal: Traversal): Resolved {
  const found = outputs.get(nameIn(traversal));
  if (found) return { value: objectValue(found), steps: 1 };
  const detail = `The run "${nameIn(traversal)}" has not given its outputs yet.`;
  throw failure("Reference to unavailable run block", detail, traversal.range);
}
