import { failure } from "../../base/diagnostic.ts";
import { Stopwatch } from "../../base/stopwatch.ts";
import { hasChanges } from "../../core/plan/plan.ts";
import { printGeneratedMoves } from "../../views/moves.ts";
import { printNextStep } from "../../views/plan.ts";
import { printProfile } from "../../views/profile.ts";
import { defineCommand } from "../command.ts";
import { contractOutFlags, contractWriter } from "../contracts.ts";
import { runDisplayFlags } from "../display.ts";
import { inAutomation } from "../environment.ts";
import { readOwnPlan, savePlan, savingIncompletePlan } from "../files.ts";
import { flag } from "../flags.ts";
import { incidentFlags, incidentOf } from "../incident.ts";
import { localStateFlags, planningFlags, planOptions, runFlags, variableOptions } from "../options.ts";

export const planCommand = defineCommand({
  name: "plan",
  summary: "Show the changes that apply would make",
  details: "Compares the configuration with the state and the real objects. It changes neither.",
  flags: {
    ...planningFlags,
    out: flag.text("FILE", 'Save the plan, for "plumb apply FILE"'),
    ...contractOutFlags,
    ...incidentFlags,
    after: flag.list("PLAN", "Read the outputs of another root as this saved plan will leave them; may be repeated"),
    detailedExitcode: flag.boolean("Exit with 2 if there are changes, 0 if there are none and 1 on an error"),
    generateConfigOut: flag.text("FILE", "Write a resource block for each import that has none, to this new file"),
    generateMovesOut: flag.text("FILE", "Write moved blocks for what was renamed to this new file, and plan with them"),
    profile: flag.boolean("Say where the time went, on standard error"),
    ...runFlags,
    ...localStateFlags,
    ...runDisplayFlags,
  },
  async run(context) {
    const { flags, workspace, terminal, reporter, format, style, env } = context;
    const stopwatch = context.workspaceOptions.stopwatch ?? (flags.profile ? new Stopwatch(0) : undefined);
    stopwatch?.lap("start-up");
    const options = {
      ...planOptions(context),
      after: await Promise.all(
        flags.after.map((path) => readOwnPlan(path, context.workspaceOptions, variableOptions(context))),
      ),
      incident: incidentOf(context),
      stopwatch,
    };
    const writeContract = contractWriter(context);
    const file = flags.generateConfigOut;
    const onWritten = (): void =>
      reporter.note(`\nGenerated configuration is in ${file}. Review it before you commit it.\n`);
    const movesFile = flags.generateMovesOut;
    if (file && movesFile)
      throw failure("invalid-combination-of-arguments", "Generate the moves, and then the blocks.");
    const moves = movesFile ? await workspace.generateMoves(movesFile, options) : undefined;
    const planned =
      moves?.planned ??
      (await workspace
        .plan(options, file ? { file, onWritten } : undefined)
        .catch(savingIncompletePlan(flags.out, context.signal)));
    stopwatch?.lap("unlock and stop the providers");
    if (flags.out) await savePlan(flags.out, planned);
    await writeContract?.(await workspace.contractFor(planned));
    terminal.out(format.plan(planned));
    if (moves && movesFile) reporter.note(printGeneratedMoves(moves, movesFile, style));
    reporter.diagnostics();
    stopwatch?.lap("save and print the plan");
    if (stopwatch && flags.profile) terminal.err(printProfile(stopwatch, style));
    if (!hasChanges(planned.plan) && !planned.plan.deferrals) return 0;
    if (!inAutomation(env) && !flags.json) terminal.out(printNextStep(flags.out || undefined, style));
    return flags.detailedExitcode ? 2 : 0;
  },
});
