import { posix } from "node:path";
import { blocksOf, onlyBlock } from "../config/blocks/arguments.ts";
import type { Range, SourceFile } from "../diagnostics/source.ts";
import { SETTINGS_BLOCKS, texts } from "../guard/settings.ts";
import { readBody } from "../syntax/body.ts";
import { parseFile } from "../syntax/parse.ts";
import type { BodyContent } from "../syntax/tree.ts";
import { globMatcher } from "./glob.ts";

/** What `root` blocks say of one root. Paths and patterns start at the top of the repository. */
export type RootSettings = {
  readonly dependsOn: readonly string[];
  readonly varFiles: readonly string[];
  /** Each is `NAME=VALUE` or a file. */
  readonly backendConfig: readonly string[];
  readonly watch: readonly string[];
};

export type RootRule = RootSettings & { readonly pattern: string; readonly at: Range; matches(root: string): boolean };

export type RootsSettings = {
  /** If present, it alone decides which directories are roots. */
  readonly include: ((directory: string) => boolean) | undefined;
  readonly exclude: (directory: string) => boolean;
  readonly rules: readonly RootRule[];
  /** The first block that is about roots. */
  readonly at: Range | undefined;
};

export const normalized = (path: string): string => posix.normalize(path).replace(/(?<=.)\/$/, "");

const listIn = (content: BodyContent | undefined, name: string): string[] | undefined =>
  texts(content?.attributes.get(name));

function anyOf(patterns: readonly string[]): (path: string) => boolean {
  const matchers = patterns.map(normalized).map(globMatcher);
  return (path) => matchers.some((matches) => matches(path));
}

export function readRootsSettings(file: SourceFile | undefined): RootsSettings {
  const whole = file ? readBody(parseFile(file), { blocks: SETTINGS_BLOCKS }) : { attributes: new Map(), blocks: [] };
  const block = onlyBlock(whole, "roots");
  const general = block && readBody(block.body, { attributes: ["include", "exclude"] });
  const rules = blocksOf(whole, "root").map(({ labels: [pattern = ""], body, header }) => {
    const content = readBody(body, { attributes: ["depends_on", "var_files", "backend_config", "watch"] });
    return {
      pattern,
      at: header,
      matches: anyOf([pattern]),
      dependsOn: listIn(content, "depends_on") ?? [],
      varFiles: listIn(content, "var_files") ?? [],
      backendConfig: listIn(content, "backend_config") ?? [],
      watch: listIn(content, "watch") ?? [],
    };
  });
  const include = listIn(general, "include");
  const exclude = anyOf(listIn(general, "exclude") ?? []);
  return { include: include && anyOf(include), exclude, rules, at: block?.header ?? rules[0]?.at };
}

/** Every block that matches counts, in order. A path that starts with `./` or `../` starts at the root itself. */
export function settingsOf({ rules }: RootsSettings, root: string): RootSettings {
  const matching = rules.filter(({ matches }) => matches(root));
  const fromTop = (path: string): string => normalized(/^\.\.?\//.test(path) ? posix.join(root, path) : path);
  const all = (key: keyof RootSettings): string[] => matching.flatMap((rule) => rule[key]);
  return {
    dependsOn: all("dependsOn").map(fromTop),
    varFiles: all("varFiles").map(fromTop),
    backendConfig: all("backendConfig").map((text) => (text.includes("=") ? text : fromTop(text))),
    watch: all("watch").map(fromTop),
  };
}
