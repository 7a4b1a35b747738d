// Warns if an import gives one object a second address, since destroying either would destroy it for both.
//
// An id means something only within one provider configuration: "logs" may be a different object in each region. An
// identity is meant to be unique across them, so the identities that the provider returned are compared across them too.
import { type Diagnostic, warning } from "../../base/diagnostic.ts";
import { groupBy } from "../../base/maps.ts";
import type { Configuration } from "../../config/configuration.ts";
import { type Address, compareAddresses } from "../../language/addresses/address.ts";
import { formatSource, providerBlockId, providerId } from "../../language/addresses/provider.ts";
import { fingerprint } from "../../language/values/set-order.ts";
import type { State, StoredInstance } from "../../state/state.ts";
import { type Change, forgets } from "../plan/plan.ts";
import type { SettledImport } from "./imports.ts";

const SHARED = "Each address would manage, and could destroy, the same object.";

const listed = (addresses: readonly Address[]): string =>
  addresses
    .toSorted(compareAddresses)
    .map(({ id }) => id)
    .join(", ");

const duplicate = ({ node }: SettledImport, detail: string): Diagnostic =>
  warning("one-object-is-imported-to-several-addresses", detail, node.import.by.expression.range);

function identityKey({ address, provider, current }: StoredInstance): string | undefined {
  const parts = Object.entries(JSON.parse(current?.identity?.json ?? "null") ?? {}).filter(([, part]) => part !== null);
  return parts.length > 0
    ? JSON.stringify([formatSource(provider.source), address.block.type, parts.sort()])
    : undefined;
}

export function duplicateImports(
  { graph }: Configuration,
  imports: readonly SettledImport[],
  prior: State["instances"],
  changes: readonly Change[],
): Diagnostic[] {
  const pending = new Map(imports.flatMap((one) => (one.outcome === "imported" ? [[one.to.id, one] as const] : [])));
  if (pending.size === 0) return [];
  const found = new Map<string, Diagnostic>();

  const keyOf = ({ to, by }: SettledImport): string => {
    const node = graph.resources.get(to.block.id);
    return `${node ? providerBlockId(node.provider.ref) : ""} ${to.block.type} ${fingerprint(by)}`;
  };
  for (const same of groupBy(
    imports.filter(({ by }) => by.whollyKnown),
    keyOf,
  ).values()) {
    const first = same.find(({ to }) => pending.has(to.id));
    if (!first || same.length < 2) continue;
    const names = listed(same.map(({ to }) => to));
    found.set(names, duplicate(first, `These imports have the same ${first.node.import.by.kind}: ${names}. ${SHARED}`));
  }

  const forgotten = new Set(changes.flatMap((one) => (forgets(one) && !one.deposed ? one.address.id : [])));
  const staying = [...prior.values()].filter(({ address }) => !forgotten.has(address.id));
  for (const [key, same] of groupBy(staying, identityKey)) {
    const [first] = same.flatMap(({ address }) => pending.get(address.id) ?? []);
    if (key === undefined || !first || same.length < 2) continue;
    const names = listed(same.map(({ address }) => address));
    const isAcross = new Set(same.map(({ provider }) => providerId(provider))).size > 1;
    const doubt = isAcross ? " That is, unless their provider configurations lead to different systems." : "";
    if (!found.has(names))
      found.set(names, duplicate(first, `These have the same identity: ${names}. ${SHARED}${doubt}`));
  }
  return [...found.values()];
}
