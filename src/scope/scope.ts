import type { Address, Key, ModuleInstance } from "../addresses/address.ts";
import type { ModuleTree, Repetition } from "../config/module.ts";
import { type Edge, expansionName, type Node, type NodeOf } from "../config/node.ts";
import { type Diagnostic, diagnosticsOf, error, Failure, present } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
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

const NO_INSTANCES: Expansion = { kind: "enabled", known: true, elements: [] };

/** Thrown where the cause has been reported already. */
export const alreadyReported = (): Failure => new Failure([]);

type Memo<T> = Map<Frame, Map<Node, Promise<T>>>;

const once = <T>(memo: Memo<T>, frame: Frame, node: Node, task: () => Promise<T>): Promise<T> =>
  remember(
    remember(memo, frame, () => new Map()),
    node,
    task,
  );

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
  readonly #done: Memo<boolean> = new Map();
  readonly #doneBelow: Memo<boolean> = new Map();
  readonly #ready: Memo<boolean> = new Map();
  readonly #expanded: Memo<Expansion> = new Map();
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

  /** Runs a step, and says whether it succeeded. Its errors are kept, with `where` for those that say no better. */
  async attempt(
    step: () => Promise<unknown>,
    where: { address?: string; at?: Range | undefined } = {},
  ): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (caught) {
      for (const found of diagnosticsOf(caught)) {
        const isPlaced = found.address !== undefined || found === CANCELLED || found === TOO_MANY;
        this.#errors.add(isPlaced ? found : { ...found, address: where.address, at: found.at ?? where.at });
      }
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

  /** Works out a node after all that it refers to. False if it, or one of those, failed. */
  ensure(node: Node, frame: Frame): Promise<boolean> {
    return once(this.#done, frame, node, async () => {
      if (!(await this.prepare(node, frame))) return false;
      return this.attempt(() => computeNode(this, node, frame), { at: node.at });
    });
  }

  /** Works out all that a node refers to, and not the node. */
  prepare(node: Node, frame: Frame): Promise<boolean> {
    return once(this.#ready, frame, node, async () => {
      // Unwinds the stack, which a long chain of references would otherwise overflow.
      await undefined;
      const mistakes = this.run.configuration.graph.mistakes.get(node);
      if (mistakes) return this.attempt(() => Promise.reject(new Failure(mistakes)));
      const follows = ({ kind }: Edge): boolean => this.phase.keepsOrder || kind === "value";
      const tasks = node.edges.filter(follows).map(({ to, shared }) => this.ensureBelow(to, enclosing(frame, shared)));
      return (await all(tasks)).every(Boolean);
    });
  }

  /** Works out only what one of a node's expressions refers to. */
  async prepareFor({ edges }: Node, frame: Frame, expression: Expression | undefined): Promise<boolean> {
    const mentioned = new Set(expression ? traversalsOf(expression) : []);
    const wanted = edges.filter(({ traversal }) => traversal && mentioned.has(traversal));
    return (await all(wanted.map(({ to, shared }) => this.ensureBelow(to, enclosing(frame, shared))))).every(Boolean);
  }

  /** Works out a node in every instance of its module at or below a frame. */
  ensureBelow(node: Node, top: Frame): Promise<boolean> {
    const name = node.tree.path[top.tree.path.length];
    if (name === undefined) return this.ensure(node, top);
    return once(this.#doneBelow, top, node, async () => {
      const frames = await this.children(top, name);
      return frames !== undefined && (await all(frames.map((frame) => this.ensureBelow(node, frame)))).every(Boolean);
    });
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
    const found = await once(this.#expanded, frame, node, async () => {
      const declared = repetition ? () => this.#repeat(node, frame, repetition) : () => SINGLE;
      const expansion = this.standInOutputs(frame) ? NO_INSTANCES : await declared();
      const keys = expansion.elements.map(({ key }) => key);
      this.#instances += keys.length;
      if (expansion.known) this.expansions.set(idIn(frame, node), keys);
      return expansion;
    });
    // By now the blocks beside this one are counted too, so a run that is too large stops before any is worked on.
    if (this.#instances > MAX_INSTANCES_PER_RUN) throw new Failure([TOO_MANY]);
    return found;
  }

  /** Present if a test stands in for this module instance. Validation still sees the module itself. */
  standInOutputs({ instance }: Frame): ReadonlyMap<string, Value> | undefined {
    return this.phase.keys === "abstract" ? undefined : this.run.standIns?.outputs(instance);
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
