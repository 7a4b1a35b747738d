// Finds what a plan does beyond a contract. Each change must be in it with the same action, touch no other attribute, and
// give each value that was known. A plan may do less, which is what lets a failed apply be finished:
//
//   contract                 within it
//   update, and move         the update alone, or the move alone
//   replace                  the create, once the old object is gone
//   replace, create first    the destroy of the old object, once it is deposed
//   a deferred block         any create in it
//   a change and its actions neither, since no later plan would invoke an action that the change went without

import { Problems } from "../../../base/diagnostic.ts";
import { groupBy } from "../../../base/maps.ts";
import { matchesAddress } from "../../../language/addresses/match.ts";
import { parseSelector } from "../../../language/addresses/selector.ts";
import { isJsonObject, type Json } from "../../../language/values/json.ts";
import type { NormalizedPlan } from "../normalized-plan.ts";
import { brokenPromises } from "./attributes.ts";
import type { ChangeTerms, Contract, InvocationTerms, OutputTerms } from "./contract.ts";
import { describeState, isFor, type Subject } from "./subject.ts";
import { type Effect, effectsOf, type InvocationEffect, invocationsOf, type OutputEffect } from "./terms.ts";
import { keeps, keysOf, partOf, promiseOf, showPromise } from "./values.ts";

type Excess = { readonly name: string | undefined; readonly message: string };

export type ContractVerdict = {
  readonly excesses: readonly Excess[];
  /** What the contract has and the plan does not, such as "update a.b". */
  readonly leftOver: readonly string[];
  /** Whether both say which state they are for. */
  readonly comparedStates: boolean;
};

const MOST_CLAUSES = 8;

const SHARED = "\nSeveral contracts change it, and none has all of this. Have it reviewed as a whole.";

const VERBS = {
  create: "creates it",
  update: "updates it",
  replace: "replaces it",
  destroy: "destroys it",
  forget: "forgets it",
  none: "leaves it as it is",
} as const;

function verbOf({
  action,
  deposed,
  create_first,
  forgets_old,
}: Pick<ChangeTerms, "action" | "deposed" | "create_first" | "forgets_old">): string {
  if (deposed) return `${VERBS[action]}s deposed object ${deposed}`;
  if (forgets_old) return `${VERBS[action]}, forgetting the old object`;
  return create_first ? `${VERBS[action]}, creating first` : VERBS[action];
}

function actionExcess(effect: Effect, terms: ChangeTerms): string[] {
  const { action, deposed, before, after, change } = effect;
  const { attributes = new Map(), kept = new Map() } = terms;
  if (action === "none") return [];
  if (terms.action === "replace" && !terms.deposed) {
    if (action === "create") return brokenPromises(new Map([...kept, ...attributes]), before, after);
    if (action === "destroy" && deposed && terms.create_first) return [];
  }
  if (verbOf(effect) !== verbOf(terms)) {
    const why = change.reason === "replace_because_tainted" ? " because it is tainted" : "";
    return [`the plan ${verbOf(effect)}${why}, and the contract ${verbOf(terms)}`];
  }
  return after.kind === "null" ? [] : brokenPromises(attributes, before, after);
}

function* originExcess({ moved_from: from, importedBy }: Effect, terms: ChangeTerms): Generator<string> {
  if (from !== undefined && from !== terms.moved_from) yield `the contract does not move it from ${from}`;
  if (importedBy === undefined) return;
  if (terms.import === undefined) yield "the contract does not import it";
  else if (!keeps(terms.import, importedBy)) {
    yield `it is imported by ${showPromise(promiseOf(importedBy))}, and the contract has ${showPromise(terms.import)}`;
  }
}

function sentenceOf(clauses: readonly string[]): string {
  const more = clauses.length - MOST_CLAUSES;
  const lines = [...clauses.slice(0, MOST_CLAUSES), ...(more > 0 ? [`and ${more} more`] : [])];
  return lines.length === 1 ? `Not as reviewed: ${lines[0]}.` : `Not as reviewed:\n  ${lines.join("\n  ")}`;
}

