import { hasChanges } from "../../plan/plan.ts";
import { printNextStep, printPlan } from "../../views/plan.ts";
import { defineCommand } from "../command.ts";
import { inAutomation } from "../environment.ts";
import { savePlan } from "../files.ts";
import { flag } from "../flags.ts";
import { LACKING_RUN_FLAGS, planningFlags, planOptions, runFlags } from "../options.ts";

export const planCommand = defineCommand({
  name: "plan",
  summary: "Show the changes that apply would make",
  details: "Compares the configuration with the state and the real objects. It changes neither.",
  flags: {
    ...planningFlags,
    out: flag.text("FILE", 'Save the plan, for "plumb apply FILE"'),
    detailedExitcode: flag.boolean("Exit with 2 if there are changes, 0 if there are none and 1 on an error"),
    ...runFlags,
  },
  lacking: [...LACKING_RUN_FLAGS, "generate-config-out"],
  async run(context) {
    const { flags, workspace, terminal, reporter, style, env } = context;
    const planned = await workspace.plan(planOptions(context));
    if (flags.out) savePlan(flags.out, planned.plan);
    terminal.out(printPlan(planned, style));
    reporter.diagnostics();
    if (!hasChanges(planned.plan)) return 0;
    if (!inAutomation(env)) terminal.out(printNextStep(flags.out || undefined, style));
    return flags.detailedExitcode ? 2 : 0;
  },
});
