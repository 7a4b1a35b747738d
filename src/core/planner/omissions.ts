import { type Address, compareAddresses } from "../../language/addresses/address.ts";
import { matchesAddress } from "../../language/addresses/match.ts";
import type { Selector } from "../../language/addresses/selector.ts";
import { pulledIn } from "../explain/selection.ts";
import { type Change, type Criterion, isReplace, type Omission, type Selection } from "../plan/plan.ts";
import type { PlanContext } from "./context.ts";
import { type Forecast, forecast } from "./forecast.ts";
import type { Moves } from "./moves.ts";
import { missesTrigger } from "./triggers.ts";
import type { Unselected } from "./unselected.ts";
import { lossesOf } from "./users.ts";

/** Every instance that is stored or was found to be declared, in order. */
export function knownAddresses({ builder }: PlanContext, declared: Iterable<Address> = []): Address[] {
  const known = new Map(builder.declared);
  for (const { address } of builder.stored.values()) known.set(address.id, address);
  for (const address of declared) known.set(address.id, address);
  return [...known.values()].sort(compareAddresses);
}

function selectionOf(planning: PlanContext, changes: readonly Change[], known: readonly Address[]): Selection {
  const { scope, request, filter, builder } = planning;
  const criteria = (flag: Criterion["flag"], selectors: readonly Selector[]): Criterion[] =>
    selectors.map(({ text, pattern }) => ({
      flag,
      address: text,
      matched: known.filter((address) => matchesAddress(pattern, address)).map(({ id }) => id),
    }));
  const facts = {
    configuration: scope.run.configuration,
    request,
    prior: builder.prior,
    matched: filter.targeted,
    mayHave: filter.mayHave,
  };
  return {
    kind: "partial",
    criteria: [
      ...criteria("target", request.targets),
      ...criteria("only", request.only),
      ...criteria("exclude", request.excludes),
    ],
    pulledIn: pulledIn(
      facts,
      changes.filter(({ address }) => filter.isTargeted(address)),
    ),
    dependents: request.withDependents
      ? known.map(({ id }) => id).filter((id) => filter.dependents.has(id))
      : undefined,
  };
}

/** What a partial plan covers and what it leaves out, and why. `moves` are all that are pending. */
export async function selectionAndOmissions(
  planning: PlanContext,
  changes: readonly Change[],
  inspected: Unselected,
  moves: Moves,
): Promise<{ selection: Selection; omissions: Omission[] }> {
  const { scope, request, filter, builder } = planning;
  const isOmitted = (address: Address): boolean =>
    address.block.mode === "managed" &&
    !filter.has(address) &&
    (request.mode === "normal" || builder.stored.has(address.id));
  const seen = knownAddresses(planning, inspected.declared);
  // A test has no reader to tell of the rest.
  const tells = request.mode === "normal" && !scope.run.mocks && seen.some(isOmitted);
  const ahead: Forecast | undefined = tells ? await forecast(planning, moves) : undefined;
  const known = ahead ? knownAddresses(planning, [...seen, ...ahead.declared]) : seen;

  const unasked = request.targets.length + request.only.length > 0 ? "not-targeted" : "excluded";
  const omissions: Omission[] = [];
  for (const address of known.filter((one) => isOmitted(one) && !ahead?.isAwaited(one))) {
    const outlook = ahead?.of(address);
    omissions.push({
      kind: "instance",
      address,
      reason: filter.isExcluded(address) ? "excluded" : unasked,
      differs: request.mode === "normal" ? outlook?.differs : false,
      action: outlook?.action,
      loses: undefined,
      movedFrom: builder.origins.get(address.id),
      triggered: (await missesTrigger(planning, address)) || undefined,
    });
  }
  for (const block of inspected.unexpanded) omissions.push({ kind: "block", block, reason: unasked });
  return { selection: selectionOf(planning, changes, known), omissions };
}

/** Says of each instance that is left out or deferred whether it uses an object that the plan destroys. */
export async function withLosses(
  planning: PlanContext,
  changes: readonly Change[],
  omissions: readonly Omission[],
): Promise<readonly Omission[]> {
  if (omissions.length === 0) return omissions;
  const staying = omissions.filter((one) => one.kind === "instance").map(({ address }) => address);
  const losses = await lossesOf(planning, changes, staying);
  return omissions.map((one) => {
    const loss = one.kind === "instance" && losses.get(one.address.id);
    return loss ? { ...one, loses: { id: loss.address.id, replaced: isReplace(loss.action) } } : one;
  });
}
