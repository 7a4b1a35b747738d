import { posix } from "node:path";
import { Problems } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/source.ts";
import { append, remember } from "../../graph/maps.ts";
import { explore } from "../../graph/search.ts";
import type { Bindings } from "../../language/context.ts";
import { parseTemplate } from "../../syntax/parse.ts";
import { callsOf, expressionsOfBody, partsOf, traversalsOf } from "../../syntax/references.ts";
import type { Call, Expression, SyntaxBlock, Traversal } from "../../syntax/tree.ts";
import { unknownValue } from "../../values/value.ts";
import { bind, elementsOf, type Site, textIn } from "./site.ts";
import type { Sketch } from "./sketch.ts";

/** A path from the root module, or a pattern of them, that the configuration reads. Undefined if nobody can tell. */
export type Read = {
  readonly how: string;
  readonly at: Range;
  readonly path: string | undefined;
  readonly isPattern?: boolean;
};

const READS_FILE = /^(core::)?(templatefile|file(base64)?(md5|sha1|sha256|sha512)?|fileexists|fileset)$/;
const DEEPEST_TEMPLATE = 8;

/** An expression that may name a file. `block` gives it its instances. */
type Candidate = {
  readonly expression: Expression;
  readonly hidden: ReadonlySet<string>;
  readonly block: SyntaxBlock | undefined;
};

const localNamed = ({ root, steps: [step] }: Traversal): string | undefined =>
  root === "local" && step?.kind === "attribute" ? step.name : undefined;

/** A provider or a command may read whatever path it is given, and so may a module that has to be fetched. */
const handsOnPaths = (block: SyntaxBlock | undefined): boolean =>
  block !== undefined && block.type !== "output" && block.labels[0] !== "terraform_remote_state";

const isRelativePath = (expression: Expression): boolean =>
  (expression.kind === "string" || expression.kind === "json-string") && /^\.\.?\/[^$%]*$/.test(expression.value);

function candidatesOf({ locals, blocks }: Sketch): Candidate[] {
  const users = new Map<string, string[]>();
  for (const { name, expression } of locals.values()) {
    for (const used of traversalsOf(expression)) append(users, localNamed(used) ?? `${used.root}.`, name);
  }
  const holdPaths = explore(["path."], (name) => users.get(name) ?? []);
  const mayRead = ({ expression, block }: Candidate): boolean =>
    callsOf(expression).some(({ name }) => READS_FILE.test(name)) ||
    (handsOnPaths(block) &&
      ((block?.type !== "module" && isRelativePath(expression)) ||
        traversalsOf(expression).some((used) => holdPaths.has(localNamed(used) ?? `${used.root}.`))));
  return [
    ...Array.from(locals.values(), ({ expression }) => ({ expression, hidden: new Set<string>(), block: undefined })),
    ...blocks.flatMap((block) => expressionsOfBody(block.body).map((found) => ({ ...found, block }))),
  ].filter(mayRead);
}

const candidates = new WeakMap<Sketch, readonly Candidate[]>();

/** A module is called from many roots, and nearly all of its expressions read nothing. */
export const candidatesIn = (sketch: Sketch): readonly Candidate[] =>
  remember(candidates, sketch, () => candidatesOf(sketch));

type Walk = {
  readonly site: Site;
  readonly found: Read[];
  /** Whether a path counts that is merely written here, or in a local that is used here. */
  readonly handsOn: boolean;
  readonly followed: Set<Expression>;
  /** How many templates lead here. */
  readonly depth: number;
};

/** A template may itself call the file functions. */
function intoTemplate(walk: Walk, call: Call, path: string, bindings: Bindings | undefined): void {
  const { site, depth } = walk;
  let text: string;
  try {
    text = Buffer.from(site.host.files.read(path)).toString();
  } catch {
    // The path itself is on record, and a template that is not there reads nothing.
    return;
  }
  const name = posix.join(site.root, path);
  const template = text.includes("file") ? new Problems().attempt(() => parseTemplate({ name, text })) : undefined;
  if (!template || depth >= DEEPEST_TEMPLATE) return;
  const given = call.args[1] && site.value(call.args[1], bindings);
  const variables = given?.kind === "mapping" ? [...given.entries] : [];
  const inner = variables.reduce<Bindings | undefined>((outer, [key, value]) => bind(outer, key, value), undefined);
  visit({ ...walk, depth: depth + 1, handsOn: false }, template, inner);
}

