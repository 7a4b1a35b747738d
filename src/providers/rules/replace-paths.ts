import { failure } from "../../base/diagnostic.ts";
import { decideEqual } from "../../language/values/equality.ts";
import { formatPath, type Path, partAt, stepKey } from "../../language/values/path.ts";
import { sortedByKey } from "../../language/values/text.ts";
import { nullValue, unknownValue, type Value } from "../../language/values/value.ts";
import type { BlockSchema } from "../schema.ts";
import { holdsOne, nestedAt } from "./walk.ts";

/** Of the paths that a provider says would force a replacement, those that do change. */
export function replacePaths(schema: BlockSchema, prior: Value, planned: Value, candidates: readonly Path[]): Path[] {
  if (candidates.length === 0 || prior.kind === "null" || planned.kind === "null") return [];
  const changing = candidates.filter((path) => {
    const [before, after] = [partAlong(prior, path), partAlong(planned, path)];
    if (!before && !after) {
      throw failure(
        "provider-produced-invalid-plan",
        `The provider says that ${formatPath(path)} forces a replacement, but neither the prior nor the planned object has it. This is a fault in the provider.`,
      );
    }
    // A write-only value is null on both sides, so only the provider can know.
    return isWriteOnly(schema, path) || decideEqual(before ?? nullValue(), after ?? nullValue()) !== true;
  });
  return [...sortedByKey(changing.map((path) => [formatPath(path), path])).values()];
}

/** The value at a path. A path into an unknown gives an unknown, and a path into a set gives the whole set. */
function partAlong(value: Value | undefined, [step, ...rest]: Path): Value | undefined {
  if (!value || !step || value.type.kind === "set") return value;
  return value.kind === "unknown" ? unknownValue() : partAlong(partAt(value, stepKey(step)), rest);
}

function isWriteOnly(schema: BlockSchema, [step, ...rest]: Path): boolean {
  if (!step || !schema.hasWriteOnly) return false;
  const name = String(stepKey(step));
  if (schema.attributes.get(name)?.writeOnly) return true;
  const nested = nestedAt(schema, name);
  return nested !== undefined && isWriteOnly(nested.schema, holdsOne(nested) ? rest : rest.slice(1));
}
