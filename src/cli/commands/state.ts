import { parseAddress, parsePattern } from "../../addresses/parse.ts";
import { covers } from "../../addresses/pattern.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { readState } from "../../state/recovery.ts";
import type { State, StoredInstance } from "../../state/state.ts";
import { formatState } from "../../state/tfstate.ts";
import { isJsonObject, parseJson } from "../../values/json.ts";
import { escapedInState } from "../../views/diff/secrets.ts";
import { instancesInOrder, printInstance } from "../../views/state.ts";
import { defineCommand, type Session } from "../command.ts";
import { flag, type Parsed } from "../flags.ts";
import { variableFlags } from "../options.ts";
import { stateFileFlags, storeFor } from "../state-access.ts";

const readingFlags = { ...stateFileFlags, ...variableFlags };
type Context = Session & Parsed<typeof readingFlags>;

const wasWritten = (state: State): boolean => state.lineage !== "" || state.instances.size > 0;

/** These commands touch no module but the root, so they work while the rest of the configuration is broken. */
const storedState = async (context: Context): Promise<State> => readState(await storeFor(context));

async function existingState(context: Context): Promise<State> {
  const state = await storedState(context);
  if (wasWritten(state)) return state;
  throw failure("No state file was found!", "Nothing has been applied in this directory and workspace.");
}

function matching(instances: readonly StoredInstance[], text: string): StoredInstance[] {
  const pattern = parsePattern(text);
  const found = instances.filter(({ address }) => covers(pattern, address));
  if (found.length > 0) return found;
  const noun = !pattern.resource ? "module" : pattern.resource.key === null ? "resource" : "resource instance";
  throw failure(
    `Unknown ${noun}`,
    `The state has no ${noun} ${text}. One that is new to the configuration is stored by the next apply.`,
  );
}

function hasId({ current }: StoredInstance, id: string): boolean {
  const attributes = current && parseJson(current.attributes);
  return isJsonObject(attributes) && attributes.get("id") === id;
}

export const stateListCommand = defineCommand({
  name: "state list",
  summary: "List the resource instances in the state",
  details: "With addresses of modules, resources or instances, lists only what they cover.",
  args: { usage: "[ADDRESS...]", most: Infinity },
  flags: { id: flag.text("ID", "List only instances whose id attribute has this value"), ...readingFlags },
  async run(context) {
    const { flags, args, terminal } = context;
    const { id } = flags;
    const all = instancesInOrder(await existingState(context));
    for (const instance of args.length === 0 ? all : args.flatMap((text) => matching(all, text))) {
      if (!id || hasId(instance, id)) terminal.out(`${instance.address.id}\n`);
    }
    return 0;
  },
});

export const stateShowCommand = defineCommand({
  name: "state show",
  summary: "Show one resource instance in the state",
  args: { usage: "ADDRESS", most: 1 },
  flags: readingFlags,
  lacking: ["show-sensitive", "json"],
  async run(context) {
    const { args, workspace, terminal, style } = context;
    const [text] = args;
    const advice = '"plumb state list" gives the addresses of all instances.';
    if (text === undefined) throw failure("Exactly one argument expected", `Name the instance to show. ${advice}`);
    const { id } = parseAddress(text);
    const state = await existingState(context);
    const instance = state.instances.get(id);
    if (!instance) throw failure("No instance found for the given address!", `The state has no ${id}. ${advice}`);
    const schemas = await workspace.schemasFor({ ...state, instances: new Map([[id, instance]]) });
    terminal.out(printInstance(instance, { schemas, escaped: escapedInState(state), style }));
    return 0;
  },
});

export const statePullCommand = defineCommand({
  name: "state pull",
  summary: "Print the state as a tfstate file",
  flags: readingFlags,
  async run(context) {
    const state = await storedState(context);
    if (wasWritten(state)) context.terminal.out(formatState(state));
    return 0;
  },
});
