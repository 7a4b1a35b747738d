import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { lockFlags, variableFlags } from "../options.ts";
import { confirm } from "../prompts.ts";
import { editOptions, stateFileFlags, stateOptions } from "../state-options.ts";

export const forceUnlockCommand = defineCommand({
  name: "force-unlock",
  summary: "Remove a lock that another run left on the state",
  details: "The error about a held lock gives its ID. plumb takes over the lock of a dead plumb without this.",
  args: { usage: "LOCK_ID", least: 1, most: 1 },
  flags: { force: flag.boolean("Do not ask first"), ...stateFileFlags, ...variableFlags },
  async run(context) {
    const { flags, args, terminal } = context;
    const approve = (name: string): Promise<boolean> => {
      const explanation = `If the run that holds the lock is alive, two runs could change ${name} at once.\nOnly 'yes' will be accepted to confirm.`;
      return confirm({ title: "Do you really want to force-unlock?", explanation }, context);
    };
    const options = { ...stateOptions(context), approve: flags.force ? undefined : approve };
    if (!(await context.workspace.state.forceUnlock(args[0] ?? "", options))) {
      terminal.out("force-unlock cancelled.\n");
      return 1;
    }
    terminal.out("The state has been successfully unlocked!\n");
    return 0;
  },
});

export const stateRecoverCommand = defineCommand({
  name: "state recover",
  summary: "Write back an interrupted run's work, and list what is in doubt",
  details: "A create is in doubt when a run ended before the provider answered. Its object may exist.",
  flags: {
    dismiss: flag.list("ADDRESS", "Stop warning of this create or action; may be repeated"),
    dismissAll: flag.boolean("Stop warning of every create in doubt and unfinished action"),
    journal: flag.choice(
      ["merge", "discard"],
      "Use all that can be read of a journal that cannot simply be replayed, or none of it",
    ),
    ...stateFileFlags,
    ...lockFlags,
    ...variableFlags,
  },
  async run(context) {
    const { flags, terminal, reporter } = context;
    const { inDoubt, dismissed, unfinishedActions, dismissedActions } = await context.workspace.state.recover({
      ...editOptions(context),
      journalChoice: flags.journal,
      dismiss: flags.dismissAll ? "all" : flags.dismiss,
    });
    const lines = [
      ...dismissed.map(({ address }) => `Dismissed ${address.id}\n`),
      ...dismissedActions.map(({ action }) => `Dismissed ${action}\n`),
      ...unfinishedActions.map((sentence) => `${sentence}\n`),
      ...inDoubt.map(({ address, began, planned, label }) => {
        const made = label ? `was made with ${label}, and is not in the state` : `is in doubt since ${began}`;
        return `${address.id} ${made}, planned as ${planned}\n`;
      }),
    ];
    reporter.diagnostics();
    terminal.out(lines.join("") || "No create is in doubt.\n");
    return 0;
  },
});
