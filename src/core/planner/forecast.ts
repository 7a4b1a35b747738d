// Finds what a full plan would do to the objects that a partial one leaves out, by rehearsing a full plan without
// refresh. Only a provider knows its defaults, so nothing less gives the right answer.
//
// The rehearsal reads no object and no data source, and opens nothing. Its errors are dropped, and a provider that
// stops answering is given up on. What it could not plan, and all that needs that, is not known.
import { limiter } from "../../base/concurrency.ts";
import { type Address, resourceId } from "../../language/addresses/address.ts";
import { objectsOf } from "../../state/state.ts";
import type { Action } from "../plan/plan.ts";
import { progressOf } from "../plan/progress.ts";
import type { PlanContext, Rehearsal } from "./context.ts";
import { Deferrals } from "./deferrals.ts";
import { Imports } from "./imports.ts";
import type { Moves } from "./moves.ts";
import { PlanBuilder } from "./plan-builder.ts";
import { fateOf } from "./removal.ts";
import { selectionFilter } from "./selection.ts";
import { startWalk } from "./walk.ts";

/** A selection is often made because something else is unreachable. */
const PATIENCE_MS = 10_000;

/** `action` is that of the current object. A move, an import or a deposed object `differs` without one. */
type Outlook = { readonly differs: boolean | undefined; readonly action?: Action | undefined };

export type Forecast = {
  /** The managed instances that a full plan declares, but for those that a move which is not made would fill. */
  readonly declared: readonly Address[];
  /** Whether an address is one that a move which is not made would fill. */
  isAwaited(address: Address): boolean;
  of(address: Address): Outlook;
};

/** Waits for some work for as long as `progress` keeps growing. */
async function whileProgressing(work: Promise<void>, progress: () => number): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  let last = progress();
  const stalled = new Promise<void>((resolve) => {
    timer = setInterval(() => {
      if (progress() === last) resolve();
      last = progress();
    }, PATIENCE_MS);
  });
  await Promise.race([work, stalled]).finally(() => clearInterval(timer));
}

/** What is selected has all that it uses selected too, except under `-only`. So only drift or a move can set it apart. */
function rehearsalAfter({ request, builder }: PlanContext, moves: Moves): Rehearsal {
  const isClosed = request.only.length === 0 && !request.withDependents && !request.allowDeferral;
  const isAlike = isClosed && builder.drift().length === 0 && moves.origins.size === 0;
  return { reads: builder.reads, settled: (address) => (isAlike ? builder.changeAt(address) : undefined) };
}

async function rehearse(planned: PlanContext, moves: Moves) {
  const { scope, request: partial, blockDependencies } = planned;
  const ending = new AbortController();
  const { configuration, workspaceContext, parallelism, signal } = scope.run;
  const run = {
    ...scope.run,
    plannedFiles: workspaceContext.host.files,
    limit: limiter(parallelism),
    signal: AbortSignal.any([ending.signal, ...(signal ? [signal] : [])]),
    stopwatch: undefined,
    warn: () => {},
  };
  const everything = { targets: [], excludes: [], only: [], withDependents: false };
  const request = { ...partial, ...everything, refresh: false, minimalRefresh: false, allowDeferral: true };
  const filter = selectionFilter(request, configuration, blockDependencies, moves.instances);
  const builder = new PlanBuilder(moves, filter.has);
  const parts = {
    builder,
    imports: new Imports(),
    deferrals: new Deferrals(),
    rehearsal: rehearsalAfter(planned, moves),
  };
  const { planning, ended } = startWalk(run, progressOf(), { request, blockDependencies, filter, ...parts });
  await whileProgressing(ended, () => builder.changeCount);
  ending.abort();
  planning.deferrals.findUnreached(planning.scope, filter);
  return planning;
}

/** `moves` are all that are pending, whether or not the partial plan makes them. */
export async function forecast(partial: PlanContext, moves: Moves): Promise<Forecast> {
  const { scope, builder, deferrals, imports } = await rehearse(partial, moves);
  const unmade = partial.builder.origins.size === 0 ? moves.origins : new Map<string, Address>();
  const destinations = new Map(Array.from(unmade, ([id, from]) => [from.id, moves.instances.get(id)?.address]));
  const imported = new Set([...imports.outcomes(), ...imports.unsettled()].map(({ to }) => to.id));
  const keys = new Map(Array.from(scope.expansions, ([id, all]) => [id, new Set(all)]));

  const outlookOf = (address: Address): Outlook => {
    const { id, block, module, key } = address;
    const stored = moves.instances.get(id);
    const isDeclared = keys.get(resourceId(block, module))?.has(key) ?? false;
    const removal = fateOf(scope.run.configuration, address, stored?.current);
    const change = builder.changeAt(address);
    const sure = (action: Action): Outlook =>
      action === "no-op" && stored?.deposed.size
        ? { differs: true, action: fateOf(scope.run.configuration, address, objectsOf(stored).at(-1)) }
        : { differs: action !== "no-op", action };
    if (change) return sure(change.action);
    if (!isDeclared) return deferrals.has(address) ? { differs: undefined } : sure(stored ? removal : "no-op");
    if (stored?.current) return { differs: stored.current.tainted || stored.deposed.size > 0 || undefined };
    return imported.has(id) ? { differs: true } : sure("create");
  };
  const isAwaited = ({ id }: Address): boolean => unmade.has(id) && !partial.builder.stored.has(id);
  return {
    declared: [...builder.declared.values()].filter(({ block }) => block.mode === "managed"),
    isAwaited,
    of(address) {
      const destination = destinations.get(address.id);
      return destination ? { ...outlookOf(destination), differs: true } : outlookOf(address);
    },
  };
}
