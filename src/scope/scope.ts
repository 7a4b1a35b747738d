import type { Address, Key, ModuleInstance } from "../addresses/address.ts";
import type { ModuleTree, Repetition } from "../config/module.ts";
import { expansionName, type Node, type NodeOf } from "../config/node.ts";
import { type Diagnostic, diagnosticsOf, error, Failure, present } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { Agenda, type Task } from "../graph/agenda.ts";
import { settle } from "../graph/concurrency.ts";
import { remember } from "../graph/maps.ts";
import { INSTANCES } from "../graph/stopwatch.ts";
import { evaluate } from "../language/evaluate.ts";
import { traversalsOf } from "../syntax/references.ts";
import type { Expression } from "../syntax/tree.ts";
import { compareText } from "../values/text.ts";
import type { Value } from "../values/value.ts";
import { CheckLedger } from "./check-ledger.ts";
import { type Evaluator, type EvaluatorOptions, evaluator } from "./evaluator.ts";
import { type Expansion, expansionOf, notKnownYet, SINGLE, standIn } from "./expansion.ts";
import { enclosing, type Frame, idIn, type Place, rootFrame } from "./frame.ts";
import { computeNode } from "./named-values.ts";
import { nodeNamed } from "./names.ts";
import type { Run } from "./run.ts";

export const MAX_INSTANCES_PER_RUN = 500_000;

/** What differs between the ways of going over a configuration: validating, planning, applying, or reading state. */
export type Phase = EvaluatorOptions & {
  /**
   * `exact`: instance keys must be known. `tolerant`: a block whose keys are unknown is unknown.
   * `abstract`: variables are unknown, and one stand-in is all the instances of a block.
   */
  readonly keys: "exact" | "tolerant" | "abstract";
  /** Whether a node also waits for what it does not read. At apply the plan's operations hold that order instead. */
  readonly keepsOrder: boolean;
  /** What a failed condition is. */
  readonly conditions: "errors" | "warnings" | "untested";
  /** What the name of a resource block stands for in one module instance. */
  resource(node: NodeOf<"resource">, frame: Frame): Promise<Value>;
  /** Called for each node in each frame, before its value is worked out. */
  visit?(node: Node, frame: Frame): Promise<void> | void;
};

const CANCELLED = error("Operation cancelled", "The run was interrupted, so nothing more was started.");
const TOO_MANY = error("Too many instances", `The limit is ${MAX_INSTANCES_PER_RUN} in all. Split the configuration.`);

const NO_KEY: readonly Key[] = [null];
const NO_INSTANCES: Expansion = { kind: "enabled", known: true, elements: [] };

/** Thrown where the cause has been reported already. */
export const alreadyReported = (): Failure => new Failure([]);

/** `node` works out a node, `references` only what it refers to, and `below` the node in every frame under this one. */
type Job = { readonly kind: "node" | "references" | "below"; readonly node: Node; readonly frame: Frame };

type Where = { readonly address?: string; readonly at?: Range | undefined };

type Memo<T> = Map<Frame, Map<Node, T>>;

const memoOf = <T>(memo: Memo<T>, frame: Frame): Map<Node, T> => remember(memo, frame, () => new Map());

/** Waits for every task, so that nothing is still running when a run ends. */
export async function all<T>(tasks: readonly Promise<T>[]): Promise<T[]> {
  const { values, errors } = await settle(tasks);
  if (errors.length > 0) throw errors.find((caught) => !(caught instanceof Failure)) ?? errors[0];
  return values;
}

const byPlace = (a: Diagnostic, b: Diagnostic): number =>
  compareText(a.at?.file.name ?? "", b.at?.file.name ?? "") ||
  (a.at?.start ?? 0) - (b.at?.start ?? 0) ||
  compareText(a.address ?? "", b.address ?? "");

