import { printInitialized, printInitStep } from "../../views/init.ts";
import { defineCommand } from "../command.ts";
import { inAutomation } from "../environment.ts";
import { flag } from "../flags.ts";
import { lockFlags, variableFlags, variableOptions } from "../options.ts";

export const initCommand = defineCommand({
  name: "init",
  summary: "Prepare a directory for the other commands",
  details:
    "Finds the modules, installs the providers and records their versions in .terraform.lock.hcl. It is safe to run again.",
  flags: {
    upgrade: flag.boolean("Take the newest allowed providers, whatever the lock file says"),
    pluginDir: flag.list("DIR", "Look for providers only here; may be repeated"),
    lockfile: flag.choice(["readonly"], "Fail rather than change the lock file"),
    backend: flag.boolean("Do not set up the backend", true),
    reconfigure: flag.boolean("Use the backend as now configured, and move no state"),
    get: flag.boolean("Do not install modules", true),
    ...variableFlags,
    ...lockFlags,
  },
  lacking: [
    "backend-config",
    "migrate-state",
    "force-copy",
    "from-module",
    "ignore-remote-version",
    "test-directory",
    "json",
  ],
  async run(context) {
    const { flags, workspace, terminal, reporter, style, env } = context;
    const { upgrade, backend, get, reconfigure } = flags;
    let empty = false;
    await workspace.init({
      ...variableOptions(context),
      upgrade,
      backend,
      get,
      reconfigure,
      pluginDirs: flags.pluginDir.length > 0 ? flags.pluginDir : undefined,
      lockfileReadonly: flags.lockfile === "readonly",
      onEvent: reporter.event,
      onStep(step) {
        empty ||= step.kind === "empty";
        terminal.out(printInitStep(step, style));
      },
    });
    reporter.diagnostics();
    if (!empty) terminal.out(printInitialized(!inAutomation(env), style));
    return 0;
  },
});
