import { parsePattern } from "../addresses/parse.ts";
import { covers } from "../addresses/pattern.ts";
import type { ModuleTree } from "../config/module.ts";
import type { NodeOf } from "../config/node.ts";
import { type Diagnostic, error, failure } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { spanning } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { literalKey, literalOf } from "../engine/literal.ts";
import type { Planned } from "../engine/planning.ts";
import { append, groupBy } from "../graph/maps.ts";
import { attributeName, valueUnder } from "../plan/differences.ts";
import { parseFile } from "../syntax/parse.ts";
import type { Body, Expression } from "../syntax/tree.ts";
import type { Path } from "../values/path.ts";
import { nullValue, SENSITIVE, stringValue } from "../values/value.ts";
import {
  appendToBlock,
  appendToList,
  appendToObject,
  indentAt,
  type NativeBody,
  removal,
  type TextEdit,
} from "./rewrite.ts";
import type { AttributeDrift, DriftReport, ObjectDrift } from "./triage.ts";

/** The edits that take a way out, the attributes that they settle, and what is left for a person to do. */
export type WayOut = {
  readonly edits: readonly TextEdit[];
  readonly settled: readonly string[];
  readonly problems: readonly Diagnostic[];
};

type Changed = Extract<ObjectDrift, { kind: "changed" }> & { readonly node: NodeOf<"resource"> };

/** What a provider derives, such as `tags_all`, follows by itself. */
export const isContested = ({ next, setting }: AttributeDrift): boolean =>
  ["reverts", "changes", "unknown"].includes(next) && setting !== undefined && setting.kind !== "provider";

function chosen({ objects }: DriftReport, text: string): Changed[] {
  const pattern = parsePattern(text);
  const found = objects.filter(({ address }) => covers(pattern, address));
  const missing = found.find(({ kind }) => kind === "missing");
  if (missing) {
    const detail = `${missing.address.id} no longer exists. To accept that, delete its block.`;
    throw failure("Object is missing", detail, missing.at);
  }
  const changed = found.filter((one): one is Changed => one.kind === "changed" && one.attributes.some(isContested));
  if (changed.length > 0) return changed;
  const guess =
    found.length > 0
      ? ""
      : didYouMean(
          text,
          objects.map(({ address }) => address.id),
        );
  throw failure("Nothing to settle", `${text} has no outside change that its resource block contradicts.${guess}`);
}

