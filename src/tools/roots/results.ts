import * as v from "valibot";
import { failure } from "../../base/diagnostic.ts";
import type { CauseKindJson } from "../../formats/causes.ts";
import type { RootResult, RootStatus, RootsResultsJson } from "../../formats/roots-results.ts";

const FORMAT_VERSION = "1.0";

/** Each status, with the exit status that it calls for. From the most urgent to the least. */
export const STATUSES = {
  failed: 1,
  refused: 1,
  missing: 1,
  blocked: 1,
  held: 1,
  unsettled: 2,
  drifted: 2,
  deleted: 0,
  waiting: 0,
  applied: 0,
  passed: 0,
  planned: 0,
  unchanged: 0,
} as const satisfies Record<RootStatus, number>;

export type Results = Omit<RootsResultsJson, "format_version">;

export const bareResult = (name: string, status: RootStatus, note?: string): RootResult => ({
  name,
  status,
  note,
  changes: [],
  findings: [],
});

export function exitStatusOf({ roots }: Results): number {
  const wanted = new Set(roots.map(({ status }) => STATUSES[status]));
  return wanted.has(1) ? 1 : wanted.has(2) ? 2 : 0;
}

export const formatResults = (results: Results): string =>
  `${JSON.stringify({ format_version: FORMAT_VERSION, ...results } satisfies RootsResultsJson, undefined, 2)}\n`;

const text = v.string();
const values = v.optional(v.array(v.object({ attribute: text, before: text, after: text })));

const origin = {
  kind: v.custom<CauseKindJson>((kind) => typeof kind === "string"),
  name: text,
  place: v.nullable(text),
};

const RESULTS: v.GenericSchema<RootsResultsJson> = v.object({
  format_version: v.pipe(text, v.startsWith("1.")),
  command: v.picklist(["plan", "apply", "destroy", "drift", "init", "validate", "test"]),
  roots: v.array(
    v.object({
      name: text,
      status: v.picklist(Object.keys(STATUSES) as RootStatus[]),
      note: v.optional(text),
      changes: v.array(
        v.object({ address: text, action: text, moved_from: v.optional(text), attributes: v.array(text), values }),
      ),
      causes: v.optional(
        v.array(
          v.object({ ...origin, inferred: v.boolean(), alternatives: v.array(v.object(origin)), count: v.number() }),
        ),
      ),
      outputs: values,
      deferred: v.optional(v.array(text)),
      warnings: v.optional(
        v.array(
          v.object({
            code: v.optional(text),
            summary: text,
            detail: text,
            address: v.optional(text),
            place: v.optional(text),
          }),
        ),
      ),
      findings: v.array(
        v.object({ rule: text, level: text, message: text, address: v.optional(text), place: v.optional(text) }),
      ),
    }),
  ),
});

export function parseResults(text: string, name: string): Results {
  try {
    const json: unknown = JSON.parse(text);
    // The JSON itself is kept, so that the fields of a later release pass through a merge.
    if (v.is(RESULTS, json)) return json;
  } catch (caught) {
    if (!(caught instanceof SyntaxError)) throw caught;
  }
  throw failure("not-a-file-of-results", `${name} is not what -out writes, or is from a later release of plumb.`);
}

/**
 * Merges the results of several jobs. An apply's result replaces the plan's, and an `expected` root that has none is
 * reported as missing.
 */
export function mergeResults(
  parts: readonly Results[],
  expected: readonly string[],
  deleted: readonly RootResult[],
): Results {
  const commands = new Set(parts.map(({ command }) => command));
  const apart = [...commands].find((one) => one !== "plan" && one !== "apply");
  if (apart && commands.size > 1) {
    throw failure("mixed-results", `The results of ${apart} cannot be merged with those of another command.`);
  }
  const command = commands.has("apply") ? "apply" : (parts[0]?.command ?? "plan");
  const roots = new Map(expected.map((name) => [name, bareResult(name, "missing", "No job reported on it.")]));
  const seen = new Set<string>();
  for (const part of parts.toSorted((a, b) => Number(a.command === "apply") - Number(b.command === "apply"))) {
    for (const result of part.roots) {
      const key = `${part.command} ${result.name}`;
      if (seen.has(key)) {
        throw failure("duplicate-results", `Two files have a result of ${part.command} for ${result.name}.`);
      }
      seen.add(key);
      const wasNotApplied = part.command !== command && (result.status === "planned" || result.status === "waiting");
      roots.set(
        result.name,
        wasNotApplied ? { ...result, status: "held", note: "No job reported applying it." } : result,
      );
    }
  }
  for (const root of deleted) roots.set(root.name, root);
  return { command, roots: [...roots.values()] };
}
