import type { StateDifferenceJson, StateVersionJson } from "../formats/state-history.ts";
import { counted } from "./prose.ts";
import type { Style } from "./style.ts";

const SYMBOLS = { added: "+", removed: "-", replaced: "-/+", changed: "~" } as const;

export function printHistory(versions: readonly StateVersionJson[], style: Style): string {
  if (versions.length === 0) return "Nothing has been stored yet.\n";
  const own = versions.find(({ lineage }) => lineage)?.lineage;
  const rows = versions.map(({ serial = "?", time, objects = "?", id, lineage, error }) => {
    const remark = error
      ? `(cannot be read: ${error.split(/\n|(?<=\.) /)[0]})`
      : lineage === own
        ? ""
        : "(another lineage)";
    return [`${serial}`, time?.replace(/\.\d+Z$/, "Z") ?? "?", `${objects}`, `${id} ${remark}`];
  });
  const table = [["serial", "written", "objects", "version"], ...rows];
  const widths = table[0]?.map((_, at) => Math.max(...table.map((row) => row[at]?.length ?? 0))) ?? [];
  const [header = "", ...lines] = table.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
  const advice =
    versions.length === 1
      ? ["", "There is no earlier version. They come from local backups, a bucket's versioning, or azurerm's snapshot."]
      : [];
  return [style.bold(header), ...lines, ...advice, ""].join("\n");
}

const nameOf = ({ address, deposed }: StateDifferenceJson): string =>
  deposed ? `${address} (deposed object ${deposed})` : address;

function printDifference(difference: StateDifferenceJson, style: Style): string {
  const lines = difference.attributes.map(
    ({ path, before, after }) => `      ${path && `${path}: `}${before} -> ${after}\n`,
  );
  return `${SYMBOLS[difference.change].padStart(3)} ${style.bold(nameOf(difference))}\n${lines.join("")}`;
}

export const printStateDiff = (differences: readonly StateDifferenceJson[], style: Style): string =>
  differences.map((one) => printDifference(one, style)).join("") || "They have the same objects and outputs.\n";

export function printRollback(differences: readonly StateDifferenceJson[], style: Style): string {
  const section = (changes: readonly string[], heading: (count: string) => string): string => {
    const own = differences.filter(({ change, address }) => changes.includes(change) && !address.startsWith("output."));
    return own.length === 0
      ? ""
      : `\n${style.bold(heading(counted(own.length, "object")))}\n${own.map((one) => `  ${nameOf(one)}\n`).join("")}`;
  };
  return (
    `The state would change like this. No real object changes.\n\n${printStateDiff(differences, style)}` +
    section(["removed", "replaced"], (count) => `It would forget ${count}, which nothing would then manage:`) +
    section(["added", "replaced"], (count) => `It would list ${count} again, which may no longer exist:`)
  );
}