/** Takes the terms that admit an effect out of `unused`, since each admits one. If none does, says why the nearest fails. */
function claim<Terms>(candidates: readonly Terms[], unused: Set<Terms>, excessOver: (terms: Terms) => string[]) {
  let nearest: string[] | undefined;
  for (const terms of candidates.filter((one) => unused.has(one))) {
    const clauses = excessOver(terms);
    if (clauses.length === 0) {
      unused.delete(terms);
      return clauses;
    }
    if (!nearest || clauses.length < nearest.length) nearest = clauses;
  }
  return nearest;
}

function outputExcess({ action, after }: OutputEffect, terms: OutputTerms): string[] {
  // An apply that failed may have stored the output, so a create can come back as an update.
  if ((action === "destroy") !== (terms.action === "destroy")) {
    return [`the plan ${VERBS[action]}, and the contract ${VERBS[terms.action]}`];
  }
  const promised = terms.value ?? null;
  if (action === "destroy" || keeps(promised, after)) return [];
  return [`it becomes ${showPromise(promiseOf(after))}, and the contract has ${showPromise(promised)}`];
}

function absence({ action, deposed, moved_from, importedBy }: Effect): string {
  const verb =
    action !== "none" ? verbOf({ action, deposed }) : importedBy ? "imports it" : `moves it from ${moved_from}`;
  return `The plan ${verb}, and the contract has no such change.`;
}

function otherState(contract: Contract, { name, state }: Subject): Excess | undefined {
  const named = contract.find((root) => root.name === name) ?? (contract.length === 1 ? contract[0] : undefined);
  if (!named?.state || !state) return undefined;
  const message =
    named.name === name
      ? `The contract is for another state.\n  contract: ${describeState(named.state)}\n  plan:     ${describeState(state)}`
      : `The contract is for the root ${named.name}, and this is ${name}.`;
  return { name: undefined, message };
}

function deferredCreateTest(deferred: readonly string[]): (effect: Effect) => boolean {
  const patterns = deferred.flatMap((text) => new Problems().attempt(() => parseSelector(text).pattern) ?? []);
  return ({ action, change }) =>
    action === "create" && patterns.some((pattern) => matchesAddress(pattern, change.address, "all"));
}

function configExcess({ config }: InvocationEffect, terms: InvocationTerms): string[] {
  const promised = isJsonObject(terms.config) ? terms.config : new Map<string, Json>();
  return [...new Set([...promised.keys(), ...keysOf(config).map(String)])].flatMap((name) => {
    const [wanted, value] = [promised.get(name) ?? null, partOf(config, name)];
    return keeps(wanted, value)
      ? []
      : `${name} is ${showPromise(promiseOf(value))}, and the contract has ${showPromise(wanted)}`;
  });
}

const TRIGGERING: Partial<Record<Effect["action"], string>> = { create: "create", replace: "create", update: "update" };

/** Gives a test for the invocations that were reviewed with a change, and that the plan would make it without. */
function droppedInvocationTest(
  plan: NormalizedPlan,
  roots: Contract,
): (effect: Effect, terms: ChangeTerms) => string[] {
  const planned = groupBy(invocationsOf(plan), ({ on }) => on);
  const reviewedWith = new Map(
    roots.flatMap(({ changes, invocations = [] }) => {
      const byOccasion = groupBy(invocations, ({ on }) => on);
      return changes.map((terms) => [terms, byOccasion] as const);
    }),
  );
  return ({ action, address }, terms) =>
    (TRIGGERING[action] ? ["before", "after"] : []).flatMap((when) => {
      const event = `${when}_${TRIGGERING[action]}`;
      const on = `${event} of ${address}`;
      const made = groupBy(planned.get(on) ?? [], (one) => one.address);
      return [...groupBy(reviewedWith.get(terms)?.get(on) ?? [], (one) => one.address)].flatMap(
        ([name, { length }]) => {
          const times = made.get(name)?.length ?? 0;
          return times < length
            ? `the contract invokes ${name} on ${event}${times > 0 ? " more often than the plan does" : ", and the plan does not"}`
            : [];
        },
      );
    });
}

