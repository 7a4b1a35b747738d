import { failure } from "../../base/diagnostic.ts";
import { printHistory, printRollback, printStateDiff } from "../../views/state-history.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { lockFlags, variableFlags, variableOptions } from "../options.ts";
import { confirm } from "../prompts.ts";
import { editOptions } from "../state-options.ts";

const DEFAULT_LIMIT = 20;
const VERSIONS = 'A version is named by its serial or its id, as "plumb state history" gives them.';

const json = flag.boolean("Print JSON");
const asJson = (members: object): string => `${JSON.stringify({ format_version: "1.0", ...members }, undefined, 2)}\n`;

const historyCommand = defineCommand({
  name: "state history",
  summary: "List the versions of the state that its backend has kept",
  flags: { limit: flag.count(`List at most this many (default ${DEFAULT_LIMIT})`), json, ...variableFlags },
  readOnly: true,
  async run(context) {
    const { flags, workspace, terminal, style } = context;
    const versions = await workspace.history.list(flags.limit ?? DEFAULT_LIMIT, variableOptions(context));
    terminal.out(flags.json ? asJson({ versions }) : printHistory(versions, style));
    return 0;
  },
});

const diffCommand = defineCommand({
  name: "state diff",
  summary: "Show how two versions of the state differ, without their secrets",
  details: `${VERSIONS} The second is by default "current".`,
  args: { usage: "VERSION [VERSION]", least: 1, most: 2 },
  flags: { json, ...variableFlags },
  readOnly: true,
  async run(context) {
    const {
      flags,
      args: [from = "", to = "current"],
      workspace,
      terminal,
      reporter,
      style,
    } = context;
    const differences = await workspace.history.diff(from, to, {
      ...variableOptions(context),
      onEvent: reporter.event,
    });
    terminal.out(flags.json ? asJson({ differences }) : printStateDiff(differences, style));
    return 0;
  },
});

const rollbackCommand = defineCommand({
  name: "state rollback",
  summary: "Store an earlier version of the state again, as its next version",
  details: `${VERSIONS} It shows what the state would forget, and asks. No real object changes.`,
  args: { usage: "VERSION", least: 1, most: 1 },
  flags: { autoApprove: flag.boolean("Do not ask first"), ...lockFlags, ...variableFlags },
  async run(context) {
    const {
      flags,
      args: [version = ""],
      workspace,
      terminal,
      reporter,
      style,
    } = context;
    if (!flags.input && !flags.autoApprove)
      throw failure("auto-approve-required", "With -input=false there is nobody to ask.");
    const question = { title: "Do you want to roll the state back?", explanation: "Only 'yes' will be accepted." };
    const result = await workspace.history.rollBack(version, {
      ...editOptions(context),
      async approve(changes) {
        terminal.out(printRollback(changes, style));
        reporter.diagnostics();
        return flags.autoApprove || confirm(question, context);
      },
    });
    if (result === "unchanged") terminal.out("The state already has that content.\n");
    else if (result === "declined") terminal.out("\nNothing was changed.\n");
    else
      terminal.out(
        `\nRolled back, as serial ${result}. Run "plumb plan" to see how the real objects differ from it.\n`,
      );
    return result === "declined" ? 1 : 0;
  },
});

export const stateHistoryCommands = [historyCommand, diffCommand, rollbackCommand];
