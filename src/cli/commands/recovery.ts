import { parseAddress } from "../../addresses/parse.ts";
import { failure } from "../../diagnostics/diagnostic.ts";
import { withLockedState } from "../../engine/surgery/session.ts";
import { defineCommand } from "../command.ts";
import { flag } from "../flags.ts";
import { lockFlags, variableFlags } from "../options.ts";
import { confirm } from "../prompts.ts";
import { stateFileFlags, storeFor, surgeryOptions } from "../state-access.ts";

export const forceUnlockCommand = defineCommand({
  name: "force-unlock",
  summary: "Remove a lock that another run left on the state",
  details: "The error about a held lock gives its ID. plumb takes over the lock of a dead plumb without this.",
  args: { usage: "LOCK_ID", least: 1, most: 1 },
  flags: { force: flag.boolean("Do not ask first"), ...stateFileFlags, ...variableFlags },
  async run(context) {
    const { flags, args, terminal } = context;
    const store = await storeFor(context);
    const question = {
      title: "Do you really want to force-unlock?",
      explanation: `If the run that holds the lock is alive, two runs could change ${store.name} at once.\nOnly 'yes' will be accepted to confirm.`,
    };
    if (!flags.force && !(await confirm(question, context))) {
      terminal.out("force-unlock cancelled.\n");
      return 1;
    }
    await store.forceUnlock(args[0] ?? "");
    terminal.out("The state has been successfully unlocked!\n");
    return 0;
  },
});

export const stateRecoverCommand = defineCommand({
  name: "state recover",
  summary: "Write back an interrupted run's work, and list the creates in doubt",
  details: "A create is in doubt when a run ended before the provider answered. Its object may exist.",
  flags: {
    dismiss: flag.list("ADDRESS", "Stop warning of this create; may be repeated"),
    dismissAll: flag.boolean("Stop warning of every create in doubt"),
    journal: flag.choice(
      ["merge", "discard"],
      "What to do with a journal if something else has written the state since",
    ),
    ...stateFileFlags,
    ...lockFlags,
    ...variableFlags,
  },
  async run(context) {
    const { flags, terminal, reporter } = context;
    const named = flags.dismiss.map((text) => parseAddress(text).id);
    const onConflict = flags.journal as "merge" | "discard" | undefined;
    const options = { ...surgeryOptions("state recover", context), backup: "-", onConflict };
    const lines = await withLockedState(await storeFor(context), options, async ({ state, save }) => {
      const all = state.notes.inDoubt;
      const stranger = named.find((id) => !all.some(({ address }) => address.id === id));
      if (stranger) throw failure("No such create in doubt", `"plumb state recover" does not list ${stranger}.`);
      const inDoubt = flags.dismissAll ? [] : all.filter(({ address }) => !named.includes(address.id));
      await save({ ...state, notes: { ...state.notes, inDoubt } });
      return all.map((doubt) =>
        inDoubt.includes(doubt)
          ? `${doubt.address.id} is in doubt since ${doubt.began}, planned as ${doubt.planned}\n`
          : `Dismissed ${doubt.address.id}\n`,
      );
    });
    reporter.diagnostics();
    terminal.out(lines.join("") || "No create is in doubt.\n");
    return 0;
  },
});
