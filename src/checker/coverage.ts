import { childInstance, formatKey, type ModuleInstance, rootInstance, within } from "../addresses/address.ts";
import type { Configuration } from "../config/configuration.ts";
import type { ModuleTree } from "../config/module.ts";
import { placeOf } from "../diagnostics/source.ts";
import { currentChanges, type Plan } from "../plan/plan.ts";

type Visit = { readonly tree: ModuleTree; readonly instance: ModuleInstance };

/** The module instances that the plan's expansions describe. */
function moduleInstances({ expansions }: Plan, root: ModuleTree): Visit[] {
  const visits: Visit[] = [{ tree: root, instance: rootInstance }];
  for (const { tree, instance } of visits) {
    for (const [name, child] of tree.children) {
      const keys = expansions.get(within(instance.id, `module.${name}`)) ?? [];
      for (const key of keys) visits.push({ tree: child, instance: childInstance(instance, name, key) });
    }
  }
  return visits;
}

const isWhole = ({ mode, selection }: Plan): boolean => mode === "normal" && !selection;

const slotOf = (id: string, deposed: string | undefined): string =>
  deposed === undefined ? id : `${id} (deposed ${deposed})`;

/** Each declared instance and each prior object has exactly one change, or is listed as left out. */
export function* coverageFaults(plan: Plan, { root }: Configuration): Generator<string> {
  const changes = new Map<string, Plan["changes"][number]>();
  for (const change of plan.changes) {
    const slot = slotOf(change.address.id, change.deposed);
    if (changes.has(slot)) yield `${slot} has two changes`;
    changes.set(slot, change);
  }
  const leftOut = new Set(plan.selection?.leftOut.map(({ id }) => id));
  for (const { address } of plan.changes)
    if (leftOut.has(address.id)) yield `${address.id} is both planned and left out`;
  if (plan.mode === "refresh-only") return;

  for (const [id, { address, current, deposed }] of plan.prior.instances) {
    if (address.block.mode !== "managed" || leftOut.has(id)) continue;
    for (const key of [...(current ? [undefined] : []), ...deposed.keys()]) {
      const action = changes.get(slotOf(id, key))?.action;
      if (!action) yield `the stored object ${slotOf(id, key)} has no change`;
      if (action === "create") yield `${id} is to be created, but it has an object already`;
    }
  }
  if (plan.mode === "destroy") return;

  const declared = new Set<string>();
  for (const { tree, instance } of moduleInstances(plan, root)) {
    const names = [...tree.module.resources.keys(), ...Array.from(tree.children.keys(), (name) => `module.${name}`)];
    for (const name of names) {
      const id = within(instance.id, name);
      const keys = plan.expansions.get(id);
      const mode = tree.module.resources.get(name)?.mode;
      if (!keys && isWhole(plan)) yield `${id} was never expanded`;
      for (const key of mode === "managed" || mode === "data" ? (keys ?? []) : []) {
        const one = id + formatKey(key);
        const action = changes.get(one)?.action;
        declared.add(one);
        if (action === "delete" || action === "forget") yield `${one} is declared, but is to be removed`;
        const isAccountedFor =
          action || (mode === "data" ? plan.selection || plan.prior.instances.has(one) : leftOut.has(one));
        if (!isAccountedFor) yield `the declared instance ${one} has no change`;
      }
    }
  }
  for (const { address, action } of plan.changes) {
    if (action !== "delete" && action !== "forget" && !declared.has(address.id))
      yield `${address.id} is planned, but not declared`;
  }
}

/** Each element of each import block has exactly one outcome, and the changes agree with it. */
export function* importFaults(plan: Plan, { root, graph }: Configuration): Generator<string> {
  const planned = new Set(plan.changes.map(({ address }) => address.block.id));
  const owed = new Map<string, number>();
  for (const { tree, instance } of moduleInstances(plan, root)) {
    for (const [name, node] of tree.module.imports.length > 0 ? (graph.named.get(tree) ?? []) : []) {
      if (node.kind !== "import") continue;
      const keys = plan.expansions.get(within(instance.id, name));
      const place = placeOf(node.import.at);
      const mustExpand = plan.mode === "normal" && (isWhole(plan) || (planned.has(node.block.id) && !tree.caller));
      if (!keys && mustExpand) yield `the import at ${place} was never expanded`;
      owed.set(place, (owed.get(place) ?? 0) + (keys?.length ?? 0));
    }
  }
  for (const { place } of plan.imports) owed.set(place, (owed.get(place) ?? 0) - 1);
  for (const [place, missing] of owed) {
    if (missing > 0 || (missing < 0 && isWhole(plan)))
      yield `the import at ${place} does not have one outcome for each element`;
  }

  const changes = currentChanges(plan.changes);
  const imported = new Set<string>();
  const vanished = new Set(plan.drift.flatMap(({ address, action }) => (action === "delete" ? address.id : [])));
  for (const { to, outcome, place } of plan.imports) {
    const change = changes.get(to.id);
    if (outcome === "imported" && imported.has(to.id)) yield `${to.id} is imported twice`;
    if (outcome === "imported") imported.add(to.id);
    if (outcome === "imported" && !change?.importing) yield `the import at ${place} is not in the change of ${to.id}`;
    if (outcome === "not-selected" && change) yield `${to.id} is planned, but its import at ${place} is skipped`;
    if (outcome === "ignored-by-mode" && plan.mode === "normal")
      yield `the import at ${place} is ignored in a normal plan`;
    // An object that was managed and has vanished is created again: its old id would find nothing.
    const hasVanished = outcome === "already-managed" && vanished.has(to.id);
    if (change?.action === "create" && !hasVanished)
      yield `${to.id} is to be created, but is the target of the import at ${place}`;
  }
  for (const { address, importing } of plan.changes)
    if (importing && !imported.has(address.id)) yield `no block imports ${address.id}`;
}
