// Evaluates a configuration: one pass over the reference graph, in which each node is worked out on demand, once in
// each module instance, after all that it refers to. Validation, plan, apply and the console each make their own pass,
// with a `Phase` that says what a resource's name stands for.
//
//   module "app" {                    # ./app holds:
//     source = "./app"                #   variable "size" {}
//     count  = 2                      #   resource "aws_instance" "web" { instance_type = var.size }
//     size   = local.size
//   }
//
// `ensure(module.app.aws_instance.web, root)` first expands the call, which makes a `ModuleFrame` for module.app[0] and
// one for module.app[1]. In each it evaluates var.size, after local.size in the root's frame, and then calls
// `phase.resource`. Values are kept in the frames, so evaluating an expression only looks names up and never waits.
//
// A node that fails records its errors here and blocks its dependents. All other nodes go on, so one run reports every
// independent error.

import { settle } from "../../base/concurrency.ts";
import { type Diagnostic, diagnosticsOf, error, Failure, present } from "../../base/diagnostic.ts";
import { type Eventually, isPending } from "../../base/eventually.ts";
import { getOrCreate } from "../../base/maps.ts";
import { Scheduler, type Task } from "../../base/scheduler.ts";
import type { Range } from "../../base/source.ts";
import { INSTANCES } from "../../base/stopwatch.ts";
import { type Expansion, expansionOf, placeholderExpansion, SINGLE } from "../../config/expansion.ts";
import type { ModuleTree, Repetition } from "../../config/module.ts";
import { expansionName, type GraphNode, type NodeOf } from "../../config/node.ts";
import type { Address, Key, ModuleInstance } from "../../language/addresses/address.ts";
import { bySourcePosition } from "../../language/diagnostic-order.ts";
import { evaluate } from "../../language/evaluation/evaluate.ts";
import { traversalsOf } from "../../language/syntax/references.ts";
import type { Expression } from "../../language/syntax/tree.ts";
import { COPIED, type Value } from "../../language/values/value.ts";
import { keyedStep } from "../../secrets/instance-keys.ts";
import { CheckTracker } from "./check-tracker.ts";
import { type Evaluator, type EvaluatorOptions, evaluator } from "./evaluator.ts";
import { type ExpressionPlace, enclosingFrame, idIn, type ModuleFrame, rootFrame } from "./frame.ts";
import { computeNode } from "./named-values.ts";
import { nodeNamed } from "./names.ts";
import type { Run } from "./run.ts";

const MAX_INSTANCES_PER_RUN = 500_000;

/** What differs between the ways of going over a configuration: validating, planning, applying, or reading state. */
export type Phase = EvaluatorOptions & {
  /**
   * `exact`: instance keys must be known. `tolerant`: a block whose keys are unknown is unknown.
   * `abstract`: variables are unknown, and one stand-in is all the instances of a block.
   */
  readonly keys: "exact" | "tolerant" | "abstract";
  /**
   * Whether a node also waits for edges that carry no value, such as `depends_on`. At apply the plan's operations keep
   * that order instead.
   */
  readonly keepsOrder: boolean;
  /** How a failed condition is reported, or whether conditions are skipped. */
  readonly conditions: "errors" | "warnings" | "untested";
  /** What the name of a resource block stands for in one module instance. */
  resource(node: NodeOf<"resource">, frame: ModuleFrame): Eventually<Value>;
  /** With `exact` keys: the failure that stops a block whose instances are not known. */
  unknownKeys?(node: GraphNode, frame: ModuleFrame, repetition: Repetition, value: Value): Failure;
  /** Called for each node in each frame, before its value is worked out. */
  visit?(node: GraphNode, frame: ModuleFrame): Eventually<void>;
};

const CANCELLED = error("operation-cancelled", "The run was interrupted, so nothing more was started.");
const TOO_MANY = error("too-many-instances", `The limit is ${MAX_INSTANCES_PER_RUN} in all. Split the configuration.`);

const NO_KEY: readonly Key[] = [null];
const NO_INSTANCES: Expansion = { kind: "enabled", known: true, elements: [] };

