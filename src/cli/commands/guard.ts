import { statSync } from "node:fs";
import { relative, resolve } from "node:path";
import type { OwnPlan, PrintedPlan } from "../../api/plans.ts";
import { Workspace } from "../../api/workspace.ts";
import { diagnosticsOf, failure } from "../../diagnostics/diagnostic.ts";
import { matcherOf } from "../../guard/matcher.ts";
import { subjectOfJson } from "../../guard/read-plan.ts";
import { repositoryRoot } from "../../guard/settings.ts";
import { decodePlan, isPlanFile } from "../../plan/file.ts";
import { printGuardMarkdown } from "../../views/guard/markdown.ts";
import { printGuardSarif } from "../../views/guard/sarif.ts";
import { printGuardJson, printGuardReport } from "../../views/guard/text.ts";
import { readAddressFile } from "../address-files.ts";
import { defineCommand } from "../command.ts";
import { jsonText, readInput } from "../files.ts";
import { flag } from "../flags.ts";
import { incidentFlags, incidentOf } from "../incident.ts";

const NOT_A_PLAN = 2;

async function readPlan(path: string): Promise<OwnPlan | PrintedPlan> {
  const bytes = await readInput(path, "Not a plan");
  if (isPlanFile(bytes)) return { plan: decodePlan(bytes) };
  const text = jsonText(bytes);
  return { text, subject: subjectOfJson(text, path === "-" ? "The input" : path) };
}

export const guardCommand = defineCommand({
  name: "guard",
  summary: "Judge a plan before it is applied",
  details:
    'PLAN is a plan that plumb saved, or any engine\'s "show -json" of one; "-" reads standard input. ' +
    "The status is 0 if it passes, 1 if it fails and 2 if it is not a plan.",
  args: { usage: "PLAN", least: 1, most: 1 },
  flags: {
    config: flag.text("DIR", "The configuration that the plan was made from (default: this directory)"),
    imports: flag.list("FILE", "Addresses that must be imported or already managed, one on each line"),
    cbd: flag.list("FILE", "Addresses that must be created before they are destroyed, one on each line"),
    format: flag.choice(["text", "json", "markdown", "sarif"], "The form of the report (default text)"),
    ...incidentFlags,
  },
  async run(context) {
    const { flags, args, place, signal, terminal, reporter, style } = context;
    const input = await readPlan(args[0] ?? "").catch((caught: unknown) => reporter.diagnostics(diagnosticsOf(caught)));
    if (!input) return NOT_A_PLAN;

    const directory = resolve(context.directory, flags.config ?? ".");
    if (!statSync(directory, { throwIfNoEntry: false })?.isDirectory()) {
      throw failure("Invalid -config option", `${flags.config} is not a directory.`);
    }
    const listed = (files: readonly string[]) =>
      files.flatMap((name) => readAddressFile(context.directory, name)).map((text) => matcherOf(text));
    const report = await new Workspace({ ...place, directory }).guard(input, {
      signal,
      imports: listed(flags.imports),
      cbd: listed(flags.cbd),
      incident: incidentOf(context),
    });
    const print = {
      text: () => printGuardReport(report, style),
      json: () => printGuardJson(report),
      markdown: () => printGuardMarkdown(report),
      sarif: () => printGuardSarif(report, relative(repositoryRoot(directory) ?? context.invokedFrom, directory)),
    };
    terminal.out(print[flags.format ?? "text"]());
    return report.passed ? 0 : 1;
  },
});
