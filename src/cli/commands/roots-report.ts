import { existsSync } from "node:fs";
import { failure } from "../../base/diagnostic.ts";
import { deletedResults } from "../../tools/roots/deleted.ts";
import { exitStatusOf, formatResults, mergeResults, parseResults, type Results } from "../../tools/roots/results.ts";
import { selectRoots } from "../../tools/roots/selection.ts";
import { Base } from "../../tools/settings/base.ts";
import { printResults, printResultsMarkdown } from "../../views/roots/report.ts";
import { type CommandContext, defineCommand } from "../command.ts";
import { jsonFilesAt, readSavedFile } from "../files.ts";
import { flag, type ParsedArguments } from "../flags.ts";
import { waiverFlags, waiverOptions } from "../incident.ts";
import { baseFlags, repositoryOf } from "./roots.ts";

export const reportFlags = {
  format: flag.choice(["text", "json", "markdown"], "The form of the report (default text)"),
};

/** Prints results, and gives the exit status. */
export function report(
  results: Results,
  { flags, terminal, style }: CommandContext & ParsedArguments<typeof reportFlags>,
): number {
  const print = { text: printResults, json: formatResults, markdown: printResultsMarkdown }[flags.format ?? "text"];
  terminal.out(print(results, style));
  return exitStatusOf(results);
}

export const rootsReportCommand = defineCommand({
  name: "roots report",
  summary: "Merge the results of several jobs into one report",
  details:
    "Each PATH is a file that -out saved, or a directory of them. With -base or -all, a root without a result fails.",
  args: { usage: "PATH...", least: 1, most: Number.POSITIVE_INFINITY },
  flags: { ...baseFlags, all: flag.boolean("Expect a result for every root"), ...waiverFlags, ...reportFlags },
  readOnly: true,
  async run(context) {
    const { base, everyCommit, all } = context.flags;
    if (base !== undefined && all) throw failure("invalid-combination-of-arguments", "Give -base or -all, not both.");
    const expects = all || everyCommit || base !== undefined;
    const waivers = waiverOptions(context);
    const repository = expects ? await repositoryOf(context) : undefined;
    const { steps = [], deleted = [] } = repository ? await selectRoots(repository, { base, everyCommit }) : {};
    // A job that never ran leaves no file, and one that died leaves an empty one. Its roots are then reported as
    // missing.
    const texts = context.args
      .filter((path) => !expects || existsSync(path))
      .flatMap(jsonFilesAt)
      .map((path) => ({ path, text: readSavedFile(path, "failed-to-read-the-results").toString() }))
      .filter(({ text }) => !expects || text !== "");
    if (!expects && texts.length === 0) throw failure("no-results", "There is no .json file to merge.");
    const parts = texts.map(({ path, text }) => parseResults(text, path));
    const site = repository && { directory: repository.top, env: repository.env };
    const rules = site && base !== undefined && deleted.length > 0 ? await Base.open(site, base) : undefined;
    const isMerged = everyCommit || parts.some(({ command }) => command !== "plan");
    const gone = await deletedResults(deleted, { ...waivers, base: rules, isMerged }).finally(() => rules?.close());
    const expected = steps.map(({ root }) => root.name);
    return report(mergeResults(parts, expected, gone), context);
  },
});
