import { posix } from "node:path";
import { argumentOf, constantOf } from "../guard/outline.ts";
import { compareText } from "../values/text.ts";
import type { RootsSettings } from "./settings.ts";
import { isLocalSource } from "./survey/candidates.ts";
import { blocksOfType, type Sketches } from "./survey/sketch.ts";

export const isConfigurationFile = (path: string): boolean =>
  /^[^.#].*\.(tf|tofu)(\.json)?$/s.test(posix.basename(path));

/** What tools download or generate, such as `.terraform`, is never a root. */
const isOwn = (directory: string): boolean => !/(^|\/)(\.[^/]+|node_modules)(\/|$)/.test(directory);

const IN_LIBRARY = /(^|\/)(_?modules|tests?|fixtures)(\/|$)/;

/** The directories, among those of these files, that are applied by themselves. */
export function findRoots(files: Iterable<string>, sketches: Sketches, { include, exclude }: RootsSettings): string[] {
  const directories = [...new Set([...files].filter(isConfigurationFile).map(posix.dirname))]
    .filter((directory) => isOwn(directory) && sketches(directory))
    .sort(compareText);
  const calledBy = (directory: string): string[] => {
    const sketch = sketches(directory);
    return (sketch ? blocksOfType(sketch, "module") : []).flatMap(({ body }) => {
      const source = constantOf(argumentOf(body, "source")) ?? "";
      return isLocalSource(source) ? posix.join(directory, source, ".") : [];
    });
  };
  const called = new Set(directories.flatMap(calledBy));
  const looksLikeRoot = (directory: string): boolean =>
    sketches(directory)?.backend !== undefined || !(called.has(directory) || IN_LIBRARY.test(directory));
  return directories.filter((directory) => (include ?? looksLikeRoot)(directory) && !exclude(directory));
}
