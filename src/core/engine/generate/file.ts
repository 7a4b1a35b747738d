import type { Diagnostic } from "../../../base/diagnostic.ts";
import type { SourceFile } from "../../../base/source.ts";
import { sortedByKey } from "../../../language/values/text.ts";

const HEADER = "# __generated__ by plumb, from imported objects. Review these blocks before you commit them.\n";

export const fileOfBlocks = (name: string, blocks: readonly string[]): SourceFile => ({
  name,
  text: [HEADER, ...blocks.map((block) => `${block}\n`)].join("\n"),
});

/** `blocks` holds the text of each block by its address. */
export const generatedFile = (name: string, blocks: ReadonlyMap<string, string>): SourceFile =>
  fileOfBlocks(name, [...sortedByKey(blocks).values()]);

/** Moves a problem in a generated block to that block's place in the file, which is where it can be put right. */
export function relocateToGeneratedFile(
  file: SourceFile,
  blocks: ReadonlyMap<string, string>,
  diagnostic: Diagnostic,
): Diagnostic {
  const { at } = diagnostic;
  if (!at) return diagnostic;
  for (const block of blocks.values()) {
    const from = at.file.text.indexOf(block);
    if (from < 0 || at.start < from || at.end > from + block.length) continue;
    const shift = file.text.indexOf(block) - from;
    return { ...diagnostic, at: { file, start: at.start + shift, end: at.end + shift } };
  }
  return diagnostic;
}
