import { formatProviderRef, providerBlockId, providerId } from "../addresses/provider.ts";
import { earlyContext, earlyHost } from "../config/early.ts";
import type { Variable } from "../config/module.ts";
import { finalValue } from "../config/variable-value.ts";
import { Problems } from "../diagnostics/diagnostic.ts";
import type { Environment } from "../engine/options.ts";
import type { Planned } from "../engine/planning.ts";
import { groupBy, remember } from "../graph/maps.ts";
import { evaluate } from "../language/evaluate.ts";
import type { Change, Plan } from "../plan/plan.ts";
import { untypedValue } from "../state/untyped.ts";
import { readPartOfBody } from "../syntax/body.ts";
import { partAt } from "../values/path.ts";
import type { Value } from "../values/value.ts";

export type Location = { readonly region: string | undefined; readonly account: string | undefined };

/** Where a missing object was, and where its provider is pointed now. An object that is elsewhere looks deleted. */
export type Whereabouts = { readonly provider: string; readonly recorded: Location; readonly searched: Location };

const ACCOUNT_NAMES = ["account_id", "owner_id", "project", "subscription_id"];

const plainText = (value: Value | undefined): string | undefined =>
  value?.kind === "string" && !value.marks && value.value !== "" ? value.value : undefined;

const firstText = (objects: readonly (Value | undefined)[], names: readonly string[]): string | undefined =>
  objects.flatMap((object) => names.map((name) => object && plainText(partAt(object, name)))).find(Boolean);

function recordedLocation({ before, beforeIdentity }: Change): Location {
  const [, , , region, account] = firstText([before], ["arn"])?.split(":") ?? [];
  const objects = [beforeIdentity, before];
  return {
    region: firstText(objects, ["region", "location"]) ?? (region || undefined),
    account: firstText(objects, ACCOUNT_NAMES) ?? (account || undefined),
  };
}

/** An argument of the provider's block, if it needs nothing but variables and locals. */
function providerSetting({ provider }: Change, { plan, configuration }: Planned, name: string) {
  const node = configuration.graph.providers.get(providerBlockId(provider));
  const attribute = node?.block && readPartOfBody(node.block.body, { attributes: [name] }).attributes.get(name);
  if (!node || !attribute) return { isSet: false, text: undefined };
  const inputs = {
    workspace: plan.basis.workspace,
    invokedFrom: ".",
    host: earlyHost(".", ""),
    rootVariable: (variable: Variable) => finalValue(variable, plan.basis.variables.get(variable.name), variable.at),
  };
  const value = new Problems().attempt(() => evaluate(attribute.expression, earlyContext(node.tree, inputs)));
  return { isSet: true, text: plainText(value) };
}

function searchedLocation(drift: Change, planned: Planned, env: Environment): Location {
  const region = providerSetting(drift, planned, "region");
  const fromEnvironment = drift.provider.source.type === "aws" ? env.AWS_REGION || env.AWS_DEFAULT_REGION : undefined;
  const caller = [...planned.plan.prior.instances.values()].find(
    ({ address, provider }) =>
      address.block.type === "aws_caller_identity" && providerId(provider) === providerId(drift.provider),
  )?.current;
  return {
    region: region.isSet ? region.text : fromEnvironment,
    account: caller
      ? firstText([untypedValue(caller)], ACCOUNT_NAMES)
      : ACCOUNT_NAMES.map((name) => providerSetting(drift, planned, name).text).find(Boolean),
  };
}

const searchedByPlan = new WeakMap<Plan, Map<string, Location>>();

export function whereaboutsOf(drift: Change, planned: Planned, env: Environment): Whereabouts {
  const known = remember(searchedByPlan, planned.plan, () => new Map<string, Location>());
  const searched = remember(known, providerId(drift.provider), () => searchedLocation(drift, planned, env));
  return { provider: formatProviderRef(drift.provider), recorded: recordedLocation(drift), searched };
}

/** Most of one provider's objects are gone at once, which is what wrong credentials look like. */
export type Vanishing = { readonly provider: string; readonly missing: number; readonly total: number };

export function vanishings({ drift, prior }: Plan): Vanishing[] {
  const byProvider = <T extends Pick<Change, "address" | "provider">>(all: readonly T[]) =>
    groupBy(
      all.filter(({ address }) => address.block.mode === "managed"),
      ({ provider }) => formatProviderRef(provider),
    );
  const remaining = byProvider([...prior.instances.values()]);
  return Array.from(
    byProvider(drift.filter(({ action, deposed }) => action === "delete" && !deposed)),
    ([provider, gone]) => ({
      provider,
      missing: gone.length,
      total: gone.length + (remaining.get(provider)?.length ?? 0),
    }),
  ).filter(({ missing, total }) => missing > 1 && missing > total / 2);
}