function visitCall(walk: Walk, call: Call, bindings: Bindings | undefined): void {
  const [path, pattern] = call.args.map((argument) => walk.site.value(argument, bindings));
  if (path?.kind === "null") return;
  const read = { how: `${call.name}()`, at: call.range, path: textIn(path) };
  if (call.name.endsWith("fileset") && read.path !== undefined) {
    walk.found.push({ ...read, path: posix.join(read.path, textIn(pattern) ?? "**"), isPattern: true });
    return;
  }
  walk.found.push(read);
  if (call.name.endsWith("templatefile") && read.path !== undefined) intoTemplate(walk, call, read.path, bindings);
}

/** Each word of a template that starts with `path.module` or its like. Where it stops being known, its directory. */
function visitWritten({ site, found }: Walk, parts: readonly Expression[], bindings: Bindings | undefined): void {
  parts.forEach((start, index) => {
    if (start.kind !== "traversal" || start.root !== "path") return;
    const texts = parts.slice(index).map((part) => textIn(site.value(part, bindings)));
    const known = texts.includes(undefined) ? texts.slice(0, texts.indexOf(undefined)) : texts;
    const [base = "", ...rest] = known;
    const [word = "", after] = rest.join("").split(/[\s"';&|]/);
    const path = base + (after !== undefined || known === texts ? word : word.replace(/[^/]*$/, ""));
    if (word.startsWith("/")) found.push({ how: "a path", at: start.range, path });
  });
}

function visit(walk: Walk, expression: Expression, bindings: Bindings | undefined): void {
  const loop = expression.kind === "join" ? expression.loop : expression;
  if (loop.kind === "for") {
    visit(walk, loop.collection, bindings);
    const parts = [loop.key, loop.value, loop.condition].filter((part) => part !== undefined);
    for (const [key, value] of elementsOf(walk.site.value(loop.collection, bindings))) {
      const inner = bind(loop.keyName ? bind(bindings, loop.keyName, key) : bindings, loop.valueName, value);
      for (const part of parts) visit(walk, part, inner);
    }
    return;
  }
  const reads = expression.kind === "call" && READS_FILE.test(expression.name);
  if (reads) visitCall(walk, expression, bindings);
  if (expression.kind === "template" && walk.handsOn) visitWritten(walk, expression.parts, bindings);
  const local =
    walk.handsOn && expression.kind === "traversal" && walk.site.sketch.locals.get(localNamed(expression) ?? "");
  if (local && walk.followed.size < walk.followed.add(local.expression).size) visit(walk, local.expression, undefined);
  for (const [index, part] of partsOf(expression).entries()) {
    visit(reads && index === 0 ? { ...walk, handsOn: false } : walk, part, bindings);
  }
}

export const isLocalSource = (source: string): boolean => /^\.\.?([/\\]|$)/.test(source);

/** What one instance of a module reads from the disk. */
export function readsOf(site: Site): Read[] {
  const found: Read[] = [];
  const followed = new Set<Expression>();
  for (const { expression, hidden, block } of candidatesIn(site.sketch)) {
    const walk = { site, found, handsOn: handsOnPaths(block), followed, depth: 0 };
    const isWholePath = isRelativePath(expression) || (expression.kind === "traversal" && expression.root === "path");
    const path = isWholePath && block?.type !== "module" ? textIn(site.value(expression)) : undefined;
    if (path !== undefined) found.push({ how: "a path", at: expression.range, path });
    const instances = block ? site.instances(block.body) : [];
    // What is the same in every instance counts even if there are none, since it may be what decides that.
    const isShared = traversalsOf(expression).every(({ root }) => root !== "each" && root !== "count");
    for (const instance of isShared ? [undefined] : instances) {
      visit(
        walk,
        expression,
        [...hidden].reduce((outer, name) => bind(outer, name, unknownValue()), instance),
      );
    }
  }
  return found;
}
