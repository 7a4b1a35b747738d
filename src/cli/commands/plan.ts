import { existsSync } from "node:fs";
import { diagnosticsOf, Failure, failure } from "../../diagnostics/diagnostic.ts";
import { generatedFile, generateResourceBlock, pointedAt } from "../../engine/generate-config.ts";
import type { PlanOptions } from "../../engine/options.ts";
import type { Planned } from "../../engine/planning.ts";
import { IncompletePlan } from "../../engine/planning.ts";
import { Stopwatch } from "../../graph/stopwatch.ts";
import { hasChanges } from "../../plan/plan.ts";
import { printNextStep } from "../../views/plan.ts";
import { printProfile } from "../../views/profile.ts";
import { defineCommand, type Session } from "../command.ts";
import { inAutomation } from "../environment.ts";
import { createFile, savePlan } from "../files.ts";
import { flag } from "../flags.ts";
import { LACKING_RUN_FLAGS, planningFlags, planOptions, runFlags, streamFlags } from "../options.ts";

/** The file is written even if the plan fails: a provider may refuse a block that a small edit would put right. */
async function planAndGenerate(path: string, options: PlanOptions, { workspace, reporter }: Session): Promise<Planned> {
  if (existsSync(path)) {
    throw failure(
      "Target generated file already exists",
      `plumb overwrites no configuration. Move ${path} away, or name another file.`,
    );
  }
  const blocks = new Map<string, string>();
  try {
    return await workspace.plan({
      ...options,
      generateConfig(imported) {
        const text = generateResourceBlock(imported);
        blocks.set(imported.address.id, text);
        return text;
      },
    });
  } catch (caught) {
    const file = generatedFile(path, blocks);
    const diagnostics = diagnosticsOf(caught).map((diagnostic) => pointedAt(file, blocks, diagnostic));
    throw caught instanceof IncompletePlan ? new IncompletePlan(diagnostics, caught.planned) : new Failure(diagnostics);
  } finally {
    if (blocks.size > 0) {
      createFile(path, generatedFile(path, blocks).text, "Failed to write the generated configuration");
      reporter.note(`\nGenerated configuration is in ${path}. Review it before you commit it.\n`);
    }
  }
}

export const planCommand = defineCommand({
  name: "plan",
  summary: "Show the changes that apply would make",
  details: "Compares the configuration with the state and the real objects. It changes neither.",
  flags: {
    ...planningFlags,
    out: flag.text("FILE", 'Save the plan, for "plumb apply FILE"'),
    detailedExitcode: flag.boolean("Exit with 2 if there are changes, 0 if there are none and 1 on an error"),
    generateConfigOut: flag.text("FILE", "Write a resource block for each import that has none, to this new file"),
    profile: flag.boolean("Say where the time went, on standard error"),
    ...runFlags,
    ...streamFlags,
  },
  lacking: LACKING_RUN_FLAGS,
  async run(context) {
    const { flags, workspace, terminal, reporter, format, style, env } = context;
    const stopwatch = flags.profile ? new Stopwatch(0) : undefined;
    stopwatch?.lap("start-up");
    const options = { ...planOptions(context), stopwatch };
    const planned = await (flags.generateConfigOut
      ? planAndGenerate(flags.generateConfigOut, options, context)
      : workspace.plan(options));
    stopwatch?.lap("unlock and stop the providers");
    if (flags.out) savePlan(flags.out, planned.plan);
    reporter.hideSecretsOf(planned.plan);
    terminal.out(format.plan(planned));
    reporter.diagnostics();
    stopwatch?.lap("save and print the plan");
    if (stopwatch) terminal.err(printProfile(stopwatch, style));
    if (!hasChanges(planned.plan)) return 0;
    if (!inAutomation(env) && !flags.json) terminal.out(printNextStep(flags.out || undefined, style));
    return flags.detailedExitcode ? 2 : 0;
  },
});