/** Each invocation takes one of the contract's, and those of one occasion keep their order. */
function judgeInvocations(plan: NormalizedPlan, roots: Contract): Pick<ContractVerdict, "excesses" | "leftOver"> {
  const all = roots.flatMap((root) => root.invocations ?? []);
  const [unused, byOccasion] = [new Set(all), groupBy(all, ({ on }) => on)];
  const reached = new Map<string, number>();
  const excesses = invocationsOf(plan).flatMap((effect): Excess[] => {
    const { address, on } = effect;
    const listed = byOccasion.get(on) ?? [];
    const candidates = listed.filter((terms) => terms.address === address);
    let turn = -1;
    const clauses = claim(candidates, unused, (terms) => {
      turn = listed.indexOf(terms);
      const isEarly = on !== "-invoke" && turn < (reached.get(on) ?? 0);
      return isEarly ? [`it runs in another order on ${on}`] : configExcess(effect, terms);
    });
    if (clauses?.length === 0) {
      reached.set(on, turn);
      return [];
    }
    const absent = `The plan invokes it on ${on}${candidates.length > 0 ? " more often than the contract does" : ", and the contract does not"}.`;
    return [{ name: address, message: clauses ? sentenceOf(clauses) : absent }];
  });
  const exceeded = new Set(excesses.map(({ name }) => name));
  const leftOver = [...unused].flatMap(({ address, on }) =>
    exceeded.has(address) ? [] : `invoke ${address} on ${on}`,
  );
  return { excesses, leftOver };
}

export function judgeByContract(plan: NormalizedPlan, subject: Subject, contract: Contract): ContractVerdict {
  const roots = contract.filter((root) => isFor(root, subject));
  const { changes, outputs } = effectsOf(plan);
  const [changeTerms, outputTerms] = [roots.flatMap((root) => root.changes), roots.flatMap((root) => root.outputs)];
  const [unusedChanges, unusedOutputs] = [new Set(changeTerms), new Set(outputTerms)];
  const [byAddress, byName] = [
    groupBy(changeTerms, ({ address }) => address),
    groupBy(outputTerms, ({ name }) => name),
  ];
  const excesses: Excess[] = [];

  const deferred = roots.flatMap((root) => root.deferred ?? []);
  const isDeferredCreate = deferredCreateTest(deferred);
  const droppedInvocations = droppedInvocationTest(plan, roots);

  // A deposed object comes last, so that it does not take the terms of the replacement beside it.
  for (const effect of changes.toSorted((a, b) => Number(!!a.deposed) - Number(!!b.deposed))) {
    const clauses = claim(byAddress.get(effect.address) ?? [], unusedChanges, (terms) => [
      ...actionExcess(effect, terms),
      ...originExcess(effect, terms),
      ...droppedInvocations(effect, terms),
    ]);
    if (clauses?.length === 0 || isDeferredCreate(effect)) continue;
    const isShared =
      (byAddress.get(effect.address) ?? []).filter((terms) => !terms.deposed).length > 1 && roots.length > 1;
    const message = clauses ? sentenceOf(clauses) + (isShared ? SHARED : "") : absence(effect);
    excesses.push({ name: effect.address, message });
  }
  for (const effect of outputs) {
    const clauses = claim(byName.get(effect.name) ?? [], unusedOutputs, (terms) => outputExcess(effect, terms));
    if (clauses?.length === 0 || (effect.action !== "destroy" && deferred.includes(`output.${effect.name}`))) continue;
    const message = clauses
      ? sentenceOf(clauses)
      : `The plan ${VERBS[effect.action]}, and the contract has no such change.`;
    excesses.push({ name: `output.${effect.name}`, message });
  }

  const invoked = judgeInvocations(plan, roots);
  excesses.push(...invoked.excesses);

  const planned = new Set([...changes.map(({ address }) => address), ...outputs.map(({ name }) => `output.${name}`)]);
  const promised = [...changeTerms, ...outputTerms.map(({ name, action }) => ({ address: `output.${name}`, action }))];
  const leftOver = promised.flatMap(({ address, action }) =>
    planned.has(address) ? [] : `${action === "none" ? "move or import" : action} ${address}`,
  );
  const mismatch = roots.length === 0 && excesses.length > 0 ? otherState(contract, subject) : undefined;
  return {
    excesses: mismatch ? [mismatch, ...excesses] : excesses,
    leftOver: [...new Set([...leftOver, ...invoked.leftOver])],
    comparedStates: subject.state !== undefined && roots.every(({ state }) => state),
  };
}
