import { posix } from "node:path";
import { type Block, localName, type ModulePath, modulePathId } from "../addresses/address.ts";
import { unlabelled } from "../config/blocks/arguments.ts";
import { versionRequirementOf } from "../config/blocks/provider.ts";
import { readImport } from "../config/blocks/refactoring.ts";
import { MAX_MODULE_CALLS } from "../config/load.ts";
import type { Import, VersionRequirement } from "../config/module.ts";
import { isOverride, type Sources } from "../config/sources.ts";
import { Problems } from "../diagnostics/diagnostic.ts";
import type { Range } from "../diagnostics/source.ts";
import { remember } from "../graph/maps.ts";
import { evaluate } from "../language/evaluate.ts";
import { readAttributes, readPartOfBody } from "../syntax/body.ts";
import { parseFile } from "../syntax/parse.ts";
import type { Attribute, Body, Expression, SyntaxBlock } from "../syntax/tree.ts";

// Guard also reads configurations that plumb cannot run: with a cloud block, say, or pinned to an old release.
// So it takes only the blocks that its rules need, and passes over the rest.

export type Blocks = ReadonlyMap<string, SyntaxBlock>;

export type ModuleOutline = {
  readonly variables: Blocks;
  readonly outputs: Blocks;
  readonly calls: Blocks;
  /** The managed ones, by `localName`. */
  readonly resources: Blocks;
  readonly locals: ReadonlyMap<string, Attribute>;
  readonly imports: readonly Import[];
  readonly versions: readonly VersionRequirement[];
  readonly firstFile: Range | undefined;
};

export type Outline = {
  /** By the id of their paths. */
  readonly modules: ReadonlyMap<string, ModuleOutline & { readonly path: ModulePath; readonly directory: string }>;
  /** The ids of called modules whose files are not there. */
  readonly unread: readonly string[];
};

const FILE_SHAPE = {
  blocks: new Map<string, readonly string[]>([
    ...unlabelled("terraform", "locals", "import"),
    ["variable", ["name"]],
    ["output", ["name"]],
    ["module", ["name"]],
    ["resource", ["type", "name"]],
  ]),
};

export const argumentOf = (body: Body, name: string): Expression | undefined =>
  readPartOfBody(body, { attributes: [name] }).attributes.get(name)?.expression;

/** An override file's lifecycle block changes only the settings that it has. */
export function lifecycleSetting(body: Body, name: string): Expression | undefined {
  if (body.kind === "merged") return lifecycleSetting(body.override, name) ?? lifecycleSetting(body.base, name);
  const [lifecycle] = readPartOfBody(body, { blocks: new Map(unlabelled("lifecycle")) }).blocks;
  return lifecycle && argumentOf(lifecycle.body, name);
}

/** The text of a constant, in which `true` and `"true"` are the same. */
export function constantOf(expression: Expression | undefined): string | undefined {
  const value = expression && new Problems().attempt(() => evaluate(expression, {}));
  return value?.kind === "string" || value?.kind === "bool" ? String(value.value) : undefined;
}

export const isRepeated = ({ body }: SyntaxBlock): boolean =>
  (argumentOf(body, "count") ?? argumentOf(body, "for_each") ?? lifecycleSetting(body, "enabled")) !== undefined;

function byName(blocks: readonly SyntaxBlock[]): Blocks {
  const named = new Map<string, SyntaxBlock>();
  for (const block of blocks) {
    const name = block.labels.join(".");
    const base = named.get(name);
    const body: Body | undefined = base && {
      kind: "merged",
      base: base.body,
      override: block.body,
      range: base.body.range,
    };
    named.set(name, base && body ? { ...base, body } : block);
  }
  return named;
}

function readDirectory(sources: Sources, directory: string): ModuleOutline | null {
  const files = sources(directory)?.toSorted((a, b) => Number(isOverride(a.name)) - Number(isOverride(b.name)));
  if (!files?.[0]) return null;
  const blocks = files.flatMap((file) => readPartOfBody(parseFile(file), FILE_SHAPE).blocks);
  const ofType = (type: string): SyntaxBlock[] => blocks.filter((block) => block.type === type);
  const versions = ofType("terraform").flatMap(
    ({ body }) => readPartOfBody(body, { attributes: ["required_version"] }).attributes.get("required_version") ?? [],
  );
  return {
    variables: byName(ofType("variable")),
    outputs: byName(ofType("output")),
    calls: byName(ofType("module")),
    resources: byName(ofType("resource")),
    locals: new Map(ofType("locals").flatMap(({ body }) => [...readAttributes(body)])),
    imports: ofType("import").map(readImport),
    versions: versions.map(versionRequirementOf),
    firstFile: { file: files[0], start: 0, end: 0 },
  };
}

/** `installed` gives the directory of a module that is not local. Undefined if there is no configuration at all. */
export function readOutline(
  sources: Sources,
  installed: (path: ModulePath) => string | undefined,
): Outline | undefined {
  const read = new Map<string, ModuleOutline | null>();
  const modules = new Map<string, ModuleOutline & { path: ModulePath; directory: string }>();
  const unread: string[] = [];
  const visit = (path: ModulePath, directory: string | undefined, callers: readonly string[]): void => {
    const readable = directory !== undefined && !callers.includes(directory) && modules.size < MAX_MODULE_CALLS;
    const module = readable && remember(read, directory, () => readDirectory(sources, directory));
    if (!module) return void unread.push(modulePathId(path));
    modules.set(modulePathId(path), { ...module, path, directory });
    for (const [name, { body }] of module.calls) {
      const source = constantOf(argumentOf(body, "source")) ?? "";
      const local = /^\.\.?\//.test(source) ? posix.join(directory, source).replace(/(?<=.)\/$/, "") : undefined;
      visit([...path, name], local ?? installed([...path, name]), [...callers, directory]);
    }
  };
  visit([], ".", []);
  return modules.size > 0 ? { modules, unread } : undefined;
}

export const resourceBlockOf = (outline: Outline | undefined, block: Block): SyntaxBlock | undefined =>
  outline?.modules.get(modulePathId(block.module))?.resources.get(localName(block));
