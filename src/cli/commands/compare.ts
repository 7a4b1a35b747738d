import { failure } from "../../base/diagnostic.ts";
import type { CompareStatus } from "../../formats/compare.ts";
import type { Counterpart } from "../../tools/compare/compare.ts";
import { normalizePlan } from "../../tools/guard/read-plan.ts";
import { compareRoots } from "../../tools/roots/run/compare-roots.ts";
import * as view from "../../views/compare.ts";
import { type CommandContext, defineCommand } from "../command.ts";
import { engineCommand } from "../engine-command.ts";
import { flag, flagName, type ParsedArguments } from "../flags.ts";
import { planningFlags, planOptions, runFlags, variableFlags } from "../options.ts";
import { readAnyPlan } from "../plan-input.ts";
import { repositoryOf } from "./roots.ts";
import { reportFlags } from "./roots-report.ts";
import { chosenRoots, rootChoiceFlags, rootNames } from "./roots-run.ts";

const STATUSES: Readonly<Record<CompareStatus, number>> = { agree: 0, error: 1, differ: 2 };

const engineFlags = { engine: flag.list("PROGRAM", "An engine to plan with, such as terraform; may be repeated") };

const enginesOf = ({ flags, directory }: CommandContext & ParsedArguments<typeof engineFlags>): Counterpart[] =>
  flags.engine.map((name) => ({ name, command: engineCommand(name, directory) }));

async function givenPlan(name: string, { workspaceOptions, signal }: CommandContext): Promise<Counterpart> {
  const read = await readAnyPlan(name, undefined, { ...workspaceOptions, signal });
  return { name, plan: "plan" in read ? normalizePlan(read.plan) : read.normalized };
}

export const compareCommand = defineCommand({
  name: "compare",
  summary: "Check that another engine plans the same as plumb",
  details:
    'PLAN is a plan that any engine saved, or its "show -json" of one; "-" reads standard input. It takes no lock and changes nothing. ' +
    "The status is 0 if the plans agree, 2 if they differ and 1 on an error.",
  args: { usage: "[PLAN]", most: 1 },
  flags: {
    ...engineFlags,
    ...reportFlags,
    ...planningFlags,
    ...variableFlags,
    state: flag.text("FILE", "Read this file in place of the local state"),
    parallelism: runFlags.parallelism,
  },
  async run(context) {
    const { flags, given, args, workspace, directory, terminal, style, signal } = context;
    const own = given.find(({ key }) => ["only", "withDependents", "minimalRefresh", "allowDeferral"].includes(key));
    if (own)
      throw failure("invalid-combination-of-arguments", `The other engines cannot plan with -${flagName(own.key)}.`);
    const counterparts = [...enginesOf(context), ...(await Promise.all(args.map((name) => givenPlan(name, context))))];
    if (counterparts.length === 0) {
      throw failure("nothing-to-compare-with", "Name an engine, as in -engine=terraform, or give a plan's JSON.");
    }
    const {
      variables,
      targets = [],
      excludes = [],
    } = planOptions({
      ...context,
      flags: { ...flags, lock: false, lockTimeout: undefined },
    });
    const passedOn = new Set([
      "destroy",
      "refreshOnly",
      "refresh",
      "replace",
      "invoke",
      "var",
      "varFile",
      "state",
      "parallelism",
    ]);
    // Terraform has no -target-file, so the files' addresses are given one by one.
    const planFlags = [
      ...given.filter(({ key }) => passedOn.has(key)).map(({ key, text }) => `-${flagName(key)}=${text}`),
      ...targets.map((address) => `-target=${address}`),
      ...excludes.map((address) => `-exclude=${address}`),
    ];
    const plumb = engineCommand(undefined, directory);
    const result = await workspace.compare({ plumb, counterparts, planFlags, variables, signal });
    const print = {
      text: view.printComparison,
      json: view.printComparisonJson,
      markdown: view.printComparisonMarkdown,
    };
    terminal.out(print[flags.format ?? "text"](result, style));
    return STATUSES[result.status];
  },
});

export const rootsCompareCommand = defineCommand({
  name: "roots compare",
  summary: "Compare several roots' plans with another engine's, and list what would block a switch",
  details: "It takes the named roots, or those that are affected since -base, or else all. It changes nothing.",
  args: rootNames,
  flags: { ...engineFlags, ...rootChoiceFlags, ...reportFlags },
  async run(context) {
    const { flags, directory, terminal, style, signal } = context;
    const counterparts = enginesOf(context);
    if (counterparts.length === 0) throw failure("nothing-to-compare-with", "Name an engine, as in -engine=terraform.");
    const repository = await repositoryOf(context);
    const result = await compareRoots(repository, await chosenRoots(repository, context), {
      plumb: engineCommand(undefined, directory),
      counterparts,
      atOnce: flags.jobs,
      signal,
      onResult: (root) => terminal.err(view.printRootCompared(root, style)),
    });
    const print = {
      text: view.printRootsComparison,
      json: view.printRootsComparisonJson,
      markdown: view.printRootsComparisonMarkdown,
    };
    terminal.out(print[flags.format ?? "text"](result, style));
    return STATUSES[result.status];
  },
});
