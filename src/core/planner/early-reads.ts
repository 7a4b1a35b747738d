// Reading a stored object needs only its provider, so it need not wait for the objects that its block refers to. If it
// did, a plan would take the depth of the graph times the latency of the API. Each read that the plan is sure to need
// starts once its provider is configured, and the walk takes the answer when it gets there.
//
// A read may need more than the state shows, such as a tunnel or a session. So it does wait for the data sources and
// ephemeral resources that its block uses, and for what any `depends_on` on the way lists. And if it fails, or finds the
// object gone, the walk reads again in its own time.
import { type Limiter, limiter, settle } from "../../base/concurrency.ts";
import { diagnosticsOf } from "../../base/diagnostic.ts";
import { append } from "../../base/maps.ts";
import type { GraphNode, ReferenceGraph } from "../../config/node.ts";
import type { Address } from "../../language/addresses/address.ts";
import { builtInProvider, type ProviderRef, providerId } from "../../language/addresses/provider.ts";
import type { StoredInstance, StoredObject } from "../../state/state.ts";
import { enclosingFrame } from "../scope/frame.ts";
import { all } from "../scope/scope.ts";
import type { PlanContext } from "./context.ts";
import { type Reading, readStored } from "./refresh.ts";
import { fateOf, providerFor } from "./removal.ts";

type Candidate = { readonly address: Address; readonly ref: ProviderRef; readonly stored: StoredObject };

/** Below the walk's own steps, which are short, and which everything else waits for. */
const PRIORITY = -1;

function candidateOf(planning: PlanContext, instance: StoredInstance): Candidate | undefined {
  const { address, current: stored, provider } = instance;
  const { configuration } = planning.scope.run;
  if (!stored || address.block.mode !== "managed" || provider.source.id === builtInProvider.id) return undefined;
  const hasProviderKey =
    provider.key !== undefined || configuration.graph.resources.get(address.block.id)?.provider.key;
  // An object that is forgotten is not read, and only the walk can tell whether this one is.
  if (hasProviderKey || !planning.filter.has(address) || fateOf(configuration, address, stored) === "forget")
    return undefined;
  return { address, ref: providerFor(planning, instance), stored };
}

/** The stored objects that are sure to be read, by the id of their provider, and those that the walk needs first in front. */
function candidatesOf(planning: PlanContext): Map<string, Candidate[]> {
  const { request, rehearsal, builder, scope } = planning;
  const byProvider = new Map<string, Candidate[]>();
  if (!request.refresh || request.minimalRefresh || request.allowDeferral || rehearsal || scope.run.mocks)
    return byProvider;
  const ranks = new Map(scope.run.configuration.graph.nodes.map(({ id }, rank) => [id, rank]));
  const rankOf = ({ address }: Candidate): number => ranks.get(address.block.id) ?? ranks.size;
  const candidates = [...builder.stored.values()].flatMap((instance) => candidateOf(planning, instance) ?? []);
  for (const one of candidates.sort((a, b) => rankOf(a) - rankOf(b))) append(byProvider, providerId(one.ref), one);
  return byProvider;
}

/** The nearest nodes that a read must wait for, each beside the depth of the module that the references stay inside. */
type Gates = ReadonlyMap<GraphNode, number>;

function gatesOf({ nodes }: ReferenceGraph): Map<GraphNode, Gates> {
  const known = new Map<GraphNode, Gates>();
  for (const node of nodes) {
    const gates = new Map<GraphNode, number>();
    const add = (gate: GraphNode, depth: number) => gates.set(gate, Math.min(depth, gates.get(gate) ?? depth));
    for (const { to, kind, sharedDepth } of node.edges) {
      if (kind === "depends_on" || (to.kind === "resource" && to.block.mode !== "managed")) add(to, sharedDepth);
      else for (const [gate, depth] of known.get(to) ?? []) add(gate, Math.min(depth, sharedDepth));
    }
    if (gates.size > 0) known.set(node, gates);
  }
  return known;
}

export class EarlyReads {
  readonly #planning: () => PlanContext;
  /** Keeps the rest of the reads out of the run's own queue, so that the walk can still take them over. */
  readonly #inTurn: Limiter;
  /** By address. Undefined for an object that the walk has reached first. */
  readonly #reads = new Map<string, Promise<Reading> | undefined>();
  readonly #work: Promise<unknown>[] = [];
  #gates: ReadonlyMap<GraphNode, Gates> | undefined;
  #candidates: Map<string, Candidate[]> | undefined;

  constructor(planning: () => PlanContext, parallelism: number) {
    this.#planning = planning;
    this.#inTurn = limiter(parallelism);
  }

  /** Starts the reads of a provider that has just been configured. */
  start(provider: ProviderRef): void {
    if (provider.source.id === builtInProvider.id) return;
    this.#candidates ??= candidatesOf(this.#planning());
    const candidates = this.#candidates.get(providerId(provider)) ?? [];
    this.#work.push(settle(candidates.map((one) => this.#readInTurn(one))));
  }

  /**
   * The read of a current object, if it has started, and otherwise it never will. Wait for it outside
   * `Scope.limited`, since it needs a slot of its own.
   */
  take({ id, block }: Address): Promise<Reading | undefined> | undefined {
    if (!this.#candidates) return undefined;
    const read = this.#reads.get(id);
    this.#reads.set(id, undefined);
    if (this.#planning().blockDependencies.uses(block.id).size === 0) return read;
    const ifFound = (reading: Reading) => (reading.after.value.kind === "null" ? undefined : reading);
    return read?.then(ifFound, (caught) => void diagnosticsOf(caught));
  }

  /** Waits for the reads that an error has left without a taker. */
  async ended(): Promise<void> {
    for (const work of this.#work) await work;
  }

  async #readInTurn({ address, ref, stored }: Candidate): Promise<void> {
    const planning = this.#planning();
    const { scope, configuredProviders } = planning;
    if (!(await this.#passesGates(address))) return;
    const client = await configuredProviders.clientFor(address, ref);
    await this.#inTurn(async () => {
      // After an error the walk may never come to this object, and then no engine would read it.
      if (this.#reads.has(address.id) || scope.hasErrors) return;
      const read = scope.limited(address, () => readStored(planning, { address, ref, client }, stored), PRIORITY);
      this.#reads.set(address.id, read);
      await read;
    });
  }

  /** Waits for the gates of an object's block, as the walk itself would. */
  async #passesGates({ block, module }: Address): Promise<boolean> {
    const { scope } = this.#planning();
    const { graph } = scope.run.configuration;
    this.#gates ??= gatesOf(graph);
    const node = graph.resources.get(block.id);
    const gates = [...((node && this.#gates.get(node)) ?? [])];
    if (gates.length === 0) return true;
    const frame = await scope.findFrame(module);
    if (!frame) return false;
    return (await all(gates.map(([gate, depth]) => scope.ensure(gate, enclosingFrame(frame, depth))))).every(Boolean);
  }
}
