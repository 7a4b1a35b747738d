// Apply commits `plan.prior` before anything else, so an object that it lacks is lost. It must be the stored state
// with only these differences: moves, imports, data sources that were read, and what refresh found for selected objects.
import { getOrCreate } from "../../base/maps.ts";
import { type BlockSet, blockSet } from "../../language/addresses/block-set.ts";
import { providerId } from "../../language/addresses/provider.ts";
import { identical } from "../../language/values/equality.ts";
import { formatPath, markedPaths, type Path } from "../../language/values/path.ts";
import { SENSITIVE, type Value } from "../../language/values/value.ts";
import { storedJson } from "../../providers/lifecycle/stored.ts";
import { storedObjectsEqual } from "../../state/edits.ts";
import type { State, StoredInstance, StoredObject } from "../../state/state.ts";
import { type Change, currentChanges, type ObjectAddress, type StoredOrdering } from "../plan/plan.ts";
import { type CheckContext, objectAt, objectId, objectsOf } from "./context.ts";
import { flaggedBlocks } from "./lateness.ts";

function isUntouched(stored: StoredInstance, prior: StoredInstance | undefined): boolean {
  return (
    prior !== undefined &&
    (prior.provider === stored.provider || providerId(prior.provider) === providerId(stored.provider)) &&
    storedObjectsEqual(prior.current, stored.current) &&
    prior.deposed.size === stored.deposed.size &&
    (prior.deposed === stored.deposed ||
      [...stored.deposed].every(([key, object]) => storedObjectsEqual(prior.deposed.get(key), object)))
  );
}

/** Whether a value that the plan shows is the object in its prior state, or null where there is none. */
function isPriorObject({ plan, schemas }: CheckContext, change: Change, value: Value): boolean {
  const object = objectAt(plan.prior.instances, change);
  if (!object || value.kind === "null") return !object && value.kind === "null";
  const { block } = schemas.resource(change.provider.source, change.address.block);
  return object.attributes === storedJson(value, block.type) && keepsSecret(object, markedPaths(value, SENSITIVE));
}

function keepsSecret({ sensitive }: StoredObject, paths: readonly Path[]): boolean {
  if (paths.length === 0) return true;
  const kept = new Set(sensitive.map(formatPath));
  return paths.every((path) => kept.has(formatPath(path)));
}

/** Tests what the state keeps beside an object's value: its taint, its dependencies and its flags. */
function metadataTest({ plan, changes, configuration, uses }: CheckContext) {
  const flagged = flaggedBlocks(configuration.graph, uses);
  const unions = new Map<string, BlockSet>();
  return ({ address, deposed }: ObjectAddress, stored: StoredObject | undefined, prior: StoredObject): boolean => {
    const { id } = address.block;
    if (prior.tainted !== (stored?.tainted ?? false)) return false;
    const is = (dependencies: BlockSet, flags: Omit<StoredOrdering, "dependencies">): boolean =>
      prior.dependencies === dependencies &&
      prior.createBeforeDestroy === flags.createBeforeDestroy &&
      prior.skipDestroy === flags.skipDestroy;
    const isAsStored = stored !== undefined && is(stored.dependencies, stored);
    const action = changes.get(address.id)?.action;
    const lifecycle = configuration.graph.resources.get(id)?.resource.lifecycle;
    if (deposed !== undefined || !lifecycle) return isAsStored;
    const flags = { createBeforeDestroy: flagged.has(id), skipDestroy: lifecycle.skipDestroy || undefined };
    const used = uses.ofBlock(id).list;
    if (plan.mode === "normal") {
      if (action === "delete" || action === "forget") return isAsStored;
      // An object that changes keeps its stored dependencies until then, since they order its delete.
      return is(stored && action !== "no-op" ? stored.dependencies : used, flags);
    }
    // The other modes need not know whether an instance is declared, so either treatment is right.
    if (isAsStored || !stored) return isAsStored;
    const { dependencies: old } = stored;
    const union = (): BlockSet => getOrCreate(unions, `${old.number} ${id}`, () => blockSet([...old.ids, ...used.ids]));
    return is(plan.mode === "destroy" ? old : union(), flags);
  };
}

