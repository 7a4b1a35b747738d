import { failure } from "../../base/diagnostic.ts";
import { didYouMean } from "../../base/suggestion.ts";
import { type Address, compareAddresses } from "../../language/addresses/address.ts";
import { matchesAddress } from "../../language/addresses/match.ts";
import { parseAddress, parsePattern } from "../../language/addresses/parse.ts";
import type { ProviderSource } from "../../language/addresses/provider.ts";
import type { State, StoredInstance } from "../state.ts";

/** A state after an edit, and the instances that the edit touched, in order. */
export type Edited = { readonly state: State; readonly touched: readonly Address[] };

const addressesOf = (instances: readonly StoredInstance[]): Address[] =>
  instances.map(({ address }) => address).sort(compareAddresses);

function withInstances(state: State, changed: readonly StoredInstance[]): Edited {
  const instances = new Map(state.instances);
  for (const instance of changed) instances.set(instance.address.id, instance);
  return { state: { ...state, instances }, touched: addressesOf(changed) };
}

/** Forgets all that the addresses cover. Those that cover nothing are returned, unless that is all of them. */
export function removeFromState(state: State, texts: readonly string[]): Edited & { readonly unmatched: string[] } {
  const all = [...state.instances.values()];
  const matches = texts
    .map((text) => parsePattern(text))
    .map((pattern) => all.filter(({ address }) => matchesAddress(pattern, address)));
  const unmatched = texts.filter((_, at) => matches[at]?.length === 0);
  const removed = new Set(matches.flat());
  if (removed.size === 0) {
    const guess = didYouMean(texts[0] ?? "", state.instances.keys());
    throw failure("invalid-target-address", `No matching objects found. "plumb state list" gives them all.${guess}`);
  }
  const instances = new Map([...state.instances].filter(([, instance]) => !removed.has(instance)));
  return { state: { ...state, instances }, touched: addressesOf([...removed]), unmatched };
}

export type TaintOptions = { readonly tainted: boolean; readonly allowMissing: boolean };

/** Marks an object for replacement, or clears the mark. With `allowMissing`, an absent one leaves nothing touched. */
export function setTainted(state: State, text: string, { tainted, allowMissing }: TaintOptions): Edited {
  const { id, block } = parseAddress(text);
  if (block.mode !== "managed") {
    throw failure("invalid-address", `${id} is not a managed resource, so it is never replaced.`);
  }
  const instance = state.instances.get(id);
  if (!instance?.current) {
    if (allowMissing) return { state, touched: [] };
    const keyed = [...state.instances.keys()].find((other) => other.startsWith(`${id}[`));
    const hint = keyed ? ` Name one instance, such as ${keyed}.` : didYouMean(id, state.instances.keys());
    throw failure("no-such-resource-instance", `The state has no object at ${id}.${hint}`);
  }
  if (!tainted && !instance.current.tainted) {
    throw failure("resource-instance-is-not-tainted", `${id} has no mark to clear.`);
  }
  return withInstances(state, [{ ...instance, current: { ...instance.current, tainted } }]);
}

export function replaceProvider(state: State, from: ProviderSource, to: ProviderSource): Edited {
  const matching = [...state.instances.values()].filter(({ provider }) => provider.source.id === from.id);
  return withInstances(
    state,
    matching.map((instance) => ({ ...instance, provider: { ...instance.provider, source: to } })),
  );
}
