import type { Address } from "../../language/addresses/address.ts";
import { matchesAddress, matchesBlock } from "../../language/addresses/match.ts";
import { parseAddress } from "../../language/addresses/parse.ts";
import { parseSelector, type Selector } from "../../language/addresses/selector.ts";
import { addressesFor, criteriaOf, dependentsIn, invokedBy, isReplace } from "../plan/plan.ts";
import type { PlanRequest } from "../plan/request.ts";
import type { CheckContext } from "./context.ts";

const sameTexts = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((text, at) => text === b[at]);

const textsOf = (selectors: readonly Selector[]): string[] => selectors.map(({ text }) => text);

function* matchFaults({ plan, stored }: CheckContext): Generator<string> {
  const known = new Map<string, Address>();
  const omitted = plan.omissions.filter((omission) => omission.kind === "instance");
  for (const { address } of [...stored.values(), ...plan.changes, ...omitted]) known.set(address.id, address);
  for (const { flag, address: text, matched } of criteriaOf(plan.selection)) {
    const selector = parseSelector(text);
    const listed = new Set(matched);
    const isRight =
      matched.every((id) => matchesAddress(selector.pattern, known.get(id) ?? parseAddress(id))) &&
      [...known.values()].every((address) => listed.has(address.id) || !matchesAddress(selector.pattern, address));
    if (!isRight) yield `-${flag}=${text} matches other instances than the plan says`;
  }
}

/** The plan records the flags that it was given, and what each address matched. Guard and the audit log rely on that. */
export function* requestFaults(context: CheckContext, request: PlanRequest | undefined): Generator<string> {
  const { mode, selection, replace, changes, unmatched, omissions, deferrals, unread } = context.plan;
  const isAsRequested =
    !request ||
    (mode === request.mode &&
      invokedBy(selection) === request.invoke?.id &&
      (request.allowDeferral || !deferrals) &&
      sameTexts(addressesFor(selection, "target"), textsOf(request.targets)) &&
      sameTexts(addressesFor(selection, "exclude"), textsOf(request.excludes)) &&
      sameTexts(addressesFor(selection, "only"), textsOf(request.only)) &&
      request.withDependents === (dependentsIn(selection) !== undefined) &&
      unread?.refresh === (!request.refresh ? "none" : request.minimalRefresh ? "minimal" : undefined) &&
      sameTexts(replace, textsOf(request.replace)));
  if (!isAsRequested) yield "the plan has another mode or other addresses than were asked for";
  if (selection.kind === "partial") yield* matchFaults(context);

  const replaced = [
    ...changes.filter(({ action }) => isReplace(action)),
    ...omissions.flatMap((one) => (one.kind === "instance" && one.reason === "deferred" ? one : [])),
  ];
  const mayMatchLater = ({ pattern }: Selector): boolean =>
    omissions.some((one) => one.kind === "block" && one.reason === "deferred" && matchesBlock(pattern, one.block));
  const matchingNothing = [
    ...criteriaOf(selection).flatMap(({ address, matched }) =>
      matched.length > 0 || mayMatchLater(parseSelector(address)) ? [] : address,
    ),
    ...textsOf(
      replace
        .map(parseSelector)
        .filter((one) => !replaced.some(({ address }) => matchesAddress(one.pattern, address, "none"))),
    ),
  ];
  if (!sameTexts(unmatched, matchingNothing)) yield "the plan is wrong about which addresses match nothing";
}
