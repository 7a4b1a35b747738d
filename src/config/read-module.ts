import { failure, Problems } from "../base/diagnostic.ts";
import { placeOf, type Range, type SourceFile } from "../base/source.ts";
import { localName, type Mode } from "../language/addresses/address.ts";
import { readAttributes, readBody, readPartOfBody } from "../language/syntax/body.ts";
import { parseFile } from "../language/syntax/parse.ts";
import type { Attribute, Body, SyntaxBlock } from "../language/syntax/tree.ts";
import { readAction } from "./blocks/action.ts";
import { checkedName, SILENT, unlabelled, type Warn } from "./blocks/arguments.ts";
import { readModuleCall } from "./blocks/module-call.ts";
import { readOutput } from "./blocks/output.ts";
import { overridden } from "./blocks/override.ts";
import { aliasOf, providerKey, readProviderBlock } from "./blocks/provider.ts";
import { checkImportProvider, readImport, readMoved, readRemoved } from "./blocks/refactoring.ts";
import { readCheck, readList, readResource } from "./blocks/resource.ts";
import { readSettings } from "./blocks/settings.ts";
import { readVariable } from "./blocks/variable.ts";
import type { Module, Resource } from "./module.ts";
import { duplicateRequirements, sharedCollections } from "./provider-warnings.ts";
import { requireVersion } from "./required-version.ts";
import { isOverride, isQueryFile } from "./sources.ts";

export const FILE_SHAPE = {
  blocks: new Map<string, readonly string[]>([
    ...unlabelled("terraform", "locals", "moved", "removed", "import"),
    ...["variable", "output", "module", "provider", "check"].map((type): [string, string[]] => [type, ["name"]]),
    ...["resource", "data", "ephemeral", "action"].map((type): [string, string[]] => [type, ["type", "name"]]),
  ]),
};

const QUERY_FILE_SHAPE = {
  blocks: new Map([
    ...unlabelled("locals"),
    ["variable", ["name"]],
    ["provider", ["name"]],
    ["list", ["type", "name"]],
  ]),
};

export const RESOURCE_MODES: readonly (readonly [string, Mode])[] = [
  ["resource", "managed"],
  ["data", "data"],
  ["ephemeral", "ephemeral"],
];

/** The top-level blocks of the ordinary files and of the override files. */
type Blocks = { readonly primary: readonly SyntaxBlock[]; readonly overrides: readonly SyntaxBlock[] };

export const ofType = (blocks: readonly SyntaxBlock[], type: string): SyntaxBlock[] =>
  blocks.filter((block) => block.type === type);

const duplicate = (what: string, name: string, first: Range, second: Range): Error =>
  failure(
    { code: `duplicate-${what}`, summary: `Duplicate ${what}` },
    `"${name}" is already declared at ${placeOf(first)}. Rename or remove one.`,
    second,
  );

const nothingToOverride = (what: string, name: string, at: Range): Error =>
  failure(
    { code: `missing-${what}-to-override`, summary: `Missing ${what} to override` },
    `An override file can change "${name}" only if another file declares it.`,
    at,
  );

const PHRASES: Readonly<Record<string, readonly [duplicate: string, missing: string]>> = {
  variable: ["variable declaration", "base variable declaration"],
  output: ["output definition", "base output definition"],
  module: ["module call", "module call"],
  provider: ["provider configuration", "base provider configuration"],
  check: ["check block", "check block"],
  data: ["", "data resource"],
  action: ["", "action"],
};

const nameOf = (block: SyntaxBlock): string =>
  block.type === "provider"
    ? providerKey({ name: block.labels[0] ?? "", alias: aliasOf(block) })
    : block.labels.join(".");

/** The blocks of one type by name, each with its overrides laid over it. */
function merged(
  { primary, overrides }: Blocks,
  type: string,
  problems: Problems,
  read: (block: SyntaxBlock, warn: Warn) => unknown,
): Map<string, SyntaxBlock> {
  const byName = new Map<string, SyntaxBlock>();
  const [duplicatePhrase, missingPhrase = "resource"] = PHRASES[type] ?? [];
  for (const block of ofType(primary, type)) {
    problems.attempt(() => {
      const first = byName.get(nameOf(block));
      const what = duplicatePhrase || `${type} "${block.labels[0]}" configuration`;
      if (first) throw duplicate(what, nameOf(block), first.header, block.header);
      byName.set(nameOf(block), block);
    });
  }
  for (const block of ofType(overrides, type)) {
    problems.attempt(() => {
      const base = byName.get(nameOf(block));
      // A default provider configuration exists even where no block declares it.
      if (!base && (type !== "provider" || aliasOf(block))) {
        throw nothingToOverride(missingPhrase, nameOf(block), block.header);
      }
      // A block that is invalid by itself stays as it is, so that reading it gives the error.
      if (base && !new Problems().attempt(() => read(base, SILENT))) return;
      byName.set(nameOf(block), base ? overridden(base, block) : block);
    });
  }
  return byName;
}