function* objectFaults(context: CheckContext): Generator<string> {
  const { plan, stored, selected, changes, schemas } = context;
  const { instances } = plan.prior;
  const vanished = plan.vanished && new Set(plan.vanished.map(objectId));
  for (const instance of stored.values()) {
    const { id } = instance.address;
    if (!selected.has(instance.address)) {
      if (!isUntouched(instance, instances.get(id))) yield `${id} is not selected, but its state would change`;
    } else if (instance.address.block.mode === "managed" && vanished) {
      for (const one of objectsOf(instance)) {
        if (!objectAt(instances, one) && !vanished.has(objectId(one)))
          yield `${objectId(one)} would be dropped from the state`;
      }
    }
  }
  for (const one of plan.vanished ?? []) {
    if (!objectAt(stored, one) || objectAt(instances, one))
      yield `${objectId(one)} is said to have vanished, but has not`;
  }

  const hasRightMetadata = metadataTest(context);
  for (const [id, instance] of instances) {
    const { address } = instance;
    if (id !== address.id) yield `${address.id} is kept under the address ${id}`;
    const isSelected = selected.has(address);
    if (!isSelected && !stored.has(id)) yield `${id} is not selected, but would be added to the state`;
    if (!isSelected || address.block.mode !== "managed") continue;
    const { version } = schemas.resource(instance.provider.source, address.block);
    for (const one of objectsOf(instance)) {
      if (one.object.schemaVersion !== version || one.object.isFlat)
        yield `${objectId(one)} would be stored under another schema`;
      const old = objectAt(stored, one);
      const isImported = one.deposed === undefined && changes.get(id)?.importing !== undefined;
      if (!old && !isImported) yield `${objectId(one)} would be added to the state without an import`;
      else if (!hasRightMetadata(one, old, one.object)) {
        yield `${objectId(one)} would be stored with the wrong taint, dependencies or flag`;
      }
    }
  }
}

function* driftFaults(context: CheckContext): Generator<string> {
  const { plan, stored, selected } = context;
  const drift = currentChanges(plan.drift);
  if (drift.size < plan.drift.length) yield "the drift of an object is reported twice";
  for (const [id, change] of drift) {
    const { address, action, before, after, movedFrom } = change;
    const found = after.kind === "null" ? "delete" : identical(before, after) ? "no-op" : "update";
    const isRight = action === found && (action !== "no-op" || movedFrom) && isPriorObject(context, change, after);
    if (!stored.get(id)?.current || !selected.has(address) || !isRight)
      yield `the drift of ${id} is not what refresh found`;
  }
  // A destroy reports neither drift nor moves.
  if (plan.mode === "destroy") return;
  for (const { address, current, movedFrom } of stored.values()) {
    const { id } = address;
    if (!current || address.block.mode !== "managed" || !selected.has(address)) continue;
    if (drift.get(id)?.movedFrom?.id !== movedFrom?.id) yield `the move of ${id} is misreported`;
    if (!plan.prior.instances.get(id)?.current && !drift.has(id)) yield `${id} is gone, but no drift says so`;
  }
}

/** Leaves out the record of copied secrets, which a plan may add to, and the checks, which apply writes anew. */
function* sectionFaults(state: State, prior: State): Generator<string> {
  if (prior.lineage !== state.lineage || prior.serial !== state.serial) yield "the plan starts from another state";
  for (const name of new Set([...state.outputs.keys(), ...prior.outputs.keys()])) {
    const [a, b] = [state.outputs.get(name), prior.outputs.get(name)];
    const isKept = a && b && a.sensitive === b.sensitive && identical(a.value, b.value);
    if (!isKept) yield `the plan starts from another output.${name} than the state has`;
  }
  const spellNotes = ({ notes: { inDoubt, partialApply, unfinishedActions } }: State): string =>
    JSON.stringify([
      inDoubt.map(({ address }) => address.id).sort(),
      partialApply?.at,
      partialApply?.selection,
      unfinishedActions?.map(({ id }) => id),
    ]);
  if (spellNotes(prior) !== spellNotes(state)) yield "the plan starts from other notes than the state has";
}

export function* priorFaults(context: CheckContext): Generator<string> {
  const { plan, state, stored } = context;
  yield* sectionFaults(state, plan.prior);
  yield* objectFaults(context);
  yield* driftFaults(context);
  for (const change of plan.changes) {
    const { address, before, movedFrom, provider } = change;
    if (address.block.mode !== "managed") continue;
    const id = objectId(change);
    if (!isPriorObject(context, change, before)) yield `the change of ${id} does not start from its object`;
    const origin = plan.mode === "destroy" ? undefined : stored.get(address.id)?.movedFrom;
    if (movedFrom?.id !== origin?.id) yield `the move of ${id} is misreported`;
    const storedProvider = objectAt(plan.prior.instances, change) && plan.prior.instances.get(address.id)?.provider;
    if (storedProvider && providerId(storedProvider) !== providerId(provider))
      yield `${id} would be stored under another provider`;
  }
}
