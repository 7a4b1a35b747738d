import { parseAddress } from "../addresses/parse.ts";
import { parseSelector, selectsBlock } from "../addresses/selector.ts";
import type { ReferenceGraph } from "../config/node.ts";
import type { Plan } from "../plan/plan.ts";
import type { Uses } from "./uses.ts";

/** Each block that a partial plan changes was named, or has a real path from one that was. Nothing excluded changes. */
export function* selectionFaults(plan: Plan, graph: ReferenceGraph, uses: Uses): Generator<string> {
  const { selection, mode, changes } = plan;
  if (!selection) return;
  const matched = new Set([...selection.matched.values()].flat());
  const selectors = [...selection.targets, ...selection.excludes].map(parseSelector);
  const inState = Array.from(plan.prior.instances.values(), ({ address }) => address.block);
  const vanished = [...matched].flatMap((id) =>
    mode === "destroy" && !plan.prior.instances.has(id) ? parseAddress(id).block : [],
  );
  const blocks = [...Array.from(graph.resources.values(), ({ block }) => block), ...inState, ...vanished];
  const named = new Set(blocks.flatMap((block) => (selectors.some((one) => selectsBlock(one, block)) ? block.id : [])));
  const targeting = selection.targets.length > 0;
  const stored = new Map<string, Set<string>>();
  for (const { address, current, deposed } of mode === "destroy" ? plan.prior.instances.values() : []) {
    const known = stored.get(address.block.id) ?? new Set();
    for (const object of [current, ...deposed.values()]) for (const id of object?.dependencies.ids ?? []) known.add(id);
    stored.set(address.block.id, known);
  }
  const closure = (starts: Iterable<string>): Set<string> => {
    const found = new Set<string>();
    const add = (block: string): void => {
      for (const other of [...uses.ofBlock(block).keys(), ...(stored.get(block) ?? [])]) found.add(other);
    };
    for (const block of starts) add(block);
    // What a block uses is transitive already. Only stored lists can lead further.
    if (stored.size > 0) for (const block of found) add(block);
    return found;
  };
  const needed = closure(named);
  const verdicts = new Map<string, boolean>();
  const isConnected = (block: string): boolean => {
    const looksDown = targeting !== (mode === "destroy");
    const verdict =
      verdicts.get(block) ?? (looksDown ? needed.has(block) : [...closure([block])].some((other) => named.has(other)));
    verdicts.set(block, verdict);
    return verdict;
  };
  for (const { address } of changes) {
    const isChosen = matched.has(address.id) || isConnected(address.block.id);
    if (targeting && !isChosen) yield `${address.id} is planned, but no target leads to it`;
    if (!targeting && isChosen) yield `${address.id} is planned, but an exclusion covers it`;
  }
  for (const { id } of targeting ? selection.leftOut : []) if (matched.has(id)) yield `${id} is targeted, but left out`;
}
