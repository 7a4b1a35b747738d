import { posix } from "node:path";
import { Problems } from "../../diagnostics/diagnostic.ts";
import type { Range } from "../../diagnostics/source.ts";
import { remember } from "../../graph/maps.ts";
import type { Bindings } from "../../language/context.ts";
import { parseTemplate } from "../../syntax/parse.ts";
import { partsOf, traversalsOf } from "../../syntax/references.ts";
import type { Call, Expression } from "../../syntax/tree.ts";
import { unknownValue, type Value } from "../../values/value.ts";
import { localNamed, READS_FILE, type Role } from "./candidates.ts";
import { bind, elementsOf, type Site, textIn } from "./site.ts";

/** A path from the root module, or a pattern of them, that the configuration reads. Undefined if nobody can tell. */
export type Read = {
  readonly how: string;
  readonly at: Range;
  readonly path: string | undefined;
  readonly isPattern?: boolean;
};

const DEEPEST = 8;
const WORD_BREAK = /[\s"';&|<>=]/;

/** By their paths from the top of the repository. Null for one that reads nothing. */
export type Templates = Map<string, Expression | null>;

type Walk = {
  readonly site: Site;
  readonly templates: Templates;
  readonly found: Read[];
  /** Whether a path counts that is merely written here, or in a local that is used here. */
  readonly handsOn: boolean;
  readonly followed: Set<Expression>;
  /** How many templates lead here. */
  readonly depth: number;
};

function readTemplate({ host }: Site, path: string, name: string): Expression | null {
  let text: string;
  try {
    text = Buffer.from(host.files.read(path)).toString();
  } catch {
    // The path itself is on record, and a template that is not there reads nothing.
    return null;
  }
  return (text.includes("file") && new Problems().attempt(() => parseTemplate({ name, text }))) || null;
}

/** A template may itself call the file functions. */
function intoTemplate(walk: Walk, call: Call, path: string, bindings: Bindings | undefined): void {
  const { site, depth } = walk;
  const name = posix.isAbsolute(path) ? path : posix.join(site.root, path);
  const template = remember(walk.templates, name, () => readTemplate(site, path, name));
  if (!template || depth >= DEEPEST) return;
  const given = call.args[1] && site.value(call.args[1], bindings);
  const variables = given?.kind === "mapping" ? [...given.entries] : [];
  const inner = variables.reduce<Bindings | undefined>((outer, [key, value]) => bind(outer, key, value), undefined);
  visit({ ...walk, depth: depth + 1, handsOn: false }, template, inner);
}

function visitCall(walk: Walk, call: Call, bindings: Bindings | undefined): void {
  const argument = (index: number): Value | undefined =>
    call.args[index] && walk.site.value(call.args[index], bindings);
  const path = argument(0);
  if (path?.kind === "null") return;
  const read = { how: `${call.name}()`, at: call.range, path: textIn(path) };
  if (call.name.endsWith("fileset") && read.path !== undefined) {
    walk.found.push({ ...read, path: posix.join(read.path, textIn(argument(1)) ?? "**"), isPattern: true });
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
    const [word = "", after] = rest.join("").split(WORD_BREAK);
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

/** Stands for a part of a text that cannot be worked out. */
const GAP = "\0";

/** The texts in a value, each as far as it is known. */
function textsOf(site: Site, expression: Expression, bindings: Bindings | undefined, depth = 0): string[] {
  const value = site.value(expression, bindings);
  if (value.kind === "sequence") return value.items.map((item) => textIn(item) ?? GAP);
  if (value.kind !== "unknown") return value.kind === "string" ? [value.value] : [];
  const local = expression.kind === "traversal" && site.sketch.locals.get(localNamed(expression) ?? "");
  if (local && depth < DEEPEST) return textsOf(site, local.expression, undefined, depth + 1);
  const [template = expression] = expression.kind === "json-string" ? partsOf(expression) : [];
  if (template.kind !== "template") return [GAP];
  return [template.parts.map((part) => textIn(site.value(part, bindings)) ?? GAP).join("")];
}

/** Where a path stops being known, its directory counts. */
function pathsGiven(site: Site, role: Role, expression: Expression, bindings: Bindings | undefined): Read[] {
  const texts = textsOf(site, expression, bindings);
  const words = texts.flatMap((text) => text.split(WORD_BREAK)).filter((word) => /[./]/.test(word));
  return (role === "command" ? words : texts.filter((text) => !text.includes("\n"))).flatMap((text) => {
    const path = text.includes(GAP) ? text.slice(0, text.indexOf(GAP)).replace(/[^/]*$/, "") : text;
    const read = { how: "a path", at: expression.range, path: path || undefined };
    return path || (role === "source" && text.includes(GAP)) ? read : [];
  });
}

/** What one instance of a module reads from the disk. */
export function readsOf(site: Site, templates: Templates): Read[] {
  const found: Read[] = [];
  const followed = new Set<Expression>();
  for (const { expression, hidden, block, handsOn, named } of site.sketch.candidates) {
    const walk = { site, templates, found, handsOn, followed, depth: 0 };
    const isWholePath = expression.kind === "traversal" && expression.root === "path" && block?.type !== "module";
    if (isWholePath) found.push(...pathsGiven(site, "path", expression, undefined));
    // What is the same in every instance counts even if there are none, since it may be what decides that.
    const isShared = traversalsOf(expression).every(({ root }) => root !== "each" && root !== "count");
    for (const instance of isShared ? [undefined] : block ? site.instances(block.body) : []) {
      const bindings = [...hidden].reduce((outer, name) => bind(outer, name, unknownValue()), instance);
      visit(walk, expression, bindings);
      for (const part of named) found.push(...pathsGiven(site, part.role, part.expression, bindings));
    }
  }
  return found;
}
