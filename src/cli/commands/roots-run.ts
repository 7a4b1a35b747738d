import { existsSync, readdirSync, statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { onDisk } from "../../backends/files.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import type { Repository } from "../../roots/repository.ts";
import { exitStatusOf, formatResults, mergeResults, parseResults, type Results } from "../../roots/results.ts";
import { applyRoots, driftOfRoots, planRoots, type RootsOptions } from "../../roots/run/run.ts";
import { type Selection, selectRoots } from "../../roots/selection.ts";
import { printResults, printResultsMarkdown, printRootProgress } from "../../views/roots/report.ts";
import { defineCommand, type Session } from "../command.ts";
import { readSavedFile } from "../files.ts";
import { flag, type Parsed } from "../flags.ts";
import { confirm } from "../prompts.ts";
import { engineCommand } from "./canary.ts";
import { baseFlags, repositoryOf } from "./roots.ts";

const reportFlags = { format: flag.choice(["text", "json", "markdown"], "The form of the report (default text)") };

const runFlags = {
  ...baseFlags,
  names: flag.text("JSON", "The roots, as the JSON array that a CI job is given"),
  engine: flag.text("PROGRAM", "The engine to run, such as terraform or tofu (default: plumb itself)"),
  jobs: flag.count("Work on at most this many roots at once (default 4)"),
  out: flag.text("FILE", 'Also save the results, for "plumb roots report"'),
  ...reportFlags,
};

const args = { usage: "[ROOT...]", most: Number.POSITIVE_INFINITY };

function namesIn(text: string): string[] {
  try {
    const names: unknown = JSON.parse(text);
    if (Array.isArray(names) && names.every((name) => typeof name === "string")) return names;
  } catch (caught) {
    if (!(caught instanceof SyntaxError)) throw caught;
  }
  throw failure("Invalid -names option", 'It takes a JSON array of names, such as ["envs/live"].');
}

function report(results: Results, { flags, terminal, style }: Session & Parsed<typeof reportFlags>): number {
  const print = { text: printResults, json: formatResults, markdown: printResultsMarkdown }[flags.format ?? "text"];
  terminal.out(print(results, style));
  return exitStatusOf(results);
}

async function runRoots(
  context: Session & Parsed<typeof runFlags>,
  run: (repository: Repository, selection: Selection, options: RootsOptions) => Promise<Results>,
): Promise<number> {
  const { flags, directory, terminal, style, signal } = context;
  const { base, everyCommit, out } = flags;
  // An empty list, or an unset variable in a script, must never come to mean every root.
  const names =
    flags.names === undefined
      ? context.args.length > 0
        ? context.args
        : undefined
      : [...namesIn(flags.names), ...context.args];
  const saving = (work: () => Promise<unknown>) =>
    onDisk("Failed to save the results", `${out} cannot be written`, work);
  if (out) await saving(() => mkdir(dirname(out), { recursive: true }).then(() => writeFile(out, "")));
  const repository = await repositoryOf(context);
  const results = await run(repository, await selectRoots(repository, { names, base, everyCommit }), {
    engine: engineCommand(flags.engine, directory),
    initsAtOnce: flags.engine === undefined,
    atOnce: flags.jobs,
    signal,
    onResult: (result) => terminal.err(printRootProgress(result, style)),
  });
  const status = report(results, context);
  if (out) await saving(() => writeFile(out, formatResults(results)));
  return status;
}

export const rootsPlanCommand = defineCommand({
  name: "roots plan",
  summary: "Plan and guard several roots, and give one report",
  details: "It takes the named roots, or those that are affected since -base, or else all.",
  args,
  flags: runFlags,
  run: (context) => runRoots(context, planRoots),
});

export const rootsApplyCommand = defineCommand({
  name: "roots apply",
  summary: "Apply several roots in order, once all their plans have passed guard",
  details: "It takes the named roots, or those that are affected since -base, or else all.",
  args,
  flags: {
    ...runFlags,
    autoApprove: flag.boolean("Apply without asking first"),
    verify: flag.boolean("Plan each root again afterwards, and exit with 2 if such a plan is not empty"),
  },
  run(context) {
    const { flags, terminal, style } = context;
    if (!flags.autoApprove && (flags.format ?? "text") !== "text") {
      throw failure("Auto-approve required", `With -format=${flags.format} there is nobody to ask for approval.`);
    }
    const approve = async (plans: Results): Promise<boolean> => {
      if (flags.autoApprove) return true;
      terminal.out(printResults(plans, style));
      const explanation =
        "A root is planned and guarded again once one before it has changed, and you are not asked again.\nOnly 'yes' will be accepted to approve.";
      return confirm({ title: "Do you want to apply these roots?", explanation }, context);
    };
    return runRoots(context, (repository, selection, options) =>
      applyRoots(repository, selection, { ...options, approve, verify: flags.verify }),
    );
  },
});

export const rootsDriftCommand = defineCommand({
  name: "roots drift",
  summary: "Look for outside changes in several roots",
  details: "It takes no lock and writes no state. The status is 2 if there is drift.",
  args,
  flags: runFlags,
  run: (context) => runRoots(context, driftOfRoots),
});

function resultFiles(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".json"));
  return names.sort().map((name) => join(path, name));
}

export const rootsReportCommand = defineCommand({
  name: "roots report",
  summary: "Merge the results of several jobs into one report",
  details:
    "Each PATH is a file that -out saved, or a directory of them. With -base or -all, a root without a result fails.",
  args: { ...args, usage: "PATH...", least: 1 },
  flags: { ...baseFlags, all: flag.boolean("Expect a result for every root"), ...reportFlags },
  async run(context) {
    const { base, everyCommit, all } = context.flags;
    if (base !== undefined && all) throw failure("Invalid combination of arguments", "Give -base or -all, not both.");
    const expects = all || everyCommit || base !== undefined;
    const { steps = [], deleted = [] } = expects
      ? await selectRoots(await repositoryOf(context), { base, everyCommit })
      : {};
    // Where no job ran, or one died, there is no file or an empty one. The roots that are expected tell which.
    const texts = context.args
      .filter((path) => !expects || existsSync(path))
      .flatMap(resultFiles)
      .map((path) => ({ path, text: readSavedFile(path, "Failed to read the results").toString() }))
      .filter(({ text }) => !expects || text !== "");
    if (!expects && texts.length === 0) throw failure("No results", "There is no .json file to merge.");
    const parts = texts.map(({ path, text }) => parseResults(text, path));
    return report(
      mergeResults(
        parts,
        steps.map(({ root }) => root.name),
        deleted,
      ),
      context,
    );
  },
});
