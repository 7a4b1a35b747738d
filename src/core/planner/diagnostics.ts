import { type Diagnostic, error, listed, warning } from "../../base/diagnostic.ts";
import { nearest } from "../../base/suggestion.ts";
import { type Address, ancestorAt, resourceId } from "../../language/addresses/address.ts";
import { matchesAddress } from "../../language/addresses/match.ts";
import type { Selector } from "../../language/addresses/selector.ts";
import type { State } from "../../state/state.ts";
import { type Change, forgets, hasEffect, type ImportOutcome, type Omission, type Plan } from "../plan/plan.ts";
import type { PlanRequest } from "../plan/request.ts";
import type { Moves } from "./moves.ts";

export const quotedFlag = (flag: string, id: string): string =>
  id.includes('"') ? `${flag}='${id}'` : `${flag}="${id}"`;

/** A move is written to the state whole, so a partial plan must cover both of its ends. */
export function uncoveredMoves({ targets, excludes }: PlanRequest, { instances, origins }: Moves): Diagnostic[] {
  const isExcluded = (address: Address): boolean => excludes.some((one) => matchesAddress(one.pattern, address));
  const isOut = (address: Address): boolean =>
    isExcluded(address) || (targets.length > 0 && !targets.some((one) => matchesAddress(one.pattern, address)));
  const ends = [...origins].flatMap(([id, from]) => [from, instances.get(id)?.address ?? from]);
  const missing = ends.filter((address) => address.block.mode === "managed" && isOut(address));
  if (missing.length === 0) return [];
  const excluded = missing.filter(isExcluded);
  const resources = [
    ...new Set((excluded.length > 0 ? excluded : missing).map(({ block, module }) => resourceId(block, module))),
  ].sort();
  const [flag, advice] = excluded.length === 0 ? ["-target", "add these"] : ["-exclude", "do not exclude these"];
  const detail =
    "Objects in the state have new addresses in the configuration, and the selection does not cover both ends of " +
    `each move. Make a full plan, or ${advice}:\n${resources.map((id) => `  ${quotedFlag(flag, id)}`).join("\n")}`;
  return [error("moved-resource-instances-excluded-by-targeting", detail)];
}

/** Only its provider can turn an object into another type, and a plan asks none about what it leaves out. */
export function unconvertedMoves(omissions: readonly Omission[]): Diagnostic[] {
  const lines = omissions.flatMap((one) =>
    one.kind === "instance" && one.movedFrom && one.movedFrom.block.type !== one.address.block.type
      ? `${one.movedFrom.id} to ${one.address.id}`
      : [],
  );
  const detail = `These moves change the type of objects that the plan leaves out. Apply them in a plan of their own:\n${listed(lines)}`;
  return lines.length > 0 ? [error("cannot-move-an-object-that-is-left-out", detail)] : [];
}

function suggestionFor({ text }: Pick<Selector, "text">, known: readonly Address[]): string {
  const names = known.flatMap(({ id, block, module }) => [
    resourceId(block, module),
    id,
    ...module.path.map((_, depth) => ancestorAt(module, depth + 1).id),
  ]);
  const found = nearest(text, new Set(names.filter((name) => name !== text)), Math.ceil(text.length / 2));
  return found === undefined ? "" : ` The nearest address is ${found}.`;
}

export const unmatchedAddress = (
  flag: string,
  selector: Pick<Selector, "text">,
  known: readonly Address[],
): Diagnostic =>
  warning(
    { code: `an-address-given-to-${flag}-matches-nothing`, summary: `An address given to ${flag} matches nothing` },
    `No instance in the configuration or the state matches ${selector.text}.${suggestionFor(selector, known)}`,
  );

export function unmatchedReplace(selector: Selector, known: readonly Address[]): Diagnostic {
  const { text } = selector;
  if (known.some((address) => matchesAddress(selector.pattern, address, "none"))) {
    const detail = `${text} has no object that this plan could replace: it is new, no longer declared, or not selected.`;
    return warning("an-address-given-to-replace-matches-nothing", detail);
  }
  const instances = known.filter((address) => matchesAddress(selector.pattern, address));
  if (instances.length === 0) return unmatchedAddress("-replace", selector, known);
  const options = [...instances.map(({ id }) => id), `${text}[*]`].map((id) => quotedFlag("-replace", id));
  const detail = `${text} has instance keys, and without one it replaces nothing. Name the instances:\n${listed(options)}`;
  return warning("incompletely-matched-force-replace-resource-instance", detail);
}

export const partialPlanNotice = (): Diagnostic =>
  warning(
    "resource-targeting-is-in-effect",
    "This plan may not hold all the changes that the configuration asks for. Follow it with a full plan.",
  );

export function skippedImports(outcomes: readonly ImportOutcome[]): Diagnostic[] {
  const lines = outcomes.flatMap(({ outcome, to, place }) => (outcome === "not-selected" ? `${to.id} (${place})` : []));
  const detail = `The selection leaves out these imports, so their objects stay unmanaged for now:\n${listed(lines)}`;
  return lines.length > 0 ? [warning("imports-are-skipped", detail)] : [];
}

export function forgottenObjects(changes: readonly Change[]): Diagnostic[] {
  const lines = [...new Set(changes.filter(forgets).map(({ address }) => address.id))];
  const detail = `This plan drops these objects from the state and does not delete them. To manage one again, import it:\n${listed(lines)}`;
  return lines.length > 0 ? [warning("some-objects-will-no-longer-be-managed", detail)] : [];
}

/** Only the state can say what becomes of an object once its block is gone, and no change shows that it is behind. */
export function unrecordedDestroySettings(
  stored: State,
  { changes, prior }: Pick<Plan, "changes" | "prior">,
): Diagnostic[] {
  const isKept = ({ instances }: State, id: string): boolean => instances.get(id)?.current?.skipDestroy ?? false;
  const lines = changes
    .filter((change) => !hasEffect(change) && isKept(stored, change.address.id) !== isKept(prior, change.address.id))
    .map(({ address: { id } }) => `${id} would be ${isKept(stored, id) ? "forgotten" : "destroyed"}`);
  const detail = `Apply this plan, even if it has no changes, so that the state records where "destroy = false" is set. If their blocks were deleted before that:\n${listed(lines)}`;
  return lines.length > 0 ? [warning("destroy-setting-is-not-recorded", detail)] : [];
}
