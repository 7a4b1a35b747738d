import { textOf } from "../../diagnostics/source.ts";
import { append } from "../../graph/maps.ts";
import { explore } from "../../graph/search.ts";
import { argumentOf, constantOf } from "../../guard/outline.ts";
import { callsOf, expressionsOfBody, traversalsOf } from "../../syntax/references.ts";
import type { Attribute, Expression, SyntaxBlock, Traversal } from "../../syntax/tree.ts";

export const READS_FILE = /^(core::)?(templatefile|file(base64)?(md5|sha1|sha256|sha512)?|fileexists|fileset)$/;

/** What an argument's name says of its value: it must be a path on this disk, may be one, or may mention some. */
export type Role = "source" | "path" | "command";

const ROLES: readonly (readonly [Role, RegExp])[] = [
  ["source", /^source_(dir|file|path)$/],
  ["path", /^(source|chart|context|dockerfile|(.*_)?(file|filename|dir|directory|path|script)s?)$/],
  ["command", /^(command|program)$/],
];

/** An expression that may name a file. `block` gives it its instances. */
export type Candidate = {
  readonly expression: Expression;
  readonly hidden: ReadonlySet<string>;
  readonly block: SyntaxBlock | undefined;
  /** Whether a provider, a command or a fetched module gets it, and so may read whatever path it holds. */
  readonly handsOn: boolean;
  /** The parts of it that are given under a telling name. */
  readonly named: readonly { readonly role: Role; readonly expression: Expression }[];
};

export const localNamed = ({ root, steps: [step] }: Traversal): string | undefined =>
  root === "local" && step?.kind === "attribute" ? step.name : undefined;

export const isLocalSource = (source: string): boolean => /^\.\.?([/\\]|$)/.test(source);

const callsLocalModule = ({ type, body }: SyntaxBlock): boolean =>
  type === "module" && isLocalSource(constantOf(argumentOf(body, "source")) ?? ".");

function startsRelative(expression: Expression): boolean {
  const first = expression.kind === "template" ? expression.parts[0] : expression;
  return (first?.kind === "string" || first?.kind === "json-string") && /^\.\.?\//.test(first.value);
}

/** In JSON a nested block is an object, so keys count as names too. */
function namedIn(name: string, expression: Expression): Candidate["named"] {
  if (expression.kind === "tuple") return expression.items.flatMap((item) => namedIn(name, item));
  if (expression.kind === "object")
    return expression.items.flatMap(({ key, value }) => namedIn(textOf(key.range).replaceAll('"', ""), value));
  const [role] = ROLES.find(([, pattern]) => pattern.test(name)) ?? [];
  return role ? [{ role, expression }] : [];
}

function inBlock(block: SyntaxBlock, holdsPath: (expression: Expression) => boolean): Candidate[] {
  const handsOn = block.type !== "output" && block.labels[0] !== "terraform_remote_state";
  // What a local module does with its arguments is seen inside it.
  const isOpaque = handsOn && !callsLocalModule(block);
  return expressionsOfBody(block.body).flatMap(({ name, expression, hidden }) => {
    if (block.type === "module" && name === "source") return [];
    const named: Candidate["named"] = !isOpaque
      ? []
      : startsRelative(expression) && name !== "command"
        ? [{ role: "path", expression }, ...namedIn(name, expression)]
        : namedIn(name, expression);
    const mayRead = named.length > 0 || callsFileFunction(expression) || (handsOn && holdsPath(expression));
    return mayRead ? { expression, hidden, block, handsOn, named } : [];
  });
}

/** Few expressions mention a file at all, and a look at the text is quicker than a walk. An escape could spell anything. */
const mentions = ({ range }: Expression, words: RegExp): boolean => words.test(textOf(range));

const callsFileFunction = (expression: Expression): boolean =>
  mentions(expression, /file|\\/) && callsOf(expression).some(({ name }) => READS_FILE.test(name));

/** A module is called from many roots, and nearly all of its expressions read nothing. */
export function candidatesOf(blocks: readonly SyntaxBlock[], locals: ReadonlyMap<string, Attribute>): Candidate[] {
  const keyOf = (used: Traversal): string => localNamed(used) ?? `${used.root}.`;
  const users = new Map<string, string[]>();
  for (const { name, expression } of locals.values()) {
    for (const used of traversalsOf(expression)) append(users, keyOf(used), name);
  }
  const holdPaths = explore(["path."], (name) => users.get(name) ?? []);
  const holdsPath = (expression: Expression): boolean =>
    mentions(expression, /path|local|\\/) && traversalsOf(expression).some((used) => holdPaths.has(keyOf(used)));
  const inLocals = [...locals.values()]
    .filter(({ expression }) => callsFileFunction(expression))
    .map(({ expression }) => ({ expression, hidden: new Set<string>(), block: undefined, handsOn: false, named: [] }));
  return [...inLocals, ...blocks.flatMap((block) => inBlock(block, holdsPath))];
}
