import { resourceBlockOf } from "../../../config/outline-tree.ts";
import { attributeName, type Difference, differences, valueUnder } from "../../../core/explain/differences.ts";
import { realDifferences } from "../../../core/explain/essence.ts";
import { echoFinder } from "../../../core/explain/outside/echoes.ts";
import type { RootResult, ShownValue } from "../../../formats/roots-results.ts";
import { effectiveType } from "../../../language/syntax/body.ts";
import type { SyntaxBlock } from "../../../language/syntax/tree.ts";
import { briefValue } from "../../../language/values/brief.ts";
import { stepKey } from "../../../language/values/path.ts";
import { nullValue, type Value } from "../../../language/values/value.ts";
import { concealmentOf } from "../../guard/contract/concealment.ts";
import { effectsOf, invocationsOf } from "../../guard/contract/terms.ts";
import type { GuardInput, GuardReport } from "../../guard/guard.ts";
import { isManaged, summaryActionOf } from "../../guard/normalized-plan.ts";

const MOST_VALUES = 40;
const LONGEST_VALUE = 400;

function shown(value: Value | undefined): string {
  const text = briefValue(value?.kind === "null" ? undefined : value);
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE).toWellFormed()}…` : text;
}

/** What a new object leaves to its provider tells a reviewer nothing, and what becomes unknown tells the least. */
function valuesOf(found: readonly Difference[], isNew: boolean): ShownValue[] {
  const isUnknown = ({ after }: Difference): boolean => after?.kind === "unknown";
  return [...found.filter((one) => !isUnknown(one)), ...(isNew ? [] : found.filter(isUnknown))]
    .slice(0, MOST_VALUES)
    .map(({ path, before, after }) => ({ attribute: attributeName(path), before: shown(before), after: shown(after) }));
}

/** A plan for a report. Like a contract, it holds no secret and no digest of one. */
export function shownChanges({ plan }: GuardReport): Pick<RootResult, "changes" | "outputs"> {
  const { changes, outputs } = effectsOf(plan);
  const hide = concealmentOf(plan);
  const invocations = invocationsOf(plan).map(({ address, on, config }) => {
    const values = valuesOf(differences(nullValue(), config), true);
    return { address: `${address} (${on})`, action: "invoke", attributes: [], values };
  });
  return {
    changes: [
      ...changes.map(({ address, moved_from, change }) => {
        // Without the types, an attribute has the same name whichever engine made the plan.
        const [before, after] = [hide.object(change.before), hide.object(change.after)];
        const found = after.kind === "null" ? [] : differences(before, after);
        const isNew = before.kind === "null";
        const attributes = isNew ? [] : found.map(({ path }) => attributeName(path));
        return {
          address,
          action: summaryActionOf(change) ?? "",
          moved_from,
          attributes,
          values: valuesOf(found, isNew),
        };
      }),
      ...invocations,
    ],
    outputs: outputs.map(({ name, before, after }) => ({
      attribute: name,
      before: shown(before),
      after: shown(after),
    })),
  };
}

function isSetIn(block: SyntaxBlock | undefined, { path: [first] }: Difference): boolean {
  const name = first && stepKey(first);
  if (block?.body.kind !== "native") return true;
  const { attributes, blocks } = block.body;
  return attributes.some((one) => one.name === name) || blocks.some((one) => effectiveType(one) === name);
}

/** What has changed outside, without its values: nobody knows whether those are secret. */
export function shownDrift({
  plan,
  redact,
  outline,
}: GuardReport & Pick<GuardInput, "outline">): RootResult["changes"] {
  const hide = concealmentOf(plan);
  const echoOf = echoFinder(plan.drift.length > 0 ? plan.prior.filter(isManaged) : [], plan.staleEchoes);
  return plan.drift.filter(isManaged).flatMap(({ address: own, typed, before, after }) => {
    const address = hide.address(own.id);
    if (after.kind === "null") return { address, action: "missing", attributes: [] };
    const isEcho = (difference: Difference): boolean => {
      const path = difference.path.slice(0, 1);
      const whole = {
        path,
        before: valueUnder(typed?.before ?? before, path),
        after: valueUnder(typed?.after ?? after, path),
      };
      return (
        !isSetIn(resourceBlockOf(outline, own.block), whole) &&
        echoOf({ address: own, value: after }, whole) !== undefined
      );
    };
    const attributes = realDifferences({ before, after })
      .filter((difference) => !isEcho(difference))
      .map(({ path }) => redact(attributeName(path)));
    return attributes.length > 0 ? { address, action: "changed", attributes } : [];
  });
}
