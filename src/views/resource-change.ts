import { type Action, type Change, deletes, type Plan } from "../core/plan/plan.ts";
import { type Address, formatKey } from "../language/addresses/address.ts";
import { quoteText } from "../language/values/text.ts";
import type { BlockSchema } from "../providers/schema.ts";
import { PLACEHOLDER, shownAddress } from "../secrets/instance-keys.ts";
import { diffBlock } from "./diff/blocks.ts";
import { type PathTree, pathTree } from "./diff/pair.ts";
import { printDiff } from "./diff/print.ts";
import type { Diff } from "./diff/tree.ts";
import { objectName } from "./prose.ts";
import { plainStyle, type Style } from "./style.ts";

/** Three columns wide, except for a forget, which Terraform sets one column further left. */
const SYMBOLS: Readonly<Record<Action, (style: Style) => string>> = {
  "no-op": () => "   ",
  create: ({ green }) => `  ${green("+")}`,
  read: ({ cyan }) => ` ${cyan("<=")}`,
  update: ({ yellow }) => `  ${yellow("~")}`,
  delete: ({ red }) => `  ${red("-")}`,
  forget: ({ red }) => ` ${red(".")}`,
  "delete-then-create": ({ red, green }) => `${red("-")}/${green("+")}`,
  "create-then-delete": ({ red, green }) => `${green("+")}/${red("-")}`,
  "create-then-forget": ({ red, green }) => `${green("+")}/${red(".")}`,
};

export const actionSymbol = (action: Action, style: Style): string => SYMBOLS[action](style);

export const blockHeader = ({ block }: Address): string =>
  `${block.mode === "managed" ? "resource" : block.mode} ${quoteText(block.type)} ${quoteText(block.name)}`;

/** A change with the secret keys taken out of its addresses. */
export function shownChange(change: Change, { prior }: Plan): Change {
  const { secretKeys } = prior.notes;
  if (!secretKeys?.size) return change;
  const { address, movedFrom } = change;
  return {
    ...change,
    address: shownAddress(address, secretKeys),
    movedFrom: movedFrom && shownAddress(movedFrom, secretKeys),
  };
}

export function diffOfChange(change: Change, schema: BlockSchema, relevant?: PathTree): Diff {
  const { before } = change;
  const after = change.action === "forget" ? before : change.after;
  const forcing = change.replacePaths && pathTree(change.replacePaths);
  return diffBlock({ before, after, forcing, relevant }, schema);
}

export function deleteReason({ reason, address, movedFrom }: Change): string | undefined {
  const { block, key } = address;
  switch (reason) {
    case "delete_because_no_resource_config":
      return `${block.type}.${block.name} is not in configuration`;
    case "delete_because_no_move_target":
      return `${movedFrom?.id} was moved to ${address.id}, which is not in configuration`;
    case "delete_because_no_module":
      return `${address.module.id} is not in configuration`;
    case "delete_because_wrong_repetition":
      if (key === null) return "resource uses count or for_each";
      return `resource does not use ${typeof key === "number" ? "count" : "for_each"}`;
    case "delete_because_count_index":
      return `index ${formatKey(key)} is out of range for count`;
    case "delete_because_each_key":
      return `key ${formatKey(key)} is not in for_each map`;
    case "delete_because_enabled_false":
      return "enabled is false";
    default:
      return undefined;
  }
}

const READ_REASONS: Readonly<Record<string, string>> = {
  read_because_config_unknown: "config refers to values not yet known",
  read_because_dependency_pending: "depends on a resource or a module with changes pending",
  read_because_upstream_pending: "the plan of another root changes these outputs",
  read_because_check_nested: "config will be reloaded to verify a check block",
};

/** What will happen, and then remarks that each go in brackets on a line of their own. */
function intent(change: Change, style: Style): readonly [string, ...(string | undefined)[]] {
  const { action, reason, deposed } = change;
  const alarming = (word: string): string => style.bold(style.red(word));
  const leftOver = deposed && "left over from a partially-failed replacement of this instance";
  switch (action) {
    case "no-op":
      return [change.movedFrom ? `has moved to ${style.bold(change.address.id)}` : "will be imported"];
    case "create":
      return ["will be created"];
    case "read":
      return ["will be read during apply", READ_REASONS[reason ?? ""]];
    case "update":
      return ["will be updated in-place"];
    case "forget":
      return [
        "will no longer be managed by plumb, but will not be destroyed",
        "destroy = false is set in the configuration",
        leftOver,
      ];
    case "delete": {
      const because = deleteReason(change);
      return [`will be ${alarming("destroyed")}`, because && `because ${because}`, leftOver];
    }
    default:
      if (reason === "replace_because_tainted") return [`is tainted, so must be ${alarming("replaced")}`];
      if (reason === "replace_by_request") return [`will be ${alarming("replaced")}, as requested`];
      if (reason === "replace_by_triggers")
        return [`will be ${alarming("replaced")} due to changes in replace_triggered_by`];
      return [`must be ${alarming("replaced")}`];
  }
}

const subjectOf = ({ address, deposed, movedFrom, action }: Change): string =>
  action === "no-op" && movedFrom ? movedFrom.id : objectName(address.id, deposed);

/** Such as `aws_vpc.main must be replaced`. */
export const headlineOf = (change: Change): string => `${subjectOf(change)} ${intent(change, plainStyle)[0]}`;

function plannedComment(change: Change, style: Style): string[] {
  const { action, movedFrom, importing } = change;
  const [what, ...remarks] = intent(change, style);
  if (action === "create-then-forget")
    remarks.push("destroy = false is set, so the old object will be forgotten, not destroyed");
  if (movedFrom && action !== "no-op") remarks.push(`moved from ${movedFrom.id}`);
  if (importing && "id" in importing && (action !== "no-op" || movedFrom)) {
    remarks.push(`imported from ${importing.isSecret ? PLACEHOLDER : quoteText(importing.id)}`);
  }
  if (change.generatedConfig) remarks.push("config will be generated");
  const lines = [`${style.bold(subjectOf(change))} ${what}`];
  for (const remark of remarks) if (remark) lines.push(`(${remark})`);
  if (importing && deletes(change)) lines.push(style.yellow("Warning: this will destroy the imported resource"));
  return lines;
}

function printChange(comment: readonly string[], change: Change, diff: Diff, style: Style): string {
  const marginOf = (line: string): string =>
    change.action === "forget" && !line.startsWith("(moved from") ? " " : "  ";
  const showUnchanged = change.importing !== undefined;
  const body = printDiff(diff, { style, symbols: true, showUnchanged, depth: 0, nullArrow: true });
  const header = `${actionSymbol(change.action, style)} ${blockHeader(change.address)}`;
  return `${comment.map((line) => `${marginOf(line)}# ${line}\n`).join("")}${header} ${body}\n`;
}

export const printPlannedChange = (change: Change, diff: Diff, style: Style): string =>
  printChange(plannedComment(change, style), change, diff, style);

export function printDrift(change: Change, diff: Diff, style: Style): string {
  const { action, movedFrom, address } = change;
  const what =
    action === "no-op" ? `has moved to ${address.id}` : action === "delete" ? "has been deleted" : "has changed";
  const moved = movedFrom && action !== "no-op" ? [`(moved from ${movedFrom.id})`] : [];
  return printChange([`${style.bold(subjectOf(change))} ${what}`, ...moved], change, diff, style);
}
