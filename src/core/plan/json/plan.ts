import { LANGUAGE_VERSION } from "../../../base/release.ts";
import type { ModuleTree } from "../../../config/module.ts";
import type { JsonValue } from "../../../formats/json.ts";
import type { ChangeJson, PlanJson, ResourceChangeJson } from "../../../formats/plan.ts";
import type { ValuesJson } from "../../../formats/state.ts";
import type { Writable } from "../../../formats/writable.ts";
import { blockSet } from "../../../language/addresses/block-set.ts";
import { formatSource } from "../../../language/addresses/provider.ts";
import type { Json } from "../../../language/values/json.ts";
import { typeToJson } from "../../../language/values/json-codec.ts";
import { stepKey } from "../../../language/values/path.ts";
import { compareText } from "../../../language/values/text.ts";
import { reveal, SENSITIVE, type Value } from "../../../language/values/value.ts";
import type { SchemaLookup } from "../../../providers/lifecycle/lookup.ts";
import type { State } from "../../../state/state.ts";
import { type Change, hasChanges, isComplete, isReplace, type OutputChange, type Plan } from "../plan.ts";
import { actionsOf } from "./actions.ts";
import { checksJson } from "./checks.ts";
import { configurationJson } from "./configuration.ts";
import { deferredChangesJson } from "./deferred.ts";
import { type ExplanationsJson, planExtensionJson } from "./extension.ts";
import { invocationJson } from "./invocations.ts";
import { moduleTreeJson, nameFields, type ResourceEntry } from "./modules.ts";
import { isEmptyState, stateJson } from "./state.ts";
import { plainJson, plainObjectJson, sensitiveMask, sortedRecord, unknownMask, unlessEmpty } from "./values.ts";

const identityJson = (identity: Value | undefined): Json | undefined =>
  identity && identity.kind !== "null" ? plainJson(identity) : undefined;

function changeJson(change: Change): Writable<ResourceChangeJson> {
  const { address, before, after, importing } = change;
  return {
    address: address.id,
    previous_address: change.movedFrom?.id,
    module_address: address.module.id || undefined,
    ...nameFields(address),
    provider_name: formatSource(change.provider.source),
    deposed: change.deposed,
    change: {
      actions: actionsOf(change.action),
      before: plainObjectJson(before),
      after: plainObjectJson(after),
      after_unknown: after.whollyKnown ? new Map() : unknownMask(after),
      before_sensitive: sensitiveMask(before),
      after_sensitive: sensitiveMask(after),
      replace_paths: unlessEmpty((change.replacePaths ?? []).map((path) => path.map(stepKey))),
      importing: importing && ("id" in importing ? { id: importing.id } : { identity: plainJson(importing.identity) }),
      generated_config: change.generatedConfig,
      before_identity: identityJson(change.beforeIdentity),
      after_identity: identityJson(change.afterIdentity),
    },
    action_reason: change.reason,
  };
}

function outputChangeJson({ action, before, after, sensitive }: OutputChange): Writable<ChangeJson<JsonValue>> {
  const hidden = sensitive || ((before.marks | after.marks) & SENSITIVE) !== 0;
  return {
    actions: actionsOf(action),
    before: plainJson(before),
    after: after.kind === "unknown" ? undefined : plainJson(after),
    after_unknown: after.whollyKnown ? false : unknownMask(after),
    before_sensitive: hidden,
    after_sensitive: hidden,
  };
}

function plannedResource({ address, provider, after, afterIdentity }: Change, schemas: SchemaLookup): ResourceEntry {
  const schema = schemas.resource(provider.source, address.block);
  const identity = identityJson(afterIdentity);
  const json: ResourceEntry["json"] = {
    address: address.id,
    ...nameFields(address),
    provider_name: formatSource(provider.source),
    schema_version: schema.version,
    values: unlessEmpty(plainObjectJson(after) ?? new Map()),
    sensitive_values: sensitiveMask(after),
    identity_schema_version: identity === undefined ? undefined : schema.identity?.version,
    identity,
  };
  return { address, json };
}

const byName = <T extends { readonly name: string }, Written>(all: readonly T[], write: (one: T) => Written) =>
  sortedRecord(
    all.map((one) => [one.name, one] as const),
    write,
  );