/** A failure without diagnostics, thrown to stop work whose cause has already been reported. */
export const alreadyReported = (): Failure => new Failure([]);

/** `node` works out a node, `references` only what it refers to, and `below` the node in every frame under this one. */
type NodeJob = {
  readonly kind: "node" | "references" | "below";
  readonly node: GraphNode;
  readonly frame: ModuleFrame;
};

type ErrorLocation = { readonly address?: string; readonly at?: Range | undefined };

type Memo<T> = Map<ModuleFrame, Map<GraphNode, T>>;

const emptyMap = <T>(): Map<GraphNode, T> => new Map();
const memoOf = <T>(memo: Memo<T>, frame: ModuleFrame): Map<GraphNode, T> => getOrCreate(memo, frame, emptyMap<T>);

/** Waits for every task, so that nothing is still running when a run ends. */
export async function all<T>(tasks: readonly Promise<T>[]): Promise<T[]> {
  const { values, errors } = await settle(tasks);
  if (errors.length > 0) throw errors.find((caught) => !(caught instanceof Failure)) ?? errors[0];
  return values;
}

/** One pass over the reference graph. Each node is worked out on demand, once in each module instance. */
export class Scope {
  readonly run: Run;
  readonly phase: Phase;
  readonly root: ModuleFrame;
  readonly checks: CheckTracker;
  readonly evaluate: Evaluator;
  /** The keys of each block that has been expanded, by its id in its module instance. */
  readonly expansions = new Map<string, readonly Key[]>();
  readonly #errors = new Set<Diagnostic>();
  readonly #scheduler = new Scheduler<NodeJob>({
    needs: (job, stage) => this.#needs(job, stage),
    perform: (job) => this.#perform(job),
  });
  readonly #tasks: Readonly<Record<NodeJob["kind"], Memo<Task<NodeJob>>>> = {
    node: new Map(),
    references: new Map(),
    below: new Map(),
  };
  readonly #expanded: Memo<Promise<Expansion>> = new Map();
  readonly #framesByKey = new Map<readonly ModuleFrame[], ReadonlyMap<Key | undefined, ModuleFrame>>();
  #instances = 0;

  constructor(run: Run, phase: Phase, checks = new CheckTracker(run.configuration.graph.nodes)) {
    this.run = run;
    this.phase = phase;
    this.root = rootFrame(run.configuration.root);
    this.checks = checks;
    this.evaluate = evaluator(run, phase);
  }

  /** The errors so far, sorted by source position so that their order does not depend on timing. */
  get errors(): Diagnostic[] {
    return [...this.#errors].sort(bySourcePosition);
  }

  get hasErrors(): boolean {
    return this.#errors.size > 0;
  }

  throwIfFailed(): void {
    if (this.#errors.size > 0) throw new Failure(this.errors);
  }

  /** Records the errors of a `Failure`. `where` supplies the address and range of those that have none. */
  report(caught: unknown, where: ErrorLocation = {}): void {
    for (const found of diagnosticsOf(caught)) {
      const isPlaced = found.address !== undefined || found === CANCELLED || found === TOO_MANY;
      this.#errors.add(isPlaced ? found : { ...found, address: where.address, at: found.at ?? where.at });
    }
  }

  /** Runs a step, reports its errors, and says whether it succeeded. */
  attempt(step: () => unknown, where?: ErrorLocation): Eventually<boolean> {
    const failed = (caught: unknown): boolean => {
      this.report(caught, where);
      return false;
    };
    try {
      const result = step();
      return isPending(result) ? result.then(() => true, failed) : true;
    } catch (caught) {
      return failed(caught);
    }
  }

  /**
   * Runs work on one instance within `-parallelism`. The work must not wait for another `limited` call, or the run
   * could deadlock.
   */
  limited<T>({ id }: Address, work: () => Promise<T>, priority?: number): Promise<T> {
    const { limit, signal, stopwatch } = this.run;
    const measured = stopwatch && this.phase.keys !== "abstract" ? () => stopwatch.measure(INSTANCES, id, work) : work;
    return limit(() => (signal?.aborted ? Promise.reject(new Failure([CANCELLED])) : measured()), priority);
  }

  value(expression: Expression, place: ExpressionPlace): Eventually<Value> {
    return this.evaluate(place, (context) => evaluate(expression, context));
  }

  /** Works out a node in a frame, or in every instance of its module below it. False if anything it needs failed. */
  ensure(node: GraphNode, frame: ModuleFrame): Promise<boolean> {
    return this.#scheduler.allSucceeded([this.#taskFor(node, frame)]);
  }

  /** Works out some nodes in every instance of their modules. */
  ensureEverywhere(nodes: readonly GraphNode[]): Promise<boolean> {
    return this.#scheduler.allSucceeded(nodes.map((node) => this.#taskFor(node, this.root)));
  }

  /** Works out all that a node refers to, and not the node. */
  prepare(node: GraphNode, frame: ModuleFrame): Promise<boolean> {
    return this.#scheduler.allSucceeded([this.#task("references", node, frame)]);
  }

  /** Works out only what one of a node's expressions refers to. */
  prepareFor({ edges }: GraphNode, frame: ModuleFrame, expression: Expression | undefined): Promise<boolean> {
    const mentioned = new Set(expression ? traversalsOf(expression) : []);
    const wanted = edges.filter(({ traversal }) => traversal && mentioned.has(traversal));
    return this.#scheduler.allSucceeded(
      wanted.map(({ to, sharedDepth }) => this.#taskFor(to, enclosingFrame(frame, sharedDepth))),
    );
  }

  /** The instances of a call, or undefined if they could not be worked out. */
  async children(frame: ModuleFrame, call: string): Promise<readonly ModuleFrame[] | undefined> {
    const expanded = await this.ensure(nodeNamed(this.run, frame, expansionName(call)), frame);
    return expanded ? frame.calls.get(call)?.frames : undefined;
  }

  /** The instances of a module. `wanted` is asked at each level, so that nothing is evaluated inside the others. */
  async framesOf(tree: ModuleTree, wanted: (instance: ModuleInstance) => boolean = () => true): Promise<ModuleFrame[]> {
    let frames = [this.root];
    for (const call of tree.path) {
      const below = await all(frames.map((frame) => this.children(frame, call)));
      frames = below.flatMap((found) => found ?? []).filter(({ instance }) => wanted(instance));
    }
    return frames;
  }

  /** The frame of a module instance, if that is declared. Nothing is evaluated inside any other. */
  async findFrame({ path, keys }: ModuleInstance): Promise<ModuleFrame | undefined> {
    let frame: ModuleFrame | undefined = this.root;
    for (const [depth, call] of path.entries()) {
      if (!frame) break;
      const siblings: readonly ModuleFrame[] | undefined =
        frame.calls.get(call)?.frames ?? (await this.children(frame, call));
      if (!siblings) throw alreadyReported();
      const byKey = (): Map<Key | undefined, ModuleFrame> =>
        new Map(siblings.map((sibling) => [sibling.instance.keys[depth], sibling]));
      frame = getOrCreate(this.#framesByKey, siblings, byKey).get(keys[depth]);
    }
    return frame;
  }

  /** The frame of a module instance that is known to be declared. */
  async frameOf(module: ModuleInstance): Promise<ModuleFrame> {
    return present(await this.findFrame(module), `the frame of ${module.id}`);
  }

  /** The instances of a block whose references are ready. */
  expand(node: GraphNode, frame: ModuleFrame, repetition: Repetition | undefined): Eventually<Expansion> {
    if (this.mockedOutputs(frame)) return this.#keep(node, frame, NO_INSTANCES);
    if (!repetition) return this.#withinLimit(this.#keep(node, frame, SINGLE));
    const repeat = () => this.#repeat(node, frame, repetition).then((found) => this.#keep(node, frame, found));
    // Sibling blocks have been counted by then too, so a run with too many instances stops before it plans them.
    return getOrCreate(memoOf(this.#expanded, frame), node, repeat).then((found) => this.#withinLimit(found));
  }

  #withinLimit(expansion: Expansion): Expansion {
    if (this.#instances > MAX_INSTANCES_PER_RUN) throw new Failure([TOO_MANY]);
    return expansion;
  }

  #keep(node: GraphNode, frame: ModuleFrame, expansion: Expansion): Expansion {
    const id = idIn(frame, node);
    if (!this.expansions.has(id)) this.#instances += expansion.elements.length;
    this.#noteKeys(node, expansion);
    if (expansion.known)
      this.expansions.set(id, expansion === SINGLE ? NO_KEY : expansion.elements.map(({ key }) => key));
    return expansion;
  }

  #noteKeys(node: GraphNode, { kind, elements }: Expansion): void {
    const { redactor } = this.run;
    const isSecret = ((elements[0]?.name.marks ?? 0) & COPIED) !== 0;
    if (kind !== "for_each" || (!isSecret && redactor.keys.size === 0)) return;
    for (const { key } of elements) {
      if (node.kind === "resource" || node.kind === "action")
        redactor.learnKey(keyedStep(node.block.type, node.block.name, key), isSecret);
      if (node.kind === "expansion") redactor.learnKey(keyedStep("module", node.call.name, key), isSecret);
    }
  }

  /**
   * The outputs of a module instance that a test overrides. Validation ignores overrides and checks the module itself.
   */
  mockedOutputs({ instance }: ModuleFrame): ReadonlyMap<string, Value> | undefined {
    return this.phase.keys === "abstract" ? undefined : this.run.mocks?.outputs(instance);
  }

  #task(kind: NodeJob["kind"], node: GraphNode, frame: ModuleFrame): Task<NodeJob> {
    const tasks = memoOf(this.#tasks[kind], frame);
    const known = tasks.get(node);
    if (known) return known;
    const task = this.#scheduler.add({ kind, node, frame });
    tasks.set(node, task);
    return task;
  }

  #taskFor(node: GraphNode, top: ModuleFrame): Task<NodeJob> {
    return this.#task(node.tree.path.length > top.tree.path.length ? "below" : "node", node, top);
  }

  #needs({ kind, node, frame }: NodeJob, stage: number): Task<NodeJob>[] | undefined {
    if (kind === "below") {
      const call = node.tree.path[frame.tree.path.length] ?? "";
      if (stage === 0) return [this.#task("node", nodeNamed(this.run, frame, expansionName(call)), frame)];
      return stage === 1 ? frame.calls.get(call)?.frames.map((inner) => this.#taskFor(node, inner)) : undefined;
    }
    if (stage > 0) return undefined;
    const needed: Task<NodeJob>[] = [];
    for (const edge of node.edges) {
      if (this.phase.keepsOrder || edge.kind === "value")
        needed.push(this.#taskFor(edge.to, enclosingFrame(frame, edge.sharedDepth)));
    }
    return needed;
  }

  #perform({ kind, node, frame }: NodeJob): Eventually<boolean> {
    const { unusedProviders, invalidReferences } = this.run.configuration.graph;
    if (kind === "node" && unusedProviders.has(node)) return true;
    const invalid = kind === "below" ? undefined : invalidReferences.get(node);
    if (invalid) return this.attempt(() => Promise.reject(new Failure(invalid)));
    return kind !== "node" || this.attempt(() => computeNode(this, node, frame), { at: node.at });
  }

  async #repeat(node: GraphNode, frame: ModuleFrame, repetition: Repetition): Promise<Expansion> {
    const value = await this.value(repetition.expression, { frame });
    if (this.#instances > MAX_INSTANCES_PER_RUN) throw new Failure([TOO_MANY]);
    const expansion = expansionOf(repetition, value, { takesLists: node.kind === "import" });
    if (this.phase.keys === "abstract") return placeholderExpansion(repetition.kind);
    if (!expansion.known && this.phase.keys === "exact")
      throw present(this.phase.unknownKeys, "a failure for unknown keys")(node, frame, repetition, value);
    return expansion;
  }
}
