import { failure } from "../diagnostics/diagnostic.ts";
import type { DeletedRoot } from "./affected.ts";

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
  planned: 0,
  unchanged: 0,
} as const;

export type Status = keyof typeof STATUSES;

const COMMANDS = ["plan", "apply", "drift"] as const;

/** Results hold addresses and the names of attributes, and never a value. */
export type RootResult = {
  readonly name: string;
  readonly status: Status;
  /** An engine's errors, or why the root did not run. */
  readonly note?: string | undefined;
  readonly changes: readonly {
    readonly address: string;
    readonly action: string;
    readonly attributes: readonly string[];
  }[];
  readonly findings: readonly {
    readonly rule: string;
    readonly level: string;
    readonly message: string;
    readonly address?: string | undefined;
    readonly place?: string | undefined;
  }[];
};

export type Results = { readonly command: (typeof COMMANDS)[number]; readonly roots: readonly RootResult[] };

export const bareResult = (name: string, status: Status, note?: string): RootResult => ({
  name,
  status,
  note,
  changes: [],
  findings: [],
});

export const deletedResult = ({ name, movedTo }: DeletedRoot): RootResult =>
  bareResult(
    name,
    "deleted",
    movedTo ? `Its state is now that of ${movedTo}.` : "Whatever its state holds still exists.",
  );

export function exitStatusOf({ roots }: Results): number {
  const wanted = new Set(roots.map(({ status }) => STATUSES[status]));
  return wanted.has(1) ? 1 : wanted.has(2) ? 2 : 0;
}

export const formatResults = (results: Results): string =>
  `${JSON.stringify({ format_version: FORMAT_VERSION, ...results }, undefined, 2)}\n`;

type Test = (value: unknown) => boolean;

const isText: Test = (value) => typeof value === "string";
const isOptionalText: Test = (value) => value === undefined || isText(value);
const listOf =
  (fits: Test): Test =>
  (value) =>
    Array.isArray(value) && value.every(fits);
const shaped =
  (fields: Readonly<Record<string, Test>>): Test =>
  (value) =>
    typeof value === "object" &&
    value !== null &&
    Object.entries(fields).every(([name, fits]) => fits(Reflect.get(value, name)));

const isResults = shaped({
  format_version: (value) => typeof value === "string" && value.startsWith("1."),
  command: (value) => COMMANDS.some((command) => command === value),
  roots: listOf(
    shaped({
      name: isText,
      status: (value) => typeof value === "string" && Object.hasOwn(STATUSES, value),
      note: isOptionalText,
      changes: listOf(shaped({ address: isText, action: isText, attributes: listOf(isText) })),
      findings: listOf(
        shaped({ rule: isText, level: isText, message: isText, address: isOptionalText, place: isOptionalText }),
      ),
    }),
  ),
});

export function parseResults(text: string, name: string): Results {
  try {
    const json: unknown = JSON.parse(text);
    if (isResults(json)) return json as Results;
  } catch (caught) {
    if (!(caught instanceof SyntaxError)) throw caught;
  }
  throw failure("Not a file of results", `${name} is not what -out writes, or is from a later release of plumb.`);
}

/** An apply's result replaces the plan's. A root that is `expected` and has none is missing: its job must have died. */
export function mergeResults(
  parts: readonly Results[],
  expected: readonly string[],
  deleted: readonly DeletedRoot[],
): Results {
  const commands = new Set(parts.map(({ command }) => command));
  if (commands.has("drift") && commands.size > 1) {
    throw failure("Mixed results", "The results of drift cannot be merged with those of plan or apply.");
  }
  const command = commands.has("apply") ? "apply" : (parts[0]?.command ?? "plan");
  const roots = new Map(expected.map((name) => [name, bareResult(name, "missing", "No job reported on it.")]));
  const seen = new Set<string>();
  for (const part of parts.toSorted((a, b) => Number(a.command === "apply") - Number(b.command === "apply"))) {
    for (const result of part.roots) {
      if (seen.size === seen.add(`${part.command} ${result.name}`).size) {
        throw failure("Duplicate results", `Two files have a result of ${part.command} for ${result.name}.`);
      }
      const isUndone = part.command !== command && (result.status === "planned" || result.status === "waiting");
      roots.set(result.name, isUndone ? { ...result, status: "held", note: "No job reported applying it." } : result);
    }
  }
  for (const root of deleted) roots.set(root.name, deletedResult(root));
  return { command, roots: [...roots.values()] };
}
