import { defineCommand } from "../command.ts";
import { runFlags, runOptions } from "../options.ts";

export const importCommand = defineCommand({
  name: "import",
  summary: "Put an existing object in the state",
  details: "The resource block must exist. The state is written at once; an import block shows a plan first.",
  args: { usage: "ADDRESS ID", least: 2, most: 2 },
  flags: runFlags,
  lacking: ["config", "state", "state-out", "backup", "ignore-remote-version"],
  async run(context) {
    const { args, workspace, terminal, reporter, style } = context;
    const [address = "", id = ""] = args;
    await workspace.import(address, id, runOptions(context));
    reporter.diagnostics();
    const advice = `${address} is now in the state. "plumb plan" shows where it differs from the configuration.`;
    terminal.out(`\n${style.green("Import successful!")}\n\n${advice}\n`);
    return 0;
  },
});
