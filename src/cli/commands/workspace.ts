import { warning } from "../../diagnostics/diagnostic.ts";
import { currentWorkspace } from "../../engine/store.ts";
import { createWorkspace, deleteWorkspace, selectWorkspace } from "../../engine/workspaces.ts";
import { defineCommand, type Session } from "../command.ts";
import { flag } from "../flags.ts";
import { lockFlags, variableFlags } from "../options.ts";
import { backendFor, surgeryOptions } from "../state-access.ts";

const NAME = { usage: "NAME", least: 1, most: 1 };

function announceNew(name: string, { terminal, style }: Session): number {
  const headline = style.bold(style.green(`Created and switched to workspace "${name}"!`));
  terminal.out(`${headline}\n\nIt has a state of its own, which is empty.\n`);
  return 0;
}

const listCommand = defineCommand({
  name: "workspace list",
  summary: "List the workspaces, and mark the selected one",
  flags: variableFlags,
  async run(context) {
    const current = await currentWorkspace(context.place);
    const names = await (await backendFor(context)).workspaces();
    context.terminal.out(`${names.map((name) => `${name === current ? "*" : " "} ${name}\n`).join("")}\n`);
    return 0;
  },
});

const showCommand = defineCommand({
  name: "workspace show",
  summary: "Print the name of the selected workspace",
  flags: {},
  async run({ place, terminal }) {
    terminal.out(`${await currentWorkspace(place)}\n`);
    return 0;
  },
});

const newCommand = defineCommand({
  name: "workspace new",
  summary: "Create a workspace, with an empty state, and select it",
  args: NAME,
  flags: { ...variableFlags, ...lockFlags },
  lacking: ["state"],
  async run(context) {
    const [name = ""] = context.args;
    await createWorkspace(context.place, await backendFor(context), name);
    return announceNew(name, context);
  },
});

const selectCommand = defineCommand({
  name: "workspace select",
  summary: "Select a workspace",
  args: NAME,
  flags: { orCreate: flag.boolean("Create it if it does not exist"), ...variableFlags },
  async run(context) {
    const { flags, args, place, terminal, style } = context;
    const [name = ""] = args;
    const backend = await backendFor(context);
    if (flags.orCreate && !(await backend.workspaces()).includes(name)) {
      await createWorkspace(place, backend, name);
      return announceNew(name, context);
    }
    await selectWorkspace(place, backend, name);
    terminal.out(`${style.green(`Switched to workspace "${name}".`)}\n`);
    return 0;
  },
});

const deleteCommand = defineCommand({
  name: "workspace delete",
  summary: "Delete a workspace and its state",
  args: NAME,
  flags: { force: flag.boolean("Delete it even if it manages objects"), ...variableFlags, ...lockFlags },
  async run(context) {
    const { flags, args, place, terminal, reporter, style } = context;
    const [name = ""] = args;
    const deletion = { ...surgeryOptions("workspace delete", context), force: flags.force };
    const abandoned = await deleteWorkspace(place, await backendFor(context), name, deletion);
    terminal.out(`${style.green(`Deleted workspace "${name}"!`)}\n`);
    if (abandoned.length > 0) {
      const detail = `These objects may still exist, and nothing manages them now: ${abandoned.join(", ")}.`;
      reporter.diagnostics([warning("The workspace was not empty", detail)]);
    }
    return 0;
  },
});

export const workspaceCommands = [listCommand, showCommand, newCommand, selectCommand, deleteCommand];
