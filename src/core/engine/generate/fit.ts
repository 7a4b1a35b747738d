// Fits a drafted block to its provider. A schema does not say which arguments conflict or what their defaults are, so
// the provider is asked: each draft is validated, and planned against the imported object.
//
//   1. Start without the empty values.
//   2. While there are errors or changes, restore or else drop the argument that helps most.
//   3. Drop each argument that a new object would get by default, and each block that is then empty.

import { diagnosticsOf, Problems } from "../../../base/diagnostic.ts";
import { groupBy } from "../../../base/maps.ts";
import type { FunctionHost } from "../../../language/evaluation/context.ts";
import { parseFile } from "../../../language/syntax/parse.ts";
import { type Path, stepKey } from "../../../language/values/path.ts";
import { reveal, type Value } from "../../../language/values/value.ts";
import { planObject } from "../../../providers/lifecycle/plan.ts";
import { absent, type LiveObject } from "../../../providers/lifecycle/stored.ts";
import { differences, isSame, valueUnder } from "../../explain/differences.ts";
import type { ImportedObject } from "../../planner/direct-import.ts";
import { decodeBody } from "../../scope/decode.ts";
import { type Argument, allItems, type Item, isSecret, isZero, linesOf, literalOf } from "./draft.ts";

/** `left` holds the items that are left out, and `loose` the JSON strings that the provider takes in any layout. */
export type Fit = { readonly left: ReadonlySet<Item>; readonly loose: ReadonlySet<Item> };

/** `faults` is zero for a draft that is accepted and changes nothing. `suspects` may have to do with its faults. */
type Trial = { readonly fit: Fit; readonly faults: number; readonly suspects: readonly Item[] };

/** An error hides all that a plan would say, so it outweighs any number of changes. */
const ERROR = 1000;

export const literalIn = ({ loose }: Fit, one: Argument): string => literalOf(one.value, { loosely: loose.has(one) });

const names = (path: Path): string =>
  `${path.flatMap((step) => (typeof stepKey(step) === "string" ? stepKey(step) : [])).join(".")}.`;

const isOptional = (item: Item): boolean => item.kind !== "argument" || !item.schema.required;

/** Of two arguments that conflict, such as `name` and `name_prefix`, the plainer one is what people write. */
const leastPlainFirst = (a: Item, b: Item): number => b.name.length - a.name.length;

function toggled(set: ReadonlySet<Item>, items: readonly Item[]): Set<Item> {
  const next = new Set(set);
  for (const item of items) if (!next.delete(item)) next.add(item);
  return next;
}

/** What could be toggled against a trial's faults, by how much it loses: restoring, dropping arguments, dropping blocks. */
function movesAgainst({ fit: { left }, suspects }: Trial): Item[][][] {
  const free = [...new Set(suspects)].filter(isOptional).sort(leastPlainFirst);
  const tiers = groupBy(free, (item) =>
    left.has(item) ? "restore" : item.kind === "argument" ? "drop" : "drop whole",
  );
  return (["restore", "drop", "drop whole"] as const).map((tier) => {
    const items = tiers.get(tier) ?? [];
    // An argument may be wrong in every element of a set, which counts as one change until all are right.
    const together = [...groupBy(items, ({ path }) => names(path)).values(), tier === "restore" ? items : []];
    return [...items.map((item) => [item]), ...together.filter(({ length }) => length > 1)];
  });
}

/** The drafts hold the object's secrets, and go nowhere but to the provider that they came from. */
export async function fitToProvider(
  { client, object }: Pick<ImportedObject, "client" | "object">,
  top: readonly Item[],
  host: FunctionHost,
): Promise<Fit> {
  const items = allItems(top);
  const configOf = (fit: Fit): Value | undefined => {
    const text = `${linesOf(
      top,
      (item) => !fit.left.has(item),
      (one) => literalIn(fit, one),
    ).join("\n")}\n`;
    return new Problems().attempt(() =>
      decodeBody(parseFile({ name: "draft.tf", text }), client.schema.block, { host }),
    );
  };
  const plan = (prior: LiveObject, config: Value) => planObject(client, prior, config, []).catch(diagnosticsOf);
  const around = (path: Path): Item[] =>
    items.filter((item) => names(item.path).startsWith(names(path)) || names(path).startsWith(names(item.path)));
  const namedIn = (text: string): Item[] => {
    const words = new Set(text.match(/\w+/g));
    return items.filter(({ name }) => words.has(name));
  };

  const attempt = async (fit: Fit): Promise<Trial> => {
    const config = configOf(fit);
    if (!config) return { fit, faults: Infinity, suspects: [] };
    const { problems } = await client.provider.validate("managed", client.type, reveal(config));
    const errors = problems.filter(({ severity }) => severity === "error");
    if (errors.length > 0) {
      const suspects = errors.flatMap(({ path = [], summary, detail }) => [
        ...(path.length > 0 ? around(path) : []),
        ...namedIn(`${summary} ${detail}`),
      ]);
      return { fit, faults: ERROR * (1 + errors.length), suspects };
    }
    const planned = await plan(object, config);
    if (!("planned" in planned))
      return {
        fit,
        faults: ERROR,
        suspects: planned.flatMap(({ summary, detail }) => namedIn(`${summary} ${detail}`)),
      };
    const changed = differences(object.value, planned.planned.value);
    const suspects = changed.flatMap(({ path }) => around(path));
    if (planned.differs !== "value") return { fit, faults: 0, suspects: [] };
    return { fit, faults: 1 + changed.length, suspects: changed.length > 0 ? suspects : items };
  };

  const empty = items.filter(
    (item) => item.kind === "argument" && isOptional(item) && (isZero(item.value) || isSecret(item)),
  );
  let best = await attempt({ left: new Set(empty), loose: new Set() });
  const withToggled = (some: readonly Item[]): Fit => ({ ...best.fit, left: toggled(best.fit.left, some) });
  const improved = async (): Promise<Trial | undefined> => {
    for (const moves of movesAgainst(best)) {
      let next = best;
      for (const move of moves) {
        const trial = await attempt(withToggled(move));
        if (trial.faults < next.faults) next = trial;
      }
      if (next !== best) return next;
    }
    return undefined;
  };
  for (let next = await improved(); next; next = await improved()) best = next;

  const adopt = async (fit: Fit): Promise<void> => {
    const trial = await attempt(fit);
    if (trial.faults <= best.faults) best = trial;
  };
  const isDefault = async (item: Argument): Promise<boolean> => {
    // Left out, a computed argument keeps whatever it has, so only a new object shows whether it has a default.
    const config = item.schema.computed && configOf(withToggled([item]));
    if (!config) return !item.schema.computed;
    const fresh = await plan(absent(client.schema), config);
    return "planned" in fresh && isSame(valueUnder(fresh.planned.value, item.path), item.value);
  };
  for (const item of best.faults < ERROR ? items : []) {
    const { left, loose } = best.fit;
    if (left.has(item)) continue;
    const isBlank = (one: Item): boolean => left.has(one) || (one.kind === "argument" && isZero(one.value));
    const isIdle = item.kind === "argument" ? isOptional(item) && (await isDefault(item)) : item.items.every(isBlank);
    if (isIdle) await adopt(withToggled([item]));
    if (item.kind === "argument" && literalOf(item.value, { loosely: true }) !== literalOf(item.value))
      await adopt({ left: best.fit.left, loose: toggled(loose, [item]) });
  }
  return best.fit;
}