function plannedValues({ changes, outputs }: Plan, schemas: SchemaLookup): Writable<ValuesJson> {
  const staying = changes.filter(({ action, deposed }) => action !== "delete" && action !== "forget" && !deposed);
  // Unlike the changes and the state, these are in the order of their text, so `a[10]` comes before `a[2]`.
  staying.sort((a, b) => compareText(a.address.id, b.address.id));
  return {
    outputs: byName(
      outputs.filter(({ action }) => action !== "delete"),
      ({ after }) => {
        const sensitive = (after.marks & SENSITIVE) !== 0;
        return after.whollyKnown ? { sensitive, type: typeToJson(after.type), value: plainJson(after) } : { sensitive };
      },
    ),
    root_module: moduleTreeJson(staying.map((change) => plannedResource(change, schemas))),
  };
}

/**
 * In Terraform's `prior_state`, an object that changes already depends on what its block uses now, too,
 * unless it is being imported. Then it depends on nothing.
 */
function priorInstances({ prior, changes, blocks }: Plan): State["instances"] {
  const instances = new Map(prior.instances);
  for (const { address, action, importing } of changes) {
    const instance = instances.get(address.id);
    const used = blocks.get(address.block.id)?.dependencies;
    if (!instance?.current || !used || (action !== "update" && !isReplace(action))) continue;
    const dependencies = blockSet(importing ? [] : [...instance.current.dependencies.ids, ...used.ids]);
    instances.set(address.id, { ...instance, current: { ...instance.current, dependencies } });
  }
  return instances;
}

/** In Terraform's `prior_state`, an output whose new value is known has that value already. */
function priorState(plan: Plan, root: ModuleTree): State {
  const { prior, outputs, mode } = plan;
  if (mode === "destroy") return prior;
  const updated = new Map(prior.outputs);
  for (const { name, after, sensitive } of outputs) {
    if (!root.module.outputs.has(name)) continue;
    if (after.kind === "null") updated.delete(name);
    else if (after.whollyKnown) updated.set(name, { value: reveal(after), sensitive });
  }
  return { ...prior, instances: priorInstances(plan), outputs: updated };
}

/** The parts of a plan's JSON that need no provider's schema. */
export function changesJson(
  plan: Plan,
  explanations?: ExplanationsJson,
): Writable<Omit<PlanJson, "planned_values" | "prior_state" | "configuration">> {
  const variables = Array.from(plan.basis.variables, ([name, value]) => ({ name, value }));
  const changes = plan.changes.filter(({ action, address }) => action !== "delete" || address.block.mode !== "data");
  return {
    format_version: "1.2",
    terraform_version: LANGUAGE_VERSION,
    variables: byName(variables, ({ value }) => ({ value: plainJson(value) })),
    resource_drift: unlessEmpty(
      plan.drift.filter(({ action }) => action !== "no-op" || plan.mode === "refresh-only").map(changeJson),
    ),
    resource_changes: unlessEmpty(changes.map(changeJson)),
    deferred_changes: unlessEmpty(deferredChangesJson(plan)),
    output_changes: byName(plan.outputs, outputChangeJson),
    action_invocations: plan.invocations?.map(invocationJson),
    relevant_attributes: unlessEmpty(
      plan.relevant.map(({ resource, path }) => ({ resource, attribute: path.map(stepKey) })),
    ),
    checks: checksJson(plan.checks),
    timestamp: plan.basis.time,
    applyable: !plan.errored && hasChanges(plan),
    complete: !plan.errored && (isComplete(plan) || plan.selection.kind === "action"),
    errored: plan.errored ?? false,
    plumb: planExtensionJson(plan, explanations),
  };
}

/** A plan as `terraform show -json` gives it. Like Terraform's, it holds sensitive values in clear. */
export function planJson(
  plan: Plan,
  root: ModuleTree,
  schemas: SchemaLookup,
  explanations?: ExplanationsJson,
): Writable<PlanJson> {
  const prior = { ...priorState(plan, root), checks: [] };
  return {
    ...changesJson(plan, explanations),
    planned_values: plannedValues(plan, schemas),
    prior_state: isEmptyState(prior) ? undefined : stateJson(prior, schemas),
    configuration: configurationJson(root, schemas),
  };
}