const isInstalled = ({ caller }: ModuleTree): boolean =>
  caller !== undefined && (!/^\.\.?\//.test(caller.source) || isInstalled(caller.parent));

function whyNotEditable({ tree }: NodeOf<"resource">, { file }: Range): string | undefined {
  if (isInstalled(tree)) return "It is in a downloaded module, which the next init would overwrite.";
  return file.name.endsWith(".json") ? "It is in a JSON file, which plumb does not edit." : undefined;
}

/** A block serves each of its instances, in each call of its module. */
function usersOf({ resource }: NodeOf<"resource">, { plan, configuration }: Planned): number {
  const addresses = [...plan.changes, ...plan.prior.instances.values()].map(({ address }) => address);
  const users = addresses.filter(({ block }) => configuration.graph.resources.get(block.id)?.resource === resource);
  return new Set(users.map(({ id }) => id)).size;
}

const baseOf = (body: Body): Body => (body.kind === "merged" ? baseOf(body.base) : body);

function keepObject({ address, node, real, attributes }: Changed, planned: Planned): WayOut {
  const edits: TextEdit[] = [];
  const settled: string[] = [];
  const problems: Diagnostic[] = [];
  const additions = new Map<NativeBody | Expression, string[]>();
  const users = usersOf(node, planned);

  const keep = ({ path, setting }: AttributeDrift): { why: string; at: Range } | undefined => {
    if (!setting || setting.kind === "provider") return undefined;
    if (setting.kind === "blocks") return { why: "It comes from nested blocks.", at: setting.body.range };
    if (setting.kind === "expression") return { why: "It comes from this expression.", at: setting.expression.range };
    const place =
      setting.kind === "literal"
        ? setting.expression
        : setting.kind === "no-entry"
          ? setting.map
          : baseOf(setting.body);
    const at = place.range;
    const found = valueUnder(real, setting.kind === "literal" ? path : setting.path);
    const value = found ?? nullValue();
    if (value.deepMarks & SENSITIVE) return { why: "Its value is sensitive, and must not be written here.", at };
    const why =
      users > 1 ? `${users} instances share this block, and an edit would change them all.` : whyNotEditable(node, at);
    if (why) return { why, at };
    if (setting.kind !== "literal") {
      const name = setting.kind === "no-entry" ? literalKey(setting.key) : setting.name;
      append(additions, place as NativeBody | Expression, `${name} = ${literalOf(value)}`);
    } else if (!found && setting.item) edits.push(removal(spanning(setting.item.key.range, at)));
    else edits.push({ range: at, text: literalOf(value).replaceAll("\n", `\n${indentAt(at.file, at.start)}`) });
    return undefined;
  };

  for (const attribute of attributes.filter(isContested)) {
    const name = attributeName(attribute.path);
    const obstacle = keep(attribute);
    if (!obstacle) settled.push(`${address.id}.${name}`);
    else {
      const detail = `${obstacle.why} Edit the configuration so that ${name} has its real value.`;
      problems.push({ ...error(`Cannot keep ${name}`, detail, obstacle.at), address: address.id });
    }
  }
  const whole = blockBody(node);
  for (const [place, lines] of additions) {
    const distinct = [...new Set(lines)];
    if (place.kind !== "native") edits.push(...appendToObject(place, distinct));
    else edits.push(...appendToBlock((place.range.start === whole?.range.start && whole) || place, distinct));
  }
  return { edits, settled, problems };
}

const combined = (all: readonly WayOut[]): WayOut => ({
  edits: all.flatMap(({ edits }) => edits),
  settled: all.flatMap(({ settled }) => settled),
  problems: all.flatMap(({ problems }) => problems),
});

/** Rewrites literals to the real values. */
export const keepRealValues = (report: DriftReport, planned: Planned, text: string): WayOut =>
  combined(chosen(report, text).map((object) => keepObject(object, planned)));

/** The whole block: `Resource.body` lacks its lifecycle. */
function blockBody({ resource: { at } }: NodeOf<"resource">): NativeBody | undefined {
  const file = parseFile(at.file);
  const body = file.kind === "native" ? file.blocks.find(({ header }) => header.start === at.start)?.body : undefined;
  return body?.kind === "native" ? body : undefined;
}

const referenceTo = (path: Path): string =>
  path
    .map((step, at) => {
      if (!("attribute" in step))
        return `[${typeof step.key === "number" ? step.key : literalOf(stringValue(step.key))}]`;
      return literalKey(step.attribute) === step.attribute
        ? `${at > 0 ? "." : ""}${step.attribute}`
        : `[${literalKey(step.attribute)}]`;
    })
    .join("");

function ignoring(body: NativeBody, items: readonly string[]): TextEdit[] | undefined {
  const lifecycle = body.blocks.find(({ type }) => type === "lifecycle")?.body;
  const argument = ["ignore_changes = [", ...items.map((item) => `  ${item}`), "]"];
  if (lifecycle?.kind !== "native") {
    const gap = body.attributes.length + body.blocks.length > 0 ? [""] : [];
    return appendToBlock(body, [...gap, "lifecycle {", ...argument.map((line) => `  ${line}`), "}"]);
  }
  const list = lifecycle.attributes.find(({ name }) => name === "ignore_changes")?.expression;
  if (!list) return appendToBlock(lifecycle, argument);
  return list.kind === "tuple" ? [...appendToList(list, items), ...appendToBlock(lifecycle, [])] : undefined;
}

function handOverBlock(objects: readonly Changed[], node: NodeOf<"resource">, owner: string): WayOut {
  const { at, lifecycle } = node.resource;
  const contested = objects.flatMap(({ address, attributes }) =>
    attributes.filter(isContested).map(({ path }) => ({ address, path })),
  );
  const references = [...new Set(contested.map(({ path }) => referenceTo(path)))];
  const body = blockBody(node);
  const overridden =
    lifecycle.ignoreChanges !== "all" && lifecycle.ignoreChanges.some((one) => one.at.file !== at.file);
  const why = overridden ? "An override file sets its ignore_changes." : whyNotEditable(node, at);
  const edits =
    body && !why
      ? ignoring(
          body,
          references.map((reference) => `${reference}, # Owned by ${owner}`),
        )
      : undefined;
  if (edits)
    return {
      edits,
      settled: contested.map(({ address, path }) => `${address.id}.${attributeName(path)}`),
      problems: [],
    };
  const detail = `${why ?? ""} Add ${references.join(", ")} to its ignore_changes yourself.`.trim();
  return { edits: [], settled: [], problems: [error(`Cannot hand over ${node.block.id}`, detail, at)] };
}

/** Adds the attributes to `ignore_changes`, which holds for every instance of their blocks. */
export function handOver(report: DriftReport, text: string, owner: string): WayOut {
  if (!/^[^\p{Cc}\p{Zl}\p{Zp}]+$/u.test(owner.trim())) {
    throw failure("Invalid owner", "The owner goes in a comment, so it must be one line of text.");
  }
  const byBlock = groupBy(chosen(report, text), ({ node }) => node.resource);
  return combined(
    [...byBlock.values()].flatMap((objects) =>
      objects[0] ? handOverBlock(objects, objects[0].node, owner.trim()) : [],
    ),
  );
}