function readLocals({ primary, overrides }: Blocks, problems: Problems): Map<string, Attribute> {
  const locals = new Map<string, Attribute>();
  const entries = (blocks: readonly SyntaxBlock[]): Attribute[] =>
    ofType(blocks, "locals").flatMap(({ body }) => problems.attempt(() => [...readAttributes(body).values()]) ?? []);
  for (const local of entries(primary)) {
    problems.attempt(() => {
      checkedName(local.name, "local value", local.nameRange);
      const first = locals.get(local.name);
      if (first) throw duplicate("local value definition", local.name, first.range, local.range);
      locals.set(local.name, local);
    });
  }
  for (const local of entries(overrides)) {
    problems.attempt(() => {
      if (!locals.has(local.name)) throw nothingToOverride("base local value definition", local.name, local.range);
      locals.set(local.name, local);
    });
  }
  return locals;
}

function topLevelBlocks(files: readonly SourceFile[], release: string | undefined): Blocks {
  const problems = new Problems();
  const parsed = files.flatMap((file) => problems.attempt(() => ({ file, body: parseFile(file) })) ?? []);
  problems.throwIfFailed();
  const read = (overriding: boolean, blocksIn: (body: Body) => readonly SyntaxBlock[]): SyntaxBlock[] =>
    parsed.flatMap(({ file, body }) =>
      isOverride(file.name) === overriding ? (problems.attempt(() => blocksIn(body)) ?? []) : [],
    );

  const settings = (body: Body) => readPartOfBody(body, { blocks: new Map(unlabelled("terraform")) }).blocks;
  requireVersion(read(false, settings), read(true, settings), release);
  const everything = (body: Body) => {
    const stray = body.kind === "native" && body.blocks.find(({ type }) => type === "required_providers");
    if (stray) throw failure("invalid-required-providers-block", "Move it into a terraform block.", stray.header);
    if (isQueryFile(body.range.file.name)) return readBody(body, QUERY_FILE_SHAPE).blocks;
    const list = body.kind === "native" && body.blocks.find(({ type }) => type === "list");
    if (list) throw failure("unsupported-block-type", "A list block belongs in a .tfquery.hcl file.", list.header);
    return readBody(body, FILE_SHAPE).blocks;
  };
  const blocks = { primary: read(false, everything), overrides: read(true, everything) };
  problems.throwIfFailed();

  const fixed = blocks.overrides.find(({ type }) => ["moved", "removed", "import", "check"].includes(type));
  if (fixed)
    throw failure(
      { code: `cannot-override-${fixed.type}-blocks`, summary: `Cannot override '${fixed.type}' blocks` },
      "Move it to an ordinary file.",
      fixed.header,
    );
  return blocks;
}

/** `release` is the one that `required_version` must admit. By default any that plumb stands in for will do. */
export function readModule(files: readonly SourceFile[], release: string | undefined, warn: Warn): Module {
  const blocks = topLevelBlocks(files, release);
  const problems = new Problems();
  const named = <T>(type: string, read: (block: SyntaxBlock, warn: Warn) => T): Map<string, T> =>
    new Map(
      [...merged(blocks, type, problems, read)].flatMap(
        ([name, block]) => problems.attempt((): [string, T][] => [[name, read(block, warn)]]) ?? [],
      ),
    );
  const listed = <T>(type: string, read: (block: SyntaxBlock, warn: Warn) => T): T[] =>
    ofType(blocks.primary, type).flatMap((block) => problems.attempt(() => [read(block, warn)]) ?? []);

  const checks = named("check", readCheck);
  const resources = new Map<string, Resource>();
  const declared = [
    ...RESOURCE_MODES.flatMap(([type, mode]) => [
      ...named(type, (block, notify) => readResource(block, mode, notify)).values(),
    ]),
    ...named("list", readList).values(),
    ...[...checks.values()].flatMap(({ data }) => data ?? []),
  ];
  for (const resource of declared) {
    problems.attempt(() => {
      const first = resources.get(localName(resource));
      if (first) throw duplicate(`data "${resource.type}" configuration`, resource.name, first.at, resource.at);
      resources.set(localName(resource), resource);
    });
  }

  const settings = problems.attempt(() =>
    readSettings(ofType(blocks.primary, "terraform"), ofType(blocks.overrides, "terraform")),
  );
  const module: Module = {
    backend: settings?.backend,
    encryption: settings?.encryption ?? [],
    providerMeta: settings?.providerMeta ?? new Map(),
    requiredProviders: settings?.requiredProviders ?? new Map(),
    variables: named("variable", readVariable),
    locals: readLocals(blocks, problems),
    outputs: named("output", readOutput),
    resources,
    actions: named("action", readAction),
    calls: named("module", readModuleCall),
    providers: named("provider", readProviderBlock),
    checks: new Map(Array.from(checks, ([name, { check }]) => [name, check])),
    moved: listed("moved", readMoved),
    removed: listed("removed", readRemoved),
    imports: listed("import", readImport),
  };
  for (const declared of module.imports) problems.attempt(() => checkImportProvider(declared, resources));
  problems.throwIfFailed();
  [...duplicateRequirements(module), ...sharedCollections(module)].forEach(warn);
  return module;
}
