import { resourceId } from "../../addresses/address.ts";
import { formatSource, parseProviderSource } from "../../addresses/provider.ts";
import { warning } from "../../diagnostics/diagnostic.ts";
import { removeFromState, replaceProvider, setTainted } from "../../engine/surgery/edits.ts";
import { moveBetweenStores } from "../../engine/surgery/move.ts";
import { type Patient, pushState, withLockedState } from "../../engine/surgery/session.ts";
import { parseState } from "../../state/tfstate.ts";
import { printProviderReplacement } from "../../views/surgery.ts";
import { defineCommand, type Session } from "../command.ts";
import { jsonText, readInput } from "../files.ts";
import { flag, type Parsed } from "../flags.ts";
import { confirm } from "../prompts.ts";
import { fileStore, storeFor, surgeryFlags, surgeryOptions } from "../state-access.ts";

const dryRun = flag.boolean("Say what would happen, and change nothing");
const LACKING = ["state-out", "backup-out", "ignore-remote-version"];

type Context = Session & Parsed<typeof surgeryFlags>;

const operate = async <T>(name: string, context: Context, work: (patient: Patient) => Promise<T>): Promise<T> =>
  withLockedState(await storeFor(context), surgeryOptions(name, context), work);

const moveCommand = defineCommand({
  name: "state mv",
  summary: "Give a resource, an instance or a module another address in the state",
  details: "A moved block does the same in a plan that can be reviewed.",
  args: { usage: "SOURCE DESTINATION", least: 2, most: 2 },
  flags: { dryRun, stateOut: flag.text("FILE", "Move it into this state file"), ...surgeryFlags },
  lacking: LACKING,
  async run(context) {
    const { flags, args, terminal } = context;
    const [from = "", to = ""] = args;
    const destination = flags.stateOut ? fileStore(flags.stateOut, context) : undefined;
    const options = { ...surgeryOptions("state mv", context), dryRun: flags.dryRun };
    await moveBetweenStores({ source: await storeFor(context), destination }, from, to, options);
    const move = `${JSON.stringify(from)} to ${JSON.stringify(to)}`;
    terminal.out(flags.dryRun ? `Would move ${move}\n` : `Move ${move}\nSuccessfully moved 1 object(s).\n`);
    return 0;
  },
});

const removeCommand = defineCommand({
  name: "state rm",
  summary: "Forget objects without destroying them",
  details: "A removed block does the same in a plan that can be reviewed.",
  args: { usage: "ADDRESS...", least: 1, most: Infinity },
  flags: { dryRun, ...surgeryFlags },
  lacking: LACKING,
  async run(context) {
    const { flags, args, terminal, reporter } = context;
    const { touched, unmatched } = await operate("state rm", context, async ({ state, save }) => {
      const edited = removeFromState(state, args);
      if (!flags.dryRun) await save(edited.state);
      return edited;
    });
    for (const { id } of touched) terminal.out(`${flags.dryRun ? "Would remove" : "Removed"} ${id}\n`);
    if (!flags.dryRun) terminal.out(`Successfully removed ${touched.length} resource instance(s).\n`);
    reporter.diagnostics(unmatched.map((text) => warning("Address matches nothing", `The state has no ${text}.`)));
    return 0;
  },
});

const pushCommand = defineCommand({
  name: "state push",
  summary: "Replace the state with a state file",
  details: 'The file must be a later version of the same state. "-" reads standard input.',
  args: { usage: "FILE", least: 1, most: 1 },
  flags: { force: flag.boolean("Write it even if it is older or unrelated"), ...surgeryFlags },
  lacking: LACKING,
  async run(context) {
    const [path = ""] = context.args;
    const pushed = parseState(jsonText(await readInput(path, "Failed to read the state file")), path);
    await operate("state push", context, (patient) => pushState(patient, pushed, context.flags.force));
    return 0;
  },
});

const replaceProviderCommand = defineCommand({
  name: "state replace-provider",
  summary: "Hand the objects of one provider to another in the state",
  args: { usage: "FROM TO", least: 2, most: 2 },
  flags: { autoApprove: flag.boolean("Do not ask first"), ...surgeryFlags },
  lacking: LACKING,
  run(context) {
    const { flags, args, terminal, style } = context;
    const [from, to] = [parseProviderSource(args[0] ?? ""), parseProviderSource(args[1] ?? "")];
    return operate("state replace-provider", context, async ({ state, save }) => {
      const edited = replaceProvider(state, from, to);
      const resources = [...new Set(edited.touched.map(({ block, module }) => resourceId(block, module)))];
      if (resources.length === 0) {
        terminal.out("No matching resources found.\n");
        return 0;
      }
      terminal.out(printProviderReplacement(formatSource(from), formatSource(to), resources, style));
      const question = { title: "Do you want to make these changes?", explanation: "Only 'yes' will be accepted." };
      if (!flags.autoApprove && !(await confirm(question, context))) {
        terminal.out("Cancelled replacing providers.\n");
        return 0;
      }
      await save(edited.state);
      terminal.out(`\nSuccessfully replaced provider for ${resources.length} resources.\n`);
      return 0;
    });
  },
});

function markCommand(name: "taint" | "untaint", summary: string, done: (id: string) => string) {
  return defineCommand({
    name,
    summary,
    args: { usage: "ADDRESS", least: 1, most: 1 },
    flags: { allowMissing: flag.boolean("Succeed even if the state has no such object"), ...surgeryFlags },
    lacking: LACKING,
    async run(context) {
      const { flags, args, terminal, reporter } = context;
      const [text = ""] = args;
      const [address] = await operate(name, context, async ({ state, save }) => {
        const edited = setTainted(state, text, { tainted: name === "taint", allowMissing: flags.allowMissing });
        await save(edited.state);
        return edited.touched;
      });
      if (address) terminal.out(done(address.id));
      else reporter.diagnostics([warning("No such resource instance", `The state has no object at ${text}.`)]);
      return 0;
    },
  });
}

export const stateSurgeryCommands = [moveCommand, removeCommand, pushCommand, replaceProviderCommand];

export const taintCommand = markCommand(
  "taint",
  "Mark an object in the state, so that the next apply replaces it",
  (id) =>
    `Resource instance ${id} has been marked as tainted.\n\n` +
    `The next apply replaces it, whoever runs it. To replace an object in one plan\n` +
    `that you review, use "plumb plan -replace=ADDRESS" instead.\n`,
);

export const untaintCommand = markCommand(
  "untaint",
  "Clear the mark that taint or a failed create left",
  (id) => `Resource instance ${id} has been successfully untainted.\n`,
);
