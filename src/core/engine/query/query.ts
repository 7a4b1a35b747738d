// Runs the `list` blocks of the query files, which have been loaded as a part of the root module. Only what the lists
// and their providers refer to is evaluated, and nothing is changed.
import { type Diagnostic, diagnosticsOf, failure } from "../../../base/diagnostic.ts";
import type { Configuration } from "../../../config/configuration.ts";
import type { NodeOf } from "../../../config/node.ts";
import { compareAddresses } from "../../../language/addresses/address.ts";
import type { Value } from "../../../language/values/value.ts";
import { planObject } from "../../../providers/lifecycle/plan.ts";
import { absent, decodeStored } from "../../../providers/lifecycle/stored.ts";
import { shownAddress } from "../../../secrets/instance-keys.ts";
import type { State } from "../../../state/state.ts";
import { progressOf } from "../../plan/progress.ts";
import { type LiveScope, withLiveScope } from "../../planner/live-scope.ts";
import { type Instance, ignoredBy, validConfig } from "../../scope/instance.ts";
import type { Run } from "../../scope/run.ts";
import { alreadyReported } from "../../scope/scope.ts";
import { storedValue, unknownObject } from "../../scope/stored-values.ts";
import type { RunOptions } from "../options.ts";
import { withImportBlocks } from "./imports.ts";
import { type ListCall, type Listing, notKnown, runList } from "./list.ts";

export type QueryOptions = RunOptions & {
  /** Gives each object the blocks that import it. */
  readonly generates?: boolean | undefined;
  readonly onListStart?: ((call: ListCall) => void) | undefined;
};

/** With errors, it holds the lists that were complete, and no blocks. */
export type QueryResult = { readonly listings: readonly Listing[]; readonly errors: readonly Diagnostic[] };

export function requireLists({ graph }: Configuration): NodeOf<"resource">[] {
  const lists = [...graph.resources.values()].filter(({ block }) => block.mode === "list");
  if (lists.length > 0) return lists;
  throw failure("no-resources-to-query", "No .tfquery.hcl file in this directory has a list block.");
}

/** What a plan without refresh would make of a resource that a query refers to. */
async function plannedValue(live: LiveScope, instance: Instance, { instances }: State): Promise<Value> {
  const { scope } = live;
  const { address, node } = instance;
  const [stored, value] = [instances.get(address.id)?.current, storedValue(scope.run, instances, address)];
  if (stored && !value) return unknownObject(scope.run, instance);
  const client = await live.clientOf(instance);
  const config = await validConfig(scope, instance, client);
  if (stored && !stored.tainted) {
    const prior = decodeStored(stored, client.schema);
    const { planned, replacePaths } = await planObject(client, prior, config, ignoredBy(node));
    if (replacePaths.length === 0) return planned.value;
  }
  return (await planObject(client, absent(client.schema), config, [])).planned.value;
}

export async function runQuery(run: Run, state: State, options: QueryOptions): Promise<QueryResult> {
  const { configuration, redactor } = run;
  const { generates = false, onListStart, onEvent } = options;
  const lists = requireLists(configuration);
  const variables = configuration.graph.nodes.filter(({ kind, tree }) => kind === "variable" && !tree.caller);
  const shown = <One extends ListCall>(one: One): One => ({
    ...one,
    address: shownAddress(one.address, redactor.keys),
  });
  let listings: Listing[] = [];

  const find = async (instance: Instance, live: LiveScope): Promise<Value> => {
    if (instance.address.block.mode !== "list") return plannedValue(live, instance, state);
    const onStart = (call: ListCall): void => onListStart?.(shown(call));
    const { listing, value } = await runList(live, instance, { needsObjects: generates, onStart });
    listings.push(listing);
    return value;
  };
  const work = async (live: LiveScope): Promise<boolean> => {
    const { scope } = live;
    const isComplete = (await scope.ensureEverywhere(variables)) && (await scope.ensureEverywhere(lists));
    listings.sort((a, b) => compareAddresses(a.address, b.address));
    if (!isComplete) throw alreadyReported();
    for (const node of lists) {
      const { known } = await scope.expand(node, scope.root, node.resource.repetition);
      if (!known) throw notKnown(`The instances of ${node.id} rest on`, node.at);
    }
    if (generates) listings = await withImportBlocks(live, state, listings);
    return true;
  };
  // A provider takes an unknown setting for one that is not set, and could then search another account.
  const onUnknown = (_: unknown, name: string, at: Diagnostic["at"]): never => {
    throw notKnown(`The configuration of ${name} uses`, at);
  };
  const errors = await withLiveScope(
    run,
    {
      progress: progressOf(onEvent),
      phase: { conditions: "errors", impure: true },
      planner: { mayDefer: false, onUnknown },
      find,
    },
    work,
  ).then(() => [], diagnosticsOf);
  return { listings: listings.map(shown), errors };
}
