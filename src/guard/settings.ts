import { existsSync, statSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { blocksOf, constantText, expressionOf, onlyBlock, unlabelled } from "../config/blocks/arguments.ts";
import { readSourceFile } from "../config/sources.ts";
import { failure } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { didYouMean } from "../diagnostics/suggestion.ts";
import { evaluate } from "../language/evaluate.ts";
import { readBody } from "../syntax/body.ts";
import { parseFile } from "../syntax/parse.ts";
import type { Attribute, BodyContent, SyntaxBlock } from "../syntax/tree.ts";
import { toDouble } from "../values/number.ts";
import { type Level, RULES } from "./finding.ts";
import { type Matcher, matcherOf } from "./matcher.ts";

export const SETTINGS_FILE = "plumb.hcl";

/** `roots` and `root` are read in src/roots. */
export const SETTINGS_BLOCKS = new Map([...unlabelled("guard", "audit", "roots"), ["root", ["pattern"]]]);

type External = {
  readonly name: string;
  /** Of what it finds. If it cannot be run to its end, that always fails. */
  readonly level: Level;
  readonly timeoutMs: number;
  /** Where it runs and its relative paths start: the directory of plumb.hcl. */
  readonly directory: string;
  readonly at: Range;
};

export type Policy = External & { readonly paths: readonly string[]; readonly namespaces: readonly string[] };
export type Check = External & { readonly command: readonly string[] };

export type GuardSettings = {
  readonly levels: ReadonlyMap<string, Level | "off">;
  readonly protected: readonly Matcher[];
  readonly maxDestroys: number | undefined;
  readonly policies: readonly Policy[];
  readonly checks: readonly Check[];
};

export type Settings = {
  /** Present when there is a guard block, which is what makes apply run guard. */
  readonly guard: GuardSettings | undefined;
  /** Absolute. */
  readonly auditLog: string | undefined;
};

export const DEFAULT_GUARD: GuardSettings = {
  levels: new Map(),
  protected: [],
  maxDestroys: undefined,
  policies: [],
  checks: [],
};

const DEFAULT_TIMEOUT_SECONDS = 60;
const LONGEST_TIMEOUT_SECONDS = 86_400;

const invalid = ({ name, expression }: Attribute, wanted: string) =>
  failure("Invalid setting", `"${name}" takes ${wanted}.`, expression.range);

export function texts(attribute: Attribute | undefined): string[] | undefined {
  if (!attribute) return undefined;
  const value = evaluate(attribute.expression, {});
  if (value.kind !== "sequence") throw invalid(attribute, "a list of strings");
  return value.items.map((item) => {
    if (item.kind !== "string") throw invalid(attribute, "a list of strings");
    return item.value;
  });
}

function someTexts(attribute: Attribute | undefined): string[] | undefined {
  const found = texts(attribute);
  if (attribute && (!found?.[0] || found.some((text) => text.includes("\0"))))
    throw invalid(attribute, "at least one string");
  return found;
}

function wholeNumber(attribute: Attribute | undefined, least: number, most: number): number | undefined {
  if (!attribute) return undefined;
  const value = evaluate(attribute.expression, {});
  const number = value.kind === "number" ? toDouble(value.value) : Number.NaN;
  if (Number.isInteger(number) && number >= least && number <= most) return number;
  throw invalid(attribute, `a whole number from ${least} to ${most}`);
}

function readLevels(attribute: Attribute | undefined): GuardSettings["levels"] {
  if (!attribute) return new Map();
  const value = evaluate(attribute.expression, {});
  if (value.kind !== "mapping") throw invalid(attribute, 'a map, such as { tainted = "fail" }');
  return new Map(
    Array.from(value.entries, ([rule, given]) => {
      if (!Object.hasOwn(RULES, rule)) {
        const detail = `guard has no rule "${rule}".${didYouMean(rule, Object.keys(RULES))}`;
        throw failure("Unknown rule", detail, attribute.expression.range);
      }
      const level = (["fail", "warn", "off"] as const).find((one) => given.kind === "string" && given.value === one);
      if (!level) throw invalid(attribute, `"fail", "warn" or "off" for ${rule}`);
      return [rule, level];
    }),
  );
}

function readExternal({ labels, header }: SyntaxBlock, { attributes }: BodyContent, directory: string): External {
  const given = attributes.get("level");
  const level = constantText(given) ?? "fail";
  if (given && level !== "fail" && level !== "warn") throw invalid(given, '"fail" or "warn"');
  const seconds = wholeNumber(attributes.get("timeout_seconds"), 1, LONGEST_TIMEOUT_SECONDS) ?? DEFAULT_TIMEOUT_SECONDS;
  return { name: labels[0] ?? "", level: level as Level, timeoutMs: seconds * 1000, directory, at: header };
}

function readPolicy(block: SyntaxBlock, directory: string): Policy {
  const content = readBody(block.body, { required: ["paths"], attributes: ["namespaces", "level", "timeout_seconds"] });
  const given = content.attributes.get("namespaces");
  const namespaces = someTexts(given) ?? ["main"];
  if (given && !namespaces.every((name) => /^\w+(\.\w+)*$/.test(name)))
    throw invalid(given, "the names of Rego packages");
  return {
    ...readExternal(block, content, directory),
    paths: someTexts(content.attributes.get("paths")) ?? [],
    namespaces,
  };
}

function readCheck(block: SyntaxBlock, directory: string): Check {
  const content = readBody(block.body, { required: ["command"], attributes: ["level", "timeout_seconds"] });
  return { ...readExternal(block, content, directory), command: someTexts(content.attributes.get("command")) ?? [] };
}

function readGuard({ body }: SyntaxBlock, directory: string): GuardSettings {
  const content = readBody(body, {
    attributes: ["rules", "protected", "max_destroys"],
    blocks: new Map([
      ["policy", ["name"]],
      ["check", ["name"]],
    ]),
  });
  const { attributes } = content;
  return {
    levels: readLevels(attributes.get("rules")),
    protected: (texts(attributes.get("protected")) ?? []).map((text) =>
      matcherOf(text, expressionOf(content, "protected").range),
    ),
    maxDestroys: wholeNumber(attributes.get("max_destroys"), 0, 1_000_000_000),
    policies: blocksOf(content, "policy").map((block) => readPolicy(block, directory)),
    checks: blocksOf(content, "check").map((block) => readCheck(block, directory)),
  };
}

const isRepositoryRoot = (directory: string): boolean => existsSync(join(directory, ".git"));

/** A directory and those above it, nearest first. */
function upwards(directory: string): string[] {
  const parent = dirname(directory);
  return [directory, ...(parent === directory || isRepositoryRoot(directory) ? [] : upwards(parent))];
}

export const repositoryRoot = (directory: string): string | undefined => upwards(directory).find(isRepositoryRoot);

/** Settings name commands to run, so outside a repository they are never taken from a shared place such as /tmp. */
function placesToLook(directory: string): string[] {
  const all = upwards(directory);
  const isShared = (place: string, at: number): boolean => at > 0 && (statSync(place).mode & 0o002) !== 0;
  const shared = repositoryRoot(directory) ? -1 : all.findIndex(isShared);
  return shared < 0 ? all : all.slice(0, shared);
}

/** Reads the nearest plumb.hcl, from a root module's directory up to the root of its repository. */
export function readSettings(start: string): Settings {
  const directory = placesToLook(start).find((place) => existsSync(join(place, SETTINGS_FILE)));
  if (directory === undefined) return { guard: undefined, auditLog: undefined };
  const file = readSourceFile(start, relative(start, join(directory, SETTINGS_FILE)));
  const content = readBody(parseFile(file), { blocks: SETTINGS_BLOCKS });
  const [guard, audit] = [onlyBlock(content, "guard"), onlyBlock(content, "audit")];
  const log = audit && constantText(readBody(audit.body, { required: ["path"] }).attributes.get("path"));
  return {
    guard: guard && readGuard(guard, directory),
    auditLog: log === undefined ? undefined : resolve(directory, log),
  };
}