/** One pass over the reference graph. Each node is worked out on demand, once in each module instance. */
export class Scope {
  readonly run: Run;
  readonly phase: Phase;
  readonly root: Frame;
  readonly checks: CheckLedger;
  readonly evaluate: Evaluator;
  /** The keys of each block that has been expanded, by its id in its module instance. */
  readonly expansions = new Map<string, readonly Key[]>();
  readonly #errors = new Set<Diagnostic>();
  readonly #agenda = new Agenda<Job>({
    needs: (job, stage) => this.#needs(job, stage),
    perform: (job) => this.#perform(job),
  });
  readonly #tasks: Readonly<Record<Job["kind"], Memo<Task<Job>>>> = {
    node: new Map(),
    references: new Map(),
    below: new Map(),
  };
  readonly #expanded: Memo<Promise<Expansion>> = new Map();
  readonly #frames = new Map<string, Frame>();
  #instances = 0;

  constructor(run: Run, phase: Phase, checks = new CheckLedger(run.configuration.graph.nodes)) {
    this.run = run;
    this.phase = phase;
    this.root = rootFrame(run.configuration.root);
    this.checks = checks;
    this.evaluate = evaluator(run, phase);
  }

  /** In the order of the source, not of their discovery. */
  get errors(): Diagnostic[] {
    return [...this.#errors].sort(byPlace);
  }

  throwIfFailed(): void {
    if (this.#errors.size > 0) throw new Failure(this.errors);
  }

  /** Keeps the errors of a `Failure`, with `where` for those that say no better. */
  report(caught: unknown, where: Where = {}): void {
    for (const found of diagnosticsOf(caught)) {
      const isPlaced = found.address !== undefined || found === CANCELLED || found === TOO_MANY;
      this.#errors.add(isPlaced ? found : { ...found, address: where.address, at: found.at ?? where.at });
    }
  }

  /** Runs a step, reports its errors, and says whether it succeeded. */
  async attempt(step: () => Promise<unknown>, where?: Where): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (caught) {
      this.report(caught, where);
      return false;
    }
  }

  /** Work on one instance, within the run's parallelism. It must not wait for other such work. */
  limited<T>({ id }: Address, work: () => Promise<T>): Promise<T> {
    const { limit, signal, stopwatch } = this.run;
    const measured = stopwatch && this.phase.keys !== "abstract" ? () => stopwatch.measure(INSTANCES, id, work) : work;
    return limit(() => (signal?.aborted ? Promise.reject(new Failure([CANCELLED])) : measured()));
  }

  value(expression: Expression, place: Place): Promise<Value> {
    return this.evaluate(place, (context) => evaluate(expression, context));
  }

  /** Works out a node in a frame, or in every instance of its module below it. False if anything it needs failed. */
  ensure(node: Node, frame: Frame): Promise<boolean> {
    return this.#agenda.outcome([this.#taskFor(node, frame)]);
  }

  /** Works out some nodes in every instance of their modules. */
  ensureEverywhere(nodes: readonly Node[]): Promise<boolean> {
    return this.#agenda.outcome(nodes.map((node) => this.#taskFor(node, this.root)));
  }

  /** Works out all that a node refers to, and not the node. */
  prepare(node: Node, frame: Frame): Promise<boolean> {
    return this.#agenda.outcome([this.#task("references", node, frame)]);
  }

  /** Works out only what one of a node's expressions refers to. */
  prepareFor({ edges }: Node, frame: Frame, expression: Expression | undefined): Promise<boolean> {
    const mentioned = new Set(expression ? traversalsOf(expression) : []);
    const wanted = edges.filter(({ traversal }) => traversal && mentioned.has(traversal));
    return this.#agenda.outcome(wanted.map(({ to, shared }) => this.#taskFor(to, enclosing(frame, shared))));
  }

  /** The instances of a call, or undefined if they could not be worked out. */
  async children(frame: Frame, call: string): Promise<readonly Frame[] | undefined> {
    const expanded = await this.ensure(nodeNamed(this.run, frame, expansionName(call)), frame);
    return expanded ? frame.calls.get(call)?.frames : undefined;
  }

  /** The instances of a module. `wanted` is asked at each level, so that nothing is evaluated inside the others. */
  async framesOf(tree: ModuleTree, wanted: (instance: ModuleInstance) => boolean = () => true): Promise<Frame[]> {
    let frames = [this.root];
    for (const call of tree.path) {
      const below = await all(frames.map((frame) => this.children(frame, call)));
      frames = below.flatMap((found) => found ?? []).filter(({ instance }) => wanted(instance));
    }
    return frames;
  }

  /** The frame of a module instance that is known to be declared. */
  async frameOf({ path, keys }: ModuleInstance): Promise<Frame> {
    let frame = this.root;
    for (const [depth, call] of path.entries()) {
      const siblings = await this.children(frame, call);
      if (!siblings) throw alreadyReported();
      const idOf = (key: Key | undefined): string => JSON.stringify([frame.instance.id, call, key]);
      if (!this.#frames.has(idOf(keys[depth]))) {
        for (const sibling of siblings) this.#frames.set(idOf(sibling.instance.keys[depth]), sibling);
      }
      frame = present(this.#frames.get(idOf(keys[depth])), `an instance of module.${call}`);
    }
    return frame;
  }

  /** The instances of a block whose references are ready. */
  async expand(node: Node, frame: Frame, repetition: Repetition | undefined): Promise<Expansion> {
    const keep = (expansion: Expansion): Expansion => {
      const id = idIn(frame, node);
      if (!this.expansions.has(id)) this.#instances += expansion.elements.length;
      if (expansion.known)
        this.expansions.set(id, expansion === SINGLE ? NO_KEY : expansion.elements.map(({ key }) => key));
      return expansion;
    };
    if (this.standInOutputs(frame)) return keep(NO_INSTANCES);
    const found = repetition
      ? await remember(memoOf(this.#expanded, frame), node, () => this.#repeat(node, frame, repetition).then(keep))
      : keep(SINGLE);
    // By now the blocks beside this one are counted too, so a run that is too large stops before much is worked on.
    if (this.#instances > MAX_INSTANCES_PER_RUN) throw new Failure([TOO_MANY]);
    return found;
  }

  /** Present if a test stands in for this module instance. Validation still sees the module itself. */
  standInOutputs({ instance }: Frame): ReadonlyMap<string, Value> | undefined {
    return this.phase.keys === "abstract" ? undefined : this.run.standIns?.outputs(instance);
  }

  #task(kind: Job["kind"], node: Node, frame: Frame): Task<Job> {
    return remember(memoOf(this.#tasks[kind], frame), node, () => this.#agenda.add({ kind, node, frame }));
  }

  #taskFor(node: Node, top: Frame): Task<Job> {
    return this.#task(node.tree.path.length > top.tree.path.length ? "below" : "node", node, top);
  }

  #needs({ kind, node, frame }: Job, stage: number): Task<Job>[] | undefined {
    if (kind === "below") {
      const call = node.tree.path[frame.tree.path.length] ?? "";
      if (stage === 0) return [this.#task("node", nodeNamed(this.run, frame, expansionName(call)), frame)];
      return stage === 1 ? frame.calls.get(call)?.frames.map((inner) => this.#taskFor(node, inner)) : undefined;
    }
    if (stage > 0) return undefined;
    const edges = this.phase.keepsOrder ? node.edges : node.edges.filter((edge) => edge.kind === "value");
    return edges.map(({ to, shared }) => this.#taskFor(to, enclosing(frame, shared)));
  }

  #perform({ kind, node, frame }: Job): Promise<boolean> | boolean {
    const mistakes = kind === "below" ? undefined : this.run.configuration.graph.mistakes.get(node);
    if (mistakes) return this.attempt(() => Promise.reject(new Failure(mistakes)));
    return kind !== "node" || this.attempt(() => computeNode(this, node, frame), { at: node.at });
  }

  async #repeat(node: Node, frame: Frame, repetition: Repetition): Promise<Expansion> {
    const value = await this.value(repetition.expression, { frame });
    if (this.#instances > MAX_INSTANCES_PER_RUN) throw new Failure([TOO_MANY]);
    const expansion = expansionOf(repetition, value, { takesLists: node.kind === "import" });
    if (this.phase.keys === "abstract") return standIn(repetition.kind);
    if (!expansion.known && this.phase.keys === "exact") throw notKnownYet(repetition, value);
    return expansion;
  }
}
