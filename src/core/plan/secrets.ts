import { keyedStepsIn } from "../../secrets/instance-keys.ts";
import type { Redactor } from "../../secrets/redactor.ts";
import type { State } from "../../state/state.ts";
import { sidesOf } from "./guess-copies.ts";
import { omittedId, type Plan } from "./plan.ts";

export function learnSecretsOf(
  { changes, drift, hotfixes = [], outputs, prior, invocations = [] }: Plan,
  redactor: Redactor,
): void {
  for (const value of sidesOf([...changes, ...drift, ...hotfixes, ...outputs])) redactor.learn(value);
  for (const { config } of invocations) redactor.learn(config);
  redactor.inheritKeys(prior.notes.secretKeys);
}

/** The prior state, with a note of those secret keys that an address in the plan still has. */
export function withSecretKeys(plan: Omit<Plan, "basis">, keys: ReadonlySet<string>): State {
  const { prior, changes, drift, omissions, invocations = [] } = plan;
  if (keys.size === 0 && !prior.notes.secretKeys) return prior;
  const addresses = [
    ...prior.instances.keys(),
    ...[...changes, ...drift, ...invocations, ...prior.notes.inDoubt].map(({ address }) => address.id),
    ...(prior.notes.unfinishedActions ?? []).flatMap(({ action, resource = "" }) => [action, resource]),
    ...changes.flatMap(({ movedFrom }) => movedFrom?.id ?? []),
    ...omissions.map(omittedId),
  ];
  const used = addresses.flatMap(keyedStepsIn).map(({ step }) => step);
  return { ...prior, notes: { ...prior.notes, secretKeys: new Set(used.filter((step) => keys.has(step))) } };
}
