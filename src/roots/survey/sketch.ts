import { unlabelled } from "../../config/blocks/arguments.ts";
import { isOverride, type Sources } from "../../config/sources.ts";
import { diagnosticsOf } from "../../diagnostics/diagnostic.ts";
import { placeOf } from "../../diagnostics/source.ts";
import { remember } from "../../graph/maps.ts";
import { readAttributes, readPartOfBody } from "../../syntax/body.ts";
import { parseFile } from "../../syntax/parse.ts";
import type { Attribute, Body, SyntaxBlock } from "../../syntax/tree.ts";
import { type Candidate, candidatesOf } from "./candidates.ts";

// Roots may be run by any engine, so a module is read without judging it: a cloud block is as good as a backend.

/** The blocks of one directory, with override files merged in. */
export type Sketch = {
  readonly files: readonly string[];
  /** All but `locals`, `terraform` and `resource`, of which a large repository has too many to keep. */
  readonly blocks: readonly SyntaxBlock[];
  readonly candidates: readonly Candidate[];
  readonly locals: ReadonlyMap<string, Attribute>;
  /** A `backend` or a `cloud` block. */
  readonly backend: SyntaxBlock | undefined;
  /** Why the files could not be read, in which case the rest is empty. */
  readonly fault: string | undefined;
};

/** Undefined for a directory without configuration files. */
export type Sketches = (directory: string) => Sketch | undefined;

const named = (labels: string[], ...types: string[]) => types.map((type): [string, string[]] => [type, labels]);

const FILE_SHAPE = {
  blocks: new Map([
    ...unlabelled("terraform", "locals", "import"),
    ...named(["name"], "variable", "output", "module", "provider", "check"),
    ...named(["type", "name"], "resource", "data", "ephemeral", "action"),
  ]),
};

const SETTINGS_SHAPE = { blocks: new Map([...unlabelled("cloud"), ...named(["type"], "backend")]) };

function merged(blocks: readonly SyntaxBlock[]): SyntaxBlock[] {
  const found = new Map<unknown, SyntaxBlock>();
  for (const block of blocks) {
    const key = block.type === "provider" || block.type === "import" ? block : [block.type, ...block.labels].join(".");
    const base = found.get(key);
    const over = ({ body }: SyntaxBlock): Body => ({
      kind: "merged",
      base: body,
      override: block.body,
      range: body.range,
    });
    found.set(key, base ? { ...base, body: over(base) } : block);
  }
  return [...found.values()];
}

function readSketch(sources: Sources, directory: string): Sketch | null {
  const files = sources(directory)?.toSorted((a, b) => Number(isOverride(a.name)) - Number(isOverride(b.name))) ?? [];
  if (files.length === 0) return null;
  const all = files.flatMap((file) => readPartOfBody(parseFile(file), FILE_SHAPE).blocks);
  const ofType = (type: string): SyntaxBlock[] => all.filter((block) => block.type === type);
  const blocks = merged(all.filter(({ type }) => type !== "locals" && type !== "terraform"));
  const locals = new Map(ofType("locals").flatMap(({ body }) => [...readAttributes(body)]));
  return {
    files: files.map(({ name }) => name),
    blocks: blocks.filter(({ type }) => type !== "resource"),
    candidates: candidatesOf(blocks, locals),
    locals,
    backend: ofType("terraform")
      .flatMap(({ body }) => readPartOfBody(body, SETTINGS_SHAPE).blocks)
      .at(-1),
    fault: undefined,
  };
}

export function faultOf(caught: unknown): string {
  const [{ summary = "", detail = "", at = undefined } = {}] = diagnosticsOf(caught);
  return at ? `${summary} at ${placeOf(at)}` : detail;
}

export function sketchesOf(sources: Sources): Sketches {
  const known = new Map<string, Sketch | null>();
  const read = (directory: string): Sketch | null => {
    try {
      return readSketch(sources, directory);
    } catch (caught) {
      return { files: [], blocks: [], candidates: [], locals: new Map(), backend: undefined, fault: faultOf(caught) };
    }
  };
  return (directory) => remember(known, directory, () => read(directory)) ?? undefined;
}

export const blocksOfType = ({ blocks }: Sketch, type: string): SyntaxBlock[] =>
  blocks.filter((block) => block.type === type);
